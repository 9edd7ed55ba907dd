"""How one shape of one substance rings, and how much of that reaches the air."""

import math
from functools import cached_property

import numpy as np

from .modes import modes_of
from .noise import band_noise
from .settings import AIR_IMPEDANCE, RATE, SOUND_SPEED
from .solids import Solid
from .substances import Substance

AUDIBLE = 20.0, 20_000.0  # Hz
SUPPORT_DECAY = 3.0  # a second: whatever a body lies on stops even its lowest mode
GROUND_LOSS = 0.15  # what a fixed body loses to whatever holds it
GROUND_SHARE = 0.1  # and how much of a blow it gives to the air, for the same reason
DEPTH = math.log(1e4)  # a ring is over when it has fallen by 80 dB
ANYWHERE = 0.25  # the share of a blow that ignores its place: no real one is square on a node
CROWD = 2.0  # the modes that are not solved for are noise, as loud as this many that are


class Voice:
    """Its partials are its audible modes and, last, one band of noise for all the higher ones."""

    def __init__(self, solid: Solid, substance: Substance, fixed: bool) -> None:
        self.solid, self.substance, self._fixed = solid, substance, fixed
        size = solid.halves.max()
        self._modes = modes_of(solid.form, tuple(float(f"{h / size:.3g}") for h in solid.halves))
        pitches = self._modes.pitches * substance.speed / size / math.tau
        pitches = np.append(pitches, 2.5 * pitches[-1])
        self._heard = (pitches > AUDIBLE[0]) & (pitches < AUDIBLE[1])
        self.pitches = pitches[self._heard]  # Hz
        loss = substance.loss + fixed * GROUND_LOSS
        self.decays = math.pi * loss * self.pitches + SUPPORT_DECAY
        a, b, c = solid.halves
        self.radius = math.sqrt((a * b + b * c + a * c) / 3)  # of a ball that radiates as well

    def efficiency(self, pitches: np.ndarray) -> np.ndarray:
        """Pa at 1 m for each m/s of its surface. Air slips round what is under a wavelength."""
        waves = (math.tau * pitches / SOUND_SPEED * self.radius) ** 2
        return AIR_IMPEDANCE * self.radius * waves / (1 + waves) / 2

    @cached_property
    def _gains(self) -> np.ndarray:
        # A plate radiates poorly below the pitch at which its waves are as fast as the air's.
        coincidence = SOUND_SPEED**2 / (3.6 * self.solid.halves.min() * self.substance.speed)
        gains = self.efficiency(self.pitches) * np.sqrt((self.pitches / coincidence).clip(max=1))
        return gains * (GROUND_SHARE if self._fixed else 1)

    def struck(self, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """[blow, partial]: Pa at 1 m for each m/s that a sharp blow gives. In the body's axes."""
        solid = self.solid
        points, normals = (points - solid.center) @ solid.axes / solid.halves, normals @ solid.axes
        if not solid.whole:
            points = np.sin(points + 0.5) * (0.8, 0.8, 1)
            normals = np.tile((0.0, 0.0, 1.0), (len(points), 1))
        round_axes = {"box": 0, "cylinder": 2, "ellipsoid": 3}[solid.form]
        points[:, :round_axes] /= np.linalg.norm(points[:, :round_axes], axis=1)[:, None].clip(1)
        moved = self._modes.along(points.clip(-1, 1), normals)
        shares = np.sqrt((1 - ANYWHERE) * moved**2 + ANYWHERE / 3)
        return np.c_[shares, np.full(len(points), CROWD)][:, self._heard] * self._gains

    def partials(self) -> np.ndarray:
        """[partial, sample], each of which starts with an amplitude of one."""
        length = math.ceil(DEPTH / self.decays.min(initial=np.inf) * RATE)
        table = np.zeros((len(self.pitches), length), np.float32)
        # Neighbors start in opposite directions, or all would add up to one spike.
        signs = (-1.0) ** np.cumsum(np.diff(np.log(self.pitches), prepend=0) > 0.01)
        for row, pitch, decay, sign in zip(table, self.pitches, self.decays, signs, strict=True):
            times = np.arange(min(length, math.ceil(DEPTH / decay * RATE)), dtype=np.float32) / RATE
            if self._heard[-1] and pitch == self.pitches[-1]:
                wave = band_noise(len(times), pitch / 2.5, pitch * 1.5, seed=int(pitch))
            else:
                wave = np.sin(np.float32(sign * math.tau * pitch) * times)
            row[: len(times)] = wave * np.exp(np.float32(-decay) * times)
        return table
