"""Turns Blender's own rigid bodies, constraints and fields into Kiln's, and deletes nothing."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import bpy
import numpy as np

from ...physics_core.model import Material
from ..properties.objects import role_of
from ..read.animation import animated_paths
from ..read.stage import on_each_frame
from ..read.transforms import typed, unit_scale
from ..write.curves import CONSTANT, add_curves, own_channelbag
from ..write.joints import new_joint_object
from ..write.layers import layer_bits
from ..write.materials import new_material
from ..write.switching import setup_shown
from ..write.takes import listed
from .arguments import Scene
from .field_adoption import adopt_fields
from .joint_adoption import Constraints

_SHAPES = {"CONVEX_HULL": "HULL", "CONE": "HULL"}  # the others have the same names
_TYPE_PATHS = {"rigid_body.kinematic", "rigid_body.enabled"}


@dataclass(frozen=True)
class Adoption:
    bodies: int
    joints: int
    warnings: tuple[str, ...]  # what could not be taken
    forces: int = 0


def can_adopt(*, scene: Scene | None = None) -> bool:
    scene = scene or bpy.context.scene
    world = scene.rigidbody_world
    if scene.kiln.adopted and not (world and world.enabled):
        return False
    return any(ob.rigid_body for ob in scene.objects)


def adopt(*, scene: Scene | None = None) -> Adoption:
    """Switches Blender's world off. Objects that Kiln has set up already stay as they are."""
    scene = scene or bpy.context.scene
    with setup_shown(scene):
        return _Adopter(scene).run()


