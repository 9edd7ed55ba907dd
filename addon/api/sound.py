"""A take's sound. Without a take, each verb uses the shown one."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...physics_core import files, worker
from ...physics_core.errors import KilnError, naming
from ...physics_core.model import Events, Model
from ...physics_core.sound import RATE, Motion, Soundtrack, render
from ...physics_core.sound.rendering import check_length, vantage
from ..properties.sound import KINDS
from ..read import transforms
from ..read.cast import body_id
from ..read.clips import read_timing
from ..read.sound import (
    listeners_of,
    read_listener,
    read_sample,
    read_samples,
    sample_paths,
    tracks_of,
)
from ..read.tracks import frame_rate
from ..write import sounds
from ..write.events import stored_events
from ..write.playback import entries_of, frames_of, take_shown, world_matrices
from ..write.switching import take_with
from .arguments import Scene, chosen, output
from .models import read_model
from .pending import Pending, scene_with
from .takes import is_stale, resolved


def make_sound(
    take: Any = None,
    path: files.PathLike | None = None,
    *,
    progress: Callable[[str, float], None] | None = None,
    scene: Scene | None = None,
) -> Soundtrack:
    """Puts it on the sequencer, in place of the take's last. With a `path`, saves it there too."""
    order = _Order(*resolved(take, scene, or_shown=True), path)
    return order.deliver(render(*order.arguments, timing=order.timing, progress=progress))


def start_sound(
    take: Any = None, path: files.PathLike | None = None, *, scene: Scene | None = None
) -> Pending:
    """Like `make_sound`, but in the worker process while Blender goes on."""
    order = _Order(*resolved(take, scene, or_shown=True), path)
    return Pending(worker.start("sound", *order.arguments, timing=order.timing), order.deliver)


def save_sound(path: files.PathLike, take: Any = None, *, scene: Scene | None = None) -> Path:
    """Saves the sound that the take has, and returns the file."""
    scene, take = resolved(take, scene, or_shown=True)
    target, strips = wav_path(path, scene), sounds.strips_of(scene, take.uid)
    if not (packed := strips and strips[0].sound.packed_file):
        raise KilnError(f'"{take.name}" has no sound in this file; make it first')
    files.write_bytes(target, packed.data)
    return target


def remove_sound(take: Any = None, *, scene: Scene | None = None) -> None:
    scene, take = resolved(take, scene, or_shown=True)
    sounds.remove(scene, take.uid)


def add_sample(
    path: files.PathLike, surface: str = "", kind: str = "IMPACT", *, scene: Scene | None = None
) -> Any:
    """Returns the new item of `scene.kiln.sound.samples`. No surface stands for any."""
    settings, kind = (scene or bpy.context.scene).kiln.sound, chosen(kind, KINDS, "kind of sample")
    read_sample(str(path), surface, kind, 0.0)
    item = settings.samples.add()
    item.surface, item.kind = surface, kind
    item.filepath = str(path) if str(path).startswith("//") else str(Path(path).absolute())
    settings.active_sample = len(settings.samples) - 1
    return item


def wav_path(path: files.PathLike, scene: Scene) -> Path:
    target = output(path, ".wav")
    if target.resolve() in sample_paths(scene):
        raise KilnError(f'"{path}" is one of the samples; save the sound under another name')
    return target


class _Order:
    """All that is read from the scene. It holds no Blender data, which undo would free."""

    def __init__(self, scene: Scene, take: Any, path: files.PathLike | None) -> None:
        self._path = None if path is None else wav_path(path, scene)
        self._scene, self._take, self._warnings = scene.session_uid, take.uid, []
        # Time Stretching slows the keys down, and leaves strips as they are.
        stretch = scene.render.frame_map_new / scene.render.frame_map_old
        self._start, self._rate = take.frame_start * stretch, frame_rate(scene)
        check_length(len(frames_of(take)) * stretch / self._rate)
        samples = read_samples(scene)
        if is_stale(take):
            self._warnings.append(
                f'"{take.name}" is stale, so its sound may not fit its motion; bake it again'
            )
        model, self.timing = read_model(scene=scene), read_timing(scene)
        self.arguments = model, *self._play(take, model, stretch), samples

    def _play(self, take: Any, model: Model, stretch: float) -> tuple[Motion, Any]:
        """The take's keys, as they may have been edited or reduced, and the listener."""
        scene, frames, known = take.id_data, frames_of(take), {body.id for body in model.bodies}
        entries = [owner for owner in entries_of(take) if body_id(owner) in known]
        listeners = listeners_of(scene, frames)
        owners = list(dict.fromkeys([*entries, *listeners]))
        with take_shown(take):
            matrices = world_matrices(scene, owners, frames)
        unit, rate = transforms.unit_scale(scene), self._rate / stretch
        poses = matrices[:, : len(entries)]
        with naming(f'A body of "{take.name}"'):
            transforms.check_usable(poses)

        events = stored_events(take)
        records = events.records.copy()
        records["time"] *= stretch
        motion = Motion(
            tuple(map(body_id, entries)),
            take.frame_start,
            rate,
            poses[..., :3, 3] * unit,
            transforms.to_quaternions(transforms.split(poses)[0]),
            Events(records, events.names),
            take.loops,
        )
        if not listeners:
            self._warnings.append(
                "There is no camera or listener, so the sound is heard from the front"
            )
            return motion, read_listener(scene, vantage(model), (1, 0, 0, 0))
        columns = {ob: owners.index(ob) for ob in set(listeners)}
        heard = matrices[np.arange(len(frames)), [columns[ob] for ob in listeners]]
        with naming(f'The listener "{listeners[0].name_full}"'):
            return motion, read_listener(scene, *tracks_of(heard, unit, rate))

    def deliver(self, track: Soundtrack) -> Soundtrack:
        scene = scene_with(self._scene)
        if not (take := take_with(scene, self._take)):
            raise KilnError("The take was removed while its sound was being made")
        if self._path:
            track.save(self._path)
        # A strip starts on a whole frame.
        lead = round(self._start % 1 / self._rate * RATE)
        padded = Soundtrack(np.pad(track.waveform, ((lead, 0), (0, 0))))
        sounds.put(take, padded.wav(), math.floor(self._start))
        return replace(track, warnings=(*self._warnings, *track.warnings))
