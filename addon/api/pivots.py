"""Where a new joint most likely belongs, judging by the two bodies' shapes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations, product

import numpy as np
from mathutils.bvhtree import BVHTree

from ...physics_core.model import Shape
from ..read.transforms import compose

Guess = tuple[np.ndarray, np.ndarray]  # the pivot and the axis, in the world


@dataclass(frozen=True, eq=False)
class Solid:
    """A body's surface in the world, and its bounds along its own axes, in Blender units."""

    points: np.ndarray
    triangles: np.ndarray
    origin: np.ndarray
    axes: np.ndarray  # one to a row
    center: np.ndarray
    size: np.ndarray

    @classmethod
    def of(cls, shape: Shape, frame: np.ndarray, unit: float) -> "Solid":
        from ...physics_core.model.surfaces import surface  # loads SciPy

        local, triangles = surface(shape)
        local = local / unit
        axes, origin = frame[:3, :3].T, frame[:3, 3]
        center = origin + (local.min(axis=0) + local.max(axis=0)) / 2 @ axes
        return cls(origin + local @ axes, triangles, origin, axes, center, np.ptp(local, axis=0))

    def nearest(self, point: np.ndarray) -> np.ndarray:
        return np.array(self._tree.find_nearest(point.tolist())[0])

    @cached_property
    def _tree(self) -> BVHTree:
        return BVHTree.FromPolygons(self.points.tolist(), self.triangles.tolist())


def guess_frame(type: str, held: Solid, holder: Solid | None) -> np.ndarray:
    """The joint's world matrix, with Z along its axis."""
    pivot, z = _GUESSES.get(type, _contact)(held, holder)
    x = held.axes[abs(held.axes @ z).argmin()]
    x = x - z * (x @ z)
    x /= np.linalg.norm(x)
    return compose(np.array([x, np.cross(z, x), z]).T, pivot)


def _hinge(held: Solid, holder: Solid | None) -> Guess:
    """An edge of the leaf: the origin's, else one at the holder, else upright, else the longer."""
    thin, middle, long = np.argsort(held.size, kind="stable")
    if held.size[long] - held.size[middle] < 0.02 * held.size[long] and _is_wheel(held, thin):
        return held.center, held.axes[thin]
    edges = []
    for (along, across), side in product(permutations((long, middle)), (-1, 1)):
        outward, axis = held.axes[across] * side, held.axes[along]
        pivot = held.center + outward * held.size[across] / 2
        gap = 0.0
        if holder:
            probes = pivot + np.outer((-0.3, 0.0, 0.3), axis * held.size[along])
            gap = np.mean([np.linalg.norm(holder.nearest(p) - p) for p in probes]).item()
        has_origin = abs((held.origin - pivot) @ outward) < 0.1 * held.size[across]
        upright = abs(axis[2]) > 0.7
        edges.append((gap, (not upright, not has_origin, along != long), pivot, axis))
    reach = min(edge[0] for edge in edges) + 0.05 * held.size[middle]
    _, _, pivot, axis = min((edge for edge in edges if edge[0] <= reach), key=lambda edge: edge[1])
    return pivot, axis if axis[abs(axis).argmax()] > 0 else -axis


def _is_wheel(held: Solid, thin: int) -> bool:
    """A disc has no corners, so it turns about its middle."""
    offsets = held.points - held.center
    radii = np.linalg.norm(np.delete(offsets @ held.axes.T, thin, axis=1), axis=1)
    return bool(radii.max() < 1.05 * held.size.max() / 2)


def _slide(held: Solid, holder: Solid | None) -> Guess:
    """Out through the side of the holder that it is nearest to, or along a rail."""
    if not holder:
        return held.center, held.axes[held.size.argmax()]
    ways = np.vstack([held.axes, -held.axes])
    room = (holder.points @ ways.T).max(axis=0) - (held.points @ ways.T).max(axis=0)
    if (room < -0.01 * held.size.max()).sum() > 1 or (room < -np.tile(held.size, 2) / 2).any():
        return held.center, holder.axes[holder.size.argmax()]
    return held.center, ways[(room + abs(ways[:, 2]) * 0.01 * held.size.max()).argmin()]


def _contact(held: Solid, holder: Solid | None) -> Guess:
    """Where the two come closest. In the world: an origin that is off center, or else the top."""
    if holder:
        theirs = holder.nearest(held.center)
        pivot = (held.nearest(theirs) + theirs) / 2
    elif np.linalg.norm(held.origin - held.center) > 0.05 * held.size.max():
        pivot = held.origin
    else:
        up = abs(held.axes[:, 2]).argmax()
        pivot = held.center + held.axes[up] * np.copysign(held.size[up] / 2, held.axes[up, 2])
    length = np.linalg.norm(axis := held.center - pivot)
    return pivot, axis / length if length > 1e-4 * held.size.max() else held.axes[2]


_GUESSES: dict[str, Callable[[Solid, Solid | None], Guess]] = {"HINGE": _hinge, "PRISMATIC": _slide}
