"""A Model as a USD stage, and each take as a layer over it."""

import json
import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from ... import model as records
from ...model import Events, Material, Model, Shape
from ...model.poses import start_matrices
from ...model.shapes import children_of
from ...model.surfaces import PLANE_REACH, surface
from ..filters import groups
from ..inertia import principal
from ..linkage import DRIVEN_JOINTS, Linkage, lock_joint
from ..losses import Losses
from ..targets import Target
from .joints import Joints
from .usda import Prim, assignments, layer, placing
from .visible import Visible

TARGET = Target(
    "usd",
    "USD",
    (".usda", ".usd"),
    {
        Model: "joints gravity",
        records.Body: "type position rotation material mass center_of_mass inertia velocity spin "
        "lock_position lock_rotation start_asleep layers mask ignores",
        Material: "name density friction static_friction restitution",
        records.Child: "material",
        records.Sphere: "",
        records.Capsule: "",
        records.Cylinder: "",
        records.Box: "",
        records.Plane: "",
        records.Hull: "",
        records.Mesh: "",
        records.Joint: "frame_a frame_b collide enabled break_force break_torque",
        records.FixedJoint: "",
        **DRIVEN_JOINTS,
        records.DistanceJoint: "limits",
    },
    clips=True,
)


def _extent(x: float, y: float, z: float) -> dict[str, Any]:
    return {"float3[] extent": [(-x, -y, -z), (x, y, z)]}


def _round(shape: Any, caps: float) -> dict[str, Any]:
    sizes = {"double radius": shape.radius, "double height": shape.height}
    return sizes | _extent(shape.radius, shape.radius, shape.height / 2 + caps)


def _mesh(shape: Shape, approximation: str) -> dict[str, Any]:
    vertices, triangles = surface(shape)
    return {
        "float3[] extent": np.array([vertices.min(axis=0), vertices.max(axis=0)]),
        "point3f[] points": vertices,
        "int[] faceVertexCounts": [3] * len(triangles),
        "int[] faceVertexIndices": triangles.ravel(),
        "uniform token subdivisionScheme": "none",
        "uniform token physics:approximation": approximation,
    }


_SHAPES: dict[type, tuple[str, Callable[[Any], dict[str, Any]]]] = {
    records.Sphere: ("Sphere", lambda s: {"double radius": s.radius} | _extent(*[s.radius] * 3)),
    records.Capsule: ("Capsule", lambda s: _round(s, s.radius)),
    records.Cylinder: ("Cylinder", lambda s: _round(s, 0.0)),
    records.Box: ("Cube", lambda s: {"double size": 1} | _extent(0.5, 0.5, 0.5)),
    records.Plane: (
        "Plane",
        lambda s: (
            dict.fromkeys(("double width", "double length"), 2 * PLANE_REACH)
            | _extent(PLANE_REACH, PLANE_REACH, 0)
        ),
    ),
    records.Hull: ("Mesh", lambda s: _mesh(s, "convexHull")),
    records.Mesh: ("Mesh", lambda s: _mesh(s, "none")),
}


