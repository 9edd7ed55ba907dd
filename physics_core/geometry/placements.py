"""Rigid poses along the last axis of arrays that broadcast: a position, and then a quaternion."""

import numpy as np

from . import quaternions


def compose(frames: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """`poses`, which are given in `frames`, in the axes that those are given in."""
    positions = frames[..., :3] + quaternions.rotate(frames[..., 3:], poses[..., :3])
    return np.concatenate([positions, quaternions.multiply(frames[..., 3:], poses[..., 3:])], -1)


def seen_from(frames: np.ndarray, poses: np.ndarray) -> np.ndarray:
    back = quaternions.conjugate(frames[..., 3:])
    offsets = quaternions.rotate(back, poses[..., :3] - frames[..., :3])
    return np.concatenate([offsets, quaternions.multiply(back, poses[..., 3:])], axis=-1)
