"""A blast, as rays that each carry their share of it to the first surface in their way."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...geometry import quaternions
from ...model import Event
from ..events.log import note
from ..state import State
from .actor import Actor, Strike

MOST_RAYS, FEWEST_RAYS = 2048, 128  # toward each body
BUDGET = 100_000  # rays, which many bodies share
SCOUTS = 32  # rays that tell whether one of those is hidden altogether
FADE = 0.25  # of the radius


def aimed(offsets: np.ndarray, radii: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Directions that are spread evenly over each sphere, and the solid angle of each's rays."""
    distances = np.linalg.norm(offsets, axis=1)
    sines = radii / np.maximum(distances, 1e-30)
    depths = np.where(sines < 1, 1 - np.sqrt(1 - sines.clip(0, 1) ** 2), 2)
    index = np.arange(count) + 0.5
    heights, angles = 1 - np.outer(depths, index / count), index * np.pi * (3 - 5**0.5)
    across = np.sqrt(1 - heights**2)
    about_z = np.stack([across * np.cos(angles), across * np.sin(angles), heights], axis=-1)

    turns = np.c_[distances + offsets[:, 2], -offsets[:, 1], offsets[:, 0], 0 * distances]
    turns[~turns.any(axis=1), 1] = 1  # straight down
    turns /= np.linalg.norm(turns, axis=1, keepdims=True)
    headings = about_z @ quaternions.to_matrix(turns).swapaxes(1, 2)
    return headings.reshape(-1, 3), 2 * np.pi * depths / count


class ExplosionActor(Actor):
    def start(self, state: State, strike: Strike) -> None:
        bodies, place = state.bodies, self.pose_now(state)[0]
        radius, strength = self.at("radius", state.tick), self.at("blast", state.tick)
        offsets, radii = bodies["position"] - place, bodies["radius"]
        distances = np.linalg.norm(offsets, axis=1)
        movable = np.array([*(body.ever_dynamic for body in self.setting.model.bodies), False])
        rows = np.flatnonzero(self.heeds & movable & (distances - radii < radius))
        cast = self._caster(place, radius)
        if self.force.blocked and len(rows) * MOST_RAYS > BUDGET:
            hits = cast(aimed(offsets[rows], radii[rows], SCOUTS)[0])
            targets = rows[hits.queries // SCOUTS]
            stopped = (hits.bodies != targets) & (hits.distances < distances[targets])
            rows = rows[np.bincount(targets[stopped], minlength=len(bodies))[rows] < SCOUTS]

        impulses = np.zeros_like(offsets)
        count = int(np.clip(BUDGET // max(len(rows), 1), FEWEST_RAYS, MOST_RAYS))
        for first in range(0, len(rows), BUDGET // count):
            batch = rows[first : first + BUDGET // count]
            headings, angles = aimed(offsets[batch], radii[batch], count)
            hits = cast(headings)
            own = hits.bodies == batch[hits.queries // count]
            rays, fades = hits.queries[own], ((1 - hits.distances[own] / radius) / FADE).clip(0, 1)
            shares = strength * angles[rays // count] * fades
            np.add.at(impulses, hits.bodies[own], headings[rays] * shares[:, None])
        strike(rows, impulses[rows], np.cross(impulses, offsets)[rows])  # all rays meet at `place`

        force, time = self.force, state.tick * self.setting.tick
        note(
            state, Event(time, "explosion", force.id, force.body or "", place=tuple(place.tolist()))
        )

    def _caster(self, place: np.ndarray, radius: float) -> Callable[[np.ndarray], Any]:
        """What casts rays along given directions, and returns their Hits."""
        force, queries = self.force, self.setting.queries()
        passed = [force.body] if force.body else []

        def cast(headings: np.ndarray, find: str = "first" if force.blocked else "bodies") -> Any:
            starts = place + headings * (1e-6 * radius)  # so that a charge can lie on the ground
            ends = place + headings * radius
            return queries.cast_ray(starts, ends, find=find, layers=force.mask, ignore=passed)

        # A body that it is buried in is pressed alike from all sides, and lets it out.
        hits = cast(np.vstack([np.eye(3), -np.eye(3)]), "bodies")
        buried = np.flatnonzero(np.bincount(hits.bodies[hits.inside]) == 6)
        passed += [self.setting.model.bodies[row].id for row in buried]
        return cast
