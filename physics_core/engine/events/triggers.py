"""Watches which bodies are in each trigger."""

import numpy as np

from ...geometry import quaternions
from ...model import Event, Plane, Trigger
from ..packing.shapes import PackedShape
from ..setting import Mounted, Setting
from ..state import State
from .crossings import PATH, Movers, find_crossings, poses_along
from .firing import fire
from .log import note

HYSTERESIS = 1e-3  # of its size: how far out a body must be to have left, so that none flickers


class Watcher(Mounted):
    def __init__(
        self, trigger: Trigger, shape: PackedShape, setting: Setting, bodies: np.ndarray
    ) -> None:
        super().__init__(trigger, setting, bodies)
        self._trigger, self._shape = trigger, shape
        self.heeds[:-1] &= [body.type != "fixed" for body in setting.model.bodies]
        reach = np.linalg.norm(shape.outline[:, :3], axis=1) + shape.outline[:, 3]
        self._radius = 1e7 if isinstance(trigger.shape, Plane) else reach.max()

    def watch(self, start: np.ndarray, state: State, paths: np.ndarray) -> None:
        """Notes the crossings of the tick that led from the bodies `start` to `state`."""
        tick, memory = state.tick - 1, state.memory.setdefault("inside", {})
        inside = np.zeros(len(start), bool)
        inside[list(memory.get(self._trigger.id, ()))] = True
        own, is_on = self._mover(start, state), self.at("enabled", tick)
        near = self.heeds & self._near(own, start, paths) & bool(is_on)
        changes = [(0.0, row, False) for row in np.flatnonzero(inside & ~near)]

        if tick and self.at("enabled", tick - 1) and not own.speeds()[0]:
            near &= (paths["speed"] > 0) | paths["turn"].any(axis=1) | start["deforms"]
        if len(rows := np.flatnonzero(near)):
            own = Movers(*(column.repeat(len(rows), axis=0) for column in own))
            sizes, theirs = start["size"][rows], Movers.of(start, paths, rows)
            levels = HYSTERESIS * sizes * inside[rows]
            at_first, found = find_crossings(self.setting.shapes, own, theirs, sizes, levels)
            changes += [(0.0, row, not inside[row]) for row in rows[at_first != inside[rows]]]
            changes += zip(found.shares, rows[found.pairs], found.entering, strict=True)

        for share, row, entering in sorted(changes, key=lambda change: change[0]):
            inside[row] = entering
            self._report(state, float(share), row, bool(entering), paths)
        memory[self._trigger.id] = tuple(np.flatnonzero(inside).tolist())

    def _mover(self, start: np.ndarray, state: State) -> Movers:
        (place, turn), (end, last_turn) = (
            self.in_world(
                self.at("position", tick),
                self.at("rotation", tick),
                bodies["position"][self.carrier],
                bodies["rotation"][self.carrier],
            )
            for tick, bodies in ((state.tick - 1, start), (state.tick, state.bodies))
        )
        path = np.zeros(1, PATH)
        path["start"], path["travel"] = place, end - place
        path["rotation"], path["corner"] = turn, 0.5
        path["speed"] = np.linalg.norm(end - place)
        if (turn != last_turn).any():
            path["turn"] = quaternions.turn_between(turn, last_turn)
        return Movers(
            path, np.array([self._shape.node]), np.zeros((1, 3)), np.array([self._radius])
        )

    def _near(self, own: Movers, start: np.ndarray, paths: np.ndarray) -> np.ndarray:
        """Whether each body can come to the trigger's bounds during the tick."""
        local = (paths["start"] - own.paths["start"]) @ quaternions.to_matrix(
            own.paths["rotation"][0]
        )
        outside = local - local.clip(self._shape.lower, self._shape.upper)
        reach = start["radius"] + HYSTERESIS * start["size"] + paths["speed"] + own.speeds()
        return np.linalg.norm(outside, axis=1) <= reach

    def _report(
        self, state: State, share: float, row: int, entering: bool, paths: np.ndarray
    ) -> None:
        trigger, time = self._trigger, (state.tick - 1 + share) * self.setting.tick
        place = tuple(poses_along(paths[[row]], np.array([share]))[0][0].tolist())
        kind, body = "enter" if entering else "leave", self.setting.model.bodies[row]
        surface = body.material.surface
        note(state, Event(time, kind, trigger.id, trigger.body or "", body.id, "", surface, place))
        if entering:
            fire(state, trigger.id, time)
