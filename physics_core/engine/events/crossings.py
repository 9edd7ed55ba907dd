"""Finds the moments within a tick at which two moving shapes come to touch, or part."""

from typing import NamedTuple

import numpy as np

from ...geometry import quaternions
from ..layout import AWAKE, Shapes
from ..native.records import QUAT, REAL, VEC, record

CUTS = 4  # an interval that may hold a crossing is cut into this many
GRAZE = 0.02  # of a body's size: a shorter visit may be missed
PRECISION = 1e-4  # of its size: how closely a crossing is found
MAX_LEVELS = 16

# How a center of mass moves and turns, as a share s of the tick goes from 0 to 1. It is at
# start + travel × s + bend × s (1 − s) + kink × a tent that peaks at s = `corner`.
PATH = record(
    start=VEC, travel=VEC, bend=VEC, kink=VEC, corner=REAL, rotation=QUAT, turn=VEC, speed=REAL
)


def paths_between(
    start: np.ndarray, end: np.ndarray, impacts: np.ndarray, time: float, tick: float
) -> np.ndarray:
    """Of all bodies, over the tick that began at `time`: parabolas, or broken lines if they hit."""
    paths = np.zeros(len(start), PATH)
    paths["start"], paths["travel"] = start["position"], end["position"] - start["position"]
    paths["rotation"], paths["corner"] = start["rotation"], 0.5
    turned = (end["rotation"] != start["rotation"]).any(axis=1)
    paths["turn"] = quaternions.turn_between(start["rotation"], end["rotation"]) * turned[:, None]

    free = (start["motion"] == AWAKE)[:, None]
    paths["bend"] = (start["velocity"] * tick - paths["travel"]) * free
    impacts = impacts[impacts["impulse"].argsort(kind="stable")]  # so that the hardest is kept
    hit = np.c_[impacts["body_a"], impacts["body_b"]].ravel()
    paths["corner"][hit] = ((impacts["time"] - time) / tick).clip(1e-6, 1 - 1e-6).repeat(2)
    paths["kink"][hit], paths["bend"][hit] = paths["bend"][hit] * paths["corner"][hit, None], 0

    travel, bend, kink = (np.linalg.norm(paths[n], axis=1) for n in ("travel", "bend", "kink"))
    paths["speed"] = travel + bend + kink / np.minimum(paths["corner"], 1 - paths["corner"])
    return paths


def poses_along(paths: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centers of mass and rotations."""
    s, corner = shares[:, None], paths["corner"][:, None]
    tent = np.minimum(s / corner, (1 - s) / (1 - corner))
    centers = paths["start"] + paths["travel"] * s + paths["bend"] * (s * (1 - s))
    turns = quaternions.from_rotation_vector(paths["turn"] * s)
    return centers + paths["kink"] * tent, quaternions.multiply(turns, paths["rotation"])


class Movers(NamedTuple):
    """One side of each of some pairs."""

    paths: np.ndarray
    nodes: np.ndarray  # the roots of their shapes
    centers: np.ndarray  # of mass, in their own axes
    radii: np.ndarray

    @classmethod
    def of(cls, bodies: np.ndarray, paths: np.ndarray, rows: np.ndarray) -> "Movers":
        return cls(paths[rows], *(bodies[name][rows] for name in ("node", "center", "radius")))

    def speeds(self) -> np.ndarray:
        """The most that any point moves for a unit of the share."""
        return self.paths["speed"] + np.linalg.norm(self.paths["turn"], axis=1) * self.radii


class Crossings(NamedTuple):
    """By pair, and then in order of time."""

    pairs: np.ndarray
    shares: np.ndarray
    entering: np.ndarray
    speeds: np.ndarray  # at which the gap changes, for a unit of the share


def find_crossings(
    shapes: Shapes, a: Movers, b: Movers, sizes: np.ndarray, levels: np.ndarray
) -> tuple[np.ndarray, Crossings]:
    """Whether each pair's gap starts under its level, and when it passes that level.

    A gap changes no faster than the shapes move, which rules most of the tick out at once.
    """
    from ..queries.probes import gaps_between  # compiled only for the scenes that come here
    from ..queries.search import TARGET

    speeds = a.speeds() + b.speeds()

    def measure(pairs: np.ndarray, shares: np.ndarray) -> np.ndarray:
        targets, each = np.zeros((shares.size, 2), TARGET), pairs.repeat(shares.shape[1])
        for side, movers in zip(targets.T, (a, b), strict=True):
            centers, side["rotation"] = poses_along(movers.paths[each], shares.ravel())
            side["origin"] = centers - quaternions.rotate(side["rotation"], movers.centers[each])
            side["node"] = movers.nodes[each]
        gaps = gaps_between(shapes, targets, speeds[each] + sizes[each]) - levels[each]
        return gaps.reshape(shares.shape)

    pairs, width = np.arange(len(sizes)), 1.0
    starts = np.zeros(len(pairs))
    before, after = measure(pairs, np.c_[starts, starts + 1]).T
    inside, found = before < 0, []
    for level in range(MAX_LEVELS, -1, -1):
        span, crosses = speeds[pairs] * width, (before < 0) != (after < 0)
        done = crosses & ((span < PRECISION * sizes[pairs]) | (level == 0))
        rates = (before - after)[done] / width
        found.append((pairs[done], starts[done] + before[done] / rates, rates > 0, abs(rates)))
        possible = (abs(before) + abs(after) < span) & (span > GRAZE * sizes[pairs])
        if not (level and (kept := (crosses | possible) & ~done).any()):
            break
        pairs, width = pairs[kept], width / CUTS
        shares = starts[kept, None] + np.arange(CUTS) * width
        gaps = np.c_[before[kept], measure(pairs, shares[:, 1:]), after[kept]]
        pairs, starts = pairs.repeat(CUTS), shares.ravel()
        before, after = gaps[:, :-1].ravel(), gaps[:, 1:].ravel()
    columns = [np.concatenate(column) for column in zip(*found, strict=True)]
    order = np.lexsort((columns[1], columns[0]))
    return inside, Crossings(*(column[order] for column in columns))
