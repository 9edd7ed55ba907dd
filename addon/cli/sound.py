"""`kiln bake --sound`."""

import argparse
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...physics_core import files
from . import stamps
from .command import Task, progress_line, stem


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sound",
        type=Path,
        metavar="OUT.wav",
        help="save the take's sound, and put it on the sequencer (a folder for several inputs)",
    )


def check_call(options: argparse.Namespace) -> None:
    if options.sound and (options.sound.suffix.lower() == ".wav") == (len(options.inputs) > 1):
        options.refuse("--sound must end in .wav, or be a folder if there are several inputs")


def prepare(task: Task, options: argparse.Namespace, scene: Any) -> Path | None:
    """Where the task's sound goes. What would stop it is refused now, and not after the bake."""
    from ..api.sound import wav_path
    from ..read.sound import read_samples, sample_paths

    if options.sound or scene.kiln.sound.with_bake:
        read_samples(scene)
        if task.digests:  # so that a batch bakes again when one of them changes
            task.digests |= {str(path): stamps.digest(path) for path in sample_paths(scene)}
    if not (path := options.sound):
        return None
    if len(options.inputs) > 1:
        files.make_folder(path)
        path /= f"{stem(task.source)}.wav"
    return wav_path(path.absolute(), scene)


@contextmanager
def made(task: Task, take: Any, path: Path | None) -> Iterator[None]:
    """The take has its sound in the block, and the WAV is written if that succeeds."""
    from .. import api

    if not path and not take.id_data.kiln.sound.with_bake:
        yield
        return
    started = time.perf_counter()
    with progress_line() as progress:
        track = api.make_sound(take, progress=progress)
    for warning in track.warnings:
        task.warn(warning)
    task.seconds["sound"] = time.perf_counter() - started
    peak = track.peak if math.isfinite(track.peak) else None
    task.facts["sound"] = {"peak": peak}
    yield
    if path:
        track.save(path)
        task.facts["written"] = [str(task.target), str(path)]
