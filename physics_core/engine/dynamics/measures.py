"""What a joint's rows can bound: each measure's value, and how it changes as the bodies move."""

import math

from ..layout import SLIDE, SWING, TILT, TWIST
from ..native.algebra import (
    ZERO,
    Quat,
    Record,
    Vec3,
    axes_of,
    compose,
    conjugate,
    cross,
    dot,
    length,
    put,
    unit,
    vec,
)
from ..native.jit import function


@function
def measure(row: Record, joint: Record, frame_a: Quat, frame_b: Quat, offset: Vec3) -> None:
    """Sets the row's value and Jacobian. `offset` runs from A's anchor to B's.

    The value's rate is linear · (vb − va) + angular_b · ωb − angular_a · ωa.
    """
    axes_a, z_b = axes_of(frame_a), axes_of(frame_b)[2]
    axis, linear, angular = axes_a[row.axis], ZERO, ZERO
    if row.measure == SLIDE:  # along one of A's axes
        row.value, linear = dot(offset, axis), axis
    elif row.measure == TILT:  # of B's Z toward one of A's axes
        row.value, angular = dot(z_b, axis), cross(z_b, axis)
    elif row.measure == SWING:  # the angle between the two Zs
        row.value = math.atan2(length(cross(axis, z_b)), dot(axis, z_b))
        angular = unit(cross(axis, z_b))
    elif row.measure == TWIST:  # about Z, counting whole turns
        relative = compose(conjugate(frame_a), frame_b)
        change = 2.0 * math.atan2(relative.z, relative.w) - row.value
        row.value += change - math.tau * math.floor(change / math.tau + 0.5)
        angular = (axis + z_b) * (1.0 / max(1.0 + dot(axis, z_b), 0.01))
    put(row.linear, linear)
    put(row.angular_a, angular + cross(vec(joint.arm_a) + offset, linear))
    put(row.angular_b, angular + cross(vec(joint.arm_b), linear))
