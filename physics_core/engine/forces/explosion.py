"""A blast, as rays that each carry their share of it to the first surface in their way."""

import numpy as np

from ...geometry import quaternions
from ...model import Event
from ..events.log import note
from ..state import State
from .actor import Actor, Strike

RAYS = 2048  # toward each body; at the least, toward each of many:
FEWEST_RAYS, RAY_BUDGET = 256, 500_000
BATCH = 100_000  # rays
FADE = 0.25  # of the radius


def cone(count: int, cosines: np.ndarray) -> np.ndarray:
    """For each cosine, directions that are spread evenly within that angle of Z."""
    index = np.arange(count) + 0.5
    heights, angles = 1 - np.outer(1 - cosines, index / count), index * np.pi * (3 - 5**0.5)
    across = np.sqrt(1 - heights**2)
    return np.stack([across * np.cos(angles), across * np.sin(angles), heights], axis=-1)


class ExplosionActor(Actor):
    def start(self, state: State, strike: Strike) -> None:
        bodies, place = state.bodies, self.pose_now(state)[0]
        radius, strength = self.at("radius", state.tick), self.at("impulse", state.tick)
        near = np.linalg.norm(bodies["position"] - place, axis=1) - bodies["radius"] < radius
        movable = np.array([*(body.ever_dynamic for body in self.setting.model.bodies), False])
        rows = np.flatnonzero(self.heeds & movable & near)
        if len(rows):
            count = int(np.clip(RAY_BUDGET // len(rows), FEWEST_RAYS, RAYS))
            batches = np.array_split(rows, -(-len(rows) * count // BATCH))
            sums = np.hstack([self._blast(bodies, b, place, radius, count) for b in batches])
            strike(rows, *sums * strength)
        force, time = self.force, state.tick * self.setting.tick
        where = tuple(place.tolist())
        note(state, Event(time, "explosion", force.id, force.body or "", place=where))

    def _blast(
        self, bodies: np.ndarray, rows: np.ndarray, place: np.ndarray, radius: float, count: int
    ) -> np.ndarray:
        """The impulses and angular impulses of a unit of strength."""
        offsets = bodies["position"][rows] - place
        distances = np.linalg.norm(offsets, axis=1)
        sines = bodies["radius"][rows] / np.maximum(distances, 1e-30)
        cosines = np.where(sines < 1, np.sqrt(1 - sines.clip(0, 1) ** 2), -1)
        turns = np.c_[distances + offsets[:, 2], -offsets[:, 1], offsets[:, 0], 0 * distances]
        turns[~turns.any(axis=1), 1] = 1  # straight down
        turns /= np.linalg.norm(turns, axis=1, keepdims=True)
        headings = quaternions.rotate(turns[:, None], cone(count, cosines)).reshape(-1, 3)

        # A start a hair along the ray lets a charge lie on the ground.
        starts, ends = place + headings * (1e-6 * radius), place + headings * radius
        hits = self.setting.queries().cast_ray(
            starts,
            ends,
            find="first" if self.force.blocked else "bodies",
            layers=self.force.mask,
            ignore=[self.force.body] if self.force.body else [],
        )
        own = hits.bodies == rows[hits.queries // count]
        rays, reaches = hits.queries[own], hits.distances[own]
        shares = 2 * np.pi * (1 - cosines[rays // count]) / count  # of solid angle
        shares *= ((1 - reaches / radius) / FADE).clip(0, 1)
        impulses = np.zeros((len(rows), 3))
        np.add.at(impulses, rays // count, headings[rays] * shares[:, None])
        return np.stack([impulses, np.cross(-offsets, impulses)])  # every ray goes through `place`
