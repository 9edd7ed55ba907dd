"""What takes the place of a shape or a joint that a target does not have."""

from dataclasses import fields, replace
from functools import cache
from typing import Any

import numpy as np

from ..fitting import Recipe, fit
from ..fitting.hulls import limited_hull
from ..geometry import quaternions
from ..geometry.hull import convex_hull
from ..geometry.solids import volume
from ..geometry.topology import open_edges, weld
from ..model import (
    BallJoint,
    Body,
    Box,
    Capsule,
    Child,
    Compound,
    DistanceJoint,
    Freedom,
    HingeJoint,
    Hull,
    Joint,
    Mesh,
    PlanarJoint,
    Pose,
    PrismaticJoint,
    PulleyJoint,
    Shape,
    SixAxisJoint,
    Sphere,
    Track,
    WheelJoint,
)
from ..model.mobility import moved_masses, six_freedoms
from ..model.poses import inside
from ..model.surfaces import PLANE_REACH, polytope, surface
from ..model.values import samples
from .losses import Note
from .targets import Target

_SLAB = Child(Box((2 * PLANE_REACH, 2 * PLANE_REACH, 1.0)), Pose((0.0, 0.0, -0.5)))


def held_parts(child: Child, dynamic: bool, target: Target, note: Note) -> list[Child]:
    """The child, or parts in its place that the target holds."""
    shape, most = child.shape, target.max_hull_vertices
    if isinstance(shape, Capsule) and not shape.height:
        shape = Sphere(shape.radius)
    if isinstance(shape, Mesh) and (
        not target.holds_kind(Mesh) or (dynamic and not target.moving_meshes)
    ):
        parts = (_inside(child, part) for part in _convex_parts(shape, note))
        return [held for part in parts for held in held_parts(part, dynamic, target, note)]
    if not target.holds_kind(type(shape)):
        if not isinstance(shape, Box):
            note(f"Replaced a {type(shape).__name__.lower()} with a convex hull")
        shape = Hull(surface(shape)[0])
    if isinstance(shape, Hull) and most and len(polytope(shape).vertices) > most:
        note(f"Simplified a convex hull to {most} vertices")
        shape = Hull(limited_hull(polytope(shape).vertices, most))
    return [child if shape is child.shape else replace(child, shape=shape)]


def together(parts: list[Child]) -> Shape:
    """A Compound, unless one bare shape says the same."""
    plain = len(parts) == 1 and parts[0].pose == Pose() and not parts[0].material
    return parts[0].shape if plain else Compound(tuple(parts))


def slab(plane: Pose, note: Note) -> Child:
    note(f"Replaced an endless plane with a slab {2 * PLANE_REACH:g} m across")
    return _inside(Child(_SLAB.shape, plane), _SLAB)


def as_hull(mesh: Mesh) -> Hull | None:
    """If it is closed and convex."""
    vertices, triangles = surface(mesh)
    if open_edges(weld(vertices, triangles, 1e-6 * float(np.ptp(vertices)))[1]).any():
        return None
    hull = convex_hull(vertices)
    full = abs(volume(vertices, triangles)) > (1 - 1e-5) * volume(hull.vertices, hull.triangles)
    return Hull(hull.vertices) if full else None


def _convex_parts(mesh: Mesh, note: Note) -> tuple[Child, ...]:
    if mesh.triangle_materials is not None or mesh.thickness:
        note("Left out a triangle mesh's thickness and the materials of its faces")
    if isinstance(mesh.vertices, Track):
        note("Kept only the first value of a mesh's vertices")
    if hull := as_hull(mesh):
        return (Child(hull),)
    note("Replaced a triangle mesh with convex parts")
    return fit(*surface(mesh), Recipe("parts")).colliders


def _inside(outer: Child, inner: Child) -> Child:
    return Child(inner.shape, inside(outer.pose, inner.pose), outer.material)


def as_six_axis(joint: Joint, note: Note) -> SixAxisJoint | None:
    """The same joint by its slides and turns, if it can be put that way."""
    if not (freedoms := six_freedoms(joint)):
        return None
    plain = [Freedom(**_fields_of(Freedom, freedom)) for freedom in freedoms]
    turns = _ball_turns(joint, note) if isinstance(joint, BallJoint) else tuple(plain[3:])
    return SixAxisJoint(**_fields_of(Joint, joint), slides=tuple(plain[:3]), turns=turns)


def _fields_of(base: type, record: Any) -> dict[str, Any]:
    return {entry.name: getattr(record, entry.name) for entry in fields(base)}


def _ball_turns(joint: BallJoint, note: Note) -> tuple[Freedom, ...]:
    swing = samples(joint.swing_limit)[0]
    if swing is not None:
        note("Replaced a ball joint's cone with a limit about each of its two axes")
    if isinstance(joint.swing_limit, Track) or isinstance(joint.target, Track):
        note("Kept only the first value of a ball joint's cone and target")
    rests = quaternions.to_rotation_vector(samples(joint.target)[0]).tolist()
    cone = None if swing is None else (-swing, swing)
    return tuple(
        Freedom(
            limits=limits,
            friction=joint.friction,
            spring=joint.spring and replace(joint.spring, rest=rest),
            motor=joint.motor and replace(joint.motor, target=rest),
        )
        for limits, rest in zip((cone, cone, joint.twist_limits), rests, strict=True)
    )


def with_plain_springs(joint: Joint, a: Body | None, b: Body) -> Joint:
    """Springs that are given per mass, with that mass multiplied in."""
    masses = cache(lambda: moved_masses(joint, a, b))

    def plain(owner: Any, place: int | slice) -> Any:
        if not (spring := owner.spring) or not spring.per_mass:
            return owner
        mass = float(np.mean(masses()[place]))
        scaled = {name: _times(getattr(spring, name), mass) for name in ("stiffness", "damping")}
        return replace(owner, spring=replace(spring, per_mass=False, **scaled))

    if isinstance(joint, SixAxisJoint):
        six = tuple(map(plain, joint.slides + joint.turns, range(6)))
        return replace(joint, slides=six[:3], turns=six[3:])
    if type(joint) in _SPRING_PLACES:
        return plain(joint, _SPRING_PLACES[type(joint)])
    named = _FREEDOM_PLACES.get(type(joint), {})
    changes = {name: plain(getattr(joint, name), place) for name, place in named.items()}
    return replace(joint, **changes) if changes else joint


def _times(value: Any, factor: float) -> Any:
    scaled = tuple(sample * factor for sample in samples(value))
    return Track(value.times, scaled) if isinstance(value, Track) else scaled[0]


# Where each spring's mass is among those that `moved_masses` gives.
_SPRING_PLACES: dict[type, int | slice] = {
    BallJoint: slice(3, 6),
    HingeJoint: 5,
    PrismaticJoint: 2,
    DistanceJoint: 0,
    PulleyJoint: 0,
}
_FREEDOM_PLACES: dict[type, dict[str, int]] = {
    PlanarJoint: {"slide_x": 0, "slide_y": 1, "turn": 5},
    WheelJoint: {"suspension": 1, "steering": 4, "drive": 5},
}
