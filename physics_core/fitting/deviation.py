"""How far colliders are from their mesh, both ways."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ..geometry.distance import Field
from ..geometry.sampling import bisected, diagonal, edge_squares, scatter, spacing_for, unit
from ..geometry.topology import area_vectors, joined, rewound, unique_rows, weld
from ..model import Capsule, Child, Cylinder, Mesh, Sphere
from ..model.surfaces import placed, surface
from .convex import Convex
from .limits import PRECISION
from .soup import Burial

_MOST_TRIANGLES = 60_000  # of more, this many are searched, drawn at random
_HEAT_TRIANGLES = 30_000

_Filter = Callable[[np.ndarray, np.ndarray], np.ndarray]  # which points count, given their normals


class Source:
    """A mesh to measure against. Without triangles, its vertices stand for it."""

    def __init__(self, vertices: np.ndarray, triangles: np.ndarray) -> None:
        self.vertices, self.triangles, self.size = vertices, triangles, diagonal(vertices)
        if not len(triangles):
            self.triangles = np.arange(len(vertices)).repeat(3).reshape(-1, 3)

    @cached_property
    def field(self) -> Field:
        vertices, triangles, _ = weld(self.vertices, self.triangles, 1e-6 * self.size)
        if not len(triangles):
            return Field(self.vertices, self.triangles, solid=False)
        return Field(vertices, rewound(vertices, triangles))


class Deviation:
    """`faces` are the source's triangles that the colliders are meant to cover; None is all."""

    def __init__(
        self, source: Source, colliders: Sequence[Child], faces: np.ndarray | None = None
    ) -> None:
        self._source, self._precision = source, PRECISION * source.size
        self._faces = source.triangles if faces is None else source.triangles[faces]
        self._skins = [_skin(child, 128 if len(colliders) < 4 else 48) for child in colliders]
        # A triangle mesh collides as a surface, and so is compared with the source's surface.
        self._solid = not any(isinstance(child.shape, Mesh) for child in colliders)
        self._field = Field(*joined(self._skins), self._solid)

    @cached_property
    def uncovered(self) -> float:
        """The farthest that the mesh's surface gets from the colliders."""
        vertices, faces = self._source.vertices, self._faces
        if not self._solid:
            corners = _some(self._unmatched(vertices[faces], self._field.corners))
            return self._farthest(self._field, corners, self._unburied)
        for points, _ in self._skins:
            if len(points) * len(vertices) < 2e8:
                inside = Convex(points).heights(vertices) < self._precision / 10
                faces = faces[~inside[faces].all(axis=1)]
        return self._farthest(self._field, vertices[_some(faces)])

    @cached_property
    def filled(self) -> float:
        """The farthest that the colliders' exposed surface gets from the mesh's solid."""
        corners = self._field.corners
        if not self._solid:
            corners = self._unmatched(corners, self._source.vertices[self._faces])
        return self._farthest(self._target, _some(corners), self._exposed) if len(corners) else 0.0

    def fills_within(self, tolerance: float) -> bool:
        """Quicker than `filled`, and counts surface that other colliders hide too."""
        limit, field = 0.98 * tolerance, self._source.field
        tips = self._field.vertices
        if field(tips[:: 1 + len(tips) // 50], limit).max() > tolerance:
            return False
        return field.farthest(self._field.corners, tolerance - limit, limit)[0] <= limit

    def heat(self) -> tuple[np.ndarray, np.ndarray]:
        """The mesh in small triangles, and at each corner the error: + uncovered, - filled."""
        from scipy.spatial import cKDTree

        corners = self._source.vertices[self._faces]
        longest = (self._source.size / 80) ** 2
        while (
            len(corners) < _HEAT_TRIANGLES and (big := edge_squares(corners).max(1) > longest).any()
        ):
            corners = np.concatenate([corners[~big], bisected(corners[big])])
        first, index = unique_rows(corners.reshape(-1, 3))
        points = corners.reshape(-1, 3)[first]
        values = self._field(points, self._precision)
        if not self._solid:
            values[self._burial.hides(points, unit(area_vectors(corners))[first // 3])] = 0

        skin = _some(self._field.corners)
        samples, owner = scatter(skin, spacing_for(skin, _HEAT_TRIANGLES))
        samples = samples[self._exposed(samples, unit(area_vectors(skin))[owner])]
        if len(samples):
            filled = self._target(samples, self._precision)
            over = filled[cKDTree(samples).query(points, eps=0.1)[1]]
            # The worst places show even where no point of the mesh has them as its nearest.
            np.maximum.at(over, cKDTree(points).query(samples, eps=0.1)[1], filled)
            values = np.where(values > over, values, -over)
        return corners, values[index].reshape(-1, 3)

    @cached_property
    def _target(self) -> Field:
        source = self._source
        return source.field if self._solid else Field(source.vertices, source.triangles, False)

    @cached_property
    def _burial(self) -> Burial:
        return Burial(self._source.vertices, self._source.triangles, self._precision)

    def _unburied(self, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        return ~self._burial.hides(points, normals)

    def _exposed(self, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        if len(self._skins) == 1 or not self._solid:
            return np.ones(len(points), bool)
        return ~self._field.winding.inside(points + self._precision * normals)

    def _unmatched(self, corners: np.ndarray, others: np.ndarray) -> np.ndarray:
        """The triangles that are not among the others. Most of a welded mesh's are."""
        cells = (np.concatenate([others, corners]) * (2 / self._precision)).round()
        first, index = unique_rows(np.c_[cells.min(axis=1), cells.max(axis=1), cells.sum(axis=1)])
        return corners[first[index[len(others) :]] >= len(others)]

    def _farthest(self, field: Field, corners: np.ndarray, counts: _Filter | None = None) -> float:
        if not len(corners):
            return 0.0
        normals = unit(area_vectors(corners))
        by_owner = (lambda points, owner: counts(points, normals[owner])) if counts else None
        found = field.farthest(corners, self._precision, counts=by_owner)[0]
        return found if found > self._precision else 0.0


def _some(rows: np.ndarray) -> np.ndarray:
    if len(rows) <= _MOST_TRIANGLES:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), _MOST_TRIANGLES, replace=False))]


def _skin(child: Child, sides: int) -> tuple[np.ndarray, np.ndarray]:
    """A round shape's triangles go around it, so that what it holds is not counted as uncovered."""
    shape = child.shape
    if isinstance(shape, Sphere | Capsule | Cylinder):
        shape = replace(shape, radius=shape.radius / np.cos(np.pi / sides) ** 2)
    vertices, triangles = surface(shape, sides)
    return placed(vertices, child.pose), triangles
