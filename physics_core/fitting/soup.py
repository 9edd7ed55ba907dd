"""A level's triangles, mended so that bodies slide across them."""

from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np

from ..errors import KilnError
from ..geometry import topology
from ..geometry.sampling import diagonal, scatter, spacing_for, unit
from ..geometry.solids import shells
from ..geometry.winding import Winding
from .simplify import simplified

_MENDING_ROUNDS = 30  # each halves the vertices left on an edge
_BURIAL_SAMPLES = 500_000


def welded_soup(
    vertices: np.ndarray,
    triangles: np.ndarray,
    distance: float,
    tolerance: float = 0.0,
    labels: np.ndarray | None = None,
    drop_buried: bool = True,
    progress: Callable[[float], None] = lambda share: None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Vertices, triangles, and the label (a material, say) of each triangle."""
    labels = np.zeros(len(triangles), int) if labels is None else labels
    size = diagonal(vertices)
    distance = min(distance, size / 1000)  # so that the default does not weld a tiny mesh away
    given = vertices, triangles
    vertices, triangles, kept = topology.weld(vertices, triangles, distance)
    if not len(triangles):
        raise KilnError("it has no face with any area; give it faces, or use a hull")
    progress(0.2)
    one_sheet = not topology.winding_flips(vertices, triangles)[1].any()
    if drop_buried and not one_sheet:
        shown = ~Burial(*given, max(distance, 1e-6 * size)).hides_whole(vertices[triangles])
        triangles, kept = triangles[shown], kept[shown]
    progress(0.4)
    triangles, labels = _without_duplicates(triangles, labels[kept])
    triangles, labels = _mended(vertices, triangles, labels, max(distance, 1e-7 * size))
    triangles = topology.rewound(vertices, triangles)
    progress(0.6)
    if tolerance:
        triangles, kept = simplified(vertices, triangles, labels, tolerance)
        triangles, labels = _without_duplicates(triangles, labels[kept])
    return *topology.compact(vertices, triangles), labels


def _without_duplicates(triangles: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    first = topology.unique_rows(np.sort(triangles, axis=1))[0]
    return triangles[first], labels[first]


class Burial:
    """Tells which points have the inside of a closed, outward-facing shell on both sides."""

    def __init__(self, vertices: np.ndarray, triangles: np.ndarray, gap: float) -> None:
        closed = shells(vertices, triangles)[0]
        self._winding, self._gap = Winding(*topology.joined(closed)) if closed else None, gap

    def hides(self, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        if self._winding is None:
            return np.zeros(len(points), bool)
        hidden = self._winding(points + self._gap * normals) > 0.5
        hidden[hidden] = self._winding(points[hidden] - self._gap * normals[hidden]) > 0.5
        return hidden

    def hides_whole(self, corners: np.ndarray) -> np.ndarray:
        """Which triangles are hidden at their centers, near their corners, and at many samples."""
        centers, normals = corners.mean(axis=1), unit(topology.area_vectors(corners))
        buried = self.hides(centers, normals)
        if len(suspects := np.flatnonzero(buried)):
            own = corners[suspects]
            points, owner = scatter(own, spacing_for(own, min(200 * len(own), _BURIAL_SAMPLES)))
            tips = own + 2 * self._gap * unit(centers[suspects, None] - own)
            points = np.vstack([points, tips.reshape(-1, 3)])
            owner = np.r_[suspects[owner], suspects.repeat(3)]
            buried[owner[~self.hides(points, normals[owner])]] = False
        return buried


def _mended(
    vertices: np.ndarray, triangles: np.ndarray, labels: np.ndarray, distance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Splits each open edge at the vertices of other open edges that lie on it."""
    face, corner = np.nonzero(topology.open_edges(triangles))
    if not len(face):
        return triangles, labels
    from scipy.spatial import cKDTree

    rim = np.unique([triangles[face, corner], triangles[face, (corner + 1) % 3]])
    tree = cKDTree(vertices[rim])
    is_open = np.zeros(triangles.shape, bool)
    is_open[face, corner] = True
    for _ in range(_MENDING_ROUNDS):
        face, corner = np.nonzero(is_open)
        a, b, c = (triangles[face, (corner + k) % 3] for k in range(3))
        on_edge = _junctions(vertices, a, b, c, rim, tree, distance)
        is_open[face[on_edge < 0], corner[on_edge < 0]] = False
        found = np.flatnonzero(on_edge >= 0)
        if not len(found):
            break
        found = found[np.unique(face[found], return_index=True)[1]]  # one edge of each at a time
        face, corner, a, b, c, new = (row[found] for row in (face, corner, a, b, c, on_edge))
        bc, ca = is_open[face, (corner + 1) % 3], is_open[face, (corner + 2) % 3]
        yes, no = np.ones_like(bc), np.zeros_like(bc)
        triangles, is_open = (
            np.vstack([triangles, np.c_[new, b, c]]),
            np.vstack([is_open, np.c_[yes, bc, no]]),
        )
        triangles[face], is_open[face] = np.c_[a, new, c], np.c_[yes, no, ca]
        labels = np.r_[labels, labels[face]]
    return _without_duplicates(triangles, labels)


def _junctions(
    vertices: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
    c: np.ndarray,
    rim: np.ndarray,
    tree: Any,
    distance: float,
) -> np.ndarray:
    """For each edge a-b, the vertex on it that is nearest to its middle, or -1."""
    result = np.full(len(a), -1)
    middles, halves = (vertices[a] + vertices[b]) / 2, (vertices[b] - vertices[a]) / 2
    reach = np.linalg.norm(halves, axis=1)
    for start in range(0, len(a), 500):
        rows = np.arange(start, min(start + 500, len(a)))
        near = tree.query_ball_point(middles[rows], reach[rows])
        edge = rows.repeat([len(found) for found in near])
        vertex = rim[np.fromiter(chain.from_iterable(near), int)]
        offsets, axes = vertices[vertex] - middles[edge], unit(halves[edge])
        along = (offsets * axes).sum(axis=1)
        aside = np.linalg.norm(offsets - along[:, None] * axes, axis=1)
        hits = (aside <= distance) & (abs(along) < reach[edge] - distance / 2) & (vertex != c[edge])
        order = np.flatnonzero(hits)[np.argsort(abs(along[hits]), kind="stable")]
        edges, first = np.unique(edge[order], return_index=True)
        result[edges] = vertex[order[first]]
    return result
