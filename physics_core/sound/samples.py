"""The user's recordings, by surface and kind."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from scipy import fft

from .settings import FULL_SCALE, RATE, Sample

LEAD_IN = 0.02  # of its peak: a recording starts where it first reaches this
AS_RECORDED = 4.0  # m/s: a blow or a rub this fast plays at the file's own level, 1 m away


class Library:
    def __init__(self, samples: Iterable[Sample]) -> None:
        self._sounds: dict[tuple[str, str], list[np.ndarray]] = defaultdict(list)
        for sample in samples:
            self._sounds[sample.kind, _plain(sample.surface)].append(_prepared(sample))

    def choices(self, kind: str, surface: str) -> list[np.ndarray]:
        """In Pa at 1 m, for each m/s. Empty if the surface is left to make its own sound."""
        return self._sounds.get((kind, _plain(surface))) or self._sounds.get((kind, ""), [])

    def unmatched(self, surfaces: Iterable[str]) -> list[str]:
        """The surfaces that have recordings, and are not among these."""
        return sorted({surface for _, surface in self._sounds} - {"", *map(_plain, surfaces)})


def _plain(surface: str) -> str:
    return surface.strip().casefold()


def _prepared(sample: Sample) -> np.ndarray:
    sound = sample.waveform.reshape(len(sample.waveform), -1).mean(axis=1)
    if sample.rate != RATE:
        length = max(round(len(sound) * RATE / sample.rate), 1)
        # Padded to twice its length, so that its start does not ring on at its end.
        spectrum = fft.rfft(sound, 2 * len(sound))
        sound = fft.irfft(spectrum, 2 * length)[:length] * (length / len(sound))
    start = np.argmax(abs(sound) >= LEAD_IN * abs(sound).max())
    return sound[start:] * np.float32(FULL_SCALE / AS_RECORDED * 10 ** (sample.volume / 20))
