"""The frames of one simulation, with checkpoints from which a changed one can go on."""

import math
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..errors import KilnError
from .changes import first_change, same
from .faults import FaultLog

if TYPE_CHECKING:
    from ..engine import World

MAX_POSES = 100_000_000  # frames × bodies; a Clip of this many takes 10 GB
MAX_VERTICES = 200_000_000  # frames × vertices, which take 2.4 GB
SKIN = "skin:"  # with an id, names the column of its vertices
CHECKPOINT_BYTES = 256_000_000  # past this, every other checkpoint is dropped
_SPACING = 10  # frames between checkpoints, until then


class _Checkpoint(NamedTuple):
    state: Any
    faults: FaultLog
    size: int


def check_size(frames: int, bodies: int) -> None:
    if frames * bodies > MAX_POSES:
        raise KilnError(
            f"{bodies:,} bodies over {frames:,} frames are more than the {MAX_POSES:,} poses"
            " that a bake can hold; bake fewer frames or fewer bodies"
        )


def _check_vertices(frames: int, meshes: dict[str, np.ndarray]) -> None:
    if frames * (count := sum(map(len, meshes.values()))) > MAX_VERTICES:
        raise KilnError(
            f"{count:,} moving vertices over {frames:,} frames are more than the {MAX_VERTICES:,}"
            f' that a bake can hold; make "{max(meshes, key=lambda name: len(meshes[name]))}"'
            " coarser, or bake fewer frames"
        )


class Recording:
    """Arrays are [row, body], for the bodies in `moving`. The first `count` rows are filled."""

    def __init__(self, world: "World", moving: np.ndarray, rows: int, checkpoints: bool) -> None:
        self.world, self.moving, self.count = world, moving, 0
        self.faults = FaultLog(world.model)
        _check_vertices(rows, world.vertices)
        self.columns = {
            name: np.empty((rows, *row.shape), row.dtype) for name, row in self._row().items()
        }
        self._checkpoints: dict[int, _Checkpoint] = {}
        self._spacing = _SPACING if checkpoints else 0
        self._note()

    def step(self, script: Callable[["World"], None] | None = None) -> None:
        world, frame = self.world, self.world.frame
        (script or type(world).step)(world)
        if world.frame != frame + 1:
            raise KilnError(
                "A bake's `step` must move the World on by one frame; call its step once"
            )
        self.faults.record(self.count, world.overlaps, world.joint_gaps, world.excesses)
        self._note()

    def resume(self, earlier: "Recording") -> None:
        """Takes over as much of an earlier recording as a fresh one would repeat, bit for bit."""
        world, start = self.world, self._checkpoints[0]
        if world.stillness != earlier.world.stillness:
            return
        agreed = first_change(earlier.world.model, world.model) * world.model.frame_rate
        last = math.floor(min(agreed + 1e-6, earlier.count, len(self.columns["positions"]))) - 1
        row = max((row for row in earlier._checkpoints if row < last), default=0)
        # The World may draw on a whole Track at its start, so that is compared too.
        if not row or not same(start.state, earlier._checkpoints[0].state):
            return
        self._checkpoints = {r: kept for r, kept in earlier._checkpoints.items() if r <= row}
        for name, column in self.columns.items():
            column[: row + 1] = earlier.columns[name][: row + 1]
        self._go_to(row)
        self.step()  # a frame that is known already, as proof
        if not all(same(c[row + 1], earlier.columns[n][row + 1]) for n, c in self.columns.items()):
            self._checkpoints = {0: start}
            self._go_to(0)

    def _go_to(self, row: int) -> None:
        checkpoint = self._checkpoints[row]
        self.world.restore(checkpoint.state)
        self.faults, self.count = checkpoint.faults.copy(), row + 1

    def _row(self) -> dict[str, np.ndarray]:
        world, names = self.world, ("positions", "rotations", "velocities", "spins")
        row = {name: getattr(world, name) for name in names} | {"simulated": ~world.animated}
        meshes = {SKIN + name: at.astype(np.float32) for name, at in world.vertices.items()}
        return {name: values[self.moving] for name, values in row.items()} | meshes

    def _note(self) -> None:
        for name, values in self._row().items():
            self.columns[name][self.count] = values
        if self._spacing and self.count % self._spacing == 0:
            state = self.world.save()
            self._checkpoints[self.count] = _Checkpoint(state, self.faults.copy(), _size(state))
            kept = self._checkpoints
            if sum(checkpoint.size for checkpoint in kept.values()) > CHECKPOINT_BYTES:
                self._spacing *= 2
                self._checkpoints = {row: kept[row] for row in kept if row % self._spacing == 0}
        self.count += 1


def _size(value: Any) -> int:
    if is_dataclass(value):
        return sum(_size(getattr(value, entry.name)) for entry in fields(value))
    if isinstance(value, tuple | list | dict):
        return sum(map(_size, value.values() if isinstance(value, dict) else value))
    return getattr(value, "nbytes", 0)
