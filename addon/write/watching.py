"""Notices edits: marks takes stale, and passes on those that are meant for the set-up.

Blender calls `depsgraph_update_post` after an edit, but neither at idle nor in playback.
"""

from typing import Any

import bpy

from .. import read
from ..hooks import RELOADS, Hooks, schedule
from .renaming import follow_bones
from .starts import follow_move, follow_origin

_SETTLE_SECONDS = 0.3  # so that dragging a value is checked a few times a second, not at each step
_known: "read.inputs.Known" = {}
edits = 0  # counts up, so that others can tell whether there has been one


def current_inputs(scene: bpy.types.Scene) -> str:
    """The scene's digest, for which only what has been edited is read again."""
    try:
        return read.inputs.inputs_digest(scene, _known)
    except ReferenceError:  # something that was remembered has been deleted
        forget()
        return read.inputs.inputs_digest(scene, _known)


def mark_stale(scene: bpy.types.Scene, digest: str | None = None) -> None:
    digest = digest or read.inputs.inputs_digest(scene)
    for take in scene.kiln.takes:
        if _awaits_this_blender(take) and (
            read.inputs.lasting_part(take.inputs_digest) == read.inputs.lasting_part(digest)
        ):
            take.inputs_digest = digest
        if take.stale != (take.inputs_digest != digest):
            take.stale = not take.stale


def _awaits_this_blender(take: Any) -> bool:
    """Another version saved it fresh. For what the two cannot compare, that word is taken."""
    return not take.stale and read.inputs.is_from_another_blender(take.inputs_digest)


def _scenes_with_takes() -> list[bpy.types.Scene]:
    scenes = (scene for scene in bpy.data.scenes if scene.is_editable)
    return [scene for scene in scenes if scene.is_property_set("kiln") and scene.kiln.takes]


def _before_save(*_: Any) -> None:
    """The timer may not have run since the last edit, and in a script it never does."""
    for scene in _scenes_with_takes():
        mark_stale(scene, None if bpy.app.background else current_inputs(scene))


def forget() -> None:
    _known.clear()


def mark_all_stale() -> None:
    from .switching import reclaim  # loads the writers

    if (scene := bpy.context.scene).is_editable and scene.is_property_set("kiln"):
        reclaim(scene)
    for scene in _scenes_with_takes():
        mark_stale(scene, current_inputs(scene))


def _after_reload(*_: Any) -> None:
    forget()
    for scene in _scenes_with_takes():
        if any(map(_awaits_this_blender, scene.kiln.takes)):
            mark_stale(scene)  # before a script can edit anything
        schedule(mark_all_stale, _SETTLE_SECONDS)


def after_edit(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    global edits
    edits += 1
    for update in depsgraph.updates if bpy.data.armatures else ():
        if isinstance(update.id, bpy.types.Object) and update.id.type == "ARMATURE":
            follow_bones(update.id.original, scene)
    if not scene.is_property_set("kiln") or not scene.kiln.takes:
        forget()
        return
    shown = next((take for take in scene.kiln.takes if take.uid == scene.kiln.shown_take), None)
    at_start = shown and scene.frame_current_final <= shown.frame_start
    updates = [
        (update.id.original, update.is_updated_transform, update.is_updated_geometry)
        for update in depsgraph.updates
    ]
    for block, moved, reshaped in updates:
        _known.pop(block.session_uid, None)
        if not (isinstance(block, bpy.types.Object) and block.is_property_set("kiln")):
            continue
        if shown and (entry := block.kiln.takes.get(shown.uid)) and entry.body:
            if at_start and moved:
                follow_move(block, entry)
            if reshaped:
                follow_origin(block, scene.frame_current_final)
    schedule(mark_all_stale, _SETTLE_SECONDS)


_HANDLERS = {
    "depsgraph_update_post": after_edit,
    "save_pre": _before_save,
    **dict.fromkeys(RELOADS, _after_reload),
}
HOOKS = [Hooks(handlers=_HANDLERS, timers=[mark_all_stale], forget=forget)]
