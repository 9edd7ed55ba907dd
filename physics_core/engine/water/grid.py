"""The points on which a water's waves and ripples are known, and its shore among them."""

import math

import numpy as np
from scipy.fft import next_fast_len
from scipy.spatial import KDTree

from ...errors import KilnError
from ...model import Water
from ...model.values import samples

MOST_LAYERS = 9
_FEWEST_POINTS = 4
_SHORE_POINTS = 8  # in a cell's length


class Grid:
    """Arrays are [x, y] or [layer, x, y], in the water's axes. Layer n is 2ⁿ − 1 cells deep."""

    def __init__(self, water: Water, gravity: float) -> None:
        size = np.array(water.size)
        counts = np.maximum(np.round(size / water.cell).astype(int) + 1, _FEWEST_POINTS)
        if counts[0] != counts[1]:  # a count with large prime factors makes ripples slow
            counts[counts.argmin()] = min(next_fast_len(int(counts.min()), True), counts.max())
        self.shape, self.steps = (int(counts[0]), int(counts[1])), size / (counts - 1)
        self.corner, self.cell, self.gravity = -size / 2, water.cell, gravity
        self.axes = [np.linspace(-s / 2, s / 2, n) for s, n in zip(size, counts, strict=True)]
        self.places = np.stack(np.meshgrid(*self.axes, indexing="ij"), axis=-1)
        self.depth = max(samples(water.depth)) if water.depth else math.inf
        self.depths = (2.0 ** np.arange(MOST_LAYERS) - 1) * self.cell
        if water.shore is None:
            self.shore, self.nearest = None, self.places
            self.inside = (size / 2 - abs(self.places)).min(axis=-1)
        else:
            self.shore = water.shore
            self.nearest, self.inside = self._to_shore(water.shore)
            if self.inside.max() <= 0:
                raise KilnError("it is too narrow for its resolution; raise that")

    def layers_to(self, depth: float) -> int:
        """How many it takes to reach that deep."""
        return min(int(np.searchsorted(self.depths, min(depth, self.depth))) + 1, MOST_LAYERS)

    def frequencies(self, numbers: np.ndarray) -> np.ndarray:
        """Of waves with these wave numbers, in rad/s."""
        return np.sqrt(self.gravity * numbers * np.tanh(numbers * min(self.depth, 1e30)))

    def fading(self, numbers: np.ndarray, sign: int = 1) -> np.ndarray:
        """The share of a wave's pressure in each layer; with a sign of −1, that of its rise."""
        bottom = min(self.depth, 1e30)
        depths = np.minimum(self.depths, bottom).reshape(-1, *[1] * numbers.ndim)
        mirrored = sign * np.exp(-numbers * (2 * bottom - depths))
        return (np.exp(-numbers * depths) + mirrored) / (1 + sign * np.exp(-2 * numbers * bottom))

    def _to_shore(self, lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's nearest on the shore, and its distance, which is negative on land."""
        starts, spans = lines[:, :2], lines[:, 2:] - lines[:, :2]
        lengths = np.linalg.norm(spans, axis=1).clip(max=2 * -self.corner.sum())
        counts = np.ceil(lengths * _SHORE_POINTS / self.cell).astype(int) + 1
        owners = np.arange(len(lines)).repeat(counts)
        shares = np.concatenate([(np.arange(count) + 0.5) / count for count in counts])
        line = owners[
            KDTree(starts[owners] + spans[owners] * shares[:, None]).query(self.places)[1]
        ]
        along = ((self.places - starts[line]) * spans[line]).sum(axis=-1)
        along /= (spans[line] ** 2).sum(axis=-1) + 1e-300
        nearest = starts[line] + spans[line] * along.clip(0, 1)[..., None]

        wet = np.empty(self.shape, bool)
        for column, x in zip(wet, self.axes[0], strict=True):
            met = (lines[:, 0] <= x) != (lines[:, 2] <= x)
            ys = starts[met, 1] + (x - starts[met, 0]) * spans[met, 1] / spans[met, 0]
            column[:] = np.searchsorted(np.sort(ys), self.axes[1]) % 2
        return nearest, np.linalg.norm(nearest - self.places, axis=-1) * np.where(wet, 1, -1)
