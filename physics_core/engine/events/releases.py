"""Keeps bodies waiting, and frees them when they are hit or their trigger has fired."""

import numpy as np

from ...model import Character, Event
from ..animation import Animation
from ..layout import ANIMATED
from ..setting import Keyed, Setting
from ..state import State
from .crossings import Movers, find_crossings
from .firing import due_tick
from .log import note

TOUCH = 1e-3  # of a waiting body's size: how far an animated one must come into it
BRUSH = 5e-3  # of a character's size: how near it must come, since it stops short of a touch


class Releases:
    """A State's memory has the tick at which each Release freed its bodies."""

    def __init__(self, setting: Setting, animation: Animation) -> None:
        self._setting, self._animation = setting, animation
        self._all = [
            (release, np.array([setting.rows[name] for name in release.bodies], int))
            for release in setting.model.releases
        ]
        self._keyed = [Keyed(release, setting.tick) for release, _ in self._all]
        groups: dict[str | int, int] = {}
        names = [body.group or row for row, body in enumerate(setting.model.bodies)]
        self._groups = np.array([groups.setdefault(name, len(groups)) for name in names])
        walking = [setting.rows[f.body] for f in setting.model.forces if isinstance(f, Character)]
        self._walks = np.isin(np.arange(len(setting.rows)), walking)
        self.recall({})

    def recall(self, memory: dict) -> None:
        """Has those bodies wait that were waiting in this memory."""
        count, freed = len(self._setting.rows), memory.get("freed", {})
        until = np.full(count, np.nan)
        self._listening = np.full(count, -1)  # for each body, the Release that a hit would set off
        for index, (release, rows) in enumerate(self._all):
            until[rows] = np.fmin(until[rows], freed.get(release.id, np.inf))
            if release.on_hit and release.id not in freed:
                self._listening[rows] = index
        self.is_listening = bool((self._listening >= 0).any())
        self._animation.waits_until = np.nan_to_num(until[:-1], posinf=np.inf)

    def follow_triggers(self, state: State) -> None:
        freed, tick = state.memory.get("freed", ()), self._setting.tick
        for index, (release, _) in enumerate(self._all):
            waits = release.trigger is not None and release.id not in freed
            if waits and state.tick >= due_tick(state, release.trigger or "", release.delay, tick):
                self._free(state, index, "")

    def hard_enough(
        self, tick: int, rows: np.ndarray, speeds: np.ndarray, impulses: np.ndarray
    ) -> list[int]:
        """The rows of the bodies that these hits would free, the hardest hit first."""
        order = np.flatnonzero(self._listening[rows] >= 0)
        return [
            int(rows[i])
            for i in order[np.argsort(-impulses[order], kind="stable")]
            if speeds[i] >= (keyed := self._keyed[self._listening[rows[i]]]).at("min_speed", tick)
            and impulses[i] >= keyed.at("min_impulse", tick)
        ]

    def hit(self, state: State, rows: list[int]) -> None:
        for row in rows:
            if (index := self._listening[row]) >= 0:
                self._free(state, index, self._setting.model.bodies[row].id)

    def hits_during(
        self, start: np.ndarray, state: State, paths: np.ndarray, impacts: np.ndarray
    ) -> list[int]:
        """The waiting bodies that should have been free in the tick just made."""
        rows, speeds = self._hits_by_animation(start, state.bodies, paths)
        impulses = speeds / (start["inverse_mass"][rows].max(axis=1) + 1e-30)
        hits = [(rows, speeds, impulses)]
        hits += [
            (impacts[end], impacts["speed"], impacts["impulse"]) for end in ("body_a", "body_b")
        ]
        return self.hard_enough(state.tick - 1, *map(np.concatenate, zip(*hits, strict=True)))

    def _hits_by_animation(
        self, start: np.ndarray, end: np.ndarray, paths: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Rows and speeds. The solver has no pairs of two bodies that it cannot push."""
        a = np.flatnonzero((end["motion"] == ANIMATED) | self._walks)[:, None]
        b = np.flatnonzero(self._listening >= 0)[None]
        reach, layers, masks = start["radius"] + paths["speed"], start["layers"], start["mask"]
        near = np.linalg.norm(paths["start"][a] - paths["start"][b], axis=2) < reach[a] + reach[b]
        near &= (self._listening[a] != self._listening[b]) & (self._groups[a] != self._groups[b])
        near &= (layers[a] & masks[b] != 0) & (layers[b] & masks[a] != 0)
        of_a, of_b = near.nonzero()
        a, b = a[of_a, 0], b[0, of_b]
        if not len(a):
            return b, np.zeros(0)
        sides = Movers.of(start, paths, a), Movers.of(start, paths, b)
        levels = np.where(self._walks[a], BRUSH * start["size"][a], -TOUCH * start["size"][b])
        found = find_crossings(self._setting.shapes, *sides, start["size"][b], levels)[1]
        return b[found.pairs[found.entering]], found.speeds[found.entering] / self._setting.tick

    def _free(self, state: State, index: int, hit: str) -> None:
        release, _ = self._all[index]
        state.memory.setdefault("freed", {})[release.id] = state.tick
        was_animated = self._animation.is_animated(state.tick)
        self.recall(state.memory)
        self._animation.free(state.bodies, was_animated, state.tick)
        note(state, Event(state.tick * self._setting.tick, "release", release.id, body_b=hit))
