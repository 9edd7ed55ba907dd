"""Blender's Force and Wind fields."""

from typing import Any

import numpy as np

from ...geometry import quaternions
from ..setting import Keyed, Setting
from .actor import Actor
from .loads import Loads

SIDES = {"both": 0, "positive": 1, "negative": -1}


class FieldActor(Actor):
    def __init__(self, force: Any, setting: Setting, bodies: np.ndarray) -> None:
        super().__init__(force, setting, bodies)
        self._falloffs = {n: Keyed(getattr(force, n), setting.tick) for n in ("along", "across")}

    def act(self, loads: Loads) -> None:
        field, rows, tick = self.force, self.reached(loads), loads.tick
        place, turn = self.pose_during(loads)
        axis, offsets = quaternions.rotate(turn, (0, 0, 1)), loads.centers[rows] - place
        heights = offsets @ axis
        upward = np.outer(heights, axis)
        away = {"point": offsets, "line": offsets - upward, "plane": upward}[field.source]
        distances = np.linalg.norm(away, axis=1)

        if field.spread == "sphere":
            shares = self._share("along", distances, tick)
        else:
            across = np.linalg.norm(offsets - upward, axis=1)
            across = across if field.spread == "tube" else np.arctan2(across, heights)
            shares = self._share("along", abs(heights), tick) * self._share("across", across, tick)
        shares *= heights * SIDES[field.side] >= 0

        distances[distances < 1e-7] = np.inf
        directions = away / distances[:, None] if field.radial else axis
        strengths = self.during("strength", tick) * shares / distances ** (2 * field.inverse_square)
        flows = self.during("flow", tick) * shares
        forces = directions * strengths[:, None] - loads.velocities[rows] * flows[:, None]
        loads.push(rows, forces, drag=flows.clip(0))

    def _share(self, name: str, distances: np.ndarray, tick: int) -> np.ndarray:
        power, start, end = (
            self._falloffs[name].during(n, tick) for n in ("power", "start", "end")
        )
        shares = (1 + (distances - start).clip(0) / getattr(self.force, name).scale) ** -power
        return shares if end is None else shares * (distances <= end)
