"""A Model as editable objects."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...physics_core.errors import KilnError, naming
from ...physics_core.formats.losses import Loss
from ...physics_core.geometry import quaternions
from ...physics_core.model import (
    BallJoint,
    Body,
    Box,
    Child,
    Compound,
    Joint,
    Material,
    Mesh,
    Model,
    Plane,
    Pose,
    Shape,
    Track,
    Water,
)
from ...physics_core.model.values import samples
from ..read import transforms
from ..read.bodies import KEYABLE
from ..read.materials import SOFTNESS
from ..read.tracks import frame_rate
from .colliders import out_of_sight
from .curves import CONSTANT, LINEAR, add_curves, own_channelbag
from .fixtures import Tools, import_fixtures
from .glue import add_glue
from .importing_softs import import_softs
from .importing_tools import import_tools
from .importing_vehicles import import_vehicle, without_vehicles
from .joints import import_joint
from .layers import layer_bits
from .materials import new_material
from .meshes import new_mesh
from .rotations import channel_values
from .water import import_water

_SLAB = Compound((Child(Box((1000.0, 1000.0, 10.0)), Pose((0.0, 0.0, -5.0))),))
_PLAIN_LIMBS = "Bodies that passed through each other, as a ragdoll's limbs may, now collide"
_LAST_FRAME = 1_048_574  # Blender's


def add_model(
    scene: bpy.types.Scene, model: Model, hosts: Mapping[str, bpy.types.Object] | None = None
) -> tuple[str, ...]:
    """`hosts` are objects, in place and unscaled, that become the Compound bodies of those ids.

    With them, the scene keeps its own settings.
    """
    if model.frame_start < 0 or model.frame_end > _LAST_FRAME:
        raise KilnError(f"Blender's frames run from 0 to {_LAST_FRAME:,}; move the Model's there")
    with all_or_nothing(scene):
        return _Importer(scene, model, hosts).run()


@contextmanager
def all_or_nothing(scene: bpy.types.Scene) -> Iterator[None]:
    """If the block fails, what it has added to the file is removed."""
    before, layers = _blocks(), len(scene.kiln.layers)
    try:
        yield
    except BaseException:
        bpy.data.batch_remove(_blocks() - before)
        for index in reversed(range(layers, len(scene.kiln.layers))):
            scene.kiln.layers.remove(index)
        raise


def _blocks() -> set[bpy.types.ID]:
    kinds = "objects meshes materials actions collections armatures images cameras lights curves"
    return {block for kind in kinds.split() for block in getattr(bpy.data, kind)}


class _Importer:
    def __init__(self, scene: bpy.types.Scene, model: Model, hosts: Mapping | None) -> None:
        self._scene, self._model = scene, model
        self._hosts, self._takes_settings = hosts or {}, hosts is None
        self._unit = transforms.unit_scale(scene)
        self._collection = bpy.data.collections.new("Kiln Model")
        self._warnings: list[str] = []
        self._material = cache(self._new_material)
        self._bits = cache(lambda names: layer_bits(scene, names))
        self._meshes: dict[Shape, bpy.types.Mesh] = {}

    def run(self) -> tuple[str, ...]:
        model, vehicles = without_vehicles(self._model)
        joined = {end for joint in model.joints for end in (joint.body_a, joint.body_b)}
        joined |= {fixture.body for fixture in (*model.forces, *model.triggers)}
        ground = next((b for b in model.bodies if self._is_ground(b) and b.id not in joined), None)
        bodies = {body.id: body for body in model.bodies if body is not ground}
        objects = {name: self._add_body(body) for name, body in bodies.items()}
        if passing := [body.id for body in model.bodies if body.ignores or body.group]:
            self._warnings.append(str(Loss(_PLAIN_LIMBS, tuple(passing))))
        for joint in model.joints:
            self._add_joint(joint, bodies, objects)
        helpers = self._set, self._by_frame, self._bits, self._mesh
        tools = Tools(self._collection, self._unit, *helpers, self._warnings)
        import_fixtures(model, objects, tools)
        import_tools(model, objects, tools)
        for vehicle in vehicles:
            import_vehicle(vehicle, objects, tools)
        import_softs(model, objects, tools, self._own_material)
        for water in (force for force in model.forces if isinstance(force, Water)):
            import_water(water, tools)
        for glue in model.glues:
            add_glue(glue, objects, self._collection)
        if self._takes_settings:
            self._set_scene()
        if ground:
            self._set_ground(ground)
        self._scene.collection.children.link(self._collection)
        self._scene.frame_set(model.frame_start)
        return tuple(self._warnings)

    def _is_ground(self, body: Body) -> bool:
        level = quaternions.rotate(samples(body.rotation)[0], (0, 0, 1))[2] > 1 - 1e-12
        meets_all = body.mask is None and set(body.layers) >= set(self._model.layers)
        return meets_all and level if isinstance(body.shape, Plane) else False

    def _set_scene(self) -> None:
        scene, model, settings = self._scene, self._model, self._scene.kiln
        scene.frame_start, scene.frame_end = model.frame_start, model.frame_end
        if frame_rate(scene) != model.frame_rate:
            scene.render.fps = min(max(round(model.frame_rate), 1), 32767)
            scene.render.fps_base = scene.render.fps / model.frame_rate
        settings.quality = "CUSTOM" if model.tolerance else model.quality.upper()
        settings.tolerance, settings.sleep = model.tolerance or settings.tolerance, model.sleep
        self._set(settings, "gravity", model.gravity, tuple)

    def _set_ground(self, ground: Body) -> None:
        settings = self._scene.kiln
        settings.use_ground = True
        settings.ground_height = samples(ground.position)[0][2] / self._unit
        settings.ground_material = self._own_material(ground.material)

    def _new_material(self, material: Material) -> bpy.types.Material:
        made = new_material(material.name, material)
        for name in SOFTNESS if material.stiffness else ():
            self._set(made.kiln, name, getattr(material, name), float)
        return made

    def _own_material(self, material: Material | None) -> bpy.types.Material | None:
        return None if material in (None, Material()) else self._material(material)

    def _frames(self, track: Track) -> np.ndarray:
        return np.round(self._model.frame_start + track.times * self._model.frame_rate, 6)

    def _set(self, struct: Any, name: str, value: Any, convert: Callable[[Any], Any]) -> None:
        """Sets a property, and keys it if the value is a Track."""
        values = [convert(sample) for sample in samples(value)]
        setattr(struct, name, values[0])
        if isinstance(value, Track):
            prop = struct.bl_rna.properties[name]
            is_enum = prop.type == "ENUM"
            numbers = [prop.enum_items[item].value for item in values] if is_enum else values
            add_curves(
                own_channelbag(struct.id_data),
                struct.path_from_id(name),
                self._frames(value),
                np.reshape(numbers, (len(values), -1)),
                CONSTANT if is_enum or prop.type == "BOOLEAN" else LINEAR,
            )

    def _add_object(self, name: str, shape: Shape, role: str) -> bpy.types.Object:
        compound = isinstance(shape, Compound)
        ob = host = self._hosts.get(name) if role == "BODY" else None
        if not ob:
            ob = bpy.data.objects.new(name, None if compound else self._mesh(name, shape))
            self._collection.objects.link(ob)
        ob.rotation_mode, ob.kiln.role = "QUATERNION", role
        collider = ob.kiln.collider
        collider.shape = type(shape).__name__.upper()
        if isinstance(shape, Mesh):
            collider.two_sided, collider.thickness = shape.two_sided, shape.thickness / self._unit
            if isinstance(shape.vertices, Track) and not ob.data.shape_keys:
                self._deform(ob, shape.vertices)
                if role == "PART":
                    self._warnings.append(
                        f'"{name}" will collide as it starts: parts cannot deform'
                    )
        for child in shape.children if isinstance(shape, Compound) else ():
            part = self._add_object(f"{name} part", child.shape, "PART")
            part.parent, part.rotation_quaternion = ob, child.pose.rotation
            part.location = np.divide(child.pose.position, self._unit)
            part.kiln.collider.material = child.material and self._material(child.material)
            if host:
                out_of_sight(part)
        return ob

    def _mesh(self, name: str, shape: Shape) -> bpy.types.Mesh:
        if shape not in self._meshes:
            self._meshes[shape] = new_mesh(name, shape, self._unit, self._material)
        return self._meshes[shape]

    def _deform(self, ob: bpy.types.Object, track: Track) -> None:
        """A shape key for each sample, which fades in from the last and out to the next."""
        frames = self._frames(track)
        ob.shape_key_add(name="Basis")
        for i, vertices in enumerate(track.values[1:], start=1):
            key = ob.shape_key_add(name=f"Frame {frames[i]:g}", from_mix=False)
            key.data.foreach_set("co", (vertices / self._unit).astype(np.float32).ravel())
            around = frames[i - 1 : i + 2]
            weights = np.array([[0.0], [1.0], [0.0]])[: len(around)]
            add_curves(own_channelbag(key.id_data), key.path_from_id("value"), around, weights)

    def _add_body(self, body: Body) -> bpy.types.Object:
        shape, unit = body.shape, self._unit
        if isinstance(shape, Plane):
            shape = _SLAB
            self._warnings.append(f'The endless plane "{body.id}" became a slab 1 km across')
        with naming(f'Body "{body.id}"'):
            ob = self._add_object(body.id, shape, "BODY")
        if body.id not in self._hosts or Track in (type(body.position), type(body.rotation)):
            self._set(ob, "location", body.position, lambda position: np.divide(position, unit))
            self._set(ob, "rotation_quaternion", self._by_frame(body.rotation), tuple)
        ob.kiln.collider.material = self._own_material(body.material)
        settings = ob.kiln.body
        for name in KEYABLE:
            self._set(settings, name, getattr(body, name), str.upper if name == "type" else float)
        settings.velocity, settings.spin = np.divide(body.velocity, unit), body.spin
        settings.lock_position, settings.lock_rotation = body.lock_position, body.lock_rotation
        settings.watertight = body.watertight
        settings.start_asleep, settings.layers = body.start_asleep, self._bits(body.layers)
        if body.mask is not None:
            settings.mask = self._bits(body.mask)
        if body.mass:
            settings.use_mass, settings.mass = True, body.mass
        if body.center_of_mass:
            settings.use_center_of_mass = True
            settings.center_of_mass = np.divide(body.center_of_mass, unit)
        if body.inertia:
            moments, axes = np.linalg.eigh(body.inertia)
            settings.use_inertia, settings.inertia = True, moments
            settings.inertia_rotation = Matrix((axes * np.linalg.det(axes)).tolist()).to_euler()
        return ob

    def _by_frame(self, rotation: Any) -> Any:
        """Blender does not turn evenly between two quaternion keys, so each frame gets one."""
        if not isinstance(rotation, Track) or len(rotation.times) == 1:
            return rotation
        times = np.arange(self._model.frame_count) / self._model.frame_rate
        place = np.interp(times, rotation.times, np.arange(len(rotation.times)))
        before, values = (
            place.astype(int).clip(0, len(rotation.times) - 2),
            np.array(rotation.values),
        )
        turns = quaternions.slerp(values[before], values[before + 1], place - before)
        turns = channel_values(quaternions.to_matrix(turns)[:, None], "QUATERNION", turns[:1])
        return Track(times, tuple(turns[:, 0].tolist()))

    def _matrix(self, position: Any, rotation: Any) -> np.ndarray:
        position, rotation = samples(position)[0], samples(rotation)[0]
        return transforms.compose(quaternions.to_matrix(rotation), np.divide(position, self._unit))

    def _add_joint(self, joint: Joint, bodies: dict[str, Body], objects: dict[str, Any]) -> None:
        def start_of(name: str | None, frame: Pose) -> np.ndarray:
            own = self._matrix(frame.position, frame.rotation)
            if name is None:
                return own
            return self._matrix(bodies[name].position, bodies[name].rotation) @ own

        sides = start_of(joint.body_a, joint.frame_a), start_of(joint.body_b, joint.frame_b)
        if isinstance(joint, BallJoint):
            joint = replace(joint, target=self._by_frame(joint.target))
        ends = None if joint.body_a is None else objects[joint.body_a], objects[joint.body_b]
        start = transforms.relative(*sides).round(7)
        import_joint(joint, ends, start, self._collection, self._unit, self._set)
