"""A convex part placed in space, and all that the narrow phase asks of it.

A new kind of part needs a case in `support` and `find_feature`, and rows in `separation.ROUTES`.
"""

import math

import numpy as np

from ..layout import CYLINDER, HULL, PLANE, POINT, SEGMENT, TRIANGLE, Shapes
from ..native.algebra import (
    Quat,
    Record,
    Vec3,
    axes_of,
    cross,
    dot,
    perpendicular,
    put,
    rotate,
    unit,
    vec,
)
from ..native.jit import function, inline
from ..native.records import FLAG, INT, REAL, VEC, record

MAX_FEATURE = 32  # a face with more corners is thinned out
CAP_CORNERS = 12  # a multiple of four, so that a cylinder stands on a square

CONVEX = record(
    kind=INT,
    edge=INT,
    vertex=INT,  # the last `support`, where a hull's next search begins: see `vertex_at`
    simplex=(INT, 3),  # the vertices on which GJK last ended; negative if there are none
    material=INT,
    ridges=INT,
    two_sided=FLAG,
    radius=REAL,
    disc=REAL,
    shift=VEC,  # added to all that follows: the narrow phase slides parts along their paths
    middle=VEC,
    origin=VEC,
    axes=(REAL, (3, 3)),
    corners=(REAL, (3, 3)),
    corner_velocities=(REAL, (3, 3)),
    axis=VEC,  # a triangle's or plane's normal, or a cylinder's direction
    # The vertex, edge or face found by `find_feature`; a face is counter-clockwise.
    feature_size=INT,
    feature_normal=VEC,
    feature=(REAL, (MAX_FEATURE, 3)),
)


@function
def place(
    convex: Record, shapes: Shapes, leaf: Record, origin: Vec3, rotation: Quat, time: float
) -> None:
    """Fills `convex` with a tree's leaf, on a body with this pose, `time` into the tick."""
    part = shapes.parts[leaf.item]
    convex.kind, convex.radius, convex.material = part.kind, part.radius, part.material
    convex.simplex[0] = -1
    put(convex.shift, Vec3(0.0, 0.0, 0.0))
    put(convex.middle, origin + rotate(rotation, (vec(leaf.lower) + vec(leaf.upper)) * 0.5))
    convex.edge = convex.vertex = part.edge
    if part.kind == HULL:
        x, y, z = axes_of(rotation)
        put(convex.origin, origin)
        put(convex.axes[0], x)
        put(convex.axes[1], y)
        put(convex.axes[2], z)
    elif part.kind == TRIANGLE:
        facet = shapes.facets[leaf.triangle]
        convex.material, convex.ridges = facet.material, facet.ridges
        convex.two_sided = part.two_sided
        for k in range(3):
            vertex = shapes.vertices[facet.corners[k]]
            corner = vec(vertex.position) + vec(vertex.velocity) * time
            put(convex.corners[k], origin + rotate(rotation, corner))
            put(convex.corner_velocities[k], rotate(rotation, vec(vertex.velocity)))
        first = vec(convex.corners[0])
        put(convex.middle, (first + vec(convex.corners[1]) + vec(convex.corners[2])) * (1 / 3))
        put(
            convex.axis, unit(cross(vec(convex.corners[1]) - first, vec(convex.corners[2]) - first))
        )
    else:
        convex.disc = part.disc
        for k in range(2):
            put(convex.corners[k], origin + rotate(rotation, vec(part.ends[k])))
        put(convex.axis, unit(vec(convex.corners[1]) - vec(convex.corners[0])))


@inline
def to_local(hull: Record, v: Vec3) -> Vec3:
    return Vec3(dot(vec(hull.axes[0]), v), dot(vec(hull.axes[1]), v), dot(vec(hull.axes[2]), v))


@inline
def to_world(hull: Record, v: Vec3) -> Vec3:
    return vec(hull.axes[0]) * v.x + vec(hull.axes[1]) * v.y + vec(hull.axes[2]) * v.z


@inline
def _climb(hull: Record, edges: np.ndarray, local: Vec3) -> Record:
    """Walks over a hull to its farthest vertex."""
    best = np.uint32(hull.vertex)
    height = dot(vec(edges[best].tip), local)
    while True:
        start = best
        for e in range(np.uint32(edges[start].fan_start), np.uint32(edges[start].fan_end)):
            other = dot(vec(edges[e].tip), local)
            best = np.uint32(e) if other > height else best
            height = max(height, other)
        if best == start:
            hull.vertex = best
            return edges[best]


