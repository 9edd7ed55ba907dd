"""What is animated, so that frames are stepped through only for that."""

import re
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import bpy
import numpy as np

from ..properties.objects import take_on

ROTATIONS = ("rotation_euler", "rotation_quaternion", "rotation_axis_angle")
DELTAS = ("delta_location", "delta_rotation_euler", "delta_rotation_quaternion", "delta_scale")
_TRANSFORMS = frozenset({"location", "scale", "rotation_mode", *ROTATIONS, *DELTAS})
_SETTING = re.compile(r'(pose\.bones\[".*"\]\.)?kiln[._]')


def rotation_path(mode: str) -> str:
    return f"rotation_{mode.lower()}" if mode in ("QUATERNION", "AXIS_ANGLE") else "rotation_euler"


def channelbag(action: Any, slot: Any) -> Any:
    if action and slot and action.layers and action.layers[0].strips:
        return action.layers[0].strips[0].channelbag(slot)
    return None


def slot_curves(action: Any, slot: Any) -> list[bpy.types.FCurve]:
    bag = channelbag(action, slot)
    return list(bag.fcurves) if bag else []


def slot_with(action: Any, handle: int) -> Any:
    return next((slot for slot in action.slots if slot.handle == handle), None) if action else None


def strips_of(animation: bpy.types.AnimData) -> Iterator[bpy.types.NlaStrip]:
    pending = [strip for track in animation.nla_tracks for strip in track.strips]
    while pending:
        yield (strip := pending.pop())
        pending.extend(strip.strips)


def own_action(block: bpy.types.ID) -> tuple[Any, Any]:
    """The user's action and slot, also while a take stands in for them."""
    animation = block.animation_data
    action = animation.action
    if action and action.kiln_take and block.id_type == "OBJECT" and take_on(block):
        setup = block.kiln.setup
        return setup.action, slot_with(setup.action, setup.slot_handle)
    return action, animation.action_slot


def own_curves(block: bpy.types.ID) -> list[bpy.types.FCurve]:
    """Every curve of the user's that acts on this: its action's, its strips' and its drivers."""
    if not (animation := getattr(block, "animation_data", None)):
        return []
    curves = slot_curves(*own_action(block))
    for strip in strips_of(animation):
        curves += slot_curves(strip.action, strip.action_slot)
    return curves + list(animation.drivers)


def animated_paths(block: bpy.types.ID) -> set[str]:
    return {curve.data_path for curve in own_curves(block)}


def moves_itself(ob: bpy.types.Object) -> bool:
    return bool(ob.constraints) or not _TRANSFORMS.isdisjoint(animated_paths(ob))


def has_plain_parent(ob: bpy.types.Object) -> bool:
    """Whether it follows its parent's matrix, and not a bone, a vertex or a path."""
    return ob.parent_type in ("OBJECT", "ARMATURE", "LATTICE") and ob.parent.type != "CURVE"


def may_move(ob: bpy.types.Object) -> bool:
    while not moves_itself(ob):
        if not ob.parent:
            return False
        if not has_plain_parent(ob):
            break
        ob = ob.parent
    return True


def may_deform(ob: bpy.types.Object) -> bool:
    keys = getattr(ob.data, "shape_keys", None)
    animated = any(block and block.animation_data for block in (ob.data, keys))
    return animated or bool(ob.modifiers) or ob.parent_type in ("ARMATURE", "LATTICE")


def key_values(curve: bpy.types.FCurve, name: str = "co") -> np.ndarray:
    values = np.empty((len(curve.keyframe_points), 2), np.float32)
    curve.keyframe_points.foreach_get(name, values.ravel())
    return values


def is_setting(path: str) -> bool:
    """Whether a data path leads to one of Kiln's own settings."""
    return bool(_SETTING.match(path))


def setting_curves(action: Any, slot: Any) -> list[bpy.types.FCurve]:
    """The curves that key Kiln's own settings."""
    return [curve for curve in slot_curves(action, slot) if is_setting(curve.data_path)]


def curves_digest(curves: Iterable[bpy.types.FCurve]) -> str:
    """Changes with anything about the keys that changes how they play."""
    digest = 0
    for curve in curves:
        easing = [(key.interpolation, key.easing) for key in curve.keyframe_points]
        facts = curve.data_path, curve.array_index, curve.extrapolation, easing
        digest = zlib.crc32(repr(facts).encode(), digest)
        for name in "co", "handle_left", "handle_right":
            digest = zlib.crc32(key_values(curve, name).tobytes(), digest)
    return f"{digest:x}" if digest else ""
