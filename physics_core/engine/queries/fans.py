"""The shapes' trees again, with eight children to a node, so that a ray tries all eight at once."""

import numpy as np

from ..native.algebra import Record, Vec3, put, vec
from ..native.jit import inline, kernel
from ..native.lanes import WIDTH
from ..native.records import INT, aligned, record, wide
from .regrouping import area

# `nodes` are those of the binary tree. A child is another fan or, if negative, ~ a leaf's node.
FAN = record(lower=wide(3), upper=wide(3), children=wide(dtype=INT), nodes=wide(dtype=INT))

NOWHERE = Vec3(1e100, 1e100, 1e100)  # both bounds of a lane that has no child


def build(nodes: np.ndarray, roots: np.ndarray) -> np.ndarray:
    """The first fans are those of `roots`."""
    fans = aligned(len(nodes) // 2 + len(roots), FAN, np.empty)
    fans["nodes"][: len(roots), 0] = roots
    return fans[: _gather(fans, nodes, len(roots))]


@inline
def _area(node: Record) -> float:
    return area(vec(node.lower), vec(node.upper))


@kernel
def _gather(fans: np.ndarray, nodes: np.ndarray, count: int) -> int:
    """Each fan starts with one node, and opens the largest that it has until it is full."""
    done = 0
    while done < count:
        fan, size, done = fans[done], 1, done + 1
        while size < WIDTH:
            largest, most = -1, -1.0
            for k in range(size):
                if nodes[fan.nodes[k]].item < 0 and _area(nodes[fan.nodes[k]]) > most:
                    largest, most = k, _area(nodes[fan.nodes[k]])
            if largest < 0:
                break
            fan.nodes[largest] += 1
            fan.nodes[size], size = nodes[fan.nodes[largest]].end, size + 1
        for k in range(WIDTH):
            node = nodes[fan.nodes[k if k < size else 0]]
            put(fan.lower[:, k], vec(node.lower) if k < size else NOWHERE)
            put(fan.upper[:, k], vec(node.upper) if k < size else NOWHERE)
            fan.children[k] = ~fan.nodes[k]
            if k < size and node.item < 0:
                fans[count].nodes[0], fan.children[k], count = fan.nodes[k], count, count + 1
    return count
