"""Draws the shown take's events over the timeline, which leaves markers alone."""

import blf
import bpy
import gpu
import numpy as np

from ..hooks import Hooks
from ..operators.base import redraw
from .take_events import shown_summary
from .viewport import batch_of

COLORS = {
    "impact": (1.0, 0.65, 0.2, 0.8),
    "break": (1.0, 0.3, 0.3, 1.0),
    "blocked": (1.0, 0.15, 0.15, 1.0),
    "enter": (0.3, 0.95, 0.9, 1.0),
    "leave": (0.25, 0.6, 0.6, 1.0),
}
OTHER_COLOR = (1.0, 0.5, 0.9, 1.0)
_HEIGHT, _RULER = 20, 23  # pixels: the tallest bar, and Blender's row of frame numbers
_FLAG = np.array([(0, -9), (4, 0), (-4, 0)])


def _fill(corners: np.ndarray, color: tuple) -> None:
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", color)
    batch_of(shader, "TRIS", pos=corners).draw(shader)


def _draw() -> None:
    context = bpy.context
    if not (context.window_manager.kiln_show_events and (summary := shown_summary(context.scene))):
        return
    region, scale = context.region, context.preferences.system.ui_scale
    first, last = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
    per_frame = region.width / (last - first)
    has_markers = context.space_data.show_markers and context.scene.timeline_markers
    # Above the markers or the scroll bar, if there is room under the ruler.
    floor, height = (42 if has_markers else 14) * scale, _HEIGHT * scale
    floor = floor if floor + height + _RULER * scale <= region.height else 0

    gpu.state.blend_set("ALPHA")
    if len(summary.bar_frames):
        quad = np.array([(-1, 0), (1, 0), (1, 1), (-1, 0), (1, 1), (-1, 1)])
        half = min(max(0.4 * per_frame, 0.5), 3 * scale)
        x = (summary.bar_frames[:, None] - first) * per_frame + quad[:, 0] * half
        y = floor + np.outer(np.maximum(summary.bar_heights * height, scale), quad[:, 1])
        _fill(np.stack([x, y], axis=-1), COLORS["impact"])
    places = [((time - first) * per_frame, kind, label) for time, kind, label in summary.flags]
    _draw_flags([flag for flag in places if 0 <= flag[0] <= region.width], floor + height, scale)
    gpu.state.blend_set("NONE")


def _draw_flags(flags: list[tuple[float, str, str]], top: float, scale: float) -> None:
    for kind in dict.fromkeys(kind for _, kind, _ in flags):
        places = np.array([(x, top) for x, other, _ in flags if other == kind])
        _fill(_FLAG * scale + places[:, None], COLORS.get(kind, OTHER_COLOR))
    blf.size(0, 10 * scale)
    free = -np.inf  # labels that would overlap are left out
    for x, kind, label in flags:
        if x >= free:
            blf.color(0, *COLORS.get(kind, OTHER_COLOR))
            blf.position(0, x + 8 * scale, top - 9 * scale, 0)
            blf.draw(0, label)
            free = x + blf.dimensions(0, label)[0] + 14 * scale


_SWITCH = bpy.props.BoolProperty(
    name="On Timeline",
    description="Draw the events on the timeline",
    default=True,
    update=lambda _, __: redraw(),
)
HOOKS = Hooks(
    properties=[(bpy.types.WindowManager, "kiln_show_events", _SWITCH)],
    drawings=[(bpy.types.SpaceDopeSheetEditor, "POST_PIXEL", _draw)],
)
