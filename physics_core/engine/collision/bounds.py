"""The bounds that each body is expected to keep within during a tick."""

import numpy as np

from ..constants import IMPACT, MARGIN
from ..layout import ANIMATED, ASLEEP, AWAKE, PLANE, Contacts, Shapes
from ..native.algebra import (
    ZERO,
    Record,
    Vec3,
    angle_between,
    each_max,
    each_min,
    length,
    put,
    quat,
    rotate,
    turned_extent,
    vec,
)
from ..native.jit import function, inline, kernel
from ..native.records import prefetch
from .convex import place, support

SLACK = 0.02  # of a body's size: bounds have this much room, so that most last many ticks
PASSED_ON = 0.15  # of a neighbor's speed: more finds contacts early, but costs more than it saves
MAX_BLOW = 0.04  # of its size: the most room that they leave for a blow from a neighbor


@function
def _find_extents(body: Record, shapes: Shapes, convex: Record) -> None:
    root, turn = shapes.nodes[body.node], quat(body.rotation)
    put(body.extent_rotation, turn)
    if body.simple and shapes.parts[root.item].kind != PLANE:
        place(convex, shapes, root, -rotate(turn, vec(body.center)), turn, 0.0)
        for k, axis in enumerate((Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0))):
            body.extent_lower[k] = support(convex, shapes.edges, -axis)[k] - convex.radius
            body.extent_upper[k] = support(convex, shapes.edges, axis)[k] + convex.radius
    else:
        middle = rotate(turn, (vec(root.lower) + vec(root.upper)) * 0.5 - vec(body.center))
        half = turned_extent(turn, (vec(root.upper) - vec(root.lower)) * 0.5)
        put(body.extent_lower, middle - half)
        put(body.extent_upper, middle + half)


@function
def _extents(body: Record, shapes: Shapes, convex: Record, angle: float) -> tuple[Vec3, Vec3]:
    """Bounds round a body's center that hold it while it turns by up to `angle`."""
    swing = angle_between(quat(body.rotation), quat(body.extent_rotation)) * body.corner_radius
    if body.jumped or body.deforms or swing > SLACK * body.size / 2:
        _find_extents(body, shapes, convex)
        swing = 0.0
    swing, radius = swing + angle * body.corner_radius, body.radius
    lower = each_max(vec(body.extent_lower) - _cube(swing), _cube(-radius))
    upper = each_min(vec(body.extent_upper) + _cube(swing), _cube(radius))
    return lower, upper


@inline
def _cube(half: float) -> Vec3:
    return Vec3(half, half, half)


@inline
def _sticks_out(body: Record, lower: Vec3, upper: Vec3) -> float:
    out = each_max(vec(body.lower) - lower, upper - vec(body.upper))
    return max(out.x, out.y, out.z)


@kernel
def predict(
    bodies: np.ndarray,
    contacts: Contacts,
    shapes: Shapes,
    scratch: np.ndarray,
    threats: np.ndarray,
    tick: float,
) -> None:
    """Gives each body bounds for the coming tick. `threats` comes in as zeros."""
    for i in range(len(contacts.keys)):
        prefetch(contacts.pairs, i + 16, 1)
        pair = contacts.pairs[i]
        for end in pair.a, pair.b:
            threats[end] = max(threats[end], pair.speed)

    for i in range(len(bodies)):
        prefetch(bodies, i + 2, 0)
        body = bodies[i]
        body.threat = PASSED_ON * threats[i] if body.motion >= ASLEEP else 0.0
        put(body.visited_lower, vec(body.position))
        put(body.visited_upper, vec(body.position))
        if not (body.jumped or body.motion == AWAKE or body.motion == ANIMATED):
            continue
        lower, upper = _extents(body, shapes, scratch[0], length(vec(body.spin)) * tick)
        travel = vec(body.velocity) * tick
        fall = vec(body.gravity) * (0.5 * tick * tick if body.motion == AWAKE else 0.0)
        pad = min(body.threat * tick, MAX_BLOW * body.size)
        pad += MARGIN * body.tolerance / 2 if body.motion >= ASLEEP else 0.0
        lower += vec(body.position) + each_min(travel, ZERO) + each_min(fall, ZERO) - _cube(pad)
        upper += vec(body.position) + each_max(travel, ZERO) + each_max(fall, ZERO) + _cube(pad)

        room = SLACK * body.size if body.motion == AWAKE else 0.0
        spare = vec(body.upper) - vec(body.lower) - (upper - lower)
        loose = max(spare.x, spare.y, spare.z) > 4.0 * room
        if body.jumped or loose or _sticks_out(body, lower, upper) > 0.0:
            put(body.lower, lower - _cube(room))
            put(body.upper, upper + _cube(room))
            body.rebounded = True


@kernel
def cover_paths(
    bodies: np.ndarray, shapes: Shapes, scratch: np.ndarray, strayed: np.ndarray
) -> bool:
    """Widens the bounds of bodies that left them during the tick. Returns whether any did."""
    some = False
    for i in range(len(bodies)):
        prefetch(bodies, i + 2, 0)
        body, strayed[i] = bodies[i], 0.0
        if body.motion == AWAKE:
            lower, upper = _extents(body, shapes, scratch[0], 0.0)
            lower, upper = lower + vec(body.visited_lower), upper + vec(body.visited_upper)
            if _sticks_out(body, lower, upper) > IMPACT * body.tolerance / 4:
                strayed[i], body.rebounded, some = _sticks_out(body, lower, upper), True, True
                put(body.lower, each_min(lower, vec(body.lower)))
                put(body.upper, each_max(upper, vec(body.upper)))
    return some
