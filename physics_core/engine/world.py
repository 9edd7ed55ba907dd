"""The World: a Model in motion."""

import math
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..errors import KilnError
from ..model import Model
from .animation import Animation
from .collision.pairs import no_contacts
from .constants import MAX_TICK
from .islands.sleep import SLEEP_TIME
from .layout import ASLEEP
from .native.team import Team
from .packing.bodies import origins, pack_bodies
from .packing.joints import pack_joints
from .packing.shapes import ShapePacker
from .rigging import Rigging
from .state import State
from .ticker import Ticker

if TYPE_CHECKING:
    from .queries import Queries

FINE_TICK = 1 / 47  # seconds; above Draft, rates must follow errors more closely than MAX_TICK lets
MIN_DURATION = 8.0  # seconds; a shorter bake sleeps no more readily than one this long


class World:
    """Steps a Model frame by frame. Its arrays have a row for each body, in the Model's order."""

    def __init__(self, model: Model, *, threads: int | None = None) -> None:
        if not model.bodies:
            raise KilnError("There are no bodies to simulate; add one first")
        if threads is not None and threads < 1:
            raise KilnError(f"Threads is {threads}; make it 1 or more")
        self.model = model
        longest = MAX_TICK if model.quality == "draft" and not model.tolerance else FINE_TICK
        self._ticks = math.ceil(1 / model.frame_rate / longest)
        tick = 1 / model.frame_rate / self._ticks

        packer = ShapePacker()
        bodies, packed = pack_bodies(model, packer)
        shapes, (joints, keys) = packer.finish(), pack_joints(model, bodies)
        self._shapes, self._materials = shapes, packer.materials
        self._animation = Animation(model, packed, shapes, tick)
        self._animation.start(bodies)
        self._state = State(0, bodies, joints, no_contacts())

        # What sleep holds back would not have added up to one tolerance by the end.
        duration = max(model.frame_count / model.frame_rate, MIN_DURATION)
        self.stillness = stillness = SLEEP_TIME / duration if model.sleep else 0.0
        team = Team(threads)
        rigging = Rigging(model, keys, tick)
        self._ticker = Ticker(self._state, shapes, self._animation, rigging, team, tick, stillness)

    def step(self) -> None:
        """Moves on by one frame."""
        for _ in range(self._ticks):
            self._state = self._ticker.advance(self._state)

    def save(self) -> State:
        """A checkpoint, from which `restore` goes on to the same bits."""
        return self._state.copy()

    def restore(self, checkpoint: State) -> None:
        self._state = checkpoint.copy()

    @cached_property
    def queries(self) -> "Queries":
        from .queries import Queries

        return Queries(
            self.model, self._shapes, self._materials, self._animation, lambda: self._state
        )

    @property
    def frame(self) -> int:
        return self.model.frame_start + self._state.tick // self._ticks

    @property
    def positions(self) -> np.ndarray:
        """Of the bodies' origins."""
        return origins(self._state.bodies[:-1])

    @property
    def rotations(self) -> np.ndarray:
        return self._column("rotation")

    @property
    def velocities(self) -> np.ndarray:
        """Of the centers of mass."""
        return self._column("velocity")

    @property
    def spins(self) -> np.ndarray:
        return self._column("spin")

    @property
    def asleep(self) -> np.ndarray:
        return self._column("motion") == ASLEEP

    @property
    def animated(self) -> np.ndarray:
        return self._animation.is_animated(self._state.tick)

    @property
    def overlaps(self) -> np.ndarray:
        """Each awake body's deepest, less what it started with; counted on the smaller of two."""
        return self._column("overlap")

    @property
    def joint_gaps(self) -> np.ndarray:
        return self._column("joint_gap")

    @property
    def excesses(self) -> np.ndarray:
        """The overlap or joint gap of each body that misses the tolerance, or else zero."""
        return self._column("excess")

    @property
    def break_times(self) -> np.ndarray:
        """For each joint, in seconds from the first frame; infinite while it is whole."""
        joints = self._state.joints.joints
        return np.where(joints["broken"], joints["lifetime"], np.inf)

    def _column(self, name: str) -> np.ndarray:
        return self._state.bodies[name][:-1].copy()
