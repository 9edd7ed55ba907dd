"""Overlaps that the solver does not look for."""

import numpy as np
from numpy.typing import ArrayLike

from ..layout import Shapes
from ..packing.bodies import origins


def meet(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Whether the bounds of two bodies overlap, and their layers let them collide."""
    seen = (a["layers"] & b["mask"] != 0) & (a["mask"] & b["layers"] != 0)
    return seen & ((a["lower"] < b["upper"]) & (a["upper"] > b["lower"])).all(axis=-1)


def gaps(shapes: Shapes, bodies: np.ndarray, others: np.ndarray, within: ArrayLike) -> np.ndarray:
    """Between each body and its other, or `within` if that is less."""
    from ..queries.probes import gaps_between  # compiled only for the scenes that come here
    from ..queries.search import TARGET

    pairs = np.zeros((len(bodies), 2), TARGET)
    for side, rows in zip(pairs.T, (others, bodies), strict=True):
        side["origin"], side["rotation"] = origins(rows), rows["rotation"]
        side["node"] = rows["node"]
    return gaps_between(shapes, pairs, within)


def inside(shapes: Shapes, bodies: np.ndarray, others: np.ndarray, depth: float) -> np.ndarray:
    """Whether each body is in any of the others by more than `depth` of its own size."""
    own, other = meet(bodies[:, None], others[None]).nonzero()
    deep = gaps(shapes, bodies[own], others[other], 0.0) < -depth * bodies["size"][own]
    return np.bincount(own, deep, len(bodies)) > 0
