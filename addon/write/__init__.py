"""From Kiln to Blender: takes, and Models as editable objects."""

import bpy

from . import watching

_REPLACING_THE_DATA = (
    bpy.app.handlers.load_post,
    bpy.app.handlers.undo_post,
    bpy.app.handlers.redo_post,
)
_HANDLERS = (
    (bpy.app.handlers.depsgraph_update_post, watching.after_edit),
    *((event, watching.forget) for event in _REPLACING_THE_DATA),
    *((event, watching.check_soon) for event in _REPLACING_THE_DATA),
)


def register() -> None:
    for event, handler in _HANDLERS:
        event.append(handler)


def unregister() -> None:
    for event, handler in _HANDLERS:
        event.remove(handler)
    if bpy.app.timers.is_registered(watching.mark_all_stale):
        bpy.app.timers.unregister(watching.mark_all_stale)
    watching.forget()
