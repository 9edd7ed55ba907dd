"""Puts islands to sleep when they have kept still, and wakes what a moving body touches."""

import numpy as np

from ..layout import ANIMATED, ASLEEP, AWAKE, Contacts
from ..native.algebra import ZERO, Record, angle_between, length, put, quat, vec
from ..native.jit import inline, kernel
from ..native.records import prefetch
from .grouping import root, unite

SLEEP_TIME = 0.4  # seconds for which an island must keep still
HEAP = 100  # constraints


@inline
def _link(bodies: np.ndarray, parents: np.ndarray, link: Record) -> None:
    a, b = bodies[link.a], bodies[link.b]
    if a.motion == ASLEEP and b.motion == ASLEEP:
        unite(parents, link.a, link.b)
    a.disturbed |= a.motion == ASLEEP and (b.motion == AWAKE or b.motion == ANIMATED)
    b.disturbed |= b.motion == ASLEEP and (a.motion == AWAKE or a.motion == ANIMATED)


@kernel
def wake(bodies: np.ndarray, contacts: Contacts, joints: np.ndarray, parents: np.ndarray) -> None:
    """Wakes the sleepers that a moving body touches, and all that those touch."""
    for pair in contacts.pairs[: len(contacts.keys)]:
        if pair.patches:
            _link(bodies, parents, pair)
    for joint in joints:
        if joint.holds:
            _link(bodies, parents, joint)
    for i in range(len(bodies)):
        bodies[root(parents, i)].disturbed |= bodies[i].disturbed
    for i in range(len(bodies) - 1, -1, -1):  # a root comes last, being the least of its group
        body = bodies[i]
        if body.motion == ASLEEP and bodies[root(parents, i)].disturbed:
            body.motion, body.rest_time = AWAKE, 0.0
        body.disturbed = False


@kernel
def settle(islands: np.ndarray, bodies: np.ndarray, tick: float, stillness: float) -> None:
    """Ends a tick: bodies take over their island's rates, and fall asleep with it.

    To keep still is to stay within `stillness` tolerances of one pose.
    """
    for island in islands:
        island.rest_time = 0.0 if island.driven or stillness == 0.0 else np.inf
    for i in range(len(bodies)):
        prefetch(bodies, i + 4, 0)
        body = bodies[i]
        if body.island < 0:
            continue
        island = islands[body.island]
        body.rate, body.wanted_rate = island.rate, island.wanted_rate
        body.wanted_step_rate = island.wanted_step_rate
        moved = length(vec(body.position) - vec(body.rest_position))
        moved += angle_between(quat(body.rotation), quat(body.rest_rotation)) * body.radius
        body.rest_time += tick
        # A whole turn in a tick ends where it began, so the spin is checked too.
        if moved > stillness * body.tolerance or length(vec(body.spin)) * tick > 1.0:
            body.rest_time = 0.0
            put(body.rest_position, vec(body.position))
            put(body.rest_rotation, quat(body.rotation))
        # At a turning point a body is slow but not at rest. In a heap, only noise accelerates.
        turning = (
            length(vec(body.acceleration)) > 20.0 * body.tolerance * (stillness / SLEEP_TIME) ** 2
        )
        if turning and island.constraints < HEAP:
            island.rest_time = 0.0
        island.rest_time = min(island.rest_time, body.rest_time)
    for body in bodies:
        if body.island >= 0 and islands[body.island].rest_time >= SLEEP_TIME:
            body.motion = ASLEEP
            for field in body.velocity, body.spin, body.acceleration:
                put(field, ZERO)
