"""The physics in a glTF file, of the KHR or the OMI extensions, as a Model."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from ...errors import KilnError, naming
from ...geometry import matrices, quaternions
from ...model import (
    Body,
    Child,
    Hull,
    Joint,
    Material,
    Mesh,
    Model,
    Plane,
    Pose,
    Shape,
    Sphere,
    Track,
    Trigger,
    limits,
)
from ...model.bodies import DEFAULT_LAYER
from ...model.materials import COMBINE_RULES
from ...model.poses import pose_at
from ...model.surfaces import surface
from ...model.values import ZERO, between, flag, integer, number, one_of, text, tuple_of, vector
from ..json_text import Item
from ..losses import Losses
from ..names import Names
from ..stand_ins import slab, together
from ..targets import Y_UP
from .document import Document
from .joint_reading import read_recipes
from .nodes import Tree, read_rotation
from .shape_reading import ShapeReader
from .target import BODIES, FIXED_MARK

OMI_BODY, OMI_JOINT = "OMI_physics_body", "OMI_physics_joint"
EXTENSIONS = (BODIES, "KHR_implicit_shapes", OMI_BODY, OMI_JOINT, "OMI_physics_shape")


_OMI_TYPES = {"static": "fixed", "kinematic": "animated", "dynamic": "dynamic"}
_ENDLESS = 1e6  # times the other moments, for an inertia of zero, which means infinite
_SPECK = Sphere(0.05)
_names = tuple_of(text)


@dataclass(frozen=True, eq=False)
class Physics:
    model: Model
    nodes: dict[str, int]  # of each body
    world: np.ndarray  # each node's matrix, in Kiln's axes


def read_physics(document: Document, losses: Losses, settings: Model | None = None) -> Physics:
    """The Model has the frames and other settings of `settings`, since glTF has none."""
    return _Reader(document, losses, settings or Model(())).read()


class _Reader:
    def __init__(self, document: Document, losses: Losses, settings: Model) -> None:
        self._document, self._losses, self._settings = document, losses, settings
        self._tree = tree = Tree(document)
        with np.errstate(all="ignore"):
            self._world = Y_UP.matrix.T @ tree.world_matrices() @ Y_UP.matrix
        self._shapes = ShapeReader(document, tree)
        self._material = cache(self._new_material)
        self._rules: set[tuple[str, str]] = set()
        # Each node's extension. One that is scaled to nothing is switched off.
        self._physics = {i: _physics_of(tree.nodes[i]) for i in tree.in_scene}
        self._usable = matrices.usable(self._world)
        self._owners: dict[int | None, int | None] = {None: None}  # the body's node at or above
        self._ids: dict[int | None, Any] = {None: None}

    def read(self) -> Physics:
        colliders, names, bodies = self._find_bodies(), Names(), []
        if len(colliders) > limits.MAX_BODIES:
            raise KilnError(f"it has more than {limits.MAX_BODIES:,} bodies; use fewer")
        self._layers = self._all_layers()
        for node, own in colliders.items():
            name = names.unique(self._name(node))
            with naming(f'"{name}"'):
                if body := self._body(name, node, own):
                    self._ids[node] = name
                    bodies.append(body)
        nodes = {name: node for node, name in self._ids.items() if node is not None}
        found: Any = {"bodies": bodies, "joints": self._joints(), "triggers": self._triggers()}
        if len({name for name, _ in self._rules}) < len(self._rules):
            self._losses.add("Where two combine rules meet, Kiln has maximum win, and average lose")
        return Physics(replace(self._settings, **found), nodes, self._world)

    def _name(self, node: int) -> str:
        return self._tree.nodes[node]["name"].read(text, "") or f"Node {node}"

    def _note(self, node: int, what: str) -> None:
        self._losses.add(what, self._name(node))

    def _listed(self, index: Item, name: str) -> Item:
        """What a collider or a joint names in one of its own extension's lists, if anything."""
        extension = index.place.partition(".extensions.")[2].partition(".")[0]
        if index.read(integer, -1) == -1:
            return Item(None)
        return index.named_in(self._document["extensions"][extension][name])

    def _find_bodies(self) -> dict[int, list[int]]:
        """The collider nodes of each. One with no motion at or above it is a body by itself."""
        found: dict[int, list[int]] = {}
        groups: dict[int | None, int | None] = {None: None}
        for node, physics in self._physics.items():
            parent = self._tree.parents[node]
            if not self._usable[node]:
                if physics:
                    self._note(node, "Left out a node whose scale is zero")
                groups[node] = self._owners[node] = None
                continue
            marked = _extras(self._tree.nodes[node])[FIXED_MARK]
            owner = groups[node] = node if physics["motion"] or marked else groups[parent]
            if physics["collider"] and owner is None:
                owner = node
            self._owners[node] = self._owners[parent] if owner is None else owner
            if owner == node:
                found[node] = []
            if physics["collider"] and owner is not None:
                found[owner].append(node)
        return found

    def _frame(self, node: int | None) -> np.ndarray:
        return np.eye(4) if node is None else matrices.rigid(self._world[node])

    def _parts(self, top: int, holders: dict[int, Item]) -> list[tuple[Shape, Pose, Item]]:
        frame, parts = self._frame(top), []
        for node, holder in holders.items():
            if shape := self._shapes.shape(holder):
                local = matrices.relative(frame, self._world[node])
                parts.append(
                    (*self._shapes.placed(shape, local, partial(self._note, node)), holder)
                )
        return parts

    def _child(self, shape: Shape, pose: Pose, node: int) -> Child:
        return slab(pose, partial(self._note, node)) if shape == Plane() else Child(shape, pose)

    def _body(self, name: str, node: int, colliders: list[int]) -> Body | None:
        parts = self._parts(node, {each: self._physics[each]["collider"] for each in colliders})
        fields = self._motion(node) | self._filter(node, [holder for *_, holder in parts])
        if not parts:
            if fields["type"] == "fixed":
                return None
            self._note(node, "Gave a body with no collider a small sphere that meets nothing")
            fields |= {"mass": fields.get("mass") or 1.0, "layers": ()}
            return Body(name, _SPECK, **fields)
        materials = [self._material_of(holder) for *_, holder in parts]
        if fields["type"] == "fixed" and [part[:2] for part in parts] == [(Plane(), Pose())]:
            return Body(name, Plane(), material=materials[0], **fields)
        children = [
            replace(self._child(shape, pose, node), material=None if own == materials[0] else own)
            for (shape, pose, _), own in zip(parts, materials, strict=True)
        ]
        return Body(name, together(children), material=materials[0], **fields)

    def _motion(self, node: int) -> dict[str, Any]:
        motion, frame = self._physics[node]["motion"], self._frame(node)
        omi = OMI_BODY in motion.place
        mass = motion["mass"].read(between(0), 1.0 if omi else None)
        if not motion or _extras(self._tree.nodes[node])[FIXED_MARK]:
            kind = "fixed"
        elif omi:
            kind = _OMI_TYPES[motion["type"].read(one_of(_OMI_TYPES))]
        else:
            kind = "animated" if motion["isKinematic"].read(flag, False) or mass == 0 else "dynamic"
        fields = {"type": kind, **vars(_pose(frame))}
        if kind == "fixed":
            return fields
        linear = (self._world[node] @ Y_UP.matrix.T)[:3, :3]  # from the node's axes to the world's
        turn = matrices.without_stretch(linear)
        speeds = [
            turn @ motion[name].read(vector, ZERO) for name in ("linearVelocity", "angularVelocity")
        ]
        if kind == "animated":
            return fields | self._coasting(fields, *speeds)
        if (center := motion["centerOfMass"].read(vector, ZERO if omi else None)) is not None:
            fields["center_of_mass"] = frame[:3, :3].T @ linear @ center
        moments = np.array(motion["inertiaDiagonal"].read(tuple_of(between(0), 3), ZERO))
        if moments.any() or (motion["inertiaDiagonal"] and not omi):
            moments = np.where(moments, moments, _ENDLESS * (moments.max() or mass or 1.0))
            axes = quaternions.to_matrix(read_rotation(motion["inertiaOrientation"]))
            axes = frame[:3, :3].T @ turn @ axes
            fields["inertia"] = axes * moments @ axes.T
        fields["gravity_scale"] = motion["gravityFactor"].read(number, 1.0)
        return fields | {"mass": mass or None, "velocity": speeds[0], "spin": speeds[1]}

    def _coasting(self, start: dict, velocity: np.ndarray, spin: np.ndarray) -> dict[str, Track]:
        """A kinematic body keeps its velocity, which takes keys."""
        times, keys = np.arange(self._settings.frame_count) / self._settings.frame_rate, {}
        if velocity.any():
            ends = np.unique(times[[0, -1]])
            keys["position"] = Track(ends, tuple(start["position"] + np.outer(ends, velocity)))
        if spin.any():
            turns = quaternions.from_rotation_vector(np.outer(times, spin))
            keys["rotation"] = Track(times, tuple(quaternions.multiply(turns, start["rotation"])))
        return keys

    def _material_of(self, collider: Item) -> Material:
        given = self._listed(collider["physicsMaterial"], "physicsMaterials")
        return self._material(given) if given else Material()

    def _new_material(self, given: Item) -> Material:
        friction, static = (
            given[f"{n}Friction"].read(between(0), 0.6) for n in ("dynamic", "static")
        )
        rules = {}
        for name in "friction", "restitution":
            if rule := given[f"{name}Combine"].read(one_of(COMBINE_RULES), None):
                rules[f"{name}_combine"] = rule
                self._rules.add((name, rule))
        if (bounce := given["restitution"].read(between(0), 0.0)) > 1:
            self._losses.add("Lowered a restitution to 1", given.place)
        return Material(
            given["name"].read(text, "Physics"),
            friction=friction,
            static_friction=static if static > friction else None,
            restitution=min(bounce, 1.0),
            surface=_extras(given)["surface"].read(text, ""),
            **rules,
        )

    def _all_layers(self) -> tuple[str, ...]:
        holders = (p["collider"] for p in self._physics.values() if p["collider"])
        filters = (
            self._listed(holder["collisionFilter"], "collisionFilters") for holder in holders
        )
        named = (each["collisionSystems"].read(_names, ()) or (DEFAULT_LAYER,) for each in filters)
        return tuple(dict.fromkeys(name for names in named for name in names))

    def _filter(self, node: int, holders: list[Item]) -> dict[str, Any]:
        found = list(dict.fromkeys(map(self._layers_and_mask, holders)))
        if len(found) > 1:
            self._note(node, "Merged the collision filters of a body's colliders")
        layers = tuple(dict.fromkeys(name for own, _ in found for name in own))
        masks = [mask for _, mask in found]
        mask = None if None in masks else tuple(dict.fromkeys(n for m in masks for n in m))
        return {"layers": layers, "mask": mask} if found else {}

    def _layers_and_mask(self, holder: Item) -> tuple[tuple[str, ...], Any]:
        given = self._listed(holder["collisionFilter"], "collisionFilters")
        mask = given["collideWithSystems"].read(_names, None)
        if shunned := given["notCollideWithSystems"].read(_names, ()):
            mask = tuple(name for name in mask or self._layers if name not in shunned)
        # A collider that is in no system is in none that another could refuse.
        return given["collisionSystems"].read(_names, ()) or self._layers, mask

    def _carrier(self, node: int) -> int | None:
        """The node of the body that a node rides on."""
        owner = self._owners.get(node)
        return owner if owner in self._ids else None

    def _joints(self) -> list[Joint]:
        joints, names = [], Names()
        for node, physics in self._physics.items():
            given = physics["joint"] or self._tree.nodes[node]["extensions"][OMI_JOINT]
            if not given:
                continue
            ends = [node, given["connectedNode"].index_in(self._document["nodes"])]
            description, note = (
                self._listed(given["joint"], "physicsJoints"),
                partial(self._note, node),
            )
            if not description:
                raise given["joint"].fault("it is missing")
            if self._carrier(ends[0]) == self._carrier(ends[1]) or not self._usable[ends].all():
                note("Left out a joint that does not join two bodies, or one to the world")
                continue
            if swapped := self._carrier(ends[1]) is None:
                ends.reverse()
            a, b = map(self._carrier, ends)
            frames = [self._joint_frame(end) for end in ends]
            for recipe in read_recipes(description, swapped, BODIES in given.place, note):
                frame_a, frame_b = (_pose(frame @ recipe.turn) for frame in frames)
                fields = {"frame_a": frame_a, "frame_b": frame_b, **recipe.fields}
                fields["collide"] = given["enableCollision"].read(flag, False)
                name = names.unique(self._name(node))
                joints.append(recipe.kind(name, self._ids[a], self._ids[b], **fields))
        return joints

    def _joint_frame(self, node: int) -> np.ndarray:
        """With the node's own axes, which are those that its limits count."""
        own = matrices.rigid(self._world[node] @ Y_UP.matrix.T)
        return matrices.relative(self._frame(self._carrier(node)), own)

    def _triggers(self) -> list[Trigger]:
        members: dict[int, dict[int, Item]] = defaultdict(dict)
        tops: dict[int, int] = {}
        gatherers: dict[int | None, int | None] = {None: None}  # OMI's, which name no nodes
        for node, physics in self._physics.items():
            given, above = physics["trigger"], gatherers[self._tree.parents[node]]
            bare = given and not (given["nodes"] or given["geometry"] or given["shape"])
            gatherers[node] = node if bare else above
            if given and self._usable[node]:
                top = tops.get(node, node if above is None or bare else above)
                tops |= {item.index_in(self._document["nodes"]): top for item in given["nodes"]}
                members[top][node] = given
        names, triggers = Names(), []
        for top, holders in members.items():
            if parts := self._parts(top, holders):
                carrier = self._carrier(top)
                pose = _pose(matrices.relative(self._frame(carrier), self._frame(top)))
                shape = together([self._filled(shape, pose, top) for shape, pose, _ in parts])
                mask = self._filter(top, [holder for *_, holder in parts])["mask"]
                name = names.unique(self._name(top))
                triggers.append(
                    Trigger(name, shape, body=self._ids[carrier], mask=mask, **vars(pose))
                )
        return triggers

    def _filled(self, shape: Shape, pose: Pose, node: int) -> Child:
        if isinstance(shape, Mesh):
            self._note(node, "Replaced a trigger's triangle mesh with its convex hull")
            shape = Hull(surface(shape)[0])
        return self._child(shape, pose, node)


def _physics_of(node: Item) -> Item:
    return node["extensions"][BODIES] or node["extensions"][OMI_BODY]


def _extras(owner: Item) -> Item:
    """Other programs may put any value there."""
    return owner["extras"] if isinstance(owner["extras"].value, dict) else Item(None)


def _pose(frame: np.ndarray) -> Pose:
    return pose_at(frame[:3, :3], frame[:3, 3])
