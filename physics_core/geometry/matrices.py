"""4 × 4 matrices as a rigid pose and a stretch. All functions take stacks of matrices."""

import numpy as np

# Most matrices come as 32-bit, so a shear below this share of an axis is rounding.
_ROUNDING = 2e-6
_MIRROR_X = np.array([-1.0, 1.0, 1.0])


def usable(matrices: np.ndarray) -> np.ndarray:
    """Which matrices are finite and keep a volume."""
    linear = matrices[..., :3, :3]
    with np.errstate(all="ignore"):
        lengths = np.linalg.norm(linear, axis=-2)
        solid = abs(np.linalg.det(linear)) > 1e-6 * lengths.prod(axis=-1)
    return solid & np.isfinite(matrices).all(axis=(-1, -2))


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


def without_stretch(linear: np.ndarray) -> np.ndarray:
    """The nearest rotation to a 3 × 3 matrix or, if it mirrors, the nearest mirrored one."""
    left, _, right = np.linalg.svd(linear)
    return left @ right
