"""Runs a Model through the engine, frame by frame."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..errors import KilnError
from ..model import Model
from .cameras import with_cameras
from .clip import Clip, Deformation, Fault
from .loops import looped
from .recording import SKIN, Recording, check_size
from .timing import Schedule, Timing, resampled

if TYPE_CHECKING:
    from ..engine import World

Progress = Callable[[str, float], None]  # what is going on, and the share of it that is done


class Glimpse(NamedTuple):
    """Where every body of the Model is, while it bakes."""

    frame: int
    positions: np.ndarray
    rotations: np.ndarray


class Memory:
    """Holds the last bake's checkpoints, so that the next goes on from where it first differs."""

    recording: Recording | None = None


_memory = Memory()


def _quietly(message: str, share: float) -> None:
    pass


def prepare(progress: Progress | None = None) -> None:
    """Loads the compiled solver, compiling it first if it is not in the cache."""
    from ..engine.warm_up import warm_up

    warm_up(progress or _quietly)


def bake(
    model: Model,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
    timing: Timing | None = None,
    watch: Callable[[Glimpse], bool | None] | None = None,
    memory: Memory | None = None,
    step: Callable[["World"], None] | None = None,
) -> Clip:
    """Simulates the Model over its frames. An exception raised by `progress` cancels it.

    If `watch` returns true, the Clip ends there. `step` stands in for `World.step`, so that a
    script can apply forces and alter contacts; no Memory is then used.
    """
    from ..engine import World
    from ..engine.warm_up import compiling_shown

    timing, progress = timing or Timing(), progress or _quietly
    moving = np.flatnonzero([body.ever_dynamic for body in model.bodies])
    check_size(model.frame_count, len(moving))
    schedule = Schedule(model, timing)
    check_size(rows := math.ceil(schedule.rows[-1]) + 1, len(moving))
    prepare(progress)
    memory = None if step else memory

    started = time.perf_counter()
    world = World(schedule.model, threads=threads)
    recording = Recording(world, moving, rows, checkpoints=memory is not None)
    if memory:
        if memory.recording:
            recording.resume(memory.recording)
        memory.recording = recording
    resumed = schedule.frame_of(recording.count - 1) if recording.count > 1 else None
    while (row := recording.count) < rows:
        frame = min(schedule.frame_of(row), schedule.last)
        text = f"Simulating frame {frame} of {schedule.last}"
        progress(text if frame >= model.frame_start else "Pre-rolling", row / rows)
        with compiling_shown(progress) as waits:
            recording.step(step)
        started += sum(waits)
        if watch and watch(Glimpse(frame, world.positions, world.rotations)):
            break

    clip = _clip(model, schedule, recording)
    if recording.count < rows:
        note = f"The bake was stopped on frame {clip.frame_end}, and the take ends there"
        clip = replace(clip, warnings=(note, *clip.warnings), stopped=True)
    elif timing.loop:
        clip = looped(clip, model, timing)
    with compiling_shown(progress) as waits:
        clip = with_cameras(clip, model, progress)
    started += sum(waits)
    return replace(clip, seconds=time.perf_counter() - started, resumed=resumed)


def rebake(model: Model, memory: Memory | None = _memory, **options: Any) -> Clip:
    """`bake`, by default with the one Memory of this process."""
    return bake(model, memory=memory, **options)


def _clip(model: Model, schedule: Schedule, recording: Recording) -> Clip:
    rows, faults = schedule.rows[schedule.rows <= recording.count - 1], recording.faults
    if not len(rows):
        raise KilnError(f"The bake was stopped before frame {schedule.first}, so nothing was keyed")
    columns: dict[str, Any] = {
        n: resampled(column, rows) for n, column in recording.columns.items()
    }
    for name in "velocities", "spins":
        columns[name] *= schedule.speeds[: len(rows), None, None]

    deformations = tuple(
        Deformation(skin.id, columns.pop(SKIN + skin.id), skin.faces, skin.uvs)
        for skin in recording.world.skins
    )
    deformations, notes = recording.world._soft_results(deformations)

    def placed(fault: Fault | None) -> Fault | None:
        return fault and replace(fault, frame=schedule.frame_of(fault.frame))

    return Clip(
        bodies=tuple(model.bodies[i].id for i in recording.moving),
        frame_start=schedule.first,
        frame_rate=model.frame_rate,
        **columns,
        worst_overlap=placed(faults.worst_overlap),
        worst_joint_gap=placed(faults.worst_joint_gap),
        warnings=faults.warnings(schedule.frame_of) + notes,
        seconds=0.0,
        deformations=deformations,
        events=schedule.events(recording.world.events, len(rows)),
    )
