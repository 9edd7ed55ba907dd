"""Draws shapes as they collide, and joints, in the viewport.

A redraw only poses and paints the last Drawing. A timer makes the next one, a slice at a time.
"""

import time
from collections.abc import Iterator
from typing import Any

import bpy
from mathutils import Vector

from ..hooks import RELOADS, Hooks, schedule
from ..operators.base import redraw
from .changes import counts
from .line_painter import STYLES, LinePainter
from .strokes import Drawing
from .viewport import caption, shows_overlays

_MODES = [
    ("NONE", "None", "Draw no collision shapes or joints", 0),
    ("SELECTED", "Selected", "Draw the selected bodies' shapes and joints", 1),
    ("ALL", "All", "Draw every visible body's shape, and every joint", 2),
]
_SLICE_SECONDS = 0.02
_PAUSE_SECONDS = 0.25  # a Drawing that takes over a slice waits for a drag or playback to stop


class View:
    """The overlay of one viewport. A stamp is the choice of objects, the edit and the frame."""

    def __init__(self) -> None:
        self.drawing = Drawing()
        self.painter = LinePainter(self.drawing)
        self.posed: tuple | None = None
        self._wanted: tuple = (None, None, None)
        self._made = self._wanted
        self._changed_at, self._is_quick = 0.0, True
        self._job: Iterator[None] | None = None
        self._subjects: tuple[Any, Any] = None, None  # with the choice that they are of

    def want(self, stamp: tuple) -> None:
        if stamp[:2] != self._wanted[:2]:
            self._job = None
        elif stamp == self._wanted or not (self.drawing.line_count or self._job):
            return
        self._wanted, self._changed_at = stamp, time.monotonic()
        schedule(follow)

    def advance(self) -> float | None:
        """Works for a slice, in the viewport's context. Returns the seconds until the next."""
        if self._made == self._wanted or self._wanted[1] != counts.edits:
            return None  # after an edit, a redraw asks anew
        shows = self._made[:2] != self._wanted[:2] or not self.drawing.is_rigid
        left = self._changed_at + _PAUSE_SECONDS - time.monotonic()
        if left > 0 and not (self._is_quick and shows):
            return left
        if is_first := self._job is None:
            self._job = self._make(self._wanted)
        end = time.monotonic() + _SLICE_SECONDS
        for _ in self._job:
            if time.monotonic() > end:
                self._is_quick = False
                return 0.0
        self._job, self._is_quick = None, is_first
        return 0.0

    def _make(self, stamp: tuple) -> Iterator[None]:
        context, drawing = bpy.context, Drawing()
        if self._subjects[0] != stamp[0]:
            self._subjects = stamp[0], _find_subjects(context)
        if any(subjects := self._subjects[1]):
            from .drawing import add_all  # loads the readers

            yield from add_all(drawing, context.scene, *subjects)
        if drawing.line_count or self.drawing.line_count:
            redraw("WINDOW")
        self.drawing, self.painter = drawing, LinePainter(drawing)
        self._made, self.posed = stamp, None


def _find_subjects(context: Any) -> tuple:
    everything = context.window_manager.kiln_overlay == "ALL"
    if not (objects := context.visible_objects if everything else context.selected_objects):
        return ()
    from .subjects import subjects_of  # loads the readers

    focus = context.object.matrix_world.translation if context.object else Vector()
    return subjects_of(context.scene, objects, focus)


_views: dict[int, View] = {}  # by the address of its space


def _is_on(context: Any) -> bool:
    chosen = context.window_manager.kiln_overlay != "NONE"
    return chosen and shows_overlays() and context.mode in ("OBJECT", "POSE")


def follow() -> float | None:
    context, waits = bpy.context, []
    areas = [(w, area) for w in context.window_manager.windows for area in w.screen.areas]
    shown = {area.spaces.active.as_pointer(): (w, area) for w, area in areas if area.spaces.active}
    for key in list(_views):
        if key not in shown or shown[key][1].type != "VIEW_3D":
            del _views[key]
            continue
        with context.temp_override(window=shown[key][0], area=shown[key][1]):
            try:
                waits.append(_views[key].advance() if _is_on(context) else None)
            except ReferenceError:  # a script has deleted something, and a redraw follows
                del _views[key]
    return min((wait for wait in waits if wait is not None), default=None)


def _draw() -> None:
    context = bpy.context
    if not _is_on(context):
        _views.pop(context.space_data.as_pointer(), None)
        return
    if not (view := _views.get(key := context.space_data.as_pointer())):
        view = _views[key] = View()
    choice = (
        context.window_manager.kiln_overlay,
        context.view_layer.as_pointer(),
        counts.beyond_moves,
    )
    view.want(stamp := (choice, counts.edits, context.scene.frame_current_final))
    if not view.drawing.line_count:
        return
    if view.posed != stamp:
        try:
            view.painter.pose()
        except ReferenceError:  # the next Drawing is on its way
            return
        view.posed = stamp
    view.painter.paint()


def _draw_notice() -> None:
    if (view := _views.get(bpy.context.space_data.as_pointer())) and not view.drawing.is_whole:
        text = "Kiln draws only the shapes and joints nearest to the active object"
        caption(text, STYLES["JOINT"].color, 50, 11)


def _forget(*_: Any) -> None:
    _views.clear()


_MODE = bpy.props.EnumProperty(
    name="Kiln Shapes",
    description="Whose collision shapes and joints the viewport draws",
    items=_MODES,
    default="SELECTED",
    update=lambda _, __: redraw(),
)
HOOKS = Hooks(
    properties=[(bpy.types.WindowManager, "kiln_overlay", _MODE)],
    handlers=dict.fromkeys(RELOADS, _forget),
    drawings=[
        (bpy.types.SpaceView3D, "POST_VIEW", _draw),
        (bpy.types.SpaceView3D, "POST_PIXEL", _draw_notice),
    ],
    timers=[follow],
    forget=_forget,
)
