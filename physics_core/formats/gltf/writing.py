"""Adds a Model's physics to the nodes of a glTF file."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from ...geometry import matrices, quaternions
from ...geometry.topology import compact
from ...model import (
    Body,
    Box,
    Capsule,
    Cylinder,
    Hull,
    Material,
    Mesh,
    Model,
    Plane,
    Pose,
    Shape,
    Sphere,
    Trigger,
)
from ...model.bodies import DEFAULT_LAYER
from ...model.poses import matrix_of, start_matrices
from ...model.shapes import children_of
from ...model.surfaces import surface
from ...model.values import UNTURNED, Vec3, samples
from ..inertia import principal
from ..linkage import Linkage
from ..losses import Losses
from ..targets import Y_UP, Axes
from .document import Document
from .joint_writing import describe
from .nodes import Tree, properties
from .target import BODIES, FIXED_MARK, SHAPES

_FROM_Y_UP = Y_UP.matrix.T  # a shape's own axes are always glTF's


def _round(shape: Capsule | Cylinder) -> dict:
    return {"height": shape.height, "radiusBottom": shape.radius, "radiusTop": shape.radius}


_IMPLICIT: dict[type, Callable[[Any], dict]] = {
    Sphere: lambda shape: {"radius": shape.radius},
    Capsule: _round,
    Cylinder: _round,
    Box: lambda shape: {"size": Y_UP.size(shape.size).tolist()},
    Plane: lambda shape: {},
}


def add_physics(
    document: Document,
    model: Model,
    losses: Losses,
    anchors: Mapping[str, tuple[int, np.ndarray]] | None = None,
    axes: Axes = Y_UP,
) -> None:
    """`model` is converted for glTF. `anchors` gives the node of each body that has one, with that
    node's matrix in the file's world while the body is at its start. Other bodies get new nodes.
    """
    _Writer(document, model, losses, axes).write(anchors or {})


@dataclass(frozen=True, eq=False)
class _Mount:
    """A node, or the scene, and the matrix from a body's axes or the world's to its own."""

    node: int | None
    matrix: np.ndarray


class _Writer:
    def __init__(self, document: Document, model: Model, losses: Losses, axes: Axes) -> None:
        self._document, self._model, self._losses = document, model, losses
        self._tree = Tree(document)  # as it is before any node is added
        self._mounts: dict[str | None, _Mount] = {None: _Mount(None, axes.matrix)}
        self._lists: dict[tuple[str, str], dict[str, int]] = {}
        self._geometries = cache(lambda shape: list(self._new_geometries(shape)))
        self._material, self._filter = cache(self._new_material), cache(self._new_filter)
        self._placing, self._weight = cache(_placing), cache(_weight)
        self._filtered = any(
            b.layers != (DEFAULT_LAYER,) or b.mask is not None for b in model.bodies
        )
        self._layers = model.layers
        self._rules: set[tuple[str, str]] = set()

    def write(self, anchors: Mapping[str, tuple[int, np.ndarray]]) -> None:
        bodies, carried = self._model.bodies, self._carried(anchors)
        self._mount(anchors)
        for body in bodies:
            self._add_body(body, body.id in carried)
        for trigger in self._model.triggers:
            self._add_trigger(trigger)
        self._add_joints()
        self._note_keys(anchors)
        if len({name for name, _ in self._rules}) < len(self._rules):
            self._losses.add("Where two combine rules meet, glTF has minimum win, then maximum")
        extensions = self._document.root.setdefault("extensions", {})
        extensions.setdefault(BODIES, {})  # some importers look no further without it
        used = self._document.root.setdefault("extensionsUsed", [])
        used += [name for name in (SHAPES, BODIES) if name in extensions and name not in used]

    def _carried(self, anchors: Mapping[str, tuple[int, np.ndarray]]) -> set[str]:
        """The bodies under a moving one, whose colliders it would otherwise take for its own."""
        tree, anchored = self._tree, [b for b in self._model.bodies if b.id in anchors]
        moving = {anchors[body.id][0] for body in anchored if body.type != "fixed"}
        for node in tree.order:
            if tree.parents[node] in moving:
                moving.add(node)
        return {body.id for body in anchored if anchors[body.id][0] in moving}

    def _note_keys(self, anchors: Mapping[str, tuple[int, np.ndarray]]) -> None:
        animations, tree = self._document.root.get("animations", ()), self._tree
        keyed = {c["target"].get("node") for each in animations for c in each["channels"]}
        moving = set(tree.under([node for node in keyed if node is not None])) if keyed else set()
        for body in self._model.bodies:
            varies = len({*samples(body.position)}) + len({*samples(body.rotation)}) > 2
            if varies and body.type == "animated" and self._mounts[body.id].node not in moving:
                self._losses.add("Left out motion that is in no action and no take", body.id)

    def _mount(self, anchors: Mapping[str, tuple[int, np.ndarray]]) -> None:
        bodies = self._model.bodies
        poses = self._mounts[None].matrix @ start_matrices(bodies)
        own = poses @ _FROM_Y_UP
        worlds = [anchors[b.id][1] if b.id in anchors else own[i] for i, b in enumerate(bodies)]
        local = np.linalg.solve(np.reshape(worlds, (-1, 4, 4)), poses)
        # To six digits, which 32-bit matrices have, so that bodies of one scale come out alike.
        step = 10.0 ** (5 - np.floor(np.log10(abs(local[:, :3, :3]).max((1, 2), keepdims=True))))
        local[:, :3] = np.round(local[:, :3] * step) / step + 0.0
        for body, matrix, placing in zip(bodies, local, properties(own), strict=True):
            if body.id in anchors:
                node = anchors[body.id][0]
            else:
                node = self._document.add_node({"name": body.id, **placing}, None)
            self._mounts[body.id] = _Mount(node, matrix)

    def _physics(self, node: int | None) -> dict:
        extensions = self._document.root["nodes"][node].setdefault("extensions", {})
        return extensions.setdefault(BODIES, {})

    def _index(self, extension: str, name: str, entry: dict) -> int:
        """In one of the root's lists, where equal entries are written once."""
        indices, key = self._lists.setdefault((extension, name), {}), json.dumps(entry)
        if key not in indices:
            indices[key] = len(indices)
            lists = self._document.root.setdefault("extensions", {}).setdefault(extension, {})
            lists.setdefault(name, []).append(entry)
        return indices[key]

    def _nodes_for(self, mount: _Mount, frame: np.ndarray) -> tuple[dict, ...]:
        return self._placing(mount.matrix.tobytes(), frame.tobytes())

    def _add_nodes(self, name: str, mount: _Mount, frame: np.ndarray) -> int:
        """A node at `frame`, which is in the axes of the body or the world."""
        node = mount.node
        for placing in self._nodes_for(mount, frame):
            node = self._document.add_node({"name": name, **placing}, node)
        assert node is not None
        return node

    def _add_body(self, body: Body, carried: bool) -> None:
        mount, parts = self._mounts[body.id], self._geometries(body.shape)
        alone = len(parts) == 1 and self._nodes_for(mount, parts[0][1]) == ({},)
        if body.type != "fixed" or carried:
            self._physics(mount.node)["motion"] = self._motion(body, mount.matrix[:3, :3])
        if body.type == "fixed" and (carried or not alone):
            self._document.root["nodes"][mount.node].setdefault("extras", {})[FIXED_MARK] = True
        for geometry, frame, material in parts:
            node = mount.node if alone else self._add_nodes(f"{body.id} collider", mount, frame)
            collider = {
                "geometry": geometry,
                "physicsMaterial": self._material(material or body.material),
            }
            if self._filtered:
                collider["collisionFilter"] = self._filter(body.layers, body.mask)
            self._physics(node)["collider"] = collider

    def _motion(self, body: Body, linear: np.ndarray) -> dict[str, Any]:
        """`linear` goes from the body's axes to its node's, and holds the node's scale."""
        motion: dict[str, Any] = {} if body.type == "dynamic" else {"isKinematic": True}
        if body.mass and body.center_of_mass and body.inertia:
            motion |= self._weight(linear.tobytes(), body.mass, body.center_of_mass, body.inertia)
        for name, speed in ("linearVelocity", body.velocity), ("angularVelocity", body.spin):
            if any(speed) and body.type == "dynamic":
                own = quaternions.rotate(quaternions.conjugate(samples(body.rotation)[0]), speed)
                motion[name] = (matrices.without_stretch(linear) @ own + 0.0).tolist()
        if body.gravity_scale != 1:
            motion["gravityFactor"] = body.gravity_scale
        return motion

    def _add_trigger(self, trigger: Trigger) -> None:
        frame = matrix_of(Pose(trigger.position, trigger.rotation)) @ _FROM_Y_UP  # type: ignore[arg-type]
        top = self._add_nodes(trigger.id, self._mounts[trigger.body], frame)
        mount, parts = _Mount(top, _FROM_Y_UP.T), self._geometries(trigger.shape)
        alone = len(parts) == 1 and self._nodes_for(mount, parts[0][1]) == ({},)
        for geometry, frame, _ in parts:
            node = top if alone else self._add_nodes(f"{trigger.id} part", mount, frame)
            volume = self._physics(node)["trigger"] = {"geometry": geometry}
            if trigger.mask is not None:
                volume["collisionFilter"] = self._filter(None, trigger.mask)
            if not alone:
                self._physics(top).setdefault("trigger", {"nodes": []})["nodes"].append(node)

    def _add_joints(self) -> None:
        linkage = Linkage(self._model)
        for joint in self._model.joints:
            first = self._add_nodes(joint.id, self._mounts[joint.body_a], matrix_of(joint.frame_a))
            mount = self._mounts[joint.body_b]
            self._physics(first)["joint"] = {
                "connectedNode": self._add_nodes(
                    f"{joint.id} end", mount, matrix_of(joint.frame_b)
                ),
                "joint": self._index(
                    BODIES, "physicsJoints", describe(joint, linkage, self._losses)
                ),
                "enableCollision": joint.collide,
            }

    def _new_geometries(self, shape: Shape) -> Iterator[tuple[Any, np.ndarray, Material | None]]:
        for part, pose, material in children_of(shape):
            frame = matrix_of(pose) @ _FROM_Y_UP
            if isinstance(part, Mesh) and (indices := part.triangle_materials) is not None:
                for index in np.unique(indices).tolist():  # a collider has one material
                    piece = compact(surface(part)[0], part.triangles[indices == index])
                    own = material if index < 0 else part.materials[index]
                    yield self._mesh_geometry(*piece), frame, own
            elif isinstance(part, Hull | Mesh):
                convex = {"convexHull": True} if isinstance(part, Hull) else {}
                yield self._mesh_geometry(*surface(part)) | convex, frame, material
            else:
                kind = type(part).__name__.lower()
                entry = {"type": kind, kind: _IMPLICIT[type(part)](part)}
                yield {"shape": self._index(SHAPES, "shapes", entry)}, frame, material

    def _mesh_geometry(self, vertices: np.ndarray, triangles: np.ndarray) -> dict:
        """The schema asks for a node, and newer loaders for a mesh. The node is in no scene."""
        mesh = self._document.add_mesh("Collider", Y_UP.point(vertices), triangles)
        return {
            "node": self._document.add("nodes", {"name": "Collider", "mesh": mesh}),
            "mesh": mesh,
        }

    def _new_material(self, material: Material) -> int:
        entry = {
            "name": material.name,
            "staticFriction": max(material.static_friction or 0.0, material.friction),
            "dynamicFriction": material.friction,
            "restitution": material.restitution,
        }
        for name in "friction", "restitution":
            # In Kiln "average" gives way to any other rule. In glTF, stated, it would win.
            if (rule := getattr(material, f"{name}_combine")) != "average":
                entry[f"{name}Combine"] = rule
                self._rules.add((name, rule))
        if material.surface:
            entry["extras"] = {"surface": material.surface}
        return self._index(BODIES, "physicsMaterials", entry)

    def _new_filter(self, layers: tuple[str, ...] | None, mask: tuple[str, ...] | None) -> int:
        entry: dict[str, Any] = {"collisionSystems": layers} if layers else {}
        if layers == ():
            entry["collideWithSystems"] = []
        elif mask is not None and all(len(body.layers) <= 1 for body in self._model.bodies):
            entry["collideWithSystems"] = mask
        elif mask is not None:
            # glTF asks whether all of a body's systems are in a list, and Kiln whether any is.
            entry["notCollideWithSystems"] = [name for name in self._layers if name not in mask]
        return self._index(BODIES, "collisionFilters", entry)


