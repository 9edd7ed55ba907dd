"""Blender's matrices as a rigid pose and a stretch. All functions take stacks of matrices."""

from functools import lru_cache

import bpy
import numpy as np

from ...physics_core.errors import KilnError
from ...physics_core.model import Pose

# Blender's matrices are 32-bit, so a shear below this share of an axis is rounding.
_ROUNDING = 2e-6
_MIRROR_X = np.array([-1.0, 1.0, 1.0])


def unit_scale(scene: bpy.types.Scene) -> float:
    """Meters in a Blender unit."""
    units = scene.unit_settings
    return 1.0 if units.system == "NONE" else typed(units.scale_length)


@lru_cache(maxsize=4096)
def typed(value: float) -> float:
    """The number that was typed into a 32-bit property: 0.4, not 0.4000000059604645."""
    return float(str(np.float32(value))) if value else 0.0


def usable(matrices: np.ndarray) -> np.ndarray:
    """Which matrices are finite and keep a volume."""
    linear = matrices[..., :3, :3]
    with np.errstate(all="ignore"):
        lengths = np.linalg.norm(linear, axis=-2)
        solid = abs(np.linalg.det(linear)) > 1e-6 * lengths.prod(axis=-1)
    return solid & np.isfinite(matrices).all(axis=(-1, -2))


def check_usable(matrices: np.ndarray) -> None:
    if not np.isfinite(matrices).all():
        raise KilnError("its transform, or a parent's, holds NaN or infinity; type it in again")
    if not usable(matrices).all():
        raise KilnError("its scale, or a parent's, is zero along an axis; give it a size")


def split(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rotation and the stretch whose product is the 3 × 3 part. A mirror stretches X."""
    linear = matrices[..., :3, :3].reshape(-1, 3, 3)
    signs = np.where(mirrored(linear)[:, None], _MIRROR_X, 1.0)
    lengths = np.linalg.norm(linear, axis=1) * signs
    rotations = linear / lengths[:, None, :]
    stretches = lengths[:, None, :] * np.eye(3)
    if (sheared := shear(rotations) > _ROUNDING).any():
        left, _, right = np.linalg.svd(rotations[sheared])
        rotations[sheared] = left @ right
        stretches[sheared] = rotations[sheared].transpose(0, 2, 1) @ linear[sheared]
    shape = (*matrices.shape[:-2], 3, 3)
    return rotations.reshape(shape), stretches.reshape(shape)


def shear(axes: np.ndarray) -> np.ndarray:
    """The largest cosine between any two of three unit columns."""
    return abs(np.einsum("...ij,...ij->...j", axes, np.roll(axes, 1, axis=-1))).max(axis=-1)


def rounded(stretches: np.ndarray) -> np.ndarray:
    """To six digits, so that objects of one scale share a shape however they are turned."""
    step = 10.0 ** (5 - np.floor(np.log10(abs(stretches).max(axis=-2, keepdims=True))))
    return np.round(stretches * step) / step + 0.0  # adding zero turns -0 into 0


def to_quaternions(rotations: np.ndarray) -> np.ndarray:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(rotations, (-2, -1), (0, 1))
    # Each row is the quaternion times one of its own parts; the largest part is the most exact.
    rows = np.array(
        [
            [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
            [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
            [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
            [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
        ]
    )
    best = np.array([rows[i, i] for i in range(4)]).argmax(axis=0)
    chosen = np.moveaxis(np.take_along_axis(rows, best[None, None], axis=0)[0], 0, -1)
    return chosen / np.linalg.norm(chosen, axis=-1, keepdims=True)


def compose(linear: np.ndarray, positions: np.ndarray) -> np.ndarray:
    matrices = np.zeros((*linear.shape[:-2], 4, 4))
    matrices[..., :3, :3], matrices[..., :3, 3], matrices[..., 3, 3] = linear, positions, 1.0
    return matrices


def rigid(matrices: np.ndarray) -> np.ndarray:
    """Without scale, shear or mirror: the axes that a body's shape is given in."""
    return compose(split(matrices)[0], matrices[..., :3, 3])


def mirrored(matrices: np.ndarray) -> np.ndarray:
    return np.linalg.det(matrices[..., :3, :3]) < 0


def relative(frames: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """`matrices` as seen from the rigid `frames`."""
    back = np.swapaxes(frames[..., :3, :3], -1, -2)
    offsets = matrices[..., :3, 3:] - frames[..., :3, 3:]
    return compose(back @ matrices[..., :3, :3], (back @ offsets)[..., 0])


def to_poses(frames: np.ndarray, unit: float) -> list[Pose]:
    positions, rotations = frames[:, :3, 3] * unit, to_quaternions(frames[:, :3, :3])
    return list(map(Pose, positions.tolist(), rotations.tolist()))
