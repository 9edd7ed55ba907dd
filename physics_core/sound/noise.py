"""Noise that is the same in every run."""

from functools import cache

import numpy as np
from scipy import fft

from .settings import RATE

LENGTH = 2**19


@cache
def _table() -> np.ndarray:
    # NumPy keeps this generator's stream the same for good.
    return np.random.RandomState(0).standard_normal(LENGTH).astype(np.float32)


def white(steps: np.ndarray, seed: int) -> np.ndarray:
    """Of unit variance at whole steps, and straight between them."""
    whole = np.floor(steps)
    index, table = whole.astype(np.int64) + seed * 7919, _table()
    before, after = table[index % LENGTH], table[(index + 1) % LENGTH]
    return before + (after - before) * (steps - whole).astype(np.float32)


def band_noise(length: int, low: float, high: float, seed: int) -> np.ndarray:
    """As strong as a sine of amplitude one, and mostly between two pitches."""
    padded = fft.next_fast_len(max(length, 256), real=True)
    pitches = fft.rfftfreq(padded, 1 / RATE)
    shape = (pitches / low) ** 2 / (1 + (pitches / low) ** 2) / (1 + (pitches / high) ** 2)
    shape /= np.sqrt(2 * np.mean(shape**2))
    noise = _table().take(np.arange(padded) + seed * 7919, mode="wrap")
    return fft.irfft(fft.rfft(noise) * shape.astype(np.float32), padded)[:length]
