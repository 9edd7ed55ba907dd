"""The stiffness and damping of soft materials."""

import numpy as np

from ...model import Material, Mesh, Shape
from ...model.shapes import children_of
from ...model.values import samples
from ..setting import Setting
from ..tracks import Column, linear


def _materials(shape: Shape) -> set[Material | None]:
    found: set[Material | None] = set()
    for part, _, material in children_of(shape):
        found |= {material, *(part.materials if isinstance(part, Mesh) else ())}
    return found


class Softness:
    def __init__(self, setting: Setting, bodies: np.ndarray) -> None:
        self._table = setting.shapes.materials
        self._rows = [row for row, each in enumerate(setting.materials) if each.stiffness]
        soft = [setting.materials[row] for row in self._rows]
        self._stiffness = Column([each.stiffness for each in soft], linear, setting.tick)
        self._damping = Column([each.damping for each in soft], linear, setting.tick)
        self.is_keyed = bool(len(self._stiffness.keyed) or len(self._damping.keyed))
        if soft:
            stiffest = {each: max(samples(each.stiffness)) for each in soft}
            for row, body in enumerate(setting.model.bodies):
                own = stiffest.keys() & {body.material, *_materials(body.shape)}
                bodies["stiffness"][row] = max(map(stiffest.__getitem__, own), default=0)
            bodies["coated"] |= bodies["stiffness"] > 0
            self.update(0)

    def update(self, tick: int) -> bool:
        """Sets the materials up for a tick, and says whether a stiffness is changing."""
        now, then = self._stiffness.at(tick), self._stiffness.at(tick + 1)
        self._table["compliance"][self._rows] = 2 / (now + then)
        self._table["damping"][self._rows] = (
            self._damping.at(tick) + self._damping.at(tick + 1)
        ) / 2
        return bool(np.any(now != then))
