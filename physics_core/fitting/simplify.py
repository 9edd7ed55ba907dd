"""Fewer triangles, by collapsing edges in batches. The mesh may be open or non-manifold."""

import numpy as np

from ..geometry.sampling import edge_squares, unit
from ..geometry.topology import area_vectors, edge_ends, edge_keys, leaders, neighbors, uncollapsed

_UPPER = np.triu_indices(4)
_TWICE = np.where(_UPPER[0] == _UPPER[1], 1.0, 2.0)
_LEAST_ALIGNMENT = 0.3  # the cosine of the most that a collapse may turn a triangle
_PATIENCE = 5  # rounds in a row that remove next to nothing


def simplified(
    vertices: np.ndarray, triangles: np.ndarray, labels: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """The triangles left, on the same vertices, and the index that each had.

    A vertex moves onto a neighbor if that lies within the tolerance of all the planes that either
    stands for (Garland and Heckbert's quadrics, whose sum bounds the worst). Open edges and the
    borders between labels have planes of their own, so they stay in place too.
    """
    points = (vertices - vertices.mean(axis=0)) / tolerance
    whole = np.c_[points, np.ones(len(points))]
    powers = whole[:, _UPPER[0]] * whole[:, _UPPER[1]] * _TWICE
    quadrics = _quadrics(points, triangles, labels)
    kept, rng, idle = np.arange(len(triangles)), np.random.default_rng(0), 0
    while idle < _PATIENCE:
        edges = edge_ends(_distinct(edge_keys(triangles)))
        movers, targets = _offers(edges, quadrics, powers, rng)
        target = np.arange(len(points))
        target[movers] = targets
        _keep_apart(target, edges, rng)
        _refuse_harm(target, points, triangles, edges)
        movers = np.flatnonzero(target != np.arange(len(points)))
        np.add.at(quadrics, target[movers], quadrics[movers])
        triangles = target[triangles]
        alive = uncollapsed(triangles)
        triangles, kept = triangles[alive], kept[alive]
        idle = 0 if len(movers) > len(triangles) / 200 else idle + 1
    return triangles, kept


def _distinct(keys: np.ndarray) -> np.ndarray:
    keys = np.sort(keys, axis=None)
    return keys[np.diff(keys, prepend=-1) != 0]


def _quadrics(points: np.ndarray, triangles: np.ndarray, labels: np.ndarray) -> np.ndarray:
    normals = unit(area_vectors(points[triangles]))
    across = neighbors(triangles)
    # A fold counts as a border, since the planes of a knife's two sides do not hold its edge.
    folded = np.einsum("ik,ijk->ij", normals, normals[across]) < -0.5
    face, corner = np.nonzero((across < 0) | (labels[across] != labels[:, None]) | folded)
    ends = np.c_[triangles[face, corner], triangles[face, (corner + 1) % 3]]
    fences = unit(np.cross(points[ends[:, 1]] - points[ends[:, 0]], normals[face]))
    quadrics = np.zeros((len(points), 10))
    for members, facing in (triangles, normals), (ends, fences):
        planes = np.c_[facing, -np.einsum("ij,ij->i", facing, points[members[:, 0]])]
        for k, (i, j) in enumerate(zip(*_UPPER, strict=True)):
            terms = (planes[:, i] * planes[:, j]).repeat(members.shape[1])
            quadrics[:, k] += np.bincount(members.ravel(), terms, len(points))
    # So does the tip of a spike or of a sliver, which may be far from where its planes are near.
    lengths = np.sqrt(edge_squares(points[triangles]))
    a, b, c = lengths.T, lengths.T[(2, 0, 1),], lengths.T[(1, 2, 0),]
    angles = np.arccos(((a * a + b * b - c * c) / (2 * a * b)).clip(-1, 1))
    tips = np.bincount(triangles.T.ravel(), angles.ravel(), len(points)) < 1.5
    for axis in np.eye(3):
        planes = np.c_[np.tile(axis, (int(tips.sum()), 1)), -points[tips] @ axis]
        quadrics[tips] += planes[:, _UPPER[0]] * planes[:, _UPPER[1]]
    return quadrics


def _offers(
    edges: np.ndarray, quadrics: np.ndarray, powers: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Collapses within the tolerance, shuffled, so that one refused is not offered for ever."""
    movers, targets = np.vstack([edges, edges[:, ::-1]]).T
    costs = np.einsum("ij,ij->i", quadrics, powers)[targets]
    for start in range(0, len(costs), 200_000):
        rows = slice(start, start + 200_000)
        costs[rows] += np.einsum("ij,ij->i", quadrics[movers[rows]], powers[targets[rows]])
    cheap = np.flatnonzero(costs <= 1)
    luck = costs[cheap] + rng.random(len(cheap)) / 4
    least = np.full(len(quadrics), np.inf)
    np.minimum.at(least, movers[cheap], luck)
    chosen = cheap[luck == least[movers[cheap]]]
    return movers[chosen], targets[chosen]


def _keep_apart(target: np.ndarray, edges: np.ndarray, rng: np.random.Generator) -> None:
    """Leaves no two neighbors both moving, so that each collapse can be judged alone."""
    home, rank = np.arange(len(target)), rng.permutation(len(target))
    losers = leaders(edges[(target != home)[edges].all(axis=1)], rank) != home
    target[losers] = home[losers]


def _refuse_harm(
    target: np.ndarray, points: np.ndarray, triangles: np.ndarray, edges: np.ndarray
) -> None:
    """Takes back collapses that would turn a triangle over, pinch the surface or remove a piece."""
    moving = target != np.arange(len(target))
    before = triangles[moving[triangles].any(axis=1)]
    after, mover = target[before], before[moving[before]]
    alive = uncollapsed(after)
    old, new = unit(area_vectors(points[before[alive]])), area_vectors(points[after[alive]])
    least = _LEAST_ALIGNMENT * np.linalg.norm(new, axis=1)
    least += 1e-6 * edge_squares(points[after[alive]]).max(axis=1)
    harmful = np.bincount(mover[alive], minlength=len(target)) == 0
    harmful[mover[alive][(old * new).sum(axis=1) <= least]] = True

    # Each triangle that goes makes one of the mover's edges fall on another. No more may do so.
    touched = moving[edges].any(axis=1)
    ends, owner = target[edges[touched]], edges[touched][moving[edges[touched]]]
    keys = ends.min(axis=1) << 32 | ends.max(axis=1)
    still = edges[~touched] @ (1 << 32, 1)
    doubled = np.r_[still, -1][np.searchsorted(still, keys)] == keys
    going = np.bincount(mover[~alive], minlength=len(target))
    harmful |= np.bincount(owner[doubled], minlength=len(target)) != going
    fresh = np.flatnonzero(~doubled & ~harmful[owner])
    fresh = fresh[np.argsort(keys[fresh])]
    harmful[owner[fresh[1:][np.diff(keys[fresh]) == 0]]] = True
    target[harmful] = np.flatnonzero(harmful)
