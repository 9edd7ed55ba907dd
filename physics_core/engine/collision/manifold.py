"""The points at which two convex parts touch, given the axis between them."""

import numpy as np

from ..constants import SAME_NORMAL
from ..layout import MAX_POINTS, PLANE
from ..native.algebra import TINY, Record, Vec3, cross, dot, length, put, vec
from ..native.jit import function, inline
from ..native.records import INT, REAL, VEC, record
from .convex import MAX_FEATURE, find_feature

CAPACITY = 3 * MAX_FEATURE
PARALLEL = 0.05  # radians between two edges that lie along each other
STEEP = 0.2  # a face that meets the axis at a smaller cosine is no use to clip against

# A row of `points` is a point on A's surface, the gap from there to B along the normal, and how
# far B had to slide from its starting place to be over it.
X, GAP, SLID = 0, 3, 4
MANIFOLD = record(
    normal=VEC,
    surface_velocity=VEC,
    urgency=REAL,  # the least gap that it is expected to reach
    material_a=INT,
    material_b=INT,
    size=INT,
    points=(REAL, (CAPACITY, 5)),
)


@inline
def _cut(source: np.ndarray, size: int, target: np.ndarray, corner: Vec3, inward: Vec3) -> int:
    """Keeps the part of a polygon, segment or point that is on the inner side of a plane."""
    kept, last = 0, vec(source[size - 1])
    last_side = dot(last - corner, inward)
    for k in range(size):
        point = vec(source[k])
        side = dot(point - corner, inward)
        if (side < 0.0) != (last_side < 0.0) and (size > 2 or k == 1) and kept < CAPACITY - 2:
            put(target[kept], last + (point - last) * (last_side / (last_side - side)))
            kept += 1
        if side >= 0.0 and kept < CAPACITY - 2:
            put(target[kept], point)
            kept += 1
        last, last_side = point, side
    return kept


@inline
def _facing(convex: Record, direction: Vec3) -> float:
    """How good a feature is to clip against: any face beats any edge, which beats a point."""
    if convex.feature_size > 2 or convex.kind == PLANE:
        return dot(vec(convex.feature_normal), direction)
    return convex.feature_size - 3.0


@function
def clip(
    a: Record, b: Record, edges: np.ndarray, normal: Vec3, found: Record, spare: Record
) -> None:
    """Fills `found` with the corners of where the two facing features overlap, seen along `normal`.

    It may find none. The normal is snapped to a face that it nearly matches.
    """
    find_feature(a, edges, normal)
    find_feature(b, edges, -normal)
    flipped = _facing(b, -normal) > _facing(a, normal) + 1e-6 and a.kind != PLANE
    base, other = (b, a) if flipped else (a, b)
    outward, face = -normal if flipped else normal, vec(base.feature_normal)
    first, sides, size = vec(base.feature[0]), base.feature_size, other.feature_size
    found.size = 0
    put(found.normal, normal)
    if sides == 1 or dot(face, outward) < STEEP:
        return
    if sides == 2:
        crossing = dot(cross(vec(base.axis), vec(other.axis)), outward)
        if size != 2 or abs(crossing) > PARALLEL:
            return
    elif dot(face, outward) > SAME_NORMAL:
        outward, normal = face, -face if flipped else face
        put(found.normal, normal)

    source, target = spare.points, found.points
    for k in range(size):
        put(source[k], vec(other.feature[k]))
    last = vec(base.feature[max(sides - 1, 0)])
    for k in range(sides):
        corner = vec(base.feature[k])
        inward = last - corner if sides == 2 else cross(outward, corner - last)
        size = _cut(source, size, target, corner, inward)
        source, target, last = target, source, corner
        if size == 0:
            return

    slant = 1.0 / dot(face, outward)
    for k in range(size):
        point = vec(source[k])
        distance = dot(point - first, face) * slant
        put(found.points[k], point + normal * (a.radius if flipped else a.radius - distance))
        found.points[k, GAP] = distance - a.radius - b.radius
    found.size = size


@inline
def least_gap(manifold: Record) -> float:
    least = np.inf
    for k in range(manifold.size):
        least = min(least, manifold.points[k, GAP])
    return least


@inline
def copy_point(source: Record, i: int, target: Record, j: int) -> None:
    for column in range(SLID + 1):
        target.points[j, column] = source.points[i, column]


@function
def reduce(manifold: Record, tolerance: float) -> None:
    """Keeps the deepest point, and up to three that spread widest and are not far behind it."""
    points, normal, middle = manifold.points, vec(manifold.normal), Vec3(0.0, 0.0, 0.0)
    for k in range(manifold.size):
        middle += vec(points[k]) * (1.0 / manifold.size)
    least, kept = least_gap(manifold), 0
    while kept < min(MAX_POINTS, manifold.size):
        best, best_score = -1, -np.inf if kept == 0 else 0.0
        for k in range(kept, manifold.size):
            point = vec(points[k])
            if kept == 0:  # among equals the outermost, so that rounding does not decide
                score = length(point - middle) * 1e-4 - points[k, GAP]
            else:
                score = (_outside(points, kept, normal, point) - 0.1 * tolerance) / (
                    points[k, GAP] - least + 10.0 * tolerance
                )
            if score > best_score:
                best, best_score = k, score
        if best < 0:
            break
        for column in range(SLID + 1):
            points[kept, column], points[best, column] = points[best, column], points[kept, column]
        kept += 1
    manifold.size = kept


@inline
def _outside(points: np.ndarray, size: int, normal: Vec3, point: Vec3) -> float:
    """How far a point is outside the first one, two or three points, seen along the normal."""
    first = vec(points[0])
    if size == 1:
        return length(cross(point - first, normal))
    winding = dot(cross(vec(points[1]) - first, vec(points[size - 1]) - first), normal)
    farthest, last = -np.inf, vec(points[size - 1])
    for k in range(size):
        outward = cross(vec(points[k]) - last, normal if winding >= 0.0 else -normal)
        farthest = max(farthest, dot(point - last, outward) / (length(outward) + TINY))
        last = vec(points[k])
    return farthest
