"""The space that a collider must leave empty."""

import numpy as np

from ..geometry.distance import Field
from ..geometry.sampling import scatter, spacing_for, unit
from ..geometry.topology import area_vectors, twins
from .convex import Convex

_PROBES = 6000
# Shares of the tolerance. Probes stand a little short of the limit, so that a hull which slips
# between them still passes; the rest pays for the search's finite precision.
_PROBED, _LIMIT = 0.97, 0.985


class Clearance:
    """All that is farther than the tolerance from the solid.

    Probes stand along its border, and a hull that holds one is refused at the cost of a matrix
    product. One that holds none is searched properly, and any fault found becomes a new probe.
    """

    def __init__(self, field: Field, tolerance: float) -> None:
        self.field, self.tolerance, self.reach = field, tolerance, _PROBED * tolerance
        self.effort = 0  # hulls tried, which bounds a search the same way on every machine
        # Each probe costs a sum over the open edges.
        count = int(np.clip(_PROBES * 100 / (field.winding.open_edges + 1), 500, _PROBES))
        spots, owner = scatter(field.corners, spacing_for(field.corners, count))
        pick = np.random.default_rng(0).permutation(len(spots))[:count]
        offsets = unit(area_vectors(field.corners[owner[pick]]))
        crease_spots, crease_offsets = _crease_spots(field, count // 3)
        spots = np.vstack([spots[pick], crease_spots])
        offsets = np.vstack([offsets, crease_offsets]) * self.reach
        probes = np.stack([spots + offsets, spots - offsets], 1).reshape(-1, 3)
        self._probes = probes[field(probes, 0.99 * self.reach) > 0.995 * self.reach].T.copy()

    def held(self, hull: Convex) -> np.ndarray:
        """The probes in a hull."""
        self.effort += 1
        within = (self._probes >= hull.low[:, None] - 1e-9) & (
            self._probes <= hull.high[:, None] + 1e-9
        )
        near = self._probes[:, within[0] & within[1] & within[2]].T
        if len(hull.planes) > 30:  # a few of the planes rule most of them out
            some = hull.planes[:: len(hull.planes) // 14]
            near = near[(some[:, :3] @ near.T + some[:, 3:]).max(axis=0) < 1e-9]
        return near[hull.heights(near) < 1e-9]

    def may_allow(self, hull: Convex) -> bool:
        return not len(self.held(hull))

    def allows(self, hull: Convex) -> bool:
        if not self.may_allow(hull):
            return False
        self.effort += 10
        limit = _LIMIT * self.tolerance
        worst, where = self.field.farthest(hull.corners, self.tolerance - limit, limit)
        if worst > limit:
            self._probes = np.ascontiguousarray(np.c_[self._probes, where])
            return False
        return True


def creases(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two ends of each concave edge, and the normals on its two sides: both (n, 2, 3)."""
    twin = twins(triangles).ravel()
    edge = np.flatnonzero(twin > np.arange(len(twin)))
    normals = unit(area_vectors(vertices[triangles]))[np.c_[edge, twin[edge]] // 3]
    ends = vertices[np.c_[triangles.ravel()[edge], triangles[:, (1, 2, 0)].ravel()[edge]]]
    bend = (np.cross(normals[:, 0], normals[:, 1]) * unit(ends[:, 1] - ends[:, 0])).sum(axis=1)
    return ends[bend < -1e-3], normals[bend < -1e-3]


def _crease_spots(field: Field, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Points on concave edges, where errors peak, and the way to one unit from both faces."""
    ends, normals = creases(field.vertices, field.triangles)
    if not len(ends):
        return np.zeros((0, 3)), np.zeros((0, 3))
    rng = np.random.default_rng(0)
    lengths = np.linalg.norm(ends[:, 1] - ends[:, 0], axis=1)
    edge = rng.choice(len(ends), count, p=lengths / lengths.sum())
    spots = ends[edge, 0] + (ends[edge, 1] - ends[edge, 0]) * rng.random((len(edge), 1))
    a, b = normals[edge, 0], normals[edge, 1]
    return spots, (a + b) / (1 + (a * b).sum(axis=1, keepdims=True)).clip(0.05)
