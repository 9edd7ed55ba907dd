"""Finds a step's contacts, on several threads, in an order that does not depend on their number."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from ...errors import KilnError
from ..layout import Shapes
from ..native.records import aligned, as_bytes, at_least
from .bumps import SCRATCH, find_bumps
from .layout import BUMP, TOUCH, Surfaces
from .packing import Thing
from .touches import SHARES, find_touches

MAX_CONTACTS = 4_000_000
THREADED_FACES = 3000  # with fewer, handing out the work takes longer than doing it

_helpers = ThreadPoolExecutor(SHARES)


class Contacts:
    def __init__(self, things: list[Thing], shapes: Shapes, threads: int) -> None:
        self._things, self._shapes, self.scratch = things, shapes, aligned(1, SCRATCH)
        self._threaded = threads > 1 and things[-1].faces.stop >= THREADED_FACES
        self._rooms = [aligned(1024, kind) for kind in (BUMP, *[TOUCH] * SHARES)]
        self._stacks = np.zeros((SHARES, 1024, 2), np.int32)
        self._compiled = False  # the compiler reports its progress on the calling thread

    def find(
        self,
        particles: np.ndarray,
        surfaces: Surfaces,
        bodies: np.ndarray,
        proxies: np.ndarray,
        time: float,
        step: float,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The touches and the bumps."""

        def bumps(room: np.ndarray) -> int:
            given = particles, surfaces, bodies, proxies, self._shapes
            return find_bumps(*given, room, self.scratch, time, step)

        def touches(share: int, room: np.ndarray) -> int:
            return find_touches(particles, surfaces, room, self._stacks[share], share)

        finders: list[Callable] = [bumps, *(partial(touches, share) for share in range(SHARES))]
        if self._threaded and self._compiled:
            others = [_helpers.submit(self._filled, *each) for each in enumerate(finders[:-1])]
            last = self._filled(SHARES, finders[-1])
            found = [*(other.result() for other in others), last]
        else:
            found, self._compiled = [self._filled(*each) for each in enumerate(finders)], True
        return np.concatenate([as_bytes(own) for own in found[1:]]).ravel().view(TOUCH), found[0]

    def _filled(self, index: int, finder: Callable[[np.ndarray], int]) -> np.ndarray:
        while (count := finder(room := self._rooms[index])) >= len(room):
            if count > MAX_CONTACTS:
                largest = max(self._things, key=lambda thing: len(thing.piece.faces)).soft.id
                raise KilnError(
                    f'Soft things have over {MAX_CONTACTS:,} contacts at once; make "{largest}" '
                    "coarser or thinner, switch off its self-collision, or simplify what it meets"
                )
            self._rooms[index] = at_least(count + 1, room)
        return room[:count]
