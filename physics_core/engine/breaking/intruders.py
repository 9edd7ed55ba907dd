"""Overlaps that the solver does not look for."""

import numpy as np

from ..layout import Shapes
from ..packing.bodies import origins


def near(bodies: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[body, other]: whether their bounds overlap, and their layers let them collide."""
    a, b = bodies[:, None], others[None]
    meet = (a["layers"] & b["mask"] != 0) & (a["mask"] & b["layers"] != 0)
    return meet & ((a["lower"] < b["upper"]) & (a["upper"] > b["lower"])).all(axis=2)


def inside(shapes: Shapes, bodies: np.ndarray, others: np.ndarray, depth: float) -> np.ndarray:
    """Whether each body is in any of the others by more than `depth` of its own size."""
    from ..queries.probes import gaps_between  # compiled only for the scenes that come here
    from ..queries.search import TARGET

    own, other = near(bodies, others).nonzero()
    pairs = np.zeros((len(own), 2), TARGET)
    for side, rows in zip(pairs.T, (others[other], bodies[own]), strict=True):
        side["origin"], side["rotation"], side["node"] = (
            origins(rows),
            rows["rotation"],
            rows["node"],
        )
    deep = gaps_between(shapes, pairs, 0.0) < -depth * bodies["size"][own]
    return np.bincount(own, deep, len(bodies)) > 0
