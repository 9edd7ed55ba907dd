"""Colors the model by its colliders' error."""

from typing import Any

import bpy
import gpu
import numpy as np
from mathutils import Matrix

from ...physics_core.errors import KilnError
from .. import api
from ..hooks import RELOADS, Hooks
from ..operators.colliders import heat_maps, shown_owner
from .colliders import shown_heat_maps
from .viewport import Uploaded, batch_of, facing_light, over_surfaces, shows_overlays

_UNCOVERED, _EXACT, _FILLED = np.array([(1.0, 0.05, 0.0), (0.8, 0.8, 0.8), (0.0, 0.15, 1.0)])


def _colors(values: np.ndarray) -> np.ndarray:
    shares = values.reshape(-1, 1) / max(abs(values).max(), 1e-30)
    return _EXACT + abs(shares) * (np.where(shares > 0, _UNCOVERED, _FILLED) - _EXACT)


def _batch(*maps: tuple) -> Any:
    corners = np.concatenate([corners for _, corners, _ in maps])
    tints = _colors(np.concatenate([values for _, _, values in maps]))
    tints = np.c_[tints * (0.75 + 0.25 * facing_light(corners))[:, None], np.full(len(tints), 0.85)]
    return batch_of(gpu.shader.from_builtin("SMOOTH_COLOR"), "TRIS", pos=corners, color=tints)


_uploaded = Uploaded(_batch)


def _draw() -> None:
    context = bpy.context
    if not heat_maps:
        _uploaded.forget()
        return
    owner = shown_owner(context)
    if not (owner and context.mode == "OBJECT" and shows_overlays()):
        return
    if not (maps := shown_heat_maps(owner)):
        return
    try:
        matrix = Matrix(api.models.body_matrix(owner).tolist())
    except KilnError:
        return
    with over_surfaces():
        gpu.matrix.multiply_matrix(matrix)
        _uploaded.of(*maps).draw(gpu.shader.from_builtin("SMOOTH_COLOR"))


def _forget(*_: Any) -> None:
    heat_maps.clear()
    _uploaded.forget()


HOOKS = Hooks(
    handlers=dict.fromkeys(RELOADS, _forget),
    drawings=[(bpy.types.SpaceView3D, "POST_VIEW", _draw)],
    forget=_forget,
)
