"""Free motion: bodies into the solver's rows, through a substep, and back.

The scheme is leapfrog, which is second order: during a step, velocities lag half a substep behind
positions. They are brought level between steps, by the smooth part of each body's acceleration, so
that the substep can change without a jolt.
"""

import math

import numpy as np

from ..layout import AWAKE
from ..native.algebra import (
    ZERO,
    Quat,
    Record,
    Symmetric,
    Vec3,
    clamp_length,
    compose,
    dot,
    each_max,
    each_min,
    each_times,
    inverse,
    length,
    normalized,
    put,
    quat,
    rotate_tensor,
    symmetric,
    times,
    turned,
    vec,
)
from ..native.jit import function, inline
from ..native.lanes import WIDTH, load, scatter, store
from .tables import (
    Tables,
    Twist,
    displacements,
    read_twist,
    set_displacements,
    set_unconstrained,
    set_velocities,
    unconstrained,
    velocities,
    write_twist,
)


@inline
def _free_inverse(m: Symmetric, free: Vec3) -> Symmetric:
    """The inverse inertia of a body that can turn only about its free axes."""
    xy, xz, yz = free.x * free.y, free.x * free.z, free.y * free.z
    m = inverse(Symmetric(m.xx, m.yy, m.zz, m.xy * xy, m.xz * xz, m.yz * yz))
    return Symmetric(m.xx * free.x, m.yy * free.y, m.zz * free.z, m.xy, m.xz, m.yz)


@inline
def _mean_decay(exponent: float) -> float:
    """What damping leaves of an impulse that is spread over a substep."""
    return -math.expm1(-exponent) / exponent if exponent else 1.0


@function
def load_body(body: Record, index: int, tables: Tables, substep: float) -> None:
    row, block, lane = tables.rows[index], tables.blocks[index // WIDTH], index % WIDTH
    velocity, spin, linear, angular = vec(body.velocity), vec(body.spin), 1.0, 1.0
    gravity, spin_up, inverse_mass, free = ZERO, ZERO, ZERO, ZERO
    if body.motion == AWAKE:
        velocity -= vec(body.acceleration) * (substep / 2)
        spin -= vec(body.spin_up) * (body.spin_share * substep / 2)
        gravity, spin_up = vec(body.gravity) * substep, vec(body.spin_up) * substep
        inverse_mass, free = vec(body.inverse_mass), vec(body.free_axes)
        if body.damping[0] + body.damping[1] > 0.0:
            linear = math.exp(-body.damping[0] * substep)
            angular = math.exp(-body.damping[1] * substep)
            gravity *= _mean_decay(body.damping[0] * substep)
            spin_up *= _mean_decay(body.damping[1] * substep)
    write_twist(row.velocity, Twist(velocity, spin))
    write_twist(row.unconstrained, Twist(velocity, spin))
    write_twist(row.moved, Twist(ZERO, ZERO))
    write_twist(row.kick, Twist(gravity, spin_up))
    put(row.damping, (linear, linear, linear, angular, angular, angular))

    inertia = rotate_tensor(quat(body.rotation), symmetric(body.inertia))
    put(block.start_inertia[:, lane], inertia)
    put(block.inertia[:, lane], inertia)
    put(row.inverse_inertia, _free_inverse(inertia, free))
    put(row.rotation, (1.0, 0.0, 0.0, 0.0))
    put(row.inverse_mass, inverse_mass)
    put(block.free_axes[:, lane], free)
    put(block.rotation[:, lane], (1.0, 0.0, 0.0, 0.0))


@inline
def kick(row: Record) -> None:
    """Applies gravity, damping and the warm start: what constraints did to it the last time."""
    velocity = load(row.velocity)
    warm_start = velocity - load(row.unconstrained)
    velocity = velocity * load(row.damping) + load(row.kick)
    store(row.unconstrained, velocity)
    store(row.velocity, velocity + warm_start)


@function
def drift(block: Record, rows: np.ndarray, substep: float) -> None:
    """Moves eight bodies. Each keeps its angular momentum, and turns by its spin at half way."""
    velocity, spin = velocities(rows, block.rows)
    momentum, free = times(Symmetric(*load(block.inertia)), spin), Vec3(*load(block.free_axes))
    driven = spin - each_times(spin, free)  # an animated body has no free axes
    rotation = Quat(*load(block.rotation))

    halfway = after = spin
    for stage in range(3):  # two estimates of the spin at half way, and then the end
        halfway = after
        ahead = turned(rotation, halfway * (substep if stage == 2 else substep / 2))
        inertia = rotate_tensor(ahead, Symmetric(*load(block.start_inertia)))
        inverse_inertia = _free_inverse(inertia, free)
        after = times(inverse_inertia, momentum) + driven
    store(block.rotation, ahead)
    store(block.inertia, inertia)
    scatter(rows, "inverse_inertia", block.rows, inverse_inertia)
    scatter(rows, "rotation", block.rows, ahead)

    moved, turn = displacements(rows, block.rows)
    set_displacements(rows, block.rows, Twist(moved + velocity * substep, turn + halfway * substep))
    set_velocities(rows, block.rows, Twist(velocity, after))
    linear, angular = unconstrained(rows, block.rows)
    set_unconstrained(rows, block.rows, Twist(linear, angular + (after - spin)))


@function
def store_body(body: Record, index: int, tables: Tables, substep: float, step: float) -> None:
    row = tables.rows[index]
    position = vec(body.position) + vec(row.moved)
    put(body.position, position)
    put(body.rotation, normalized(compose(quat(row.rotation), quat(body.rotation))))
    if body.motion != AWAKE:
        return
    put(body.visited_lower, each_min(vec(body.visited_lower), position))
    put(body.visited_upper, each_max(vec(body.visited_upper), position))

    # Only gravity and damping are known to be smooth, so no more than they give is carried on.
    velocity, spin = read_twist(row.velocity)
    before = vec(body.velocity) - vec(body.acceleration) * (substep / 2)
    smooth = length(vec(body.gravity)) + min(body.damping[0], 1.0 / step) * length(velocity)
    acceleration = clamp_length((velocity - before) * (1.0 / step), smooth)
    put(body.acceleration, acceleration)
    put(body.velocity, velocity + acceleration * (substep / 2))
    spin_up = vec(body.spin_up)
    if spin_up != ZERO:
        held_back = (read_twist(row.unconstrained).angular - spin) * (1.0 / substep)
        held_back += spin * body.damping[1]
        body.spin_share = min(max(1.0 - dot(held_back, spin_up) / dot(spin_up, spin_up), 0.0), 1.0)
        spin += spin_up * (body.spin_share * substep / 2)
    put(body.spin, spin)
