"""Rotations over time in each of Blender's modes, with no jumps between frames.

Arrays are [frame, body]. `start` holds each body's own channel values, which the first frame
stays near: an object that was turned 400° is keyed from 400°, not from 40°.
"""

import numpy as np

from ..read.transforms import to_quaternions

# This close to gimbal lock, or to no rotation at all, one value is noise and keeps its last one.
_SINGULAR = 1e-5


def channel_values(rotations: np.ndarray, mode: str, start: np.ndarray) -> np.ndarray:
    if mode == "QUATERNION":
        return _same_side(to_quaternions(rotations), start)
    if mode == "AXIS_ANGLE":
        return _axis_angles(to_quaternions(rotations), start)
    return _eulers(rotations, mode, start[:, :3])


def _same_side(vectors: np.ndarray, start: np.ndarray) -> np.ndarray:
    before = np.concatenate([start[None], vectors[:-1]])
    flips = np.where((vectors * before).sum(axis=-1, keepdims=True) < 0, -1.0, 1.0)
    return vectors * flips.cumprod(axis=0)


def _held(values: np.ndarray, noisy: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Each noisy value replaced by the last good one."""
    frames = np.arange(1, len(values) + 1)[:, None]
    last_good = np.maximum.accumulate(np.where(noisy, 0, frames), axis=0)
    return np.concatenate([start[None], values])[last_good, np.arange(values.shape[1])]


def _wrapped(angles: np.ndarray) -> np.ndarray:
    return angles - 2 * np.pi * np.round(angles / (2 * np.pi))


def _unwrapped(angles: np.ndarray, start: np.ndarray) -> np.ndarray:
    steps = np.diff(angles, axis=0, prepend=start[None])
    return angles - 2 * np.pi * np.round(steps / (2 * np.pi)).cumsum(axis=0)


def _axis_angles(quaternions: np.ndarray, start: np.ndarray) -> np.ndarray:
    vectors = quaternions[..., 1:]
    lengths = np.linalg.norm(vectors, axis=-1)
    axes, noisy = vectors / lengths.clip(1e-30)[..., None], lengths < _SINGULAR
    first_good = axes[noisy.argmin(axis=0), np.arange(len(start))]
    leading = np.where(noisy.all(axis=0)[:, None], start[:, 1:], first_good)
    axes = _same_side(_held(axes, noisy, leading), start[:, 1:])
    angles = 2 * np.arctan2((vectors * axes).sum(axis=-1), quaternions[..., 0])
    return np.concatenate([_unwrapped(angles, start[:, 0])[..., None], axes], axis=-1)


def _eulers(m: np.ndarray, order: str, start: np.ndarray) -> np.ndarray:
    i, j, k = axes = ["XYZ".index(axis) for axis in order]
    sign = 1.0 if order in "XYZXY" else -1.0
    start = start[:, axes]
    level = np.hypot(m[..., i, i], m[..., j, i])
    first = _held(np.arctan2(sign * m[..., k, j], m[..., k, k]), level < _SINGULAR, start[:, 0])
    second = np.arctan2(-sign * m[..., k, i], level)
    turned = m[..., j] * np.cos(first)[..., None] - sign * m[..., k] * np.sin(first)[..., None]
    third = np.arctan2(-sign * turned[..., i], turned[..., j])

    # Every rotation has two sets of angles. Change sets wherever the other one is nearer.
    one = np.stack([first, second, third], axis=-1)
    other = np.pi + one * (1, -1, 1)
    before = np.concatenate([start[None], one[:-1]])
    staying, changing = (abs(_wrapped(angles - before)).sum(axis=-1) for angles in (one, other))
    use_other = (changing < staying).cumsum(axis=0) % 2 == 1
    return _unwrapped(np.where(use_other[..., None], other, one), start)[..., np.argsort(axes)]
