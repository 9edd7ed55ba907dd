"""Joint objects as Joints."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np
from mathutils import Euler

from ...physics_core.errors import KilnError, naming
from ...physics_core.model import BallJoint, FixedJoint, HingeJoint, Joint, Pose, PrismaticJoint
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


def joint_frames(matrices: np.ndarray, axes: list[str]) -> np.ndarray:
    """Rigid frames whose Z lies along the named axis of each matrix."""
    rows, index = np.arange(len(axes)), np.array(["XYZ".index(axis) for axis in axes], int)
    z, x = matrices[rows, :3, index], matrices[rows, :3, (index + 1) % 3]
    z = z / np.linalg.norm(z, axis=1, keepdims=True)
    y = np.cross(z, x)
    y /= np.linalg.norm(y, axis=1, keepdims=True)
    return transforms.compose(np.stack([np.cross(y, z), y, z], axis=-1), matrices[:, :3, 3])


def read_joints(objects: list, matrices: np.ndarray, frames: dict, unit: float) -> list[Joint]:
    """`frames` holds the rigid world frame of each object that is a body."""
    settings = [ob.kiln.joint for ob in objects]
    for i, usable in enumerate(transforms.usable(matrices)):
        with naming(f'Joint "{objects[i].name_full}"'):
            if not usable:
                transforms.check_usable(matrices[i])
            _check_end(settings[i].body_b, frames, "its Body")
            if settings[i].body_a or not settings[i].to_world:
                _check_end(settings[i].body_a, frames, "the body that holds it")

    def poses(bodies: list, world: np.ndarray) -> list[Pose]:
        own = np.reshape([frames[ob] if ob else np.eye(4) for ob in bodies], (-1, 4, 4))
        return transforms.to_poses(transforms.relative(own, world), unit)

    world = joint_frames(matrices, [joint.axis for joint in settings])
    frames_a = poses([joint.body_a for joint in settings], world)
    for joint, frame in zip(settings, world, strict=True):
        if any(joint.start_offset[:] + joint.start_rotation[:]):
            turn = np.array(Euler(joint.start_rotation).to_matrix())
            frame[:] = frame @ transforms.compose(turn, np.array(joint.start_offset))
    frames_b = poses([joint.body_b for joint in settings], world)
    mirrored = transforms.mirrored(matrices)  # such a door opens the other way about its axis

    joints = []
    for i, joint in enumerate(settings):
        kind, fields = JOINT_KINDS[joint.type]
        ends = joint.body_a and body_id(joint.body_a), body_id(joint.body_b)
        shared = {"frame_a": frames_a[i], "frame_b": frames_b[i], "collide": joint.collide}
        joints.append(
            kind(objects[i].name_full, *ends, **shared | fields(joint, mirrored[i], unit))
        )
    return joints


def _check_end(body: bpy.types.Object | None, frames: dict, which: str) -> None:
    fix = "pick another body, or remove the joint"
    if body is None:
        raise KilnError(f"{which} was deleted or never chosen; {fix}")
    if body not in frames:
        raise KilnError(f'"{body.name_full}" was deleted or is not a body in this scene; {fix}')
