"""Joints. Each ties a frame on body B to a frame on body A, and its axis is the frames' Z.

Angles and distances are those of B's frame in A's, counter-clockwise about and along +Z, and
are zero where the two frames coincide.
"""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

from ..errors import KilnError
from .freedoms import FREE, HELD, Freedom, Motor, Spring
from .values import (
    UNTURNED,
    ZERO,
    Checked,
    Pose,
    Quat,
    Track,
    Vec3,
    between,
    checked,
    flag,
    instance,
    interval,
    keyable,
    number,
    optional,
    positive,
    quaternion,
    samples,
    text,
    tuple_of,
    vector,
)


def _ratio(value: Any) -> float:
    if (value := number(value)) == 0:
        raise KilnError("is zero; give it another value, or switch the joint off")
    return value


@dataclass(frozen=True, eq=False)
class Joint(Checked):
    """The base of all joints."""

    id: str = checked(text)
    body_a: str | None = checked(optional(text))  # None: the world
    body_b: str = checked(text)
    _: KW_ONLY
    frame_a: Pose = checked(instance(Pose), Pose())  # in A's axes
    frame_b: Pose = checked(instance(Pose), Pose())  # in B's axes
    collide: bool = checked(flag, False)  # whether the two bodies collide while it holds
    enabled: bool | Track = checked(keyable(flag), True)
    # When it is switched on after the start, it takes hold of B where B then is: `frame_b` moves
    # to `frame_a`. Otherwise it draws B in. A distance joint or a pulley keeps its frames.
    grab: bool = checked(flag, True)
    # It breaks for good when its mean load over 1/60 s passes either of these.
    break_force: float | Track | None = checked(optional(keyable(positive)), None)
    break_torque: float | Track | None = checked(optional(keyable(positive)), None)

    def _subject(self) -> str:
        return f'Joint "{self.id}"'

    def _check_together(self) -> None:
        if self.body_a == self.body_b:
            raise KilnError(f'it joins "{self.body_b}" to itself; pick another body or the world')


@dataclass(frozen=True, eq=False, kw_only=True)
class OneWayJoint(Freedom, Joint):
    """The base of joints with one Freedom, whose fields are their own."""

    __eq__, __hash__ = object.__eq__, object.__hash__


@dataclass(frozen=True, eq=False, kw_only=True)
class BallJoint(Joint):
    """Its spring and motor turn B's frame toward `target`, so they use no rest or target angle."""

    # From the cone's middle to its side.
    swing_limit: float | Track | None = checked(optional(keyable(between(0, math.pi))), None)
    twist_limits: tuple[float, float] | Track | None = checked(optional(keyable(interval)), None)
    friction: float | Track = checked(keyable(between(0)), 0.0)
    spring: Spring | None = checked(optional(instance(Spring)), None)
    motor: Motor | None = checked(optional(instance(Motor)), None)
    target: Quat | Track = checked(keyable(quaternion), UNTURNED)  # in A's frame


@dataclass(frozen=True, eq=False, kw_only=True)
class FixedJoint(Joint):
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class HingeJoint(OneWayJoint):
    """Turns about Z."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PrismaticJoint(OneWayJoint):
    """Slides along Z."""


@dataclass(frozen=True, eq=False, kw_only=True)
class DistanceJoint(OneWayJoint):
    """Acts on the distance between the frames: limits (L, L) make a rod, and (0, L) a rope."""

    def _check_together(self) -> None:
        super()._check_together()
        if any(limits and limits[0] < 0 for limits in samples(self.limits)):
            raise KilnError("its least length is negative; make it zero or more")


@dataclass(frozen=True, eq=False, kw_only=True)
class PulleyJoint(DistanceJoint):
    """A rope from A's frame over two fixed points to B's. Its length counts B's side × `ratio`."""

    pulley_a: Vec3 | Track = checked(keyable(vector), ZERO)  # in the world
    pulley_b: Vec3 | Track = checked(keyable(vector), ZERO)
    ratio: float | Track = checked(keyable(positive), 1.0)


@dataclass(frozen=True, eq=False, kw_only=True)
class PlanarJoint(Joint):
    """Slides along X and Y, and turns about Z."""

    slide_x: Freedom = checked(instance(Freedom), FREE)
    slide_y: Freedom = checked(instance(Freedom), FREE)
    turn: Freedom = checked(instance(Freedom), FREE)


@dataclass(frozen=True, eq=False, kw_only=True)
class WheelJoint(Joint):
    """B, the wheel, slides along and steers about the Y of A's frame, and spins about its Z."""

    suspension: Freedom = checked(instance(Freedom), HELD)
    steering: Freedom = checked(instance(Freedom), HELD)
    drive: Freedom = checked(instance(Freedom), FREE)


@dataclass(frozen=True, eq=False, kw_only=True)
class GearJoint(Joint):
    """B turns about its frame's Z by `ratio` times A's turn about its own. Neither is held up."""

    ratio: float | Track = checked(keyable(_ratio), -1.0)


@dataclass(frozen=True, eq=False, kw_only=True)
class RackJoint(Joint):
    """B slides along its frame's Z by `ratio` meters for each radian that A turns about its own."""

    ratio: float | Track = checked(keyable(_ratio), 1.0)


@dataclass(frozen=True, eq=False, kw_only=True)
class SixAxisJoint(Joint):
    """Slides along A's X, Y and Z. B's frame swings by the turns about X and Y, which together are
    a rotation vector, and then twists about its Z."""

    slides: tuple[Freedom, ...] = checked(tuple_of(instance(Freedom), 3), (HELD,) * 3)
    turns: tuple[Freedom, ...] = checked(tuple_of(instance(Freedom), 3), (HELD,) * 3)
