"""Blender's matrices as a rigid pose and a stretch. All functions take stacks of matrices."""

from functools import lru_cache

import bpy
import numpy as np

from ...physics_core.errors import KilnError
from ...physics_core.geometry.matrices import (
    compose,
    mirrored,
    relative,
    rigid,
    shear,
    split,
    usable,
)
from ...physics_core.geometry.quaternions import from_matrix as to_quaternions
from ...physics_core.model import Pose

__all__ = ["compose", "mirrored", "relative", "rigid", "shear", "split", "to_quaternions", "usable"]


def unit_scale(scene: bpy.types.Scene) -> float:
    """Meters in a Blender unit."""
    units = scene.unit_settings
    return 1.0 if units.system == "NONE" else typed(units.scale_length)


@lru_cache(maxsize=4096)
def typed(value: float) -> float:
    """The number that was typed into a 32-bit property: 0.4, not 0.4000000059604645."""
    return float(str(np.float32(value))) if value else 0.0


def check_usable(matrices: np.ndarray) -> None:
    if not np.isfinite(matrices).all():
        raise KilnError("its transform, or a parent's, holds NaN or infinity; type it in again")
    if not usable(matrices).all():
        raise KilnError("its scale, or a parent's, is zero along an axis; give it a size")


def rounded(stretches: np.ndarray) -> np.ndarray:
    """To six digits, so that objects of one scale share a shape however they are turned."""
    step = 10.0 ** (5 - np.floor(np.log10(abs(stretches).max(axis=-2, keepdims=True))))
    return np.round(stretches * step) / step + 0.0  # adding zero turns -0 into 0


def to_poses(frames: np.ndarray, unit: float) -> list[Pose]:
    positions, rotations = frames[:, :3, 3] * unit, to_quaternions(frames[:, :3, :3])
    return list(map(Pose, positions.tolist(), rotations.tolist()))
