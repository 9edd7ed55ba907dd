"""How the pieces of one mesh move: what a skeleton or a vertex animation texture plays."""

from typing import NamedTuple

import numpy as np

from ..geometry import matrices, quaternions


class Moves(NamedTuple):
    """A vertex at rest goes to: position + scale × rotation × (vertex − pivot).

    A piece may be a rigid body, a patch of cloth, or a single vertex that is its own pivot.
    """

    pivots: np.ndarray  # [piece, 3]
    positions: np.ndarray  # [frame, piece, 3]
    rotations: np.ndarray  # [frame, piece, 4], with no change of sign between frames
    scales: np.ndarray  # [frame, piece]; zero hides it
    frame_start: int
    frame_rate: float
    loops: bool = False


def continuous(rotations: np.ndarray) -> np.ndarray:
    """Changes the signs of quaternions [frame, …], in place, to follow on from frame to frame."""
    flips = (rotations[1:] * rotations[:-1]).sum(axis=-1, keepdims=True) < 0
    rotations[1:] *= np.where(flips, -1, 1).cumprod(axis=0)
    return rotations


def rest_frames(world: np.ndarray) -> np.ndarray:
    """For matrices [frame, piece, 4, 4], the first frame on which each piece has a size."""
    return matrices.usable(world).argmax(axis=0)


def moves_of(world: np.ndarray, frame_start: int, frame_rate: float, loops: bool = False) -> Moves:
    """Pieces rest as they are on their `rest_frames`. An uneven change of scale is evened out."""
    usable, pieces = matrices.usable(world), np.arange(world.shape[1])
    linear = np.where(usable[..., None, None], world[..., :3, :3], np.eye(3))
    rests = rest_frames(world)
    changes = linear @ np.linalg.inv(linear[rests, pieces])
    scales = np.cbrt(abs(np.linalg.det(changes))) * usable
    rotations = continuous(quaternions.from_matrix(matrices.split(changes)[0]))
    scales[abs(scales - 1) < 1e-5] = 1  # rounding would have it keyed
    positions = world[..., :3, 3]
    return Moves(
        positions[rests, pieces], positions, rotations, scales, frame_start, frame_rate, loops
    )
