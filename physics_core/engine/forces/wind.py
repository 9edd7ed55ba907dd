"""Air, which drags on the faces that it meets."""

from functools import cache
from typing import Any

import numpy as np

from ...geometry import quaternions
from ...geometry.hull import convex_hull
from ...geometry.topology import area_vectors, sums
from ...model import Shape
from ...model.surfaces import surface
from ..setting import Setting
from .actor import Actor
from .loads import Loads

SIDES = 96  # round a ball, whose outline then has 99.9% of its area
GRID = 4  # faces are merged by their normals, in cells of about this share of a radian
LARGE = 0.05  # of the whole area: such a triangle is felt at three points, so that it resists spin


def sails(shape: Shape) -> np.ndarray:
    """The faces of a shape's hull, each as its middle and its area along its normal."""
    hull = convex_hull(surface(shape, SIDES)[0])
    corners = hull.vertices[hull.triangles]
    areas = area_vectors(corners).repeat(3, 0) / 3
    points = ((corners + corners.mean(axis=1, keepdims=True)) / 2).reshape(-1, 3)
    sizes = np.linalg.norm(areas, axis=1, keepdims=True) + 1e-300
    alone = np.where(3 * sizes[:, 0] > LARGE * sizes.sum(), np.arange(len(sizes)), -1)
    keys = np.c_[np.round(areas / sizes * GRID).astype(int), alone]
    cells = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    merged = sums(cells, np.hstack([points * sizes, areas, sizes]), cells.max() + 1)
    return np.stack([merged[:, :3] / merged[:, 6:], merged[:, 3:6]], axis=1)


class WindActor(Actor):
    def __init__(self, force: Any, setting: Setting, bodies: np.ndarray) -> None:
        super().__init__(force, setting, bodies)
        everyone, sails_of = setting.model.bodies, cache(sails)
        rows = [row for row in np.flatnonzero(self.heeds) if everyone[row].ever_dynamic]
        faces = [sails_of(everyone[row].shape) for row in rows]
        self._rows, self._counts = np.array(rows, int), np.array([len(f) for f in faces], int)
        middles, self._areas = np.concatenate([np.zeros((0, 2, 3)), *faces]).transpose(1, 2, 0)
        self._arms = middles - self._by_face(bodies["center"][self._rows])

    def act(self, loads: Loads) -> None:
        if not len(rows := self._rows):
            return
        place, turn = self.pose_during(loads)
        wind = quaternions.rotate(turn, self.during("velocity", loads.tick))
        pressures = self.during("density", loads.tick) * self.during("drag", loads.tick) / 2
        if (reach := self.during("reach", loads.tick)) is not None:
            pressures = pressures * (np.linalg.norm(loads.centers[rows] - place, axis=1) <= reach)

        # In each body's axes, with a column for each face.
        turns = quaternions.to_matrix(loads.rotations[rows])
        air, spins = np.einsum(
            "nji,knj->kni", turns, [wind - loads.velocities[rows], loads.spins[rows]]
        )
        air = self._by_face(air) - np.cross(self._by_face(spins), self._arms, axis=0)
        flows = np.maximum(-(air * self._areas).sum(axis=0), 0)  # exposed area × speed
        forces, slopes = air * flows, 2 * flows
        levers = (self._arms**2).sum(axis=0)
        columns = [*forces, *np.cross(self._arms, forces, axis=0), slopes, slopes * levers]
        net = (np.add.reduceat(columns, self._counts.cumsum() - self._counts, 1) * pressures).T
        force, torque = np.einsum("nij,knj->kni", turns, [net[:, :3], net[:, 3:6]])
        loads.push(rows, force, torque, drag=net[:, 6], spin_drag=net[:, 7])

    def _by_face(self, vectors: np.ndarray) -> np.ndarray:
        return vectors.T.repeat(self._counts, axis=1)
