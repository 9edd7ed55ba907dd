"""A joint's settings, on an object or a bone, as a Joint. Keyed and driven ones become Tracks."""

import math
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np
from mathutils import Euler

from ...physics_core import model
from ...physics_core.errors import KilnError, naming
from ...physics_core.model import Freedom, Joint, Motor, Pose, Spring
from ...physics_core.model.values import samples as samples_of
from ..properties.freedoms import SLIDE, STEERING, SUSPENSION, TURN, Way
from ..properties.joints import WAYS_OF
from .tracks import Samples
from .transforms import typed


class JointReader:
    """Reads one `kiln.joint`. Without `samples`, every value is the current frame's.

    One on a bone needs its data `path`, which Blender cannot tell.
    """

    def __init__(
        self,
        settings: Any,
        unit: float,
        mirrored: bool = False,
        samples: Samples | None = None,
        path: str = "",
    ) -> None:
        self.settings, self._unit, self._mirrored = settings, unit, mirrored
        self._samples = samples
        self._keyed = samples.settings.get(settings.id_data, {}) if samples else {}
        self._prefix = f"{path or settings.path_from_id()}." if self._keyed else ""

    def joint(
        self, id: str, ends: tuple[str | None, str], frames: tuple[Pose, Pose], **given: Any
    ) -> Joint:
        """`given` is for rods, ropes and pulleys: the arguments of `tie` or `pulley`."""
        settings = self.settings
        kind, own_fields = JOINT_KINDS[settings.type]
        with naming(f'Joint "{id}"'):
            fields = own_fields(self, **given) | {
                "collide": settings.collide,
                "enabled": self._value(bool, "enabled"),
                "grab": settings.grab,
                "break_force": self._optional("break_force"),
                "break_torque": self._optional("break_torque"),
            }
        return kind(id, *ends, frame_a=frames[0], frame_b=frames[1], **fields)

    def freedom(self, way: Way) -> Freedom:
        with naming(way.label):
            return Freedom(**self.parts(way))

    def parts(self, way: Way) -> dict[str, Any]:
        """The fields of a Freedom."""
        group, scale = getattr(self.settings, way.name), self._scale(way)
        return {
            "limits": self._limits(way),
            "friction": self._number(f"{way.name}.friction"),
            "spring": self._spring(way, scale) if group.use_spring else None,
            "motor": self._motor(way, scale, group.motor_mode) if group.use_motor else None,
        }

    def ball(self) -> dict[str, Any]:
        settings, cone = self.settings, lambda angle: min(typed(angle), math.pi)
        signs = (1, -1, 1, -1) if self._mirrored else (1, 1, 1, 1)
        return {
            "swing_limit": self._value(cone, "swing_limit") if settings.use_swing_limit else None,
            "twist_limits": self._limits(TURN),
            "friction": self._number("turn.friction"),
            "spring": self._spring(TURN, 1.0, 0.0) if settings.turn.use_spring else None,
            "motor": self._motor(TURN, 1.0, "SPEED") if settings.turn.use_motor else None,
            "target": self._value(
                lambda turn: tuple(np.multiply(Euler(turn).to_quaternion(), signs).tolist()),
                "target_rotation",
            ),
        }

    def tie(self, length: float) -> dict[str, Any]:
        """`length` is the one that it starts with, in meters."""
        tie = self.settings.acts_as
        if tie == "CUSTOM":
            return self.parts(SLIDE)

        def of_length(convert: Callable[[float], Any]) -> Any:
            if not self.settings.use_length:
                return convert(length)
            return self._value(lambda typed_in: convert(typed(typed_in) * self._unit), "length")

        if tie == "SPRING":
            return {"spring": self._spring(SLIDE, self._unit, of_length(float))}
        return {"limits": of_length(lambda most: (most if tie == "ROD" else 0.0, most))}

    def pulley(self, sides: list[float], **wheels: Any) -> dict[str, Any]:
        """`sides` are the rope's lengths from each end to its wheel, at the start."""
        ratio = self._number("pulley_ratio")
        return self.tie(sides[0] + samples_of(ratio)[0] * sides[1]) | wheels | {"ratio": ratio}

    def gear(self) -> dict[str, Any]:
        return {"ratio": self._number("ratio")}

    def rack(self) -> dict[str, Any]:
        radius = self._number("radius", self._unit * self._scale(TURN))
        if 0 in samples_of(radius):
            raise KilnError("radius is zero; give it that of the pinion, or switch the joint off")
        return {"ratio": radius}

    def six_axis(self) -> dict[str, Any]:
        freedoms = [self.freedom(way) for way in WAYS_OF["SIX_AXIS"]]
        return {"slides": freedoms[:3], "turns": freedoms[3:]}

    def _scale(self, way: Way) -> float:
        """A mirrored joint's frame has its Y flipped, so that it is still right-handed."""
        flipped = self._mirrored and (way.axis == 1) != way.turns
        return (1.0 if way.turns else self._unit) * (-1 if flipped else 1)

    def _value(self, convert: Callable[..., Any], *names: str) -> Any:
        """What `convert` makes of the named settings: on every frame, if any is animated."""
        now = [attrgetter(name)(self.settings) for name in names]
        columns = [self._keyed.get(self._prefix + name) for name in names]
        if not (self._samples and any(columns)):
            return convert(*now)
        count = len(self._samples.frames)
        filled = [column or [value] * count for column, value in zip(columns, now, strict=True)]
        return self._samples.track(list(map(convert, *filled)))

    def _number(self, name: str, scale: float = 1.0) -> Any:
        return self._value(lambda value: typed(value) * scale + 0.0, name)

    def _optional(self, name: str) -> Any:
        group, dot, last = name.rpartition(".")
        return self._number(name) if attrgetter(f"{group}{dot}use_{last}")(self.settings) else None

    def _limits(self, way: Way) -> Any:
        switch, *ends = way.limits
        scale = self._scale(way)

        def ordered(low: float, high: float) -> tuple[float, ...]:
            if low > high:
                shown = (f"{math.degrees(x):g}°" if way.turns else f"{x:g}" for x in (low, high))
                raise KilnError("its limits run from {} down to {}; swap them".format(*shown))
            return tuple(sorted(typed(end) * scale + 0.0 for end in (low, high)))

        return self._value(ordered, *ends) if getattr(self.settings, switch) else None

    def _spring(self, way: Way, scale: float, rest: Any = None) -> Spring:
        name, mode = way.name, getattr(self.settings, way.name).spring_mode
        if mode == "FREQUENCY":
            stiffness = self._value(lambda hz: (math.tau * typed(hz)) ** 2, f"{name}.frequency")
            damping = self._value(
                lambda hz, ratio: 2 * typed(ratio) * math.tau * typed(hz),
                f"{name}.frequency",
                f"{name}.damping_ratio",
            )
        else:
            stiffness, damping = self._number(f"{name}.stiffness"), self._number(f"{name}.damping")
        return Spring(
            stiffness=stiffness,
            damping=damping,
            rest=self._number(f"{name}.rest", scale) if rest is None else rest,
            speed=self._number(f"{name}.spring_speed", scale),
            max_force=self._optional(f"{name}.spring_max_force"),
            per_mass=mode != "STIFFNESS",
        )

    def _motor(self, way: Way, scale: float, mode: str) -> Motor:
        name, limit = way.name, self._optional(f"{way.name}.max_force")
        if mode == "SPEED":
            return Motor(speed=self._number(f"{name}.speed", scale), max_force=limit)
        top = self._value(lambda speed: abs(typed(speed) * scale), f"{name}.speed")
        return Motor(speed=top, target=self._number(f"{name}.target", scale), max_force=limit)


def _freedoms(**ways: Way) -> Callable[[JointReader], dict[str, Any]]:
    return lambda reader: {field: reader.freedom(way) for field, way in ways.items()}


# For each type: its class, and the reader of its own fields.
JOINT_KINDS: dict[str, tuple[type[Joint], Callable[..., dict[str, Any]]]] = {
    "BALL": (model.BallJoint, JointReader.ball),
    "FIXED": (model.FixedJoint, _freedoms()),
    "HINGE": (model.HingeJoint, lambda reader: reader.parts(TURN)),
    "PRISMATIC": (model.PrismaticJoint, lambda reader: reader.parts(SLIDE)),
    "DISTANCE": (model.DistanceJoint, JointReader.tie),
    "PLANAR": (model.PlanarJoint, _freedoms(**{way.name: way for way in WAYS_OF["PLANAR"]})),
    "WHEEL": (model.WheelJoint, _freedoms(suspension=SUSPENSION, steering=STEERING, drive=TURN)),
    "PULLEY": (model.PulleyJoint, JointReader.pulley),
    "GEAR": (model.GearJoint, JointReader.gear),
    "RACK": (model.RackJoint, JointReader.rack),
    "SIX_AXIS": (model.SixAxisJoint, JointReader.six_axis),
}
