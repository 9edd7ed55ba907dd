"""Forces. Each has a place and axes of its own, in which its vectors are given."""

from dataclasses import dataclass

from ..errors import KilnError
from .triggers import Fixture
from .values import (
    ZERO,
    Checked,
    Track,
    Vec3,
    between,
    checked,
    flag,
    instance,
    keyable,
    number,
    one_of,
    optional,
    positive,
    text,
    vector,
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Force(Fixture):
    """The base of all forces. A blow is struck when it starts, and the rest go on acting."""

    time: float | None = checked(optional(between(0)), None)  # it starts no sooner
    trigger: str | None = checked(optional(text), None)  # it waits for this to fire
    delay: float = checked(between(0), 0.0)  # and then for this many seconds

    def _subject(self) -> str:
        return f'Force "{self.id}"'


@dataclass(frozen=True, eq=False, kw_only=True)
class BodyForce(Force):
    """The base of those that act on the body that carries them."""

    # If not, it moves with the body but `rotation` is in the world's axes.
    turns: bool = checked(flag, True)
    centered: bool = checked(flag, False)  # it acts on the center of mass, and not at `position`

    def _check_together(self) -> None:
        if self.body is None:
            raise KilnError("it has no body to act on; pick one")


@dataclass(frozen=True, eq=False, kw_only=True)
class Push(BodyForce):
    force: Vec3 | Track = checked(keyable(vector), ZERO)  # N
    torque: Vec3 | Track = checked(keyable(vector), ZERO)  # N·m


@dataclass(frozen=True, eq=False, kw_only=True)
class Impulse(BodyForce):
    """One blow."""

    impulse: Vec3 | Track = checked(keyable(vector), ZERO)  # N·s
    angular_impulse: Vec3 | Track = checked(keyable(vector), ZERO)  # N·m·s


@dataclass(frozen=True, eq=False, kw_only=True)
class Conveyor(BodyForce):
    """The body's surface slides along itself, and carries what it touches by friction."""

    velocity: Vec3 | Track = checked(keyable(vector), (1.0, 0.0, 0.0))


@dataclass(frozen=True, eq=False, kw_only=True)
class Explosion(Force):
    """One blow on every surface that it can see. It falls with the square of the distance."""

    blast: float | Track = checked(keyable(number), 1000.0)  # N·s on each m², at 1 m
    radius: float | Track = checked(keyable(positive), 10.0)  # it fades out over the last quarter
    blocked: bool = checked(flag, True)  # whether bodies shelter those behind them


@dataclass(frozen=True, eq=False, kw_only=True)
class Shot(Force):
    """One blow on the first body along its Z. It passes out of any that it starts in."""

    impulse: float | Track = checked(keyable(number), 10.0)  # N·s: a bullet's mass × its speed
    range: float | Track = checked(keyable(positive), 1000.0)


@dataclass(frozen=True, eq=False, kw_only=True)
class Wind(Force):
    """Air, which drags with ½ × density × drag × exposed area × speed²."""

    velocity: Vec3 | Track = checked(keyable(vector), ZERO)
    density: float | Track = checked(keyable(between(0)), 1.2)  # kg/m³
    drag: float | Track = checked(keyable(between(0)), 1.0)  # the coefficient
    reach: float | Track | None = checked(optional(keyable(positive)), None)  # None: everywhere


@dataclass(frozen=True, eq=False, kw_only=True)
class Attractor(Force):
    """Pulls centers of mass with strength ÷ distance^falloff. A negative strength repels."""

    strength: float | Track = checked(keyable(number), 10.0)  # at 1 m
    per_mass: bool = checked(flag, True)  # the strength is in m/s², or else in N
    falloff: float | Track = checked(keyable(between(0, 10)), 0.0)
    core: float | Track = checked(keyable(positive), 0.1)  # within it, the pull fades to nothing
    reach: float | Track | None = checked(optional(keyable(positive)), None)  # None: everywhere


@dataclass(frozen=True, kw_only=True)
class Falloff(Checked):
    """1 up to `start`, then (1 + (x − start) ÷ scale)^−power, and 0 past `end`."""

    power: float | Track = checked(keyable(between(0)), 0.0)
    start: float | Track = checked(keyable(between(0)), 0.0)
    end: float | Track | None = checked(optional(keyable(between(0))), None)
    scale: float = checked(positive, 1.0)


@dataclass(frozen=True, eq=False, kw_only=True)
class Field(Force):
    """Blender's Force or Wind field: falloff × (strength × direction − flow × velocity)."""

    strength: float | Track = checked(keyable(number), 0.0)  # N
    flow: float | Track = checked(keyable(number), 0.0)  # N·s/m
    radial: bool = checked(flag, True)  # away from its source, or else along Z
    source: str = checked(one_of(("point", "line", "plane")), "point")  # the Z axis; the XY plane
    inverse_square: bool = checked(flag, False)  # the strength is at 1 m
    side: str = checked(one_of(("both", "positive", "negative")), "both")  # of the XY plane
    # A sphere's `along` is by distance from the source. Otherwise it is by distance along Z, and
    # `across` is by distance from that axis (tube) or angle from it (cone).
    spread: str = checked(one_of(("sphere", "tube", "cone")), "sphere")
    along: Falloff = checked(instance(Falloff), Falloff())
    across: Falloff = checked(instance(Falloff), Falloff())
