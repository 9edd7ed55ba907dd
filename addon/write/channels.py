"""The transform channels that objects and pose bones have alike."""

from collections.abc import Sequence
from typing import Any

import bpy

from ..read.animation import rotation_path

Owner = Any  # an Object or a PoseBone


def is_bone(owner: Owner) -> bool:
    return isinstance(owner, bpy.types.PoseBone)


def path_to(owner: Owner, name: str) -> str:
    return f"{owner.path_from_id()}.{name}" if is_bone(owner) else name


def get_pose(owner: Owner) -> tuple[float, ...]:
    """Location (3), rotation (4, the last one zero for Euler angles) and scale (3)."""
    rotation = (*getattr(owner, rotation_path(owner.rotation_mode))[:], 0.0)[:4]
    return owner.location[:] + rotation + owner.scale[:]


def set_pose(owner: Owner, pose: Sequence[float], mode: str, with_scale: bool) -> None:
    """`pose` is in the rotation mode `mode`, and is converted if the owner has another by now."""
    wanted = owner.rotation_mode
    path = rotation_path(mode)
    if wanted != mode:
        owner.rotation_mode = mode
    owner.location = pose[:3]
    setattr(owner, path, pose[3:6] if path == "rotation_euler" else pose[3:7])
    if with_scale:
        owner.scale = pose[7:]
    if wanted != mode:
        owner.rotation_mode = "QUATERNION"  # Blender does not convert between Euler orders
        owner.rotation_mode = wanted
