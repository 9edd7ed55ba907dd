"""Joint constraints: a pin of three rows that are solved together, and single bounded rows.

Unlike a contact's, a joint's Jacobian is made again in every substep, since its bodies turn about
it. So its share of the warm start is made again too: see `_set_aside`.
"""

from typing import NamedTuple

import numpy as np

from ..constants import BIAS, GENTLE_FALL, LEAK, MAX_STALL, MAX_SWEEPS, SETTLED
from ..layout import AWAKE, SLIDE
from ..native.algebra import (
    Record,
    Symmetric,
    Vec3,
    clamp_length,
    compose,
    cross,
    dot,
    each_times,
    inverse,
    length,
    put,
    quat,
    rotate,
    sandwich,
    symmetric,
    times,
    vec,
)
from ..native.jit import function, inline
from .bundles import ease_speed, speed_after
from .measures import measure
from .tables import Tables, Twist, read_twist, write_twist


class End(NamedTuple):
    """One of a joint's bodies."""

    inverse_mass: Vec3
    inverse_inertia: Symmetric


@inline
def _end(row: Record) -> End:
    return End(vec(row.inverse_mass), symmetric(row.inverse_inertia))


@inline
def _pushed(twist: Twist, end: End, linear: Vec3, angular: Vec3) -> Twist:
    return Twist(
        twist.linear + each_times(end.inverse_mass, linear),
        twist.angular + times(end.inverse_inertia, angular),
    )


@inline
def _give(end: End, arm: Vec3) -> Symmetric:
    """How a point of a body answers an impulse."""
    x, y, z = Vec3(0.0, -arm.z, arm.y), Vec3(arm.z, 0.0, -arm.x), Vec3(-arm.y, arm.x, 0.0)
    m, mass = sandwich(end.inverse_inertia, x, y, z), end.inverse_mass
    return Symmetric(m.xx + mass.x, m.yy + mass.y, m.zz + mass.z, m.xy, m.xz, m.yz)


@inline
def _violation(row: Record) -> float:
    return max(row.lower - row.value, row.value - row.upper)


@inline
def _lever(joint: Record, row: Record) -> float:
    """What turns the row's value into a distance."""
    return 1.0 if row.measure == SLIDE else joint.lever


@function
def start(
    joint: Record, parts: np.ndarray, bodies: np.ndarray, tables: Tables, substep: float
) -> None:
    """Puts the joint in world axes, and turns its forces into impulses."""
    a, b = bodies[joint.a], bodies[joint.b]
    joint.row_a, joint.row_b = tables.body_rows[joint.a], tables.body_rows[joint.b]
    joint.moves_a, joint.moves_b = a.motion == AWAKE, b.motion == AWAKE
    put(joint.start_arm_a, rotate(quat(a.rotation), vec(joint.anchor_a)))
    put(joint.start_arm_b, rotate(quat(b.rotation), vec(joint.anchor_b)))
    put(joint.start_frame_a, compose(quat(a.rotation), quat(joint.frame_a)))
    put(joint.start_frame_b, compose(quat(b.rotation), quat(joint.frame_b)))
    put(joint.start_offset, vec(b.position) - vec(a.position))
    put(joint.force, vec(joint.force) * substep)
    for part in parts:
        part.force *= substep


@function
def excuse(joint: Record, parts: np.ndarray) -> None:
    """Measures the joint's gap, and lets go of as much of its starting error as is gone."""
    joint.gap = length(vec(joint.error)) if joint.pinned else 0.0
    joint.tilt = 0.0
    for part in parts:
        joint.gap = max(joint.gap, _violation(part) * _lever(joint, part))
        joint.tilt = max(joint.tilt, 0.0 if part.measure == SLIDE else _violation(part))
    joint.excused = min(joint.excused, joint.gap)
    joint.gentle_speed = speed_after(GENTLE_FALL * joint.tolerance)
    joint.push_limit = ease_speed(joint.lever, joint.tolerance, joint.excused)
    if joint.excused < 0.02 * joint.tolerance:
        joint.excused, joint.push_limit = 0.0, speed_after(joint.lever)


@inline
def finish(joint: Record, parts: np.ndarray, substep: float, step: float) -> None:
    before = joint.excused
    excuse(joint, parts)
    joint.stalled += step if before - joint.excused < joint.tolerance * step else -joint.stalled
    if joint.stalled > MAX_STALL:
        joint.excused = 0.0
    put(joint.force, vec(joint.force) * (1.0 / substep))
    for part in parts:
        part.force /= substep


@inline
def _set_aside(
    joint: Record, parts: np.ndarray, rows: np.ndarray, a: End, b: End, sign: float
) -> None:
    """Adds the joint's whole impulse to the bodies' unconstrained velocities, or takes it away.

    The warm start is the velocity less the unconstrained one. Adding removes this joint's share of
    it, along the old Jacobian, and taking away puts the share back along the new one.
    """
    linear = vec(joint.force)
    on_a, on_b = cross(vec(joint.arm_a), linear), cross(vec(joint.arm_b), linear)
    for part in parts:
        linear += vec(part.linear) * part.force
        on_a += vec(part.angular_a) * part.force
        on_b += vec(part.angular_b) * part.force
    if joint.moves_a:
        field = rows[joint.row_a].unconstrained
        write_twist(field, _pushed(read_twist(field), a, linear * -sign, on_a * -sign))
    if joint.moves_b:
        field = rows[joint.row_b].unconstrained
        write_twist(field, _pushed(read_twist(field), b, linear * sign, on_b * sign))


