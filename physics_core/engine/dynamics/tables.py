"""The solver's working memory, which is filled anew for each step."""

from typing import NamedTuple

import numpy as np

from ..layout import MAX_POINTS
from ..native.algebra import Record, Vec3, put, vec
from ..native.jit import inline
from ..native.lanes import WIDTH, gather, gather_short, scatter, scatter_add
from ..native.records import FLAG, INT, SHORT, padded, record, wide

# One body. Each field is a cache line, of which up to six values are used: linear, then angular.
ROW = record(
    velocity=wide(),
    moved=wide(),  # since the start of the step
    unconstrained=wide(),  # the velocity without the impulses that the next substep starts from
    inverse_mass=wide(),
    inverse_inertia=wide(),  # in world axes
    rotation=wide(),  # since the start of the step
    kick=wide(),  # from gravity and other forces, each substep
    damping=wide(),
    _pad=wide(),  # with an even number of lines, rows would crowd into few of the cache's sets
)

# The first rows belong to no body. STILL stands for all that do not move. The others take what is
# scattered to bodies that cannot be pushed, so that threads do not fight over one cache line.
STILL, FIRST_BODY_ROW = 0, 2 * WIDTH

# Eight rows' rotation. Tensors are in world axes.
BLOCK = padded(
    start_inertia=wide(6),
    inertia=wide(6),
    free_axes=wide(3),
    rotation=wide(4),  # since the start of the step
    rows=wide(dtype=np.uint32),
)


def _short(*rows: int) -> tuple:
    """Contacts only change velocities, by a little at a time, so they can be short."""
    return wide(*rows, dtype=SHORT)


# Eight patches that share no body that can be pushed.
BUNDLE = padded(
    rolls=FLAG,
    bounces=FLAG,
    slips=FLAG,  # some surface moves on its body
    gives=FLAG,  # some patch is soft
    _to_next_row=(np.uint8, 28),
    basis=_short(9),  # the normal and two tangents
    inverse_mass_a=_short(3),
    inverse_mass_b=_short(3),
    inverse_inertia_a=_short(6),
    inverse_inertia_b=_short(6),
    push_limit=_short(),
    fading=_short(),  # the share of that limit that is lost for each m/s of a point's impulse
    gentle_speed=_short(),
    usual_impulse=_short(),
    total_impulse=_short(),  # along the normal, over the step so far
    jolt=_short(),  # a change of speed that calls for more sweeps
    # The rest is read only where one of the flags is set.
    restitution=_short(),
    surface_velocity=_short(3),  # along the basis
    rolling_arm=_short(),
    rolling_mass=_short(),
    rolling_impulse=_short(3),
    stiffness=_short(),  # each point's impulse in a substep, for a unit of depth
    damping=_short(),  # and for a unit of speed
)
BUNDLE_LINES = 17  # that every sweep reads

# One point of each of a bundle's patches. Triples are along the bundle's basis.
BUNDLE_POINT = record(
    arm_a=_short(3),
    arm_b=_short(3),
    impulse=_short(3),
    coupling=_short(2),  # the change of tangent velocity for a unit of normal impulse
    normal_mass=_short(),
    tangent_mass=_short(),
    friction=_short(),
    start_gap=_short(),
    gap=_short(),
)

# What a bundle is made of. An empty lane has a negative pair.
SLOT = padded(
    row_a=wide(dtype=np.uint32),
    row_b=wide(dtype=np.uint32),
    target_a=wide(dtype=np.uint32),  # where the result goes
    target_b=wide(dtype=np.uint32),
    first_point=INT,
    points=INT,
    pair=wide(dtype=INT),
    patch=wide(dtype=INT),
)

# A thread's working space for the bundle in hand.
EXTRA = record(
    friction=_short(),
    static_friction=_short(),
    slip_squared=_short(),  # the squared speed past which a point is sliding
    lead_a=_short(),  # how far ahead in time each body's arms are turned
    lead_b=_short(),
    leaving=_short(MAX_POINTS),  # the speed at which each point should bounce
)


class Tables(NamedTuple):
    body_rows: np.ndarray  # each body's row
    struck: bool  # whether the batch may take blows: see `contacts._forget`
    first_guest: int  # the animated bodies' rows start here, after those that can be pushed
    rows: np.ndarray
    blocks: np.ndarray
    slots: np.ndarray
    bundles: np.ndarray
    points: np.ndarray
    extras: np.ndarray


class Twist(NamedTuple):
    """A body's velocity, or its displacement."""

    linear: Vec3
    angular: Vec3


@inline
def is_pushable(tables: Tables, row: int) -> bool:
    return FIRST_BODY_ROW <= row < tables.first_guest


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
def short_velocities(rows: np.ndarray, indices: np.ndarray) -> Twist:
    return _twist(gather_short(rows, "velocity", indices))


@inline
def short_displacements(rows: np.ndarray, indices: np.ndarray) -> Twist:
    return _twist(gather_short(rows, "moved", indices))


@inline
def short_unconstrained(rows: np.ndarray, indices: np.ndarray) -> Twist:
    return _twist(gather_short(rows, "unconstrained", indices))


@inline
def add_velocities(rows: np.ndarray, indices: np.ndarray, twist: Twist) -> None:
    scatter_add(rows, "velocity", indices, _columns(twist))


@inline
def add_unconstrained(rows: np.ndarray, indices: np.ndarray, twist: Twist) -> None:
    scatter_add(rows, "unconstrained", indices, _columns(twist))


@inline
def read_twist(field: Record) -> Twist:
    return Twist(vec(field), vec(field[3:]))


@inline
def write_twist(field: Record, twist: Twist) -> None:
    put(field, _columns(twist))