@inline
def _rim(cylinder: Record, direction: Vec3, threshold: float) -> Vec3:
    axis = vec(cylinder.axis)
    across = cross(axis, cross(direction, axis))
    if dot(across, across) > threshold * threshold * dot(direction, direction):
        return unit(across) * cylinder.disc
    return perpendicular(axis) * cylinder.disc


@function
def support(convex: Record, edges: np.ndarray, direction: Vec3) -> Vec3:
    """The core's farthest point in a direction. A plane has one only along its normal."""
    if convex.kind == HULL:
        _climb(convex, edges, to_local(convex, direction))
        return vertex_at(convex, edges, convex.vertex)
    best, convex.vertex = vec(convex.corners[0]), 0
    for k in range(1, 3 if convex.kind == TRIANGLE else 1 if convex.kind == PLANE else 2):
        if dot(vec(convex.corners[k]) - best, direction) > 0.0:
            best, convex.vertex = vec(convex.corners[k]), k
    if convex.kind == CYLINDER:
        best, convex.vertex = best + _rim(convex, direction, 1e-12), -1
    return best + vec(convex.shift)


@inline
def vertex_at(convex: Record, edges: np.ndarray, vertex: np.int64) -> Vec3:
    """A hull's vertex is named by an edge that leads to it. A cylinder has none."""
    if convex.kind == HULL:
        return vec(convex.origin) + to_world(convex, vec(edges[vertex].tip)) + vec(convex.shift)
    return vec(convex.corners[vertex]) + vec(convex.shift)


@inline
def recall(convex: Record, simplex: np.ndarray) -> None:
    """Has searches start where they ended for this part in an earlier step."""
    for k in range(3):
        convex.simplex[k] = simplex[k]
    if simplex[0] >= 0:
        convex.vertex = simplex[0]


@function
def find_feature(convex: Record, edges: np.ndarray, direction: Vec3) -> None:
    """Finds the face, or failing that the edge or point, that best meets a unit direction."""
    shift, axis = vec(convex.shift), vec(convex.axis)
    front = dot(axis, direction) >= 0.0
    normal, size = axis if front else -axis, 0
    if convex.kind == HULL:
        local = to_local(convex, direction)
        vertex = _climb(convex, edges, local)
        face, best = vertex.fan_start, -2.0
        for e in range(vertex.fan_start, vertex.fan_end):
            facing = dot(vec(edges[e].normal), local)
            if facing > best:
                face, best = e, facing
        normal = to_world(convex, vec(edges[face].normal))
        corners, e = 1, edges[face].next
        while e != face:
            corners, e = corners + 1, edges[e].next
        for k in range(corners):
            if corners <= MAX_FEATURE or k * MAX_FEATURE >= size * corners:
                tip = to_world(convex, vec(edges[e].tip))
                put(convex.feature[size], vec(convex.origin) + tip + shift)
                size += 1
            e = edges[e].next
    elif convex.kind == TRIANGLE:
        size = 3
        for k in range(3):
            put(convex.feature[k], vec(convex.corners[k if front else 2 - k]) + shift)
    elif convex.kind == CYLINDER and abs(dot(axis, direction)) > math.sqrt(0.5):
        size, rim = CAP_CORNERS, _rim(convex, direction, 1e-4)
        center, beside = vec(convex.corners[1 if front else 0]) + shift, cross(normal, rim)
        for k in range(CAP_CORNERS):
            angle = k * (2 * math.pi / CAP_CORNERS)
            put(convex.feature[k], center + rim * math.cos(angle) + beside * math.sin(angle))
    elif convex.kind == PLANE:
        put(convex.feature[0], vec(convex.corners[0]) + shift)  # no corners: it has no sides
    else:
        size, normal = 1 if convex.kind == POINT else 2, unit(cross(axis, cross(direction, axis)))
        if convex.kind != POINT and convex.kind != SEGMENT:
            shift += normal * convex.disc
        for k in range(size):
            put(convex.feature[k], vec(convex.corners[k]) + shift)
    convex.feature_size = size
    put(convex.feature_normal, normal)
