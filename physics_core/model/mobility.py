"""The ways in which a joint lets its bodies move, and the mass that moves in each."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..geometry import quaternions
from .bodies import Body
from .freedoms import FREE, HELD, Freedom
from .joints import (
    BallJoint,
    DistanceJoint,
    FixedJoint,
    HingeJoint,
    Joint,
    PlanarJoint,
    PrismaticJoint,
    SixAxisJoint,
    WheelJoint,
)
from .mass import mass_properties
from .values import Pose, samples

_FREEDOMS: dict[type, Callable[[Any], tuple[Freedom, ...]]] = {
    BallJoint: lambda joint: (HELD, HELD, HELD, FREE, FREE, Freedom(limits=joint.twist_limits)),
    FixedJoint: lambda joint: (HELD,) * 6,
    HingeJoint: lambda joint: (HELD, HELD, HELD, HELD, HELD, joint),
    PrismaticJoint: lambda joint: (HELD, HELD, joint, HELD, HELD, HELD),
    PlanarJoint: lambda joint: (joint.slide_x, joint.slide_y, HELD, HELD, HELD, joint.turn),
    WheelJoint: lambda joint: (HELD, joint.suspension, HELD, HELD, joint.steering, joint.drive),
    SixAxisJoint: lambda joint: (*joint.slides, *joint.turns),
}


def six_freedoms(joint: Joint) -> tuple[Freedom, ...] | None:
    """The slides and turns of the SixAxisJoint that does the same, if there is one.

    A ball's cone, friction, spring and motor are not among them.
    """
    return _FREEDOMS[type(joint)](joint) if type(joint) in _FREEDOMS else None


def moved_masses(joint: Joint, a: Body | None, b: Body) -> np.ndarray:
    """What `Spring.per_mass` multiplies by: for each of the six freedoms, or a distance's one.

    It is that of the joint's own two bodies, with its locked freedoms holding. A wheel stands on
    the ground, so its suspension moves the body that it carries, if that is dynamic.
    """
    if isinstance(joint, DistanceJoint):
        ratio = samples(getattr(joint, "ratio", 1.0))[0]
        gives = np.array([_give(a, None)[0, 0] + ratio**2 * _give(b, None)[0, 0]])
    else:
        give = _give(a, joint.frame_a) + _give(b, joint.frame_b)
        held = [freedom.locked for freedom in six_freedoms(joint) or ()]
        taken = give[:, held] @ np.linalg.pinv(give[held][:, held], 1e-14) @ give[held]
        gives = np.diag(give - taken).copy()
        if isinstance(joint, WheelJoint):
            gives[1] = _give(a, joint.frame_a)[1, 1] or gives[1]
    return np.divide(1, gives, out=np.zeros(len(gives)), where=gives > 0)


def _give(body: Body | None, frame: Pose | None) -> np.ndarray:
    """The 6 × 6 answer of a frame on the body, or else of its center, to impulses on it."""
    if body is None or not body.ever_dynamic:
        return np.zeros((6, 6))
    properties, at_center = mass_properties(body), np.zeros((6, 6))
    at_center[:3, :3] = np.eye(3) / properties.mass
    at_center[3:, 3:] = np.linalg.inv(properties.inertia)
    if frame is None:
        return at_center
    axes = quaternions.to_matrix(frame.rotation).T
    levers = np.cross(frame.position - properties.center, axes)
    jacobian = np.block([[axes, levers], [np.zeros((3, 3)), axes]])
    return jacobian @ at_center @ jacobian.T
