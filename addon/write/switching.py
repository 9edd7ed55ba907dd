"""Shows a take, or the set-up."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import bpy

from ..properties.objects import take_on
from ..read.stage import evaluate
from . import deforming, sounds
from .covering import cover, uncover
from .renaming import follow_bones


def take_with(scene: bpy.types.Scene, uid: str) -> Any:
    return next((take for take in scene.kiln.takes if take.uid == uid), None)


def show_setup(scene: bpy.types.Scene) -> None:
    if scene.kiln.shown_take:
        evaluate(scene)  # a body that a script has just moved is noticed here
        scene.kiln.shown_take = ""
        sounds.play_only(scene, "")
    for ob in scene.objects:
        follow_bones(ob, scene)
        if take_on(ob):
            uncover(ob)
        if ob.modifiers and ob.is_editable and ob.is_property_set("kiln"):
            deforming.stop(ob)


def show_take(scene: bpy.types.Scene, uid: str, with_moved: bool = True) -> None:
    """Without `with_moved`, bodies that were moved out of the take stay where they were put."""
    show_setup(scene)
    slots_of = cache(lambda action: {slot.handle: slot for slot in action.slots})
    for ob in scene.objects:
        entry = ob.kiln.takes.get(uid) if ob.is_property_set("kiln") else None
        if not entry or (ob.kiln.setup.moved and not with_moved):
            continue
        if entry.action and (slot := slots_of(entry.action).get(entry.slot_handle)):
            cover(ob, uid, slot)
            follow_bones(ob, scene)
        if entry.player:
            deforming.play(ob, entry.player)
    scene.kiln.shown_take = scene.kiln.last_take = uid
    sounds.play_only(scene, uid)


def reclaim(scene: bpy.types.Scene) -> None:
    """Shows its take again, if another scene has played its own on objects that the two share."""
    uid = scene.kiln.shown_take
    for ob in scene.objects if uid and len(bpy.data.scenes) > 1 else ():
        entry = ob.kiln.takes.get(uid) if ob.is_property_set("kiln") else None
        if entry and entry.action and take_on(ob) != uid and not ob.kiln.setup.moved:
            show_take(scene, uid, with_moved=False)
            return


@contextmanager
def setup_shown(scene: bpy.types.Scene) -> Iterator[None]:
    """Afterwards the earlier take is shown again, unless another one is by then."""
    earlier = scene.kiln.shown_take
    show_setup(scene)
    try:
        yield
    finally:
        if not scene.kiln.shown_take and take_with(scene, earlier):
            show_take(scene, earlier, with_moved=False)
            evaluate(scene)
