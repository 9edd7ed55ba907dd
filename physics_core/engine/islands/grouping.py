"""Groups the bodies that may affect each other during a tick."""

import math

import numpy as np

from ..constants import GENTLE_FALL, REFERENCE_GRAVITY
from ..layout import ANIMATED, AWAKE, Contacts
from ..native.algebra import Record, length, vec
from ..native.jit import inline, kernel
from ..native.records import prefetch

SOFT_PHASE = 0.02  # radians of a soft contact's swing in each substep
MAX_SOFT_RATE = 50_000.0  # a contact that needs more is as good as hard


@inline
def root(parents: np.ndarray, i: int) -> int:
    """The least body of a group."""
    while parents[i] != i:
        parents[i] = parents[parents[i]]
        i = parents[i]
    return i


@inline
def unite(parents: np.ndarray, a: int, b: int) -> None:
    a, b = root(parents, a), root(parents, b)
    parents[max(a, b)] = min(a, b)


@kernel
def group(
    keys: np.ndarray,
    motions: np.ndarray,
    parents: np.ndarray,
    of_bodies: np.ndarray,
    of_keys: np.ndarray,
) -> int:
    """Numbers the islands of awake bodies, and returns their count. The rest are in island -1.

    `keys` are those of all pairs and joints, and `parents` comes in as each body's own index.
    """
    for key in keys:
        if motions[key >> 32] == AWAKE and motions[key & 0xFFFFFFFF] == AWAKE:
            unite(parents, key >> 32, key & 0xFFFFFFFF)
    count = 0
    for i in range(len(motions)):
        if motions[i] != AWAKE:
            of_bodies[i] = -1
        elif root(parents, i) == i:
            of_bodies[i], count = count, count + 1
        else:
            of_bodies[i] = of_bodies[root(parents, i)]
    for i in range(len(keys)):
        of_keys[i] = max(of_bodies[keys[i] >> 32], of_bodies[keys[i] & 0xFFFFFFFF])
    return count


@inline
def _soft_rate(a: Record, b: Record) -> float:
    lightness = 0.0
    for body in a, b:
        lightness += max(vec(body.inverse_mass)) if body.motion == AWAKE else 0.0
    return min(math.sqrt(max(a.stiffness, b.stiffness) * lightness) / SOFT_PHASE, MAX_SOFT_RATE)


@kernel
def survey(
    islands: np.ndarray,
    bodies: np.ndarray,
    contacts: Contacts,
    joints: np.ndarray,
    motions: np.ndarray,
    of_keys: np.ndarray,
) -> None:
    """Fills in what each island's size and motion are now."""
    for island in islands:
        island.tolerance = island.share = np.inf
    for i in range(len(bodies)):
        prefetch(bodies, i + 4, 0)
        body = bodies[i]
        if body.island >= 0:
            island, spin = islands[body.island], length(vec(body.spin))
            speed = length(vec(body.velocity)) + spin * body.radius
            island.speed = max(island.speed, speed / math.sqrt(REFERENCE_GRAVITY * body.tolerance))
            island.spin = max(island.spin, spin)
            island.tolerance = min(island.tolerance, body.tolerance)
            island.share = min(island.share, body.tolerance / body.size)
            island.depth = max(island.depth, body.depth)
            island.rate = max(island.rate, body.rate)
            island.wanted_rate = max(island.wanted_rate, body.wanted_rate)
            island.wanted_step_rate = max(island.wanted_step_rate, body.wanted_step_rate)

    pairs = len(contacts.keys)
    for i in range(len(of_keys)):
        prefetch(contacts.pairs, i + 32, 1)
        if of_keys[i] < 0:
            continue
        island = islands[of_keys[i]]
        if i < pairs:
            pair = contacts.pairs[i]
            island.contact_spin = max(island.contact_spin, pair.turning)
            island.bouncy |= pair.bouncy and pair.speed > 0.0
            island.struck |= pair.speed**2 > 4.0 * REFERENCE_GRAVITY * GENTLE_FALL * pair.tolerance
            if pair.soft:
                rate = _soft_rate(bodies[pair.a], bodies[pair.b])
                island.wanted_rate = max(island.wanted_rate, rate)
            if pair.patches == 0:
                continue
            a, b = pair.a, pair.b
        else:
            a, b = joints[i - pairs].a, joints[i - pairs].b
            island.jointed = True
            island.joint_rows += joints[i - pairs].rows
        island.constraints += 1
        island.driven |= motions[a] == ANIMATED or motions[b] == ANIMATED
