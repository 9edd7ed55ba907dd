"""Rigid bodies."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ..errors import KilnError
from .materials import Material
from .shapes import Plane, Shape, deforms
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
    number,
    one_of,
    optional,
    positive,
    quaternion,
    samples,
    text,
    tuple_of,
    vector,
)

BODY_TYPES = ("dynamic", "animated", "fixed")
DEFAULT_LAYER = "Default"


def _inertia_tensor(value: Any) -> tuple[Vec3, Vec3, Vec3]:
    rows = tuple_of(vector, 3)(value)
    tensor = np.array(rows)
    if abs(tensor - tensor.T).max() > 1e-6 * abs(tensor).max():
        raise KilnError("must be symmetric")
    if np.linalg.eigvalsh(tensor)[0] <= 0:
        raise KilnError("must be greater than zero about every axis")
    return rows


@dataclass(frozen=True, eq=False)
class Body(Checked):
    """A dynamic body is simulated, an animated one follows its pose, and a fixed one stays put.

    A body starts at its pose's value on the first frame. After that, a Track of the pose counts
    only while the body is animated. One that turns dynamic keeps the velocity that it had.
    """

    id: str = checked(text)
    shape: Shape = checked(instance(Shape))
    _: KW_ONLY
    type: str | Track = checked(keyable(one_of(BODY_TYPES)), "dynamic")
    position: Vec3 | Track = checked(keyable(vector), ZERO)
    rotation: Quat | Track = checked(keyable(quaternion), UNTURNED)
    material: Material = checked(instance(Material), Material())

    # Each of these three is computed from the shape and its density unless it is given.
    mass: float | None = checked(optional(positive), None)
    center_of_mass: Vec3 | None = checked(optional(vector), None)  # in the body's axes
    inertia: tuple[Vec3, Vec3, Vec3] | None = checked(optional(_inertia_tensor), None)  # about it

    # In world axes. They are added to the body's motion when it first becomes dynamic.
    velocity: Vec3 = checked(vector, ZERO)
    spin: Vec3 = checked(vector, ZERO)  # rad/s

    # Speed falls as exp(-damping × time).
    linear_damping: float | Track = checked(keyable(between(0)), 0.0)
    angular_damping: float | Track = checked(keyable(between(0)), 0.0)
    gravity_scale: float | Track = checked(keyable(number), 1.0)

    # Along and about the world's axes.
    lock_position: tuple[bool, bool, bool] = checked(tuple_of(flag, 3), (False, False, False))
    lock_rotation: tuple[bool, bool, bool] = checked(tuple_of(flag, 3), (False, False, False))
    start_asleep: bool = checked(flag, False)  # until something that moves touches it
    watertight: bool = checked(flag, False)  # it keeps water out of its whole convex hull

    # Two bodies collide if each is on a layer that is in the other's mask. None masks nothing out.
    layers: tuple[str, ...] = checked(tuple_of(text), (DEFAULT_LAYER,))
    mask: tuple[str, ...] | None = checked(optional(tuple_of(text)), None)
    ignores: tuple[str, ...] = checked(tuple_of(text), ())  # bodies that it never collides with
    # Bodies of one group, such as a ragdoll's limbs, that overlap when one of them turns dynamic
    # ignore each other until they part.
    group: str | None = checked(optional(text), None)

    @property
    def ever_dynamic(self) -> bool:
        return "dynamic" in samples(self.type)

    def _subject(self) -> str:
        return f'Body "{self.id}"'

    def _check_together(self) -> None:
        if isinstance(self.shape, Plane) and self.type != "fixed":
            raise KilnError("an endless plane cannot move; make the body fixed")
        if self.ever_dynamic and deforms(self.shape):
            raise KilnError("a mesh that deforms cannot be dynamic; make the body animated")
