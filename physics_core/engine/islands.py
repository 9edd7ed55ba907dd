"""Groups bodies that may affect each other, wakes them, and measures how well each group did."""

import numpy as np

from .collision.narrow_phase import relative_motion
from .constants import IMPACT
from .layout import ANIMATED, ASLEEP, AWAKE, Contacts
from .native.algebra import Record, angle_between, length, put, quat, vec
from .native.jit import inline, kernel
from .native.records import FLAG, INT, REAL, record

# Errors are in tolerances.
ISLAND = record(
    constraints=INT,  # joints, and pairs that touch
    depth=INT,
    bouncy=FLAG,
    driven=FLAG,  # by an animated body that is moving
    speed=REAL,  # of its fastest point, in tolerances a second
    spin=REAL,  # of its fastest body
    contact_spin=REAL,  # how fast any contact's geometry may turn, in radians a second
    tolerance=REAL,  # its least, in metres
    share=REAL,  # its least tolerance as a share of a body's size
    rate=REAL,
    wanted_rate=REAL,
    wanted_step_rate=REAL,
    rest_time=REAL,
    error=REAL,  # its worst overlap or joint gap
    soft_error=REAL,  # the worst that the solver knew of: more substeps cure it
    surprise=REAL,  # the worst overlap that it did not: more steps cure it
    path_error=REAL,  # the worst sum along a stack or chain
)


@inline
def _root(parents: np.ndarray, i: int) -> int:
    while parents[i] != i:
        parents[i] = parents[parents[i]]
        i = parents[i]
    return i


@inline
def _unite(parents: np.ndarray, a: int, b: int) -> None:
    a, b = _root(parents, a), _root(parents, b)
    parents[max(a, b)] = min(a, b)


@inline
def _link_sleepers(bodies: np.ndarray, parents: np.ndarray, link: Record) -> None:
    a, b = bodies[link.a], bodies[link.b]
    if a.motion == ASLEEP and b.motion == ASLEEP:
        _unite(parents, link.a, link.b)
    a.disturbed |= a.motion == ASLEEP and (b.motion == AWAKE or b.motion == ANIMATED)
    b.disturbed |= b.motion == ASLEEP and (a.motion == AWAKE or a.motion == ANIMATED)


@kernel
def wake(bodies: np.ndarray, pairs: np.ndarray, joints: np.ndarray, parents: np.ndarray) -> int:
    """Wakes the sleepers that a moving body touches, and all that those touch. Returns how many."""
    for pair in pairs:
        if pair.patches:
            _link_sleepers(bodies, parents, pair)
    for joint in joints:
        _link_sleepers(bodies, parents, joint)
    for i in range(len(bodies)):
        bodies[_root(parents, i)].disturbed |= bodies[i].disturbed
    count = 0
    for i in range(len(bodies) - 1, -1, -1):  # a root comes last, being the least of its group
        body = bodies[i]
        if body.motion == ASLEEP and bodies[_root(parents, i)].disturbed:
            body.motion, body.rest_time = AWAKE, 0.0
            count += 1
        body.disturbed = False
    return count


@kernel
def group(
    bodies: np.ndarray,
    pairs: np.ndarray,
    joints: np.ndarray,
    parents: np.ndarray,
    of_pairs: np.ndarray,
    of_joints: np.ndarray,
) -> int:
    """Numbers the islands of awake bodies, and returns their count. The rest are in island -1."""
    for pair in pairs:
        if bodies[pair.a].motion == AWAKE and bodies[pair.b].motion == AWAKE:
            _unite(parents, pair.a, pair.b)
    for joint in joints:
        if bodies[joint.a].motion == AWAKE and bodies[joint.b].motion == AWAKE:
            _unite(parents, joint.a, joint.b)
    count = 0
    for i in range(len(bodies)):
        if bodies[i].motion != AWAKE:
            bodies[i].island = -1
        elif _root(parents, i) == i:
            bodies[i].island, count = count, count + 1
        else:
            bodies[i].island = bodies[_root(parents, i)].island
    for i in range(len(pairs)):
        of_pairs[i] = max(bodies[pairs[i].a].island, bodies[pairs[i].b].island)
    for i in range(len(joints)):
        of_joints[i] = max(bodies[joints[i].a].island, bodies[joints[i].b].island)
    return count


