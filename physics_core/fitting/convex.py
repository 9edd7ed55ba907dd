"""A hull that is cheap to make, for searches that try thousands."""

from functools import cached_property

import numpy as np

from ..geometry.distance import to_triangles
from ..geometry.sampling import diagonal
from ..geometry.topology import area_vectors, flipped

_SPECK = np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)])


class Convex:
    """Qhull's triangles as they come. Points with no volume are given a trace of it."""

    def __init__(self, points: np.ndarray) -> None:
        from scipy.spatial import ConvexHull, QhullError

        try:
            self._hull = ConvexHull(points, qhull_options="Q12 Q5")
        except QhullError:
            specks = points[:, None] + _SPECK * (1e-7 * diagonal(points) + 1e-10)
            self._hull = ConvexHull(specks.reshape(-1, 3), qhull_options="QJ")
        self.volume: float = self._hull.volume
        self.area: float = self._hull.area
        self.planes: np.ndarray = self._hull.equations
        self.low, self.high = self._hull.min_bound, self._hull.max_bound

    @cached_property
    def points(self) -> np.ndarray:
        return self._hull.points[self._used]

    @cached_property
    def _used(self) -> np.ndarray:
        return np.flatnonzero(np.bincount(self._hull.simplices.ravel()))

    @cached_property
    def triangles(self) -> np.ndarray:
        triangles = np.searchsorted(self._used, self._hull.simplices)
        outward = (area_vectors(self.points[triangles]) * self.planes[:, :3]).sum(axis=1)
        return flipped(triangles, outward < 0)

    @cached_property
    def corners(self) -> np.ndarray:
        return self._hull.points[self._hull.simplices]

    @cached_property
    def center(self) -> np.ndarray:
        """Of its skin, so that a crowd of vertices at one end does not move it."""
        areas = np.linalg.norm(area_vectors(self.corners), axis=1) + 1e-300
        return areas @ self.corners.mean(axis=1) / areas.sum()

    def heights(self, points: np.ndarray) -> np.ndarray:
        """Over the highest face plane: minus the depth inside, and at most the distance outside."""
        step = 1 + 100_000 // len(self.planes)
        if len(points) > step:
            blocks = (points[i : i + step] for i in range(0, len(points), step))
            return np.concatenate([self.heights(block) for block in blocks])
        return (self.planes[:, :3] @ points.T + self.planes[:, 3:]).max(axis=0)

    def distances(self, points: np.ndarray) -> np.ndarray:
        """Zero inside."""
        result = np.zeros(len(points))
        step = 1 + 200_000 // len(self.planes)
        for start in range(0, len(points), step):
            block = points[start : start + step]
            point, face = np.nonzero(block @ self.planes[:, :3].T + self.planes[:, 3] > 1e-12)
            firsts = np.flatnonzero(np.diff(point, prepend=-1))
            each = to_triangles(block[point], self.corners[face])
            result[start + point[firsts]] = np.minimum.reduceat(each, firsts)
        return result

    def largest_faces(self, count: int) -> np.ndarray:
        """Their normals."""
        areas = np.linalg.norm(area_vectors(self.corners), axis=1)
        keys = self.planes[:, :3].round(4) @ (1, np.e, np.pi)
        _, first, face = np.unique(keys, return_index=True, return_inverse=True)
        return self.planes[first[np.argsort(-np.bincount(face, areas))[:count]], :3]

    def thinned(self, within: float, most: int | None = None) -> np.ndarray:
        """Few of the vertices, whose hull leaves none of the others farther out than `within`."""
        rest = self.points
        chosen = rest[_wide_tetrahedron(rest)]
        while len(chosen) != most:
            distances = Convex(chosen).distances(rest)
            rest, distances = rest[distances > within], distances[distances > within]
            if not len(rest):
                break
            # Once there are many, several far-apart points can join at a time.
            room = min(1 + len(chosen) // 12, (most or len(self.points)) - len(chosen))
            for _ in range(max(room, 1)):
                if distances.max() > within:
                    new = rest[distances.argmax()]
                    chosen = np.vstack([chosen, new])
                    reach = 2 * np.sqrt(distances.max() * diagonal(self.points))
                    distances[np.linalg.norm(rest - new, axis=1) <= reach] = 0
        return chosen


def _wide_tetrahedron(points: np.ndarray) -> list[int]:
    chosen = [int(((points - points.mean(axis=0)) ** 2).sum(axis=1).argmax())]
    rest = points - points[chosen[0]]
    for _ in range(3):
        chosen.append(int((rest**2).sum(axis=1).argmax()))
        axis = rest[chosen[-1]]
        rest = rest - np.outer(rest @ axis, axis) / max(axis @ axis, 1e-300)
    return chosen
