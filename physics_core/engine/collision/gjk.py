"""The nearest points of two convex cores that are known to be apart (Gilbert, Johnson, Keerthi)."""

from typing import NamedTuple

import numpy as np

from ..native.algebra import TINY, Record, Vec3, cross, dot, unit
from ..native.jit import function, inline
from .convex import support, vertex_at

MAX_ITERATIONS = 32
CONVERGED = 1e-9  # the share of the distance that may still be in doubt


class Corner(NamedTuple):
    """Of the simplex: a point of b less a point of a."""

    w: Vec3
    on_a: Vec3
    vertex_a: np.int64
    vertex_b: np.int64


@inline
def _along(a: Vec3, b: Vec3) -> float:
    """The share of the way from a to b at which the segment is nearest the origin."""
    edge = b - a
    return min(max(-dot(a, edge) / (dot(edge, edge) + TINY), 0.0), 1.0)


@inline
def _nearest_on_triangle(a: Vec3, b: Vec3, c: Vec3) -> tuple[Vec3, float, float]:
    """The point nearest the origin and its weights of b and c. It is never on the edge bc alone."""
    ab, ac = b - a, c - a
    normal = cross(ab, ac)
    area = dot(normal, normal)
    of_b, of_c = dot(cross(ac, a), normal), dot(cross(a, ab), normal)
    if of_b > 0.0 and of_c > 0.0 and of_b + of_c <= area:
        return normal * (dot(a, normal) / area), of_b / area, of_c / area
    of_b, of_c = _along(a, b), _along(a, c)
    on_ab, on_ac = a + ab * of_b, a + ac * of_c
    if dot(on_ab, on_ab) <= dot(on_ac, on_ac):
        return on_ab, of_b, 0.0
    return on_ac, 0.0, of_c


@inline
def _remembered(a: Record, b: Record, edges: np.ndarray, k: int, offset: Vec3) -> Corner:
    of_a, of_b = np.int64(a.simplex[k]), np.int64(b.simplex[k])
    on_a = vertex_at(a, edges, of_a)
    return Corner(vertex_at(b, edges, of_b) + offset - on_a, on_a, of_a, of_b)


@function
def nearest(
    a: Record, b: Record, edges: np.ndarray, on_a: Vec3, on_b: Vec3, offset: Vec3
) -> tuple[Vec3, Vec3, Vec3]:
    """Starting from a point on each, finds the nearest ones once b is moved by `offset`.

    Returns the direction from a to b, and both points without the offset. It starts from the
    simplex on which it last ended instead, if there is one, and that is nearly always the answer.
    """
    closest = on_b + offset - on_a
    new = c0 = c1 = c2 = Corner(closest, on_a, np.int64(a.vertex), np.int64(b.vertex))
    size, best, warm = 1, np.inf, min(a.simplex[0], b.simplex[0]) >= 0
    if warm:
        new, c0 = _remembered(a, b, edges, 0, offset), _remembered(a, b, edges, 1, offset)
        c1 = _remembered(a, b, edges, 2, offset)
    for _ in range(MAX_ITERATIONS):
        if not warm:
            p = support(a, edges, closest)
            w = support(b, edges, -closest) + offset - p
            best = dot(closest, closest)
            if best - dot(closest, w) <= CONVERGED * best:
                break
            new = Corner(w, p, np.int64(a.vertex), np.int64(b.vertex))

        # The origin is outside, so the nearest point is now on a triangle of `new` and an old edge.
        u, v, of_u, of_v, warm = c0, c1, -1.0, 0.0, False
        for _side in range(3 if size == 3 else 1):
            point, of_0, of_1 = _nearest_on_triangle(new.w, c0.w, c1.w)
            if dot(point, point) < best:
                best, closest, u, v, of_u, of_v = dot(point, point), point, c0, c1, of_0, of_1
            if size == 3:
                c0, c1, c2 = c1, c2, c0
        if of_u < 0.0:
            break  # rounding hides any further progress

        on_a = new.on_a + (u.on_a - new.on_a) * of_u + (v.on_a - new.on_a) * of_v
        if of_u == 0.0:
            u, of_u, of_v = v, of_v, 0.0
        size = 3 if of_v > 0.0 else 2 if of_u > 0.0 else 1
        c0, c1, c2 = new, u if size > 1 else new, v if size > 2 else new

    for k, corner in enumerate((c0, c1, c2)):
        a.simplex[k], b.simplex[k] = corner.vertex_a, corner.vertex_b
    return unit(closest), on_a, on_a + closest - offset
