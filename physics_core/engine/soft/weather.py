"""What gravity and the Model's forces do to particles."""

from copy import copy
from typing import Any

import numpy as np

from ...geometry import quaternions
from ..forces.actor import Actor
from ..forces.attractor import AttractorActor
from ..forces.explosion import FADE, ExplosionActor
from ..forces.field import FieldActor
from ..forces.loads import Loads
from ..forces.wind import WindActor
from ..setting import Keyed, Setting
from .packing import Thing

STILL_AIR = 1.2  # kg/m³

# Eddies are a few waves that the wind carries along: in turns over a thing's size, and each with a
# direction across its own, so that the air does not pile up.
_WAVES = np.array([(0.9, 0.35, 0.2), (-0.5, 1.1, 0.6), (1.7, -0.4, 0.9), (0.3, 0.7, -1.4)])
_SWAYS = np.cross(_WAVES, [(0.1, 0, 1), (1, 0.2, 0), (0, 0.3, -1), (1, -1, 0)])
_SWAYS /= np.linalg.norm(_SWAYS, axis=1, keepdims=True) * np.sqrt(len(_WAVES) / 2)


class _Crowd:
    """A thing's particles as a force sees bodies: each stands for the whole, in its own place."""

    def __init__(self, particles: np.ndarray, mass: float, loads: Loads) -> None:
        self.tick, self.dynamic = loads.tick, np.ones(len(particles), bool)
        self.centers, self.velocities = particles["position"], particles["velocity"]
        self.bodies = {"inverse_mass": np.full((len(particles), 1), 1 / mass)}
        self.pulls, self._mass, self._duration = np.zeros((len(particles), 3)), mass, loads.duration

    def push(self, rows: np.ndarray, force: np.ndarray, drag: Any = 0.0) -> None:
        self.pulls[rows] += force / np.reshape(self._mass + drag * self._duration, (-1, 1))


class Weather:
    def __init__(self, things: list[Thing], setting: Setting) -> None:
        self._things, self._setting = things, setting
        self._scene = Keyed(setting.model, setting.tick)
        self._masses = [float(t.piece.masses[np.isfinite(t.piece.masses)].sum()) for t in things]
        self._sizes = [thing.size for thing in things]

    def of_tick(
        self, particles: np.ndarray, faces: np.ndarray, loads: Loads, acting: list[Actor]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each particle's acceleration, and the velocity and density of the air round it."""
        pulls, airs = np.empty((len(particles), 3)), np.zeros((len(particles), 4))
        gravity = self._scene.during("gravity", loads.tick)
        for thing, mass, size in zip(self._things, self._masses, self._sizes, strict=True):
            rows, soft = thing.particles, thing.soft
            pulls[rows], airs[rows, 3] = gravity * soft.gravity_scale, STILL_AIR
            for actor in acting:
                if actor.force.mask is not None and set(actor.force.mask).isdisjoint(soft.layers):
                    continue
                if isinstance(actor, WindActor):
                    _blow(actor, loads, particles[rows], airs[rows], soft.turbulence, size)
                elif isinstance(actor, AttractorActor | FieldActor):
                    pulls[rows] += _pulls(actor, loads, particles[rows], mass)
                elif (
                    isinstance(actor, ExplosionActor)
                    and actor.first_tick(loads.state) == loads.tick
                ):
                    self._blast(actor, loads, particles, faces[thing.faces], thing, pulls)
        pulls[particles["inverse_mass"] == 0] = 0
        return pulls, airs

    def _blast(
        self,
        actor: Actor,
        loads: Loads,
        particles: np.ndarray,
        faces: np.ndarray,
        thing: Thing,
        pulls: np.ndarray,
    ) -> None:
        place, force = actor.pose_now(loads.state)[0], actor.force
        ids = faces["corners"][:, : thing.piece.faces.shape[1]]
        corners = particles["position"][ids]
        away, edges = corners.mean(axis=1) - place, corners[:, 1:] - corners[:, :1]
        distances = np.linalg.norm(away, axis=1).clip(particles["span"][ids[:, 0]])
        away /= distances[:, None]
        across = np.cross(edges[:, 0], away)
        areas = np.linalg.norm(across, axis=1) * thing.soft.thickness
        if ids.shape[1] == 3:
            areas = abs((across * edges[:, 1]).sum(axis=1)) / 2 * thing.piece.exposure
        fades = ((1 - distances / actor.at("radius", loads.tick)) / FADE).clip(0, 1)
        impulses = actor.at("blast", loads.tick) * areas * fades / distances**2
        if force.blocked:
            hits = self._setting.queries().cast_ray(
                place + away * 1e-4,
                corners.mean(axis=1),
                layers=force.mask,
                ignore=[force.body] if force.body else [],
            )
            impulses[hits.queries[~hits.inside]] = 0
        shares = particles["inverse_mass"][ids] / (ids.shape[1] * loads.duration)
        np.add.at(pulls, ids, (away * impulses[:, None])[:, None] * shares[..., None])


def _pulls(actor: Actor, loads: Loads, particles: np.ndarray, mass: float) -> np.ndarray:
    stand_in: Any = copy(actor)
    stand_in.heeds, stand_in.pose_during = True, lambda _: actor.pose_during(loads)
    stand_in.act(crowd := _Crowd(particles, mass, loads))
    return crowd.pulls


def _blow(
    wind: Actor, loads: Loads, particles: np.ndarray, airs: np.ndarray, eddies: float, size: float
) -> None:
    place, turn = wind.pose_during(loads)
    velocity = quaternions.rotate(turn, wind.during("velocity", loads.tick))
    points, within = particles["position"], np.ones(len(particles), bool)
    if (reach := wind.during("reach", loads.tick)) is not None:
        within = np.linalg.norm(points - place, axis=1) <= reach
    memory, key = loads.state.memory, f"eddies {wind.force.id}"
    tick, drifted = memory.get(key, (None, 0.0))
    if tick != loads.tick:
        memory[key] = loads.tick, (drifted := drifted + velocity * loads.duration)
    phases = (points - drifted) @ _WAVES.T * (2 * np.pi / size)
    gusts = np.sin(phases.astype(np.float32)) @ _SWAYS * (eddies * np.linalg.norm(velocity))
    airs[within, :3] += (velocity + gusts)[within]
    airs[within, 3] = wind.during("density", loads.tick) * wind.during("drag", loads.tick)
