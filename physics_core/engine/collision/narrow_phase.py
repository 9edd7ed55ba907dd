"""Brings the contacts of pairs up to date, doing as little as each pair's motion allows."""

import numpy as np

from ..constants import MARGIN, MAX_THREAT, MAX_TICK, RECYCLE
from ..layout import ANIMATED, MAX_PATCHES, MAX_POINTS, Contacts, Shapes
from ..native.algebra import (
    Record,
    Vec3,
    angle_between,
    compose,
    conjugate,
    cross,
    dot,
    length,
    put,
    quat,
    rotate,
    vec,
)
from ..native.jit import inline, kernel
from ..native.records import prefetch
from ..native.team import Team, claim
from . import blows, surfaces
from .manifold import MANIFOLD
from .parts import SCRATCH, collide_parts
from .patches import follow, prefetch_patch, replace

PAIRS_PER_TASK = 32
PAIRS_PER_THREAD = 300
AHEAD = 4  # pairs, by which each level of prefetching leads the next


@inline
def _relative_motion(a: Record, b: Record) -> tuple[Vec3, Vec3]:
    """B's velocity and spin as seen from A."""
    offset = vec(b.position) - vec(a.position)
    velocity = vec(b.velocity) - vec(a.velocity)
    if a.corner_radius > 0.0:
        return velocity - cross(vec(a.spin), offset), vec(b.spin) - vec(a.spin)
    return velocity, vec(b.spin)


@inline
def _is_pressed(pair: Record, contacts: Contacts) -> bool:
    force = 0.0
    if pair.patches:
        first = pair.first_patch * MAX_POINTS
        for k in range(first, first + pair.points):
            force += dot(vec(contacts.points[k].force), vec(contacts.points[k].force))
    return force > 0.0


@inline
def _surround(pair: Record, a: Record, b: Record, velocity: Vec3, speed: float) -> None:
    """Notes how fast a pair moves, if it may touch within a tick: see `rates`."""
    pair.speed = pair.turning = 0.0
    if pair.patches or speed * MAX_TICK > pair.clearance:
        # A blow turns speed into spin at once, and a ball's normal turns as it passes an edge.
        pair.speed, pair.turning = speed, length(velocity) / min(a.size, b.size)
        for body in a, b:
            pair.turning = max(pair.turning, length(vec(body.spin)) if body.corner_radius else 0.0)


@inline
def _lead(body: Record, horizon: float) -> float:
    steady = dot(vec(body.spin), vec(body.spin)) * horizon * horizon < 0.25
    return horizon / 2 if steady and not body.round else 0.0


@inline
def _sum_up(pair: Record, contacts: Contacts, expected: float) -> None:
    pair.overlap = -np.inf
    for p in range(pair.first_patch, pair.first_patch + pair.patches):
        patch = contacts.patches[p]
        for k in range(0 if patch.stiffness else patch.points):  # a soft one is meant to overlap
            pair.overlap = max(pair.overlap, -contacts.points[p * MAX_POINTS + k].gap)
    pair.points = contacts.patches[pair.first_patch].points if pair.patches else 0
    pair.surprise = min(pair.surprise + max(pair.overlap - expected, 0.0), max(pair.overlap, 0.0))
    pair.excused = min(pair.excused, pair.overlap)
    if pair.excused < pair.tolerance:
        pair.excused = 0.0


