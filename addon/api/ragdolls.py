"""Making a ragdoll of an armature."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import bpy
import numpy as np

from ...physics_core.errors import KilnError, naming
from ...physics_core.fitting.ragdolls import generating
from ...physics_core.fitting.ragdolls.ranges import holding
from ..properties.objects import role_of
from ..properties.ragdolls import FIT_SHAPES, limbs_of
from ..read import transforms
from ..read.limbs import jointed, range_of, shape_of, turns_of
from ..read.ragdolls import FLESH
from ..read.rigs import armature_of, read_rig
from ..read.shapes import subject
from ..read.stage import staged
from ..write.limbs import write_limbs, write_range
from ..write.switching import setup_shown
from .arguments import Scene, chosen, editable

Names = Iterable[str]


@dataclass(frozen=True)
class RagdollReport:
    armature: bpy.types.Object
    limbs: tuple[str, ...]  # the names of their bones
    humanoid: bool
    covered: float  # the share of the outer skin within 2% of the character's size of a shape
    error: float  # the share of its size within which nine tenths of that skin lie
    warnings: tuple[str, ...]


def add_ragdoll(
    ob: bpy.types.Object,
    mass: float | None = None,
    shape: str = "AUTO",
    add: Names = (),
    fold: Names = (),
    *,
    scene: Scene | None = None,
) -> RagdollReport:
    """`ob` is an armature or one of its meshes. Any limbs that it has are replaced.

    The bones in `add` become limbs however small they are, and those in `fold` do not.
    """
    armature, scene = armature_in(ob), scene or bpy.context.scene
    shape = chosen(shape, FIT_SHAPES, "shape")
    if mass is not None and not 0 < mass < math.inf:
        raise KilnError(f"The mass is {mass}; make it greater than zero")
    kept, folded = bones_called(armature, add), bones_called(armature, fold)
    with setup_shown(scene):
        rig, warnings = read_rig(scene, armature)
        with naming(subject(armature)):
            picks = ([rig.names.index(bone.name) for bone in bones] for bones in (kept, folded))
            ragdoll = generating.generate(rig, shape, *picks)
        world = np.array(armature.matrix_world)[:3, :3] * transforms.unit_scale(scene)
        write_limbs(armature, ragdoll, FLESH.density * abs(np.linalg.det(world)))
        allow_start_pose(scene, armature)
    armature.kiln.role, settings = "RAGDOLL", armature.kiln.ragdoll
    settings.humanoid = ragdoll.humanoid
    settings.covered, settings.error = ragdoll.coverage.share, ragdoll.coverage.error
    if mass is not None:
        settings.mass = mass
    if (scales := np.linalg.svd(world, compute_uv=False))[0] > 1.001 * scales[2]:
        warnings.append(
            f"{subject(armature)} is scaled unevenly, so bone "
            f'"{rig.names[ragdoll.limbs[0].bone]}" and the others will change shape as they turn; '
            "apply its scale"
        )
    return _report(armature, warnings)


def measure_ragdoll(ob: bpy.types.Object, *, scene: Scene | None = None) -> RagdollReport:
    """Measures again how well its shapes cover its skin."""
    armature, scene = ragdoll_of(ob), scene or bpy.context.scene
    rig, warnings = read_rig(scene, armature)
    shapes = {rig.names.index(bone.name): shape_of(bone).children for bone in limbs_of(armature)}
    coverage = generating.coverage(rig, shapes)
    armature.kiln.ragdoll.covered, armature.kiln.ragdoll.error = coverage.share, coverage.error
    return _report(armature, warnings)


def allow_start_pose(scene: Scene, armature: bpy.types.Object) -> None:
    """Widens its limits, so that it does not begin by easing into them."""
    if tree := jointed(armature):
        with staged(scene, [armature], scene.frame_start):
            turns = turns_of(tree)
        for bone, turn in zip(tree, turns, strict=True):
            if limits := range_of(bone):
                write_range(bone, holding(limits, turn))


def ragdoll_of(ob: bpy.types.Object) -> bpy.types.Object:
    armature = armature_in(ob)
    if role_of(armature) != "RAGDOLL" or not limbs_of(armature):
        raise KilnError(f"{subject(armature)} is no ragdoll; generate one first")
    return armature


def bones_called(armature: bpy.types.Object, names: Names) -> list[bpy.types.PoseBone]:
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        if name not in armature.pose.bones:
            raise KilnError(f'{subject(armature)} has no bone "{name}"; check its spelling')
    return [armature.pose.bones[name] for name in names]


def armature_in(ob: bpy.types.Object) -> bpy.types.Object:
    if not (armature := armature_of(ob)):
        raise KilnError(f"{subject(ob)} has no armature; select a rigged character")
    if armature.mode == "EDIT":
        raise KilnError(f"{subject(armature)} is in Edit Mode; leave that first")
    if not armature.data.bones:
        raise KilnError(f"{subject(armature)} has no bones; add some")
    if not armature.pose:
        bpy.context.view_layer.update()
    return editable(armature)[0]


def _report(armature: bpy.types.Object, warnings: list[str]) -> RagdollReport:
    settings, limbs = armature.kiln.ragdoll, tuple(bone.name for bone in limbs_of(armature))
    return RagdollReport(
        armature, limbs, settings.humanoid, settings.covered, settings.error, tuple(warnings)
    )
