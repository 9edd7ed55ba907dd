"""From a Model and its motion to what a listener hears."""

import io
import math
import wave
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .. import files
from ..clips import Clip, Timing
from ..clips.baking import Progress
from ..clips.reduction import reach_of
from ..errors import KilnError
from ..model import Events, Model, values
from .settings import RATE, Listener, Sample

MAX_SECONDS = 1200  # mixing that much takes about 3 GB
LOUD, QUIET = 3.0, -50.0  # dB over and under full scale, past which Volume needs changing


class Motion(NamedTuple):
    """As much of a Clip as is heard."""

    bodies: tuple[str, ...]
    frame_start: int
    frame_rate: float
    positions: np.ndarray
    rotations: np.ndarray
    events: Events
    loops: bool = False


@dataclass(frozen=True, eq=False)
class Soundtrack:
    waveform: np.ndarray  # [sample, ear] in 16 bits, left first, from the Clip's first frame
    warnings: tuple[str, ...] = ()

    @property
    def peak(self) -> float:
        """In decibels of full scale."""
        highest = int(abs(self.waveform).max(initial=0))
        return 20 * math.log10(highest / 32767) if highest else -math.inf

    def wav(self) -> bytes:
        with wave.open(content := io.BytesIO(), "wb") as file:
            file.setparams((2, 2, RATE, 0, "NONE", ""))
            file.writeframes(self.waveform.tobytes())
        return content.getvalue()

    def save(self, path: files.PathLike) -> None:
        files.write_bytes(path, self.wav())


def check_length(seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise KilnError(
            f"The take lasts {seconds:,.0f} s, and a sound can last {MAX_SECONDS:,} s; trim it"
        )


def vantage(model: Model) -> list[float]:
    """A place in front of where the dynamic bodies start, from which all of them are in view."""
    if not (bodies := [body for body in model.bodies if body.ever_dynamic]):
        return [0.0, 0.0, 0.0]
    starts = np.array([values.samples(body.position)[0] for body in bodies])
    size = max(map(reach_of, {body.shape for body in bodies}))
    distance = max(12 * size, 1.5 * np.ptp(starts, axis=0).max())
    return ((starts.min(axis=0) + starts.max(axis=0)) / 2 - (0, distance, 0)).tolist()


def render(
    model: Model,
    clip: Clip | Motion,
    listener: Listener,
    samples: Iterable[Sample] = (),
    *,
    timing: Timing | None = None,
    progress: Progress | None = None,
) -> Soundtrack:
    """`timing` is the one that the Clip was baked with."""
    from .cast import Cast  # these load SciPy
    from .mixing import Mix
    from .rubbing import play_rubs
    from .rubs import find_rubs
    from .samples import Library
    from .strikes import Strikes

    def stage(text: str, start: float, end: float) -> Callable[[float], None]:
        def report(share: float) -> None:
            if progress:
                progress(text, start + (end - start) * share)

        report(0)
        return report

    check_length(seconds := len(clip.positions) / clip.frame_rate)
    if not any(body.ever_dynamic for body in model.bodies):
        silence = np.zeros((round(seconds * RATE), 2), "<i2")
        return Soundtrack(silence, ("The sound is silent: only dynamic rigid bodies make any",))
    cast, library = Cast(model, clip), Library(samples)
    mix = Mix(seconds - clip.loops / clip.frame_rate)
    report = stage("Sounding impacts", 0, 0.4)
    Strikes(clip.events, cast, listener, library, mix).play(report)
    clock = (timing or Timing()).speeds(cast.scene_times) / model.frame_rate
    rubs = find_rubs(cast, clip.events, clock, stage("Finding what slides and rolls", 0.4, 0.7))
    play_rubs(rubs, cast, listener, library, mix, stage("Sounding slides and rolls", 0.7, 1))
    waveform, excess = mix.finish(clip.loops)

    surfaces = (material.surface for material in cast.replay.materials)
    warnings = [
        f'No material has the surface "{surface}", so its samples were not played'
        for surface in library.unmatched(surfaces)
    ]
    if excess > LOUD:
        warnings.append(
            f"The loudest sounds were held down by {excess:.0f} dB so as not to clip; "
            "lower Volume, or move the listener away"
        )
    elif (peak := Soundtrack(waveform).peak) == -math.inf:
        warnings.append("The sound is silent: nothing hits, slides or rolls within earshot")
    elif peak < QUIET:
        warnings.append(
            f"The sound peaks at {peak:.0f} dB; raise Volume, or move the listener nearer"
        )
    return Soundtrack(waveform, tuple(warnings))
