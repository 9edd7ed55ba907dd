"""Operators whose work runs in the worker, with progress and Esc, while Blender goes on."""

from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import bpy
from bpy.types import Context, Event

from ...physics_core import worker
from ...physics_core.errors import KilnError
from ..hooks import cancel
from .base import KilnOperator, redraw

POLL_SECONDS = 0.02
REDRAW_SECONDS = 0.25  # the viewport redraws with its sidebar, on cores that the solver wants
LONGEST_REST = 2.0  # seconds without a redraw, after a slow one


class Work(Protocol):
    """A worker's Job, or something that wraps one."""

    @property
    def done(self) -> bool: ...
    @property
    def progress(self) -> tuple[str, float]: ...
    def cancel(self) -> None: ...


@dataclass
class _Running:
    work: Work
    timer: Any
    mode: str  # in which it was started
    cancelled: bool = False  # which work that is done already would not tell
    shown: str = ""
    shown_at: float = -REDRAW_SECONDS
    rest_until: float = 0.0
    drawn: Any = None  # what the viewport last showed of the work

    def cancel(self) -> None:
        self.cancelled = True
        self.work.cancel()


_running: dict[str, _Running] = {}  # by operator, such as KILN_OT_bake
_warm_up: worker.Job | None = None


class JobOperator(KilnOperator):
    """A subclass defines `start` and `finish`. From a script, it waits; from a button, not."""

    bl_options: ClassVar = {"UNDO"}  # a redo panel would do it all again at each change

    @classmethod
    def poll(cls, context: Context) -> bool:
        if _running:
            cls.poll_message_set("Kiln is busy; wait, or press Esc to cancel")
        return not _running and super().poll(context)

    def start(self, context: Context) -> Work:
        raise NotImplementedError

    def finish(self, work: Any) -> str | None:
        """Waits for the result if need be, stores it, and may return a message."""
        raise NotImplementedError

    def run(self, context: Context) -> str | None:
        return self.finish(self.start(context))

    def invoke(self, context: Context, _: Event) -> set[str]:
        try:
            work = self.start(context)
        except KilnError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        if work.done:
            return self.attempt(lambda: self.finish(work))
        timer = context.window_manager.event_timer_add(POLL_SECONDS, window=context.window)
        _running[type(self).__name__] = _Running(work, timer, context.mode)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        running = _running[type(self).__name__]
        if event.type == "ESC" and event.value == "PRESS":
            running.cancel()
        elif event.type != "TIMER":
            return {"PASS_THROUGH"}
        if not running.cancelled:
            if not running.work.done:
                _show_progress(context, running)
                return {"PASS_THROUGH"}
            if is_dragging() or context.mode not in (running.mode, "OBJECT", "POSE"):
                waiting = "is ready, and waits for this edit to end"
                context.workspace.status_text_set(f"{self.bl_label} {waiting}")
                return {"PASS_THROUGH"}
        _leave()
        try:
            if running.cancelled:
                raise worker.Cancelled
            return self.attempt(lambda: self.finish(running.work))
        except worker.Cancelled:
            self.report({"INFO"}, f"{self.bl_label} cancelled")
            return {"CANCELLED"}

    def cancel(self, _: Context) -> None:
        """Blender calls this when the window closes, or another file is opened."""
        _leave()


def _show_progress(context: Context, running: _Running) -> None:
    # The timer is late by as long as Blender drew. That gets a third of the time, at the most.
    now, late = running.timer.time_duration, running.timer.time_delta - POLL_SECONDS
    running.rest_until = max(running.rest_until, now + min(2 * late, LONGEST_REST) - POLL_SECONDS)
    if now < running.rest_until:
        return
    status = "{}  {:.0%}    Esc cancels".format(*running.work.progress)
    if (latest := getattr(running.work, "latest", None)) is not running.drawn:
        running.drawn = latest
        redraw("WINDOW")
    if status != running.shown and now - running.shown_at >= REDRAW_SECONDS:
        running.shown, running.shown_at = status, now
        context.workspace.status_text_set(status)
        redraw("UI")


def _leave() -> None:
    while _running:
        _, running = _running.popitem()
        if not running.work.done:
            running.work.cancel()
        bpy.context.window_manager.event_timer_remove(running.timer)
        if bpy.context.workspace:
            bpy.context.workspace.status_text_set(None)
        redraw()


def is_dragging() -> bool:
    """Reading the scene or writing keys in the middle of a drag would upset it."""
    running = (op for window in bpy.context.window_manager.windows for op in window.modal_operators)
    others = (op for op in running if op and not isinstance(op, JobOperator))
    return any("UNDO" in getattr(op, "bl_options", ()) for op in others)


def is_quiet() -> bool:
    """Whether a timer may read and change the scene."""
    return not _running and not is_dragging() and bpy.context.mode in ("OBJECT", "POSE")


def work_of(operator: type[JobOperator]) -> Any:
    running = _running.get(operator.__name__)
    return running.work if running else None


def progress_of(operator: type[JobOperator]) -> tuple[str, float] | None:
    work = work_of(operator)
    return work.progress if work else None


def warm_up_progress() -> tuple[str, float] | None:
    return _warm_up.progress if _warm_up and not _warm_up.done else None


def warm_up() -> None:
    """Has the worker compile the solver, once. If that fails, the first bake will say why."""
    global _warm_up
    if _warm_up is None:
        _warm_up = worker.start("prepare")
        bpy.app.timers.register(_follow_warm_up, persistent=True)


def _follow_warm_up() -> float | None:
    redraw("UI")
    return 1.0 if warm_up_progress() else None


def stop() -> None:
    global _warm_up
    cancel(_follow_warm_up)
    _leave()
    worker.shutdown()
    _warm_up = None


def _working(_: Context) -> str | None:
    return None if _running or warm_up_progress() else "Nothing is running"


class KILN_OT_cancel(KilnOperator):
    """Stop, and keep the scene as it is"""

    bl_idname = "kiln.cancel"
    bl_label = "Cancel"
    bl_options: ClassVar = {"INTERNAL"}
    needs = (_working,)

    def run(self, _: Context) -> None:
        if work := next(iter(_running.values()), _warm_up):
            work.cancel()


def _stoppable(_: Context) -> str | None:
    found = any(hasattr(running.work, "stop") for running in _running.values())
    return None if found else "Nothing is baking"


class KILN_OT_stop(KilnOperator):
    """Stop here, and keep what there is"""

    bl_idname = "kiln.stop"
    bl_label = "Stop and Keep"
    bl_options: ClassVar = {"INTERNAL"}
    needs = (_stoppable,)

    def run(self, _: Context) -> None:
        for running in _running.values():
            running.work.stop()  # type: ignore[attr-defined]


CLASSES = (KILN_OT_cancel, KILN_OT_stop)
