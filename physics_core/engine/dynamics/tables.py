"""The solver's working memory, which is filled anew for each step."""

from typing import NamedTuple

import numpy as np

from ..native.algebra import Record, Vec3, put, vec
from ..native.jit import inline
from ..native.lanes import WIDTH, gather, scatter
from ..native.records import FLAG, INT, record, wide

# One body. Each field is a cache line: three linear values, three angular ones, and two unused.
ROW = record(
    velocity=wide(),
    moved=wide(),  # since the start of the step
    unconstrained=wide(),  # the velocity without the impulses that the next substep starts from
    kick=wide(),  # from gravity, each substep
    damping=wide(),
)

# The first rows belong to no body. STILL stands for all that do not move. The others take what is
# scattered to bodies that cannot be pushed, so that threads do not fight over one cache line.
STILL, FIRST_BODY_ROW = 0, 2 * WIDTH

# Eight rows' rotation. Tensors are in world axes.
BLOCK = record(
    start_inertia=wide(6),
    inertia=wide(6),
    inverse_inertia=wide(6),
    inverse_mass=wide(3),
    free_axes=wide(3),
    rotation=wide(4),  # since the start of the step
    rows=wide(dtype=np.uint32),
    _pad=wide(dtype=np.uint32),
)

# Eight patches that share no body that can be pushed.
BUNDLE = record(
    row_a=wide(dtype=np.uint32),
    row_b=wide(dtype=np.uint32),
    target_a=wide(dtype=np.uint32),  # where the result goes
    target_b=wide(dtype=np.uint32),
    basis=wide(9),  # the normal and two tangents
    inverse_mass_a=wide(3),
    inverse_mass_b=wide(3),
    inverse_inertia_a=wide(6),
    inverse_inertia_b=wide(6),
    surface_velocity=wide(3),
    push_limit=wide(),
    restitution=wide(),
    bounce_speed=wide(),
    rolling_arm=wide(),
    rolling_mass=wide(),
    rolling_impulse=wide(3),
    rolls=FLAG,
    bounces=FLAG,
    _pad=(np.uint8, 62),
)

# One point of each of a bundle's patches. Triples are along the bundle's basis.
BUNDLE_POINT = record(
    arm_a=wide(3),
    arm_b=wide(3),
    impulse=wide(3),
    response=wide(3),  # the change of velocity for a unit of normal impulse
    normal_mass=wide(),
    tangent_mass=wide(),
    friction=wide(),
    start_gap=wide(),
    gap=wide(),
)

# What a bundle is made of. An empty lane has a negative pair.
SLOT = record(pair=wide(dtype=INT), patch=wide(dtype=INT), first_point=INT, points=INT)


class Tables(NamedTuple):
    rows: np.ndarray
    blocks: np.ndarray
    slots: np.ndarray
    bundles: np.ndarray
    points: np.ndarray


class Twist(NamedTuple):
    """A body's velocity, or its displacement."""

    linear: Vec3
    angular: Vec3


@inline
def _twist(columns: tuple) -> Twist:
    x, y, z, about_x, about_y, about_z = columns
    return Twist(Vec3(x, y, z), Vec3(about_x, about_y, about_z))


@inline
def _columns(twist: Twist) -> tuple:
    linear, angular = twist
    return linear.x, linear.y, linear.z, angular.x, angular.y, angular.z


@inline
def velocities(rows: np.ndarray, indices: np.ndarray) -> Twist:
    return _twist(gather(rows, "velocity", indices))


@inline
def displacements(rows: np.ndarray, indices: np.ndarray) -> Twist:
    return _twist(gather(rows, "moved", indices))


@inline
def unconstrained(rows: np.ndarray, indices: np.ndarray) -> Twist:
    return _twist(gather(rows, "unconstrained", indices))


@inline
def set_velocities(rows: np.ndarray, indices: np.ndarray, twist: Twist) -> None:
    scatter(rows, "velocity", indices, _columns(twist))


@inline
def set_displacements(rows: np.ndarray, indices: np.ndarray, twist: Twist) -> None:
    scatter(rows, "moved", indices, _columns(twist))


@inline
def set_unconstrained(rows: np.ndarray, indices: np.ndarray, twist: Twist) -> None:
    scatter(rows, "unconstrained", indices, _columns(twist))


@inline
def read_twist(field: Record) -> Twist:
    return Twist(vec(field), vec(field[3:]))


@inline
def write_twist(field: Record, twist: Twist) -> None:
    put(field, _columns(twist))
