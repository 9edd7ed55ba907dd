"""Saves a skeleton, or a mesh with a vertex animation texture, whole or not at all."""

from pathlib import Path

import bpy
import numpy as np

from ...physics_core import files
from ...physics_core.clips.moves import Moves
from ...physics_core.formats import godot_clips, vertex_texture
from ...physics_core.formats.gltf import document
from ...physics_core.formats.gltf.nodes import rescale
from ..read.meshes import gather
from ..read.tracks import frame_rate
from ..read.transforms import unit_scale
from .gltf_scenery import EXPORT_ID
from .scenery import exporting


def save_skeleton(scene: bpy.types.Scene, rig: bpy.types.Object, path: Path) -> tuple[Path, ...]:
    return _save(scene, [rig, *rig.children], path, {})


def save_texture(
    scene: bpy.types.Scene, mesh: bpy.types.Mesh, pieces: np.ndarray, moves: Moves, path: Path
) -> tuple[Path, ...]:
    """Each vertex's piece goes into the mesh's second UV map. `moves` are in Blender units."""
    while len(mesh.uv_layers) > 1:
        mesh.uv_layers.remove(mesh.uv_layers[1])
    if not mesh.uv_layers:
        mesh.uv_layers.new()
    uvs = vertex_texture.piece_uvs(pieces[gather(mesh.loops, "vertex_index", np.int32)])
    flipped = (uvs * (1, -1) + (0, 1)).astype(np.float32)  # the exporter turns V back
    mesh.uv_layers.new(name="Piece").uv.foreach_set("vector", flipped.ravel())

    unit, arms = (
        unit_scale(scene),
        gather(mesh.vertices, "co", np.float32, 3) - moves.pivots[pieces],
    )
    moves = moves._replace(pivots=moves.pivots * unit, positions=moves.positions * unit)
    facts = vertex_texture.description(moves, np.linalg.norm(arms, axis=1).max() * unit)
    others = vertex_texture.files(path.stem, moves, facts) | godot_clips.texture_player(
        path.stem, facts
    )
    ob = bpy.data.objects.new(path.stem, mesh)
    try:
        return _save(scene, [ob], path, others)
    finally:
        bpy.data.objects.remove(ob)


def _save(
    scene: bpy.types.Scene, objects: list[bpy.types.Object], path: Path, others: dict[str, bytes]
) -> tuple[Path, ...]:
    others = others | {f"{path.name}.import": godot_clips.model_settings(frame_rate(scene))}
    with files.replacing_in(path.parent) as folder:
        _export(scene, objects, folder / path.name)
        for name, content in others.items():
            # Godot has put its own ids in these by now, and the user perhaps other settings.
            if not (name.endswith(".import") and path.with_name(name).exists()):
                (folder / name).write_bytes(content)
        return tuple(path.parent / name for name in files.contents(folder))


def _export(scene: bpy.types.Scene, objects: list[bpy.types.Object], path: Path) -> None:
    """From a scene of their own, so that Blender does not play all the bodies as it samples."""
    alone = bpy.data.scenes.new(path.stem)
    try:
        alone.render.fps, alone.render.fps_base = scene.render.fps, scene.render.fps_base
        for ob in objects:
            alone.collection.objects.link(ob)
        with exporting(alone, path):
            bpy.ops.export_scene.gltf(
                filepath=str(path),
                gltf_export_id=EXPORT_ID,
                use_active_scene=True,
                export_anim_single_armature=False,  # which would make a clip of every action
                export_anim_slide_to_zero=True,
            )
    finally:
        bpy.data.scenes.remove(alone)
    if (unit := unit_scale(scene)) != 1:
        rescale(model := document.load(path), unit)
        document.save(model, path)
