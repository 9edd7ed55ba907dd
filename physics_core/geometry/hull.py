"""Convex hulls whose faces are whole polygons."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import KilnError
from .topology import merge_vertices

PLANAR = 1e-6  # of a hull's size: points this near to a face lie in it
SLAB = 1e-3  # of its size: the thickness that flat input is given
_FLOAT32_NOISE = 2e-7  # of the largest coordinate, for points that came from Blender
_CLEANING_ROUNDS = 5  # each may shave PLANAR off a finely curved surface


@dataclass(frozen=True, eq=False)
class Polytope:
    """A convex solid. Its inside is where `normals @ x <= offsets`."""

    vertices: np.ndarray
    faces: tuple[np.ndarray, ...]  # vertex indices, counter-clockwise from outside
    normals: np.ndarray
    offsets: np.ndarray

    @cached_property
    def triangles(self) -> np.ndarray:
        loops = (face.tolist() for face in self.faces)
        return np.array([(f[0], *pair) for f in loops for pair in pairwise(f[1:])])

    @cached_property
    def edges(self) -> np.ndarray:
        return np.array([(a, b) for f in self.faces for a, b in _around(f.tolist()) if a < b])


def convex_hull(points: ArrayLike) -> Polytope:
    """Flat points give a thin slab; a line or a single point is refused."""
    from scipy.spatial import ConvexHull

    points, tolerance = _with_volume(finite_points(points))
    # Qhull's own precision follows the coordinates, so it gets them centered and of size one.
    center, size = points.mean(axis=0), float(np.ptp(points, axis=0).max())
    unit, tolerance = (points - center) / size, tolerance / size
    kept = np.sort(ConvexHull(unit, qhull_options="Q12").vertices)
    kept = kept[merge_vertices(unit[kept], tolerance)[0]]
    for rounds_left in reversed(range(_CLEANING_ROUNDS)):
        hull = ConvexHull(unit[kept], qhull_options="Q12")
        groups = _coplanar_groups(hull, tolerance)
        corners = _corners(hull, groups)
        if len(corners) in (len(kept), 0, 1, 2, 3) or not rounds_left:
            break
        kept = kept[corners]

    loops = [loop for group in groups for loop in _polygons(hull, group)]
    sizes = [len(loop) for loop in loops]
    starts = np.cumsum([0, *sizes[:-1]])
    used, indices = np.unique(np.concatenate(loops), return_inverse=True)
    vertices = points[kept[used]]
    normals = _polygon_normals(unit[kept[used]][indices], starts, sizes)
    heights = np.einsum("ij,ij->i", vertices[indices], normals.repeat(sizes, axis=0))
    faces = tuple(indices[start : start + n] for start, n in zip(starts, sizes, strict=True))
    return Polytope(vertices, faces, normals, np.maximum.reduceat(heights, starts))


def finite_points(points: ArrayLike) -> np.ndarray:
    points = np.asarray(points, float).reshape(-1, 3)
    if not len(points):
        raise KilnError("it has no vertices; give it a mesh")
    if not np.isfinite(points).all():
        raise KilnError("a vertex is at NaN or infinity; delete it or move it")
    return points


def principal_axes(points: np.ndarray) -> np.ndarray:
    """The rows of a rotation, from the direction of least spread to that of most."""
    centered = points - points.mean(axis=0)
    axes = np.linalg.eigh(centered.T @ centered)[1].T
    return axes * np.sign(np.linalg.det(axes))


def with_volume(points: ArrayLike) -> np.ndarray:
    """The points as they are or, if they are flat, the two sides of a thin slab around them."""
    return _with_volume(finite_points(points))[0]


def _with_volume(points: np.ndarray) -> tuple[np.ndarray, float]:
    """Also gives the distance under which two of them cannot be told apart."""
    axes = principal_axes(points)
    along = axes @ (points - points[0]).T
    spread = np.ptp(along, axis=1)
    size = float(np.linalg.norm(spread))
    noise = _FLOAT32_NOISE * float(abs(points).max())
    tolerance = min(max(noise, PLANAR * size), 10 * PLANAR * size)
    if spread[1] <= 2 * tolerance:
        where = "on one line" if size else "at one point"
        raise KilnError(f"all its vertices lie {where}; give it some width, or use a sphere")
    if spread[0] > 2 * tolerance:
        return points, min(tolerance, spread[0] / 100)
    flat = points - np.outer(along[0] - along[0].mean(), axes[0])
    half = axes[0] * min(SLAB * size, spread[1]) / 2
    return np.vstack([flat - half, flat + half]), min(tolerance, spread[1] / 100)


def _coplanar_groups(hull: Any, tolerance: float) -> list[list[int]]:
    """Grows faces from the largest triangles, whose planes are the most certain."""
    corners = hull.points[hull.simplices]
    sides = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    largest_first = np.argsort(-np.einsum("ij,ij->i", sides, sides), kind="stable")
    corners, planes, across = corners.tolist(), hull.equations.tolist(), hull.neighbors.tolist()
    free = [True] * len(planes)
    groups = []
    for seed in largest_first.tolist():
        if not free[seed]:
            continue
        a, b, c, d = planes[seed]
        free[seed], group = False, [seed]
        for triangle in group:
            for other in across[triangle]:
                if free[other] and (
                    planes[other] == planes[seed]  # Qhull cut them from one facet
                    or all(a * x + b * y + c * z + d > -tolerance for x, y, z in corners[other])
                ):
                    free[other] = False
                    group.append(other)
        groups.append(group)
    return groups


def _corners(hull: Any, groups: list[list[int]]) -> np.ndarray:
    """The vertices where three faces or more meet. The others lie in a face or on an edge."""
    triangles = hull.simplices.tolist()
    uses = [v for group in groups for v in {v for t in group for v in triangles[t]}]
    return np.flatnonzero(np.bincount(uses) >= 3)


def _polygons(hull: Any, group: list[int]) -> list[list[int]]:
    """The group as one polygon if it is convex, and otherwise as Qhull's own facets."""
    loop = _loop(hull, group)
    if len(group) == 1 or _is_convex_outline(hull, group, loop):
        return [loop]
    facets: dict[bytes, list[int]] = {}
    for triangle in group:
        facets.setdefault(hull.equations[triangle].tobytes(), []).append(triangle)
    return [_loop(hull, facet) for facet in facets.values()]


