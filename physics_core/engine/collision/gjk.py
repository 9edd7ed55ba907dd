"""The nearest points of two convex cores that are known to be apart (Gilbert, Johnson, Keerthi)."""

import numpy as np

from ..native.algebra import TINY, Record, Vec3, cross, dot, unit
from ..native.jit import function, inline
from .convex import support

MAX_ITERATIONS = 32
CONVERGED = 1e-9  # the share of the distance that may still be in doubt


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


@function
def nearest(
    a: Record, b: Record, edges: np.ndarray, on_a: Vec3, on_b: Vec3, offset: Vec3
) -> tuple[Vec3, Vec3, Vec3]:
    """Starting from a point on each, finds the nearest ones once b is moved by `offset`.

    Returns the direction from a to b, and both points without the offset.
    """
    # The simplex: points w of the difference, each with the point p of a that it came from.
    w0 = w1 = w2 = closest = on_b + offset - on_a
    p0 = p1 = p2 = on_a
    size = 1
    for _ in range(MAX_ITERATIONS):
        p = support(a, edges, closest)
        w = support(b, edges, -closest) + offset - p
        best = dot(closest, closest)
        if best - dot(closest, w) <= CONVERGED * best:
            break

        # The origin is outside, so the new nearest point is on a triangle of w and an old edge.
        u, v, pu, pv, of_u, of_v = w0, w1, p0, p1, -1.0, 0.0
        for _side in range(3 if size == 3 else 1):
            point, of_0, of_1 = _nearest_on_triangle(w, w0, w1)
            if dot(point, point) < best:
                best, closest = dot(point, point), point
                u, v, pu, pv, of_u, of_v = w0, w1, p0, p1, of_0, of_1
            w0, w1, w2, p0, p1, p2 = w1, w2, w0, p1, p2, p0
        if of_u < 0.0:
            break  # rounding hides any further progress

        on_a = p + (pu - p) * of_u + (pv - p) * of_v
        if of_u == 0.0:
            u, pu, of_u, of_v = v, pv, of_v, 0.0
        size = 3 if of_v > 0.0 else 2 if of_u > 0.0 else 1
        w0, w1, w2, p0, p1, p2 = w, u if size > 1 else w, v, p, pu if size > 1 else p, pv
    return unit(closest), on_a, on_a + closest - offset
