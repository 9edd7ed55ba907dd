"""Sweeps a shape through the bodies, or finds what is near one that stands still."""

import numpy as np
from numpy.typing import ArrayLike

from ..collision.convex import place
from ..layout import Shapes
from ..native.algebra import (
    ZERO,
    Quat,
    Record,
    Vec3,
    compose,
    conjugate,
    each_abs,
    each_max,
    length,
    quat,
    rotate,
    turned_extent,
    unit,
    vec,
)
from ..native.jit import function, inline, kernel
from .search import HIT, SEARCH, TOUCH, begin, entry, meet, reciprocal


@inline
def _half(box: Record) -> Vec3:
    return (vec(box.upper) - vec(box.lower)) * 0.5


@function
def _least_distance(box: Record, own: Record, offset: Vec3, turn: Quat, heading: Vec3) -> float:
    """Of any hit between what is in `box` and what is in `own`, which has this pose."""
    middle = offset + rotate(turn, vec(own.lower) + _half(own))
    half = turned_extent(turn, _half(own)) + Vec3(TOUCH, TOUCH, TOUCH)
    if heading != ZERO:
        return entry(box, middle, half, reciprocal(heading))
    apart = each_abs(vec(box.lower) + _half(box) - middle) - _half(box) - half
    return length(each_max(apart, ZERO)) or -np.inf


@function
def _probe_body(
    search: Record,
    hits: np.ndarray,
    shapes: Shapes,
    probe: Shapes,
    root: int,
    rotation: Quat,
    target: Record,
    body: int,
) -> None:
    stack, bounds, turn = search.stack, search.bounds, quat(target.rotation)
    origin, into = vec(target.origin) - vec(search.start), conjugate(turn)
    offset, heading = rotate(into, -origin), rotate(into, vec(search.heading))
    relative, depth = compose(into, rotation), 1
    stack[0, 0], stack[0, 1], bounds[0] = target.node, root, -np.inf
    while depth:
        depth -= 1
        i, j = stack[depth, 0], stack[depth, 1]
        box, own = shapes.nodes[i], probe.nodes[j]
        if bounds[depth] >= search.limit:
            continue
        if box.item >= 0 and own.item >= 0:
            place(search.part, shapes, box, origin, turn, 0.0)
            place(search.probe, probe, own, ZERO, rotation, 0.0)
            meet(search, hits, probe.edges, body)
            continue

        # Split the larger, and leave the nearer child on top.
        if own.item >= 0 or (box.item < 0 and length(_half(box)) > length(_half(own))):
            first, second = (i + 1, j + 0), (shapes.nodes[i + 1].end + 0, j + 0)
        else:
            first, second = (i + 0, j + 1), (i + 0, probe.nodes[j + 1].end + 0)
        for k, (i, j) in enumerate((first, second)):
            bound = _least_distance(shapes.nodes[i], probe.nodes[j], offset, relative, heading)
            slot = depth + k
            if k and bound > bounds[depth]:
                stack[slot, 0], stack[slot, 1] = stack[depth, 0], stack[depth, 1]
                bounds[slot], slot = bounds[depth], depth
            stack[slot, 0], stack[slot, 1], bounds[slot] = i, j, bound
        depth += 2


@kernel
def sweep(
    searches: np.ndarray,
    hits: np.ndarray,
    tree: np.ndarray,
    targets: np.ndarray,
    shapes: Shapes,
    probe: Shapes,
    within: float,
    starts: np.ndarray,
    ends: np.ndarray,
    rotations: np.ndarray,
) -> None:
    """`probe` holds one shape, and its edges follow a copy of those of `shapes`."""
    search, root = searches[0], np.int32(0)
    for query in range(len(starts)):
        start, rotation = vec(starts[query]), quat(rotations[query])
        path, n = vec(ends[query]) - start, 0
        begin(search, query, start, unit(path), length(path) + within)
        while n < len(tree):
            node = tree[n]
            bound = _least_distance(node, probe.nodes[root], start, rotation, unit(path))
            reached = bound < search.limit
            if reached and node.item >= 0 and targets[node.item].seen:
                target = targets[node.item]
                _probe_body(search, hits, shapes, probe, root, rotation, target, node.item)
            n = n + 1 if reached else node.end


@kernel
def _measure(
    searches: np.ndarray, hits: np.ndarray, shapes: Shapes, pairs: np.ndarray, gaps: np.ndarray
) -> None:
    search = searches[0]
    for i in range(len(pairs)):
        a, b = pairs[i, 0], pairs[i, 1]
        begin(search, i, vec(b.origin), ZERO, gaps[i])
        _probe_body(search, hits, shapes, shapes, b.node, quat(b.rotation), a, np.int32(0))
        gaps[i] = search.limit


def gaps_between(shapes: Shapes, pairs: np.ndarray, within: ArrayLike) -> np.ndarray:
    """The gap in each row of two TARGETs, or `within` if that is less. A plane must come first."""
    search, gaps = np.zeros(1, SEARCH), np.full(len(pairs), within, float)
    search["only_first"] = True
    _measure(search, np.empty(1, HIT), shapes, pairs, gaps)
    return gaps


def nearest_between(shapes: Shapes, pairs: np.ndarray, within: ArrayLike) -> np.ndarray:
    """The same as a HIT on the first of the two, for each row whose gap is under `within`."""
    search, hits = np.zeros(1, SEARCH), np.zeros(len(pairs) + 1, HIT)
    search["only_first"] = True
    _measure(search, hits, shapes, pairs, np.full(len(pairs), within, float))
    return hits[: search["count"][0]]
