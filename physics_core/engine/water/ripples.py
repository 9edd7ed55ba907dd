"""Ripples, as the cosine modes of the surface. Each swings at its own rate, so rings spread out
as real ones do, and no tick is too long. Tessendorf's "Simulating Ocean Water" has the idea.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft, special

from ...model import Water
from .grid import Grid

BLUR = 0.2  # in cells²: takes out what is too fine for the grid to carry
BEACH = 0.15  # of the shorter side: the strip in which a shore swallows ripples


# For `firmness`: wave numbers × the draft. Resonance, at 1, lies between two of them.
_EDGES = np.linspace(0, 4, 81)
_MIDDLES = (_EDGES[1:] + _EDGES[:-1]) / 2


class Swing(NamedTuple):
    """The surface at one moment. Its arrays are never changed, since checkpoints share them."""

    heights: np.ndarray  # [x, y]
    momenta: np.ndarray  # by mode: the velocity potential ÷ gravity


def _modes(values: np.ndarray) -> np.ndarray:
    return fft.dctn(values, axes=(-2, -1), norm="ortho")


def _points(modes: np.ndarray) -> np.ndarray:
    return fft.idctn(modes, axes=(-2, -1), norm="ortho")


class Ripples:
    def __init__(self, water: Water, grid: Grid, tick: float) -> None:
        self.still = Swing(*np.zeros((2, *grid.shape), np.float32))
        along = (
            np.pi * np.arange(n) / (n * s) for n, s in zip(grid.shape, grid.steps, strict=True)
        )
        numbers = np.hypot(*np.meshgrid(*along, indexing="ij"))
        rates, half = grid.frequencies(numbers), tick / 2
        self._water, self._absorbs = water, not water.reflects or water.current != (0, 0, 0)
        self._beach = width = max(BEACH * min(water.size), grid.cell)
        decay = np.exp(-self._calming(numbers) * rates * half)
        decay[0, 0] = 0  # the level stays as it is set
        sines = half * np.sinc(rates * half / np.pi)
        turn = np.array([np.cos(rates * half), rates**2 * sines, sines]) * decay
        self._turn = turn.astype(np.float32)
        blur = np.exp(-BLUR * (numbers * grid.cell) ** 2)
        self._fading = (grid.fading(numbers) * blur).astype(np.float32)
        self._gain = water.ripples * tick / grid.steps.prod()

        # Only heights are damped in place: cutting into the potential would add energy.
        kept = np.ones(grid.shape) * (grid.inside > -grid.cell)
        if self._absorbs:
            rate = 2 * grid.frequencies(np.array(np.pi / width))
            kept *= np.exp(-rate * tick * (1 - grid.inside / width).clip(0, 1) ** 2)
        self._kept = kept.astype(np.float32)

    def _calming(self, numbers: np.ndarray) -> np.ndarray:
        """A wave that is too long for the beach would come back, so it dies on its way there."""
        too_long = self._absorbs / (1 + (numbers * self._beach / np.pi) ** 4)
        return self._water.calming + 4 * too_long / np.maximum(numbers * min(self._water.size), 4)

    def advance(self, swing: Swing, sources: np.ndarray) -> tuple[Swing, np.ndarray]:
        """One tick on, with `sources` in m³/s half way. Also gives each layer's pressure.

        What a layer makes fades upward just as what it feels fades downward. That is why bodies
        and ripples only ever trade energy.
        """
        fading = self._fading[: len(sources)]
        heights, momenta = self._half_tick(_modes(swing.heights * self._kept), swing.momenta)
        if len(sources):
            heights += (_modes(sources) * fading).sum(axis=0) * np.float32(self._gain)
        heights, momenta = self._half_tick(heights, momenta)
        return Swing(_points(heights), momenta), _points(heights * fading)

    def _half_tick(self, heights: np.ndarray, momenta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        same, rise, fall = self._turn
        return same * heights + rise * momenta, same * momenta - fall * heights

    def firmness(self, areas: np.ndarray, volumes: np.ndarray) -> np.ndarray:
        """By what share a body's own ripples stiffen its bobbing, taking it for a round one.

        The surface runs on beneath a hull, so the heap that a body pushes up presses back on it.
        The imaginary part is twice the damping ratio of what they carry off for good.
        """
        drafts, water = (volumes / areas)[:, None], self._water
        widths = np.sqrt(areas / np.pi)[:, None] / drafts * _EDGES
        spectrum = -np.diff(special.j0(widths) ** 2 + special.j1(widths) ** 2)
        blur = (2 * BLUR + 1 / 6) * (_MIDDLES * water.cell / drafts) ** 2  # and the grid's own
        swing = 1j + self._calming(_MIDDLES / drafts) * _MIDDLES**0.5
        gains = np.exp(-2 * _MIDDLES - blur) * 1j * swing / (swing**2 + _MIDDLES)
        total = water.ripples * (spectrum * gains).sum(axis=1)
        return total if self._absorbs else total.real + 0j

    def carried(self, swing: Swing, cells: np.ndarray) -> Swing:
        """Downstream by whole cells."""
        counts = swing.heights.shape
        sources = [np.arange(count) - by for count, by in zip(counts, cells, strict=True)]
        kept = [each.clip(0, count - 1) for each, count in zip(sources, counts, strict=True)]
        heights = swing.heights[np.ix_(*kept)] * np.outer(*map(np.equal, sources, kept))
        return Swing(heights, _modes(_points(swing.momenta)[np.ix_(*kept)]))
