"""Steers a vehicle toward a point a little way along its path: pure pursuit (Coulter, 1992)."""

import math
from typing import Any

import numpy as np

from ...errors import KilnError
from ...geometry import quaternions
from ...model import Driver, WheelJoint
from ...model.values import samples
from ..joint_layout import MOTOR, REST, ROLL, STEER, TWIST
from ..layout import ASLEEP
from ..setting import Setting
from .actor import Actor
from .loads import Loads

LOOK_AHEAD_TIME = 0.4  # seconds
LEAST_LOOK_AHEAD = 0.7  # in radii of its tightest turn
PLANNED_BRAKING = 0.5  # the share of its brakes that it counts on
REACTION_TIME = 0.1  # seconds in which it would brake away any excess of speed
MAX_PLACES = 200_000


class Route:
    """A path seen from above, at even distances, with the speed that each place allows."""

    def __init__(self, driver: Driver) -> None:
        corners = np.vstack([driver.path, driver.path[: driver.cyclic]])[:, :2]
        along = np.r_[0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()]
        self.length, self._cyclic, turn = along[-1], driver.cyclic, 1 / driver.max_curvature
        count = min(math.ceil(16 * self.length / turn), MAX_PLACES) + 1
        self._along = np.linspace(0, self.length, count)
        self._places = np.transpose([np.interp(self._along, along, each) for each in corners.T])

        # A corner is as sharp as the turn between two chords as long as the vehicle's own.
        before, here, after = (self.place(self._along + k * turn / 2) @ (1, 1j) for k in (-1, 0, 1))
        curvatures = abs(np.angle((after - here) * (here - before).conj())) / (turn / 2)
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
        slack = reach / 2 if last is None else 0.0  # a path may end where it starts
        return float(tried[np.argmax(apart <= apart.min() + slack)])

    def speed(self, distance: float) -> float:
        distance = distance % self.length if self._cyclic else distance
        return math.sqrt(np.interp(distance, self._along, self._squares))


class DriverActor(Actor):
    def __init__(self, force: Any, setting: Setting, bodies: np.ndarray) -> None:
        super().__init__(force, setting, bodies)
        self._route, self._key = Route(force), f"driver {force.id}"
        self._joints = {
            j.id: (i, j) for i, j in enumerate(setting.model.joints) if isinstance(j, WheelJoint)
        }
        for wheel in force.wheels:
            if wheel.joint not in self._joints:
                raise KilnError(f'Driver "{force.id}": "{wheel.joint}" is not a wheel joint')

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
        excess = (speed - wanted) / (REACTION_TIME * driver.braking)
        self._work(loads, curvature, wanted, min(max(excess, 0.0), 1.0) if wanted else 1.0)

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
