"""Bakes in the worker, and has it compile the solver before the first bake is asked for."""

from typing import Any, ClassVar

import bpy
from bpy.props import BoolProperty
from bpy.types import Context, Event

from ...physics_core import worker
from ...physics_core.errors import KilnError
from .. import api
from .base import KilnOperator, counted, editable_scene, object_mode, redraw

POLL_SECONDS = 0.05

_bake: Any = None  # the one that a modal operator is following
_warm_up: worker.Job | None = None


def bake_progress() -> tuple[str, float] | None:
    return _bake.progress if _bake else None


def warm_up_progress() -> tuple[str, float] | None:
    return _warm_up.progress if _warm_up and not _warm_up.done else None


def warm_up() -> None:
    """Starts the worker and its compiler, once. If that fails, the first bake will say why."""
    global _warm_up
    if _warm_up is None:
        _warm_up = worker.start("prepare")
        bpy.app.timers.register(_follow_warm_up, persistent=True)


def _follow_warm_up() -> float | None:
    redraw("UI")
    return 0.5 if warm_up_progress() else None


def stop() -> None:
    global _bake, _warm_up
    if bpy.app.timers.is_registered(_follow_warm_up):
        bpy.app.timers.unregister(_follow_warm_up)
    for job in _bake, _warm_up:
        if job:
            job.cancel()
    _bake = _warm_up = None


def not_baking(_: Context) -> str | None:
    return "A bake is running; press Esc to cancel it" if _bake else None


def _working(_: Context) -> str | None:
    return None if _bake or warm_up_progress() else "Nothing is running"


class KILN_OT_bake(KilnOperator):
    """Simulate the scene's frames and key the result, in place of the last take"""

    bl_idname = "kiln.bake"
    bl_label = "Bake"
    bl_options: ClassVar = {"UNDO"}  # a redo panel would bake again at each change
    needs = (object_mode, editable_scene, not_baking)

    new_take: BoolProperty(
        name="New Take", description="Keep the last take, and add another", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, _: Context, properties: Any) -> str | None:
        return "Bake to a new take, and keep the others" if properties.new_take else cls.__doc__

    def run(self, _: Context) -> str:
        return self._finish(self._start())

    def invoke(self, context: Context, _: Event) -> set[str]:
        global _bake
        try:
            _bake = self._bake = self._start()
        except KilnError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self._timer = context.window_manager.event_timer_add(POLL_SECONDS, window=context.window)
        self._shown = ""
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Context, event: Event) -> set[str]:
        if event.type == "ESC" and event.value == "PRESS":
            self._bake.cancel()
        elif event.type != "TIMER":
            return {"PASS_THROUGH"}
        if not self._bake.done:
            self._show(context, "{}  {:.0%}    Esc cancels".format(*self._bake.progress))
            return {"PASS_THROUGH"}
        self._leave(context)
        try:
            return self.attempt(lambda: self._finish(self._bake))
        except worker.Cancelled:
            self.report({"INFO"}, "Bake cancelled")
            return {"CANCELLED"}

    def cancel(self, context: Context) -> None:
        """Blender calls this when the window closes, or another file is opened."""
        self._bake.cancel()
        self._leave(context)

    def _start(self) -> Any:
        return api.start_bake(api.unused_take_name() if self.new_take else None)

    def _finish(self, bake: Any) -> str:
        take = bake.finish()
        for warning in take.warnings:
            self.report({"WARNING"}, warning.text)
        return f'Baked {counted(take.body_count, "body", "bodies")} to "{take.name}"'

    def _show(self, context: Context, status: str) -> None:
        if status != self._shown:
            self._shown = status
            context.workspace.status_text_set(status)
            redraw("UI")

    def _leave(self, context: Context) -> None:
        global _bake
        _bake = None
        context.window_manager.event_timer_remove(self._timer)
        if context.workspace:
            context.workspace.status_text_set(None)
        redraw("UI")


class KILN_OT_cancel(KilnOperator):
    """Stop, and keep the scene as it is"""

    bl_idname = "kiln.cancel"
    bl_label = "Cancel"
    bl_options: ClassVar = {"INTERNAL"}
    needs = (_working,)

    def run(self, _: Context) -> None:
        if job := _bake or _warm_up:
            job.cancel()


CLASSES = (KILN_OT_bake, KILN_OT_cancel)
