"""Traces rays through the trees of the bodies and of their shapes."""

import numpy as np

from ..collision.convex import place
from ..layout import TRIANGLE, Shapes
from ..native.algebra import Record, Vec3, conjugate, cross, dot, length, quat, rotate, unit, vec
from ..native.jit import function, inline, kernel
from .search import TOUCH, begin, entry, meet, note, reciprocal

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


@function
def _trace_body(
    search: Record, hits: np.ndarray, shapes: Shapes, target: Record, body: int
) -> None:
    nodes, stack, bounds, turn = shapes.nodes, search.stack, search.bounds, quat(target.rotation)
    origin = vec(target.origin) - vec(search.start)
    start, heading = rotate(conjugate(turn), -origin), rotate(conjugate(turn), vec(search.heading))
    inverse, depth = reciprocal(heading), 1
    stack[0, 0], bounds[0] = target.node, 0.0
    while depth:
        depth -= 1
        index, bound = np.uint32(stack[depth, 0]), bounds[depth]
        while bound < search.limit and nodes[index].item < 0:
            left = np.uint32(index + 1)
            right = np.uint32(nodes[left].end)
            to_left = entry(nodes[left], start, THIN, inverse)
            to_right = entry(nodes[right], start, THIN, inverse)
            index, stack[depth, 0] = (left, right) if to_left < to_right else (right, left)
            bound, bounds[depth] = min(to_left, to_right), max(to_left, to_right)
            depth += bounds[depth] < search.limit
        if bound >= search.limit:
            continue
        leaf = nodes[index]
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
                _trace_body(search, hits, shapes, targets[node.item], node.item)
            n = n + 1 if reached else node.end
