"""The short sounds that no mode makes. Each starts at once, with an amplitude of about one."""

import math

import numpy as np

from .noise import band_noise, white
from .settings import RATE

_BUBBLES = 24
_MINNAERT = 3.26  # m/s: a bubble's pitch times its radius


def _times(seconds: float) -> np.ndarray:
    return np.arange(math.ceil(seconds * RATE), dtype=np.float32) / RATE


def click(pitch: float) -> np.ndarray:
    """The air that a body pushes ahead of it goes on when the body stops, and swings back."""
    phases = _times(2.5 / pitch) * np.float32(math.tau * pitch)
    return 1.4 * phases * (2 - phases) * np.exp(-phases)


def crack(size: float, seed: int) -> np.ndarray:
    """A few sharp snaps in a row: longer and lower for what is larger."""
    times = _times(length := min(0.02 + 0.15 * math.sqrt(size), 0.5))
    snaps = np.maximum(white(times * (25 / length), seed), 0.4) ** 2 + 2 * np.exp(times * -400)
    low = min(max(150 / size, 100), 4000)
    return band_noise(len(times), low, 9000, seed) * snaps * np.exp(times * (-7 / length)) / 2


def boom(seed: int) -> np.ndarray:
    times = _times(2.0)
    sound = band_noise(len(times), 30, 180, seed) * np.exp(-4.5 * times)
    return sound + band_noise(len(times), 200, 4000, seed) * np.exp(-30 * times) / 2


def splash(size: float, seed: int) -> np.ndarray:
    """A slap, spray, and bubbles whose pitch rises as they near the surface."""
    times = _times(length := min(0.3 + 1.2 * math.sqrt(size), 3.0))
    slap = band_noise(len(times), min(max(40 / size, 40), 2000), 3000, seed) * np.exp(-40 * times)
    sound = slap + band_noise(len(times), 1000, 7000, seed + 1) * np.exp(times * (-7 / length)) / 4
    chance = np.random.RandomState(seed)
    largest = min(max(size / 25, 0.001), 0.03)
    for start, share in chance.random_sample((_BUBBLES, 2)) ** (2, 1):
        pitch = _MINNAERT / max(largest / 12**share, 0.0003)
        first, decay = int((0.02 + 0.5 * start) * len(times)), 0.04 * pitch + 8
        own = times[: min(len(times) - first, int(7 / decay * RATE))]
        ring = np.sin(math.tau * pitch * own * (1 + 0.05 * decay * own)) * np.exp(-decay * own)
        sound[first : first + len(own)] += ring * 0.5 * (1 - start) * (1 - 0.7 * share)
    return sound
