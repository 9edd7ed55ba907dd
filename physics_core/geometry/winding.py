"""Inside and outside, for meshes that may be open, inside out or self-intersecting."""

import numpy as np

from . import quaternions
from .sampling import ranks
from .topology import edge_ends, edge_keys

# Rays run along a direction that no modeled edge is likely to follow.
_ASKEW = quaternions.to_matrix(quaternions.from_rotation_vector((0.4137, -0.6271, 0.2953)))
_BLOCK = 16_000  # pairs in one array operation: few enough to stay in the cache


class Winding:
    """The generalized winding number (Jacobson et al., 2013), exactly.

    It is 1 inside a closed mesh and 0 outside, and passes smoothly through ½ across a hole. It is
    found as the signed crossings of a ray, plus the solid angle of a wall that hangs from each
    open edge, away from the ray, and so closes the mesh.
    """

    def __init__(self, vertices: np.ndarray, triangles: np.ndarray) -> None:
        self._origin = vertices.mean(axis=0)
        vertices = (vertices - self._origin) @ _ASKEW
        keys, edge = np.unique(edge_keys(triangles).ravel(), return_inverse=True)
        excess = np.bincount(edge, np.sign(triangles[:, (1, 2, 0)] - triangles).ravel())
        self._rim, self._rim_uses = vertices[edge_ends(keys[excess != 0])], excess[excess != 0]
        self._bin(vertices[triangles])

    @property
    def open_edges(self) -> int:
        return len(self._rim)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        points = (points - self._origin) @ _ASKEW
        step = max(4, _BLOCK // max(len(self._rim), self._crowding))
        blocks = (points[i : i + step] for i in range(0, len(points), step))
        return np.concatenate([np.zeros(0), *(self._crossings(b) + self._walls(b) for b in blocks)])

    def inside(self, points: np.ndarray) -> np.ndarray:
        return abs(self(points)) >= 0.5

    def _bin(self, corners: np.ndarray) -> None:
        """Sorts the triangles into a grid, as seen along the rays."""
        x, y, z = corners.transpose(2, 1, 0)
        (ux, vx), (uy, vy) = x[1:] - x[0], y[1:] - y[0]
        area = ux * vy - uy * vx
        self._facing = np.sign(area)
        area[area == 0] = np.inf
        # A corner, what turns an offset from it into two weights, and the rise for each weight.
        weights = np.array([vy, -vx, -uy, ux]) / area
        self._table = np.vstack([x[0], y[0], z[0], weights, z[1:] - z[0]]).T.copy()

        low, high = np.c_[x.min(axis=0), y.min(axis=0)], np.c_[x.max(axis=0), y.max(axis=0)]
        self._low, span = low.min(axis=0), (high.max(axis=0) - low.min(axis=0)).clip(1e-300)
        overlap = ((high - low) / span).prod(axis=1).sum() + 1
        self._side = int(np.sqrt(min(16 * len(area), 1e5 + 2 * len(area)) / overlap)) + 1
        self._cell_size = span / self._side
        first, last = self._cells(low), self._cells(high)
        wide, tall = (last - first + 1).T
        owner = np.arange(len(area)).repeat(wide * tall)
        across, up = np.divmod(ranks(wide * tall), tall[owner])
        cell = (first[owner, 0] + across) * self._side + first[owner, 1] + up
        self._members = owner[np.argsort(cell)]
        self._counts = np.bincount(cell, minlength=self._side**2)
        self._starts = np.cumsum(self._counts) - self._counts
        self._crowding = int(self._counts[cell].mean())

    def _cells(self, flat: np.ndarray) -> np.ndarray:
        return ((flat - self._low) / self._cell_size).clip(0, self._side - 1).astype(int)

    def _crossings(self, points: np.ndarray) -> np.ndarray:
        cell = self._cells(points[:, :2]) @ (self._side, 1)
        counts = self._counts[cell]
        point = np.arange(len(points)).repeat(counts)
        triangle = self._members[self._starts[cell].repeat(counts) + ranks(counts)]
        row = self._table.take(triangle, axis=0).T
        x, y, z = points.take(point, axis=0).T - row[:3]
        u, v = row[3] * x + row[4] * y, row[5] * x + row[6] * y
        hit = (u >= 0) & (v >= 0) & (u + v <= 1) & (u * row[7] + v * row[8] > z)
        return np.bincount(point[hit], self._facing[triangle[hit]], len(points))

    def _walls(self, points: np.ndarray) -> np.ndarray | float:
        if not self.open_edges:
            return 0.0
        (ax, ay, az), (bx, by, bz) = (
            [end[:, k] - points[:, k, None] for k in range(3)] for end in self._rim.swapaxes(0, 1)
        )
        a, b = np.sqrt(ax * ax + ay * ay + az * az), np.sqrt(bx * bx + by * by + bz * bz)
        # Van Oosterom and Strackee's solid angle, with the third corner endlessly far down.
        angles = np.arctan2(ay * bx - ax * by, (a - az) * (b - bz) + ax * bx + ay * by)
        return angles @ self._rim_uses / (2 * np.pi)
