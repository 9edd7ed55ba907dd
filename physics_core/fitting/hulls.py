"""k-DOPs, and hulls of few vertices. All of them enclose the points."""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from ..errors import KilnError
from ..geometry.hull import convex_hull, with_volume
from ..geometry.sampling import diagonal, outermost, unit
from ..geometry.topology import merge_vertices
from .convex import Convex
from .primitives import box_axes

_STEPS = np.array([step for step in product((1, 0, -1), repeat=3) if step > (0, 0, 0)], float)
_FACES, _EDGES, _CORNERS = (_STEPS[abs(_STEPS).sum(axis=1) == n] for n in (1, 2, 3))

# Each direction gives two planes. A 10-DOP bevels the edges along one axis: whichever cuts most.
KDOP_DIRECTIONS = {
    6: [_FACES],
    10: [np.vstack([_FACES, _EDGES[_EDGES[:, axis] == 0]]) for axis in (2, 1, 0)],
    14: [np.vstack([_FACES, _CORNERS])],
    18: [np.vstack([_FACES, _EDGES])],
    26: [_STEPS],
}
_EXACT_POINTS = 4000  # of more, only the outermost are given to Qhull at first


def kdop(
    points: np.ndarray, planes: int = 18, best_axes: bool = False, directions: ArrayLike = ()
) -> np.ndarray:
    """Its vertices. Any `directions` replace the standard ones, and give two planes each."""
    cloud = _Cloud(points)
    given = unit(np.asarray(directions, float).reshape(-1, 3))
    if len(given) and (not given.any(axis=1).all() or np.linalg.matrix_rank(given, 1e-4) < 3):
        raise KilnError("its k-DOP directions do not close a shape; give three not in one plane")
    axes = box_axes(cloud.points) if best_axes else np.eye(3)
    sets = [
        unit(chosen) @ axes.T for chosen in ([given] if len(given) else KDOP_DIRECTIONS[planes])
    ]
    shapes = [_intersection(cloud.touching(np.vstack([chosen, -chosen]))) for chosen in sets]
    return cloud.restored(min(shapes, key=lambda vertices: Convex(vertices).volume))


def limited_hull(points: np.ndarray, max_vertices: int | None = None) -> np.ndarray:
    """The hull's own vertices or, if they are too many, those of a simpler shape around it."""
    if max_vertices is None:
        return convex_hull(points).vertices
    cloud = _Cloud(points)
    whole = len(cloud.points) <= _EXACT_POINTS
    hull = Convex(cloud.points if whole else outermost(cloud.points, max(500, 2 * max_vertices)))
    if not whole and len(convex_hull(hull.points).vertices) <= max_vertices:
        beyond = cloud.points[hull.heights(cloud.points) > 1e-6]
        if whole := len(beyond) <= 10 * _EXACT_POINTS:
            hull = Convex(np.vstack([hull.points, beyond]))
    if whole and len(exact := convex_hull(hull.points).vertices) <= max_vertices:
        return exact * cloud.size + cloud.center
    shapes = [_grown(cloud, hull, max_vertices)]
    if max_vertices >= 8:
        shapes.append(_whittled(cloud, hull, max_vertices))
    return cloud.restored(min(shapes, key=lambda vertices: Convex(vertices).volume))


class _Cloud:
    """Points with volume, centered and of size one."""

    def __init__(self, points: np.ndarray) -> None:
        points = with_volume(points)
        self.center, self.size = points.mean(axis=0), diagonal(points)
        self.points = np.asfortranarray((points - self.center) / self.size)

    def touching(self, normals: np.ndarray) -> np.ndarray:
        """The planes (n, -offset) with these normals that touch the points."""
        blocks = np.array_split(self.points, 1 + len(self.points) * len(normals) // 200_000)
        return np.c_[normals, -np.max([(normals @ b.T).max(axis=1) for b in blocks], axis=0)]

    def restored(self, vertices: np.ndarray) -> np.ndarray:
        return convex_hull(vertices).vertices * self.size + self.center


def _intersection(planes: np.ndarray) -> np.ndarray:
    from scipy.spatial import HalfspaceIntersection

    vertices = HalfspaceIntersection(planes, np.zeros(3), qhull_options="Q12").intersections
    return vertices[merge_vertices(vertices, 1e-7)[0]]


def _whittled(cloud: _Cloud, hull: Convex, most: int) -> np.ndarray:
    """A box, with its farthest corner cut off again and again by a face of the hull."""
    axes = box_axes(hull.points, polish=False).T
    planes = cloud.touching(np.vstack([axes, -axes]))
    best, faces = _intersection(planes), hull.planes
    vertices = best
    while len(faces) and len(vertices) <= most + 4:  # a later cut may remove more than it adds
        heights = (faces[:, :3] @ vertices.T).max(axis=1) + faces[:, 3]
        if heights.max() < 1e-6:
            break
        planes = np.vstack([planes, cloud.touching(faces[heights.argmax(), None, :3])])
        faces = faces[faces[:, :3] @ planes[-1, :3] < 1 - 1e-9]
        if len(vertices := _intersection(planes)) <= most:
            best = vertices
    return best


def _grown(cloud: _Cloud, hull: Convex, most: int) -> np.ndarray:
    """The hull of the vertices that matter most, scaled up until it holds the rest."""
    inner = Convex(hull.thinned(0.0, most))
    center = inner.points.mean(axis=0)
    at_center = inner.planes[:, :3] @ center
    reach = cloud.touching(inner.planes[:, :3])[:, 3]
    scale = ((at_center + reach) / (at_center + inner.planes[:, 3])).max()
    return center + (inner.points - center) * scale
