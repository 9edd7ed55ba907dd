"""Making and copying F-Curves."""

import zlib
from typing import Any

import bpy
import numpy as np

from ..read.animation import key_values
from ..read.meshes import gather

CONSTANT, LINEAR = 0, 1  # Blender's numbers for these interpolations

# The values of a data path as [frame, index], where a single frame holds. Or, for each index,
# Bézier keys as [3, key, 2]: the frame and value of each key, and of its left and right handle.
Keys = np.ndarray | list[np.ndarray]


def ensure_channelbag(action: bpy.types.Action, slot: bpy.types.ActionSlot) -> Any:
    layer = action.layers[0] if action.layers else action.layers.new("Layer")
    strip = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
    return strip.channelbag(slot, ensure=True)


def own_channelbag(block: bpy.types.ID) -> Any:
    """That of its active action and slot, which are made if it has none."""
    animation = block.animation_data_create()
    if not animation.action:
        animation.action = bpy.data.actions.new(f"{block.name}Action")
    if not animation.action_slot:
        animation.action_slot = animation.action.slots.new(block.id_type, block.name)
    return ensure_channelbag(animation.action, animation.action_slot)


def add_curves(
    bag: Any, path: str, frames: np.ndarray, values: Keys, interpolation: int = LINEAR
) -> int:
    """Keys `values`, but not those that repeat both neighbors.

    Returns the sum of the new curves' checksums.
    """
    if isinstance(values, list):
        return sum(_add_spline(bag, path, index, keys) for index, keys in enumerate(values))
    keys = np.empty((values.shape[1], len(values), 2), np.float32)
    keys[..., 0], keys[..., 1] = frames[: len(values)], values.T
    changes = keys[:, 1:, 1] != keys[:, :-1, 1]
    needed = np.ones(keys.shape[:2], bool)
    needed[:, 1:-1] = changes[:, 1:] | changes[:, :-1]
    whole = needed.all(axis=1).tolist()
    interpolations, total = np.full(len(values), interpolation, np.int32), 0
    for index, (row, kept) in enumerate(zip(keys, needed, strict=True)):
        row = row if whole[index] else row[kept]
        curve = bag.fcurves.new(path, index=index)
        points = curve.keyframe_points
        points.add(len(row))
        points.foreach_set("co", row.ravel())
        points.foreach_set("interpolation", interpolations[: len(row)])
        points.handles_recalc()
        total += zlib.crc32(row.data)
    return total


def _add_spline(bag: Any, path: str, index: int, keys: np.ndarray) -> int:
    points = bag.fcurves.new(path, index=index).keyframe_points
    free = np.zeros(keys.shape[1], np.int32)  # Blender's number for a free handle
    points.add(keys.shape[1])
    for name, values in zip(("co", "handle_left", "handle_right"), keys, strict=True):
        points.foreach_set(name, values.ravel())
    for name in "handle_left_type", "handle_right_type":
        points.foreach_set(name, free)
    return zlib.crc32(keys[0].data)


def checksum(curve: bpy.types.FCurve) -> int:
    return zlib.crc32(key_values(curve).tobytes())


def replace_curves(bag: Any, old: list[bpy.types.FCurve], new: list[bpy.types.FCurve]) -> None:
    """Removes `old` from the bag, and puts copies of `new` in it."""
    for curve in old:
        bag.fcurves.remove(curve)
    for source in new:
        curve = bag.fcurves.new(source.data_path, index=source.array_index)
        curve.extrapolation, curve.mute = source.extrapolation, source.mute
        keys, points = source.keyframe_points, curve.keyframe_points
        points.add(len(keys))
        for name in "interpolation", "easing", "type", "handle_left_type", "handle_right_type":
            points.foreach_set(name, gather(keys, name, np.int32))
        for name in "co", "handle_left", "handle_right":
            points.foreach_set(name, key_values(source, name).ravel())
        for modifier in source.modifiers:
            copy = curve.modifiers.new(modifier.type)
            for prop in modifier.bl_rna.properties:
                if not prop.is_readonly:
                    setattr(copy, prop.identifier, getattr(modifier, prop.identifier))
