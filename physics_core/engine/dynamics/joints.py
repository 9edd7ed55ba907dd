"""Joint constraints: a pin of three rows that are solved together, and single rows.

Unlike a contact's, a joint's Jacobian is made again in every substep, since its bodies turn about
it. So its share of the warm start is made again too: see `_set_aside`.
"""

from typing import NamedTuple

import numpy as np

from ..constants import BIAS, GENTLE_FALL, LEAK, MAX_STALL, MAX_SWEEPS, SETTLED
from ..joint_layout import LIMIT, TILT
from ..layout import AWAKE
from ..native.algebra import (
    TINY,
    Record,
    Symmetric,
    Vec3,
    axes_of,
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
from .joint_rows import drive, lever, limit, violation
from .measures import Frames, measure
from .tables import Tables, Twist, read_twist, write_twist

BREAK_TIME = 1 / 60  # seconds over which a load is averaged; older ones fade from the mean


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
def _weigh(part: Record, a: End, b: End) -> None:
    spin_a = times(a.inverse_inertia, vec(part.angular_a))
    spin_b = times(b.inverse_inertia, vec(part.angular_b))
    put(part.spin_a, spin_a)
    put(part.spin_b, spin_b)
    give = dot(vec(part.angular_a), spin_a) + dot(vec(part.angular_b), spin_b)
    if part.measure < TILT:
        for end, linear in (a, vec(part.linear_a)), (b, vec(part.linear_b)):
            give += dot(linear, each_times(end.inverse_mass, linear))
    part.mass = 1.0 / give if give > 1e-30 else 0.0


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
        put(joint.start_center_a, vec(a.position))
        part.force, part.travel = part.force * substep, 0.0


@function
def excuse(joint: Record, parts: np.ndarray) -> None:
    """Measures the joint's gap, and lets go of as much of its starting error as is gone."""
    joint.gap = length(vec(joint.error)) if joint.pinned and joint.holds else 0.0
    joint.tilt = 0.0
    for part in parts:
        if part.role == LIMIT and joint.holds:
            joint.gap = max(joint.gap, violation(part) * lever(joint, part))
            joint.tilt = max(joint.tilt, 0.0 if part.measure < TILT else violation(part))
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
def _impulses(joint: Record, parts: np.ndarray) -> tuple[Twist, Twist]:
    """The joint's whole impulse on B, and the opposite of that on A, about their centers."""
    on_a = on_b = vec(joint.force)
    about_a, about_b = cross(vec(joint.arm_a), on_a), cross(vec(joint.arm_b), on_b)
    for part in parts:
        if part.measure < TILT:
            on_a += vec(part.linear_a) * part.force
            on_b += vec(part.linear_b) * part.force
        about_a += vec(part.angular_a) * part.force
        about_b += vec(part.angular_b) * part.force
    return Twist(on_a, about_a), Twist(on_b, about_b)


@inline
def _add(field: Record, row: Record, impulse: Twist, share: float) -> None:
    linear, angular = impulse.linear * share, impulse.angular * share
    write_twist(field, _pushed(read_twist(field), _end(row), linear, angular))


@inline
def _set_aside(joint: Record, parts: np.ndarray, a: Record, b: Record, sign: float) -> None:
    """Adds the joint's whole impulse to the bodies' unconstrained velocities, or takes it away.

    The warm start is the velocity less the unconstrained one. Adding removes this joint's share of
    it, along the old Jacobian, and taking away puts the share back along the new one.
    """
    on_a, on_b = _impulses(joint, parts)
    if joint.moves_a:
        _add(a.unconstrained, a, on_a, -sign)
    if joint.moves_b:
        _add(b.unconstrained, b, on_b, sign)


@function
def follow_keys(joint: Record, parts: np.ndarray, substep: float) -> None:
    for k in range(len(joint.guide)):
        joint.guide[k] += joint.guide_rate[k] * substep
    for part in parts:
        put(part.marks, vec(part.marks) + vec(part.mark_rates) * substep)


@inline
def _share_before(mean: Vec3, change: Vec3, limit: float) -> float:
    """The share of a change that takes a mean load to its limit; one if all of it does not."""
    before, after = length(mean), length(mean + change)
    return max(limit - before, 0.0) / max(after - before, TINY) if after > limit else 1.0


@function
def strain(joint: Record, parts: np.ndarray, rows: np.ndarray, substep: float) -> None:
    """Adds this substep to the joint's mean load, and breaks it if that is too great."""
    on_a, on_b = _impulses(joint, parts)
    weight = 1.0 / max(BREAK_TIME, substep)
    kept = 1.0 - weight * substep
    force, torque = vec(joint.mean_force) * kept, vec(joint.mean_torque) * kept
    pull = on_b.linear * weight
    twist = on_b.angular * weight - cross(vec(joint.arm_b), pull)
    put(joint.mean_force, force + pull)
    put(joint.mean_torque, torque + twist)
    joint.lifetime += substep
    borne = min(
        _share_before(force, pull, joint.break_force),
        _share_before(torque, twist, joint.break_torque),
    )
    if borne < 1.0:  # the rest of the impulse is handed back, or a weak joint would stop a shell
        a, b = rows[joint.row_a], rows[joint.row_b]
        _set_aside(joint, parts, a, b, borne)
        if joint.moves_a:
            _add(a.velocity, a, on_a, 1.0 - borne)
        if joint.moves_b:
            _add(b.velocity, b, on_b, borne - 1.0)
        joint.holds, joint.broken = False, True


@function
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
        put(joint.mass, inverse(give))
    if len(parts):
        frame_a = compose(turn_a, quat(joint.start_frame_a))
        frame_b = compose(turn_b, quat(joint.start_frame_b))
        frames = Frames(frame_a, frame_b, axes_of(frame_a), axes_of(frame_b), offset)
        for part in parts:
            measure(part, joint, frames, row_a, row_b)
            _weigh(part, a, b)
    _set_aside(joint, parts, row_a, row_b, -1.0)


@inline
def solve(joint: Record, parts: np.ndarray, rows: np.ndarray, relax: bool, rate: float) -> None:
    """Sweeps once, or after a jolt until it has settled. `rate` is substeps a second."""
    end_a, end_b = _end(rows[joint.row_a]), _end(rows[joint.row_b])
    a, b = read_twist(rows[joint.row_a].velocity), read_twist(rows[joint.row_b].velocity)

    jolt = joint.gentle_speed * (SETTLED if joint.excused else 1.0)
    for _ in range(MAX_SWEEPS):
        unsettled = False
        for k in range(len(parts)):
            part = parts[k]
            on_a, on_b, slides = vec(part.linear_a), vec(part.linear_b), part.measure < TILT
            speed = dot(vec(part.angular_b), b.angular) - dot(vec(part.angular_a), a.angular)
            speed += part.drift
            if slides:
                speed += dot(on_b, b.linear) - dot(on_a, a.linear)
            if part.role == LIMIT:
                change = limit(joint, part, speed, relax, rate) - part.force
            else:
                change = drive(parts, k, speed, relax, rate) - part.force
            if change == 0.0:  # most limits are far off
                continue
            part.force += change
            a = Twist(a.linear, a.angular - vec(part.spin_a) * change)
            b = Twist(b.linear, b.angular + vec(part.spin_b) * change)
            if slides:
                a = Twist(a.linear - each_times(end_a.inverse_mass, on_a) * change, a.angular)
                b = Twist(b.linear + each_times(end_b.inverse_mass, on_b) * change, b.angular)
            unsettled |= abs(change) * lever(joint, part) > jolt * part.mass

        if joint.pinned:
            arm_a, arm_b = vec(joint.arm_a), vec(joint.arm_b)
            velocity = b.linear + cross(b.angular, arm_b) - a.linear - cross(a.angular, arm_a)
            if not relax:
                spring = vec(joint.error) * (BIAS * rate)
                spring += times(symmetric(joint.give), vec(joint.force)) * LEAK
                velocity += clamp_length(spring, joint.push_limit)
            impulse = -times(symmetric(joint.mass), velocity)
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
        _set_aside(joint, parts, rows[joint.row_a], rows[joint.row_b], 1.0)
