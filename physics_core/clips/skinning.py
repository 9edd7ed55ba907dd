"""Fits rigid bones and skin weights to a mesh animation.

It is least squares by turns, on the weights, the bones and the rest pose, after Le and Deng's
smooth skinning decomposition. Vertices that fit worst count for more in each round.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from ..geometry import quaternions
from .moves import continuous

INFLUENCES = 4  # as many as every engine plays
ROUNDS = 30
MAX_SAMPLES, MAX_FRAMES = 1500, 120  # that the rounds look at
BLOCK = 2000  # vertices that are weighted at once


class Fit(NamedTuple):
    rest: np.ndarray  # [vertex, 3]
    bones: np.ndarray  # [vertex, influence]
    weights: np.ndarray
    pivots: np.ndarray  # [bone, 3]
    positions: np.ndarray  # [frame, bone, 3], of the pivots
    rotations: np.ndarray
    error: float  # the farthest that any vertex is, on any frame, from where it should be


def fit_bones(paths: np.ndarray, budget: int) -> Fit:
    """`paths` are [frame, vertex, 3]."""
    centers = paths.mean(axis=1, dtype=float)
    keys = np.linspace(0, len(paths) - 1, min(len(paths), MAX_FRAMES)).round().astype(int)
    order = _farthest_first(paths[keys[:: len(keys) // 6 + 1]], max(MAX_SAMPLES, 8 * budget))
    samples = paths[:, order] - centers[:, None]
    shown, rest = samples[keys], samples[0]

    weights = _clusters(shown, max(min(budget, len(order) // 3), 1))
    matrices = np.zeros((len(keys), weights.shape[1], 3, 4))
    matrices[..., :3], heed = np.eye(3), np.ones(len(order))
    for turn in range(ROUNDS):
        _fit_matrices(matrices, shown, rest, weights, heed, 2)
        if turn > 2:
            rest = _fit_rest(matrices, shown, rest, weights)
        weights = _fit_weights(matrices, shown, rest)
        if turn > ROUNDS // 3:
            errors = _errors(matrices, shown, rest, weights)
            heed = (heed * (errors / (errors.mean() + 1e-12)) ** 0.7).clip(0.05, 50)
    if len(keys) < len(paths):
        matrices = matrices[np.searchsorted(keys, np.arange(len(paths)))]
    _fit_matrices(matrices, samples, rest, weights, heed, 8)
    return _spread(paths, centers, order, matrices, rest, weights)


def _spread(
    paths: np.ndarray,
    centers: np.ndarray,
    order: np.ndarray,
    matrices: np.ndarray,
    known: np.ndarray,
    known_weights: np.ndarray,
) -> Fit:
    """From the samples to every vertex."""
    from scipy.spatial import cKDTree

    used = known_weights.any(axis=0)
    matrices, known_weights = matrices[:, used], known_weights[:, used]
    start = paths[0] - centers[0]
    nearest = cKDTree(start[order]).query(start)[1]
    rest, count = start + (known - start[order])[nearest], min(INFLUENCES, int(used.sum()))
    bones, weights, error = np.zeros((len(rest), count), int), np.zeros((len(rest), count)), 0.0
    for first in range(0, len(rest), BLOCK):
        rows = slice(first, first + BLOCK)
        shown = paths[:, rows] - centers[:, None]
        own = _fit_weights(matrices, shown, rest[rows])
        rest[rows] = _fit_rest(matrices, shown, rest[rows], own)
        error = max(error, float(_errors(matrices, shown, rest[rows], own).max()))
        bones[rows] = np.argsort(-own, axis=1)[:, :count]
        weights[rows] = np.take_along_axis(own, bones[rows], axis=1)
    pivots = known_weights.T @ known / known_weights.sum(axis=0)[:, None]
    positions = np.einsum("fbij,bj->fbi", matrices, _whole(pivots)) + centers[:, None]
    rotations = continuous(quaternions.from_matrix(matrices[..., :3]))
    return Fit(rest + centers[0], bones, weights, pivots + centers[0], positions, rotations, error)


def _whole(points: np.ndarray) -> np.ndarray:
    return np.c_[points, np.ones(len(points))]


def _farthest_first(paths: np.ndarray, count: int) -> np.ndarray:
    """Vertices whose first few, however few, are spread over all the mesh."""
    rows = (paths - paths[:, :1]).swapaxes(0, 1).reshape(paths.shape[1], -1).astype(float)
    squares, order, gaps = (rows**2).sum(axis=1), [0], np.full(len(rows), np.inf)
    while len(order) < min(count, len(rows)):
        gaps = np.minimum(gaps, squares + squares[order[-1]] - 2 * rows @ rows[order[-1]])
        gaps[order[-1]] = -1
        order.append(int(gaps.argmax()))
    return np.array(order)


def _clusters(paths: np.ndarray, count: int) -> np.ndarray:
    """Weights that give each vertex to one bone, by k-means on their paths."""
    rows = paths.swapaxes(0, 1).reshape(paths.shape[1], -1)
    means = rows[:count]
    for _ in range(8):
        weights = np.eye(count)[((means**2).sum(axis=1) - 2 * rows @ means.T).argmin(axis=1)]
        means = (weights.T @ rows + 1e-9 * means) / (weights.sum(axis=0)[:, None] + 1e-9)
    return weights


def _moments(paths: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return (paths.swapaxes(1, 2).reshape(-1, paths.shape[1]) @ columns).reshape(len(paths), 3, -1)


def _fit_matrices(
    matrices: np.ndarray,
    paths: np.ndarray,
    rest: np.ndarray,
    weights: np.ndarray,
    heed: np.ndarray,
    sweeps: int,
) -> None:
    """Each bone in turn takes the rigid motion that best makes up what the others leave."""
    columns = (weights[:, :, None] * _whole(rest)[:, None]).reshape(len(rest), -1)
    heeded = columns * heed[:, None]
    products, wanted = columns.T @ heeded, _moments(paths, heeded)
    flat = matrices.swapaxes(1, 2).reshape(len(paths), 3, -1)
    for bone in np.tile(np.flatnonzero(weights.any(axis=0)), sweeps):
        at = slice(4 * bone, 4 * bone + 4)
        own = products[at, at]
        left = wanted[..., at] - flat @ products[:, at] + flat[..., at] @ own
        middle = own[3, :3] / own[3, 3]
        spread = left[..., :3] - left[..., 3:] * middle
        # A trace of its last rotation settles a bone whose vertices lie on a line.
        u, _, v = np.linalg.svd(spread + 1e-6 * np.trace(own[:3, :3]) * flat[..., at][..., :3])
        u[..., 2] *= np.linalg.det(u @ v)[:, None]
        turn = u @ v
        flat[..., at] = np.dstack([turn, left[..., 3] / own[3, 3] - turn @ middle])
        matrices[:, bone] = flat[..., at]


def _blended(matrices: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[vertex, frame × axis, 4]"""
    flat = matrices.swapaxes(0, 1).reshape(weights.shape[1], -1)
    return (weights @ flat).reshape(len(weights), -1, 4)


