"""What a joint's rows act on: each measure's value, and how it changes as the bodies move."""

import math
from typing import NamedTuple

from ..joint_layout import (
    BEND,
    DISTANCE,
    GEAR,
    MOTOR,
    RACK,
    ROLL,
    ROPE,
    SLIDE,
    STEER,
    SWING,
    TILT,
    TWIST,
)
from ..native.algebra import (
    ZERO,
    Quat,
    Record,
    Vec3,
    compose,
    conjugate,
    cross,
    dot,
    length,
    normalized,
    put,
    quat,
    rotate,
    unit,
    vec,
)
from ..native.jit import function, inline
from .tables import read_twist


class Frames(NamedTuple):
    """A joint's two frames, in the world."""

    a: Quat
    b: Quat
    axes_a: tuple[Vec3, Vec3, Vec3]
    axes_b: tuple[Vec3, Vec3, Vec3]
    offset: Vec3  # from A's anchor to B's


@inline
def _unwound(angle: float, last: float) -> float:
    """The same angle, on the turn that is nearest to the last one."""
    return angle - math.tau * math.floor((angle - last) / math.tau + 0.5)


@inline
def _vector_part(q: Quat) -> Vec3:
    return Vec3(q.x, q.y, q.z)


@inline
def _set_jacobian(
    row: Record, linear_a: Vec3, linear_b: Vec3, about_a: Vec3, about_b: Vec3
) -> None:
    put(row.linear_a, linear_a)
    put(row.linear_b, linear_b)
    put(row.angular_a, about_a)
    put(row.angular_b, about_b)


@inline
def measure(row: Record, joint: Record, frames: Frames, a: Record, b: Record) -> None:
    """Sets the row's value and Jacobian. `a` and `b` are the bodies' rows in the solver.

    The value's rate is linear_b · vb + angular_b · ωb − linear_a · va − angular_a · ωa + drift.
    """
    if row.measure in (SLIDE, DISTANCE):
        line = frames.axes_a[row.axis] if row.measure == SLIDE else unit(frames.offset)
        row.value = dot(frames.offset, line)
        about_a = cross(vec(joint.arm_a) + frames.offset, line)
        _set_jacobian(row, line, line, about_a, cross(vec(joint.arm_b), line))
    elif row.measure in (ROPE, RACK, GEAR):
        _coupling(row, joint, frames, a, b)
    else:
        axis = _angle(row, joint, frames)
        _set_jacobian(row, ZERO, ZERO, axis, axis)


@inline
def _angle(row: Record, joint: Record, frames: Frames) -> Vec3:
    """Sets the value, and returns the axis about which it grows."""
    frame_a, frame_b, axes_a, axes_b, _ = frames
    axis, z_a, z_b = axes_a[row.axis], axes_a[2], axes_b[2]
    if row.measure == TILT:  # of B's Z toward one of A's axes
        row.value = dot(z_b, axis)
        return cross(z_b, axis)
    if row.measure == TWIST:  # about Z, after the shortest swing
        relative = compose(conjugate(frame_a), frame_b)
        row.value = _unwound(2.0 * math.atan2(relative.z, relative.w), row.value)
        return (z_a + z_b) * (1.0 / max(1.0 + dot(z_a, z_b), 0.01))
    if row.measure == STEER:  # of B's Z about one of A's axes, to which it is kept square
        row.value = _unwound(math.atan2(dot(cross(z_a, z_b), axis), dot(z_a, z_b)), row.value)
        return axis
    if row.measure == ROLL:  # about B's Z, after STEER
        own = axes_b[row.axis]
        row.value = _unwound(math.atan2(dot(cross(axis, own), z_b), dot(axis, own)), row.value)
        return z_b
    if row.measure in (SWING, BEND):
        sine = length(cross(z_a, z_b))
        swing, pivot = math.atan2(sine, dot(z_a, z_b)), unit(cross(z_a, z_b))
        if row.measure == SWING:  # the angle between the two Zs
            row.value = swing
            return pivot
        row.value = swing * dot(pivot, axis)  # the swing's rotation vector, along one of A's axes
        if sine < 1e-6:
            return axis
        sideways = swing / max(sine, min(swing, 0.05)) * dot(cross(z_a, pivot), axis)
        return pivot * dot(pivot, axis) + cross(z_b, pivot) * sideways

    # TURN: the rotation vector from the target to B, along one of B's axes.
    if row.role == MOTOR and row.speed == 0.0 and not joint.keyed:  # friction needs no value
        return axes_b[row.axis]
    target = normalized(quat(joint.guide))
    error = compose(conjugate(compose(frame_a, target)), frame_b)
    half = math.atan2(length(_vector_part(error)), abs(error.w))
    row.value = unit(_vector_part(error))[row.axis] * math.copysign(2.0 * half, error.w)
    target_spin = _vector_part(compose(conjugate(target), quat(joint.guide_rate))) * 2.0
    row.drift = -rotate(conjugate(error), target_spin)[row.axis]
    return axes_b[row.axis]


@function
def _coupling(row: Record, joint: Record, frames: Frames, a: Record, b: Record) -> None:
    """The measures that weigh one body's motion against the other's by a ratio."""
    ratio, moved_a, moved_b = joint.guide[0], read_twist(a.moved), read_twist(b.moved)
    if row.measure == ROPE:  # from A over two pulleys to B
        arm_a, arm_b = vec(joint.arm_a), vec(joint.arm_b)
        anchor_a = vec(joint.start_center_a) + moved_a.linear + arm_a
        side_a = vec(joint.guide[1:]) - anchor_a
        side_b = anchor_a + frames.offset - vec(joint.guide[4:])
        line_a, line_b = unit(side_a), unit(side_b) * ratio
        row.value = length(side_a) + ratio * length(side_b)
        row.drift = dot(line_a, vec(joint.guide_rate[1:])) - dot(line_b, vec(joint.guide_rate[4:]))
        row.drift += joint.guide_rate[0] * length(side_b)
        _set_jacobian(row, line_a, line_b, cross(arm_a, line_a), cross(arm_b, line_b))
        return

    # Teeth have no place where they must be, so the value is the sum of all that they have slipped.
    about_a, z_b = frames.axes_a[2] * ratio, frames.axes_b[2]
    line, about_b = (z_b, ZERO) if row.measure == RACK else (ZERO, z_b)
    travel = dot(line, moved_b.linear) + dot(about_b, moved_b.angular)
    travel -= dot(about_a, moved_a.angular)
    row.value, row.travel = row.value + travel - row.travel, travel
    _set_jacobian(row, ZERO, line, about_a, about_b)
