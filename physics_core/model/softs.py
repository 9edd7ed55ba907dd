"""Things that bend and stretch. Their points are in the world, as they start and as they rest."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from ..errors import KilnError
from .bodies import DEFAULT_LAYER, Body
from .materials import Material
from .values import (
    UNTURNED,
    ZERO,
    Checked,
    Quat,
    Track,
    Vec3,
    array,
    between,
    checked,
    flag,
    instance,
    integer,
    keyable,
    number,
    optional,
    points,
    positive,
    quaternion,
    samples,
    text,
    tuple_of,
    vector,
)

MAX_PARTICLES = 500_000  # the points of all soft things in a scene
MAX_RESOLUTION = 48
# In a Clip, a rope's id and this name a point beside each of its own, which shows its twist.
SIDE = "/#side"


@dataclass(frozen=True, eq=False)
class Tie(Checked):
    """Holds some points where they start: on a body, or else in a frame that may be keyed."""

    indices: np.ndarray = checked(array(np.int32))
    _: KW_ONLY
    body: str | None = checked(optional(text), None)
    position: Vec3 | Track = checked(keyable(vector), ZERO)
    rotation: Quat | Track = checked(keyable(quaternion), UNTURNED)
    # Where each point is to be, in the axes of that body or frame, if not where it starts.
    places: np.ndarray | Track | None = checked(optional(keyable(points)), None)
    # One holds a point fast. With less, it is drawn to its place by a spring.
    weights: np.ndarray | None = checked(optional(array(np.float64)), None)
    clamped: bool = checked(flag, False)  # a rope cannot turn or twist in it

    def _check_together(self) -> None:
        for name in "places", "weights":
            given = getattr(self, name)
            if given is not None and any(len(v) != len(self.indices) for v in samples(given)):
                raise KilnError(f"it needs as many {name} as indices")
        if self.weights is not None and not 0 <= self.weights.min() <= self.weights.max() <= 1:
            raise KilnError("its weights must be between 0 and 1")
        if self.body is not None and (self.position, self.rotation) != (ZERO, UNTURNED):
            raise KilnError("it has both a body and a frame of its own; give it one of them")


@dataclass(frozen=True, eq=False)
class Soft(Checked):
    """The base of all soft things."""

    id: str = checked(text)
    points: np.ndarray = checked(points)
    _: KW_ONLY
    ties: tuple[Tie, ...] = checked(tuple_of(instance(Tie)), ())
    material: Material = checked(instance(Material), Material())
    thickness: float = checked(positive, 0.005)  # with which it collides; a rope's diameter
    self_collision: bool = checked(flag, True)
    # The share of a sudden stress that fades while the strain is held. It deadens vibration.
    damping: float = checked(between(0, 0.9), 0.4)
    linear_damping: float = checked(between(0), 0.0)  # speed falls as exp(-damping × time)
    air_drag: float = checked(between(0), 1.0)  # the coefficient, in wind or still air
    turbulence: float = checked(between(0, 2), 0.3)  # eddies, as a share of the wind's speed
    gravity_scale: float = checked(number, 1.0)
    velocity: Vec3 = checked(vector, ZERO)
    layers: tuple[str, ...] = checked(tuple_of(text), (DEFAULT_LAYER,))
    mask: tuple[str, ...] | None = checked(optional(tuple_of(text)), None)

    def _subject(self) -> str:
        noun = "Soft body" if isinstance(self, SoftBody) else type(self).__name__
        return f'{noun} "{self.id}"'

    def _check_together(self) -> None:
        if len(self.points) > MAX_PARTICLES:
            raise KilnError(
                f"it has {len(self.points):,} points, and the limit is {MAX_PARTICLES:,}; use fewer"
            )
        named = [getattr(self, name, None) for name in ("edges", "triangles")]
        for indices in *named, *(tie.indices for tie in self.ties):
            if indices is not None and not 0 <= indices.min() <= indices.max() < len(self.points):
                raise KilnError(f"it names a point that is not among its {len(self.points):,}")


@dataclass(frozen=True, eq=False)
class Network(Soft):
    """Equal masses, joined by equal springs."""

    edges: np.ndarray = checked(array(np.int32, 2))
    _: KW_ONLY
    mass: float = checked(positive, 1.0)  # of all its points
    stiffness: float = checked(positive, 1000.0)  # N/m, of each spring


@dataclass(frozen=True, eq=False, kw_only=True)
class Rope(Soft):
    """Round strands. Fibers slide over each other, so a rope bends more easily than a rod."""

    thickness: float = checked(positive, 0.02)
    counts: np.ndarray | None = checked(optional(array(np.int32)), None)  # each strand's points
    stretch_modulus: float = checked(positive, 5e9)  # Pa
    bend_modulus: float = checked(between(0), 5e5)
    twist_modulus: float = checked(between(0), 2e6)
    keeps_shape: bool = checked(flag, False)  # it rests as it starts, and not straight

    def _check_together(self) -> None:
        super()._check_together()
        counts = [len(self.points)] if self.counts is None else self.counts.tolist()
        if min(counts) < 1 or sum(counts) != len(self.points):
            raise KilnError(f"its strands' counts must add up to its {len(self.points):,} points")


@dataclass(frozen=True, eq=False)
class Cloth(Soft):
    triangles: np.ndarray = checked(array(np.int32, 3))
    _: KW_ONLY
    area_density: float = checked(positive, 0.2)  # kg/m²
    stretch: float = checked(positive, 5000.0)  # N/m: the pull on a meter's width, over strain
    compression: float = checked(between(0), 20.0)  # the same for a push, which wrinkles relieve
    bend: float = checked(between(0), 2e-5)  # N·m: the moment on a meter's width, over curvature
    strength: float | None = checked(optional(positive), None)  # N/m: the pull that tears it
    keeps_shape: bool = checked(flag, True)  # it rests as it starts, and not flat


def _resolution(value: int) -> int:
    if not 1 <= (value := integer(value)) <= MAX_RESOLUTION:
        raise KilnError(f"is {value:,}; make it between 1 and {MAX_RESOLUTION}")
    return value


@dataclass(frozen=True, eq=False)
class SoftBody(Soft):
    """The solid inside a mesh, which rides in a cage of box-shaped cells."""

    triangles: np.ndarray = checked(array(np.int32, 3))
    _: KW_ONLY
    self_collision: bool = checked(flag, False)
    youngs_modulus: float = checked(positive, 1e5)  # Pa
    poissons_ratio: float = checked(between(0, 0.49), 0.4)
    yield_stress: float | None = checked(optional(positive), None)  # Pa; past it, dents last
    resolution: int = checked(_resolution, 8)  # cells along each side, were it a cube
    axes: Quat = checked(quaternion, UNTURNED)  # of the cage


def check_softs(softs: tuple[Soft, ...], bodies: tuple[Body, ...]) -> None:
    if not softs:
        return
    known, seen = {None, *(body.id for body in bodies)}, set()
    for soft in softs:
        if soft.id in known or soft.id in seen:
            raise KilnError(f'two things are called "{soft.id}"; give each its own id')
        seen.add(soft.id)
        for name in {tie.body for tie in soft.ties} - known:
            raise KilnError(f'"{soft.id}" is tied to "{name}", which is not a body')
    if (count := sum(len(soft.points) for soft in softs)) > MAX_PARTICLES:
        raise KilnError(
            f"its soft things have {count:,} points, and the limit is {MAX_PARTICLES:,}; "
            f'make "{max(softs, key=lambda soft: len(soft.points)).id}" coarser'
        )
