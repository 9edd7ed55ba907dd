"""Objects as Bodies."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import bpy
import numpy as np
from mathutils import Euler

from ...physics_core.errors import naming
from ...physics_core.model import Body, Mesh, Shape
from ..properties.objects import role_of
from . import transforms
from .cast import Cast, body_id, can_be
from .layers import layer_names, named
from .materials import DEFAULT_MATERIAL
from .shapes import Piece, ShapeReader, subject
from .stage import Stage
from .tracks import Samples, keyed_materials
from .transforms import typed

# The settings that can be keyed, and how each becomes the Body's field of the same name.
KEYABLE: dict[str, Callable[[Any], Any]] = {
    "type": str.lower,
    "linear_damping": typed,
    "angular_damping": typed,
    "gravity_scale": typed,
}


class BodyReader:
    """Reads the bodies as they are on the stage's frame; `animate` then adds their tracks."""

    def __init__(self, stage: Stage, cast: Cast) -> None:
        self.shapes = ShapeReader(stage.scene, stage.depsgraph, cast)
        self.shapes.materials.keyed = keyed_materials(stage)
        self.bodies: dict[bpy.types.Object, Body] = {}
        self.instances: list[Body] = []
        self.own_meshes: dict[bpy.types.Object, np.ndarray] = {}  # their vertices
        self.warnings: list[str] = []
        self._unit = transforms.unit_scale(stage.scene)
        names = layer_names(stage.scene)
        self._layers = cache(lambda bits: named(bits, names))

        matrices = stage.matrices(cast.bodies)
        for i in np.flatnonzero(~transforms.usable(matrices)):
            with naming(subject(cast.bodies[i])):
                transforms.check_usable(matrices[i])
        self.frames: dict[bpy.types.Object, np.ndarray] = {}
        for ob, (frame, stretch, pose) in zip(cast.bodies, self._placed(matrices), strict=True):
            self.frames[ob] = frame
            self._read(ob, frame, stretch, pose)

    def animate(self, samples: Samples) -> None:
        for ob, body in self.bodies.items():
            keyed = samples.settings.get(ob, {})
            changes = {
                name: samples.track(list(map(convert, keyed[f"kiln.body.{name}"])))
                for name, convert in KEYABLE.items()
                if f"kiln.body.{name}" in keyed
            }
            if ob in samples.matrices or ob in samples.vertices:
                with naming(subject(ob)):
                    changes |= self._motion(ob, samples)
            if changes:
                self.bodies[ob] = replace(body, **changes)

    def _placed(self, matrices: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, dict]]:
        rotations, stretches = transforms.split(matrices)
        positions = (matrices[:, :3, 3] * self._unit).tolist()
        turns = transforms.to_quaternions(rotations).tolist()
        poses = ({"position": p, "rotation": q} for p, q in zip(positions, turns, strict=True))
        frames = transforms.compose(rotations, matrices[:, :3, 3])
        return zip(frames, transforms.rounded(stretches), poses, strict=True)

    def _read(
        self, ob: bpy.types.Object, frame: np.ndarray, stretch: np.ndarray, pose: dict
    ) -> None:
        pieces, instances = self.shapes.pieces(ob), self.shapes.instances(ob)
        is_body = role_of(ob) == "BODY"
        settings = self._settings(ob, stretch) if is_body else {"type": "fixed"}
        if instances and not (can_be(ob, "DYNAMIC") or can_be(ob, "ANIMATED")):
            self._read_instances(ob, instances, settings)
        else:
            pieces += instances
        if pieces or (is_body and not instances):
            shape = self.shapes.shape(ob, pieces, frame, stretch)
            self.bodies[ob] = Body(body_id(ob), shape, **pose, **settings)
            if isinstance(shape, Mesh) and pieces[0].matrix is None:
                self.own_meshes[ob] = pieces[0].geometry.vertices

    def _read_instances(self, ob: bpy.types.Object, pieces: list[Piece], settings: dict) -> None:
        placed = self._placed(np.array([piece.matrix for piece in pieces]))
        for number, (piece, (frame, stretch, pose)) in enumerate(zip(pieces, placed, strict=True)):
            shape = self.shapes.shape(ob, [replace(piece, matrix=None)], frame, stretch)
            own: dict = settings | ({"material": piece.material} if piece.material else {})
            self.instances.append(Body(f"{body_id(ob)}/#{number}", shape, **pose, **own))

    def _settings(self, ob: bpy.types.Object, stretch: np.ndarray) -> dict[str, Any]:
        body, unit = ob.kiln.body, self._unit
        mask = body.mask[:]
        fields = {name: convert(getattr(body, name)) for name, convert in KEYABLE.items()} | {
            "material": self.shapes.materials.read(ob.kiln.collider.material) or DEFAULT_MATERIAL,
            "velocity": [typed(speed) * unit for speed in body.velocity[:]],
            "spin": [typed(speed) for speed in body.spin[:]],
            "lock_position": body.lock_position[:],
            "lock_rotation": body.lock_rotation[:],
            "start_asleep": body.start_asleep,
            "watertight": body.watertight,
            "layers": self._layers(body.layers[:]),
            "mask": None if all(mask) else self._layers(mask),
        }
        if body.use_mass:
            fields["mass"] = typed(body.mass)
        if body.use_center_of_mass:
            fields["center_of_mass"] = (stretch @ body.center_of_mass[:] * unit).tolist()
        if body.use_inertia:
            axes = np.array(Euler(body.inertia_rotation).to_matrix())
            axes = np.sign(np.diag(stretch))[:, None] * axes  # a mirror turns them too
            fields["inertia"] = (axes * list(map(typed, body.inertia)) @ axes.T).tolist()
        return fields

    def _motion(self, ob: bpy.types.Object, samples: Samples) -> dict[str, Any]:
        changes = {}
        matrices = samples.matrices.get(ob)
        if matrices is None:
            matrices = np.array([ob.matrix_world] * len(samples.vertices[ob]))
        for i in np.flatnonzero(~transforms.usable(matrices)):
            with naming(f"on frame {samples.frames[i]}"):
                transforms.check_usable(matrices[i])
        rotations, stretches = transforms.split(matrices)
        if ob in samples.matrices:
            changes["position"] = samples.track(matrices[:, :3, 3] * self._unit)
            changes["rotation"] = samples.track(transforms.to_quaternions(rotations))
        resized = abs(stretches - stretches[0]).max() > 1e-4 * abs(stretches[0]).max()
        if ob in self.own_meshes and not can_be(ob, "DYNAMIC"):
            if resized or ob in samples.vertices:
                changes["shape"] = self._deformed(ob, samples, stretches, resized)
        elif resized:
            self.warnings.append(
                f"{subject(ob)} changes its scale, but collides at the size that it starts with; "
                "only an animated triangle mesh can follow its scale"
            )
        return changes

    def _deformed(
        self, ob: bpy.types.Object, samples: Samples, stretches: np.ndarray, resized: bool
    ) -> Shape:
        shape = self.bodies[ob].shape
        assert isinstance(shape, Mesh)
        history = samples.vertices.get(ob) or [self.own_meshes[ob]] * len(stretches)
        if not resized and all(vertices is history[0] for vertices in history):
            return shape
        stretches = transforms.rounded(stretches) * self._unit
        moved = [v @ stretches[i if resized else 0].T for i, v in enumerate(history)]
        return replace(shape, vertices=samples.track(moved))
