"""Inertia as most engines take it."""

import numpy as np
from numpy.typing import ArrayLike

from ..geometry import quaternions
from ..model.values import UNTURNED


def principal(inertia: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The three moments, and the rotation of their axes: none, if the body's own will do."""
    tensor = np.asarray(inertia, float)
    if abs(tensor - np.diag(moments := tensor.diagonal())).max() <= 1e-9 * moments.min():
        return moments, np.array(UNTURNED)
    moments, axes = np.linalg.eigh(tensor)
    return moments, quaternions.from_matrix(axes * np.sign(np.linalg.det(axes)))
