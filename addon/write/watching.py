"""Notices edits: marks takes stale, and lets a baked body be moved on the first frame.

Blender calls `depsgraph_update_post` after an edit, but neither at idle nor in playback.
"""

from typing import Any

import bpy
import numpy as np

from ..properties.objects import take_on
from ..read.animation import moves_itself, slot_with
from ..read.inputs import Known, inputs_digest
from .channels import get_pose
from .covering import cover, restore_pose, uncover
from .switching import take_with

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
    moved = []
    for update in depsgraph.updates:
        block = update.id.original
        _known.pop(block.session_uid, None)
        if at_start and update.is_updated_transform and isinstance(block, bpy.types.Object):
            moved.append(block)
    for ob in moved:
        if ob.is_property_set("kiln") and (entry := ob.kiln.takes.get(shown.uid)) and entry.body:
            _follow_move(ob, entry)
    check_soon()


def _follow_move(ob: bpy.types.Object, entry: Any) -> None:
    """A moved body leaves the take and starts where it was put. Moved back, it joins again."""
    count = 10 if entry.keys_scale else 7
    pose, first = get_pose(ob)[:count], entry.first_pose[:count]
    in_place = pose == first or np.allclose(pose, first, rtol=1e-6, atol=1e-6)
    if take_on(ob):
        # Where the user's own keys or constraints place a body, it has no start to edit.
        if not in_place and not moves_itself(ob):
            uncover(ob, keep_pose=True)
            ob.kiln.setup.moved = True
    elif in_place and ob.kiln.setup.moved and (slot := slot_with(entry.action, entry.slot_handle)):
        restore_pose(ob, entry.name)
        cover(ob, entry.name, slot)
