"""What a sound is made with, beside the motion."""

from dataclasses import dataclass

import numpy as np

from ..errors import KilnError
from ..model.values import (
    UNTURNED,
    Checked,
    Quat,
    Track,
    Vec3,
    between,
    checked,
    flag,
    keyable,
    one_of,
    quaternion,
    text,
    vector,
)

RATE = 48_000  # samples a second
SOUND_SPEED = 343.0  # m/s
AIR_IMPEDANCE = 413.0  # Pa for each m/s of the air
FULL_SCALE = 200.0  # Pa, or 140 dB. It is fixed, so that takes can be compared and cut together.
SILENCE = FULL_SCALE / 2**17  # Pa: a quarter of a 16-bit step

KINDS = ("impact", "slide", "roll", "break", "splash", "explosion")
MAX_SAMPLE_SECONDS = 60

decibels = between(-120, 120)


@dataclass(frozen=True, eq=False)
class Listener(Checked):
    """Its right ear is along its own X, like a camera's. Tracks start on a Clip's first frame."""

    position: Vec3 | Track = checked(keyable(vector))
    rotation: Quat | Track = checked(keyable(quaternion), UNTURNED)
    volume: float = checked(decibels, 0.0)
    delay: bool = checked(flag, True)
    muffling: bool = checked(flag, True)


def _waveform(value: np.ndarray) -> np.ndarray:
    try:
        waveform = np.asarray(value, np.float32)
    except (TypeError, ValueError):
        waveform = np.zeros(0, np.float32)
    if waveform.ndim not in (1, 2) or not waveform.size or not np.isfinite(waveform).all():
        raise KilnError("must hold finite numbers: one, or a row of channels, for each moment")
    return waveform


@dataclass(frozen=True, eq=False)
class Sample(Checked):
    """A recording, which plays in place of a surface's own sound. No surface stands for any."""

    surface: str = checked(text)
    waveform: np.ndarray = checked(_waveform)  # full scale is one
    rate: float = checked(between(1000, 1e6), RATE)
    kind: str = checked(one_of(KINDS), "impact")
    volume: float = checked(decibels, 0.0)

    def _check_together(self) -> None:
        if len(self.waveform) > MAX_SAMPLE_SECONDS * self.rate:
            raise KilnError(f"it is longer than {MAX_SAMPLE_SECONDS} s; cut it shorter")
        if not self.waveform.any():
            raise KilnError("it is silent; choose another")

    def _subject(self) -> str:
        return f'Sample for "{self.surface}"' if self.surface else "Sample"
