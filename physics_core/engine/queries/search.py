"""What the searches for rays and for shapes have in common."""

import numpy as np

from ..collision.convex import CONVEX
from ..collision.separation import separate
from ..layout import TRIANGLE
from ..native.algebra import (
    TINY,
    ZERO,
    Real,
    Record,
    Vec3,
    dot,
    each_max,
    each_min,
    each_times,
    put,
    unit,
    vec,
)
from ..native.jit import function, inline
from ..native.lanes import select
from ..native.records import FLAG, INT, QUAT, REAL, VEC, record, wide

TOUCH = 1e-8  # meters: a smaller gap or overlap is neither
PROBE_GAP = 1e-6  # meters: GJK works at about this distance, where rounding spares its normals
MAX_ADVANCES = 48
MAX_PENDING = 1024  # nodes that wait on the stack: up to seven for each level of a tree

TARGET = record(origin=VEC, rotation=QUAT, node=INT, fan=INT, seen=FLAG)  # a body

HIT = record(
    point=VEC,
    normal=VEC,
    distance=REAL,
    query=INT,
    body=INT,
    material=INT,
    inside=FLAG,
    backface=FLAG,
)

SEARCH = record(
    only_first=FLAG,
    count=np.int64,  # of hits, even if they did not fit
    # The query at hand. Parts are placed as seen from its start, which keeps the numbers small.
    query=INT,
    start=VEC,
    heading=VEC,  # zero if it stays where it is
    limit=REAL,  # the distance from which nothing is of interest
    found=FLAG,
    part=CONVEX,
    probe=CONVEX,
    stack=(INT, (MAX_PENDING, 2)),
    bounds=(REAL, MAX_PENDING),  # the least distance of anything below each entry
    lanes=wide(),
)


@inline
def begin(search: Record, query: int, start: Vec3, heading: Vec3, limit: float) -> None:
    search.query, search.limit, search.found = query, limit, False
    put(search.start, start)
    put(search.heading, heading)


@inline
def reciprocal(v: Vec3) -> Vec3:
    return Vec3(1.0 / (v.x or TINY), 1.0 / (v.y or TINY), 1.0 / (v.z or TINY))


@inline
def crossing(lower: Vec3, upper: Vec3, inverse: Vec3) -> Real:
    """The distance at which a ray from the origin enters a box, given its `reciprocal`."""
    low, high = each_times(lower, inverse), each_times(upper, inverse)
    near, far = each_min(low, high), each_max(low, high)
    enter = max(max(near.x, near.y), max(near.z, 0.0))
    return select(enter > min(min(far.x, far.y), far.z), np.inf, enter)


@inline
def entry(box: Record, middle: Vec3, half: Vec3, inverse: Vec3) -> float:
    """The same for a box that moves."""
    return crossing(vec(box.lower) - (middle + half), vec(box.upper) - (middle - half), inverse)


@function
def note(
    search: Record, hits: np.ndarray, body: int, distance: float, point: Vec3, normal: Vec3
) -> Record:
    """Adds a hit, or replaces a farther one. The last of `hits` takes those that do not fit."""
    if search.only_first:
        search.count -= search.found
        search.limit, search.found = distance, True
    hit = hits[min(search.count, len(hits) - 1)]
    search.count += 1
    hit.query, hit.body, hit.distance = search.query, body, distance
    put(hit.point, vec(search.start) + point)
    put(hit.normal, normal)
    return hit


@function
def meet(search: Record, hits: np.ndarray, edges: np.ndarray, body: int) -> None:
    """Notes where the probe meets the part or, if it does not move, where they are nearest.

    It advances to the plane that separates the two until no gap is left (Mirtich, 1996).
    """
    part, probe, heading = search.part, search.probe, vec(search.heading)
    one_sided = part.kind == TRIANGLE and not part.two_sided
    if one_sided and dot(vec(probe.middle) - vec(part.corners[0]), vec(part.axis)) < 0.0:
        return
    normal = unit(vec(probe.middle) - vec(part.middle) + Vec3(0.0, 0.0, 1e-30))
    moves, distance, gap, point = heading != ZERO, 0.0, 0.0, ZERO
    put(probe.shift, ZERO)
    for advance in range(MAX_ADVANCES):
        last, far = gap, max(search.limit - distance, 0.0)
        normal, gap, point = separate(part, probe, edges, normal, far, 0.0, ZERO, PROBE_GAP)
        if gap > far + TOUCH:
            return
        if not moves:
            if advance and gap < last + TOUCH:  # a better first guess changes nothing
                break
        elif gap < -TOUCH and advance == 0:
            break
        else:
            closing = -dot(heading, normal)
            if closing < 1e-9:
                return
            distance = max(distance + gap / closing, 0.0)
            if gap < TOUCH or distance >= search.limit:
                break
            put(probe.shift, heading * distance)
    distance = distance if moves else gap
    if distance < search.limit:
        hit = note(search, hits, body, distance, point + normal * part.radius, normal)
        hit.material, hit.inside = part.material, gap < -TOUCH and distance <= 0.0
        hit.backface = part.kind == TRIANGLE and dot(normal, vec(part.axis)) < 0.0
