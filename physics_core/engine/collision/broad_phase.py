"""Finds the pairs of bodies that may touch during a tick, and carries their contacts over."""

import numpy as np

from ..constants import IMPACT, MARGIN
from ..layout import (
    ANIMATED,
    ASLEEP,
    AWAKE,
    CONTACT,
    MAX_PATCHES,
    MAX_POINTS,
    PAIR,
    PATCH,
    Contacts,
)
from ..native.algebra import (
    ZERO,
    Record,
    Vec3,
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
from ..native.records import at_least
from . import tree
from .narrow_phase import relative_motion
from .tree import overlaps

SLACK = 0.04  # of a body's size: bounds have this much room, so that most last many ticks
REBUILD_EVERY = 8  # searches; between those the tree is only refitted


@function
def _bounds(body: Record, root: Record, swing: float) -> tuple[Vec3, Vec3]:
    """Bounds round a body's center that hold it while its points swing by up to `swing`."""
    turn, pad, radius = quat(body.rotation), MARGIN * body.tolerance, body.radius
    middle = rotate(turn, (vec(root.lower) + vec(root.upper)) * 0.5 - vec(body.center))
    half = turned_extent(turn, (vec(root.upper) - vec(root.lower)) * 0.5)
    half += Vec3(swing, swing, swing)
    lower = each_max(middle - half, Vec3(-radius, -radius, -radius))
    upper = each_min(middle + half, Vec3(radius, radius, radius))
    return lower - Vec3(pad, pad, pad), upper + Vec3(pad, pad, pad)


@inline
def _sticks_out(body: Record, lower: Vec3, upper: Vec3) -> float:
    out = each_max(vec(body.lower) - lower, upper - vec(body.upper))
    return max(out.x, out.y, out.z)


@kernel
def predict_bounds(bodies: np.ndarray, pairs: np.ndarray, nodes: np.ndarray, tick: float) -> None:
    """Gives each body bounds for the coming tick, with room for a blow from a neighbor."""
    for body in bodies:
        body.threat = 0.0
    for pair in pairs:
        a, b = bodies[pair.a], bodies[pair.b]
        velocity, spin = relative_motion(a, b)
        speed = length(velocity) + length(spin) * b.corner_radius
        if speed * tick > pair.clearance:
            for body in a, b:
                if body.motion >= ASLEEP:
                    body.threat = max(body.threat, speed)

    for body in bodies:
        put(body.visited_lower, vec(body.position))
        put(body.visited_upper, vec(body.position))
        if not (body.jumped or body.motion == AWAKE or body.motion == ANIMATED):
            continue
        lower, upper = _bounds(body, nodes[body.node], length(vec(body.spin)) * tick * body.radius)
        travel = vec(body.velocity) * tick
        fall = vec(body.gravity) * (0.5 * tick * tick if body.motion == AWAKE else 0.0)
        blow = min(0.5 * body.threat * tick, SLACK * body.size)
        lower += vec(body.position) + each_min(travel, ZERO) + each_min(fall, ZERO)
        upper += vec(body.position) + each_max(travel, ZERO) + each_max(fall, ZERO)
        lower, upper = lower - Vec3(blow, blow, blow), upper + Vec3(blow, blow, blow)

        room = SLACK * body.size if body.motion == AWAKE else 0.0
        spare = vec(body.upper) - vec(body.lower) - (upper - lower)
        loose = max(spare.x, spare.y, spare.z) > 4.0 * room
        if body.jumped or loose or _sticks_out(body, lower, upper) > 0.0:
            put(body.lower, lower - Vec3(room, room, room))
            put(body.upper, upper + Vec3(room, room, room))
            body.rebounded = True


@kernel
def cover_paths(bodies: np.ndarray, nodes: np.ndarray, strayed: np.ndarray) -> None:
    """Widens the bounds of bodies that left them during the tick, and says by how much."""
    for i in range(len(bodies)):
        body, strayed[i] = bodies[i], 0.0
        if body.motion == AWAKE:
            lower, upper = _bounds(body, nodes[body.node], 0.0)
            lower, upper = lower + vec(body.visited_lower), upper + vec(body.visited_upper)
            if _sticks_out(body, lower, upper) > IMPACT * body.tolerance / 2:
                strayed[i], body.rebounded = _sticks_out(body, lower, upper), True
                put(body.lower, each_min(lower, vec(body.lower)))
                put(body.upper, each_max(upper, vec(body.upper)))


@inline
def key(a: int, b: int) -> int:
    """Pairs are kept in the order of this, so that no result depends on the shape of a tree."""
    return min(a, b) << 32 | max(a, b)


@kernel
def _search(bodies: np.ndarray, nodes: np.ndarray, keys: np.ndarray) -> int:
    """Finds the pairs of rebounded bodies, and returns their number, even if they did not fit."""
    count = 0
    for i in range(len(bodies)):
        body = bodies[i]
        lower, upper, n = vec(body.lower), vec(body.upper), 0 if body.rebounded else len(nodes)
        while n < len(nodes):
            node = nodes[n]
            if not overlaps(node, lower, upper):
                n = node.end
                continue
            n += 1
            if node.item < 0:
                continue
            other = bodies[node.item]
            if (
                (node.item > i or not other.rebounded)
                and max(body.motion, other.motion) >= ASLEEP
                and body.layers & other.mask
                and other.layers & body.mask
            ):
                if count < len(keys):
                    keys[count] = key(i, np.int64(node.item))
                count += 1
    return count


@kernel
def _keep(bodies: np.ndarray, pairs: np.ndarray, keys: np.ndarray) -> int:
    count = 0
    for pair in pairs:
        if not (bodies[pair.a].rebounded or bodies[pair.b].rebounded):
            keys[count] = key(np.int64(pair.a), np.int64(pair.b))
            count += 1
    return count


@kernel
def _match(keys: np.ndarray, bodies: np.ndarray, old: np.ndarray, pairs: np.ndarray) -> int:
    """Makes a pair of each key, noting which old pair it is. Returns the patches they need."""
    source, patches = 0, 0
    for i in range(len(keys)):
        while source < len(old) and key(np.int64(old[source].a), np.int64(old[source].b)) < keys[i]:
            source += 1
        pair = pairs[i]
        pair.a, pair.b = keys[i] >> 32, keys[i] & 0xFFFFFFFF
        if bodies[pair.b].radius > bodies[pair.a].radius:
            pair.a, pair.b = pair.b, pair.a
        a, b = bodies[pair.a], bodies[pair.b]
        jumped = a.jumped or b.jumped
        known = source < len(old) and old[source].a == pair.a and old[source].b == pair.b
        pair.source = source if known and not jumped else -1
        pair.excused = np.inf if jumped else 0.0
        pair.tolerance = min(
            a.tolerance if a.motion >= ASLEEP else np.inf,
            b.tolerance if b.motion >= ASLEEP else np.inf,
        )
        pair.first_patch = patches
        patches += 1 if a.simple and b.simple else MAX_PATCHES
    return patches


@kernel
def carry(chosen: np.ndarray, old: Contacts, new: Contacts, tick: float) -> None:
    """Sets the chosen pairs to what they were at the end of the last tick."""
    for i in chosen:
        pair = new.pairs[i]
        source, first = pair.source, pair.first_patch
        if source < 0:
            pair.patches, pair.points = 0, 0
            pair.time, pair.clearance, pair.overlap = -1.0, -np.inf, -np.inf
            put(pair.axis, ZERO)
            put(pair.position, ZERO)
            put(pair.rotation, (1.0, 0.0, 0.0, 0.0))
            continue
        new.pairs[i] = old.pairs[source]
        for p in range(pair.patches):
            new.patches[first + p] = old.patches[pair.first_patch + p]
            for k in range(new.patches[first + p].points):
                point = old.points[(pair.first_patch + p) * MAX_POINTS + k]
                new.points[(first + p) * MAX_POINTS + k] = point
        pair.source, pair.first_patch = source, first
        pair.time = 0.0 if pair.time == tick else -1.0


def no_contacts() -> Contacts:
    return Contacts(np.zeros(0, PAIR), np.zeros(0, PATCH), np.zeros(0, CONTACT))


def contacts_for(
    keys: np.ndarray, bodies: np.ndarray, old: Contacts, tick: float, spare: Contacts
) -> Contacts:
    """The contacts of these pairs, carried over from `old`, in the memory of `spare`."""
    pairs = np.empty(len(keys), PAIR)
    patches = at_least(_match(keys, bodies, old.pairs, pairs), spare.patches)
    points = at_least(len(patches) * MAX_POINTS, spare.points)
    contacts = Contacts(pairs, patches, points)
    carry(np.arange(len(keys)), old, contacts, tick)
    return contacts


class BroadPhase:
    """Holds nothing that a result depends on: its tree only makes the search quick."""

    def __init__(self, excluded: np.ndarray) -> None:
        self._excluded = np.unique(excluded)
        self._tree: np.ndarray | None = None
        self._searches = 0
        self._keys = np.zeros(0, np.int64)

    def search(self, bodies: np.ndarray) -> np.ndarray:
        """The keys of all pairs that have a rebounded body, in no order."""
        if not bodies["rebounded"].any():
            return np.zeros(0, np.int64)
        if self._tree is None or self._searches % REBUILD_EVERY == 0:
            self._tree = tree.build(bodies["lower"], bodies["upper"])
        else:
            tree.move_leaves(self._tree, bodies["lower"], bodies["upper"])
        self._searches += 1
        while (count := _search(bodies, self._tree, self._keys)) > len(self._keys):
            self._keys = at_least(count, self._keys)
        return without(self._keys[:count], self._excluded)

    def update(self, bodies: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """The sorted keys of all pairs, given those that there were before bodies rebounded."""
        kept = np.empty(len(pairs), np.int64)
        keys = np.concatenate([kept[: _keep(bodies, pairs, kept)], self.search(bodies)])
        bodies["rebounded"] = False
        keys.sort()
        return keys


def without(keys: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
    """The keys that are not among the sorted `unwanted`."""
    if not len(unwanted):
        return keys
    return keys[unwanted.take(np.searchsorted(unwanted, keys), mode="clip") != keys]
