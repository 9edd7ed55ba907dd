"""Pieces of a mesh's solid, as planes cut them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..geometry.sampling import diagonal, unit
from ..geometry.topology import (
    area_vectors,
    compact,
    edge_ends,
    edge_keys,
    joined,
    loose_parts,
    uncollapsed,
    unique_rows,
)
from ..geometry.winding import Winding
from .convex import Convex

_MOST_ISLANDS = 12  # more than these are left together, for a later cut to part


@dataclass(frozen=True, eq=False)
class Piece:
    """Some of the surface, left open where it was cut, since only its hull matters.

    That is why open and self-intersecting meshes need no repair. Where cuts meet inside the solid
    there is a corner that no triangle reaches, and `inner` holds those.
    """

    vertices: np.ndarray
    triangles: np.ndarray
    inner: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))

    @cached_property
    def hull(self) -> Convex:
        return Convex(np.vstack([self.vertices, self.inner]))

    @cached_property
    def edges(self) -> np.ndarray:
        """Each once, as a row of starts and a row of ends."""
        return edge_ends(np.unique(edge_keys(self.triangles))).T

    def plus(self, other: "Piece", hull: Convex | None = None) -> "Piece":
        both = joined([(self.vertices, self.triangles), (other.vertices, other.triangles)])
        piece = Piece(*both, np.vstack([self.inner, other.inner]))
        piece.__dict__["hull"] = hull or joint_hull(self, other)
        return piece

    def coarsened(self, cell: float) -> "Piece":
        """With one vertex for each cell of a grid. Thin things stay, as triangles of no area."""
        first, index = unique_rows(np.floor(self.vertices / cell))
        triangles = index[self.triangles]
        solid = uncollapsed(triangles)
        reached = np.zeros(len(first), bool)
        reached[triangles[solid]] = True
        triangles = triangles[solid | ~reached[triangles].all(axis=1)]
        triangles = triangles[unique_rows(np.sort(triangles, axis=1))[0]]
        return Piece(*compact(self.vertices[first], triangles), self.inner)

    def sketch(self, most: int) -> "Piece":
        """A stand-in of about `most` vertices, to try cuts on."""
        piece, cell = self, diagonal(self.vertices) / np.sqrt(most) / 2
        while len(piece.vertices) > most:
            piece, cell = piece.coarsened(cell), cell * 1.4
        return piece

    def cut(
        self, plane: np.ndarray, snap: float, solid: Winding | None = None
    ) -> "tuple[Piece, Piece] | None":
        """What is behind the plane and what is before it, or None if either is nothing.

        Vertices within `snap` count as on the plane. New inner corners need the `solid`.
        """
        heights = self.vertices @ plane[:3] + plane[3]
        signs = np.sign(heights) * (abs(heights) > snap)
        if signs.min() >= 0 or signs.max() <= 0:
            return None
        vertices, triangles, signs = _sliced(self.vertices, self.triangles, heights, signs)
        side = signs[triangles] @ np.ones(3)
        if len(lying := np.flatnonzero(side == 0)):  # these go with the solid behind them
            side[lying] = -area_vectors(vertices[triangles[lying]]) @ plane[:3]
        levels = self.inner @ plane[:3] + plane[3]
        behind, before = self.inner[levels < -snap], self.inner[levels > snap]
        if solid is not None:
            section = np.vstack(
                [crossings(self.hull.corners, plane), self.inner[abs(levels) <= snap]]
            )
            # Tested a little way in, since a cut along a face has solid on one side only.
            tested = section + 10 * snap * unit(self.hull.points.mean(axis=0) - section)
            tested -= np.outer(tested @ plane[:3] + plane[3], plane[:3])
            step = 3 * snap * plane[:3]
            behind = np.vstack([behind, section[solid.inside(tested - step)]])
            before = np.vstack([before, section[solid.inside(tested + step)]])
        return (
            Piece(*compact(vertices, triangles[side <= 0]), behind),
            Piece(*compact(vertices, triangles[side > 0]), before),
        )

    def islands(self, solid: Winding) -> "list[Piece]":
        """Its separate lumps. Patches of surface with solid between them are one lump."""
        from scipy.spatial.distance import cdist

        groups = loose_parts(self.triangles)
        if not 1 < len(groups) <= _MOST_ISLANDS:
            return [self]
        clouds = [self.vertices[np.unique(self.triangles[group])] for group in groups]
        clouds = [cloud[:: 1 + len(cloud) // 100] for cloud in clouds]
        pairs = [(a, b) for b in range(len(groups)) for a in range(b)]
        bridges = np.vstack([_bridge(clouds[a], clouds[b]) for a, b in pairs])
        label = np.arange(len(groups))
        for (a, b), inside in zip(pairs, solid.inside(bridges).reshape(-1, 3), strict=True):
            if inside.all():
                label[label == label[b]] = label[a]
        home = label[np.argmin([cdist(self.inner, c).min(axis=1) for c in clouds], axis=0)]
        lumps = []
        for name in np.unique(label):
            members = np.concatenate([groups[i] for i in np.flatnonzero(label == name)])
            surface = compact(self.vertices, self.triangles[members])
            lumps.append(Piece(*surface, self.inner[home == name]))
        return lumps


def joint_hull(a: Piece, b: Piece) -> Convex:
    return Convex(np.vstack([a.hull.points, b.hull.points]))


def crossings(corners: np.ndarray, plane: np.ndarray) -> np.ndarray:
    """Where triangles' edges pass through a plane."""
    start, end = corners.reshape(-1, 3), corners[:, (1, 2, 0)].reshape(-1, 3)
    a, b = start @ plane[:3] + plane[3], end @ plane[:3] + plane[3]
    through = a * b < 0
    points = start[through] + (end - start)[through] * (a[through] / (a - b)[through])[:, None]
    return points[unique_rows(points.round(9))[0]] if len(points) else points


