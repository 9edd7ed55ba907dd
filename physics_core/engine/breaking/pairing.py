"""The broad phase of a World with glue."""

import numpy as np

from ..collision.broad_phase import BroadPhase, ends


class SidedPhase(BroadPhase):
    """Gives no pair to a chip and the Glue that it passes through: see `chips`."""

    sides: np.ndarray | None = None

    def search(self, bodies: np.ndarray) -> np.ndarray:
        keys = super().search(bodies)
        if self.sides is None:
            return keys
        a, b = (self.sides[end] for end in ends(keys))
        return keys[(a == 0) | (a != -b)]
