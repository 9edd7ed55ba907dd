"""Tells the caches behind panels and overlays when the scene has changed."""

from collections.abc import Callable

import bpy

RELOADS = ("undo_post", "redo_post", "load_post")  # after these, no stored object is valid


class Handlers:
    """Functions for Blender's events, by the event's name. They last through opening a file."""

    def __init__(self, **handlers: Callable) -> None:
        self._handlers = handlers

    def register(self) -> None:
        for event, handler in self._handlers.items():
            getattr(bpy.app.handlers, event).append(bpy.app.handlers.persistent(handler))

    def unregister(self) -> None:
        for event, handler in self._handlers.items():
            getattr(bpy.app.handlers, event).remove(handler)


def only_moved(depsgraph: bpy.types.Depsgraph) -> bool:
    """True at each step of a drag, which must not have the scene walked again."""
    return all(
        isinstance(update.id, bpy.types.Object)
        and update.is_updated_transform
        and not update.is_updated_geometry
        for update in depsgraph.updates
    )
