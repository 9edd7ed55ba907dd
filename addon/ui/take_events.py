"""The shown take's events, summed up once, and their panel."""

from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import Context, UILayout

from ...physics_core.model import Event, Events
from .. import api, read, write
from ..operators.base import counted
from ..read.cast import body_id
from .later import Later, after_objects_change
from .layout import Folded, paragraph, quantity

_MOST_LISTED = 6
_IMPULSES = ("kN·s", 1e3), ("N·s", 1.0)
_STOPS = "blocked", "crushed", "stuck"


class Summary(NamedTuple):
    """A take's events, ready to draw. Times are in frames."""

    events: Events
    frames: np.ndarray  # on which each first shows
    bar_frames: np.ndarray
    bar_heights: np.ndarray  # up to 1, by the root of the impulses of a frame's impacts
    flags: list[tuple[float, str, str]]  # the time, kind and label of the rest, once for a frame
    stops: dict[str, list[tuple[int, Event]]]  # by character
    notable: dict[int, list[Event]]  # the first few of each frame


_summaries: dict[tuple, Summary] = {}  # only the last


def shown_with_events(scene: Any) -> Any:
    takes = scene.kiln.takes if scene.is_property_set("kiln") else ()
    return next((t for t in takes if t.uid == scene.kiln.shown_take and t.event_count), None)


def summary_of(take: Any) -> Summary:
    rate, names = read.tracks.frame_rate(take.id_data), write.renaming.new_ids(take)
    if (key := (take.uid, take.frame_start, rate, *names.items())) not in _summaries:
        _summaries.clear()
        _summaries[key] = _summarized(take, rate)
    return _summaries[key]


def _summarized(take: Any, rate: float) -> Summary:
    events = api.events(take)
    frames, kinds = api.takes.event_frames(take, events), events.texts("kind")
    impacts, impulses = kinds == "impact", events.records["impulse"]
    bar_frames, bars = np.unique(frames[impacts], return_inverse=True)
    sums = np.bincount(bars, impulses[impacts])
    heights = np.sqrt(sums / sums.max(initial=1e-30))
    flags: dict[tuple, tuple] = {}
    stops: dict[str, list[tuple[int, Event]]] = {}
    for frame, event in zip(frames[~impacts].tolist(), events[~impacts], strict=True):
        flag = take.frame_start + event.time * rate, event.kind, event.source
        flags.setdefault((frame, event.kind), flag)
        if event.kind in _STOPS:
            stops.setdefault(event.source, []).append((frame, event))
    ranked = np.lexsort((-impulses, impacts, frames))
    listed = ranked[np.arange(len(ranked)) - frames.searchsorted(frames[ranked]) < _MOST_LISTED]
    notable: dict[int, list[Event]] = {}
    for frame, event in zip(frames[listed].tolist(), events[listed], strict=True):
        notable.setdefault(frame, []).append(event)
    return Summary(events, frames, bar_frames, heights, list(flags.values()), stops, notable)


def _find(scene: Any) -> tuple[str, Summary] | None:
    return (take.uid, summary_of(take)) if (take := shown_with_events(scene)) else None


def _stamp(scene: Any) -> tuple:
    return after_objects_change(scene), scene.kiln.shown_take, scene.render.fps


_shown = Later(_find, _stamp)


def shown_summary(scene: Any) -> Summary | None:
    """For a redraw. It is None until a timer has read the events."""
    found = _shown.of(scene) if shown_with_events(scene) else None
    return found[1] if found and found[0] == scene.kiln.shown_take else None


def stops_of(summary: Summary | None, ob: Any) -> list[tuple[int, Event]]:
    """The frames and events at which a character is blocked, crushed or stuck."""
    return summary.stops.get(body_id(ob), []) if summary else []


def described(event: Event) -> str:
    if event.kind == "impact":
        return f"{event.body_b} hits {event.body_a}, {quantity(event.impulse, _IMPULSES)}"
    if event.kind in ("enter", "leave"):
        return f"{event.body_b} {event.kind}s {event.source}"
    if event.kind in ("blocked", "crushed"):
        return f"{event.body_b} is {event.kind} by {event.body_a}"
    if event.kind == "stuck":
        return f"{event.body_b} is stuck"
    if event.kind == "shot":
        return f"{event.source} hits {event.body_a}"
    return f"{event.kind.title()}: {event.source or event.body_b}"


class KILN_PT_events(Folded, bpy.types.Panel):
    bl_label = "Events"
    bl_parent_id = "KILN_PT_takes"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return shown_with_events(context.scene) is not None

    def fill(self, layout: UILayout, context: Context) -> None:
        if not (summary := shown_summary(context.scene)):
            return
        row = layout.row(align=True)
        row.label(text=counted(len(summary.events), "event"))
        for forward, icon in (False, "PREV_KEYFRAME"), (True, "NEXT_KEYFRAME"):
            row.operator("kiln.jump_to_event", text="", icon=icon).forward = forward
        row.separator()
        row.prop(context.window_manager, "kiln_show_events", text="", icon="TIME")

        frame = context.scene.frame_current
        for event in summary.notable.get(frame, ()):
            paragraph(layout, described(event), "DOT")
        first, end = summary.frames.searchsorted([frame, frame + 1]).tolist()
        if (more := end - first - _MOST_LISTED) > 0:
            paragraph(layout, f"and {more:,} more on this frame", "BLANK1")


CLASSES = (KILN_PT_events,)
