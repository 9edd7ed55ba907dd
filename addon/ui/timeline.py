"""The shown take's events: drawn over the timeline, which leaves markers alone, and in a panel."""

from typing import Any, NamedTuple

import blf
import bpy
import gpu
import numpy as np
from bpy.types import Context, UILayout
from gpu_extras.batch import batch_for_shader

from ...physics_core.model import Event, Events
from .. import api
from ..api.takes import event_frames
from ..operators.base import counted
from ..read.tracks import frame_rate
from .layout import Folded, paragraph

COLORS = {
    "impact": (1.0, 0.65, 0.2, 0.8),
    "break": (1.0, 0.3, 0.3, 1.0),
    "blocked": (1.0, 0.15, 0.15, 1.0),
    "enter": (0.3, 0.95, 0.9, 1.0),
    "leave": (0.25, 0.6, 0.6, 1.0),
}
OTHER_COLOR = (1.0, 0.5, 0.9, 1.0)
_HEIGHT, _RULER = 20, 23  # pixels: the tallest bar, and Blender's row of frame numbers
_MOST_LISTED = 6


class Summary(NamedTuple):
    """A take's events, ready to draw. Times are in frames."""

    events: Events
    frames: np.ndarray  # on which each first shows
    bar_frames: np.ndarray
    bar_heights: np.ndarray  # up to 1, by the root of the impulses of a frame's impacts
    flags: list[tuple[float, str, str]]  # the time, kind and label of the rest, once for a frame


_summaries: dict[tuple, Summary] = {}  # only the last
_handles: list[Any] = []


def summary_of(take: Any) -> Summary:
    rate = frame_rate(take.id_data)
    if (key := (take.uid, take.frame_start, rate)) not in _summaries:
        events = api.events(take)
        frames, impacts = event_frames(take, events), events.texts("kind") == "impact"
        bar_frames, bars = np.unique(frames[impacts], return_inverse=True)
        sums = np.bincount(bars, events.records["impulse"][impacts])
        flags: dict[tuple, tuple] = {}
        for frame, event in zip(frames[~impacts], events[~impacts], strict=True):
            flag = take.frame_start + event.time * rate, event.kind, event.source
            flags.setdefault((frame, event.kind), flag)
        heights = np.sqrt(sums / sums.max(initial=1e-30))
        _summaries.clear()
        _summaries[key] = Summary(events, frames, bar_frames, heights, list(flags.values()))
    return _summaries[key]


def described(event: Event) -> str:
    if event.kind == "impact":
        return f"{event.body_b} hits {event.body_a}, {event.impulse:,.3g} N·s"
    if event.kind in ("enter", "leave"):
        return f"{event.body_b} {event.kind}s {event.source}"
    if event.kind in ("blocked", "crushed"):
        return f"{event.body_b} is {event.kind} by {event.body_a}"
    if event.kind == "stuck":
        return f"{event.body_b} is stuck"
    if event.kind == "shot":
        return f"{event.source} hits {event.body_a}"
    return f"{event.kind.title()}: {event.source or event.body_b}"


def _fill(corners: np.ndarray, color: tuple) -> None:
    shader = gpu.shader.from_builtin("UNIFORM_COLOR")
    shader.uniform_float("color", color)
    points = np.ascontiguousarray(corners.reshape(-1, 2), np.float32)
    batch_for_shader(shader, "TRIS", {"pos": points}).draw(shader)


def _draw() -> None:
    context = bpy.context
    take = api.shown_take(scene=context.scene)
    if not (take and take.event_count and context.window_manager.kiln_show_events):
        return
    summary, region, scale = summary_of(take), context.region, context.preferences.system.ui_scale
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
    blf.size(0, 10 * scale)
    free = last_x = -np.inf  # labels that would overlap are left out
    for time, kind, label in summary.flags:
        x, color = (time - first) * per_frame, COLORS.get(kind, OTHER_COLOR)
        if 0 <= x <= region.width and x >= last_x + 1:
            gpu.state.blend_set("ALPHA")
            _fill(np.array([(0, -9), (4, 0), (-4, 0)]) * scale + (x, floor + height), color)
            last_x = x
            if x >= free:
                blf.color(0, *color)
                blf.position(0, x + 8 * scale, floor + height - 9 * scale, 0)
                blf.draw(0, label)
                free = x + blf.dimensions(0, label)[0] + 14 * scale
    gpu.state.blend_set("NONE")


class KILN_PT_events(Folded, bpy.types.Panel):
    bl_label = "Events"
    bl_parent_id = "KILN_PT_takes"

    @classmethod
    def poll(cls, context: Context) -> bool:
        take = api.shown_take(scene=context.scene)
        return bool(take and take.event_count)

    def fill(self, layout: UILayout, context: Context) -> None:
        summary = summary_of(api.shown_take(scene=context.scene))
        row = layout.row(align=True)
        row.label(text=counted(len(summary.events), "event"))
        for forward, icon in (False, "PREV_KEYFRAME"), (True, "NEXT_KEYFRAME"):
            row.operator("kiln.jump_to_event", text="", icon=icon).forward = forward
        row.separator()
        row.prop(context.window_manager, "kiln_show_events", text="", icon="TIME")

        now = summary.events[summary.frames == context.scene.frame_current]
        order = np.lexsort((-now.records["impulse"], now.texts("kind") == "impact"))
        for event in now[order[:_MOST_LISTED]]:
            paragraph(layout, described(event), "DOT")
        if len(now) > _MOST_LISTED:
            paragraph(layout, f"and {len(now) - _MOST_LISTED:,} more on this frame", "BLANK1")


CLASSES = (KILN_PT_events,)


def _redraw(_: Any, context: Context) -> None:
    for area in context.screen.areas if context.screen else ():
        area.tag_redraw()


def register() -> None:
    bpy.types.WindowManager.kiln_show_events = bpy.props.BoolProperty(
        name="On Timeline",
        description="Draw the events on the timeline",
        default=True,
        update=_redraw,
    )
    editor = bpy.types.SpaceDopeSheetEditor
    _handles.append(editor.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL"))


def unregister() -> None:
    while _handles:
        bpy.types.SpaceDopeSheetEditor.draw_handler_remove(_handles.pop(), "WINDOW")
    del bpy.types.WindowManager.kiln_show_events
    _summaries.clear()
