"""Finds the pairs of bodies whose bounds overlap."""

import numpy as np

from ..layout import ASLEEP
from ..native.algebra import vec
from ..native.jit import kernel
from ..native.records import at_least
from . import tree
from .tree import overlaps

REBUILD_EVERY = 16  # searches; between those the tree is only refitted


def key(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Pairs are kept in the order of this, so that no result depends on the shape of a tree."""
    return np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b)


def ends(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return keys >> 32, keys & 0xFFFFFFFF


@kernel
def _search(nodes: np.ndarray, rebounded: np.ndarray, found: np.ndarray) -> int:
    """Finds the pairs of rebounded leaves, and returns their number, even if they did not fit."""
    count = 0
    for own in range(len(nodes)):
        leaf = nodes[own]
        if leaf.item < 0 or not rebounded[leaf.item]:
            continue
        lower, upper, n = vec(leaf.lower), vec(leaf.upper), 0
        while n < len(nodes):
            node = nodes[n]
            if not overlaps(node, lower, upper):
                n = node.end
                continue
            if node.item >= 0 and (n > own or not rebounded[node.item]):
                if count < len(found):
                    found[count] = leaf.item << 32 | node.item
                count += 1
            n += 1
    return count


class BroadPhase:
    """Holds nothing that a result depends on: its tree only makes the search quick."""

    def __init__(self, bodies: np.ndarray) -> None:
        self.excluded = np.zeros(0, np.int64)  # the sorted keys of pairs that must not collide
        self.tangled = self.excluded  # and of those that must not until they have parted
        self._layers, self._masks = bodies["layers"].copy(), bodies["mask"].copy()
        self._searches = 0
        self._found = np.zeros(0, np.int64)

    def search(self, bodies: np.ndarray) -> np.ndarray:
        """The keys of all pairs that have a rebounded body and can collide, in no order."""
        if self._searches % REBUILD_EVERY == 0:
            self._tree = tree.build(bodies["lower"], bodies["upper"])
        else:
            tree.move_leaves(self._tree, bodies["lower"], bodies["upper"])
        self._searches += 1
        rebounded = bodies["rebounded"].copy()
        while (count := _search(self._tree, rebounded, self._found)) > len(self._found):
            self._found = at_least(count, self._found)

        (a, b), dynamic = ends(self._found[:count]), bodies["motion"] >= ASLEEP
        wanted = dynamic[a] | dynamic[b]
        for own, other in (a, b), (b, a):
            wanted &= self._layers[own] & self._masks[other] != 0
        return without(without(key(a, b)[wanted], self.excluded), self.tangled)

    def update(self, bodies: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """The sorted keys of all pairs, given those that there were before bodies rebounded."""
        rebounded = bodies["rebounded"].copy()
        if not rebounded.any():
            return keys
        a, b = ends(keys)
        keys = np.concatenate([keys[~(rebounded[a] | rebounded[b])], self.search(bodies)])
        bodies["rebounded"] = False
        keys.sort()
        return keys


def without(keys: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
    """The keys that are not among the sorted `unwanted`."""
    if not len(unwanted):
        return keys
    return keys[unwanted.take(np.searchsorted(unwanted, keys), mode="clip") != keys]
