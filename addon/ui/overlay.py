"""Draws shapes as they collide, and joints, in the viewport.

Orbiting redraws what is on the GPU already. It is made anew only after the scene has changed.
"""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import bpy
import gpu
import numpy as np
from bpy.types import Context
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix

from ...physics_core.model import Shape
from ..operators.base import redraw
from ..properties.objects import role_of
from .drawing import drawing_of, outline_of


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
_joints: dict[int, list[Any]] = {}  # for each scene; playing does not change them
_large_batches: WeakKeyDictionary[Shape, Any] = WeakKeyDictionary()
_handles: list[Any] = []


def _shader() -> Any:
    return gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")


def _batch(lines: np.ndarray) -> Any:
    points = np.ascontiguousarray(lines.reshape(-1, 3), np.float32)
    return batch_for_shader(_shader(), "LINES", {"pos": points})


def _make_calls(context: Context, mode: str) -> list[_Call]:
    objects = context.selected_objects if mode == "SELECTED" else context.visible_objects
    if not any(role_of(ob) != "NONE" for ob in objects):
        return []
    scene = context.scene
    if scene.session_uid not in _joints:
        _joints[scene.session_uid] = [ob for ob in scene.objects if role_of(ob) == "JOINT"]
    drawing = drawing_of(scene, objects, _joints[scene.session_uid])
    calls = []
    for style, shape, matrix in drawing.large:
        if shape not in _large_batches:
            _large_batches[shape] = _batch(outline_of(shape))
        calls.append(_Call(STYLES[style]._replace(width=1), _large_batches[shape], Matrix(matrix)))
    for style, lines in drawing.lines.items():
        calls.append(_Call(STYLES[style], _batch(np.vstack(lines)), Matrix()))
    return calls


def _nudged_projection(view: Any) -> Matrix:
    """Changes depth alone, so that lines stay on their pixels."""
    projection = gpu.matrix.get_projection_matrix().copy()
    if view.is_perspective:
        projection[2][3] *= 1 + _TOWARD_EYE
    else:
        projection[2][3] += projection[2][2] * view.view_distance * _TOWARD_EYE
    return projection


def _draw() -> None:
    context = bpy.context
    mode, space = context.window_manager.kiln_overlay, context.space_data
    if mode == "NONE" or not space.overlay.show_overlays or context.mode not in ("OBJECT", "POSE"):
        return
    key = mode, context.view_layer.as_pointer(), space.as_pointer()
    if key not in _calls:
        _calls[key] = _make_calls(context, mode)
    if not _calls[key]:
        return
    shader = _shader()
    gpu.state.blend_set("ALPHA")
    with gpu.matrix.push_pop_projection():
        gpu.matrix.load_projection_matrix(_nudged_projection(context.region_data))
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


@bpy.app.handlers.persistent
def _forget_poses(*_: Any) -> None:
    _calls.clear()


@bpy.app.handlers.persistent
def _forget_objects(*_: Any) -> None:
    _calls.clear()
    _joints.clear()


_HANDLERS = (
    ("frame_change_post", _forget_poses),
    ("depsgraph_update_post", _forget_objects),
    ("undo_post", _forget_objects),
    ("redo_post", _forget_objects),
    ("load_post", _forget_objects),
)


def register() -> None:
    bpy.types.WindowManager.kiln_overlay = bpy.props.EnumProperty(
        name="Kiln Shapes", items=_MODES, default="SELECTED", update=lambda _, __: redraw()
    )
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).append(handler)
    _handles.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).remove(handler)
    del bpy.types.WindowManager.kiln_overlay
    _forget_objects()
    _large_batches.clear()
