"""What is seen of many bodies, as one mesh whose pieces move."""

from typing import Any, NamedTuple

import bpy  # isort: skip (it provides the next)
import bmesh
import numpy as np
from bpy.types import Object

from ...physics_core.clips.moves import Moves, moves_of, rest_frames
from ...physics_core.errors import KilnError
from ..read.animation import slot_curves
from ..read.materials import shown_by
from ..read.meshes import gather
from ..read.stage import evaluate, staged
from ..read.tracks import frame_rate
from .playback import frames_of, take_shown, world_matrices


class Skin(NamedTuple):
    mesh: bpy.types.Mesh  # at rest, in the world
    pieces: np.ndarray  # of each vertex
    names: list[str]  # of each piece
    moves: Moves  # in Blender units


def skin_of(take: Any, bodies: list[Object]) -> Skin:
    """A piece for each body, with its children and instances. The caller owns the new mesh."""
    scene, frames = take.id_data, frames_of(take)
    with take_shown(take):
        world = world_matrices(scene, bodies, frames)
        moves = moves_of(world, frames[0], frame_rate(scene), take.loops)
        for i, ob in enumerate(bodies):
            if curve := _hiding(ob):
                moves.scales[[curve.evaluate(frame) > 0 for frame in frames], i] = 0
        carried, rests = _carried(scene, bodies), rest_frames(world)
        joiner = _Joiner()
        with staged(scene, list(carried), frames[0]) as stage:
            for rest in np.unique(rests).tolist():
                stage.go_to(frames[rest])
                joiner.add(
                    evaluate(scene), {ob: i for ob, i in carried.items() if rests[i] == rest}
                )
    if not joiner.pieces:
        raise KilnError(f'The bodies of "{take.name}" have no faces that render; give them meshes')
    return Skin(*joiner.finish(take.name), [ob.name for ob in bodies], moves)


def _hiding(ob: Object) -> bpy.types.FCurve | None:
    data = ob.animation_data
    curves = slot_curves(data.action, data.action_slot) if data else []
    return next((curve for curve in curves if curve.data_path == "hide_render"), None)


def _carried(scene: bpy.types.Scene, bodies: list[Object]) -> dict[Object, int]:
    """The objects that render, and the body that each is, or rides on."""
    numbers, carried = {ob: i for i, ob in enumerate(bodies)}, {}
    for ob in scene.objects:
        carrier = ob
        while carrier and carrier not in numbers:
            carrier = carrier.parent
        generated = ob.is_property_set("kiln") and ob.kiln.made_by
        if carrier and not generated and (not ob.hide_render or _hiding(ob)):
            carried[ob] = numbers[carrier]
    return carried


class _Joiner:
    """Joins evaluated meshes, with their materials, UVs, normals and other attributes."""

    def __init__(self) -> None:
        self.pieces: list[np.ndarray] = []
        self._shape = bmesh.new()
        self._materials: dict[bpy.types.Material | None, int] = {}

    def add(self, depsgraph: bpy.types.Depsgraph, carried: dict[Object, int]) -> None:
        for instance in depsgraph.object_instances:
            ob = instance.object  # a curve or a text comes again, as an instance of a mesh
            owner = (instance.parent if instance.is_instance else ob).original
            if ob.type == "MESH" and owner in carried and instance.show_self and ob.data.polygons:
                self._add(ob, instance.matrix_world, carried[owner])

    def _add(self, ob: Object, matrix: Any, piece: int) -> None:
        mesh = ob.data.copy()
        try:
            mesh.transform(matrix)
            if matrix.is_negative:
                mesh.flip_normals()
            used = shown_by(ob) or [None]
            slots = np.array([self._materials.setdefault(m, len(self._materials)) for m in used])
            own = gather(mesh.polygons, "material_index", np.int32)
            mesh.polygons.foreach_set(
                "material_index", slots.take(own, mode="clip").astype(np.int32)
            )
            if mesh.uv_layers:  # so that the first maps of all become one, whatever their names
                mesh.uv_layers[0].name = "UVMap"
            self._shape.from_mesh(mesh)
            self.pieces.append(np.full(len(mesh.vertices), piece))
        finally:
            bpy.data.meshes.remove(mesh, do_unlink=False)

    def finish(self, name: str) -> tuple[bpy.types.Mesh, np.ndarray]:
        weights = self._shape.verts.layers.deform
        if weights.active:  # their groups were the objects' own
            weights.remove(weights.active)
        mesh = bpy.data.meshes.new(name)
        for material in self._materials:
            mesh.materials.append(material)
        self._shape.to_mesh(mesh)
        self._shape.free()
        return mesh, np.concatenate(self.pieces)
