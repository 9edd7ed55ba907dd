"""Pre-roll, slow motion and trimming: which moment of the simulation each frame of a Clip shows."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import KilnError
from ..geometry import quaternions
from ..model import Events, Model, Track, limits
from ..model.values import Checked, between, checked, flag, integer, keyable, optional, tuple_of
from .changes import retimed

PAST_THE_SEAM = 2  # frames that a loop is simulated for after its last: a pose, and a velocity
_FINENESSES = (1, 2, 4, 8, 16)  # simulated frames in each of the scene's, for slow motion
_SLOWEST = 1e-6  # a clock that stood still could not be read backwards


def _frames(value: int) -> int:
    if not 0 <= (value := integer(value)) <= limits.MAX_FRAMES:
        raise KilnError(f"is {value:,} frames; make it between 0 and {limits.MAX_FRAMES:,}")
    return value


@dataclass(frozen=True, eq=False, kw_only=True)
class Timing(Checked):
    pre_roll: int = checked(_frames, 0)  # simulated before the first frame
    # Of the simulation's clock, from each frame to the next. What is keyed keeps the scene's.
    speed: float | Track = checked(keyable(between(0, 100)), 1.0)
    trim: tuple[int, int] | None = checked(optional(tuple_of(integer, 2)), None)  # first and last
    loop: bool = checked(flag, False)
    loop_blend: int = checked(_frames, 24)  # the last ones, which are bent to meet the first
    find_loop: bool = checked(flag, False)  # end on the frame that is most like the first

    def _subject(self) -> str:
        return "Clip"

    def speeds(self, times: np.ndarray) -> np.ndarray:
        if isinstance(self.speed, Track):
            return np.interp(times, self.speed.times, self.speed.values).clip(_SLOWEST)
        return np.full(len(times), max(self.speed, _SLOWEST))


class Schedule:
    """`model` is what to simulate, and `rows` are the moments of it, in its frames, to keep."""

    def __init__(self, model: Model, timing: Timing) -> None:
        self._scene, self._timing = model, timing
        first, last = timing.trim or (model.frame_start, model.frame_end)
        self.first, self.last = max(first, model.frame_start), min(last, model.frame_end)
        if self.first > self.last:
            raise KilnError(
                f"Trimming to frames {first} to {last} leaves none of the scene's, "
                f"{model.frame_start} to {model.frame_end}; change the trim"
            )
        # The simulation's clock, in frames of the scene, on each frame and on a few more.
        self._frames = np.arange(model.frame_count + PAST_THE_SEAM)
        speeds = timing.speeds(self._frames % model.frame_count / model.frame_rate)
        self._clock = timing.pre_roll + np.r_[0, speeds[:-1].cumsum()]
        end = self.last + 1 + PAST_THE_SEAM * timing.loop
        kept = slice(self.first - model.frame_start, end - model.frame_start)
        self._fineness = _fineness(self._clock, speeds.min())
        self.rows, self.speeds = _snapped(self._clock[kept] * self._fineness), speeds[kept]

        self.model = model
        if timing.loop or (self._clock != self._frames).any():
            length = math.ceil(self._clock[model.frame_count - 1] * self._fineness)
            self.model = replace(
                retimed(model, self._track, lambda time: float(self._simulated(np.array(time)))),
                frame_rate=model.frame_rate * self._fineness,
                frame_end=model.frame_start + length,
            )

    def frame_of(self, row: int) -> int:
        """The scene's frame on which a simulated one is seen. In the pre-roll, it is earlier."""
        shown = row if self.model is self._scene else self._shown(np.array(row / self._fineness))
        return self._scene.frame_start + math.ceil(shown - 1e-6)

    def events(self, events: Events, frames: int) -> Events:
        """On the clock of a Clip of so many frames."""
        rate, records = self._scene.frame_rate, events.records.copy()
        if self.model is not self._scene:
            records["time"] = self._shown(records["time"] * rate) / rate
        records["time"] -= (self.first - self._scene.frame_start) / rate
        events, early = Events(records, events.names), records["time"] < 0
        kept = ~early & (records["time"] <= (frames - 1) / rate + 1e-9)
        # A body that is in a trigger when the Clip starts enters it then.
        crossings = np.flatnonzero(early & np.isin(events.texts("kind"), ("enter", "leave")))
        latest = {(records["source"][i], records["body_b"][i]): i for i in crossings}
        for i in latest.values():
            kept[i], records["time"][i] = events[i].kind == "enter", 0.0
        # Likewise, an intact form that has broken by then gives way to its pieces.
        for glue in (glue for glue in self._scene.glues if glue.intact and glue.id in events.names):
            first = np.flatnonzero(records["source"] == events.names.index(glue.id))[:1]
            first = first[early[first]]
            kept[first], records["time"][first] = True, 0.0
        return events[kept]

    def _shown(self, clock: np.ndarray) -> np.ndarray:
        return _mapped(clock, self._clock, self._frames)

    def _simulated(self, times: np.ndarray) -> np.ndarray:
        rate = self._scene.frame_rate
        return _mapped(_snapped(times * rate), self._frames, self._clock) / rate

    def _track(self, track: Track) -> Track:
        count, rate = self._scene.frame_count, self._scene.frame_rate
        if self._timing.loop and comes_round(track, count, rate):
            track = _repeated(track, count, rate, math.ceil(self._timing.pre_roll / count))
        return Track(self._simulated(track.times), track.values)


