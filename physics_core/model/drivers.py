"""Drivers, which work the motors of wheel joints so that a vehicle follows a path."""

import math
from dataclasses import dataclass

import numpy as np

from ..errors import KilnError
from .forces import Force
from .values import (
    Checked,
    Track,
    between,
    checked,
    flag,
    instance,
    keyable,
    number,
    points,
    positive,
    text,
    tuple_of,
)


@dataclass(frozen=True)
class DrivenWheel(Checked):
    """A WheelJoint, whose own `max_force` and `friction` are full throttle and full brake."""

    joint: str = checked(text)
    ahead: float = checked(number)  # of the point about which the vehicle turns
    left: float = checked(number)
    radius: float = checked(positive)

    def steering(self, curvature: float) -> float:
        """The angle at which it rolls round the same center as all the others (Ackermann)."""
        return math.atan2(self.ahead * curvature, max(1 - self.left * curvature, 1e-9))

    def spin(self, curvature: float, speed: float) -> float:
        return speed * math.hypot(self.ahead * curvature, 1 - self.left * curvature) / self.radius


@dataclass(frozen=True, eq=False, kw_only=True)
class Driver(Force):
    """It sits at the point about which its body turns, with X ahead and Z up."""

    wheels: tuple[DrivenWheel, ...] = checked(tuple_of(instance(DrivenWheel)), ())
    path: np.ndarray = checked(points)  # in the world; its height is not used
    cyclic: bool = checked(flag, False)  # if not, it stops at the end
    speed: float | Track = checked(keyable(between(0)), 8.0)
    max_curvature: float = checked(positive, 0.25)
    cornering: float = checked(positive, 4.0)  # m/s² sideways; it slows down to keep within it
    braking: float = checked(positive, 6.0)  # m/s² at full brake

    def _subject(self) -> str:
        return f'Driver "{self.id}"'

    def _check_together(self) -> None:
        if self.body is None:
            raise KilnError("it has no chassis; pick one")
        if not np.ptp(self.path[:, :2], axis=0).any():
            raise KilnError("its path has no length, seen from above; draw it along the ground")
