"""What can act on one way in which a joint moves.

Along a length, values are in meters and newtons. About an axis, they are in radians and
newton-meters, and "force" means torque.
"""

from dataclasses import dataclass

from .values import (
    Checked,
    Track,
    between,
    checked,
    flag,
    instance,
    interval,
    keyable,
    number,
    optional,
)

LOCKED = (0.0, 0.0)


@dataclass(frozen=True, kw_only=True)
class Spring(Checked):
    """Pushes with stiffness × (rest − value) + damping × (speed − rate), up to `max_force`."""

    stiffness: float | Track = checked(keyable(between(0)), 0.0)
    damping: float | Track = checked(keyable(between(0)), 0.0)
    rest: float | Track = checked(keyable(number), 0.0)
    speed: float | Track = checked(keyable(number), 0.0)
    max_force: float | Track | None = checked(optional(keyable(between(0))), None)
    # Multiplies both constants by the mass that the spring moves, so that its period is
    # 2π ÷ √stiffness whatever that mass is.
    per_mass: bool = checked(flag, False)


@dataclass(frozen=True, kw_only=True)
class Motor(Checked):
    """Keeps up `speed`. With a `target` it goes there instead, at no more than that speed."""

    speed: float | Track = checked(keyable(number), 0.0)
    target: float | Track | None = checked(optional(keyable(number)), None)
    max_force: float | Track | None = checked(optional(keyable(between(0))), None)


@dataclass(frozen=True, kw_only=True)
class Freedom(Checked):
    """One slide or turn. Equal limits lock it, and limits of a turn may pass ±π."""

    limits: tuple[float, float] | Track | None = checked(optional(keyable(interval)), None)
    friction: float | Track = checked(keyable(between(0)), 0.0)  # the force that it takes to move
    spring: Spring | None = checked(optional(instance(Spring)), None)
    motor: Motor | None = checked(optional(instance(Motor)), None)

    @property
    def locked(self) -> bool:
        """At one place, for the whole time."""
        return isinstance(self.limits, tuple) and self.limits[0] == self.limits[1]


FREE, HELD = Freedom(), Freedom(limits=LOCKED)
