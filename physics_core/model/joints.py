"""Joints. Each ties a frame on body B to a frame on body A, and its axis is the frames' Z.

Angles and distances are those of B's frame in A's, counter-clockwise about and along +Z, and
are zero where the two frames coincide.
"""

import math
from dataclasses import KW_ONLY, dataclass

from ..errors import KilnError
from .values import Checked, Pose, between, checked, flag, instance, interval, optional, text


@dataclass(frozen=True, eq=False)
class Joint(Checked):
    """The base of all joints."""

    id: str = checked(text)
    body_a: str | None = checked(optional(text))  # None: the world
    body_b: str = checked(text)
    _: KW_ONLY
    frame_a: Pose = checked(instance(Pose), Pose())  # in A's axes
    frame_b: Pose = checked(instance(Pose), Pose())  # in B's axes
    collide: bool = checked(flag, False)  # whether the two bodies still collide

    def _subject(self) -> str:
        return f'Joint "{self.id}"'

    def _check_together(self) -> None:
        if self.body_a == self.body_b:
            raise KilnError(f'it joins "{self.body_b}" to itself; pick another body or the world')


@dataclass(frozen=True, eq=False, kw_only=True)
class BallJoint(Joint):
    swing_limit: float | None = checked(optional(between(0, math.pi)), None)  # the cone's half
    twist_limits: tuple[float, float] | None = checked(optional(interval), None)


@dataclass(frozen=True, eq=False, kw_only=True)
class FixedJoint(Joint):
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class HingeJoint(Joint):
    limits: tuple[float, float] | None = checked(optional(interval), None)  # may pass ±π


@dataclass(frozen=True, eq=False, kw_only=True)
class PrismaticJoint(Joint):
    limits: tuple[float, float] | None = checked(optional(interval), None)
