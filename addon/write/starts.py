"""Edits to a baked object that are meant for its start: moving it, and moving its origin."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..properties.objects import take_on
from ..read.animation import moves_itself, rotation_path, slot_curves, slot_with
from .channels import get_pose, set_pose
from .covering import cover, landmarks_of, restore_pose, uncover


def follow_move(ob: bpy.types.Object, entry: Any) -> None:
    """A moved body leaves the take and starts where it was put. Moved back, it joins again."""
    count = 10 if entry.keys_scale else 7
    pose, first = get_pose(ob)[:count], entry.first_pose[:count]
    in_place = pose == first or np.allclose(pose, first, rtol=1e-6, atol=1e-6)
    if take_on(ob):
        # Where the user's own keys or constraints place a body, it has no start to edit.
        if not in_place and not moves_itself(ob):
            _leave_take(ob)
    elif in_place and ob.kiln.setup.moved and (slot := slot_with(entry.action, entry.slot_handle)):
        restore_pose(ob, entry.name)
        cover(ob, entry.name, slot)


def follow_origin(ob: bpy.types.Object, frame: float) -> None:
    """Set Origin and Apply move the mesh one way and the object the other. So must its start."""
    setup = ob.kiln.setup
    before, now = setup.landmarks[:], landmarks_of(ob)
    if not take_on(ob) or before == now:
        return
    setup.landmarks = now
    if moves_itself(ob) or not any(before):
        return
    pose, basis, start = get_pose(ob), np.array(ob.matrix_basis), setup.pose[:]
    for scale in dict.fromkeys([pose[7:], start[7:]]):  # Apply may have reset it
        keyed = _basis(ob, _keyed(ob, pose[:7] + scale, frame))
        was, stays = _placed(keyed, before), _placed(basis, now)
        if np.linalg.det(keyed) and np.allclose(was, stays, atol=1e-5 * abs(was).max()):
            first = _basis(ob, start[:7] + scale)
            ob.matrix_basis = Matrix((first @ np.linalg.inv(keyed) @ basis).tolist())
            _leave_take(ob)
            return
    set_pose(ob, pose, ob.rotation_mode, with_scale=True)


def _leave_take(ob: bpy.types.Object) -> None:
    uncover(ob, keep_pose=True)
    ob.kiln.setup.moved = True


def _keyed(ob: bpy.types.Object, pose: tuple[float, ...], frame: float) -> list[float]:
    """The pose, with the values that the shown take gives it."""
    values, data = list(pose), ob.animation_data
    firsts = {"location": 0, rotation_path(ob.rotation_mode): 3, "scale": 7}
    for curve in slot_curves(data.action, data.action_slot) if data else ():
        if curve.data_path in firsts:
            values[firsts[curve.data_path] + curve.array_index] = curve.evaluate(frame)
    return values


def _basis(ob: bpy.types.Object, pose: Any) -> np.ndarray:
    set_pose(ob, pose, ob.rotation_mode, with_scale=True)
    return np.array(ob.matrix_basis)


def _placed(matrix: np.ndarray, landmarks: tuple[float, ...]) -> np.ndarray:
    return np.reshape(landmarks, (-1, 3)) @ matrix[:3, :3].T + matrix[:3, 3]
