"""A scene's listener and samples, as physics_core takes them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...physics_core import files
from ...physics_core.errors import KilnError, naming
from ...physics_core.model import Track
from ...physics_core.sound import Listener, Sample
from ...physics_core.sound.settings import MAX_SAMPLE_SECONDS
from . import transforms


def listeners_of(scene: bpy.types.Scene, frames: Sequence[int]) -> list[bpy.types.Object]:
    """The one on each frame, since markers cut between cameras. Empty if there is none."""
    chosen = scene.kiln.sound.listener
    cuts = sorted((m for m in scene.timeline_markers if m.camera), key=lambda m: m.frame)
    if cuts and not chosen:
        passed = np.searchsorted([marker.frame for marker in cuts], frames, side="right")
        found = [cuts[max(count - 1, 0)].camera for count in passed]
    else:
        found = [ob] * len(frames) if (ob := chosen or scene.camera) else []
    for ob in set(found) - set(scene.objects):
        raise KilnError(f'The listener "{ob.name_full}" is not in the scene; choose another')
    return found


def read_listener(scene: bpy.types.Scene, position: Any, rotation: Any) -> Listener:
    settings = scene.kiln.sound
    volume = transforms.typed(settings.volume)
    return Listener(position, rotation, volume, settings.use_delay, settings.use_muffling)


def tracks_of(matrices: np.ndarray, unit: float, frame_rate: float) -> tuple[Track, Track]:
    """Of a position in meters, and of a rotation."""
    transforms.check_usable(matrices)
    times = np.arange(len(matrices)) / frame_rate
    rotations = transforms.to_quaternions(transforms.split(matrices)[0])
    positions = matrices[:, :3, 3] * unit
    return Track(times, tuple(positions.tolist())), Track(times, tuple(rotations.tolist()))


def sample_paths(scene: bpy.types.Scene) -> list[Path]:
    paths = (bpy.path.abspath(s.filepath, library=scene.library) for s in scene.kiln.sound.samples)
    return [Path(path).resolve() for path in paths]


def read_samples(scene: bpy.types.Scene) -> list[Sample]:
    return [
        read_sample(item.filepath, item.surface, item.kind, item.volume, scene.library)
        for item in scene.kiln.sound.samples
    ]


def read_sample(
    filepath: str, surface: str, kind: str, volume: float, library: Any = None
) -> Sample:
    import aud

    if not filepath:
        raise KilnError(f'The sample for "{surface}" has no file; choose one, or remove it')
    path = Path(bpy.path.abspath(filepath, library=library)).absolute()
    files.check_readable(path)
    # `aud` can end the process on a file that it cannot read, and Blender's own loading cannot.
    probe = bpy.data.sounds.load(str(path))
    rate = probe.samplerate
    bpy.data.sounds.remove(probe)
    waveform: Any = aud.Sound(str(path)).limit(0, MAX_SAMPLE_SECONDS + 1).data() if rate else ()
    if not len(waveform):
        raise KilnError(
            f'Cannot read "{path}": it is damaged, or not a sound; choose a WAV, FLAC, Ogg or MP3'
        )
    with naming(f'"{path}"'):
        return Sample(surface, waveform, rate, kind.lower(), volume)
