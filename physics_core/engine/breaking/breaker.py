"""Takes a World with glue through a tick, and through it again if a blow breaks something."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...model import Event
from ..collision.broad_phase import BroadPhase, ends
from ..events.log import note
from ..layout import ANIMATED, ASLEEP, AWAKE, FIXED
from ..setting import Setting
from ..state import State
from ..ticker import Ticker
from .assembly import Assembly, Clusters
from .bearings import spreading
from .carriers import Carriers
from .chips import Chips, chips_of
from .cracking import under_blows, under_loads
from .intruders import inside, meet
from .loads import Pushes, Touches, lasting_loads
from .pairing import SidedPhase

MAX_REDOS = 3  # of a tick. What is still in the way after those breaks in the next one.
_MOSTLY_BORNE = 0.5  # of a blow: the hitter is then as good as stopped, and the tick may stand
_GRAZE = 0.005  # of a piece's size: an animated body may reach so far into it


class Breaker:
    """Stands in for the Ticker."""

    def __init__(
        self,
        assemblies: list[Assembly],
        setting: Setting,
        first: State,
        new_ticker: Callable[[State, BroadPhase], Ticker],
    ) -> None:
        for assembly in assemblies:
            assembly.take_leaves(setting.shapes)
        self.assemblies, self._setting, self._new_ticker = assemblies, setting, new_ticker
        self.carriers = Carriers(assemblies, first)
        self._chips = Chips(assemblies, self.carriers, setting)
        self._plantings = -1
        self.pushed: Pushes | None = None  # what the Model's forces do in the coming tick

    def advance(self, before: State, on_contacts: Any = None) -> State:
        tick, chips = self._setting.tick, self._chips
        for redos_left in reversed(range(MAX_REDOS + 1)):
            start, after = before.copy(), self._tick(before, on_contacts)
            lively, pushed = self._lively(after), chips.pushed(start.bodies, after)
            touches = Touches(after, lively, chips.glues, tick) if lively.any() else None
            changes, borne = self._hit(after, touches.blows if touches else None)
            wedged = np.flatnonzero(pushed & chips.is_solid(after))
            if not redos_left or (borne.min() > _MOSTLY_BORNE and not len(wedged)):
                break
            _give_back(start, start.bodies, after.bodies, borne)
            self._crack(before := start, changes, start.tick + 0.5, driven=True)
            chips.drive(before, wedged)
        _give_back(after, start.bodies, after.bodies, borne)
        sagging = self._weigh(after, touches, lively, changes)
        chips.follow(after, pushed)
        self._crack(after, changes, after.tick - 0.5, driven=True)
        self._crack(after, sagging, after.tick - 0.5, driven=False)
        self.pushed = None
        return after

    def blast(self, state: State, blows: Pushes) -> None:
        """Blows from outside do not stop when a bond gives, so they break all that they can."""
        changes = {}
        for number, old in enumerate(state.memory["clusters"]):
            if len((own := blows.on(old)).rows):
                new = under_blows(self.assemblies[number], old, own, state.bodies, math.inf)[0]
                if new is not old:
                    changes[number] = new
        self._crack(state, changes, state.tick + 0.5, driven=True)

    def _crack(self, state: State, changes: dict[int, Clusters], tick: float, driven: bool) -> None:
        """Gives some assemblies new clusters, with an event for each one that comes off."""
        if not changes:
            return
        old, bodies = state.memory["clusters"], self._setting.model.bodies
        self.carriers.regroup(state, changes)
        chips = np.concatenate([chips_of(old[number], new) for number, new in changes.items()])
        self._chips.add(state, chips)
        passing = ~self._chips.is_solid(state)
        heirs = [new.carriers[passing[old[number].carriers]] for number, new in changes.items()]
        self._chips.drive(state, np.concatenate([chips[: None if driven else 0], *heirs]))
        state.memory["weighed"] = {
            number: load
            for number, load in state.memory.get("weighed", {}).items()
            if number not in changes
        }
        for number, new in changes.items():
            was, assembly = old[number], self.assemblies[number]
            for first in np.unique(
                new.groups[(was.carriers != new.carriers) | (was.anchored != new.anchored)]
            ):
                a, b = bodies[was.carriers[first]], bodies[new.carriers[first]]
                place = tuple(state.bodies["position"][new.carriers[first]].tolist())
                names = a.id, b.id, a.material.surface, b.material.surface
                note(
                    state,
                    Event(tick * self._setting.tick, "break", assembly.glue.id, *names, place),
                )

    def _tick(self, before: State, on_contacts: Any) -> State:
        self.carriers.plant(before)
        if self._plantings != self.carriers.plantings:
            self._broad, self._plantings = SidedPhase(before.bodies), self.carriers.plantings
            self._ticker = self._new_ticker(before, self._broad)
        self._broad.sides = before.memory.get("sides")
        return self._held_still(self._ticker.advance(self._held_still(before), on_contacts))

    def _held_still(self, state: State) -> State:
        """Keys or a Release may have freed an intact form that is anchored, or gone."""
        for assembly, clusters in zip(self.assemblies, state.memory["clusters"], strict=True):
            row, stays = assembly.intact_row, not clusters.intact or clusters.anchored.any()
            if row is not None and stays and state.bodies["motion"][row] >= ASLEEP:
                state.bodies["motion"][row], state.bodies["velocity"][row] = FIXED, 0
        return state

    def _lively(self, state: State) -> np.ndarray:
        """The rows that carry a cluster which may have been given other loads."""
        motions, joints = state.bodies["motion"], state.joints.joints
        moving = (motions == AWAKE) | (motions == ANIMATED)
        lively, carries = moving.copy(), np.zeros(len(motions), bool)
        for a, b in ends(state.contacts.keys), (joints["a"], joints["b"]):
            lively[a[moving[b]]] = lively[b[moving[a]]] = True
        if self.pushed:
            lively[self.pushed.rows] = True
        weighed = state.memory.get("weighed", {})
        for number, clusters in enumerate(state.memory["clusters"]):
            rows = clusters.carriers[clusters.held]
            carries[rows] = True
            if len(rows) and weighed.get(number) != state.bodies["gravity"][rows[0]].tolist():
                lively[rows] = True
        return lively & carries & (motions != ANIMATED)

    def _hit(self, state: State, blows: Pushes | None) -> tuple[dict[int, Clusters], np.ndarray]:
        """The new clusters, and for each row the share of this tick's blows that it is to keep."""
        changes, bodies = {}, state.bodies
        borne, movers = np.ones(len(bodies)), np.flatnonzero(bodies["motion"] == ANIMATED)
        for number, old in enumerate(state.memory["clusters"]):
            assembly, new = self.assemblies[number], old
            if blows and len((own := blows.on(old)).rows):
                new, shares = under_blows(assembly, old, own, bodies)
                parted = (old.groups != new.groups) | (old.anchored != new.anchored)
                np.minimum.at(borne, old.carriers[parted], shares[parted])
                np.minimum.at(borne, own.others, borne[own.rows])
            if (
                len(movers)
                and old.anchored.any()
                and (torn := self._run_into(assembly, old, state, movers)).any()
            ):
                new, borne[movers] = assembly.clusters(new.whole & ~torn), 0
            if new is not old:
                changes[number] = new
        return changes, borne

    def _run_into(
        self, assembly: Assembly, clusters: Clusters, state: State, movers: np.ndarray
    ) -> np.ndarray:
        """The bonds of anchored pieces that an animated body is in. The solver moves neither."""
        bodies, loose = state.bodies, np.zeros(len(assembly.rows) + 1, bool)
        if meet(
            bodies[movers, None], bodies[np.unique(clusters.carriers[clusters.anchored])]
        ).any():
            pieces = self._pieces(assembly, state)
            loose[:-1] = clusters.anchored & inside(
                self._setting.shapes, pieces, bodies[movers], _GRAZE
            )
        return clusters.whole & loose[assembly.bonds.ends].any(axis=1)

    def _weigh(
        self, state: State, touches: Touches | None, lively: np.ndarray, hit: dict[int, Clusters]
    ) -> dict[int, Clusters]:
        changes, weighed = {}, dict(state.memory.get("weighed", {}))
        for number, old in enumerate(state.memory["clusters"]) if touches else ():
            rows = old.carriers[old.held]
            if touches and number not in hit and lively[rows].any():
                assembly, pushes = self.assemblies[number], touches.loads.plus(self.pushed).on(old)
                loads = lasting_loads(pushes, assembly, old, state.bodies)
                spread = partial(self._spreading, touches.resting.on(old), assembly, old, state)
                new = under_loads(assembly, old, loads * lively[old.carriers, None], spread)
                weighed[number] = state.bodies["gravity"][rows[0]].tolist()
                if new is not old:
                    changes[number] = new
        state.memory["weighed"] = weighed
        return changes

    def _spreading(
        self, contacts: Pushes, assembly: Assembly, clusters: Clusters, state: State
    ) -> np.ndarray:
        pieces, shapes = self._pieces(assembly, state), self._setting.shapes
        return spreading(contacts, assembly, clusters, state.bodies, pieces, shapes)

    def _pieces(self, assembly: Assembly, state: State) -> np.ndarray:
        """Their rows as bodies of their own, with bounds."""
        pieces = self.carriers.apart(state).bodies[assembly.rows]
        pieces["lower"] = pieces["position"] - pieces["radius"][:, None]
        pieces["upper"] = pieces["position"] + pieces["radius"][:, None]
        return pieces


def _give_back(state: State, start: np.ndarray, end: np.ndarray, borne: np.ndarray) -> None:
    """A blow lasts only until the glue gives. So all in its island get that share of its effect."""
    if (borne == 1).all():
        return
    islands = end["island"]
    shares = np.ones(islands.max() + 2)
    np.minimum.at(shares, islands, borne)
    shares[-1] = 1
    rows = np.flatnonzero((shares[islands] < 1) & (state.bodies["motion"] == AWAKE))
    for name in "velocity", "spin":
        change = (end[name][rows] - start[name][rows]) * shares[islands[rows], None]
        state.bodies[name][rows] = start[name][rows] + change
    pairs = state.contacts.pairs[: len(state.contacts.keys)]
    pairs["time"][np.isin(pairs["a"], rows) | np.isin(pairs["b"], rows)] = -1  # to look ahead anew
