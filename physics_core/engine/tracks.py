"""Reads many keyable values at once, tick by tick."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..geometry import quaternions
from ..model import Track
from ..model.values import samples

WINDOW = 256  # ticks that are sampled in one go

Blend = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


def linear(before: np.ndarray, after: np.ndarray, share: np.ndarray) -> np.ndarray:
    return before + (after - before) * share.reshape(-1, *[1] * (before.ndim - 1))


def held(before: np.ndarray, after: np.ndarray, share: np.ndarray) -> np.ndarray:
    return before


def turning(before: np.ndarray, after: np.ndarray, share: np.ndarray) -> np.ndarray:
    return quaternions.slerp(before, after, share)


def locate(track: Track, times: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each time, the samples before and after it, and its share of the way between them."""
    place = np.interp(times, track.times, np.arange(len(track.times)))
    before = (place + 1e-6).astype(int)  # a key that rounding has put just after a tick is on it
    share = place - before
    return before, np.minimum(before + 1, len(track.times) - 1), np.where(share < 1e-6, 0, share)


class Column:
    """One field of every body. `at` gives all their values, and only the keyed ones cost time."""

    def __init__(self, values: Sequence[Any], blend: Blend, tick: float) -> None:
        self.keyed = np.array([i for i, v in enumerate(values) if isinstance(v, Track)], int)
        self._constant = np.array([samples(value)[0] for value in values])
        self._tracks = [(values[i], np.array(values[i].values)) for i in self.keyed]
        self._blend, self._tick = blend, tick
        self._first, self._window = 0, np.zeros(0)

    def at(self, tick: int) -> np.ndarray:
        if not self._tracks:
            return self._constant
        if not self._first <= tick < self._first + len(self._window):
            self._first = max(tick - 1, 0)
            times = np.arange(self._first, self._first + WINDOW) * self._tick
            self._window = np.stack([self._sample(*each, times) for each in self._tracks], axis=1)
        values = self._constant.astype(self._window.dtype)
        values[self.keyed] = self._window[tick - self._first]
        return values

    def _sample(self, track: Track, values: np.ndarray, times: np.ndarray) -> np.ndarray:
        before, after, share = locate(track, times)
        return self._blend(values[before], values[after], share)