class _Adopter:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._world = scene, scene.rigidbody_world
        self._speed = self._world.time_scale if self._world else 1.0
        self._left: dict[str, list[str]] = defaultdict(list)  # objects' names, by what was left
        self._material = cache(_new_material)
        self._layers = cache(self._layer_bits)

    def run(self) -> Adoption:
        scene, world = self._scene, self._world
        bodies = [ob for ob in self._members("rigid_body", "collection") if role_of(ob) == "NONE"]
        constraints = self._members("rigid_body_constraint", "constraints")
        if world:
            world.enabled = False
        if bodies and not scene.kiln.adopted:
            self._take_gravity()
        scene.kiln.adopted = True
        for ob in bodies:
            self._take_body(ob)
        self._take_keyed_types([ob for ob in bodies if _TYPE_PATHS & animated_paths(ob)])
        fresh = set(bodies)
        joints = self._take_joints(
            [ob for ob in constraints if role_of(ob) == "NONE" or ob in fresh]
        )
        forces = adopt_fields(scene, self._leave) if bodies else 0
        notes = [f"{what}: {listed(names)}" for what, names in self._left.items()]
        if bodies and world and world.point_cache.frame_start > scene.frame_start:
            notes.append(
                f"Blender's simulation started on frame {world.point_cache.frame_start}; "
                f"Kiln's starts with the scene, on frame {scene.frame_start}"
            )
        return Adoption(sum(ob.kiln.role == "BODY" for ob in bodies), joints, tuple(notes), forces)

    def _leave(self, ob: bpy.types.Object, what: str) -> None:
        self._left[what].append(ob.name_full)

    def _members(self, setting: str, collection: str) -> list[bpy.types.Object]:
        """With no collection, as in files made for game engines, every such object counts."""
        group = getattr(self._world, collection, None)
        simulated = set(group.all_objects) if group else None
        members = []
        for ob in sorted(self._scene.objects, key=lambda ob: ob.name_full):
            if not getattr(ob, setting):
                continue
            if simulated is not None and ob not in simulated:
                self._leave(ob, "Not taken, since they are outside the rigid body world")
            elif not ob.is_editable:
                self._leave(ob, "Not taken, since they are linked; make library overrides")
            else:
                members.append(ob)
        return members

    def _take_gravity(self) -> None:
        """Blender's solver ignores the unit scale, so its gravity is in Blender units."""
        scene = self._scene
        factor = unit_scale(scene) * scene.use_gravity * self._speed**2
        if self._world:
            factor *= self._world.effector_weights.gravity * self._world.effector_weights.all
        scene.kiln.gravity = [typed(part) * factor for part in scene.gravity]
        if any(path == "gravity" or "rigidbody_world" in path for path in animated_paths(scene)):
            self._leave(scene, "Keys on gravity and on the rigid body world are not taken")

    def _take_body(self, ob: bpy.types.Object) -> None:
        own, settings = ob.rigid_body, ob.kiln
        settings.collider.shape = _SHAPES.get(own.collision_shape, own.collision_shape)
        if _is_compound(ob.parent):
            settings.role = "PART"
            return
        settings.role, body = "BODY", settings.body
        settings.collider.material = self._material(typed(own.friction), typed(own.restitution))
        body.type, body.mass = _type_of(own), own.mass
        body.use_mass = body.use_center_of_mass = True  # at the origin
        if own.linear_damping or own.angular_damping:
            body.linear_damping = _rate(own.linear_damping) * self._speed
            body.angular_damping = _rate(own.angular_damping) * self._speed
        if own.use_deactivation and own.use_start_deactivated:
            body.start_asleep = True
        groups = own.collision_collections[:]
        if not groups[0] or any(groups[1:]):
            body.layers = body.mask = self._layers(groups)
        if any(path.startswith("rigid_body.") for path in animated_paths(ob) - _TYPE_PATHS):
            self._leave(ob, "Keys on settings other than Dynamic and Animated are not taken")
        unmodified = own.mesh_source != "FINAL" and own.collision_shape in ("CONVEX_HULL", "MESH")
        if unmodified and any(modifier.show_viewport for modifier in ob.modifiers):
            self._leave(ob, "These now collide with all their modifiers applied")

    def _layer_bits(self, groups: tuple[bool, ...]) -> list[bool]:
        names = [f"Collection {i + 1}" if i else "Default" for i, on in enumerate(groups) if on]
        return layer_bits(self._scene, names)

    def _take_keyed_types(self, objects: list[bpy.types.Object]) -> None:
        if not objects:
            return
        scene = self._scene
        frames = np.arange(scene.frame_start, scene.frame_end + 1)
        numbers = objects[0].kiln.body.bl_rna.properties["type"].enum_items
        types = on_each_frame(
            scene, objects, lambda: [numbers[_type_of(ob.rigid_body)].value for ob in objects]
        )
        for ob, values in zip(objects, np.transpose([types]), strict=True):
            if not (bag := own_channelbag(ob)).fcurves.find("kiln.body.type"):
                add_curves(bag, "kiln.body.type", frames, values, CONSTANT)

    def _take_joints(self, objects: list[bpy.types.Object]) -> int:
        constraints, count = Constraints(self._scene, objects), 0
        for ob in objects:
            ends = ob.rigid_body_constraint.object1, ob.rigid_body_constraint.object2
            if ends[0] == ends[1] or not all(end and role_of(end) == "BODY" for end in ends):
                self._leave(ob, "Not taken, since they do not join two rigid bodies")
                continue
            joint = ob
            if role_of(ob) != "NONE":  # an object has one role
                joint = new_joint_object(f"Joint {ob.name}", self._scene.collection)
                joint.parent = ob
            joint.kiln.role = "JOINT"
            constraints.take(ob, joint.kiln.joint)
            count += 1
        return count


def _type_of(own: bpy.types.RigidBodyObject) -> str:
    if own.kinematic:
        return "ANIMATED"
    return "DYNAMIC" if own.type == "ACTIVE" and own.enabled else "FIXED"


def _is_compound(ob: bpy.types.Object | None) -> bool:
    return bool(ob and ob.rigid_body and ob.rigid_body.collision_shape == "COMPOUND")


def _rate(damping: float) -> float:
    """Blender's damping is the share of speed that is lost in a second."""
    return -math.log(max(1 - damping, 1e-30))


def _new_material(friction: float, restitution: float) -> bpy.types.Material:
    values = Material(
        friction=friction,
        restitution=restitution,
        friction_combine="multiply",
        restitution_combine="multiply",
    )
    return new_material(f"Friction {friction:.3g}, Bounce {restitution:.3g}", values)
