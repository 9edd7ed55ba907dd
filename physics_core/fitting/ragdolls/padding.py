"""Shapes that lie along the skin of one limb, and how near to the skin they keep.

A collider for a prop encloses its mesh. These may cut through it instead, as flesh gives way.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ...geometry import quaternions
from ...geometry.hull import principal_axes
from ...geometry.sampling import outermost
from ...model import Box, Capsule, Child, Hull
from ...model.poses import pose_at
from ...model.surfaces import BOX_CORNERS
from ..convex import Convex

# Shares of the character's size, which nine in ten of a limb's points must keep within.
_PRIMITIVE_ERROR = 0.008  # for a capsule or box to do
_HULL_ERROR = 0.017  # for a hull to stay in one piece
_THINNEST = 0.012
_MAX_SPLITS = 2
_HULL_PROBES = 26

Core = tuple[np.ndarray, float]  # points, and the radius by which their hull grows into a shape


def pads(points: np.ndarray, outer: np.ndarray, size: float, kind: str = "AUTO") -> list[Child]:
    """`outer` marks the points that can be seen, which alone count toward the error."""
    if kind != "AUTO":
        return [SHAPERS[kind](points, size)]
    for shaper in _capsule, _box:
        pad = shaper(points, size)
        if _error([pad], points[outer]) < _PRIMITIVE_ERROR * size:
            return [pad]
    return _hulls(points, outer, size, _MAX_SPLITS)


def distances(shapes: Iterable[Child], points: np.ndarray) -> np.ndarray:
    """To the nearest of the shapes' surfaces, from inside or outside."""
    each = [abs(signed_distances(shape, points)) for shape in shapes]
    return np.min(each, axis=0)


def signed_distances(pad: Child, points: np.ndarray) -> np.ndarray:
    local = (points - pad.pose.position) @ quaternions.to_matrix(pad.pose.rotation)
    return _SIGNED[type(pad.shape)](pad.shape, local)


def overlap(a: Core, b: Core) -> bool:
    from scipy.optimize import nnls

    (ours, our_radius), (theirs, their_radius) = a, b
    reach = our_radius + their_radius
    if (np.maximum(ours.min(0) - theirs.max(0), theirs.min(0) - ours.max(0)) > reach).any():
        return False
    # The nearest point of a hull to the origin, as least squares (Lawson and Hanson, chapter 23).
    differences = (ours[:, None] - theirs).reshape(-1, 3)
    scale = abs(differences).max() or 1.0
    rows = np.vstack([differences.T / scale, np.ones(len(differences))])
    shares = nnls(rows, np.array([0, 0, 0, 1.0]))[0]
    return bool(np.linalg.norm(shares @ differences) / shares.sum() <= reach + 1e-6 * scale)


def core_of(pad: Child) -> Core:
    points, radius = _CORES[type(pad.shape)](pad.shape)
    return quaternions.rotate(pad.pose.rotation, points) + pad.pose.position, radius


def _error(shapes: list[Child], points: np.ndarray) -> float:
    return float(np.quantile(distances(shapes, points), 0.9)) if len(points) else 0.0


def _framed(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Axes with Z the longest, the middle of the points' bounds in them, and the points from it."""
    axes = principal_axes(points).T
    local = points @ axes
    middle = (local.min(axis=0) + local.max(axis=0)) / 2
    return axes, axes @ middle, local - middle


def _capsule(points: np.ndarray, size: float) -> Child:
    axes, middle, local = _framed(points)
    radius = max(np.quantile(np.linalg.norm(local[:, :2], axis=1), 0.7), _THINNEST * size / 2)
    # The caps reach a little past the skin, or its rims would stand far out of them.
    height = max(np.ptp(local[:, 2]) - 1.4 * radius, 0.0)
    return Child(Capsule(radius, height), pose_at(axes, middle))


def _box(points: np.ndarray, size: float) -> Child:
    axes, middle, local = _framed(points)
    low, high = np.quantile(local, (0.01, 0.99), axis=0)
    edges = (high - low).clip(_THINNEST * size)
    return Child(Box(tuple(edges)), pose_at(axes, middle + axes @ (low + high) / 2))


def _hull(points: np.ndarray, size: float) -> Child:
    axes, middle, local = _framed(points)
    corners = outermost(local, _HULL_PROBES)
    if (missing := (_THINNEST * size - np.ptp(corners, axis=0)).clip(0)).any():
        corners = (corners[:, None] + BOX_CORNERS * missing).reshape(-1, 3)
    return Child(Hull(Convex(corners).points), pose_at(axes, middle))


def _hulls(points: np.ndarray, outer: np.ndarray, size: float, splits: int) -> list[Child]:
    whole = [_hull(points, size)]
    if not splits or len(points) < 60 or _error(whole, points[outer]) < _HULL_ERROR * size:
        return whole
    sides = [along > np.median(along) for along in _framed(points)[2].T]
    sides = [side for side in sides if 4 <= side.sum() <= len(side) - 4]

    def halved(side: np.ndarray, splits: int) -> list[Child]:
        return [pad for s in (side, ~side) for pad in _hulls(points[s], outer[s], size, splits)]

    best = min(sides, key=lambda side: _error(halved(side, 0), points[outer]), default=None)
    return whole if best is None else halved(best, splits - 1)


def _to_capsule(shape: Capsule, points: np.ndarray) -> np.ndarray:
    beyond = (abs(points[:, 2]) - shape.height / 2).clip(0)
    return np.hypot(np.linalg.norm(points[:, :2], axis=1), beyond) - shape.radius


def _to_box(shape: Box, points: np.ndarray) -> np.ndarray:
    beyond = abs(points) - np.array(shape.size) / 2
    return np.linalg.norm(beyond.clip(0), axis=1) + beyond.max(axis=1).clip(None, 0)


def _to_hull(shape: Hull, points: np.ndarray) -> np.ndarray:
    hull = Convex(shape.points)
    heights = hull.heights(points) if len(points) else np.zeros(0)
    heights[heights > 0] = hull.distances(points[heights > 0])
    return heights


_CORES: dict[type, Callable[[Any], Core]] = {
    Capsule: lambda s: (np.outer((-0.5, 0.5), (0, 0, s.height)), s.radius),
    Box: lambda s: (BOX_CORNERS * s.size, 0.0),
    Hull: lambda s: (s.points, 0.0),
}
_SIGNED: dict[type, Callable[[Any, np.ndarray], np.ndarray]] = {
    Capsule: _to_capsule,
    Box: _to_box,
    Hull: _to_hull,
}
SHAPERS = {"CAPSULE": _capsule, "BOX": _box, "HULL": _hull}
