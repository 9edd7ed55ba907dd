"""Soft things against themselves and each other: corners on triangles, and edges on edges."""

import math

import numpy as np

from ..collision.tree import overlaps
from ..native.algebra import (
    TINY,
    ZERO,
    Record,
    Vec3,
    cross,
    dot,
    each_max,
    each_min,
    length,
    put,
    vec,
)
from ..native.jit import function, inline, kernel
from .layout import Surfaces
from .proxies import shift

FLAT = 3.0  # a patch whose normals' bounds have a smaller diagonal² cannot touch itself
REST_SHARE = 0.6  # features may always come as near as this share of their distance at rest
SHARES, TASK_SIZE = 2, 128  # a task is a pair of branches of at most this many
MAX_PARTING = 2.0  # m/s: an overlap that was missed is undone no faster


@inline
def along(point: Vec3, a: Vec3, b: Vec3) -> float:
    edge = b - a
    return min(max(dot(point - a, edge) / (dot(edge, edge) + TINY), 0.0), 1.0)


@function
def nearest_on_triangle(p: Vec3, a: Vec3, b: Vec3, c: Vec3) -> Vec3:
    """The weights of the corners."""
    ab, ac, ap = b - a, c - a, p - a
    normal = cross(ab, ac)
    area = dot(normal, normal)
    of_b, of_c = dot(cross(ap, ac), normal), dot(cross(ab, ap), normal)
    if of_b > 0.0 and of_c > 0.0 and of_b + of_c < area:
        return Vec3(area - of_b - of_c, of_b, of_c) * (1.0 / area)
    s, t, u = along(p, a, b), along(p, a, c), along(p, b, c)
    on_ab, on_ac, on_bc = ap - ab * s, ap - ac * t, p - b - (c - b) * u
    to_ab, to_ac, to_bc = dot(on_ab, on_ab), dot(on_ac, on_ac), dot(on_bc, on_bc)
    if to_ab <= min(to_ac, to_bc):
        return Vec3(1.0 - s, s, 0.0)
    return Vec3(1.0 - t, 0.0, t) if to_ac <= to_bc else Vec3(0.0, 1.0 - u, u)


@inline
def _nearest(split: int, a: Vec3, b: Vec3, c: Vec3, d: Vec3) -> tuple[tuple, Vec3]:
    """Signed weights, and their sum: the way from the second feature to the first."""
    if split == 1:
        w = nearest_on_triangle(a, b, c, d)
        weights = 1.0, -w.x, -w.y, -w.z
    else:
        u, v, r = b - a, d - c, a - c
        uv, vv = dot(u, v), dot(v, v)
        s = (uv * dot(v, r) - vv * dot(u, r)) / max(dot(u, u) * vv - uv * uv, TINY)
        t = along(a + u * min(max(s, 0.0), 1.0), c, d)
        s = along(c + v * t, a, b)
        weights = 1.0 - s, s, t - 1.0, -t
    return weights, (b - a) * weights[1] + (c - a) * weights[2] + (d - a) * weights[3]


@inline
def _separation(split: int, normal: Vec3, a: Vec3, b: Vec3, c: Vec3, d: Vec3) -> float:
    low, high, of_b = dot(a, normal), max(dot(c, normal), dot(d, normal)), dot(b, normal)
    return min(low, of_b) - high if split == 2 else low - max(high, of_b)


@inline
def _end(particle: Record) -> Vec3:
    return vec(particle.start) + vec(particle.travel)


@inline
def grip(slide: Vec3, depth: float, friction: np.ndarray) -> Vec3:
    """The part of a substep's slide that Coulomb friction takes back."""
    distance = length(slide)
    return slide if distance <= friction[1] * depth else slide * (friction[0] * depth / distance)


@function
def _consider(touch: Record, particles: np.ndarray, ids: tuple, split: np.int64) -> bool:
    """Fills in the touch if the features may meet during this step."""
    a, b, c, d = particles[ids[0]], particles[ids[1]], particles[ids[2]], particles[ids[3]]
    if a.source in (c.source, d.source) or a.give + b.give + c.give + d.give == 0.0:
        return False
    if b.source == a.source or (split == 2 and b.source in (c.source, d.source)):
        return False
    _, way = _nearest(split, vec(a.start), vec(b.start), vec(c.start), vec(d.start))
    distance = length(way)
    normal = way * (1.0 / (distance + TINY))
    gap = min(distance, _separation(split, normal, _end(a), _end(b), _end(c), _end(d)))
    gap -= max(a.leeway, b.leeway) + max(c.leeway, d.leeway)
    if gap > a.radius + d.radius or distance == 0.0:
        return False
    touch.clearance, rest = a.radius + d.radius, vec(a.rest) - vec(d.rest)
    if dot(rest, rest) < (2.0 * (a.span + d.span + touch.clearance)) ** 2:
        _, rest = _nearest(split, vec(a.rest), vec(b.rest), vec(c.rest), vec(d.rest))
        touch.clearance = min(touch.clearance, REST_SHARE * length(rest))
    if gap > touch.clearance or touch.clearance < 0.02 * (a.radius + d.radius):
        return False
    put(touch.normal, normal)
    touch.split, touch.wake = split, 0
    for k in range(4):
        touch.particles[k] = ids[k]
    return True


@inline
def _are_apart(f: Record, g: Record, particles: np.ndarray) -> bool:
    """Whether the line between their middles parts them, at both ends of the step."""
    axis, margin = ZERO, 0.0
    for k in range(3):
        a, b = particles[f.corners[k]], particles[g.corners[k]]
        axis += vec(a.start) - vec(b.start)
        margin = max(margin, a.leeway + a.radius + b.leeway + b.radius)
    low = later_low = np.inf
    high = later_high = -np.inf
    for k in range(3):
        a, b = particles[f.corners[k]], particles[g.corners[k]]
        low, high = min(low, dot(vec(a.start), axis)), max(high, dot(vec(b.start), axis))
        later_low = min(later_low, dot(_end(a), axis))
        later_high = max(later_high, dot(_end(b), axis))
    return min(low - high, later_low - later_high) > margin * length(axis)


