"""Builds a shape's tree again by the surface area heuristic (Wald, 2007).

That takes longer than the engine's way, and pays only for many rays.
"""

import numpy as np

from ..layout import NODE
from ..native.algebra import Record, Vec3, dot, each_max, each_min, put, vec
from ..native.jit import function, inline, kernel
from ..native.records import as_bytes

BINS = 12
LEAST_SHARE = 1 / 8  # of a node's leaves, on each side: this bounds the depth

FAR = Vec3(np.inf, np.inf, np.inf)


def regrouped(nodes: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """A copy of the table, in which the same leaves hang under each root."""
    table = as_bytes(nodes).copy().view(NODE).reshape(-1)
    for root in roots[nodes["end"][roots] - roots > 2 * BINS]:
        leaves = root + np.flatnonzero(nodes["item"][root : nodes["end"][root]] >= 0)
        table["item"][root] = 0
        _split(table, root, nodes, leaves, np.zeros(2 * BINS, NODE))
    return table


@inline
def area(lower: Vec3, upper: Vec3) -> float:
    size = upper - lower
    return dot(size, Vec3(size.y, size.z, size.x))


@inline
def _grow(box: Record, other: Record) -> None:
    put(box.lower, each_min(vec(box.lower), vec(other.lower)))
    put(box.upper, each_max(vec(box.upper), vec(other.upper)))


@inline
def _empty(box: Record) -> None:
    put(box.lower, FAR)
    put(box.upper, -FAR)


@inline
def _bin(leaf: Record, node: Record, axis: int) -> int:
    along = (leaf.lower[axis] + leaf.upper[axis]) / 2 - node.lower[axis]
    return min(int(BINS * along / (node.upper[axis] - node.lower[axis] + 1e-300)), BINS - 1)


@function
def _cheapest(node: Record, old: np.ndarray, leaves: np.ndarray, bins: np.ndarray) -> tuple:
    """The axis to cut across, and the first bin on its far side. A bin's item counts its leaves."""
    best, cost, count = (0, 0), np.inf, len(leaves)
    for axis in range(3):
        for box in bins:
            _empty(box)
            box.item = 0
        for leaf in leaves:
            box = bins[_bin(old[leaf], node, axis)]
            _grow(box, old[leaf])
            box.item += 1
        for k in range(BINS - 1, 0, -1):  # the second half gathers each bin and those beyond it
            _grow(bins[BINS + k - 1], bins[BINS + k])
            _grow(bins[BINS + k - 1], bins[k])
        for k in range(1, BINS):
            near, far = bins[0], bins[BINS + k - 1]
            if min(near.item, count - near.item) >= LEAST_SHARE * count:
                total = near.item * area(vec(near.lower), vec(near.upper))
                total += (count - near.item) * area(vec(far.lower), vec(far.upper))
                if total < cost:
                    best, cost = (axis, k), total
            _grow(near, bins[k])
            near.item += bins[k].item
    return best


@kernel
def _split(
    table: np.ndarray, root: int, old: np.ndarray, leaves: np.ndarray, bins: np.ndarray
) -> None:
    # Until its turn comes, a node's item is its first leaf, as in `tree`.
    for i in range(root, table[root].end):
        node = table[i]
        first, own = node.item, leaves[node.item : node.item + (node.end - i + 1) // 2]
        _empty(node)
        for leaf in own:
            _grow(node, old[leaf])
        if len(own) == 1:
            node.item, node.triangle = old[own[0]].item, old[own[0]].triangle
            continue
        (axis, cut), near = _cheapest(node, old, own, bins) if len(own) > 2 else (0, 0), 0
        for k in range(len(own)):
            if _bin(old[own[k]], node, axis) < cut:
                own[k], own[near], near = own[near], own[k], near + 1
        near = near or len(own) // 2
        table[i + 1].item, table[i + 1].end = first, i + 2 * near
        table[i + 2 * near].item, table[i + 2 * near].end = first + near, node.end
        node.item = -1
