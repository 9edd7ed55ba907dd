"""Wind waves: a sum of Airy's linear waves, with the pressure and the flow beneath them."""

import numpy as np

from ...model import Water
from ...model.water import CELLS_IN_A_WAVE
from .grid import Grid

OTHERS = 23  # waves beside the main one
OCTAVES = (-2.0, 0.7)  # their lengths, from the main one's
SPREAD = 1.2  # radians to either side, for the shortest of them


class Waves:
    """Their mean square is that of one wave of the set height, however irregular they are."""

    def __init__(self, water: Water, grid: Grid) -> None:
        random = np.random.default_rng(water.seed % 2**32)
        shares = (np.arange(OTHERS) + random.random(OTHERS)) / OTHERS
        octaves = np.r_[0, np.interp(shares, (0, 1), OCTAVES)]
        sides = np.r_[0, random.permutation(np.linspace(-1, 1, OTHERS))]
        headings = water.wave_heading + SPREAD * sides * np.interp(octaves, OCTAVES, (1, 0.4))
        lengths = water.wave_length * 2**octaves
        energies = np.minimum(2**octaves, 1) ** 2 * (lengths >= CELLS_IN_A_WAVE * grid.cell)
        energies[1:] *= water.irregularity / (energies[1:].sum() or 1)
        energies[0] = 1 - water.irregularity
        kept = energies > 0
        numbers, headings = 2 * np.pi / lengths[kept], headings[kept]

        self._grid, self._frequencies = grid, grid.frequencies(numbers)
        self._vectors = numbers * np.array([np.cos(headings), np.sin(headings)])
        phases = np.r_[0, random.random(OTHERS)][kept]
        self._amplitudes = np.sqrt(energies[kept]) / 2 * np.exp(2j * np.pi * phases)
        self._along_x, along_y = (
            np.exp(1j * np.outer(axis, k)).astype(np.complex64)
            for axis, k in zip(grid.axes, self._vectors, strict=True)
        )
        self._along_y = np.ascontiguousarray(along_y.conj().view(np.float32).T)
        pressure, rise = grid.fading(numbers), grid.fading(numbers, -1) * self._frequencies
        speeds = self._vectors * grid.gravity / (self._frequencies + 1e-300)
        self._profiles = np.array([pressure, *(pressure * each for each in speeds), -1j * rise])

    def at(
        self, time: float, height: float, drift: np.ndarray, layers: int, flows: bool = True
    ) -> np.ndarray:
        """[channel, layer, x, y]: the pressure in meters of water, and then the flow's x, y, z."""
        phases = np.exp(-1j * (self._frequencies * time + drift @ self._vectors))
        weights = self._profiles[: 4 if flows else 1, :layers] * (
            height * self._amplitudes * phases
        )
        rows = (weights.astype(np.complex64)[:, :, None] * self._along_x).view(np.float32)
        fields = rows.reshape(-1, rows.shape[-1]) @ self._along_y
        return fields.reshape(-1, layers, *self._grid.shape)
