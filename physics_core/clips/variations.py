"""Many bakes with small changes to the start, of which the best are kept."""

import math
import random
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass, replace
from itertools import islice
from numbers import Real
from typing import NamedTuple

import numpy as np

from ..errors import KilnError
from ..geometry import quaternions
from ..model import Body, Model, Track
from ..model.values import Checked, between, checked, text, tuple_of
from .baking import bake
from .clip import Clip
from .timing import Timing

Goal = Callable[[Clip], float]  # more is better; above zero, the goal is met

_IN_FLIGHT = 64  # bakes that an executor has at once: each one's Clip waits in memory when done


@dataclass(frozen=True, kw_only=True)
class Spread(Checked):
    """The most that a seed changes a body's start, in any direction."""

    position: float = checked(between(0), 0.0)  # m
    rotation: float = checked(between(0), 0.0)  # rad
    velocity: float = checked(between(0), 0.2)  # m/s
    spin: float = checked(between(0), 2.0)  # rad/s
    # None named: those with a starting velocity or spin, or if there are none, all dynamic ones.
    bodies: tuple[str, ...] = checked(tuple_of(text), ())

    def _subject(self) -> str:
        return "Variations"


class Variation(NamedTuple):
    seed: int
    score: float
    clip: Clip


def varied(model: Model, spread: Spread, seed: int) -> Model:
    """Seed zero changes nothing. A body's change follows from the seed and its id alone."""
    dynamic = [body for body in model.bodies if body.ever_dynamic]
    for name in sorted(set(spread.bodies) - {body.id for body in dynamic}):
        raise KilnError(f'"{name}" is not a dynamic body, so its start cannot be varied')
    launched = [body for body in dynamic if any(body.velocity + body.spin)]
    chosen = set(spread.bodies or (body.id for body in launched or dynamic)) if seed else set()
    old = {body.id: body for body in model.bodies}
    new = {name: _nudged(old[name], spread, seed) for name in chosen}
    for glue in model.glues:
        if not chosen.isdisjoint(glue.bodies):
            first = old[glue.bodies[0]]
            lead = first if glue.is_held(old) else _nudged(first, spread, seed)
            new |= {name: _carried(old[name], first, lead) for name in glue.bodies}
    return replace(model, bodies=tuple((old | new).values()))


def _carried(body: Body, old: Body, new: Body) -> Body:
    """What is glued changes as one."""
    if new is old:
        return body
    changes = {
        name: np.add(getattr(body, name), getattr(new, name)) - getattr(old, name)
        for name in ("velocity", "spin")
    }
    poses = old.position, old.rotation, body.position, body.rotation
    if not any(isinstance(value, Track) for value in poses):
        place, turned, own_place, own_turn = map(np.array, poses)
        turn = quaternions.multiply(np.array(new.rotation), quaternions.conjugate(turned))
        changes["position"] = quaternions.rotate(turn, own_place - place) + np.array(new.position)
        changes["rotation"] = quaternions.multiply(turn, own_turn)
    return replace(body, **{name: value.tolist() for name, value in changes.items()})


def _nudged(body: Body, spread: Spread, seed: int) -> Body:
    chance = random.Random(f"{seed} {body.id}")  # Python keeps this stream the same for good

    def within(radius: float) -> np.ndarray:
        while math.hypot(*(point := [2 * chance.random() - 1 for _ in range(3)])) > 1:
            pass
        return np.array(point) * radius

    move, turn = within(spread.position), within(spread.rotation)
    changes = {
        "velocity": body.velocity + within(spread.velocity),
        "spin": body.spin + within(spread.spin),
    }
    if spread.position and not isinstance(body.position, Track):  # keys place it otherwise
        changes["position"] = body.position + move
    if spread.rotation and not isinstance(body.rotation, Track):
        nudge = quaternions.from_rotation_vector(turn)
        changes["rotation"] = quaternions.multiply(nudge, body.rotation)
    return replace(body, **{name: value.tolist() for name, value in changes.items()})


def bake_varied(model: Model, spread: Spread, seed: int, timing: Timing | None = None) -> Clip:
    """One task for an executor, which has a core for each."""
    return bake(varied(model, spread, seed), threads=1, timing=timing)


class Search:
    """Bakes seeds on any `concurrent.futures` executor, and ranks them as they come in.

    Goals are scored here, so they need not be picklable, and only the best Clips are held.
    """

    def __init__(
        self,
        executor: Executor,
        model: Model,
        goal: Goal,
        seeds: Iterable[int],
        keep: int = 1,
        spread: Spread | None = None,
        timing: Timing | None = None,
    ) -> None:
        seeds, spread = list(dict.fromkeys(seeds)), spread or Spread()
        if not seeds or keep < 1:
            raise KilnError("Variations need at least one seed to try, and one take to keep")
        varied(model, spread, seeds[0])  # so that a fault is raised before any work starts
        self.best: list[Variation] = []
        self.count, self.tried = len(seeds), 0
        self._goal, self._keep = goal, keep
        self._tasks = ((executor.submit(bake_varied, model, spread, s, timing), s) for s in seeds)
        self._running: dict[Future, int] = dict(islice(self._tasks, _IN_FLIGHT))

    def poll(self, seconds: float | None = 0.0) -> bool:
        """Ranks what is ready, waiting so long for the first. Returns whether all are done."""
        try:
            for future in wait(self._running, seconds, FIRST_COMPLETED).done:
                self._rank(self._running.pop(future), future.result())
                self._running.update(islice(self._tasks, 1))
        except BaseException:
            self.stop()
            raise
        return not self._running

    def result(self) -> list[Variation]:
        """The best first, and of equal ones the lowest seed."""
        while not self.poll(None):
            pass
        return self.best

    def stop(self) -> None:
        """What has been ranked is the result."""
        while self._running:
            self._running.popitem()[0].cancel()

    def _rank(self, seed: int, clip: Clip) -> None:
        score = self._goal(clip)
        if not isinstance(score, Real | np.bool_) or math.isnan(score):
            raise KilnError(f"The goal gave {score!r:.40} for seed {seed}; it must give a number")
        ranked = [*self.best, Variation(seed, float(score), clip)]
        self.best = sorted(ranked, key=lambda each: (-each.score, each.seed))[: self._keep]
        self.tried += 1
