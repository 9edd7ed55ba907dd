"""A Model's bodies at poses that are known already, to be queried without simulating."""

import numpy as np

from ...geometry import quaternions
from ...model import Model
from ..animation import Animation
from ..collision.pairs import no_contacts
from ..native.records import copied
from ..packing.bodies import pack_bodies
from ..packing.joints import pack_joints
from ..packing.shapes import ShapePacker
from ..state import State
from .probes import nearest_between
from .queries import Queries
from .search import TARGET

TOUCHING = 0.02  # of a body's size: Draft's tolerance, which also covers reduced keys


class Replay:
    """Arrays have a row for each body, in the Model's order."""

    def __init__(self, model: Model) -> None:
        packer = ShapePacker()
        table, packed = pack_bodies(model, packer)
        self._shapes, self.materials = packer.finish(), packer.materials
        self._state = State(0, table, pack_joints(model, table)[0], no_contacts())
        self._animation = Animation(model, packed, self._shapes, 1 / model.frame_rate)
        self.queries = Queries(
            model, self._shapes, self.materials, self._animation, lambda: self._state
        )
        self._bodies = bodies = table[:-1]
        self.centers, self.sizes = bodies["center"], bodies["size"]  # centers in their own axes

    def show(self, frame: int, positions: np.ndarray, rotations: np.ndarray) -> None:
        """`frame` counts from zero, and shapes the meshes that deform."""
        table = copied(self._state.bodies)
        table["position"][:-1] = positions + quaternions.rotate(rotations, self.centers)
        table["rotation"][:-1] = rotations
        self._state = State(frame, table, self._state.joints, self._state.contacts)
        self._origins = positions

    def neighbors(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pairs (A, B) whose layers collide and whose bounding spheres meet. B is of `rows`."""
        bodies = self._state.bodies[:-1]
        places, reach = bodies["position"], bodies["radius"] * (1 + 2 * TOUCHING)
        apart = np.linalg.norm(places[:, None] - places[rows], axis=2)
        near = apart < reach[:, None] + reach[rows]
        near &= bodies["layers"][:, None] & bodies["mask"][rows] != 0
        near &= bodies["mask"][:, None] & bodies["layers"][rows] != 0
        a, column = near.nonzero()
        return a[a != rows[column]], rows[column][a != rows[column]]

    def touches(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """A HIT on A for each pair that touches. Its `query` is the pair's place in the arrays."""
        pairs = np.zeros((len(a), 2), TARGET)
        rows = np.stack([a, b], axis=1)
        pairs["origin"], pairs["node"] = self._origins[rows], self._bodies["node"][rows]
        pairs["rotation"] = self._state.bodies["rotation"][rows]
        return nearest_between(self._shapes, pairs, TOUCHING * self.sizes[rows].min(axis=1))
