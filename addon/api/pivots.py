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

_UP = np.array([0.0, 0.0, 1.0])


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


def guess_frames(type: str, held: Solid, holder: Solid | None) -> dict[str, np.ndarray]:
    """The world matrices of the "joint" and of its markers, each with Z along its axis."""
    if type in _ENDS:
        places = _ENDS[type](held, holder)
    else:
        places = {"joint": _GUESSES.get(type, _contact)(held, holder)}
    return {name: _frame(type, held, *guess) for name, guess in places.items()}


def frame_along(pivot: np.ndarray, z: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Its X is near to that one of `axes` which lies most across `z`."""
    x = axes[abs(axes @ z).argmin()]
    x = x - z * (x @ z)
    x /= np.linalg.norm(x)
    return compose(np.array([x, np.cross(z, x), z]).T, pivot)


def link_frame(held: Solid, holder: Solid) -> np.ndarray:
    """Between two links of a chain, on the line through their middles, even if they interlock."""
    length = np.linalg.norm(z := held.center - holder.center)
    z = z / length if length else held.axes[2]
    reach = ((holder.points @ z).max() + (held.points @ z).min()) / 2
    return frame_along(held.center + z * (reach - held.center @ z), z, held.axes)


def tip_frame(type: str, end: Solid, inner: Solid) -> np.ndarray:
    """At the side of a chain's last link that is furthest from the link before it."""
    frame = guess_frames(type, end, inner)["joint"] if type == "HINGE" else link_frame(inner, end)
    frame[:3, 3] = end.nearest(2 * end.center - frame[:3, 3])
    return frame


def _frame(type: str, held: Solid, pivot: np.ndarray, z: np.ndarray) -> np.ndarray:
    upright = type == "WHEEL" and abs(z[2]) < 0.9  # its suspension is along Y
    return frame_along(pivot, z, np.cross(_UP, z)[None] if upright else held.axes)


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
    return pivot, _forward(axis)


def _forward(axis: np.ndarray) -> np.ndarray:
    """So that parallel axes all point one way."""
    return axis if axis[abs(axis).argmax()] > 0 else -axis


def _axle(wheel: Solid, _: Solid | None = None) -> Guess:
    """A disc or a roller turns about the axis along which its size is unlike the other two."""
    least, middle, most = np.argsort(wheel.size, kind="stable")
    steps = np.diff(wheel.size[[least, middle, most]])
    return wheel.center, _forward(wheel.axes[least if steps[0] > steps[1] else most])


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


def _plane(held: Solid, holder: Solid | None) -> Guess:
    return held.center, _forward(holder.axes[holder.size.argmin()]) if holder else _UP


def _above(solid: Solid, heights: float = 0.0) -> np.ndarray:
    """Over its middle: level with its top, and then so many times its size higher."""
    return np.append(solid.center[:2], solid.points[:, 2].max() + heights * solid.size.max())


def _rope(held: Solid, holder: Solid | None) -> dict[str, Guess]:
    near = holder.nearest(held.center) if holder else _above(held, 2)
    return {"joint": (near, _UP), "anchor": (held.nearest(near), _UP)}


def _pulley(held: Solid, holder: Solid | None) -> dict[str, Guess]:
    far = _above(held)
    near = _above(holder) if holder else far + (2 * held.size.max(), 0, 0)
    height = max(_above(solid, 2)[2] for solid in (held, holder or held))
    wheels = [np.append(end[:2], height) for end in (near, far)]
    names = "joint", "anchor", "pulley_a", "pulley_b"
    return {name: (at, _UP) for name, at in zip(names, (near, far, *wheels), strict=True)}


def _gears(held: Solid, holder: Solid | None) -> dict[str, Guess]:
    return {"joint": _axle(holder or held), "anchor": _axle(held)}


def _rack(held: Solid, holder: Solid | None) -> dict[str, Guess]:
    return {"joint": _axle(holder or held), "anchor": _slide(held, None)}


_GUESSES: dict[str, Callable[[Solid, Solid | None], Guess]] = {
    "HINGE": _hinge,
    "PRISMATIC": _slide,
    "PLANAR": _plane,
    "WHEEL": _axle,
}
_ENDS = {"DISTANCE": _rope, "PULLEY": _pulley, "GEAR": _gears, "RACK": _rack}