class Stage:
    """`model` has been converted for TARGET."""

    def __init__(self, model: Model, losses: Losses, visible: Visible | None = None) -> None:
        self._model, self._root = model, Prim("Xform", "/World")
        self._bodies: dict[str | None, Prim] = {}
        self._material = cache(self._new_material)
        self._physics = self._root.add("Scope", "Physics")
        self._gravity()
        self._colliders, self._principal = cache(self._new_colliders), cache(principal)
        for body in model.bodies:
            self._bodies[body.id] = self._body(body)
        if visible:
            into_bodies = np.linalg.inv(start_matrices(model.bodies))
            for body, into_body in zip(model.bodies, into_bodies, strict=True):
                visible.give(body.id, self._bodies[body.id], into_body)
            visible.finish(self._root)
        linkage = Linkage(model)
        joints = Joints(self._bodies, linkage, losses)
        for joint in *model.joints, *filter(None, (lock_joint(b, losses) for b in model.bodies)):
            joints.add(self._physics, joint)
        self._filters(linkage)

    def text(self) -> str:
        return layer(self._metadata(), self._root)

    def take_text(
        self, over: str, frames: range, rate: float, poses: dict[str, np.ndarray], events: Events
    ) -> str:
        """A layer over the file `over`. `poses` has a position and a rotation for each frame."""
        root = Prim(path=self._root.path, specifier="over")
        for body, rows in poses.items():
            positions, rotations = (
                dict(zip(frames, map(tuple, columns.tolist()), strict=True))
                for columns in (rows[:, :3], rows[:, 3:])
            )
            values = {
                "bool physics:kinematicEnabled": True,
                "double3 xformOp:translate.timeSamples": positions,
                "quatf xformOp:orient.timeSamples": rotations,
            }
            root.children.append(Prim("", self._bodies[body].path, values, specifier="over"))
        root.values["custom string[] kiln:events"] = list(map(json.dumps, events.plain())) or None
        times = {"startTimeCode": frames[0], "endTimeCode": frames[-1]}
        times |= dict.fromkeys(("timeCodesPerSecond", "framesPerSecond"), rate)  # type: ignore[arg-type]
        file = over.replace("@@@", r"\@@@")
        below = f"    subLayers = [@@@./{file}@@@]"
        return layer([*self._metadata(), *assignments(times), below], root)

    def _metadata(self) -> list[str]:
        units = {"metersPerUnit": 1, "kilogramsPerUnit": 1, "upAxis": "Z"}
        return assignments({"defaultPrim": self._root.name, **units})

    def _gravity(self) -> None:
        gravity: Any = self._model.gravity
        strength = float(np.linalg.norm(gravity))
        direction = tuple(np.divide(gravity, strength)) if strength else (0, 0, -1)
        values = {
            "vector3f physics:gravityDirection": direction,
            "float physics:gravityMagnitude": strength,
        }
        self._physics.add("PhysicsScene", "Scene", values)

    def _body(self, body: Any) -> Prim:
        prim = self._root.add("Xform", body.id, placing(body))
        if body.type != "fixed":
            motion = {
                "bool physics:kinematicEnabled": body.type == "animated" or None,
                "bool physics:startsAsleep": body.start_asleep or None,
                "vector3f physics:velocity": body.velocity,
                "vector3f physics:angularVelocity": tuple(map(math.degrees, body.spin)),
            }
            prim.apply("PhysicsRigidBodyAPI", motion)
        if body.type != "fixed" and body.inertia:
            moments, turn = self._principal(body.inertia)
            weights = {
                "float physics:mass": body.mass,
                "point3f physics:centerOfMass": body.center_of_mass,
                "float3 physics:diagonalInertia": tuple(moments),
                "quatf physics:principalAxes": tuple(turn),
            }
            prim.apply("PhysicsMassAPI", weights)
        for text in self._colliders(body.shape, body.material):
            prim.reserve("Collider")
            prim.children.append(text)
        return prim

    def _new_colliders(self, whole: Shape, own: Material) -> list[str]:
        """As text, which is the same in every body that has them."""
        body, texts = Prim(path=f"{self._root.path}/Body"), []
        for shape, pose, material in children_of(whole):
            kind, describe = _SHAPES[type(shape)]
            values = describe(shape) | placing(pose, getattr(shape, "size", None))
            values["uniform token purpose"] = "guide"
            values["rel material:binding:physics"] = self._material(material or own)
            schemas = ["PhysicsCollisionAPI", "MaterialBindingAPI"]
            schemas += ["PhysicsMeshCollisionAPI"] * (kind == "Mesh")
            texts.append("\n".join(Prim(kind, body.reserve("Collider"), values, schemas).lines()))
        return texts

    def _new_material(self, material: Material) -> Prim:
        values = {
            "float physics:density": material.density,
            "float physics:dynamicFriction": material.friction,
            "float physics:staticFriction": max(material.static_friction or 0, material.friction),
            "float physics:restitution": material.restitution,
        }
        return self._physics.add("Material", material.name, values, "PhysicsMaterialAPI")

    def _filters(self, linkage: Linkage) -> None:
        members = groups(self._model)
        prims = {
            group: self._physics.add("PhysicsCollisionGroup", " ".join(sorted(group.layers)))
            for group in members
            if not all(map(group.meets, members))
        }
        for group, prim in prims.items():
            prim.values = {
                "bool physics:invertFilteredGroups": False,  # USD's parser has no default for it
                "rel collection:colliders:includes": [self._bodies[id] for id in members[group]],
                "rel physics:filteredGroups": [p for g, p in prims.items() if not group.meets(g)],
            }
        for a, b in linkage.ignored_pairs():
            prim, key = self._bodies[a], "rel physics:filteredPairs"
            if key not in prim.values:
                prim.apply("PhysicsFilteredPairsAPI", {key: []})
            prim.values[key].append(self._bodies[b])
