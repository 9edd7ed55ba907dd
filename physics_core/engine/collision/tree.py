"""Trees of bounds, for the bodies of a world and for the parts and triangles of a shape."""

import numpy as np

from ..layout import NODE
from ..native.algebra import Record, Vec3, each_max, each_min, put, vec
from ..native.jit import inline, kernel

_BITS = 21


def build(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """A tree whose items are the indices of these boxes, split by the Morton codes of centers."""
    centers = (lower + upper) / 2
    if len(centers) > 100:  # or one body that falls for ever would put all the rest in one cell
        low, high = np.quantile(centers[:: len(centers) // 1000 + 1], (0.02, 0.98), axis=0)
        centers = centers.clip(low - (high - low).max(), high + (high - low).max())
    centers -= centers.min(axis=0)
    cells = (centers * ((2**_BITS - 1) / (centers.max() or 1))).astype(np.int64)
    for shift, mask in (
        (32, 0x1F00000000FFFF),
        (16, 0x1F0000FF0000FF),
        (8, 0x100F00F00F00F00F),
        (4, 0x10C30C30C30C30C3),
        (2, 0x1249249249249249),
    ):
        cells = (cells | cells << shift) & mask
    codes = cells[:, 0] | cells[:, 1] << 1 | cells[:, 2] << 2
    order = np.argsort(codes, kind="stable")
    nodes = np.zeros(2 * len(order) - 1, NODE)
    _split(nodes, codes[order], order)
    move_leaves(nodes, lower, upper)
    return nodes


def move_leaves(nodes: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> None:
    _set_leaves(nodes, np.hstack([lower, upper]))
    refit(nodes)


@kernel
def _split(nodes: np.ndarray, codes: np.ndarray, order: np.ndarray) -> None:
    # Until its turn comes, a node's item is its first leaf, and its size gives their number.
    nodes[0].end = len(nodes)
    for i in range(len(nodes)):
        node = nodes[i]
        first, count = node.item, (node.end - i + 1) // 2
        node.triangle = -1
        if count == 1:
            node.item = order[first]
            continue
        low, high = first + 0, first + count - 1
        differ = codes[low] ^ codes[high]
        if differ == 0:
            high = first + count // 2
        while differ and high - low > 1:
            middle = (low + high) // 2
            if codes[middle] ^ codes[first] < codes[middle] ^ codes[first] ^ differ:
                low = middle
            else:
                high = middle
        right = i + 2 * (high - first)
        nodes[i + 1].item, nodes[i + 1].end = first, right
        nodes[right].item, nodes[right].end = high, node.end
        node.item = -1


@kernel
def _set_leaves(nodes: np.ndarray, boxes: np.ndarray) -> None:
    for node in nodes:
        if node.item >= 0:
            put(node.lower, vec(boxes[node.item]))
            put(node.upper, vec(boxes[node.item, 3:]))


@kernel
def refit(nodes: np.ndarray) -> None:
    """Makes the inner nodes fit the leaves. The tree may be a slice of a longer table."""
    first = nodes[0].end - len(nodes)
    for i in range(len(nodes) - 1, -1, -1):
        node = nodes[i]
        if node.item < 0:
            left = nodes[i + 1]
            right = nodes[left.end - first]
            put(node.lower, each_min(vec(left.lower), vec(right.lower)))
            put(node.upper, each_max(vec(left.upper), vec(right.upper)))


@inline
def overlaps(box: Record, lower: Vec3, upper: Vec3) -> bool:
    apart = each_max(vec(box.lower) - upper, lower - vec(box.upper))
    return max(apart.x, apart.y, apart.z) <= 0.0
