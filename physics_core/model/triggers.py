"""Volumes that notice bodies, and bodies that wait for something to happen."""

from dataclasses import KW_ONLY, dataclass

from ..errors import KilnError
from .shapes import Mesh, Shape, children_of
from .values import (
    UNTURNED,
    ZERO,
    Checked,
    Quat,
    Track,
    Vec3,
    between,
    checked,
    flag,
    instance,
    keyable,
    optional,
    quaternion,
    text,
    tuple_of,
    vector,
)


@dataclass(frozen=True, eq=False)
class Fixture(Checked):
    """The base of forces and triggers: something with a place, which may ride on a body."""

    id: str = checked(text)
    _: KW_ONLY
    body: str | None = checked(optional(text), None)  # None: the world
    # In that body's axes.
    position: Vec3 | Track = checked(keyable(vector), ZERO)
    rotation: Quat | Track = checked(keyable(quaternion), UNTURNED)
    enabled: bool | Track = checked(keyable(flag), True)
    # It heeds only bodies on these layers. None masks nothing out.
    mask: tuple[str, ...] | None = checked(optional(tuple_of(text)), None)


@dataclass(frozen=True, eq=False)
class Trigger(Fixture):
    """Reports the dynamic and animated bodies that touch its shape. The first one fires it."""

    shape: Shape = checked(instance(Shape))

    def _subject(self) -> str:
        return f'Trigger "{self.id}"'

    def _check_together(self) -> None:
        if any(isinstance(part, Mesh) for part, _, _ in children_of(self.shape)):
            raise KilnError("a mesh has no inside; use a hull, or a compound of hulls")


@dataclass(frozen=True, eq=False)
class Release(Checked):
    """Keeps dynamic bodies animated, or still if their poses have no keys, and frees them together.

    That is when one of them is hit, whose momentum it then takes, or after a trigger has fired.
    """

    id: str = checked(text)
    bodies: tuple[str, ...] = checked(tuple_of(text))
    _: KW_ONLY
    on_hit: bool = checked(flag, True)
    # Less than either of these is no hit.
    min_speed: float | Track = checked(keyable(between(0)), 0.0)
    min_impulse: float | Track = checked(keyable(between(0)), 0.0)
    trigger: str | None = checked(optional(text), None)
    delay: float = checked(between(0), 0.0)  # seconds after the trigger fires

    def _subject(self) -> str:
        return f'Release "{self.id}"'

    def _check_together(self) -> None:
        if not self.on_hit and self.trigger is None:
            raise KilnError("nothing would ever free its bodies; pick a trigger, or allow a hit")
