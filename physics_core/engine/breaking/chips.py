"""Chips that are driven out pass through the rest of their Glue until they are clear of it.

Real chips crumble at their edges. Rigid ones would wedge in their hole, and burst the whole wall.
In a State's memory, "ways out" has how far each chip has yet to go. "sides" is each row's Glue,
negative while it passes through, which is what the broad phase goes by.
"""

import numpy as np

from ...geometry.sampling import directions, unit
from ..layout import ANIMATED, AWAKE
from ..setting import Setting
from ..state import State
from .assembly import Assembly, Clusters
from .carriers import Carriers
from .intruders import inside

MOST_PIECES = 5  # of a chip
LEAST_SPEED = 1.0  # m/s: what is slower is not being driven out
WAY_OUT = 4.0  # of its radius: until it has come so far, it may be wedged
_SHALLOW = 0.03  # of its size: the solver can ease it out of such an overlap
_WAYS = directions(32)


def chips_of(old: Clusters, new: Clusters) -> np.ndarray:
    """The rows of the small clusters that have just come off a larger or an anchored one."""
    counts = np.bincount(new.groups)[new.groups]
    largest = np.zeros(len(counts))
    np.maximum.at(largest, old.groups, np.where(new.anchored, np.inf, counts))
    small = (counts <= MOST_PIECES) & (counts < largest[old.groups]) & ~new.anchored
    return np.unique(new.carriers[small])


class Chips:
    def __init__(self, assemblies: list[Assembly], carriers: Carriers, setting: Setting) -> None:
        self._assemblies, self._carriers, self._setting = assemblies, carriers, setting
        self.glues = np.zeros(len(setting.rows), int)
        for number, assembly in enumerate(assemblies, start=1):
            self.glues[assembly.all_rows] = number

    def add(self, state: State, rows: np.ndarray) -> None:
        ways = state.memory.get("ways out", np.zeros(len(self.glues))).copy()
        ways[rows] = WAY_OUT * state.bodies["radius"][rows]
        state.memory["ways out"] = ways

    def drive(self, state: State, rows: np.ndarray) -> None:
        if len(rows):
            sides = state.memory.get("sides", self.glues).copy()
            sides[rows], state.bodies["jumped"][rows] = -self.glues[rows], True
            state.memory["sides"] = sides

    def pushed(self, start: np.ndarray, after: State) -> np.ndarray:
        """For each row, whether it is a chip in its hole that something else has run into."""
        pushed = np.zeros(len(self.glues), bool)
        if (ways := after.memory.get("ways out")) is not None:
            pairs = after.contacts.pairs[: len(after.contacts.keys)]
            fast = np.linalg.norm(start["velocity"], axis=1) > LEAST_SPEED
            motions = after.bodies["motion"]
            moving = (motions == ANIMATED) | (motions == AWAKE) & fast
            a, b = (pairs[end][pairs["impulse"] > 0] for end in "ab")
            for own, other in (a, b), (b, a):
                pushed[own[moving[other] & (self.glues[own] != self.glues[other])]] = True
            pushed &= ways > 0
        return pushed

    def is_solid(self, state: State) -> np.ndarray:
        return state.memory.get("sides", self.glues) >= 0

    def follow(self, state: State, pushed: np.ndarray) -> None:
        """After a tick: a chip that has come clear is solid again, and others are helped out."""
        if (ways := state.memory.get("ways out")) is None:
            return
        bodies, passing = state.bodies, ~self.is_solid(state)
        speeds, goes_on = np.zeros(len(ways)), pushed.copy()
        for assembly, clusters in zip(self._assemblies, state.memory["clusters"], strict=True):
            rows, rest = assembly.rows, bodies["velocity"][np.bincount(clusters.carriers).argmax()]
            speeds[rows] = np.linalg.norm(bodies["velocity"][rows] - rest, axis=1)
            if len(chips := rows[passing[rows]]):
                fixed = np.setdiff1d(assembly.all_rows, rows)
                solid = ~passing[clusters.carriers]
                others = np.r_[np.unique(clusters.carriers[solid]), fixed]
                chips = chips[inside(self._setting.shapes, bodies[chips], bodies[others], _SHALLOW)]
                pieces = self._carriers.apart(state).bodies[np.r_[rows[solid], fixed]]
                for chip in chips:
                    _help_out(bodies[chip], pieces, rest)
                goes_on[chips] = True
        self._carriers.forget()
        bodies["jumped"] |= passing != goes_on  # so that what it still overlaps is excused
        state.memory["ways out"] = (ways - speeds * self._setting.tick).clip(0)
        state.memory["sides"] = np.where(goes_on, -self.glues, self.glues)


def _help_out(chip: np.void, pieces: np.ndarray, rest: np.ndarray) -> None:
    """Keeps it moving on a short way out of the pieces, or it would sink through them."""
    offsets = pieces["position"] - chip["position"]
    along = offsets @ _WAYS.T
    reach = (pieces["size"] + chip["size"])[:, None] / 2
    met = (offsets**2).sum(axis=1, keepdims=True) - along**2 < reach**2
    lengths = np.where(met, along + reach, 0).max(axis=0).clip(0) + chip["size"] / 2
    speeds = _WAYS @ (chip["velocity"] - rest)
    # The ground may be in the way of the shortest.
    falling = _WAYS @ unit(chip["gravity"]) > 0.5
    best = (lengths * (1 + 2 * falling) / (LEAST_SPEED + speeds.clip(0, LEAST_SPEED))).argmin()
    chip["velocity"] += _WAYS[best] * max(LEAST_SPEED - speeds[best], 0)
