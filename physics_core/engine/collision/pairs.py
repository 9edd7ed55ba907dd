"""The table of pairs, which is made anew for each tick from the last one."""

import numpy as np

from ..layout import ASLEEP, CONTACT, MAX_PATCHES, MAX_POINTS, PAIR, PATCH, Contacts
from ..native.algebra import ZERO, Record, put
from ..native.jit import inline, kernel
from ..native.records import at_least, prefetch
from ..native.team import Team, claim
from .narrow_phase import AHEAD, PAIRS_PER_TASK, PAIRS_PER_THREAD
from .patches import prefetch_patch

SOURCE, FIRST_PATCH = range(2)  # the columns of `places`; a new pair's source is negative


def no_contacts() -> Contacts:
    return Contacts(*(np.zeros(0, dtype) for dtype in (np.int64, PAIR, PATCH, CONTACT)))


@kernel
def _match(
    keys: np.ndarray, old: np.ndarray, simple: np.ndarray, jumped: np.ndarray, places: np.ndarray
) -> int:
    source, patches = 0, 0
    for i in range(len(keys)):
        while source < len(old) and old[source] < keys[i]:
            source += 1
        a, b = keys[i] >> 32, keys[i] & 0xFFFFFFFF
        known = source < len(old) and old[source] == keys[i] and not (jumped[a] or jumped[b])
        places[i, SOURCE], places[i, FIRST_PATCH] = source if known else -1, patches
        patches += 1 if simple[a] and simple[b] else MAX_PATCHES
    return patches


@inline
def _introduce(pair: Record, key: int, bodies: np.ndarray, materials: np.ndarray) -> None:
    pair.a, pair.b = key >> 32, key & 0xFFFFFFFF
    if bodies[pair.b].radius > bodies[pair.a].radius:
        pair.a, pair.b = pair.b, pair.a
    pair.tolerance = pair.size = np.inf
    pair.excused, pair.bouncy, pair.soft, pair.hitting, pair.blow = 0.0, False, False, 0, 0.0
    for body in bodies[pair.a], bodies[pair.b]:
        if body.motion >= ASLEEP:
            pair.tolerance, pair.size = (
                min(pair.tolerance, body.tolerance),
                min(pair.size, body.size),
            )
        if body.jumped:
            pair.excused = np.inf
        pair.bouncy |= materials[body.material].restitution > 0.0
        pair.soft |= body.stiffness > 0.0
    pair.patches, pair.points = 0, 0
    pair.simplex[0, 0] = pair.simplex[1, 0] = -1
    pair.time, pair.clearance, pair.overlap, pair.surprise = -1.0, -np.inf, -np.inf, 0.0
    put(pair.axis, ZERO)
    put(pair.position, ZERO)
    put(pair.rotation, (1.0, 0.0, 0.0, 0.0))


@kernel
def _carry(
    board: np.ndarray,
    thread: int,
    chosen: np.ndarray,
    places: np.ndarray,
    bodies: np.ndarray,
    materials: np.ndarray,
    old: Contacts,
    new: Contacts,
    tick: float,
) -> None:
    while True:
        first, last = claim(board, thread, len(chosen), 4 * PAIRS_PER_TASK)
        if first == last:
            return
        for n in range(first, last):
            prefetch(old.pairs, places[chosen[min(n + 4 * AHEAD, last - 1)], SOURCE], 0)
            coming = places[chosen[min(n + 2 * AHEAD, last - 1)]]
            if coming[SOURCE] >= 0:
                pair = old.pairs[coming[SOURCE]]
                prefetch_patch(old, pair.first_patch, pair.points)
                prefetch_patch(new, coming[FIRST_PATCH], pair.points)

            i = chosen[n]
            pair, source, target = new.pairs[i], places[i, SOURCE], places[i, FIRST_PATCH]
            if source < 0:
                _introduce(pair, new.keys[i], bodies, materials)
            else:
                new.pairs[i] = old.pairs[source]
                pair.time = 0.0 if pair.time == tick else -1.0
            for p in range(pair.patches):
                new.patches[target + p] = old.patches[pair.first_patch + p]
                for k in range(new.patches[target + p].points):
                    point = old.points[(pair.first_patch + p) * MAX_POINTS + k]
                    new.points[(target + p) * MAX_POINTS + k] = point
            pair.first_patch, pair.deepest, pair.impulse = target, 0.0, 0.0


class PairTable:
    """The contacts of the pairs with these keys, carried over from `old`.

    They take over the memory of `spare`.
    """

    def __init__(
        self,
        keys: np.ndarray,
        bodies: np.ndarray,
        materials: np.ndarray,
        old: Contacts,
        spare: Contacts,
        tick: float,
        team: Team,
    ) -> None:
        self._places = np.empty((len(keys), 2), np.int32)
        count = _match(
            keys, old.keys, bodies["simple"].copy(), bodies["jumped"].copy(), self._places
        )
        patches = at_least(count, spare.patches)
        points = at_least(len(patches) * MAX_POINTS, spare.points)
        self.contacts = Contacts(keys, at_least(len(keys), spare.pairs), patches, points)
        self.fresh = np.flatnonzero(self._places[:, SOURCE] < 0)
        self._team, self._arguments = team, (bodies, materials, old, self.contacts, tick)
        self.reset(np.arange(len(keys)))

    def reset(self, chosen: np.ndarray) -> None:
        """Sets the chosen pairs back to what they were at the end of the last tick."""
        threads = len(chosen) // (4 * PAIRS_PER_THREAD)
        self._team.run(_carry, threads, chosen, self._places, *self._arguments)
