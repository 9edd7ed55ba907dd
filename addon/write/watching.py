"""Notices edits: marks takes stale, and lets a baked body be moved on the first frame.

Blender calls `depsgraph_update_post` after an edit, but neither at idle nor in playback.
"""

from typing import Any

import bpy

from ..read.inputs import Known, inputs_digest
from .renaming import follow_bones
from .starts import follow_move, follow_origin
from .switching import reclaim, take_with

_SETTLE_SECONDS = 0.3  # so that dragging a value is checked a few times a second, not at each step
_known: Known = {}
edits = 0  # counts up, so that others can tell whether there has been one


def current_inputs(scene: bpy.types.Scene) -> str:
    """The scene's digest, for which only what has been edited is read again."""
    try:
        return inputs_digest(scene, _known)
    except ReferenceError:  # something that was remembered has been deleted
        forget()
        return inputs_digest(scene, _known)


def mark_stale(scene: bpy.types.Scene, digest: str | None = None) -> None:
    digest = digest or inputs_digest(scene)
    for take in scene.kiln.takes:
        if take.stale != (take.inputs_digest != digest):
            take.stale = not take.stale


@bpy.app.handlers.persistent
def forget(*_: Any) -> None:
    _known.clear()


def mark_all_stale() -> None:
    if (scene := bpy.context.scene).is_editable and scene.is_property_set("kiln"):
        reclaim(scene)
    for scene in bpy.data.scenes:
        if scene.is_editable and scene.is_property_set("kiln") and scene.kiln.takes:
            mark_stale(scene, current_inputs(scene))


@bpy.app.handlers.persistent
def check_soon(*_: Any) -> None:
    if not bpy.app.timers.is_registered(mark_all_stale):
        bpy.app.timers.register(mark_all_stale, first_interval=_SETTLE_SECONDS)


@bpy.app.handlers.persistent
def after_edit(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    global edits
    edits += 1
    if not scene.is_property_set("kiln") or not scene.kiln.takes:
        forget()
        return
    shown = take_with(scene, scene.kiln.shown_take)
    at_start = shown and scene.frame_current_final <= shown.frame_start
    updates = [
        (update.id.original, update.is_updated_transform, update.is_updated_geometry)
        for update in depsgraph.updates
    ]
    for block, moved, reshaped in updates:
        _known.pop(block.session_uid, None)
        if not (isinstance(block, bpy.types.Object) and block.is_property_set("kiln")):
            continue
        follow_bones(block, scene)
        if shown and (entry := block.kiln.takes.get(shown.uid)) and entry.body:
            if at_start and moved:
                follow_move(block, entry)
            if reshaped:
                follow_origin(block, scene.frame_current_final)
    check_soon()
