"""Adds sounds up, in pascals at the listener, and makes a recording that cannot clip."""

import math

import numpy as np
from scipy import fft, ndimage

from .settings import FULL_SCALE, RATE, SILENCE

CEILING = 10 ** (-1 / 20)  # of full scale, which leaves room for a player's resampling
LOOK_AHEAD = RATE // 50  # samples over which the limiter eases in and out
WALL_GAIN, WALL_PITCH = 0.5, 400.0  # a wall: sound halves, and falls 6 dB an octave from here
TAIL = 60  # seconds after the last frame, from which on nothing is kept


class Mix:
    def __init__(self, seconds: float) -> None:
        self._length = self._end = round(seconds * RATE)
        self._buses = np.zeros((4, self._length + TAIL * RATE), np.float32)  # as in `Paths`

    def add(self, arrival: float, sound: np.ndarray, gains: np.ndarray) -> None:
        """`gains` has a number for each bus, or for each bus and sample."""
        start = round(arrival * RATE)
        if (length := min(len(sound), self._buses.shape[1] - start)) > 0:
            for bus, gain in zip(self._buses, gains, strict=True):
                if gain.any():
                    bus[start : start + length] += (sound * gain)[:length]
            self._end = max(self._end, start + length)

    def finish(self, loops: bool) -> tuple[np.ndarray, float]:
        """[sample, ear] in 16 bits, and the most decibels by which a peak was held down."""
        ears = self._buses[:2, : self._end] + _through_a_wall(self._buses[2:, : self._end])
        if loops and self._length:  # what rings on past the end is heard at the start
            ears = np.pad(ears, ((0, 0), (0, -self._end % self._length)))
            ears = ears.reshape(2, -1, self._length).sum(axis=1)
        else:
            heard = np.flatnonzero(abs(ears).max(axis=0) > 2 * SILENCE)
            ears = ears[:, : max(self._length, heard.max(initial=0) + 1)]
        ears /= FULL_SCALE
        peaks = abs(ears).max(axis=0)
        if (excess := float(peaks.max(initial=0)) / CEILING) > 1:
            mode = "wrap" if loops else "nearest"
            # Every gain in the mean is at most what the sample in its middle allows.
            gains = CEILING / peaks.clip(CEILING).astype(float)
            gains = ndimage.minimum_filter1d(gains, 2 * LOOK_AHEAD + 1, mode=mode)
            ears *= ndimage.uniform_filter1d(gains, 2 * LOOK_AHEAD + 1, mode=mode)
        recording = np.rint(ears.T.clip(-CEILING, CEILING) * 32767).astype("<i2", order="C")
        return recording, 20 * math.log10(max(excess, 1))


def convolved(sound: np.ndarray, response: np.ndarray) -> np.ndarray:
    length = sound.shape[-1] + len(response) - 1
    padded = fft.next_fast_len(length, real=True)
    return fft.irfft(fft.rfft(sound, padded) * fft.rfft(response, padded), padded)[..., :length]


def _through_a_wall(ears: np.ndarray) -> np.ndarray:
    if not ears.any():
        return ears
    response = np.exp(np.arange(256, dtype=np.float32) * (-math.tau * WALL_PITCH / RATE))
    return convolved(ears, response * (WALL_GAIN / response.sum()))[:, : ears.shape[1]]