def _misses(blended: np.ndarray, paths: np.ndarray, rest: np.ndarray) -> np.ndarray:
    return paths.swapaxes(0, 1).reshape(len(rest), -1, 1) - blended @ _whole(rest)[..., None]


def _errors(
    matrices: np.ndarray, paths: np.ndarray, rest: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    misses = _misses(_blended(matrices, weights), paths, rest).reshape(len(rest), -1, 3)
    return np.linalg.norm(misses, axis=2).max(axis=1)


def _fit_rest(
    matrices: np.ndarray, paths: np.ndarray, rest: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    blended = _blended(matrices, weights)
    across = blended[..., :3].swapaxes(1, 2)
    normal = across @ blended[..., :3] + 0.05 * len(paths) * np.eye(3)
    return rest + np.linalg.solve(normal, across @ _misses(blended, paths, rest))[..., 0]


def _fit_weights(matrices: np.ndarray, paths: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """[vertex, bone]: a few for each, none negative, that add up to one."""
    count, whole, rows = matrices.shape[1], _whole(rest), np.arange(len(rest))[:, None]
    flat = matrices.swapaxes(1, 2).reshape(-1, 4 * count)
    blocks = (flat.T @ flat).reshape(count, 4, count, 4)
    toward = (paths.swapaxes(0, 1).reshape(len(rest), -1) @ flat).reshape(len(rest), count, 4)
    toward = (toward * whole[:, None]).sum(axis=2) - (paths**2).sum(axis=(0, 2))[:, None] / 2

    def products(bones: np.ndarray) -> np.ndarray:
        """Of the miss that one bone alone makes of each vertex, with that of every other."""
        each = np.einsum("vi,vicj,vj->vc", whole, blocks[bones], whole, optimize=True)
        return each - toward - toward[rows, bones[:, None]]

    alone = np.einsum("vi,bibj,vj->vb", whole, blocks, whole) - 2 * toward
    chosen, shares = alone.argmin(axis=1)[:, None], np.ones((len(rest), 1))
    table = products(chosen[:, 0])[:, None]
    for _ in range(min(INFLUENCES + 1, count - 1)):
        if chosen.shape[1] == INFLUENCES:  # the least of them makes way for a better
            kept = np.argsort(-shares, axis=1)[:, :-1]
            chosen, table = chosen[rows, kept], table[rows, kept]
            shares = _best_shares(np.take_along_axis(table, chosen[:, None], axis=2))
        mixed = (shares[..., None] * table).sum(axis=1)
        now = (mixed[rows, chosen] * shares).sum(axis=1, keepdims=True)
        gains = (now - mixed).clip(0) ** 2 / (now - 2 * mixed + alone).clip(1e-30)
        gains[rows, chosen] = -1
        chosen = np.c_[chosen, gains.argmax(axis=1)]
        table = np.concatenate([table, products(chosen[:, -1])[:, None]], axis=1)
        shares = _best_shares(np.take_along_axis(table, chosen[:, None], axis=2))
    weights = np.zeros((len(rest), count))
    weights[rows, chosen] = np.where(shares < 1e-3, 0, shares)
    return weights / weights.sum(axis=1, keepdims=True)


def _best_shares(products: np.ndarray) -> np.ndarray:
    """The shares that make the least of these quadratic forms, by trying each subset."""
    size = products.shape[1]
    scale = abs(np.einsum("vii->v", products))[:, None, None] + 1e-20
    products = products / scale + 1e-7 * np.eye(size)
    best, least = np.eye(size)[np.zeros(len(products), int)], np.full(len(products), np.inf)
    open_ = np.arange(len(products))
    for subset in (np.array(s) for n in range(size, 0, -1) for s in combinations(range(size), n)):
        own = products[np.ix_(open_, subset, subset)]
        shares = np.linalg.solve(own, np.ones((*own.shape[:2], 1)))[..., 0]
        totals = shares.sum(axis=1)
        better = (shares > 0).all(axis=1) & (totals * least[open_] > 1)
        rows = open_[better]
        best[rows], least[rows] = 0, 1 / totals[better]
        best[np.ix_(rows, subset)] = shares[better] / totals[better, None]
        if len(subset) == size:  # where none of them is negative, no subset does better
            open_ = open_[~better]
    return best
