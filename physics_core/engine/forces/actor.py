"""The base of every kind of force."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...model import Force
from ..events.firing import due_tick
from ..setting import Mounted, Setting
from ..state import State
from .loads import Loads

# Takes distinct rows, their impulses, and their angular impulses about the centers of mass.
Strike = Callable[[np.ndarray, np.ndarray, np.ndarray], None]


class Actor(Mounted):
    """One Force in a World. A kind fills in any of `start`, `act` and `follow`.

    What it must remember from tick to tick goes in `state.memory`, never in itself.
    """

    def __init__(self, force: Any, setting: Setting, bodies: np.ndarray) -> None:
        super().__init__(force, setting, bodies)
        self.force = force

    def start(self, state: State, strike: Strike) -> None:
        """Once, if it is switched on when its time comes."""

    def act(self, loads: Loads) -> None:
        """Before each tick from then on, while it is switched on."""

    def follow(self, state: State) -> None:
        """After each tick in which it acted."""

    def first_tick(self, state: State) -> float:
        force: Force = self.force
        first = round((force.time or 0) / self.setting.tick)
        if force.trigger is None:
            return first
        return max(first, due_tick(state, force.trigger, force.delay, self.setting.tick))

    def is_on(self, state: State) -> bool:
        return state.tick >= self.first_tick(state) and bool(self.at("enabled", state.tick))

    def reached(self, loads: Loads) -> np.ndarray:
        """The rows of the dynamic bodies that it heeds."""
        return np.flatnonzero(self.heeds & loads.dynamic)

    def pose_now(self, state: State) -> tuple[np.ndarray, np.ndarray]:
        carrier = state.bodies[self.carrier]
        own = self.at("position", state.tick), self.at("rotation", state.tick)
        return self.in_world(*own, carrier["position"], carrier["rotation"])

    def pose_during(self, loads: Loads) -> tuple[np.ndarray, np.ndarray]:
        own = self.during("position", loads.tick), self.during("rotation", loads.tick)
        if self.force.body is None:
            return own
        return self.in_world(*own, loads.centers[self.carrier], loads.rotations[self.carrier])
