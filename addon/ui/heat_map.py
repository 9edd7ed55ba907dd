"""Colors the model by its colliders' error."""

from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ...physics_core.errors import KilnError
from ...physics_core.geometry.sampling import unit
from ...physics_core.geometry.topology import area_vectors
from .. import api
from ..operators.colliders import heat_maps, shown_owner
from .colliders import shown_heat_maps
from .overlay import nudged_projection

_UNCOVERED, _EXACT, _FILLED = np.array([(1.0, 0.05, 0.0), (0.8, 0.8, 0.8), (0.0, 0.15, 1.0)])
_LIGHT = np.array([0.3, -0.5, 0.8])  # flat colors would hide the model's form

_handles: list[Any] = []
_drawn: list[Any] = []  # the maps on the GPU, and their batch


def _colors(values: np.ndarray) -> np.ndarray:
    shares = values.reshape(-1, 1) / max(abs(values).max(), 1e-30)
    return _EXACT + abs(shares) * (np.where(shares > 0, _UNCOVERED, _FILLED) - _EXACT)


def _draw() -> None:
    context = bpy.context
    if not heat_maps:
        _drawn.clear()
        return
    owner = shown_owner(context)
    if not (owner and context.mode == "OBJECT" and context.space_data.overlay.show_overlays):
        return
    if not (maps := shown_heat_maps(owner)):
        return
    try:
        matrix = Matrix(api.body_matrix(owner).tolist())
    except KilnError:
        return
    shader = gpu.shader.from_builtin("SMOOTH_COLOR")
    if not _drawn or list(map(id, _drawn[0])) != list(map(id, maps)):
        corners = np.concatenate([corners for _, corners, _ in maps])
        points, shades = corners.reshape(-1, 3), 0.75 + 0.25 * unit(area_vectors(corners)) @ _LIGHT
        tints = _colors(np.concatenate([values for _, _, values in maps]))
        tints = np.c_[tints * shades.repeat(3)[:, None], np.full(len(tints), 0.85)]
        content = {"pos": points.astype(np.float32), "color": tints.astype(np.float32)}
        _drawn[:] = maps, batch_for_shader(shader, "TRIS", content)
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("LESS_EQUAL")
    with gpu.matrix.push_pop_projection(), gpu.matrix.push_pop():
        gpu.matrix.load_projection_matrix(nudged_projection(context.region_data))
        gpu.matrix.multiply_matrix(matrix)
        _drawn[1].draw(shader)
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")


def register() -> None:
    _handles.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    _drawn.clear()
