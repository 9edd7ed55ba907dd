"""Each kind of joint as its parts: a pin or none, and rows that each act on one measure."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...model import (
    BallJoint,
    DistanceJoint,
    Freedom,
    GearJoint,
    Joint,
    Motor,
    PulleyJoint,
    RackJoint,
    Track,
)
from ...model.freedoms import FREE, HELD, LOCKED
from ...model.mobility import six_freedoms
from ..joint_layout import (
    BEND,
    DISTANCE,
    GEAR,
    LIMIT,
    MOTOR,
    RACK,
    ROLL,
    ROPE,
    SLIDE,
    SPRING,
    STEER,
    SWING,
    TILT,
    TURN,
    TWIST,
)

X, Y, Z = range(3)
UNLIMITED = (-math.inf, math.inf)


class Row(NamedTuple):
    role: int
    measure: int
    axis: int
    freedom: int  # its place among `moved_masses`
    limits: Any = UNLIMITED  # this and the next five may be Tracks
    rest: Any = math.nan
    stiffness: Any = 0.0
    damping: Any = 0.0
    speed: Any = 0.0
    max_force: Any = math.inf
    per_mass: bool = False


class Parts(NamedTuple):
    pinned: bool
    rows: Sequence[Row]  # in the order in which they are solved, so the last has its way
    guide: Sequence[Any] = ()  # what the measures need to know; each may be a Track


def _or_else(value: Any, default: Any) -> Any:
    return default if value is None else value


def _drives(settings: Any, place: tuple[int, int, int], limits: Any) -> list[Row]:
    rows = []
    if spring := settings.spring:
        constants = spring.stiffness, spring.damping, spring.speed
        most = _or_else(spring.max_force, math.inf)
        rows.append(Row(SPRING, *place, limits, spring.rest, *constants, most, spring.per_mass))
    for motor in settings.motor, settings.friction and Motor(max_force=settings.friction):
        if motor:
            target, most = _or_else(motor.target, math.nan), _or_else(motor.max_force, math.inf)
            rows.append(Row(MOTOR, *place, limits, target, speed=motor.speed, max_force=most))
    return rows


def _rows(*freedoms: tuple[Freedom, int, int]) -> list[Row]:
    """For each Freedom, with its measure and axis."""
    rows, limits = [], []
    for index, (freedom, measure, axis) in enumerate(freedoms):
        if not freedom.locked:
            rows += _drives(freedom, (measure, axis, index), freedom.limits or UNLIMITED)
        if freedom.limits:
            limits.append(Row(LIMIT, measure, axis, index, freedom.limits))
    return rows + sorted(limits, key=lambda row: row.limits == LOCKED)


def _six_axes(joint: Joint) -> Parts:
    x, y, z, about_x, about_y, about_z = six_freedoms(joint) or ()
    pinned = x.limits == y.limits == z.limits == LOCKED
    slides = [(FREE if pinned else slide, SLIDE, axis) for axis, slide in enumerate((x, y, z))]
    # With one swing held, the other is a plain angle, which can go round and round.
    turns = {
        (True, True): [(HELD, TILT, X), (HELD, TILT, Y), (about_z, TWIST, Z)],
        (False, True): [(about_x, STEER, X), (HELD, TILT, X), (about_z, ROLL, X)],
        (True, False): [(HELD, TILT, Y), (about_y, STEER, Y), (about_z, ROLL, Y)],
        (False, False): [(about_x, BEND, X), (about_y, BEND, Y), (about_z, TWIST, Z)],
    }[about_x.limits == LOCKED, about_y.limits == LOCKED]
    return Parts(pinned, _rows(*slides, *turns))


def _ball(joint: BallJoint) -> Parts:
    rows = []
    for row in _drives(joint, (TURN, X, 3), UNLIMITED):
        if row.role == SPRING:
            row = row._replace(speed=0.0)
        rows += [row._replace(axis=axis, freedom=3 + axis, rest=0.0) for axis in (X, Y, Z)]
    guide = [joint.target] if rows else []
    if joint.twist_limits:
        rows.append(Row(LIMIT, TWIST, Z, 5, joint.twist_limits))
    if isinstance(cone := joint.swing_limit, Track):
        limits = Track(cone.times, tuple((-math.pi, angle) for angle in cone.values))
        rows.append(Row(LIMIT, SWING, Z, 3, limits))
    elif cone is not None:
        aligned = [Row(LIMIT, TILT, axis, 3, LOCKED) for axis in (X, Y)]
        rows += [Row(LIMIT, SWING, Z, 3, (-math.inf, cone))] if cone else aligned
    return Parts(True, rows, guide)


def _distance(joint: DistanceJoint) -> Parts:
    """A rod of no length has no direction."""
    return Parts(True, ()) if joint.limits == LOCKED else Parts(False, _rows((joint, DISTANCE, Z)))


def _pulley(joint: PulleyJoint) -> Parts:
    return Parts(False, _rows((joint, ROPE, Z)), (joint.ratio, joint.pulley_a, joint.pulley_b))


_PARTS: dict[type, Callable[[Any], Parts]] = {
    BallJoint: _ball,
    DistanceJoint: _distance,
    PulleyJoint: _pulley,
    GearJoint: lambda joint: Parts(False, _rows((HELD, GEAR, Z)), [joint.ratio]),
    RackJoint: lambda joint: Parts(False, _rows((HELD, RACK, Z)), [joint.ratio]),
}


def parts_of(joint: Joint) -> Parts:
    return _PARTS.get(type(joint), _six_axes)(joint)
