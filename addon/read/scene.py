"""A whole scene as a Model."""

from dataclasses import dataclass, replace
from typing import Any

import bpy

from ...physics_core.clips.puppets import Puppet
from ...physics_core.clips.strands import BoneChain
from ...physics_core.model import Body, Model, Plane
from ...physics_core.model.bodies import DEFAULT_LAYER
from .bodies import BodyReader
from .cast import Cast
from .forces import ForcesReader
from .glue import read_glues
from .joints import JointsReader
from .materials import DEFAULT_MATERIAL
from .ragdolls import RagdollReader
from .softs import SoftsReader
from .stage import staged
from .tools import ToolsReader
from .tracks import Samples, frame_rate
from .transforms import typed, unit_scale
from .water import WaterReader


@dataclass(frozen=True)
class Reading:
    model: Model
    warnings: tuple[str, ...]
    puppets: tuple[Puppet, ...]
    chains: tuple[BoneChain, ...]


def read_scene(scene: bpy.types.Scene) -> Reading:
    """The scene must show its set-up, not a take."""
    empty = settings_of(scene)  # refuses a bad frame range before any frame is stepped through
    cast = Cast(scene)
    with staged(scene, cast.objects, scene.frame_start) as stage:
        gravity: Any = tuple(map(typed, scene.kiln.gravity))
        reader = BodyReader(stage, cast)
        ragdolls = [RagdollReader(stage, ob) for ob in cast.ragdolls]
        frames = {ob: reader.frames[ob] for ob in reader.bodies}
        joining = JointsReader(stage, cast.joints, frames)
        pushing = ForcesReader(stage, cast, reader.warnings)
        waters = WaterReader(stage, cast.waters, reader.warnings)
        tools = ToolsReader(stage, cast)
        followed = [ob for ragdoll in ragdolls for ob in ragdoll.targets]
        samples = Samples(
            stage,
            list(reader.bodies),
            list(reader.own_meshes),
            [*joining.objects, *pushing.objects, *cast.waters],
            [*joining.wheels, *pushing.followed, *tools.followed, *cast.waters, *followed],
            [ragdoll.armature for ragdoll in ragdolls if not ragdoll.is_limp],
        )
        joints = tuple(joining.read(samples))
        forces, triggers, releases = pushing.read(samples)
        forces += waters.read(samples)
        reader.animate(samples)
        puppets = tuple(ragdoll.read(samples) for ragdoll in ragdolls)
        solid = [*reader.bodies.values(), *(b for ragdoll in ragdolls for b in ragdoll.bodies)]
        pliant = SoftsReader(stage, {body.id for body in solid}, reader.shapes.materials)
        softs = pliant.read(cast.softs, samples)
    if keyed := samples.settings.get(scene, {}).get("kiln.gravity"):
        gravity = samples.track([tuple(map(typed, value)) for value in keyed])
    glues = read_glues(reader.bodies)
    bodies = [*reader.bodies.values(), *reader.instances]
    bodies += [body for ragdoll in ragdolls for body in ragdoll.bodies]
    joints += tuple(joint for ragdoll in ragdolls for joint in ragdoll.joints)
    releases += tuple(release for ragdoll in ragdolls for release in ragdoll.releases)
    if scene.kiln.use_ground:
        bodies.append(_ground(scene, [*bodies, *softs], reader))
    model = replace(
        empty,
        bodies=tuple(bodies),
        joints=joints,
        gravity=gravity,
        forces=forces,
        triggers=triggers,
        releases=releases,
        glues=glues,
        softs=softs,
    )
    return Reading(
        tools.complete(model, samples),
        (*reader.warnings, *pliant.warnings),
        puppets,
        tuple(pliant.chains),
    )


def settings_of(scene: bpy.types.Scene) -> Model:
    settings = scene.kiln
    custom = settings.quality == "CUSTOM"
    return Model(
        (),
        frame_rate=frame_rate(scene),
        frame_start=scene.frame_start,
        frame_end=scene.frame_end,
        quality="normal" if custom else settings.quality.lower(),
        tolerance=typed(settings.tolerance) if custom else None,
        sleep=settings.sleep,
    )


def _ground(scene: bpy.types.Scene, bodies: list, reader: BodyReader) -> Body:
    name, taken = "Ground", {body.id for body in bodies}
    while name in taken:
        name += " plane"
    layers = dict.fromkeys([DEFAULT_LAYER, *(layer for body in bodies for layer in body.layers)])
    return Body(
        name,
        Plane(),
        type="fixed",
        position=(0.0, 0.0, typed(scene.kiln.ground_height) * unit_scale(scene)),
        material=reader.shapes.materials.read(scene.kiln.ground_material) or DEFAULT_MATERIAL,
        layers=tuple(layers),
    )
