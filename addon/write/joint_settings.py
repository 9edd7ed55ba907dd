"""A Joint's values as the settings of an object or a bone."""

import math
from collections.abc import Callable
from operator import itemgetter
from typing import Any

from mathutils import Euler, Quaternion

from ...physics_core.model import Freedom, Joint, Motor, Spring, Track
from ...physics_core.model.values import mapped, samples
from ..properties.freedoms import TURN, Way
from ..properties.joints import WAYS_OF
from ..read.joint_settings import JOINT_KINDS

# Sets a struct's named property to what a function makes of a value, and keys it for a Track.
Setter = Callable[[Any, str, Any, Callable[[Any], Any]], None]


def write_settings(settings: Any, joint: Joint, unit: float, put: Setter) -> None:
    """All but the joint's bodies and places. `settings` must be as new."""
    settings.type = next(name for name, row in JOINT_KINDS.items() if row[0] is type(joint))
    settings.collide, settings.grab = joint.collide, joint.grab
    put(settings, "enabled", joint.enabled, bool)
    writer = _Writer(settings, unit, put)
    writer.optional(settings, "break_force", joint.break_force)
    writer.optional(settings, "break_torque", joint.break_torque)
    _OWN_FIELDS[settings.type](writer, joint)


class _Writer:
    def __init__(self, settings: Any, unit: float, put: Setter) -> None:
        self._settings, self._unit, self._put = settings, unit, put

    def number(self, name: str, value: Any, struct: Any = None, unit: float = 1.0) -> None:
        self._put(struct or self._settings, name, value, lambda number: number / unit)

    def optional(self, struct: Any, name: str, value: Any) -> None:
        if value is not None:
            setattr(struct, f"use_{name}", True)
            self.number(name, value, struct)

    def freedoms(self, *freedoms: Freedom) -> None:
        for way, freedom in zip(WAYS_OF[self._settings.type], freedoms, strict=True):
            self._limits(way, freedom.limits)
            self._drives(way, freedom)

    def ball(self, joint: Any) -> None:
        self.optional(self._settings, "swing_limit", joint.swing_limit)
        self._limits(TURN, joint.twist_limits)
        self._drives(TURN, joint)
        angles = [Euler()]

        def nearest(turn: Any) -> tuple:
            angles.append(Quaternion(turn).to_euler("XYZ", angles[-1]))
            return angles[-1][:]

        self._put(self._settings, "target_rotation", joint.target, nearest)

    def tie(self, joint: Any) -> None:
        settings, ranges = self._settings, samples(joint.limits)
        plain = joint.limits and not (joint.friction or joint.spring or joint.motor)
        rod = plain and all(low == high for low, high in ranges)
        if rod or (plain and not any(low for low, _ in ranges)):
            settings.acts_as, settings.use_length = "ROD" if rod else "ROPE", True
            self._put(settings, "length", joint.limits, lambda ends: ends[1] / self._unit)
        else:
            settings.acts_as = "CUSTOM"
            self.freedoms(joint)

    def pulley(self, joint: Any) -> None:
        self.tie(joint)
        self.number("pulley_ratio", joint.ratio)

    def rack(self, joint: Any) -> None:
        self.number("radius", joint.ratio, unit=self._unit)

    def _limits(self, way: Way, limits: Any) -> None:
        switch, *ends = way.limits
        setattr(self._settings, switch, limits is not None)
        for i, name in enumerate(ends if limits else ()):
            self.number(name, mapped(itemgetter(i), limits), unit=1 if way.turns else self._unit)

    def _drives(self, way: Way, freedom: Any) -> None:
        group, unit = getattr(self._settings, way.name), 1.0 if way.turns else self._unit
        self.number("friction", freedom.friction, group)
        if freedom.spring:
            self._spring(group, freedom.spring, unit)
        if freedom.motor:
            self._motor(group, freedom.motor, unit)

    def _spring(self, group: Any, spring: Spring, unit: float) -> None:
        group.use_spring, stiffness = True, spring.stiffness
        if spring.per_mass and not isinstance(stiffness, Track) and stiffness:
            group.frequency = math.sqrt(stiffness) / math.tau
            self.number("damping_ratio", spring.damping, group, 2 * math.sqrt(stiffness))
        else:
            group.spring_mode = "PER_MASS" if spring.per_mass else "STIFFNESS"
            self.number("stiffness", stiffness, group)
            self.number("damping", spring.damping, group)
        self.number("rest", spring.rest, group, unit)
        self.number("spring_speed", spring.speed, group, unit)
        self.optional(group, "spring_max_force", spring.max_force)

    def _motor(self, group: Any, motor: Motor, unit: float) -> None:
        group.use_motor = True
        self.number("speed", motor.speed, group, unit)
        self.optional(group, "max_force", motor.max_force)
        if motor.target is not None:
            group.motor_mode = "TARGET"
            self.number("target", motor.target, group, unit)


_OWN_FIELDS: dict[str, Callable[[_Writer, Any], None]] = {
    "BALL": _Writer.ball,
    "FIXED": lambda *_: None,
    "HINGE": _Writer.freedoms,
    "PRISMATIC": _Writer.freedoms,
    "DISTANCE": _Writer.tie,
    "PLANAR": lambda writer, joint: writer.freedoms(joint.slide_x, joint.slide_y, joint.turn),
    "WHEEL": lambda writer, joint: writer.freedoms(joint.suspension, joint.steering, joint.drive),
    "PULLEY": _Writer.pulley,
    "GEAR": lambda writer, joint: writer.number("ratio", joint.ratio),
    "RACK": _Writer.rack,
    "SIX_AXIS": lambda writer, joint: writer.freedoms(*joint.slides, *joint.turns),
}
