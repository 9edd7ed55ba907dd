"""One tick, as the forces see it, and the sums of what they do in it."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...geometry import quaternions
from ..layout import ASLEEP, AWAKE
from ..state import State

_TENSOR = np.array([(0, 3, 4), (3, 1, 5), (4, 5, 2)])


class Loads:
    """A force holds for a whole tick, at its value half way through: that is second order.

    Arrays have a row for each body, and one more for the world.
    """

    def __init__(self, state: State, duration: float) -> None:
        self.state, self.bodies, self.tick = state, state.bodies, state.tick
        self.duration, self.time = duration, state.tick * duration  # seconds; `time` is its start
        self.forces, self.torques = np.zeros((2, len(self.bodies), 3))
        self.drags = np.zeros((len(self.bodies), 2))
        self.belts: dict[int, np.ndarray] = {}  # by row: the surface's velocity, in the body's axes

    @cached_property
    def dynamic(self) -> np.ndarray:
        return self.bodies["motion"] >= ASLEEP

    # These four are foreseen for the middle of the tick.

    @cached_property
    def centers(self) -> np.ndarray:
        return self.bodies["position"] + self.bodies["velocity"] * (self.duration / 2)

    @cached_property
    def rotations(self) -> np.ndarray:
        turns = quaternions.from_rotation_vector(self.bodies["spin"] * (self.duration / 2))
        return quaternions.multiply(turns, self.bodies["rotation"])

    @cached_property
    def velocities(self) -> np.ndarray:
        return self._foreseen(self.bodies["velocity"], self.bodies["acceleration"], 0)

    @cached_property
    def spins(self) -> np.ndarray:
        bodies = self.bodies
        gain = bodies["spin_up"] - bodies["spin"] * bodies["damping"][:, 1:]
        return self._foreseen(bodies["spin"], gain, 1)

    def _foreseen(self, speeds: np.ndarray, gains: np.ndarray, column: int) -> np.ndarray:
        # Under a stiff drag, an acceleration does not last.
        lasting = 1 / (1 + (self.bodies["damping"][:, column] * self.duration) ** 2)
        return (
            speeds
            + gains * (lasting * (self.bodies["motion"] == AWAKE) * self.duration / 2)[:, None]
        )

    def push(
        self,
        rows: Any,
        force: ArrayLike,
        torque: ArrayLike = 0.0,
        *,
        drag: ArrayLike = 0.0,
        spin_drag: ArrayLike = 0.0,
    ) -> None:
        """Adds forces through the centers of mass of a row, or of distinct rows, and torques.

        If they depend on velocity, give them for `velocities` and `spins`, and say about how much
        they fall for each m/s (`drag`) or rad/s (`spin_drag`). No drag is then too stiff.
        """
        self.forces[rows] += force
        self.torques[rows] += torque
        self.drags[rows, 0] += drag
        self.drags[rows, 1] += spin_drag


def inverse_inertias(bodies: np.ndarray, rows: Any, rotations: np.ndarray) -> np.ndarray:
    """In world axes, and zero about locked ones."""
    turns, free = quaternions.to_matrix(rotations), bodies["free_axes"][rows]
    inertia = turns @ bodies["inertia"][rows][..., _TENSOR] @ turns.swapaxes(-1, -2)
    both_free = free[..., :, None] * free[..., None, :]
    return np.linalg.inv(inertia * np.maximum(both_free, np.eye(3))) * both_free