@inline
def update(joint: Record, parts: np.ndarray, rows: np.ndarray) -> None:
    """Makes the errors, Jacobians and masses for where the bodies are now."""
    row_a, row_b = rows[joint.row_a], rows[joint.row_b]
    a, b, turn_a, turn_b = _end(row_a), _end(row_b), quat(row_a.rotation), quat(row_b.rotation)
    arm_a, arm_b = rotate(turn_a, vec(joint.start_arm_a)), rotate(turn_b, vec(joint.start_arm_b))
    offset = vec(joint.start_offset) + vec(row_b.moved) - vec(row_a.moved) + arm_b - arm_a
    put(joint.arm_a, arm_a)
    put(joint.arm_b, arm_b)
    put(joint.error, offset)
    if joint.pinned:
        p, q = _give(a, arm_a), _give(b, arm_b)
        xx, yy, zz = p.xx + q.xx, p.yy + q.yy, p.zz + q.zz
        least = (xx + yy + zz) * 1e-9  # axes may be locked
        give = Symmetric(xx + least, yy + least, zz + least, p.xy + q.xy, p.xz + q.xz, p.yz + q.yz)
        put(joint.give, give)
    for part in parts:
        frame_a = compose(turn_a, quat(joint.start_frame_a))
        measure(part, joint, frame_a, compose(turn_b, quat(joint.start_frame_b)), offset)
        linear, about_a, about_b = vec(part.linear), vec(part.angular_a), vec(part.angular_b)
        give = dot(linear, each_times(a.inverse_mass + b.inverse_mass, linear))
        give += dot(about_a, times(a.inverse_inertia, about_a))
        give += dot(about_b, times(b.inverse_inertia, about_b))
        part.mass = 1.0 / give if give > 1e-30 else 0.0
    _set_aside(joint, parts, rows, a, b, -1.0)


@inline
def solve(joint: Record, parts: np.ndarray, rows: np.ndarray, relax: bool, rate: float) -> None:
    """Sweeps once, or after a jolt until it has settled. `rate` is substeps a second."""
    end_a, end_b = _end(rows[joint.row_a]), _end(rows[joint.row_b])
    a, b = read_twist(rows[joint.row_a].velocity), read_twist(rows[joint.row_b].velocity)
    bias = 0.0 if relax else BIAS * rate
    leak = 0.0 if relax else LEAK

    jolt = joint.gentle_speed * (SETTLED if joint.excused else 1.0)
    for _ in range(MAX_SWEEPS):
        unsettled = False
        for part in parts:
            linear, about_a, about_b = vec(part.linear), vec(part.angular_a), vec(part.angular_b)
            # A row that touches a bound pushes one way; one with no room between its bounds, both.
            sign = 1.0 if part.value - part.lower < part.upper - part.value else -1.0
            speed = dot(about_b, b.angular) - dot(about_a, a.angular)
            speed = sign * (speed + dot(linear, b.linear - a.linear))
            error, lever = _violation(part), _lever(joint, part)  # negative: the room that is left
            force = part.force * sign
            spring = min(
                error * bias * part.mass - force * leak, joint.push_limit / lever * part.mass
            )
            force += (spring if error >= 0.0 else error * rate * part.mass) - speed * part.mass
            # While it eases out, a limit also holds back, or the easing would leave a speed.
            easing = relax and joint.excused and error > 0.0 and speed * lever < joint.push_limit
            if part.lower < part.upper and not easing:
                force = max(force, 0.0)
            change = force * sign - part.force
            part.force += change
            a = _pushed(a, end_a, linear * -change, about_a * -change)
            b = _pushed(b, end_b, linear * change, about_b * change)
            unsettled |= abs(change) * lever > jolt * part.mass

        if joint.pinned:
            arm_a, arm_b = vec(joint.arm_a), vec(joint.arm_b)
            velocity = b.linear + cross(b.angular, arm_b) - a.linear - cross(a.angular, arm_a)
            if not relax:
                spring = (
                    vec(joint.error) * bias + times(symmetric(joint.give), vec(joint.force)) * leak
                )
                velocity += clamp_length(spring, joint.push_limit)
            impulse = -times(inverse(symmetric(joint.give)), velocity)
            put(joint.force, vec(joint.force) + impulse)
            a = _pushed(a, end_a, -impulse, cross(impulse, arm_a))
            b = _pushed(b, end_b, impulse, cross(arm_b, impulse))
        if not unsettled:
            break
        jolt = joint.gentle_speed * SETTLED

    if joint.moves_a:
        write_twist(rows[joint.row_a].velocity, a)
    if joint.moves_b:
        write_twist(rows[joint.row_b].velocity, b)
    if not relax:
        _set_aside(joint, parts, rows, end_a, end_b, 1.0)