def _mapped(values: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Interpolated, and at a slope of one beyond either end."""
    return np.interp(values, source, target) + (values - values.clip(source[0], source[-1]))


def _snapped(frames: np.ndarray) -> np.ndarray:
    return np.where(abs(frames - frames.round()) < 1e-7, frames.round(), frames)


def _fineness(clock: np.ndarray, slowest: float) -> int:
    """The least at which every frame is a simulated one, or else lies between two near ones."""
    enough = (
        n for n in _FINENESSES if n * min(slowest, 1) >= 4 or not (_snapped(clock * n) % 1).any()
    )
    return next(enough, _FINENESSES[-1])


def comes_round(track: Track, frames: int, rate: float) -> bool:
    """Whether its first value follows on from its last, as in a cycle of so many frames."""
    if isinstance(track.values[0], str | bool) or track.times[-1] * rate > frames - 1 + 1e-6:
        return False
    values = np.array(track.values).reshape(len(track.times), -1)
    steps = np.linalg.norm(np.diff(values, axis=0, append=values[:1]), axis=1)
    if values.shape[1] == 4:  # a rotation, whose sign means nothing
        steps = np.minimum(steps, np.linalg.norm(values + np.roll(values, -1, axis=0), axis=1))
    return bool(steps[-1] <= 1.5 * (steps[:-1] / (np.diff(track.times) * rate)).max(initial=0))


def _repeated(track: Track, frames: int, rate: float, before: int) -> Track:
    keys = {0.0: track.values[0], frames - 1.0: track.values[-1]}
    keys |= zip(_snapped(track.times * rate).tolist(), track.values, strict=True)
    cycle = sorted(frame for frame in keys if frame >= 0)
    times = np.add.outer(np.arange(-before, 2) * frames, cycle).ravel() / rate
    return Track(times, tuple(keys[frame] for frame in cycle) * (before + 2))


def resampled(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """[row, body, ...] at rows that need not be whole. Four numbers are a rotation."""
    before, share = rows.astype(int), rows % 1
    if not share.any() or values.dtype == bool:
        return values[before]
    a, b = values[before], values[np.ceil(rows).astype(int)]
    if values.shape[-1] == 4:
        return quaternions.slerp(a, b, share[:, None])
    return a + (b - a) * share[:, None, None]


def sampled(value: Any, times: np.ndarray) -> np.ndarray:
    """A keyable position or rotation at those times."""
    if not isinstance(value, Track):
        return np.tile(value, (len(times), 1))
    rows = np.interp(times, value.times, np.arange(len(value.times)))
    return resampled(np.array(value.values)[:, None], _snapped(rows))[:, 0]
