"""Steers a vehicle toward a point a little way along its path: pure pursuit (Coulter, 1992)."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ...errors import KilnError
from ...geometry import quaternions
from ...geometry.strands import distances_along, evenly
from ...model import Driver, Event, WheelJoint
from ...model.values import samples
from ..events.log import note
from ..joint_layout import MOTOR, REST, ROLL, STEER, TWIST
from ..layout import ASLEEP
from ..setting import Setting
from ..state import State
from .actor import Actor
from .loads import Loads

LOOK_AHEAD_TIME = 0.4  # seconds
LEAST_LOOK_AHEAD = 0.7  # in radii of its tightest turn
PLANNED_BRAKING = 0.5  # the share of its brakes that it counts on
REACTION_TIME = 0.1  # seconds in which it would brake away any excess of speed
MAX_PLACES = 200_000
HILLS = 1e4  # meters above and below its start, within which it looks for the ground
HEADROOM = 0.25  # in radii of its tightest turn: a surface that is higher is not the road
STUCK_TIME, STUCK_SHARE = 3.0, 0.02  # seconds, and of the way that it wants to go in them


class Route:
    """A path seen from above, at even distances, with the speed that each place allows."""

    def __init__(self, driver: Driver, heights_at: Callable[[np.ndarray], np.ndarray]) -> None:
        corners = np.vstack([driver.path, driver.path[: driver.cyclic]])[:, :2]
        self.length, self._cyclic = distances_along(corners)[-1], driver.cyclic
        turn = 1 / driver.max_curvature
        count = min(math.ceil(16 * self.length / turn), MAX_PLACES) + 1
        self._along = np.linspace(0, self.length, count)
        self._places = evenly(corners, count - 1)

        # A corner is as sharp as the turn between two chords as long as the vehicle's own.
        before, here, after = (self.place(self._along + k * turn / 2) @ (1, 1j) for k in (-1, 0, 1))
        curvatures = abs(np.angle((after - here) * (here - before).conj())) / (turn / 2)
        # A crest counts as one too, since wheels in the air do not steer.
        heights, period = heights_at(self._places), self.length if driver.cyclic else None
        rises = (
            np.interp(self._along + k, self._along, heights, period=period) for k in (-turn, turn)
        )
        crests = -sum(np.arctan2(each - heights, turn) for each in rises) / turn
        curvatures = np.maximum(curvatures, crests)
        squares = driver.cornering / curvatures.clip(1e-9, driver.max_curvature)
        slowing = 2 * PLANNED_BRAKING * driver.braking
        beyond = (squares + slowing * self._along).min() if driver.cyclic else 0.0
        squares[-1] = min(squares[-1], beyond)
        reserves = np.minimum.accumulate((squares + slowing * self._along)[::-1])[::-1]
        self._squares = (reserves - slowing * self._along).clip(0)

    def place(self, distances: np.ndarray) -> np.ndarray:
        """Past an end, it goes straight on."""
        distances = distances % self.length if self._cyclic else distances
        steps = distances / self._along[1]
        first = np.floor(steps).clip(0, len(self._along) - 2).astype(int)
        start, end = self._places[first], self._places[first + 1]
        return start + (end - start) * (steps - first)[..., None]

    def nearest(self, place: np.ndarray, last: float | None, reach: float) -> float:
        """Only a little on from the `last`, so that a path may cross itself."""
        tried = self._along if last is None else last + np.linspace(0, reach, 256)
        apart = np.linalg.norm(self.place(tried) - place[:2], axis=1)
        slack = reach if last is None else 0.0  # a path may end where it starts
        return float(tried[np.argmax(apart <= apart.min() + slack)])

    def speed(self, distance: float) -> float:
        distance = distance % self.length if self._cyclic else distance
        return math.sqrt(np.interp(distance, self._along, self._squares))


class DriverActor(Actor):
    def __init__(self, force: Any, setting: Setting, bodies: np.ndarray) -> None:
        super().__init__(force, setting, bodies)
        chassis, self._key = setting.model.bodies[self.carrier], f"driver {force.id}"
        seat = quaternions.rotate(samples(chassis.rotation)[0], samples(force.position)[0])
        self._start = samples(chassis.position)[0][2] + seat[2]  # its height
        self._meets = (bodies["layers"] & bodies["mask"][self.carrier] != 0)[:-1]
        self._joints = {
            j.id: (i, j) for i, j in enumerate(setting.model.joints) if isinstance(j, WheelJoint)
        }
        for wheel in force.wheels:
            if wheel.joint not in self._joints:
                raise KilnError(f'Driver "{force.id}": "{wheel.joint}" is not a wheel joint')

    @cached_property
    def _route(self) -> Route:
        return Route(self.force, self._heights_at)

    def _heights_at(self, places: np.ndarray) -> np.ndarray:
        """Of the fixed ground. Where there are several floors, it keeps to its own."""
        bodies = zip(self.setting.model.bodies, self._meets, strict=True)
        others = [body.id for body, meets in bodies if body.type != "fixed" or not meets]
        ends = (np.c_[places, np.full(len(places), self._start + z)] for z in (HILLS, -HILLS))
        hits = self.setting.queries().cast_ray(*ends, find="parts", ignore=others)
        floors = np.split(hits.points[:, 2], hits.queries.searchsorted(range(1, len(places))))
        heights, height, headroom = [], self._start, HEADROOM / self.force.max_curvature
        for each in floors:  # highest first
            if len(below := each[each <= height + headroom]):
                height = below[0]
            heights.append(height)
        return np.array(heights)

    def act(self, loads: Loads) -> None:
        state, driver = loads.state, self.force
        place, turn = self.pose_now(state)
        ahead = quaternions.rotate(turn, (1, 0, 0))
        speed = float(np.dot(state.bodies["velocity"][self.carrier], ahead))
        reach = max(LOOK_AHEAD_TIME * speed, LEAST_LOOK_AHEAD / driver.max_curvature)
        done = state.memory[self._key] = self._route.nearest(
            place, state.memory.get(self._key), reach
        )

        goal = (self._route.place(np.array(done + reach)) - place[:2]) @ (1, 1j)
        bearing = np.clip(np.angle(goal * complex(ahead[0], -ahead[1])), -math.pi / 2, math.pi / 2)
        curvature = 2 * math.sin(bearing) / min(abs(goal) or reach, reach)
        curvature = min(max(curvature, -driver.max_curvature), driver.max_curvature)
        wanted = min(
            self.during("speed", loads.tick),
            self._route.speed(done + max(speed, 0) * REACTION_TIME),
            math.sqrt(driver.cornering / (abs(curvature) + 1e-9)),
        )
        self._watch(state, wanted, place)
        excess = (speed - wanted) / (REACTION_TIME * driver.braking)
        self._work(loads, curvature, wanted, min(max(excess, 0.0), 1.0) if wanted else 1.0)

    def _watch(self, state: State, wanted: float, place: np.ndarray) -> None:
        """Leaves an event when it has stopped getting anywhere."""
        key, time = f"{self._key} last got on", state.tick * self.setting.tick
        since, mark = state.memory.setdefault(key, (time, place))
        if not wanted or np.linalg.norm(place - mark) > STUCK_SHARE * STUCK_TIME * wanted:
            state.memory[key] = time, place
        elif time - since > STUCK_TIME:
            state.memory[key] = math.inf, mark
            note(
                state,
                Event(time, "stuck", self.force.id, body_b=self.force.body, place=tuple(place)),
            )

    def _work(self, loads: Loads, curvature: float, speed: float, brake: float) -> None:
        joints, rows = loads.state.joints
        for wheel in self.force.wheels:
            index, joint = self._joints[wheel.joint]
            own = rows[joints["first_row"][index] :][: joints["rows"][index]]
            motors = own["role"] == MOTOR
            own["marks"][motors & (own["measure"] == STEER), REST] = wheel.steering(curvature)
            rolling = np.flatnonzero(
                motors & ((own["measure"] == ROLL) | (own["measure"] == TWIST))
            )
            if joint.drive.motor:
                own["speed"][rolling[:1]] = wheel.spin(curvature, speed)
            if joint.drive.friction:
                own["max_force"][rolling[-1:]] = brake * samples(joint.drive.friction)[0]
        if speed:
            chassis = loads.bodies[self.carrier]
            chassis["disturbed"], chassis["rest_time"] = chassis["motion"] == ASLEEP, 0
