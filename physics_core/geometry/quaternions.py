"""Unit quaternions (w, x, y, z) along the last axis of arrays that broadcast."""

import numpy as np
from numpy.typing import ArrayLike


def conjugate(q: ArrayLike) -> np.ndarray:
    return np.multiply(q, (1.0, -1.0, -1.0, -1.0))


def multiply(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """The rotation `b` followed by `a`."""
    aw, ax, ay, az = np.moveaxis(np.asarray(a, float), -1, 0)
    bw, bx, by, bz = np.moveaxis(np.asarray(b, float), -1, 0)
    return np.stack(
        [
            aw * bw - ax * bx - ay * by - az * bz,
            aw * bx + ax * bw + ay * bz - az * by,
            aw * by - ax * bz + ay * bw + az * bx,
            aw * bz + ax * by - ay * bx + az * bw,
        ],
        axis=-1,
    )


def rotate(q: ArrayLike, vectors: ArrayLike) -> np.ndarray:
    q, vectors = np.asarray(q, float), np.asarray(vectors, float)
    twice = 2 * np.cross(q[..., 1:], vectors)
    return vectors + q[..., :1] * twice + np.cross(q[..., 1:], twice)


def to_matrix(q: ArrayLike) -> np.ndarray:
    w, x, y, z = np.moveaxis(np.asarray(q, float), -1, 0)
    halves = [
        [0.5 - y * y - z * z, x * y - w * z, x * z + w * y],
        [x * y + w * z, 0.5 - x * x - z * z, y * z - w * x],
        [x * z - w * y, y * z + w * x, 0.5 - x * x - y * y],
    ]
    return np.moveaxis(2 * np.array(halves), (0, 1), (-2, -1))


def from_matrix(rotations: np.ndarray) -> np.ndarray:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(rotations, (-2, -1), (0, 1))
    # Each row is the quaternion times one of its own parts; the largest part is the most exact.
    rows = np.array(
        [
            [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
            [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
            [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
            [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
        ]
    )
    best = np.array([rows[i, i] for i in range(4)]).argmax(axis=0)
    chosen = np.moveaxis(np.take_along_axis(rows, best[None, None], axis=0)[0], 0, -1)
    return chosen / np.linalg.norm(chosen, axis=-1, keepdims=True)


def from_rotation_vector(turn: ArrayLike) -> np.ndarray:
    turn = np.asarray(turn, float)
    half = np.linalg.norm(turn, axis=-1, keepdims=True) / 2
    return np.concatenate([np.cos(half), turn * np.sinc(half / np.pi) / 2], axis=-1)


def to_rotation_vector(q: ArrayLike) -> np.ndarray:
    """Axis times angle, the short way round."""
    q = np.asarray(q, float)
    half = np.arctan2(np.linalg.norm(q[..., 1:], axis=-1, keepdims=True), abs(q[..., :1]))
    return q[..., 1:] * np.copysign(2, q[..., :1]) / np.sinc(half / np.pi)


def turn_between(a: ArrayLike, b: ArrayLike) -> np.ndarray:
    """The rotation vector, in the outer axes, that takes `a` to `b`."""
    return to_rotation_vector(multiply(b, conjugate(a)))


def slerp(a: ArrayLike, b: ArrayLike, share: ArrayLike) -> np.ndarray:
    return multiply(from_rotation_vector(turn_between(a, b) * np.asarray(share)[..., None]), a)
