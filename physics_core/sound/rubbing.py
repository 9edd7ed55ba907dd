"""The sound of sliding and rolling: two rough surfaces, played through both bodies' modes."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from .cast import Cast
from .hearing import Paths, paths_to
from .mixing import Mix, convolved
from .noise import white
from .rubs import MOST
from .samples import Library
from .settings import AIR_IMPEDANCE, RATE, SILENCE, Listener
from .voices import Voice

EFFICIENCY = {"slide": 0.003, "roll": 0.06}  # the share of the work of friction that is heard
GRAIN = 0.0002  # meters between a surface's bumps
BUMP = 1e-5  # their height: a ball bridges all those within √(radius × this)
HISS = {"slide": 0.6, "roll": 0.4}  # how much of the roughness is heard directly
LONGEST_RING = RATE // 8  # samples: a body that rubs is held, and rings no longer than this
FADE = RATE // 100  # samples over which a looped recording's end runs into its start


def play_rubs(
    rubs: np.ndarray,
    cast: Cast,
    listener: Listener,
    library: Library,
    mix: Mix,
    progress: Callable[[float], None],
) -> None:
    rubs = rubs[np.lexsort((-rubs["slide_power"] - rubs["roll_power"], rubs["frame"]))]
    rubs = rubs[np.arange(len(rubs)) - np.searchsorted(rubs["frame"], rubs["frame"]) < MOST]
    times = (rubs["frame"] + 0.5) / cast.frame_rate
    paths = paths_to(listener, cast, times, rubs["place"], np.c_[rubs["a"], rubs["b"]])
    response = lru_cache(256)(_response)

    order = np.lexsort([rubs[name] for name in ("frame", "material", "a", "b")])
    steps = np.diff([rubs[name][order] for name in ("b", "a", "material", "frame")])
    runs = np.split(order, np.flatnonzero((steps.T != (0, 0, 0, 1)).any(axis=1)) + 1)
    for seed, run in enumerate(runs if len(rubs) else ()):
        progress(seed / len(runs))
        a, b, material = (int(rubs[name][run[0]]) for name in ("a", "b", "material"))
        held = cast.bodies[a].material if material < 0 else cast.replay.materials[material]
        sides = (a, held.surface), (b, cast.bodies[b].material.surface)
        stretch = _Stretch(times[run], cast.frame_rate, Paths(*(p[run] for p in paths)))
        for kind in (kind for kind in EFFICIENCY if rubs[kind][run].any()):
            speeds, powers = rubs[kind][run], rubs[f"{kind}_power"][run]
            choices = [library.choices(kind, surface) for _, surface in sides]
            for sounds in {id(sounds): sounds for sounds in choices if sounds}.values():
                sound = np.resize(_looped(sounds[seed % len(sounds)]), len(stretch.times))
                stretch.play(sound * stretch.eased(speeds), mix)
            levels = np.sqrt(EFFICIENCY[kind] * powers * AIR_IMPEDANCE / (4 * math.pi))
            if not any(choices) and (levels * paths.gains[run].sum(axis=1)).max() > SILENCE:
                grain = math.sqrt(BUMP * cast.replay.sizes[b] / 2) if kind == "roll" else GRAIN
                rough = _roughness(stretch.eased(speeds, fades=False), grain, seed)
                responses = [response(cast.voice(*side)) for side in sides]
                stretch.play(_colored(rough * stretch.eased(levels), responses, HISS[kind]), mix)


class _Stretch:
    """Frames in a row on which two bodies rub. Values are given for the middle of each."""

    def __init__(self, middles: np.ndarray, frame_rate: float, paths: Paths) -> None:
        self._middles, self._paths = middles, paths
        self._knots = np.r_[middles[0] - 0.5 / frame_rate, middles, middles[-1] + 0.5 / frame_rate]
        self.times = np.arange(self._knots[0], self._knots[-1], 1 / RATE)

    def eased(self, values: np.ndarray, fades: bool = True) -> np.ndarray:
        padded = np.pad(values, 1, "constant" if fades else "edge")
        return np.interp(self.times, self._knots, padded).astype(np.float32)

    def play(self, sound: np.ndarray, mix: Mix) -> None:
        """Each moment has its own delay, which is the Doppler effect."""
        sent = self._knots[0] + np.arange(len(sound)) / RATE
        delays = np.interp(sent, self._middles, self._paths.arrivals - self._middles)
        arrivals = np.maximum.accumulate(sent + delays)
        heard = np.arange(round(arrivals[0] * RATE), round(arrivals[-1] * RATE) + 1) / RATE
        gains = np.zeros((4, len(heard)), np.float32)
        moments = np.maximum.accumulate(self._paths.arrivals)
        for bus in np.flatnonzero(self._paths.gains.any(axis=0)):
            gains[bus] = np.interp(heard, moments, self._paths.gains[:, bus])
        mix.add(heard[0], np.interp(heard, arrivals, sound).astype(np.float32), gains)


def _roughness(speeds: np.ndarray, grain: float, seed: int) -> np.ndarray:
    """The surface's bumps as they pass, so that what is faster is brighter."""
    travel = np.cumsum(speeds, dtype=float) / RATE / grain
    travel += white(travel / 3.7, seed + 1)  # bumps that were evenly spaced would whine
    # Its slope, since what does not change is not heard. Long waves make it swell and ebb.
    return (white(travel, seed) - white(travel + 1, seed)) * (0.8 + 0.2 * white(travel / 300, seed))


def _response(voice: Voice) -> np.ndarray:
    """To a tap, with an energy of one."""
    if not len(voice.pitches):
        return np.zeros(1, np.float32)
    levels = voice.struck(voice.solid.center[None] + voice.solid.halves / 2, np.ones((1, 3)) / 2)
    response = (levels[0] / voice.pitches) @ voice.partials()[:, :LONGEST_RING]
    response *= np.linspace(1, 0, len(response)) ** 2
    return (response / np.linalg.norm(response)).astype(np.float32)


def _colored(rough: np.ndarray, responses: list[np.ndarray], hiss: float) -> np.ndarray:
    """As strong as `rough`, however well the modes suit it."""
    both = np.zeros(max(map(len, responses)), np.float32)
    for response in responses:
        both[: len(response)] += response
    sound = convolved(rough, both)
    sound *= math.sqrt(1 - hiss**2) * np.linalg.norm(rough) / (np.linalg.norm(sound) + 1e-20)
    sound[: len(rough)] += hiss * rough
    return sound


def _looped(sound: np.ndarray) -> np.ndarray:
    if not (fade := min(FADE, len(sound) // 2)):
        return sound
    share = np.linspace(0, 1, fade, dtype=np.float32)
    return np.r_[sound[:fade] * share + sound[-fade:] * (1 - share), sound[fade:-fade]]
