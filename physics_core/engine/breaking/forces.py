"""Forces in a World with glue. They act on each piece, and its cluster gets their sum."""

from collections.abc import Callable

import numpy as np

from ...geometry.topology import sums
from ..collision.broad_phase import BroadPhase
from ..events.releases import Releases
from ..forces import Forces
from ..forces.actor import Actor
from ..forces.loads import Loads
from ..native.records import as_bytes
from ..setting import Setting
from ..state import State
from ..ticker import Ticker
from .assembly import Assembly
from .breaker import Breaker
from .loads import Pushes


class GluedForces(Forces):
    def __init__(self, setting: Setting, bodies: np.ndarray, releases: Releases) -> None:
        super().__init__(setting, bodies, releases)
        self._setting = setting
        self._held_back: list[tuple] | None = None  # strikes, while the pieces stand apart

    def glue(
        self,
        assemblies: list[Assembly],
        first: State,
        new_ticker: Callable[[State, BroadPhase], Ticker],
    ) -> Breaker:
        self._breaker = Breaker(assemblies, self._setting, first, new_ticker)
        return self._breaker

    def _loads(self, state: State, acting: list[Actor]) -> Loads:
        carriers, rows = self._breaker.carriers, self._breaker.carriers.riders(state)[0]
        table, strikes = as_bytes(state.bodies), list[tuple]()
        apart, together = carriers.apart(state).bodies, table[rows]
        table[rows], self._held_back = as_bytes(apart)[rows], strikes
        try:
            each = super()._loads(state, acting)
            centers = each.centers
        finally:
            table[rows], self._held_back = together, None
        for strike in strikes:
            self.strike(state, *strike)

        loads, (rows, onto) = Loads(state, self._tick), carriers.riders(state)
        everyone = np.arange(len(table))
        everyone[rows] = onto
        arms = np.zeros_like(centers)
        arms[rows] = centers[rows] - loads.centers[onto]
        loads.forces, loads.belts = sums(everyone, each.forces, len(table)), each.belts
        loads.torques = sums(everyone, each.torques + np.cross(arms, each.forces), len(table))
        each.drags[:, 1] += each.drags[:, 0] * (arms**2).sum(axis=1)
        loads.drags = sums(everyone, each.drags, len(table))
        self._breaker.pushed = self._on_clusters(state, apart, each.forces)
        if self.coupled:  # soft things meet whole clusters, and change their speeds
            carriers.plant(state)
            carriers.forget()
        return loads

    def strike(
        self, state: State, rows: np.ndarray, impulses: np.ndarray, angular: np.ndarray
    ) -> None:
        """It breaks what it can first, and then pushes what there is."""
        if self._held_back is not None:
            self._held_back.append((rows, impulses, angular))
            return
        breaker, count = self._breaker, len(state.bodies)
        impulses, angular = sums(rows, impulses, count), sums(rows, angular, count)
        apart = breaker.carriers.apart(state).bodies
        breaker.blast(state, self._on_clusters(state, apart, impulses))

        riders, onto = breaker.carriers.riders(state)
        arms = apart["position"][riders] - state.bodies["position"][onto]
        angular[riders] += np.cross(arms, impulses[riders])
        everyone = np.arange(count)
        everyone[riders] = onto
        totals = sums(everyone, impulses, count), sums(everyone, angular, count)
        super().strike(state, np.arange(count), *totals)
        breaker.carriers.forget()

    def _on_clusters(self, state: State, apart: np.ndarray, amounts: np.ndarray) -> Pushes:
        riders, onto = self._breaker.carriers.riders(state)
        arms = apart["position"][riders] - state.bodies["position"][onto]
        pushes = Pushes(onto, riders, arms, amounts[riders], apart["size"][riders])
        return pushes.where(pushes.amounts.any(axis=1))