def _loop(hull: Any, group: list[int]) -> list[int]:
    """The group's vertices, counter-clockwise."""
    indices = np.array(sorted(set(hull.simplices[group].ravel().tolist())))
    spokes = hull.points[indices]
    spokes = spokes - spokes.sum(axis=0) / len(indices)
    sideways = _crossing(hull.equations[group[0]]) @ spokes[0]
    return indices[np.argsort(np.arctan2(spokes @ sideways, spokes @ spokes[0]))].tolist()


def _is_convex_outline(hull: Any, group: list[int], loop: list[int]) -> bool:
    outline: set[frozenset[int]] = set()
    for triangle in hull.simplices[group].tolist():
        outline ^= {frozenset(edge) for edge in _around(triangle)}
    if outline != {frozenset(edge) for edge in _around(loop)}:
        return False
    steps = np.diff(hull.points[loop + loop[:2]], axis=0)
    inward = steps[:-1] @ _crossing(hull.equations[group[0]]).T
    return bool((inward * steps[1:]).sum(axis=1).min() > 0)


def _crossing(plane: np.ndarray) -> np.ndarray:
    """The matrix that crosses a plane's normal with a vector."""
    x, y, z = plane[:3].tolist()
    return np.array([(0, -z, y), (z, 0, -x), (-y, x, 0)])


def _around(loop: list[int]) -> list[tuple[int, int]]:
    return list(zip(loop, loop[1:] + loop[:1], strict=True))


def _polygon_normals(corners: np.ndarray, starts: np.ndarray, sizes: list[int]) -> np.ndarray:
    spokes = corners - corners[starts].repeat(sizes, axis=0)
    areas = np.add.reduceat(np.cross(spokes, np.roll(spokes, -1, axis=0)), starts)
    return areas / np.linalg.norm(areas, axis=1, keepdims=True)
