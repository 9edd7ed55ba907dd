"""The mesh that shows a water: its grid cut to its shore, with sides and a bottom if it has any."""

import numpy as np

from ...geometry.shadows import loops_of
from ...geometry.topology import open_edges
from .grid import Grid


class Surface:
    """In the water's axes. The top's vertices come first, and then those round the bottom."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        index = np.arange(grid.inside.size).reshape(grid.shape)
        quads = np.stack([index[:-1, :-1], index[1:, :-1], index[1:, 1:], index[:-1, 1:]], axis=-1)
        faces = quads[..., (0, 1, 2, 0, 2, 3)].reshape(-1, 3)
        places, inside = grid.places.reshape(-1, 2), grid.inside.ravel()
        if grid.shore is not None:
            wet = inside > 0.05 * grid.cell
            faces = faces[wet[faces].any(axis=1)]
            places = np.where(wet[:, None], places, grid.nearest.reshape(-1, 2))
        used, faces = np.unique(faces, return_inverse=True)
        self._places, self.faces = places[used], faces.reshape(-1, 3)
        self._rim = np.zeros(0, int)
        if np.isfinite(grid.depth):
            self._close()
        self.uvs = 0.5 + np.vstack([self._places, self._places[self._rim]]) / -grid.corner.min() / 2

    def _close(self) -> None:
        from manifold3d import triangulate

        edges = np.stack([self.faces, self.faces[:, (1, 2, 0)]], axis=-1)[open_edges(self.faces)]
        loops = loops_of(edges)
        self._rim = top = np.concatenate(loops)
        low = len(self._places) + np.arange(len(top))
        parts = np.split(
            np.arange(len(top)), np.cumsum([len(loop) for loop in loops[:-1]], dtype=int)
        )
        ahead = np.concatenate([np.roll(part, -1) for part in parts])
        sides = np.c_[top, low, low[ahead], top, low[ahead], top[ahead]].reshape(-1, 3)
        bottom = low[triangulate([self._places[loop] for loop in loops])[:, ::-1]]
        self.faces = np.vstack([self.faces, sides, bottom])

    def vertices(self, heights: np.ndarray, shift: np.ndarray, depth: float) -> np.ndarray:
        """`heights` are on the grid, which the current has moved by `shift`."""
        grid = self._grid
        at = ((self._places - grid.corner - shift) / grid.steps).clip(0, np.array(grid.shape) - 1)
        first = np.minimum(at.astype(int), np.array(grid.shape) - 2)
        (i, j), (s, t) = first.T, (at - first).T
        near, far = (heights[n, j] * (1 - t) + heights[n, j + 1] * t for n in (i, i + 1))
        top = np.c_[self._places, np.maximum(near * (1 - s) + far * s, -0.99 * depth)]
        return np.vstack([top, np.c_[self._places[self._rim], np.full(len(self._rim), -depth)]])
