"""A take's actions: the user's other channels as they are, and the baked ones."""

from collections import defaultdict
from collections.abc import Iterator

import bpy
import numpy as np

from ..read.animation import is_setting, slot_curves
from .curves import add_curves, checksum, ensure_channelbag
from .motions import Motion

# Far more slots in one action play slowly, and far fewer take long to delete.
SLOTS_PER_ACTION = 100


def batches(objects: list[bpy.types.Object]) -> Iterator[list[bpy.types.Object]]:
    """The objects that go into one action. They all have the same action of their own, or none."""
    by_source = defaultdict(list)
    for ob in objects:
        by_source[_source(ob)].append(ob)
    for group in by_source.values():
        for first in range(0, len(group), SLOTS_PER_ACTION):
            yield group[first : first + SLOTS_PER_ACTION]


def new_action(batch: list[bpy.types.Object], name: str, uid: str) -> bpy.types.Action:
    source = _source(batch[0])
    action = source.copy() if source else bpy.data.actions.new(name)
    action.name = f"{name}: {batch[0].name}" if len(batch) == 1 else name
    action.kiln_take, action.use_fake_user, action.use_frame_range = uid, False, False
    return action


def fill_action(
    action: bpy.types.Action, motions: dict[bpy.types.Object, list[Motion]], frames: np.ndarray
) -> dict[bpy.types.Object, int]:
    """Gives each object a slot with its keys, and returns the slots' handles."""
    copied = {slot.handle: slot for slot in action.slots}
    slots, taken = {}, set()
    for ob in motions:
        handle = ob.animation_data.action_slot_handle if copied else None
        if handle not in copied:
            slots[ob] = _new_slot(action, ob)
        else:  # two objects can share one slot of the user's
            slots[ob] = copied[handle].duplicate() if handle in taken else copied[handle]
            taken.add(handle)
    for handle in copied.keys() - taken:
        action.slots.remove(copied[handle])

    digest = 0
    for ob, slot in slots.items():
        bag = ensure_channelbag(action, slot)
        baked = {path: values for motion in motions[ob] for path, values in motion.curves.items()}
        for curve in list(bag.fcurves):
            if curve.data_path in baked:
                bag.fcurves.remove(curve)
        digest += _digest(bag.fcurves)
        digest += sum(add_curves(bag, path, frames, values) for path, values in baked.items())
    action.kiln_digest = f"{digest:x}"
    return {ob: slot.handle for ob, slot in slots.items()}


def _new_slot(action: bpy.types.Action, ob: bpy.types.Object) -> bpy.types.ActionSlot:
    """`slots.new` visits every data-block in the file, which keying an object does not."""
    if not ob.animation_data:
        animation = ob.animation_data_create()
        try:
            animation.action = action
            if not animation.action_slot:  # as it would have if a namesake had come first
                curve = action.fcurve_ensure_for_datablock(ob, "location")
                ensure_channelbag(action, animation.action_slot).fcurves.remove(curve)
                return animation.action_slot
        finally:
            ob.animation_data_clear()
    return action.slots.new("OBJECT", ob.name)


def was_edited(action: bpy.types.Action) -> bool:
    digest = sum(_digest(slot_curves(action, slot)) for slot in action.slots)
    return f"{digest:x}" != action.kiln_digest


def _digest(curves: list[bpy.types.FCurve]) -> int:
    """Keys on Kiln's settings do not count, since they are kept in the user's own action."""
    return sum(checksum(curve) for curve in curves if not is_setting(curve.data_path))


def _source(ob: bpy.types.Object) -> bpy.types.Action | None:
    animation = ob.animation_data
    return animation.action if animation and animation.action_slot else None
