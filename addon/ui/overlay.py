"""Draws shapes as they collide, and joints, in the viewport.

Orbiting redraws what is on the GPU already. It is made anew only after the scene has changed.
"""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import blf
import bpy
import gpu
import numpy as np
from bpy.types import Context
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix, Vector

from ...physics_core.model import Shape
from ..operators.base import redraw
from .drawing import Subjects, drawing_of, outline_of, subjects_of
from .events import RELOADS, Handlers, only_moved


class Style(NamedTuple):
    color: tuple[float, float, float]
    width: float = 1.5
    opacity: float = 0.9
    hidden_opacity: float = 0.12  # behind other things


STYLES = {
    "DYNAMIC": Style((0.25, 1.0, 0.45)),
    "ANIMATED": Style((0.85, 0.45, 1.0)),
    "FIXED": Style((0.25, 0.7, 1.0)),
    "GROUND": Style((0.25, 0.7, 1.0), 1.0, 0.35, 0.0),
    "FORCE": Style((1.0, 0.45, 0.3), 2.0, 0.9, 0.4),
    "TRIGGER": Style((0.3, 0.95, 0.9), 1.5, 0.9, 0.4),
    "WATER": Style((0.35, 0.8, 1.0), 2.0, 0.9, 0.4),
    "SOFT": Style((1.0, 0.55, 0.8), 2.0, 1.0, 0.6),
    "STOP": Style((1.0, 0.15, 0.15), 3.0, 1.0, 0.6),
    "JOINT": Style((1.0, 0.9, 0.2), 2.0, 1.0, 0.6),
}
_MODES = [
    ("NONE", "None", "Draw no collision shapes or joints", 0),
    ("SELECTED", "Selected", "Draw the selected bodies' shapes and joints", 1),
    ("ALL", "All", "Draw every visible body's shape, and every joint", 2),
]
_TOWARD_EYE = 0.002  # share of their distance by which lines come forward, to clear their surface


class _Call(NamedTuple):
    style: Style
    batch: Any
    matrix: Matrix


_calls: dict[tuple, list[_Call]] = {}  # for each view that shows other objects
_subjects: dict[tuple, Subjects] = {}  # likewise; playing does not change them
_large_batches: WeakKeyDictionary[Shape, Any] = WeakKeyDictionary()
_handles: list[Any] = []


def _shader() -> Any:
    return gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")


def _batch(lines: np.ndarray) -> Any:
    points = np.ascontiguousarray(lines.reshape(-1, 3), np.float32)
    return batch_for_shader(_shader(), "LINES", {"pos": points})


def _view_key(context: Context) -> tuple | None:
    """None where nothing is to be drawn."""
    mode, space = context.window_manager.kiln_overlay, context.space_data
    if mode == "NONE" or not space.overlay.show_overlays or context.mode not in ("OBJECT", "POSE"):
        return None
    return mode, context.view_layer.as_pointer(), space.as_pointer()


def _find_subjects(context: Context) -> Subjects:
    everything = context.window_manager.kiln_overlay == "ALL"
    objects = context.visible_objects if everything else context.selected_objects
    focus = context.object.matrix_world.translation if context.object else Vector()
    return subjects_of(context.scene, objects, focus)


def _make_calls(scene: Any, subjects: Subjects) -> list[_Call]:
    if not subjects.bodies and not subjects.joints:
        return []
    drawing = drawing_of(scene, subjects.bodies, subjects.joints)
    calls = []
    for style, shape, matrix in drawing.large:
        if shape not in _large_batches:
            _large_batches[shape] = _batch(outline_of(shape))
        calls.append(_Call(STYLES[style]._replace(width=1), _large_batches[shape], Matrix(matrix)))
    for style, lines in drawing.lines.items():
        calls.append(_Call(STYLES[style], _batch(np.vstack(lines)), Matrix()))
    return calls


def nudged_projection(view: Any) -> Matrix:
    """Changes depth alone, so that lines stay on their pixels."""
    projection = gpu.matrix.get_projection_matrix().copy()
    if view.is_perspective:
        projection[2][3] *= 1 + _TOWARD_EYE
    else:
        projection[2][3] += projection[2][2] * view.view_distance * _TOWARD_EYE
    return projection


def _draw() -> None:
    context = bpy.context
    if not (key := _view_key(context)):
        return
    if key not in _subjects:
        _subjects[key] = _find_subjects(context)
    if key not in _calls:
        _calls[key] = _make_calls(context.scene, _subjects[key])
    if not _calls[key]:
        return
    shader = _shader()
    gpu.state.blend_set("ALPHA")
    with gpu.matrix.push_pop_projection():
        gpu.matrix.load_projection_matrix(nudged_projection(context.region_data))
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        for style, batch, matrix in _calls[key]:
            shader.uniform_float("lineWidth", style.width * context.preferences.system.pixel_size)
            with gpu.matrix.push_pop():
                gpu.matrix.multiply_matrix(matrix)
                for test, opacity in (
                    ("GREATER", style.hidden_opacity),
                    ("LESS_EQUAL", style.opacity),
                ):
                    gpu.state.depth_test_set(test)
                    shader.uniform_float("color", (*style.color, opacity))
                    batch.draw(shader)
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")


def _draw_notice() -> None:
    context = bpy.context
    if (subjects := _subjects.get(_view_key(context) or ())) and not subjects.whole:
        scale = context.preferences.system.ui_scale
        blf.size(0, 11 * scale)
        blf.color(0, *STYLES["JOINT"].color, 1)
        blf.position(0, 20 * scale, 50 * scale, 0)
        blf.draw(0, "Kiln draws only the shapes and joints nearest to the active object")


def _forget_poses(*_: Any) -> None:
    _calls.clear()


def _forget_objects(*_: Any) -> None:
    _calls.clear()
    _subjects.clear()


def _after_edit(_: Any, depsgraph: bpy.types.Depsgraph) -> None:
    _calls.clear()
    if _subjects and not only_moved(depsgraph):
        _subjects.clear()


_HANDLERS = Handlers(
    frame_change_post=_forget_poses,
    depsgraph_update_post=_after_edit,
    **dict.fromkeys(RELOADS, _forget_objects),
)


def register() -> None:
    bpy.types.WindowManager.kiln_overlay = bpy.props.EnumProperty(
        name="Kiln Shapes", items=_MODES, default="SELECTED", update=lambda _, __: redraw()
    )
    _HANDLERS.register()
    for draw, stage in (_draw, "POST_VIEW"), (_draw_notice, "POST_PIXEL"):
        _handles.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))


def unregister() -> None:
    while _handles:
        bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    _HANDLERS.unregister()
    del bpy.types.WindowManager.kiln_overlay
    _forget_objects()
    _large_batches.clear()
