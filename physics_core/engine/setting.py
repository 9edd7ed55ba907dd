"""What forces and triggers know of their World. A step changes none of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..geometry import quaternions
from ..model import Material, Model
from ..model.triggers import Fixture
from .layout import Shapes
from .tracks import Column, held, linear, turning

if TYPE_CHECKING:
    from .queries import Queries


@dataclass(frozen=True, eq=False)
class Setting:
    model: Model
    tick: float  # seconds
    shapes: Shapes
    materials: tuple[Material, ...]  # in the order of `shapes.materials`
    queries: Callable[[], "Queries"]

    @cached_property
    def rows(self) -> dict[str | None, int]:
        """Of the table of bodies, by id. None is the world."""
        ids = [*(body.id for body in self.model.bodies), None]
        return {name: row for row, name in enumerate(ids)}


class Keyed:
    """Reads the keyable fields of one of the Model's records."""

    def __init__(self, record: Any, tick: float) -> None:
        self._record, self._tick = record, tick
        self._columns: dict[str, Column] = {}

    def at(self, name: str, tick: int) -> Any:
        """A field's value as a tick starts."""
        if (value := getattr(self._record, name)) is None:
            return None
        if name not in self._columns:
            blend = {"enabled": held, "rotation": turning}.get(name, linear)
            self._columns[name] = Column([value], blend, self._tick)
        return self._columns[name].at(tick)[0]

    def during(self, name: str, tick: int) -> Any:
        """Its mean over the tick."""
        if (now := self.at(name, tick)) is None:
            return None
        then = self.at(name, tick + 1)
        return quaternions.slerp(now, then, 0.5) if name == "rotation" else (now + then) / 2


class Mounted(Keyed):
    """A force or a trigger, on the body that carries it."""

    def __init__(self, fixture: Fixture, setting: Setting, bodies: np.ndarray) -> None:
        super().__init__(fixture, setting.tick)
        self.setting, self.carrier = setting, setting.rows[fixture.body]
        self._center = bodies["center"][self.carrier].copy()
        layers = setting.model.layers
        mask = layers if fixture.mask is None else set(fixture.mask) & set(layers)
        # Whether it heeds each body. The carrier is not among them.
        self.heeds = bodies["layers"] & np.uint32(sum(1 << layers.index(n) for n in mask)) != 0
        self.heeds[self.carrier] = False

    def in_world(
        self, position: Any, rotation: Any, center: np.ndarray, turn: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A pose on the carrier, given where its center of mass is and how it is turned."""
        place = center + quaternions.rotate(turn, position - self._center)
        return place, quaternions.multiply(turn, rotation)
