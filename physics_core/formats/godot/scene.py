"""A Model as the nodes of a Godot scene."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from ... import model as records
from ...model import Events, Model, Pose, Shape
from ...model.mass import mass_properties
from ...model.poses import inside, matrix_of, pose_of, start_matrices
from ...model.shapes import children_of
from ...model.surfaces import polytope
from ..filters import group_of
from ..linkage import Linkage
from ..losses import Losses
from ..targets import Y_UP
from .joints import JointNode, joint_nodes
from .layers import Layers
from .rods import with_rods
from .target import GRAVITY
from .tscn import Call, SceneFile, node_path, numbers, path_between, transform, vector
from .visible import ROOT, Place, Visible

_BODY_KINDS = {"dynamic": "RigidBody3D", "animated": "AnimatableBody3D", "fixed": "StaticBody3D"}
_REPLACE = 1  # a damping mode: the project's own damping is not added
_CUSTOM = 1  # a mode of the center of mass


def _matrix(pose: Pose) -> np.ndarray:
    return Y_UP.frame(matrix_of(pose))


def _points(points: Any) -> Call:
    return numbers("PackedVector3Array", Y_UP.point(points))


def _triangles(mesh: Any) -> dict[str, Any]:
    clockwise = mesh.vertices[mesh.triangles[:, ::-1]]
    return {"data": _points(clockwise), "backface_collision": mesh.two_sided}


_SHAPES: dict[type, tuple[str, Callable[[Any], dict[str, Any]]]] = {
    records.Sphere: ("SphereShape3D", lambda s: {"radius": s.radius}),
    records.Capsule: (
        "CapsuleShape3D",
        lambda s: {"radius": s.radius, "height": s.height + 2 * s.radius},
    ),
    records.Cylinder: ("CylinderShape3D", lambda s: {"radius": s.radius, "height": s.height}),
    records.Box: ("BoxShape3D", lambda s: {"size": vector(Y_UP.size(s.size))}),
    records.Plane: ("WorldBoundaryShape3D", lambda s: {}),
    records.Hull: ("ConvexPolygonShape3D", lambda s: {"points": _points(polytope(s).vertices)}),
    records.Mesh: ("ConcavePolygonShape3D", _triangles),
}


def scene_text(
    model: Model,
    name: str,
    losses: Losses,
    *,
    visible: Visible | None = None,
    layers: dict[int, str] | None = None,
    events: dict[str, Events] | None = None,
) -> str:
    """`model` has been converted for TARGET. `layers` are by their bit, and `events` by take."""
    model = with_rods(model, losses)
    return _Writer(model, visible, Layers(model, layers or {}, losses), losses).text(name, events)


class _Writer:
    def __init__(
        self, model: Model, visible: Visible | None, layers: Layers, losses: Losses
    ) -> None:
        self._model, self._visible, self._layers, self._losses = model, visible, layers, losses
        self._file, self._linkage = SceneFile(), Linkage(model)
        self._paths: dict[str | None, str] = {}
        self._simulators: dict[str, str] = {}
        self._material, self._shape = cache(self._new_material), cache(self._new_shape)
        self._parts = cache(self._new_parts)
        self._balances: dict[tuple, tuple[dict[str, Call], bool]] = {}
        # What only the scene's script can set, by the path of its node.
        self._bones: dict[Call, dict[str, Any]] = {}
        self._joint_frames: dict[Call, list[Call]] = {}

    def text(self, name: str, events: dict[str, Events] | None) -> str:
        model, visible = self._model, self._visible
        if not np.allclose(model.gravity, GRAVITY, atol=0.05):  # type: ignore[arg-type]
            self._losses.add("Left out the scene's gravity, which is a setting of a Godot project")
        if visible:
            self._file.instance(ROOT, visible.file)
        for body, matrix in zip(
            model.bodies, Y_UP.frame(start_matrices(model.bodies)), strict=True
        ):
            self._body(body, matrix, visible.places.get(body.id) if visible else None)
        self._note_mixing()
        for joint in model.joints:
            self._joint(joint)
        for trigger in model.triggers:
            self._trigger(trigger)
        source = files(__package__).joinpath("scene.gd").read_text("utf-8")
        clips = visible.clips if visible else {}
        happened = {clips[take]: each for take, each in (events or {}).items() if take in clips}
        settings = {
            "script": self._file.resource("GDScript", {"script/source": source}),
            "layers": {name: bit + 1 for name, bit in self._layers.bits.items()},
            "bones": self._bones or None,
            "joint_frames": self._joint_frames or None,
            "ignored_pairs": [
                [node_path(self._paths[end]) for end in pair]
                for pair in self._linkage.ignored_pairs()
            ]
            or None,
            "events": {take: _events(each) for take, each in happened.items() if each} or None,
        }
        self._file.root(name, settings)
        return self._file.text()

    def _body(self, body: Any, matrix: np.ndarray, place: Place | None) -> None:
        properties = {
            "collision_layer": self._layers.of(body.layers),
            "collision_mask": self._layers.mask(group_of(body)),
            "metadata/surface": body.material.surface or None,
        }
        if place and place.bone:
            path = self._bone(body, place, matrix, properties)
        else:
            own = self._rigid(body) if body.type == "dynamic" else {}
            if body.type == "animated":
                own = {"sync_to_physics": False}  # with it, a parent's motion would not count
            own["physics_material_override"] = self._material(body.material)
            properties = {"transform": transform(matrix), **own, **properties}
            path = self._file.node(".", body.id, _BODY_KINDS[body.type], properties)
            if place and body.type == "dynamic":
                self._lead(path, matrix, place.path, place.matrix)
            elif place and body.type == "animated":
                self._lead(place.path, place.matrix, path, matrix)
        self._paths[body.id] = path
        self._colliders(path, body.shape)

    def _lead(self, leader: str, at: np.ndarray, follower: str, follower_at: np.ndarray) -> None:
        """The nodes of an imported model cannot be given other parents, so they are led."""
        properties = {
            "transform": transform(np.linalg.inv(at) @ follower_at),
            "remote_path": path_between(f"{leader}/Lead", follower),
        }
        self._file.node(leader, "Lead", "RemoteTransform3D", properties)

    def _new_material(self, material: Any) -> Call:
        properties = {
            "resource_name": material.name,
            "friction": material.friction,
            "rough": material.friction_combine == "maximum" or None,
            "bounce": material.restitution,
        }
        return self._file.resource("PhysicsMaterial", properties)

    def _note_mixing(self) -> None:
        materials = dict.fromkeys(body.material for body in self._model.bodies)
        mixed = [m for m in materials if m.friction_combine in ("average", "multiply")]
        differ = len({material.friction for material in materials}) > 1
        if names := [m.name for m in mixed if differ or m.friction_combine == "multiply"]:
            self._losses.add("Godot takes the lesser friction of two materials", *names)
        if names := [material.name for material in materials if material.restitution]:
            self._losses.add("Godot adds up the restitution of two materials", *names)

    def _moving(self, body: Any) -> dict[str, Any]:
        """What rigid bodies and physical bones have in common."""
        locks = {
            f"axis_lock_{way}_{axis}": True
            for way, flags in (("linear", body.lock_position), ("angular", body.lock_rotation))
            if any(flags)
            for axis, locked in zip("xyz", Y_UP.size(flags), strict=True)
            if locked
        }
        return locks | {
            "mass": body.mass,
            "gravity_scale": None if body.gravity_scale == 1 else body.gravity_scale,
            "linear_damp_mode": _REPLACE,
            "linear_damp": body.linear_damping or None,
            "angular_damp_mode": _REPLACE,
            "angular_damp": body.angular_damping or None,
            "linear_velocity": vector(Y_UP.point(body.velocity)) if any(body.velocity) else None,
            "angular_velocity": vector(Y_UP.point(body.spin)) if any(body.spin) else None,
        }

    def _balance(self, body: Any) -> dict[str, Call]:
        key = id(body.shape), body.mass, body.center_of_mass, body.inertia
        if key not in self._balances:
            self._balances[key] = _balance(body)
        balance, faithful = self._balances[key]
        if not faithful:
            self._losses.add("Replaced a slanted inertia with that of the body's shape", body.id)
        return balance

    def _rigid(self, body: Any) -> dict[str, Any]:
        asleep = {"sleeping": body.start_asleep or None}
        return self._moving(body) | {"center_of_mass_mode": _CUSTOM} | self._balance(body) | asleep

    def _bone(self, body: Any, place: Any, matrix: np.ndarray, shared: dict[str, Any]) -> str:
        """It has no joint of its own: that would have no motor, and count from the rest pose."""
        if place.path not in self._simulators:
            kind = "PhysicalBoneSimulator3D"
            self._simulators[place.path] = self._file.node(place.path, kind, kind, {})
        if body.material.friction > 1:
            self._losses.add("Lowered a bone's friction to 1", body.id)
        if body.start_asleep:
            self._losses.add("Left out a body's start asleep", body.id)
        properties = {
            "transform": transform(np.linalg.inv(place.skeleton_matrix) @ matrix),
            "body_offset": transform(np.linalg.inv(place.matrix) @ matrix),
            "bone_name": place.bone,
            "friction": min(body.material.friction, 1.0),
            "bounce": body.material.restitution,
            **self._moving(body),
            **shared,
        }
        path = self._file.node(
            self._simulators[place.path], place.bone, "PhysicalBone3D", properties
        )
        if body.center_of_mass:
            limp = {"simulated": body.type == "dynamic"}
            self._bones[node_path(path)] = self._balance(body) | limp
        return path

    def _colliders(self, parent: str, whole: Shape) -> None:
        for name, properties in self._parts(whole):
            self._file.node(parent, name, "CollisionShape3D", properties)

    def _new_parts(self, whole: Shape) -> list[tuple[str, dict[str, Any]]]:
        parts = []
        for shape, pose, _ in children_of(whole):
            placing = None if pose == Pose() else transform(_matrix(pose))
            given = {"transform": placing, "shape": self._shape(shape)}
            parts.append((type(shape).__name__, given))
        return parts

    def _new_shape(self, shape: Shape) -> Call:
        kind, properties = _SHAPES[type(shape)]
        return self._file.resource(kind, properties(shape))

    def _joint(self, joint: Any) -> None:
        if joint.body_a is None and None not in self._paths:
            # Godot's two engines disagree on which end an empty one is, and so on every sign.
            self._paths[None] = self._file.node(".", "World", "StaticBody3D", {})
        for node in joint_nodes(joint, self._linkage, self._losses):
            self._joint_node(joint, node)

    def _joint_node(self, joint: Any, node: JointNode) -> None:
        frames = node.frames(joint)
        ends = joint.body_a, joint.body_b
        a, b = (
            _matrix(inside(pose_of(self._linkage.bodies.get(end)), frame))
            for end, frame in zip(ends, frames, strict=True)
        )
        properties = {
            "transform": transform(a),
            "node_a": path_between("Joint", self._paths[joint.body_a]),
            "node_b": path_between("Joint", self._paths[joint.body_b]),
            "exclude_nodes_from_collision": not joint.collide,
        }
        path = self._file.node(".", joint.id, node.kind, properties | node.properties)
        on_bones = any("/" in self._paths[end] for end in ends)
        if on_bones or not np.allclose(a, b, rtol=0, atol=1e-5):
            self._joint_frames[node_path(path)] = [transform(_matrix(f)) for f in frames]

    def _trigger(self, trigger: Any) -> None:
        properties = {
            "transform": transform(_matrix(Pose(trigger.position, trigger.rotation))),
            "collision_layer": 0,
            "collision_mask": self._layers.of(trigger.mask),
            "monitoring": trigger.enabled,
        }
        parent = "." if trigger.body is None else self._paths[trigger.body]
        self._colliders(self._file.node(parent, trigger.id, "Area3D", properties), trigger.shape)


def _balance(body: Any) -> tuple[dict[str, Call], bool]:
    """Its center of mass and inertia, and whether Godot then has the inertia right."""
    balance = {"center_of_mass": vector(Y_UP.point(body.center_of_mass))}
    moments = np.diag(body.inertia)
    if abs(body.inertia - np.diag(moments)).max() < 0.05 * moments.min():
        return balance | {"inertia": vector(Y_UP.size(moments))}, True
    # Godot takes no slanted inertia, but works one out from the shapes if it is given none.
    uniform = mass_properties(replace(body, inertia=None)).inertia
    return balance, abs(body.inertia - uniform).max() <= 0.05 * moments.min()


def _events(events: Events) -> list[dict[str, Any]]:
    return [
        event | {key: vector(Y_UP.point(event[key])) for key in ("place", "normal") if key in event}
        for event in events.plain()
    ]
