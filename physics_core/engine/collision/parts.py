"""Collides two bodies part by part, descending the trees of meshes and compounds."""

import numpy as np

from ..constants import IMPACT
from ..layout import MAX_PATCHES, MAX_POINTS, TRIANGLE, Shapes
from ..native.algebra import (
    TINY,
    ZERO,
    Record,
    Vec3,
    compose,
    conjugate,
    cross,
    dot,
    each_max,
    each_min,
    put,
    quat,
    rotate,
    turned_extent,
    unit,
    vec,
)
from ..native.jit import function, inline
from ..native.records import INT, REAL, record
from .convex import CONVEX, place, recall
from .manifold import MANIFOLD
from .patches import merge
from .sweep import PATH, sweep
from .tree import overlaps

# One thread's working space. A tree is at most 63 + 32 deep: a code's bits, then halving.
SCRATCH = record(
    a=CONVEX,
    b=CONVEX,
    path=PATH,
    found=MANIFOLD,
    spare=MANIFOLD,
    stack=(INT, (192, 2)),
    old=(REAL, (MAX_PATCHES * MAX_POINTS, 3, 3)),
)


@inline
def _surface_velocity(convex: Record, point: Vec3) -> Vec3:
    """The velocity of a deforming triangle at the place nearest a point."""
    if convex.kind != TRIANGLE:
        return ZERO
    total, weights = ZERO, TINY
    for k in range(3):
        u, v = vec(convex.corners[(k + 1) % 3]) - point, vec(convex.corners[(k + 2) % 3]) - point
        weight = max(dot(cross(u, v), vec(convex.axis)), 0.0)
        total, weights = total + vec(convex.corner_velocities[k]) * weight, weights + weight
    return total * (1.0 / weights)


@inline
def _is_one_sided(convex: Record) -> bool:
    return convex.kind == TRIANGLE and not convex.two_sided


@inline
def _facing_side(triangle: Record, other: Record) -> float:
    """1 or -1 for the side of a triangle that another part is on; 0 behind a one-sided one."""
    if dot(vec(other.middle) - vec(triangle.corners[0]), vec(triangle.axis)) >= 0.0:
        return 1.0
    return -1.0 if triangle.two_sided else 0.0


@function
def collide_parts(
    a: Record,
    b: Record,
    simplex: np.ndarray,
    shapes: Shapes,
    scratch: Record,
    groups: np.ndarray,
    time: float,
    horizon: float,
) -> tuple[int, float]:
    """Fills `groups` along `scratch.path`. Returns their number and a lower bound on the gap."""
    nodes, path, stack, found = shapes.nodes, scratch.path, scratch.stack, scratch.found
    turn_a, turn_b, travel = quat(a.rotation), quat(b.rotation), vec(path.travel)
    origin_a = vec(a.position) - vec(b.position) - rotate(turn_a, vec(a.center))
    origin_b = -rotate(turn_b, vec(b.center))

    into_a, reach = conjugate(turn_a), path.margin + path.swing
    relative, offset = compose(into_a, turn_b), rotate(into_a, origin_b - origin_a)
    behind = each_min(rotate(into_a, travel), ZERO) - Vec3(reach, reach, reach)
    ahead = each_max(rotate(into_a, travel), ZERO) + Vec3(reach, reach, reach)

    simple = a.simple and b.simple
    count, clearance, depth = 0, np.inf if simple else reach, 1
    stack[0, 0], stack[0, 1] = a.node, b.node
    while depth:
        depth -= 1
        i, j = stack[depth, 0], stack[depth, 1]
        node_a, node_b = nodes[i], nodes[j]
        if not simple:
            half = turned_extent(relative, (vec(node_b.upper) - vec(node_b.lower)) * 0.5)
            middle = offset + rotate(relative, (vec(node_b.upper) + vec(node_b.lower)) * 0.5)
            if not overlaps(node_a, middle - half + behind, middle + half + ahead):
                continue
            if node_a.item < 0 or node_b.item < 0:
                extent = vec(node_a.upper) - vec(node_a.lower)
                larger = dot(extent, extent) > 4.0 * dot(half, half)
                split_a = node_b.item >= 0 or (node_a.item < 0 and larger)
                for k in range(2):
                    stack[depth + k, 0], stack[depth + k, 1] = i, j
                side = 0 if split_a else 1
                stack[depth + 1, side] += 1
                stack[depth, side] = nodes[stack[depth + 1, side]].end
                depth += 2
                continue

        first, second = scratch.a, scratch.b
        place(first, shapes, node_a, origin_a, turn_a, time)
        place(second, shapes, node_b, origin_b, turn_b, time)
        if simple:
            recall(first, simplex[0])
            recall(second, simplex[1])
        if first.kind == TRIANGLE:
            put(path.axis, vec(first.axis) * _facing_side(first, second))
        elif second.kind == TRIANGLE:
            put(path.axis, vec(second.axis) * -_facing_side(second, first))
        elif not simple or dot(vec(path.axis), vec(path.axis)) == 0.0:
            put(path.axis, unit(vec(second.middle) - vec(first.middle) + Vec3(0.0, 0.0, 1e-30)))
        if dot(vec(path.axis), vec(path.axis)) < 0.5:
            continue

        drift = ZERO
        if a.deforms or b.deforms:
            drift = _surface_velocity(second, vec(first.middle))
            drift -= _surface_velocity(first, vec(second.middle))
        put(path.travel, travel + drift * horizon)
        gap = sweep(first, second, shapes.edges, path, found, scratch.spare)
        clearance = min(clearance, gap)
        for k in range(3):
            simplex[0, k], simplex[1, k] = first.simplex[k], second.simplex[k]
        leaving = gap < -IMPACT * path.tolerance and dot(vec(path.travel), vec(path.axis)) > 0.0
        if leaving and (_is_one_sided(first) or _is_one_sided(second)):
            continue  # it is on its way through from behind
        if found.size:
            put(found.surface_velocity, drift)
            found.material_a = a.material if first.material < 0 else first.material
            found.material_b = b.material if second.material < 0 else second.material
            count = merge(found, groups, count, path.tolerance)
    return count, clearance
