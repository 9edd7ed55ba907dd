"""Joint objects as Joints."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from mathutils import Euler

from ...physics_core.errors import KilnError, naming
from ...physics_core.model import BallJoint, FixedJoint, HingeJoint, Joint, PrismaticJoint
from . import transforms
from .cast import body_id
from .transforms import typed


def _angles(joint: Any, mirrored: bool) -> tuple[float, float] | None:
    if not joint.use_angle_limits:
        return None
    low, high = typed(joint.angle_min), typed(joint.angle_max)
    return (-high, -low) if mirrored else (low, high)


def _slide(joint: Any, unit: float) -> tuple[float, float] | None:
    limits = typed(joint.slide_min) * unit, typed(joint.slide_max) * unit
    return limits if joint.use_slide_limits else None


def _ball(joint: Any, mirrored: bool, _: float) -> dict[str, Any]:
    swing = min(typed(joint.swing_limit), np.pi) if joint.use_swing_limit else None
    return {"swing_limit": swing, "twist_limits": _angles(joint, mirrored)}


# For each type: its class, and its own fields from (settings, mirrored, unit scale).
JOINT_KINDS: dict[str, tuple[type[Joint], Callable[[Any, bool, float], dict[str, Any]]]] = {
    "BALL": (BallJoint, _ball),
    "FIXED": (FixedJoint, lambda *_: {}),
    "HINGE": (HingeJoint, lambda joint, mirrored, _: {"limits": _angles(joint, mirrored)}),
    "PRISMATIC": (PrismaticJoint, lambda joint, _, unit: {"limits": _slide(joint, unit)}),
}


def joint_frame(matrix: np.ndarray, axis: str) -> np.ndarray:
    """A rigid frame whose Z lies along that axis of the matrix."""
    index = "XYZ".index(axis)
    z, x = matrix[:3, index], matrix[:3, (index + 1) % 3]
    z = z / np.linalg.norm(z)
    x = x - z * (x @ z)
    x = x / np.linalg.norm(x)
    y = z[[1, 2, 0]] * x[[2, 0, 1]] - z[[2, 0, 1]] * x[[1, 2, 0]]
    return transforms.compose(np.array([x, y, z]).T, matrix[:3, 3])


def is_mirrored(matrix: np.ndarray) -> bool:
    """A mirrored door opens the other way about its axis."""
    return bool(np.linalg.det(matrix[:3, :3]) < 0)


def read_joint(ob: bpy.types.Object, matrix: np.ndarray, frames: dict, unit: float) -> Joint:
    """`frames` holds the rigid world frame of each object that is a body."""
    joint = ob.kiln.joint
    holder, held = joint.body_a, joint.body_b
    with naming(f'Joint "{ob.name_full}"'):
        transforms.check_usable(matrix)
        _check_end(held, frames, "its Body")
        if holder or not joint.to_world:
            _check_end(holder, frames, "the body that holds it")
    frame = held_frame = joint_frame(matrix, joint.axis)
    if any(joint.start_offset[:] + joint.start_rotation[:]):
        turn = np.array(Euler(joint.start_rotation).to_matrix())
        held_frame = frame @ transforms.compose(turn, np.array(joint.start_offset))
    if holder:
        frame = transforms.relative(frames[holder], frame)
    kind, fields = JOINT_KINDS[joint.type]
    return kind(
        ob.name_full,
        body_id(holder) if holder else None,
        body_id(held),
        frame_a=transforms.to_pose(frame, unit),
        frame_b=transforms.to_pose(transforms.relative(frames[held], held_frame), unit),
        collide=joint.collide,
        **fields(joint, is_mirrored(matrix), unit),
    )


def _check_end(body: bpy.types.Object | None, frames: dict, which: str) -> None:
    fix = "pick another body, or remove the joint"
    if body is None:
        raise KilnError(f"{which} was deleted or never chosen; {fix}")
    if body not in frames:
        raise KilnError(f'"{body.name_full}" was deleted or is not a body in this scene; {fix}')