def _sliced(
    vertices: np.ndarray, triangles: np.ndarray, heights: np.ndarray, signs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The same surface with no triangle on both sides of the plane, and its vertices' sides."""
    sides = signs[triangles]
    crossed = sides * sides[:, (1, 2, 0)] < 0
    hit = crossed[:, 0] | crossed[:, 1] | crossed[:, 2]
    whole, parted, crossed = triangles[~hit], triangles[hit], crossed[hit]
    start, end = parted[crossed], parted[:, (1, 2, 0)][crossed]
    count = len(vertices)
    keys, new = np.unique(np.minimum(start, end) * count + np.maximum(start, end), False, True)
    a, b = np.divmod(keys, count)
    share = heights[a] / (heights[a] - heights[b])
    points = vertices[a] + (vertices[b] - vertices[a]) * share[:, None]
    middles = np.full(parted.shape, -1)
    middles[crossed] = count + new

    # Turned so that edge a-b is crossed and b-c is not; c-a is too, unless c is on the plane.
    first = (crossed & ~crossed[:, (1, 2, 0)]).argmax(axis=1)
    turned = np.arange(len(parted))[:, None], (first[:, None] + (0, 1, 2)) % 3
    (a, b, c), (ab, _, ca) = parted[turned].T, middles[turned].T
    twice = ca >= 0
    fans = [(ab, b, c), (a, ab, np.where(twice, ca, c)), (ab[twice], c[twice], ca[twice])]
    triangles = np.concatenate([whole, *(np.array(fan).T for fan in fans)])
    return np.concatenate([vertices, points]), triangles, np.concatenate([signs, 0 * share])


def _bridge(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Three points across the narrowest gap, drawn a little inward and so off any surface."""
    from scipy.spatial.distance import cdist

    i, j = np.divmod(cdist(a, b).argmin(), len(b))
    start, end = 0.98 * a[i] + 0.02 * a.mean(axis=0), 0.98 * b[j] + 0.02 * b.mean(axis=0)
    return start + np.outer((0.3, 0.5, 0.7), end - start)