@function
def _pair(
    f: Record, g: Record, particles: np.ndarray, surfaces: Surfaces, touches: np.ndarray, count: int
) -> int:
    if _are_apart(f, g, particles):
        return count
    first, last = count, len(touches) - 1  # what does not fit is only counted
    for side in range(2):
        one, other = (f, g) if side else (g, f)
        for k in range(3 if other.size == 3 else 0):
            if one.own_corners >> k & 1:
                ids = one.corners[k], other.corners[0], other.corners[1], other.corners[2]
                count += _consider(touches[min(count, last)], particles, ids, np.int64(1))
    for k in range(3):
        for j in range(3 if f.own_edges >> k & 1 else 0):
            if g.own_edges >> j & 1:
                ids = f.corners[k], f.corners[(k + 1) % 3], g.corners[j], g.corners[(j + 1) % 3]
                count += _consider(touches[min(count, last)], particles, ids, np.int64(2))
    friction = surfaces.frictions[f.thing, g.thing - len(surfaces.things)]
    for i in range(first, min(count, last)):
        put(touches[i].friction, (friction[0], friction[1]))
    return count


@inline
def _is_one_flat_patch(a: Record, b: Record) -> bool:
    spread = each_max(vec(a.normal_upper), vec(b.normal_upper))
    spread -= each_min(vec(a.normal_lower), vec(b.normal_lower))
    apart = each_max(
        vec(a.chart_lower) - vec(b.chart_upper), vec(b.chart_lower) - vec(a.chart_upper)
    )
    return a.thing >= 0 and dot(spread, spread) < FLAT and max(apart.x, apart.y, apart.z) <= 0.0


@kernel
def find_touches(
    particles: np.ndarray, surfaces: Surfaces, touches: np.ndarray, stack: np.ndarray, share: int
) -> int:
    """Returns their number. Unless that is less than the room for them, call it with more.

    It finds one of SHARES shares of them, so that threads can find the others.
    """
    branches, faces, count, depth = surfaces.branches, surfaces.faces, np.int64(0), 1
    stack[0, 0] = stack[0, 1] = 0
    task, task_depth = 0, -1
    while depth:
        depth -= 1
        i, j = stack[depth, 0], stack[depth, 1]
        a, b = branches[i], branches[j]
        if depth < task_depth:
            task_depth = -1
        if task_depth < 0 and max(a.end - i, b.end - j) <= TASK_SIZE:
            task += 1
            if task % SHARES != share:
                continue
            task_depth = depth
        if not overlaps(a, vec(b.lower), vec(b.upper)) or _is_one_flat_patch(a, b):
            continue
        if min(a.thing, b.thing) >= 0 and not surfaces.meets[a.thing, b.thing]:
            continue
        if i == j:
            if a.item < 0:
                left, right = i + 1, branches[i + 1].end
                stack[depth, 0], stack[depth, 1] = left, right
                stack[depth + 1, 0], stack[depth + 1, 1] = right, right
                stack[depth + 2, 0], stack[depth + 2, 1] = left, left
                depth += 3
        elif a.item >= 0 and b.item >= 0:
            count = _pair(faces[a.item], faces[b.item], particles, surfaces, touches, count)
        else:
            if a.end - i < b.end - j:
                i, j = j, i
            stack[depth, 0], stack[depth, 1] = branches[i + 1].end, j
            stack[depth + 1, 0], stack[depth + 1, 1] = i + 1, j
            depth += 2
    return int(count)


@kernel
def solve_touches(
    touches: np.ndarray, particles: np.ndarray, number: int, substep: float, stride: float
) -> None:
    """`stride` is the most that a gap is expected to close by in one substep."""
    rate = 1.0 / substep
    for touch in touches:
        if touch.wake > number:
            continue
        ids, normal = touch.particles, vec(touch.normal)
        a, b, c, d = particles[ids[0]], particles[ids[1]], particles[ids[2]], particles[ids[3]]
        xa, xb, xc, xd = vec(a.position), vec(b.position), vec(c.position), vec(d.position)
        gap = _separation(touch.split, normal, xa, xb, xc, xd) - touch.clearance
        if gap > 0.0:
            touch.wake = number + int(min(gap / stride, 1e6))
            continue

        w, way = _nearest(touch.split, xa, xb, xc, xd)
        distance = math.sqrt(dot(way, way) + TINY)
        if dot(way, normal) < 0.0 and w[0] * w[1] * w[2] * w[3] != 0.0:
            distance = -distance  # it has crossed, and goes back the way it came
        if abs(distance) > 1e-6 * touch.clearance:
            normal = way * (1.0 / distance)
            put(touch.normal, normal)
        if distance >= touch.clearance:
            touch.wake = number + int(min((distance - touch.clearance) / stride, 1e6))
            continue

        velocity, give = ZERO, 0.0
        for k in range(4):
            velocity += vec(particles[ids[k]].velocity) * w[k]
            give += particles[ids[k]].give * w[k] * w[k]
        if give <= 0.01 * max(a.give, b.give, c.give, d.give):
            continue  # it is all but on a pin
        speed = dot(velocity, normal)
        depth = min(touch.clearance - distance, max(MAX_PARTING - speed, 0.0) * substep)
        move = normal * depth - grip((velocity - normal * speed) * substep, depth, touch.friction)
        for k in range(4):
            particle = particles[ids[k]]
            shift(particle, move * (w[k] * particle.give / give), rate)