def _placing(mount: bytes, frame: bytes) -> tuple[dict, ...]:
    """Nested nodes with the product of those matrices: two if it shears, which one node cannot."""
    whole = np.frombuffer(mount).reshape(4, 4) @ np.frombuffer(frame).reshape(4, 4)
    linear = whole[:3, :3]
    if matrices.shear(linear / np.linalg.norm(linear, axis=0)) < 2e-6:
        return tuple(properties(whole[None]))
    outer = np.frombuffer(mount).reshape(4, 4)[:3, :3]
    if matrices.shear(outer / np.linalg.norm(outer, axis=0)) >= 2e-6:
        left, scales, _ = np.linalg.svd(outer)
        outer = left * scales
    first = matrices.compose(outer, whole[:3, 3])
    return tuple(properties(np.array([first, np.linalg.solve(first, whole)])))


def _weight(linear: bytes, mass: float, center: Vec3, inertia: tuple) -> dict[str, Any]:
    to_node = np.frombuffer(linear).reshape(3, 3)
    turn = matrices.without_stretch(to_node)
    moments, axes = principal(turn @ inertia @ turn.T)
    weight = {
        "mass": mass,
        "centerOfMass": (to_node @ center + 0.0).tolist(),
        "inertiaDiagonal": moments.tolist(),
    }
    if tuple(axes) != UNTURNED:
        weight["inertiaOrientation"] = [*axes[1:].tolist(), float(axes[0])]
    return weight
