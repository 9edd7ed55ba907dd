"""The contact between two convex parts over a step: continuous collision, by looking ahead.

A contact is a plane that the solver lets the parts reach but not pass, so nothing tunnels, however
fast. The plane is taken from where the parts will meet, not from where they start, or else a part
that only passes another would be stopped in mid-air.
"""

import numpy as np

from ..constants import FLAT_EDGE, GRAZE, IMPACT
from ..layout import MAX_POINTS, POINT, TRIANGLE
from ..native.algebra import TINY, ZERO, Record, Vec3, cross, dot, length, put, unit, vec
from ..native.jit import function, inline
from ..native.records import FLAG, REAL, VEC, record
from .manifold import GAP, SLID, clip, copy_point, least_gap, reduce
from .separation import separate

MAX_ADVANCES = 8

# How B moves as seen from A during the step. Points are measured from B's center of mass.
PATH = record(
    travel=VEC,
    turn=VEC,
    swing=REAL,  # the most that turning moves any point of B
    radius=REAL,  # of B
    margin=REAL,
    tolerance=REAL,
    sustained=FLAG,  # they are pressed together already, along `axis`
    axis=VEC,  # in: a guess; out: the best axis at the start of the step
)


@inline
def _on_ridge(triangle: Record, direction: Vec3) -> bool:
    """Whether the triangle's farthest corner or edge in a direction is one that can be hit."""
    ridges = triangle.ridges >> (0 if dot(vec(triangle.axis), direction) >= 0.0 else 3)
    top = 0
    for k in range(1, 3):
        if dot(vec(triangle.corners[k]) - vec(triangle.corners[top]), direction) > 0.0:
            top = k
    before = (top + 2) % 3
    for edge, end in (top, (top + 1) % 3), (before, before):
        along = vec(triangle.corners[top]) - vec(triangle.corners[end])
        if dot(along, direction) < 1e-6 * length(along):
            return ridges >> edge & 1 != 0
    return (ridges >> top | ridges >> before) & 1 != 0


@inline
def _face_instead(convex: Record, direction: Vec3) -> Vec3:
    """The normal of a triangle that is met on an inner edge of its mesh; otherwise zero."""
    if convex.kind == TRIANGLE:
        facing = dot(vec(convex.axis), direction)
        if abs(facing) < 1.0 - 2.0 * FLAT_EDGE**2 and not _on_ridge(convex, direction):
            return vec(convex.axis) * (1.0 if facing >= 0.0 else -1.0)
    return Vec3(0.0, 0.0, 0.0)


@inline
def _guard_center(found: Record, travel: Vec3, share: float) -> None:
    """Adds a point that keeps B's center out, for a step too long to follow its corners through."""
    normal, center = vec(found.normal), travel * share
    height = dot(center - vec(found.points[0]), normal)
    if height > 0.0:
        k = min(found.size, MAX_POINTS - 1)
        put(found.points[k], center - normal * height)
        found.points[k, GAP], found.points[k, SLID] = 0.5 * height - dot(center, normal), share
        found.size = k + 1


@function
def sweep(
    a: Record, b: Record, edges: np.ndarray, path: Record, found: Record, spare: Record
) -> float:
    """Fills `found` with up to four points, and returns a lower bound on the gap at the start."""
    travel, tolerance = vec(path.travel), path.tolerance
    graze = GRAZE * tolerance
    deep = IMPACT * tolerance if path.sustained else 0.9 * graze
    normal, share, start_gap = vec(path.axis), 0.0, 0.0
    found.size = 0
    for advance in range(MAX_ADVANCES + 1):
        reach = path.margin + path.swing + max(-dot(travel, normal), 0.0) * (1.0 - share)
        heading = unit(travel) if advance else ZERO
        normal, gap, point = separate(a, b, edges, normal, reach, deep, heading, tolerance)
        closing = -dot(travel, normal)
        if advance == 0:
            start_gap = gap
            put(path.axis, normal)
        if gap > path.margin + path.swing + max(closing, 0.0) * (1.0 - share):
            return start_gap
        if gap + closing * share < min(start_gap, 0.0) - graze:
            return start_gap  # it has gone past without touching
        hit = gap < -0.9 * graze or advance == MAX_ADVANCES
        room = max(gap - 0.1 * graze, graze * (1.0 if path.sustained else 0.01))
        if hit or closing * (1.0 - share) <= room:
            break
        share = min(share + (gap + graze) / (closing + TINY), 1.0)
        put(b.shift, travel * share)

    face = _face_instead(a, normal) - _face_instead(b, -normal)
    if 0.5 < dot(face, face) < 1.5 and (a.kind != TRIANGLE or b.kind != TRIANGLE):
        clip(a, b, edges, face, found, spare)
        if found.size == 0 and gap > -IMPACT * tolerance:
            return start_gap  # it is over a neighboring triangle, which will hold it
        if least_gap(found) < min(gap, 0.0) - graze:
            found.size = 0
    if found.size == 0:
        put(found.normal, normal)
        if a.kind != POINT and b.kind != POINT:
            clip(a, b, edges, normal, found, spare)
        if least_gap(found) > gap + 0.1 * graze:
            put(found.points[found.size], point + normal * a.radius)
            found.points[found.size, GAP] = gap
            found.size += 1

    # Keep the points that may close, with their gaps as they are at the start of the step.
    normal, kept = vec(found.normal), 0
    found.urgency = np.inf
    for k in range(found.size):
        arm = vec(found.points[k]) - travel * share
        found.points[k, GAP] -= dot(travel, normal) * share
        found.points[k, SLID] = share
        least = found.points[k, GAP] + min(dot(travel + cross(vec(path.turn), arm), normal), 0.0)
        if least < path.margin:
            found.urgency = min(found.urgency, least)
            copy_point(found, k, found, kept)
            kept += 1
    found.size = kept
    if kept > 1:
        reduce(found, tolerance)
    if kept and (closing > 2.0 * path.radius or path.swing > path.radius):
        _guard_center(found, travel, share)
    return start_gap
