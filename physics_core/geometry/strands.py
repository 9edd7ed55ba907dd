"""Polylines that lie end to end in one array, with a count of the points of each."""

import numpy as np

from . import quaternions
from .sampling import ranks, unit

SIDES = 10  # round a tube


def transported(tangents: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Rotations that take Z to each unit tangent, with no twist along a strand."""
    places = ranks(counts)
    before = np.where(places[:, None] == 0, (0.0, 0.0, 1.0), np.roll(tangents, 1, axis=0))
    turns = np.c_[1 + (before * tangents).sum(axis=1), np.cross(before, tangents)]
    back = turns[:, 0] < 1e-12
    turns[back, 1:] = np.cross(before[back], np.eye(3)[abs(before[back]).argmin(axis=1)])
    turns /= np.linalg.norm(turns, axis=1, keepdims=True)
    reach = 1
    while len(later := np.flatnonzero(places >= reach)):  # a running product, by doubling
        turns[later], reach = quaternions.multiply(turns[later], turns[later - reach]), 2 * reach
    return turns


def distances_along(strand: np.ndarray) -> np.ndarray:
    return np.r_[0, np.linalg.norm(np.diff(strand, axis=0), axis=1).cumsum()]


def evenly(strand: np.ndarray, segments: int) -> np.ndarray:
    along = distances_along(strand)
    places = np.linspace(0, along[-1], segments + 1)
    return np.transpose([np.interp(places, along, each) for each in strand.T])


def axes_along(headings: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Matrices whose columns are the side, made square to the heading, a third, and the heading."""
    z = unit(headings)
    y = unit(np.cross(z, sides))
    return np.stack([np.cross(y, z), y, z], axis=-1)


def tubes(
    points: np.ndarray, sides: np.ndarray, counts: np.ndarray, radius: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For points and sides [frame, point, 3]: the vertices on each frame, the quads and the UVs."""
    places, rows = ranks(counts), np.arange(points.shape[1])
    first, last = places == 0, places == counts.repeat(counts) - 1
    angles = np.arange(SIDES) * (2 * np.pi / SIDES)
    ring = np.stack([np.cos(angles), np.sin(angles)]) * radius
    vertices = np.empty((len(points), len(rows), SIDES, 3), np.float32)
    for own, middles, side in zip(vertices, points, sides, strict=True):
        axes = axes_along(middles[rows + ~last] - middles[rows - ~first], side - middles)
        own[:] = middles[:, None] + (axes[..., :2] @ ring).swapaxes(1, 2)

    k = np.arange(SIDES)
    wall = np.c_[k, (k + 1) % SIDES, (k + 1) % SIDES + SIDES, k + SIDES]
    k = np.arange(SIDES // 2 - 1)
    cap = np.c_[k, k + 1, SIDES - 2 - k, SIDES - 1 - k]
    parts = (~last, wall), (first, cap[:, ::-1]), (last, cap)
    faces = np.vstack([(rows[at, None, None] * SIDES + own).reshape(-1, 4) for at, own in parts])
    # U goes round and back, so that it needs no seam. V is at the same scale.
    around, along = 1 - abs(1 - angles / np.pi), distances_along(points[0])
    along = (along - along[first].repeat(counts)) / (np.pi * radius)
    uvs = np.stack(np.broadcast_arrays(around, along[:, None]), axis=-1)
    return vertices.reshape(len(points), -1, 3), faces, uvs.reshape(-1, 2)