@inline
def _collide_pair(
    pair: Record,
    a: Record,
    b: Record,
    contacts: Contacts,
    shapes: Shapes,
    scratch: Record,
    groups: np.ndarray,
    time: float,
    horizon: float,
) -> None:
    if pair.hitting and time:
        blows.confirm(pair, a, contacts, time, horizon)
    expected = 0.0 if time else max(pair.overlap, 0.0)
    for p in range(pair.first_patch, pair.first_patch + pair.patches if time else 0):
        expected = max(expected, contacts.patches[p].expected_overlap)
        pair.impulse += contacts.patches[p].impulse
    pair.deepest = max(pair.deepest, expected)
    pair.surprise = max(pair.surprise - max(pair.overlap - expected, 0.0), 0.0)  # pushed out since
    into_a = conjugate(quat(a.rotation))
    position = rotate(into_a, vec(b.position) - vec(a.position))
    rotation = compose(into_a, quat(b.rotation))
    moved = length(position - vec(pair.position))
    moved += angle_between(rotation, quat(pair.rotation)) * b.corner_radius
    velocity, spin = _relative_motion(a, b)
    swing = min(length(spin) * horizon, 2.0) * b.corner_radius
    moving = moved + length(velocity) * horizon + swing
    margin = MARGIN * pair.tolerance
    margin += min(max(a.threat, b.threat) * horizon, MAX_THREAT * min(a.size, b.size))

    rigid, flat = not (a.deforms or b.deforms), not (a.round or b.round)
    if rigid and pair.patches == 0 and moving + margin < pair.clearance:
        pass
    elif rigid and flat and pair.patches and moving < RECYCLE * pair.tolerance:
        follow(pair, a, b, contacts)
    else:
        path = scratch.path
        path.margin, path.swing, path.tolerance = margin, swing, pair.tolerance
        path.radius = b.radius
        path.sustained = a.simple and b.simple and _is_pressed(pair, contacts)
        put(path.travel, velocity * horizon)
        put(path.turn, spin * (horizon if b.corner_radius > 0.0 else 0.0))
        put(path.axis, rotate(quat(a.rotation), vec(pair.axis)))
        count, pair.clearance = collide_parts(
            a, b, pair.simplex, shapes, scratch, groups, time, horizon
        )
        put(pair.axis, rotate(into_a, vec(path.axis)))
        put(pair.position, position)
        put(pair.rotation, rotation)
        if count or pair.patches:
            travel = velocity * horizon
            replace(pair, a, b, contacts, shapes.materials, groups[:count], travel, scratch.old)
    if a.coated or b.coated:
        surfaces.adjust(pair, a, b, contacts, shapes.materials)
    _sum_up(pair, contacts, expected)
    pair.lead_a, pair.lead_b = _lead(a, horizon), _lead(b, horizon)
    _surround(pair, a, b, velocity, length(velocity) + length(spin) * b.corner_radius)
    pair.hitting = 0
    if blows.is_fast(pair.speed, pair.size) or a.deforms or b.deforms:
        blows.foresee(pair, a, b, contacts, horizon)


@kernel
def _collide(
    board: np.ndarray,
    thread: int,
    chosen: np.ndarray,
    bodies: np.ndarray,
    contacts: Contacts,
    shapes: Shapes,
    scratch: np.ndarray,
    groups: np.ndarray,
    time: float,
    horizon: float,
) -> None:
    while True:
        first, last = claim(board, thread, len(chosen), PAIRS_PER_TASK)
        if first == last:
            return
        for i in range(first, last):
            prefetch(contacts.pairs, chosen[min(i + 2 * AHEAD, last - 1)], 0)
            coming = contacts.pairs[chosen[min(i + AHEAD, last - 1)]]
            prefetch(bodies, coming.a, 3)
            prefetch(bodies, coming.b, 3)
            prefetch_patch(contacts, coming.first_patch, coming.points)

            pair = contacts.pairs[chosen[i]]
            a, b = bodies[pair.a], bodies[pair.b]
            steered = a.motion == ANIMATED or b.motion == ANIMATED  # so velocities may have jumped
            if pair.time != time or pair.horizon != horizon or steered or a.coated or b.coated:
                pair.time, pair.horizon = time, horizon
                own = groups[thread]
                _collide_pair(pair, a, b, contacts, shapes, scratch[thread], own, time, horizon)


class NarrowPhase:
    def __init__(self, shapes: Shapes, team: Team) -> None:
        self._shapes, self._team = shapes, team
        self._scratch = np.zeros(team.size, SCRATCH)
        self._groups = np.zeros((team.size, MAX_PATCHES), MANIFOLD)

    def collide(
        self,
        chosen: np.ndarray,
        bodies: np.ndarray,
        contacts: Contacts,
        time: float,
        horizon: float,
    ) -> None:
        """Updates the chosen pairs for a step of `horizon` seconds, at `time` into the tick."""
        if len(chosen):
            threads = len(chosen) // PAIRS_PER_THREAD
            working = self._shapes, self._scratch, self._groups
            self._team.run(_collide, threads, chosen, bodies, contacts, *working, time, horizon)
