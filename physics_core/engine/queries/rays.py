"""Traces rays through the trees of the bodies and of their shapes."""

import numpy as np

from ..collision.convex import place
from ..layout import TRIANGLE, Shapes
from ..native.algebra import Record, Vec3, conjugate, cross, dot, length, quat, rotate, unit, vec
from ..native.jit import function, inline, kernel
from ..native.lanes import WIDTH, load, store
from .search import TOUCH, begin, crossing, entry, meet, note, reciprocal

SEAM = 1e-10  # of a triangle: each is this much larger, so that no ray slips between two
THIN = Vec3(TOUCH, TOUCH, TOUCH)


@inline
def _pierce(shapes: Shapes, facet: Record, start: Vec3, heading: Vec3) -> tuple[float, Vec3]:
    """The distance to a triangle, and its normal of any length (Möller and Trumbore, 1997)."""
    first = vec(shapes.vertices[facet.corners[0]].position)
    u = vec(shapes.vertices[facet.corners[1]].position) - first
    v = vec(shapes.vertices[facet.corners[2]].position) - first
    normal, offset = cross(u, v), first - start
    scale, across = 1.0 / dot(normal, heading), cross(offset, heading)
    of_u, of_v, distance = dot(across, v) * scale, -dot(across, u) * scale, dot(offset, normal)
    within = of_u > -SEAM and of_v > -SEAM and of_u + of_v < 1.0 + SEAM
    return distance * scale if within and distance * scale >= 0.0 else np.inf, normal


@inline
def _open(search: Record, fan: Record, first: int, start: Vec3, inverse: Vec3) -> int:
    """Stacks the children that the ray reaches, the nearest on top. Returns the new depth."""
    stack, bounds, depth = search.stack, search.bounds, first
    lower, upper = Vec3(*load(fan.lower)), Vec3(*load(fan.upper))
    store(search.lanes, crossing(lower - (start + THIN), upper - (start - THIN), inverse))
    for k in range(WIDTH):  # with no branch, which could not be foreseen
        stack[np.uint32(depth), 0], bounds[np.uint32(depth)] = fan.children[k], search.lanes[k]
        depth += search.lanes[k] < search.limit
    for k in range(first + 1, depth):
        child, bound = stack[k, 0], bounds[k]
        while k > first and bounds[k - 1] < bound:
            stack[k, 0], bounds[k], k = stack[k - 1, 0], bounds[k - 1], k - 1
        stack[k, 0], bounds[k] = child, bound
    return depth


@function
def _trace_body(
    search: Record, hits: np.ndarray, shapes: Shapes, fans: np.ndarray, target: Record, body: int
) -> None:
    origin, turn = vec(target.origin) - vec(search.start), quat(target.rotation)
    start, heading = rotate(conjugate(turn), -origin), rotate(conjugate(turn), vec(search.heading))
    inverse, depth = reciprocal(heading), 1
    search.stack[0, 0], search.bounds[0] = target.fan, 0.0
    while depth:
        depth -= 1
        child = search.stack[np.uint32(depth), 0]
        if search.bounds[np.uint32(depth)] >= search.limit:
            continue
        if child >= 0:
            depth = _open(search, fans[np.uint32(child)], depth, start, inverse)
            continue
        leaf = shapes.nodes[np.uint32(~child)]
        part = shapes.parts[leaf.item]
        if part.kind != TRIANGLE or part.radius:
            place(search.part, shapes, leaf, origin, turn, 0.0)
            meet(search, hits, shapes.edges, body)
            continue
        facet = shapes.facets[leaf.triangle]
        distance, normal = _pierce(shapes, facet, start, heading)
        backface = dot(normal, heading) > 0.0
        if distance < search.limit and (part.two_sided or not backface):
            normal = rotate(turn, unit(-normal if backface else normal))
            hit = note(search, hits, body, distance, vec(search.heading) * distance, normal)
            hit.material, hit.inside, hit.backface = facet.material, False, backface


@kernel
def trace(
    searches: np.ndarray,
    hits: np.ndarray,
    tree: np.ndarray,
    targets: np.ndarray,
    shapes: Shapes,
    fans: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
) -> None:
    """The search's probe comes in as zeros, which make a point."""
    search = searches[0]
    for ray in range(len(starts)):
        start, path = vec(starts[ray]), vec(ends[ray]) - vec(starts[ray])
        begin(search, ray, start, unit(path), length(path) + TOUCH)
        inverse, n = reciprocal(unit(path)), 0
        while n < len(tree):
            node = tree[n]
            reached = entry(node, start, THIN, inverse) < search.limit
            if reached and node.item >= 0 and targets[node.item].seen:
                _trace_body(search, hits, shapes, fans, targets[node.item], node.item)
            n = n + 1 if reached else node.end
