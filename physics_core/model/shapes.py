"""Collision shapes, in their body's axes and with any scale already applied.

Primitives are centred on the origin, and the round ones lie along Z. To move or turn one, make it
the Child of a Compound. Bodies may share a shape, and its data is then prepared only once.
"""

from dataclasses import dataclass

import numpy as np

from ..errors import KilnError
from .materials import Material
from .values import (
    Checked,
    Pose,
    Track,
    Vec3,
    array,
    between,
    checked,
    flag,
    instance,
    keyable,
    optional,
    points,
    positive,
    samples,
    tuple_of,
)


@dataclass(frozen=True, eq=False)
class Shape(Checked):
    """The base of all shapes."""


@dataclass(frozen=True)
class Sphere(Shape):
    radius: float = checked(positive)


@dataclass(frozen=True)
class Capsule(Shape):
    radius: float = checked(positive)
    height: float = checked(between(0))  # between the centres of its two caps


@dataclass(frozen=True)
class Cylinder(Shape):
    radius: float = checked(positive)
    height: float = checked(positive)


@dataclass(frozen=True)
class Box(Shape):
    size: Vec3 = checked(tuple_of(positive, 3))  # whole edges


@dataclass(frozen=True)
class Plane(Shape):
    """Everything below z = 0, without end. Only a fixed body can have it."""


@dataclass(frozen=True, eq=False)
class Hull(Shape):
    """The convex hull of some points."""

    points: np.ndarray = checked(points)


@dataclass(frozen=True, eq=False)
class Mesh(Shape):
    """Triangles, whose fronts are counter-clockwise. With a Track of vertices, it deforms."""

    vertices: np.ndarray | Track = checked(keyable(points))
    triangles: np.ndarray = checked(array(np.int32, 3))
    materials: tuple[Material, ...] = checked(tuple_of(instance(Material)), ())
    # For each triangle, an index into `materials`, or -1 for the body's own.
    triangle_materials: np.ndarray | None = checked(optional(array(np.int32)), None)
    two_sided: bool = checked(flag, True)  # if not, bodies pass through from behind
    thickness: float = checked(between(0), 0.0)  # half of it on each side

    def _check_together(self) -> None:
        counts = {len(vertices) for vertices in samples(self.vertices)}
        if len(counts) > 1:
            raise KilnError("its number of vertices changes over time; keep it the same")
        if self.triangles.min() < 0 or self.triangles.max() >= min(counts):
            raise KilnError(f"a triangle names a vertex that is not among its {min(counts)}")
        if (indices := self.triangle_materials) is not None:
            if len(indices) != len(self.triangles):
                raise KilnError("it needs one triangle material for each triangle")
            if indices.min() < -1 or indices.max() >= len(self.materials):
                raise KilnError("a triangle names a material that the mesh does not have")


@dataclass(frozen=True)
class Child(Checked):
    """One part of a Compound."""

    shape: Shape = checked(instance(Shape))
    pose: Pose = checked(instance(Pose), Pose())
    material: Material | None = checked(optional(instance(Material)), None)  # None: the body's

    def _check_together(self) -> None:
        if isinstance(self.shape, Compound | Plane):
            raise KilnError(f"a {type(self.shape).__name__} cannot be part of a Compound")


@dataclass(frozen=True)
class Compound(Shape):
    children: tuple[Child, ...] = checked(tuple_of(instance(Child)))

    def _check_together(self) -> None:
        if not self.children:
            raise KilnError("it is empty; give it at least one child shape")


def children_of(shape: Shape) -> tuple[tuple[Shape, Pose, Material | None], ...]:
    """Any shape as a list of simple ones, each with its pose and its own material, if any."""
    if isinstance(shape, Compound):
        return tuple((child.shape, child.pose, child.material) for child in shape.children)
    return ((shape, _CENTERED, None),)


def deforms(shape: Shape) -> bool:
    parts = (part for part, _, _ in children_of(shape))
    return any(isinstance(part, Mesh) and isinstance(part.vertices, Track) for part in parts)


_CENTERED = Pose()
