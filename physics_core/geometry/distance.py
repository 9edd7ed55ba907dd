"""How far points and triangles are from a mesh."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from .sampling import bisected, diagonal, edge_squares, scatter, spacing_for, unit
from .winding import Winding

_SAMPLES = 40_000
_BLOCK = 8_000  # pairs of a point and a triangle in one array operation
_CONFIRMED = 12  # of the points that beat the best so far, in each round
_FINEST = 1.5e-3  # of the mesh's size: a patch this small whose center is flush is all flush
_HOLE = 0.05  # the winding number above which a point may be near the level that closes a hole


class Field:
    """The distance to a mesh: to its surface or, if `solid`, to all that it winds around.

    Candidates for the nearest triangle come from the nearest of dense samples, and the distance
    to each is exact, so a result is never too small.
    """

    def __init__(self, vertices: np.ndarray, triangles: np.ndarray, solid: bool = True) -> None:
        from scipy.spatial import cKDTree

        self.vertices, self.triangles, self.solid = vertices, triangles, solid
        self.size = diagonal(vertices)
        self.corners = vertices[triangles]
        self._spacing = spacing_for(self.corners, min(_SAMPLES, 5000 + 50 * len(triangles)))
        samples, self._owner = scatter(self.corners, self._spacing)
        self._tree = cKDTree(samples, 32, balanced_tree=False, compact_nodes=False)

    @cached_property
    def winding(self) -> Winding:
        return Winding(self.vertices, self.triangles)

    def __call__(self, points: np.ndarray, floor: float = 0.0) -> np.ndarray:
        """Zero inside. No care is spent on distances that are under `floor` anyway."""
        return self._signed(points, floor)[0].clip(0)

    def farthest(
        self,
        corners: np.ndarray,
        precision: float,
        limit: float | None = None,
        counts: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None,
    ) -> tuple[float, np.ndarray]:
        """The greatest distance on some triangles, and where it is, by branch and bound.

        With a `limit`, it only settles whether that is passed. `counts` is given points and the
        indices of their triangles, and tells which of them count at all.
        """
        best, where = 0.0, corners[0, 0]
        owner = np.arange(len(corners))
        most = 5000 if limit is None else 10_000  # triangles kept for the next round
        if self.solid:  # each point costs a sum over the open edges
            most = min(most, 200 + 1_000_000 // (self.winding.open_edges + 1))
        while len(corners):
            for _ in range(6):  # fewer and larger rounds cost less
                if len(corners) < 150:
                    corners, owner = bisected(corners), np.tile(owner, 2)
            centers = corners.mean(axis=1)
            spokes = corners - centers[:, None]
            radii = np.sqrt(np.einsum("ijk,ijk->ij", spokes, spokes).max(axis=1))
            signed, nearest = self._signed(centers, max(best, precision, (limit or 0) / 2))
            values = signed.copy()
            if counts and len(high := np.flatnonzero(values > best)):
                values[high[~counts(centers[high], owner[high])]] = 0
            for i in np.argsort(-values)[:_CONFIRMED]:
                if values[i] <= max(best, limit or precision):
                    break
                if (value := self._confirmed(centers[i], values[i])) > best:
                    best, where = value, centers[i]
            if limit is not None and best > limit:
                break
            enough = (best if limit is None else limit) + precision
            flush = (signed < enough / 4) & (radii < _FINEST * self.size)
            keep = np.flatnonzero((signed + radii > enough) & ~flush)
            # The distance to one triangle is convex, so it is greatest at a corner.
            reach = to_triangles(
                corners[keep].reshape(-1, 3), self.corners[nearest[keep].repeat(3)]
            )
            keep = keep[(reach.reshape(-1, 3).max(axis=1) > enough) & (radii[keep] > precision)]
            if len(keep) > most:
                promise = values[keep] + radii[keep] / 2
                keep = keep[np.argpartition(-promise, most)[:most]]
                if limit is None:
                    precision *= 1.3  # so that a wide plateau is not searched to the last point
            corners, owner = bisected(corners[keep]), np.tile(owner[keep], 2)
        return best, where

    @cached_property
    def _bounds(self) -> tuple[np.ndarray, np.ndarray]:
        return self.corners.min(axis=1).T.copy(), self.corners.max(axis=1).T.copy()

    def _confirmed(self, point: np.ndarray, distance: float) -> float:
        """Against all near triangles, since a search also finds where the samples mislead most."""
        low, high = self._bounds
        near = (low < point[:, None] + distance) & (high > point[:, None] - distance)
        corners = self.corners[near[0] & near[1] & near[2]]
        if not 0 < len(corners) < _BLOCK:  # so many that they are small, and the samples are right
            return float(distance)
        return float(to_triangles(np.tile(point, (len(corners), 1)), corners).min(initial=distance))

    def _signed(self, points: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
        """Distances, negative well inside a solid, and the nearest triangles."""
        distances, nearest = self._nearest(points, 1)
        far = np.flatnonzero(distances > floor)
        turns = np.zeros(len(far))
        if self.solid:
            turns = abs(self.winding(points[far]))
            # The level across a hole may be nearer than any surface, so less depth is sure.
            sure = (2 * turns - 1).clip(0, 1) ** 2 / (2 if self.winding.open_edges else 1)
            distances[far[turns >= 0.5]] *= -sure[turns >= 0.5]
            far, turns = far[turns < 0.5], turns[turns < 0.5]
        for count, reach in (6, 6.0), (40, 0.7):
            doubt = far[(distances[far] > floor) & (distances[far] < reach * self._spacing)]
            if len(doubt):
                distances[doubt], nearest[doubt] = self._nearest(points[doubt], count)
        if len(hole := far[(turns > _HOLE) & (distances[far] > floor)]):
            distances[hole] = self._to_level(points[hole], distances[hole], floor)
        return distances, nearest

    def _nearest(self, points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        count = min(count, len(self._owner))
        distances, nearest = np.empty(len(points)), np.empty(len(points), int)
        for start in range(0, len(points), _BLOCK // count):
            rows = slice(start, start + _BLOCK // count)
            # Seen from afar, a whole patch is about as near, and an exact search visits it all.
            found = self._owner[self._tree.query(points[rows], count, eps=0.02)[1].ravel()]
            each = to_triangles(points[rows].repeat(count, axis=0), self.corners[found])
            best = each.reshape(-1, count).argmin(axis=1) + np.arange(0, len(each), count)
            distances[rows], nearest[rows] = each[best], found[best]
        return distances, nearest

    def _to_level(self, points: np.ndarray, reach: np.ndarray, floor: float) -> np.ndarray:
        """The way up the winding number to where it is ½, or `reach` if that is nearer."""
        steps = reach[:, None, None] / 4 * np.vstack([np.eye(3), -np.eye(3)])
        around = abs(self.winding((points[:, None] + steps).reshape(-1, 3))).reshape(-1, 2, 3)
        uphill = unit(around[:, 0] - around[:, 1])
        low, high = np.zeros(len(points)), reach.copy()
        todo = np.arange(len(points))
        for attempt in range(11):
            middle = (low[todo] + high[todo]) / 2
            if attempt == 0 and floor:
                middle = np.minimum(middle, floor / 4)  # most points of a flat lid end here
            elif attempt == 1:
                middle = 0.995 * high[todo]  # and most that are beside a sheet, here
            inside = self.winding.inside(points[todo] + middle[:, None] * uphill[todo])
            high[todo[inside]], low[todo[~inside]] = middle[inside], middle[~inside]
            todo = todo[(high[todo] > floor) & (low[todo] < 0.99 * high[todo])]
        return high


def to_triangles(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The distance from each point to its own triangle, which may have no area."""
    edges, offsets = corners[:, (1, 2, 0)] - corners, points[:, None] - corners
    squares = edge_squares(corners)
    along = np.einsum("ijk,ijk->ij", offsets, edges)
    gaps = offsets - edges * (along / squares.clip(1e-300)).clip(0, 1)[:, :, None]
    each = np.einsum("ijk,ijk->ij", gaps, gaps)
    result = np.minimum(np.minimum(each[:, 0], each[:, 1]), each[:, 2])

    u, v, offset = edges[:, 0], -edges[:, 2], offsets[:, 0]
    uu, vv, uv = squares[:, 0], squares[:, 2], np.einsum("ij,ij->i", u, v)
    on_u, on_v = along[:, 0], np.einsum("ij,ij->i", offset, v)
    s, t, whole = vv * on_u - uv * on_v, uu * on_v - uv * on_u, uu * vv - uv * uv
    over = np.flatnonzero((s > 0) & (t > 0) & (s + t < whole))
    foot = (s[over, None] * u[over] + t[over, None] * v[over]) / whole[over, None]
    result[over] = np.minimum(result[over], ((offset[over] - foot) ** 2).sum(axis=1))
    return np.sqrt(result)
