"""Runs a Model through the engine, frame by frame."""

import time
from collections.abc import Callable

import numpy as np

from ..errors import KilnError
from ..model import Model
from .clip import Clip
from .faults import FaultLog

Progress = Callable[[str, float], None]  # what is going on, and the share of it that is done

MAX_POSES = 100_000_000  # frames × bodies; a Clip of this many takes 10 GB


def _quietly(message: str, share: float) -> None:
    pass


def prepare(progress: Progress | None = None) -> None:
    """Loads the compiled solver, compiling it first if it is not in the cache."""
    from ..engine.warm_up import warm_up

    warm_up(progress or _quietly)


def bake(model: Model, *, threads: int | None = None, progress: Progress | None = None) -> Clip:
    """Simulates the Model over its frames. An exception raised by `progress` cancels it."""
    from ..engine import World

    moving = np.flatnonzero([body.ever_dynamic for body in model.bodies])
    frames, progress = model.frame_count, progress or _quietly
    if frames * len(moving) > MAX_POSES:
        raise KilnError(
            f"{len(moving):,} bodies over {frames:,} frames are more than the {MAX_POSES:,} poses"
            " that a bake can hold; bake fewer frames or fewer bodies"
        )
    prepare(progress)

    started = time.perf_counter()
    world, faults = World(model, threads=threads), FaultLog(model)
    positions, velocities, spins = np.empty((3, frames, len(moving), 3))
    rotations, simulated = np.empty((frames, len(moving), 4)), np.empty((frames, len(moving)), bool)
    for row in range(frames):
        if row:
            progress(f"Simulating frame {world.frame + 1} of {model.frame_end}", row / frames)
            world.step()
            faults.record(world.frame, world.overlaps, world.joint_gaps, world.excesses)
        positions[row], rotations[row] = world.positions[moving], world.rotations[moving]
        velocities[row], spins[row] = world.velocities[moving], world.spins[moving]
        simulated[row] = ~world.animated[moving]

    return Clip(
        bodies=tuple(model.bodies[i].id for i in moving),
        frame_start=model.frame_start,
        frame_rate=model.frame_rate,
        positions=positions,
        rotations=rotations,
        velocities=velocities,
        spins=spins,
        simulated=simulated,
        worst_overlap=faults.worst_overlap,
        worst_joint_gap=faults.worst_joint_gap,
        warnings=faults.warnings(),
        seconds=time.perf_counter() - started,
    )
