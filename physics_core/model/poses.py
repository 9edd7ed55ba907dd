"""Poses combined, and as 4 × 4 matrices."""

import numpy as np

from ..geometry import matrices, quaternions
from .bodies import Body
from .surfaces import placed
from .values import Pose, samples


def pose_of(body: Body | None) -> Pose:
    """Where it starts. None is the world."""
    return Pose(samples(body.position)[0], samples(body.rotation)[0]) if body else Pose()


def inside(outer: Pose, inner: Pose) -> Pose:
    """`inner`, which is given in the axes of `outer`, in the axes that `outer` is given in."""
    position = placed(np.array(inner.position), outer)
    return Pose(tuple(position), tuple(quaternions.multiply(outer.rotation, inner.rotation)))


def inverse(pose: Pose) -> Pose:
    back = quaternions.conjugate(pose.rotation)
    return Pose(tuple(-quaternions.rotate(back, pose.position)), tuple(back))


def pose_at(axes: np.ndarray, position: np.ndarray) -> Pose:
    """`axes` are a rotation's columns."""
    return Pose(tuple(position + 0.0), tuple(quaternions.from_matrix(axes) + 0.0))


def matrix_of(pose: Pose) -> np.ndarray:
    return matrices.compose(quaternions.to_matrix(pose.rotation), np.array(pose.position))


def start_matrices(bodies: tuple[Body, ...]) -> np.ndarray:
    """The matrix of each body's `pose_of`, far more quickly than one by one."""
    turns = np.reshape([samples(body.rotation)[0] for body in bodies], (-1, 4))
    places = np.reshape([samples(body.position)[0] for body in bodies], (-1, 3))
    return matrices.compose(quaternions.to_matrix(turns), places)
