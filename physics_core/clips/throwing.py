"""Finds the starting velocity that takes a body to a target, by throwing it until it gets there."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import KilnError, naming
from ..geometry import quaternions
from ..geometry.sampling import unit
from ..model import Body, Model
from ..model.surfaces import surface
from ..model.values import Vec3, integer, vector
from .baking import Progress, prepare
from .timing import Schedule, Timing

if TYPE_CHECKING:
    from ..engine import World

MISS = 0.01  # meters; or less, as this share of the distance
AIM = 0.02  # of that miss: how near the search tries to come
CLEARANCE = 0.3  # of that miss: the gap at which a body counts as having landed
MAX_THROWS = 16
MAX_SPEED = 1000.0  # m/s


@dataclass(frozen=True, eq=False)
class Throw:
    velocity: Vec3  # for the Body's own field
    arc: np.ndarray  # of its origin, on each simulated frame
    miss: float  # meters, with all else in the scene


def solve_throw(
    model: Model,
    body: str,
    target: Vec3 | str,
    frame: int,
    timing: Timing | None = None,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Throw:
    """Takes the body's origin to a point, or as near as the surface there allows, on that frame.

    If `target` is another body's id, the two touch on that frame.
    """
    from ..engine.warm_up import compiling_shown

    progress = progress or (lambda *_: None)
    with naming(f'Throw of "{body}"'):
        if not model.frame_start < integer(frame) <= model.frame_end:
            first, last = model.frame_start + 1, model.frame_end
            raise KilnError(f"it cannot land on frame {frame}; pick one from {first} to {last}")
        schedule = Schedule(model, replace(timing or Timing(), trim=(frame, frame), loop=False))
        thrower = _Thrower(schedule, body, target, threads, progress)
        prepare(progress)
        with compiling_shown(progress):
            return thrower.solve()


class _Thrower:
    def __init__(
        self,
        schedule: Schedule,
        body: str,
        target: Vec3 | str,
        threads: int | None,
        progress: Progress,
    ) -> None:
        model = schedule.model
        self._rows = {each.id: row for row, each in enumerate(model.bodies)}
        for name in (body, target) if isinstance(target, str) else (body,):
            if name not in self._rows:
                raise KilnError(f'"{name}" is not a body')
        self._model, self._body = model, model.bodies[self._rows[body]]
        with naming("its target"):
            self._target = target if isinstance(target, str) else vector(target)
        if self._target == body:
            raise KilnError("it is its own target; pick another")
        if not self._body.ever_dynamic:
            raise KilnError("it is never dynamic; make it a dynamic body")
        self._schedule, self._steps = schedule, max(round(schedule.rows[0]), 1)
        self._threads, self._progress, self._throws = threads, progress, 0

    def solve(self) -> Throw:
        """Broyden's method, which starts from the slope of free flight."""
        velocity = np.zeros(3)
        arc, world = self._fly(velocity)
        goal = self._place_of(self._target, world)
        allowed = MISS * float(np.clip(np.linalg.norm(goal - arc[0]), 0.01, 1))
        slope = np.eye(3) * self._steps / self._model.frame_rate
        is_placed = False
        while self._throws < MAX_THROWS:
            if np.linalg.norm(goal - arc[-1]) < AIM * allowed:
                if is_placed:
                    break
                goal, is_placed = self._landing(world, CLEARANCE * allowed), True
                continue
            change = np.linalg.lstsq(slope, goal - arc[-1], rcond=1e-9)[0]
            if not change.any() or np.linalg.norm(velocity + change) > MAX_SPEED:
                break
            velocity, last = velocity + change, arc[-1]
            arc, world = self._fly(velocity)
            slope += np.outer(arc[-1] - last - slope @ change, change) / np.dot(change, change)
        if (miss := float(np.linalg.norm(goal - arc[-1]))) > allowed:
            raise KilnError(
                f"the target cannot be reached on frame {self._schedule.first}: it stays"
                f" {miss:.3g} m off. Give it more time, and see that no lock or joint holds it back"
            )
        real = self._fly(velocity, arc, allowed)[0]
        return Throw(tuple(velocity.tolist()), real, float(np.linalg.norm(goal - real[-1])))

    def _fly(
        self, velocity: np.ndarray, expected: np.ndarray | None = None, allowed: float = 0.0
    ) -> tuple[np.ndarray, "World"]:
        """Through all other bodies; or among them, if it has an `expected` arc to keep to."""
        from ..engine import World

        changes: Any = {"velocity": velocity} | ({"mask": ()} if expected is None else {})
        bodies, row = list(self._model.bodies), self._rows[self._body.id]
        bodies[row], self._throws = replace(self._body, **changes), self._throws + 1
        world = World(replace(self._model, bodies=tuple(bodies)), threads=self._threads)
        arc = [world.positions[row]]
        for step in range(1, self._steps + 1):
            frame = self._schedule.frame_of(step)
            self._progress(f"Throw {self._throws}, frame {frame}", self._throws / MAX_THROWS)
            world.step()
            arc.append(world.positions[row])
            if expected is not None and np.linalg.norm(arc[-1] - expected[step]) > allowed:
                near = world.queries.closest(*self._probe(world), **self._filters())
                what = f'"{near[0].body}"' if near else "something"
                raise KilnError(
                    f"the target cannot be reached, since {what} is in the way on frame"
                    f" {frame}; a later frame gives a higher arc"
                )
        return np.array(arc), world

    def _landing(self, world: "World", clearance: float) -> np.ndarray:
        """Where its origin must be, now that it is at the target, to be just clear of things."""
        (shape, place, rotation), filters = self._probe(world), self._filters()
        back = -unit(world.velocities[self._rows[self._body.id]])
        if isinstance(self._target, str):
            other = self._model.bodies[self._rows[self._target]]
            start = place + back * 2 * (_reach(self._body) + _reach(other))
            hits = world.queries.cast_shape(shape, start, place, rotation, find="bodies", **filters)
            for hit in hits if back.any() else ():
                if hit.body in self._with_pieces(other.id):
                    return start - back * hit.distance + np.multiply(hit.normal, clearance)
            return place
        touched = world.queries.overlap(shape, place, rotation, **filters)
        nearest = world.queries.closest(None, place + back * clearance, **filters)
        if not touched:
            return place
        out = nearest.normals[0]
        start = place + out * (_reach(self._body) + clearance)
        hits = world.queries.cast_shape(shape, start, place, rotation, **filters)
        return start - out * (hits.distances[0] - clearance) if hits else place

    def _place_of(self, target: Vec3 | str, world: "World") -> np.ndarray:
        """For its origin. With a body, middle meets middle: an origin is often on the floor."""
        if not isinstance(target, str):
            return np.array(target)
        place = world.positions[self._rows[target]]
        return place + self._middle(target, world) - self._middle(self._body.id, world)

    def _middle(self, body: str, world: "World") -> np.ndarray:
        """From its origin."""
        corners = surface(self._model.bodies[self._rows[body]].shape)[0]
        middle = (corners.min(axis=0) + corners.max(axis=0)) / 2
        return quaternions.rotate(world.rotations[self._rows[body]], middle)

    def _probe(self, world: "World") -> tuple[Any, np.ndarray, np.ndarray]:
        row = self._rows[self._body.id]
        return self._body.shape, world.positions[row], world.rotations[row]

    def _filters(self) -> dict[str, Any]:
        own = self._with_pieces(self._body.id)
        return {"layers": self._body.mask, "ignore": [*own, *self._body.ignores]}

    def _with_pieces(self, body: str) -> tuple[str, ...]:
        """Queries meet an intact form's pieces in its place."""
        return next((glue.bodies for glue in self._model.glues if glue.intact == body), (body,))


def _reach(body: Body) -> float:
    """From its origin to its farthest point, and a little more."""
    return 1.05 * float(np.linalg.norm(surface(body.shape)[0], axis=1).max())
