"""Ropes, cloth, spring networks and soft bodies, with their ties."""

from collections.abc import Callable, Container
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ...physics_core.clips.strands import BoneChain
from ...physics_core.errors import KilnError, naming
from ...physics_core.model import Soft, Tie
from ..properties.objects import role_of
from ..properties.softs import KINDS, SCALES, SHARED, SWITCHED, is_chain
from . import soft_shapes, transforms
from .animation import may_move
from .cast import body_id, can_be, instanced_collection
from .layers import layer_names, named
from .materials import DEFAULT_MATERIAL, MaterialReader
from .memory import check_fits
from .meshes import gather, place_in_stack
from .shapes import subject
from .stage import Stage
from .tracks import Samples
from .transforms import typed

_OWN_SOLVERS = {"CLOTH": "Cloth", "SOFT_BODY": "Soft Body"}
_CURVE_BENDERS = ("HOOK", "ARMATURE", "CURVE", "LATTICE", "SHRINKWRAP")


@dataclass
class _Draft:
    """A Tie's fields, and how to sample those that move."""

    fields: dict[str, Any]
    frame: Callable[[], Any] | None = None
    places: Callable[[], np.ndarray] | None = None
    history: list = field(default_factory=list)


class SoftsReader:
    def __init__(self, stage: Stage, bodies: Container[str], materials: MaterialReader) -> None:
        self._stage, self._bodies, self._materials = stage, bodies, materials
        self._unit = transforms.unit_scale(stage.scene)
        self.chains: list[BoneChain] = []
        self.warnings: list[str] = []

    def read(self, objects: list[bpy.types.Object], samples: Samples) -> tuple[Soft, ...]:
        self._note_instances()
        if not objects:
            return ()
        with soft_shapes.unfinished(objects):
            self._stage.go_to(samples.frames[0])
            found = []
            for ob in objects:
                with naming(subject(ob)):
                    values = self._shape(ob)
                    found.append((ob, values, self._ties(ob, values)))
            self._sample([(ob, tie) for ob, _, ties in found for tie in ties], samples.frames)
        return tuple(
            KINDS[ob.kiln.soft.type][0](
                body_id(ob),
                ties=tuple(self._finished(tie, samples) for tie in ties),
                **values | self._settings(ob),
            )
            for ob, values, ties in found
        )

    def _note_instances(self) -> None:
        first = {instanced_collection(ob): ob for ob in self._stage.scene.objects}
        for collection, instance in first.items():
            for ob in collection.all_objects if collection else ():
                if role_of(ob) in ("SOFT", "WATER"):
                    self.warnings.append(
                        f'"{ob.name}" is not simulated in the instance "{instance.name}"; '
                        "use Make Instances Real"
                    )

    def _settings(self, ob: bpy.types.Object) -> dict[str, Any]:
        soft, body, names = ob.kiln.soft, ob.kiln.body, layer_names(self._stage.scene)
        values = {}
        for name in *SHARED, *KINDS[soft.type][1]:
            if name not in SWITCHED or getattr(soft, f"use_{name}"):
                value = getattr(soft, name)
                values[name] = typed(value) * SCALES.get(name, 1) if type(value) is float else value
        values["thickness"] *= self._unit
        return values | {
            "material": self._materials.read(ob.kiln.collider.material) or DEFAULT_MATERIAL,
            "linear_damping": typed(body.linear_damping),
            "gravity_scale": typed(body.gravity_scale),
            "velocity": [typed(part) * self._unit for part in body.velocity],
            "layers": named(body.layers[:], names),
            "mask": None if all(body.mask) else named(body.mask[:], names),
        }

    def _in_world(self, ob: bpy.types.Object, points: np.ndarray) -> np.ndarray:
        transforms.check_usable(matrix := np.array(ob.matrix_world))
        return (points @ matrix[:3, :3].T + matrix[:3, 3]) * self._unit

    def _points(self, ob: bpy.types.Object) -> np.ndarray:
        return self._in_world(
            ob, soft_shapes.own_points(soft_shapes.data_of(self._stage.scene, ob))
        )

    def _shape(self, ob: bpy.types.Object) -> dict[str, Any]:
        kind = ob.kiln.soft.type
        if ob.type not in (("CURVE", "CURVES", "EMPTY") if kind == "ROPE" else ("MESH",)):
            wanted = "a curve, hair curves or bones" if kind == "ROPE" else "a mesh"
            raise KilnError(f"that type needs {wanted}; choose another, or convert the object")
        for modifier in ob.modifiers:
            if (own := _OWN_SOLVERS.get(modifier.type)) and modifier.show_viewport:
                raise KilnError(f"it has Blender's own {own} modifier too; remove that")
        if is_chain(ob):
            return {"points": self._chain(ob)}
        if ob.type == "CURVE":
            self.warnings += [
                f'{subject(ob)} is simulated as it is without its modifier "{m.name}"; apply that'
                for m in ob.modifiers
                if m.type in _CURVE_BENDERS
            ]
            strands = [self._in_world(ob, each) for each in soft_shapes.strands_of_curve(ob)]
            strands = soft_shapes.resampled(strands, ob.kiln.soft.segments)
            return {"points": np.vstack(strands), "counts": list(map(len, strands))}
        values: dict[str, Any] = {"points": self._points(ob)}
        data = soft_shapes.data_of(self._stage.scene, ob)
        if kind == "ROPE":
            return values | {"counts": gather(data.curves, "points_length", np.int32)}
        if kind == "NETWORK":
            return values | {"edges": gather(data.edges, "vertices", np.int32, 2)}
        if not len(data.loop_triangles):
            raise KilnError("it has no faces; give it some, or choose Springs")
        if kind == "BODY":
            rotation = transforms.split(np.array([ob.matrix_world]))[0]
            values["axes"] = transforms.to_quaternions(rotation)[0]
        return values | {"triangles": gather(data.loop_triangles, "vertices", np.int32, 3)}

    def _chain(self, ob: bpy.types.Object) -> np.ndarray:
        rig, bones = ob.kiln.soft.armature, soft_shapes.bones_of_chain(ob.kiln.soft)
        ids, taken = tuple(map(body_id, bones)), {b for chain in self.chains for b in chain.bones}
        for bone in (b for b in bones if body_id(b) in self._bodies or body_id(b) in taken):
            raise KilnError(f'its bone "{bone.name}" is simulated already; start after that one')
        matrices = np.array([rig.matrix_world @ bone.matrix for bone in bones])
        transforms.check_usable(matrices)
        self.chains.append(BoneChain(body_id(ob), ids, transforms.split(matrices)[0]))
        return self._in_world(rig, soft_shapes.points_of_chain(bones))

    def _ties(self, ob: bpy.types.Object, shape: dict[str, Any]) -> list[_Draft]:
        drafts, counts = [], shape.get("counts", [len(shape["points"])])
        for tie in ob.kiln.ties:
            indices, weights = self._held(ob, tie, shape["points"], np.array(counts))
            if not len(indices):
                self.warnings.append(
                    f'{subject(ob)}: its group "{tie.group}" is empty, and holds nothing'
                )
                continue
            draft = _Draft({"indices": indices, "weights": weights, "clamped": tie.clamped})
            if target := tie.target:
                if target != ob and role_of(target) == "SOFT":
                    raise KilnError(
                        f'it is tied to "{target.name}", which is soft too; '
                        "tie both to a small body"
                    )
                if tie.bone and target.pose and tie.bone not in target.pose.bones:
                    raise KilnError(f'"{target.name}" has no bone "{tie.bone}" to tie to; pick one')
                self._follow(draft, target, tie.bone if target.pose else "")
            else:
                self._follow_own(draft, ob, np.array(counts))
            drafts.append(draft)
        return drafts

    def _held(
        self, ob: bpy.types.Object, tie: Any, points: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | None]:
        if tie.part in ("START", "END"):
            return counts.cumsum() - (counts if tie.part == "START" else 1), None
        if tie.part == "INDICES":
            words = tie.indices.replace(",", " ").split()
            if not words or not all(w.isdecimal() and int(w) < len(points) for w in words):
                raise KilnError(f"a tie's indices must be from 0 to {len(points) - 1}; mend them")
            return np.array(list(map(int, words))), None
        if tie.part == "TOUCHING":
            return self._touching(tie, points, ob.kiln.soft.thickness * self._unit), None
        if ob.type != "MESH" or tie.group not in ob.vertex_groups:
            raise KilnError(f'it has no vertex group "{tie.group}" to tie; pick one')
        mesh = soft_shapes.data_of(self._stage.scene, ob)
        weights = soft_shapes.group_weights(mesh, ob.vertex_groups[tie.group].index).clip(0, 1)
        return np.flatnonzero(weights), weights[weights > 0]

    def _touching(self, tie: Any, points: np.ndarray, reach: float) -> np.ndarray:
        if not (target := tie.target):
            raise KilnError("a tie has nothing to touch; pick its target")
        matrix, corners = np.array(target.matrix_world), np.array(target.bound_box)
        if target.pose and (bone := target.pose.bones.get(tie.bone)):
            matrix, corners = matrix @ np.array(bone.matrix), np.outer((0, bone.length), (0, 1, 0))
        transforms.check_usable(matrix)
        own = (points / self._unit - matrix[:3, 3]) @ np.linalg.inv(matrix[:3, :3]).T
        outside = own - own.clip(corners.min(axis=0), corners.max(axis=0))
        gaps = np.linalg.norm(outside @ matrix[:3, :3].T, axis=1) * self._unit
        return np.flatnonzero(gaps <= max(reach, gaps.min()))

    def _follow(self, draft: _Draft, target: bpy.types.Object, bone_name: str) -> None:
        """What a simulated body carries is tied to that body. The rest is followed as it moves."""
        bone = target.pose.bones[bone_name] if bone_name else None
        if body := self._carrier(target, bone):
            draft.fields["body"] = body
        elif bone:
            draft.frame = lambda: target.matrix_world @ bone.matrix
        elif may_move(target):
            draft.frame = lambda: target.matrix_world

    def _carrier(self, ob: Any, bone: Any) -> str | None:
        if not bone and body_id(ob) in self._bodies:
            return body_id(ob)
        while ob:
            for each in (bone, *bone.parent_recursive) if bone else ():
                if body_id(each) in self._bodies:
                    return body_id(each)
            if can_be(ob, "DYNAMIC"):
                return body_id(ob)
            on_bone = ob.parent and ob.parent.pose and ob.parent_type == "BONE"
            ob, bone = ob.parent, ob.parent.pose.bones.get(ob.parent_bone) if on_bone else None
        return None

    def _follow_own(self, draft: _Draft, ob: bpy.types.Object, counts: np.ndarray) -> None:
        if is_chain(ob):
            first = soft_shapes.bones_of_chain(ob.kiln.soft)[0]
            return self._follow(draft, first.id_data, first.parent.name if first.parent else "")
        deformed = place_in_stack(ob) or getattr(ob.data, "shape_keys", None)
        if ob.type == "CURVE" or not deformed or self._carrier(ob, None):
            return self._follow(draft, ob, "")
        for rig in (m.object for m in ob.modifiers if m.type == "ARMATURE" and m.object):
            if any(body_id(bone) in self._bodies for bone in rig.pose.bones):
                self.warnings.append(
                    f'{subject(ob)} is tied to the animation of "{rig.name}", and not to its '
                    "ragdoll; give the tie a bone"
                )
        indices = draft.fields["indices"]
        if draft.fields.pop("clamped") and ob.type == "CURVES":  # a root has no axes to follow
            seconds = (indices + 1)[~np.isin(indices + 1, counts.cumsum())]
            indices = draft.fields["indices"] = np.union1d(indices, seconds)
        count = counts.sum()

        def places() -> np.ndarray:
            if len(points := self._points(ob)) != count:
                raise KilnError("its number of points changes over time; keep it the same")
            return points[indices]

        draft.places = places

    def _sample(self, ties: list[tuple[bpy.types.Object, _Draft]], frames: range) -> None:
        moving = [(ob, tie, take) for ob, tie in ties if (take := tie.frame or tie.places)]
        points = sum(len(tie.fields["indices"]) for _, tie, _ in moving if tie.places)
        check_fits(100 * points * len(frames), "The tied points' animation")
        for frame in frames if moving else ():
            self._stage.go_to(frame)
            for ob, tie, take in moving:
                with naming(subject(ob)):
                    tie.history.append(np.array(take()))
                    if tie.frame:
                        transforms.check_usable(tie.history[-1])

    def _finished(self, draft: _Draft, samples: Samples) -> Tie:
        if draft.places:
            return Tie(**draft.fields, places=samples.track(draft.history))
        if not draft.frame:
            return Tie(**draft.fields)
        matrices = np.array(draft.history)
        return Tie(
            **draft.fields,
            position=samples.track(matrices[:, :3, 3] * self._unit),
            rotation=samples.track(transforms.to_quaternions(transforms.split(matrices)[0])),
        )
