"""The sounds of events: impacts, breaks, splashes and explosions."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..model import Event, Events
from ..model.forces import Explosion
from ..model.values import samples
from . import bursts
from .cast import Cast
from .hearing import paths_to
from .mixing import Mix
from .modes import POISSON
from .samples import AS_RECORDED, Library
from .settings import AIR_IMPEDANCE, RATE, SILENCE, Listener
from .voices import Voice

CLICKS = 30.0, 10_000.0  # Hz
SHARP = 0.6  # of a contact's time: the part in which its force changes most
SHATTERING = 0.02  # seconds in which the ring of what has broken falls to a third
SNAP = 0.5  # m/s: a break that has no impulse rings its bodies like a blow of this speed
CRACK, SPLASH = 0.08, 0.1  # how much of what a piston of their size would radiate
BOOM = 40.0  # Pa at 1 m, times the root of an explosion's impulse on each m² there


class _Blow(NamedTuple):
    event: int
    body: int
    speed: float  # by which it changes the body's, in m/s
    duration: float


class Strikes:
    def __init__(
        self, events: Events, cast: Cast, listener: Listener, library: Library, mix: Mix
    ) -> None:
        self._cast, self._library, self._mix = cast, library, mix
        events = events[np.isin(events.texts("kind"), list(_SOUNDS))]
        self._events, self._records = list(events), events.records
        self._bodies = np.array(
            [[cast.rows.get(name, -1) for name in (e.body_a, e.body_b)] for e in self._events], int
        ).reshape(-1, 2)
        times, places = events.records["time"], events.records["place"].astype(float)
        self._bodies = cast.whole(self._bodies, times[:, None])
        self._paths = paths_to(listener, cast, times, places, self._bodies)
        self._blows: dict[Voice, list[_Blow]] = defaultdict(list)
        self._turns: dict[int, int] = defaultdict(int)

    def play(self, progress: Callable[[float], None]) -> None:
        for index, event in enumerate(self._events):
            if index % 256 == 0:
                progress(index / len(self._events) / 2)
            _SOUNDS[event.kind](self, index, event)
        for done, (voice, blows) in enumerate(self._blows.items()):
            progress(0.5 + done / len(self._blows) / 2)
            self._ring(voice, blows)

    def _add(self, index: int, sound: np.ndarray, level: float = 1.0) -> None:
        self._mix.add(self._paths.arrivals[index], sound, self._paths.gains[index] * level)

    def _sides(self, index: int, event: Event) -> list[tuple[int, str]]:
        """The row and the surface of each of its bodies."""
        sides = zip(self._bodies[index].tolist(), (event.surface_a, event.surface_b), strict=True)
        bodies = self._cast.bodies
        return [(row, own or bodies[row].material.surface) for row, own in sides if row >= 0]

    def _recorded(self, index: int, kind: str, surfaces: list[str], speed: float) -> list[bool]:
        """Plays each surface's next recording, and says which of them have one."""
        choices = [self._library.choices(kind, surface) for surface in surfaces]
        for key, sounds in {id(sounds): sounds for sounds in choices if sounds}.items():
            self._add(index, sounds[self._turns[key] % len(sounds)], speed)
            self._turns[key] += 1
        return list(map(bool, choices))

    def _impact(self, index: int, event: Event) -> None:
        sides, cast = self._sides(index, event), self._cast
        masses = [cast.masses[row] for row, _ in sides]
        if (lighter := min(masses, default=math.inf)) == math.inf or event.impulse <= 0:
            return
        # The impulse also holds what a body passes on to those that it leans on.
        impulse = min(event.impulse, 2 * lighter * event.speed or math.inf)
        recorded = self._recorded(index, "impact", [s for _, s in sides], impulse / lighter)
        voices = [cast.voice(*side) for side in sides]
        duration = self._contact_time(sides, voices, event.speed or impulse / lighter)
        pitch, push = min(max(1 / duration, CLICKS[0]), CLICKS[1]), 0.0
        for (row, _), voice, mass, is_recorded in zip(sides, voices, masses, recorded, strict=True):
            if is_recorded:
                continue
            if mass == math.inf:
                mass = voice.solid.volume * voice.substance.density + lighter
            else:
                push += float(voice.efficiency(np.array(pitch))) * impulse / mass
            self._blows[voice].append(_Blow(index, row, impulse / mass, duration))
        if push:
            self._add(index, bursts.click(pitch), push)

    def _contact_time(
        self, sides: list[tuple[int, str]], voices: list[Voice], speed: float
    ) -> float:
        """Hertz's, or half a swing on a soft material's spring."""
        mass = 1 / sum(1 / self._cast.masses[row] for row, _ in sides)
        give = sum((1 - POISSON**2) / voice.substance.modulus for voice in voices)
        duration = 2.87 * ((mass * give) ** 2 / (min(v.radius for v in voices) * speed)) ** 0.2
        springs = (self._cast.bodies[row].material.stiffness for row, _ in sides)
        swings = (math.pi * math.sqrt(mass / samples(k)[0]) for k in springs if k)
        return max(duration, max(swings, default=0))

    def _break(self, index: int, event: Event) -> None:
        sides = [side for side in self._sides(index, event) if self._cast.dynamic[side[0]]]
        if not sides or any(self._recorded(index, "break", [s for _, s in sides], AS_RECORDED)):
            return
        voices = [self._cast.voice(*side) for side in sides]
        radius = min(voice.radius for voice in voices)
        self._add(index, bursts.crack(2 * radius, index), CRACK * AIR_IMPEDANCE * radius)
        for (row, _), voice in zip(sides, voices, strict=True):
            self._blows[voice].append(_Blow(index, row, SNAP, 20 * radius / voice.substance.speed))

    def _splash(self, index: int, event: Event) -> None:
        for row, surface in self._sides(index, event)[-1:]:
            speed = event.speed or event.impulse / self._cast.masses[row]
            if not any(self._recorded(index, "splash", [surface], speed)):
                radius = self._cast.voice(row, surface).radius
                level = SPLASH * AIR_IMPEDANCE * radius * speed
                self._add(index, bursts.splash(2 * radius, index), level)

    def _explosion(self, index: int, event: Event) -> None:
        if not any(self._recorded(index, "explosion", [""], AS_RECORDED)):
            blasts = (f for f in self._cast.model.forces if isinstance(f, Explosion))
            impulse = next((f.blast for f in blasts if f.id == event.source), Explosion.blast)
            self._add(index, bursts.boom(index), BOOM * math.sqrt(max(map(abs, samples(impulse)))))

    def _ring(self, voice: Voice, blows: list[_Blow]) -> None:
        if not len(voice.pitches):
            return
        events, bodies, speeds, durations = map(np.array, zip(*blows, strict=True))
        records, levels = self._records[events], np.empty((len(blows), len(voice.pitches)))
        for body in np.unique(bodies):
            own = records[bodies == body]
            where = self._cast.in_body(body, own["time"], own["place"], own["normal"])
            levels[bodies == body] = voice.struck(*where)
        # A long contact rings high modes less: by 6 dB an octave, for rough faces.
        levels *= speeds[:, None] / np.hypot(1, SHARP * durations[:, None] * voice.pitches)
        heard = levels * self._paths.gains[events].sum(axis=1, keepdims=True) / SILENCE
        lengths = (np.log(heard.clip(1)) / voice.decays * RATE).max(axis=1).astype(int)
        if lengths.any():
            partials = voice.partials()
            for event, body, level, length in zip(events, bodies, levels, lengths, strict=True):
                ring = level.astype(np.float32) @ partials[:, :length]
                left = self._cast.lasts_until(body) - self._events[event].time
                if left * RATE < length:  # a pane does not ring on once it has shattered
                    ring *= np.exp((left - np.arange(length) / RATE).clip(max=0) / SHATTERING)
                self._add(event, ring)


_SOUNDS: dict[str, Callable[[Strikes, int, Event], None]] = {
    "impact": Strikes._impact,
    "break": Strikes._break,
    "splash": Strikes._splash,
    "explosion": Strikes._explosion,
}
