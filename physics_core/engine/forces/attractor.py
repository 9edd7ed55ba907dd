"""A pull toward a point."""

import numpy as np

from .actor import Actor
from .loads import Loads


class AttractorActor(Actor):
    def act(self, loads: Loads) -> None:
        strength, falloff, core, reach = (
            self.during(name, loads.tick) for name in ("strength", "falloff", "core", "reach")
        )
        rows = self.reached(loads)
        toward = self.pose_during(loads)[0] - loads.centers[rows]
        distances = np.linalg.norm(toward, axis=1)
        pulls = strength / np.maximum(distances, core) ** (falloff + 1)
        if reach is not None:
            pulls *= distances <= reach
        if self.force.per_mass:
            lightness = loads.bodies["inverse_mass"][rows].max(axis=1)
            pulls /= np.where(lightness > 0, lightness, np.inf)
        loads.push(rows, toward * pulls[:, None])
