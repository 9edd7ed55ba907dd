"""What a module adds to Blender while Kiln is enabled."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import bpy

RELOADS = ("undo_post", "redo_post", "load_post")  # after these, no stored object is valid


class Hooks:
    def __init__(
        self,
        *,
        classes: Sequence[type] = (),
        properties: Sequence[tuple[type, str, Any]] = (),
        handlers: Mapping[str, object] | None = None,
        drawings: Sequence[tuple[Any, str, Callable]] = (),
        timers: Sequence[Callable] = (),
        start: Callable[[], None] | None = None,
        forget: Callable[[], None] | None = None,
    ) -> None:
        """`handlers` are by their event, and last through opening a file. A drawing is an editor,
        a stage and a function. `timers` are only stopped. `start` and `forget` are called last.
        """
        self._classes, self._properties, self._handlers = classes, properties, handlers or {}
        self._drawings, self._timers, self._start, self._forget = drawings, timers, start, forget
        self._handles: list[tuple[Any, Any]] = []

    def register(self) -> None:
        for kind in self._classes:
            bpy.utils.register_class(kind)
        for owner, name, definition in self._properties:
            setattr(owner, name, definition)
        for event, handler in self._handlers.items():
            getattr(bpy.app.handlers, event).append(bpy.app.handlers.persistent(handler))
        for editor, stage, draw in self._drawings:
            self._handles.append((editor, editor.draw_handler_add(draw, (), "WINDOW", stage)))
        if self._start:
            self._start()

    def unregister(self) -> None:
        for timer in self._timers:
            cancel(timer)
        while self._handles:
            editor, handle = self._handles.pop()
            editor.draw_handler_remove(handle, "WINDOW")
        for event, handler in self._handlers.items():
            getattr(bpy.app.handlers, event).remove(handler)
        for owner, name, _ in self._properties:
            delattr(owner, name)
        for kind in reversed(self._classes):
            bpy.utils.unregister_class(kind)
        if self._forget:
            self._forget()


def schedule(timer: Callable[[], float | None], seconds: float = 0.0) -> None:
    """Unless it is waiting already."""
    if not bpy.app.timers.is_registered(timer):
        bpy.app.timers.register(timer, first_interval=seconds)


def cancel(timer: Callable[[], float | None]) -> None:
    if bpy.app.timers.is_registered(timer):
        bpy.app.timers.unregister(timer)