@kernel
def survey(
    islands: np.ndarray, bodies: np.ndarray, contacts: Contacts, joints: np.ndarray, tick: float
) -> None:
    """Fills in what each island's size and motion are now."""
    for island in islands:
        island.tolerance = island.share = island.rest_time = np.inf
    for body in bodies:
        if body.island >= 0:
            island, spin = islands[body.island], length(vec(body.spin))
            speed = length(vec(body.velocity)) + spin * body.radius
            island.speed, island.spin = (
                max(island.speed, speed / body.tolerance),
                max(island.spin, spin),
            )
            island.tolerance = min(island.tolerance, body.tolerance)
            island.share = min(island.share, body.tolerance / body.size)
            island.depth = max(island.depth, body.depth)
            island.rate = max(island.rate, body.rate)
            island.wanted_rate = max(island.wanted_rate, body.wanted_rate)
            island.wanted_step_rate = max(island.wanted_step_rate, body.wanted_step_rate)
            island.rest_time = min(island.rest_time, body.rest_time)
    for joint in joints:
        a, b = bodies[joint.a], bodies[joint.b]
        if max(a.island, b.island) >= 0:
            island = islands[max(a.island, b.island)]
            island.constraints += 1
            island.driven |= a.motion == ANIMATED or b.motion == ANIMATED
    for pair in contacts.pairs:
        a, b = bodies[pair.a], bodies[pair.b]
        if max(a.island, b.island) < 0:
            continue
        island, (velocity, spin) = islands[max(a.island, b.island)], relative_motion(a, b)
        speed = length(velocity) + length(spin) * b.corner_radius
        if pair.patches or speed * tick > pair.clearance:
            # A blow turns speed into spin at once, and a ball's normal turns as it passes an edge.
            turning = length(velocity) / min(a.size, b.size)
            for body in a, b:
                turning = max(turning, length(vec(body.spin)) if body.corner_radius else 0.0)
            island.contact_spin = max(island.contact_spin, turning)
        if pair.patches:
            island.constraints += 1
            island.bouncy |= contacts.patches[pair.first_patch].restitution > 0.0
            island.driven |= a.motion == ANIMATED or b.motion == ANIMATED


@inline
def _add_link(links: np.ndarray, heads: np.ndarray, count: int, link: Record, error: float) -> int:
    for own, other in (link.a, link.b), (link.b, link.a):
        links[count].body, links[count].next, links[count].error = other, heads[own], error
        heads[own], count = count, count + 1
    return count


LINK = record(body=INT, next=INT, error=REAL)


@kernel
def measure(
    islands: np.ndarray,
    bodies: np.ndarray,
    contacts: Contacts,
    joints: np.ndarray,
    links: np.ndarray,
    heads: np.ndarray,
    queue: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Fills in the errors of islands and bodies, and each body's depth."""
    for island in islands:
        island.error = island.soft_error = island.surprise = island.path_error = 0.0
    for i in range(len(bodies)):
        body, heads[i], sums[i] = bodies[i], -1, 0.0
        body.overlap = body.joint_gap = body.excess = 0.0
        body.depth = -1 if body.motion == AWAKE else body.depth if body.motion == ASLEEP else 0

    count = 0
    for pair in contacts.pairs:
        a, b = bodies[pair.a], bodies[pair.b]
        if pair.overlap < -pair.tolerance or max(a.island, b.island) < 0:
            continue
        island, soft = islands[max(a.island, b.island)], 0.0
        if pair.excused == 0.0 and pair.overlap > 0.0:
            for p in range(pair.first_patch, pair.first_patch + pair.patches):
                soft = min(max(soft, contacts.patches[p].expected_overlap), pair.overlap)
            island.error = max(island.error, pair.overlap / pair.tolerance)
            island.soft_error = max(island.soft_error, soft / pair.tolerance)
            island.surprise = max(island.surprise, (pair.overlap - soft) / pair.tolerance)
            body = b if b.motion == AWAKE else a
            body.overlap = max(body.overlap, pair.overlap)
            if pair.overlap > IMPACT * pair.tolerance:
                body.excess = max(body.excess, pair.overlap)
        count = _add_link(links, heads, count, pair, soft)
    for joint in joints:
        a, b = bodies[joint.a], bodies[joint.b]
        if max(a.island, b.island) >= 0:
            island, gap = islands[max(a.island, b.island)], 0.0 if joint.excused else joint.gap
            island.error = max(island.error, gap / joint.tolerance)
            island.soft_error = max(island.soft_error, gap / joint.tolerance)
            body = b if b.motion == AWAKE else a
            body.joint_gap = max(body.joint_gap, gap)
            if gap > IMPACT * joint.tolerance:
                body.excess = max(body.excess, gap)
            count = _add_link(links, heads, count, joint, gap)

    # Breadth first from all that is held still, and then from a body of each group that floats.
    head, tail = 0, 0
    for i in range(len(bodies)):
        if bodies[i].motion != AWAKE and heads[i] >= 0:
            queue[tail], tail = i, tail + 1
    for seed in range(-1, len(bodies)):
        if seed >= 0 and bodies[seed].depth < 0:
            bodies[seed].depth, queue[tail], tail = 0, seed, tail + 1
        while head < tail:
            i, head = queue[head], head + 1
            link = heads[i]
            while link >= 0:
                j = links[link].body
                body = bodies[j]
                if body.depth < 0:
                    body.depth, queue[tail], tail = bodies[i].depth + 1, j, tail + 1
                    sums[j] = sums[i] + links[link].error
                    island = islands[body.island]
                    island.path_error = max(island.path_error, sums[j] / body.tolerance)
                link = links[link].next


@kernel
def settle(islands: np.ndarray, bodies: np.ndarray, tick: float, stillness: float) -> None:
    """Hands each island's rates to its bodies, and times how long each has kept still."""
    for island in islands:
        island.rest_time = np.inf
    for body in bodies:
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
        island.rest_time = min(island.rest_time, body.rest_time)
