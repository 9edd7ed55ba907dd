"""The best axis between two convex parts, and their signed distance along it.

GJK is exact and quick, but only for cores that are apart. Cores that overlap are therefore drawn
just apart along the best axis so far, and GJK's answer is a better axis; a few rounds reach the
best one nearby. For a deep or new overlap, where to start is the best of SAT over the faces and a
slide in along the line between their middles.
"""

import numpy as np

from ..constants import PROBE
from ..layout import CYLINDER, HULL, PLANE, POINT, SEGMENT, TRIANGLE
from ..native.algebra import TINY, Record, Vec3, dot, length, unit, vec
from ..native.jit import function, inline
from .convex import support, to_world
from .gjk import nearest

MAX_ROUNDS = 8
SIDELONG = 0.15  # the cosine within which a face lies along a heading

CENTERS, HALF_SPACE, GJK, GJK_AND_SAT = range(4)

# By the kinds of the two parts. A plane is always the first, being the larger.
ROUTES = np.full((PLANE + 1, PLANE + 1), GJK_AND_SAT)
ROUTES[np.ix_([POINT, SEGMENT], [POINT, SEGMENT])] = GJK
ROUTES[POINT, POINT] = CENTERS
ROUTES[PLANE] = HALF_SPACE


@function
def _refine(
    a: Record, b: Record, edges: np.ndarray, axis: Vec3, enough: float, probe: float
) -> tuple[Vec3, float, Vec3]:
    on_a, on_b = support(a, edges, axis), support(b, edges, -axis)
    distance = dot(on_b - on_a, axis)
    if distance > enough:
        return axis, distance, on_a
    # How nearly opposite each other the two points must be. Flat parts get theirs by clipping.
    aligned = probe * (0.5 if a.kind >= HULL and b.kind >= HULL else 1e-3)
    for _ in range(MAX_ROUNDS):
        drawn, before = max(probe - distance, 0.0), axis
        axis, on_a, on_b = nearest(a, b, edges, on_a, on_b, axis * drawn)
        distance = dot(on_b - on_a, axis)
        if drawn * length(axis - before) < aligned:
            break
    return axis, distance, on_a


@function
def _best_face(own: Record, other: Record, edges: np.ndarray, heading: Vec3) -> tuple[Vec3, float]:
    """The face normal of `own` along which `other` overlaps it least, and that distance."""
    best, distance = vec(own.axis), -np.inf
    if own.kind == HULL:
        origin, face = vec(own.origin) + vec(own.shift), own.edge
        while face >= 0:
            axis = to_world(own, vec(edges[face].normal))
            if abs(dot(axis, heading)) < SIDELONG:
                apart = dot(support(other, edges, -axis) - origin, axis)
                apart -= dot(vec(edges[face].tip), vec(edges[face].normal))
                if apart > distance:
                    best, distance = axis, apart
            face = edges[face].next_face
    elif own.kind == TRIANGLE or own.kind == CYLINDER:
        for sign in (1.0, -1.0):
            axis = vec(own.axis) * sign
            apart = dot(support(other, edges, -axis) - support(own, edges, axis), axis)
            if apart > distance:
                best, distance = axis, apart
    return best, distance


@function
def _slide_in(a: Record, b: Record, edges: np.ndarray, probe: float) -> tuple[Vec3, float]:
    """The axis that B meets A on if it is drawn away and slid back, and the distance along it.

    This finds the axes between two edges, which no face has, and never takes a gap for an overlap.
    """
    away = axis = unit(vec(b.middle) - vec(a.middle) + Vec3(0.0, 0.0, 1e-30))
    on_a, on_b = support(a, edges, away), support(b, edges, -away)
    drawn = max(probe - dot(on_b - on_a, away), 0.0)
    for _ in range(MAX_ROUNDS):
        axis, on_a, on_b = nearest(a, b, edges, on_a, on_b, away * drawn)
        room = dot(on_b + away * drawn - on_a, axis) - probe
        if drawn == 0.0 or room < probe:
            break
        drawn = max(drawn - room / max(dot(away, axis), TINY), 0.0)
    return axis, dot(on_b - on_a, axis)


@inline
def _between_centers(a: Record, b: Record, guess: Vec3) -> tuple[Vec3, float, Vec3]:
    center = vec(a.corners[0]) + vec(a.shift)
    offset = vec(b.corners[0]) + vec(b.shift) - center
    distance = length(offset)
    return offset * (1.0 / distance) if distance > 1e-100 else guess, distance, center


@function
def separate(
    a: Record,
    b: Record,
    edges: np.ndarray,
    guess: Vec3,
    far: float,
    deep: float,
    heading: Vec3,
    tolerance: float,
) -> tuple[Vec3, float, Vec3]:
    """The axis from a to b, the gap between their surfaces, and the nearest point of a's core.

    A gap over `far` may be only a lower bound. An overlap up to `deep` is taken to be near `guess`.
    With a unit `heading`, B has only just been slid into A, so a better axis can only be across it.
    """
    radii, route = a.radius + b.radius, ROUTES[a.kind, b.kind]
    if route == CENTERS:
        axis, distance, point = _between_centers(a, b, guess)
    elif route == HALF_SPACE:
        axis = vec(a.axis)
        point = support(b, edges, -axis)
        distance = dot(point - vec(a.corners[0]), axis)
        point -= axis * distance
    else:
        axis, distance, point = _refine(a, b, edges, guess, far + radii, PROBE * tolerance)
        if route == GJK_AND_SAT and distance < min(radii - deep, 0.0):
            start, apart = _best_face(a, b, edges, heading)
            other, other_apart = _best_face(b, a, edges, heading)
            if other_apart > apart:
                start, apart = -other, other_apart
            if dot(heading, heading) == 0.0:
                other, other_apart = _slide_in(a, b, edges, PROBE * tolerance)
                if other_apart > apart:
                    start, apart = other, other_apart
            if apart > distance:
                axis, distance, point = _refine(a, b, edges, start, np.inf, PROBE * tolerance)
    return axis, distance - radii, point
