"""Runs the forces before each tick, and hands their sums to the bodies."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ... import model as records
from ...geometry import quaternions
from ..collision.broad_phase import ends
from ..events.releases import Releases
from ..layout import ASLEEP, AWAKE
from ..setting import Setting
from ..state import State
from ..tracks import Column, linear
from .actor import Actor
from .attractor import AttractorActor
from .character import CharacterActor
from .driver import DriverActor
from .explosion import ExplosionActor
from .field import FieldActor
from .loads import Loads, inverse_inertias
from .pushes import ConveyorActor, ImpulseActor, PushActor
from .shot import ShotActor
from .softness import Softness
from .wind import WindActor


def _water(force: records.Water, setting: Setting, bodies: np.ndarray) -> Actor:
    from ..water import WaterActor  # loads SciPy's transforms

    return WaterActor(force, setting, bodies)


KINDS: dict[type, Callable[..., Actor]] = {
    records.Push: PushActor,
    records.Impulse: ImpulseActor,
    records.Conveyor: ConveyorActor,
    records.Explosion: ExplosionActor,
    records.Wind: WindActor,
    records.Attractor: AttractorActor,
    records.Field: FieldActor,
    records.Shot: ShotActor,
    records.Character: CharacterActor,
    records.Driver: DriverActor,
    records.Water: _water,
}

NOTICED = 1e-3  # the share by which the load on a body must change to wake it
DRAG_PER_SUBSTEP = 0.1  # the share of its speed that a body may lose to drag in one
MAX_DRAG_RATE = 2000.0  # substeps a second


class Forces:
    """Gravity, damping, the Model's forces and those of scripts."""

    def __init__(self, setting: Setting, bodies: np.ndarray, releases: Releases) -> None:
        model, tick = setting.model, setting.tick
        self._tick, self._releases = tick, releases
        self._own = [
            Column([model.gravity], linear, tick),
            Column([body.gravity_scale for body in model.bodies], linear, tick),
            Column([body.linear_damping for body in model.bodies], linear, tick),
            Column([body.angular_damping for body in model.bodies], linear, tick),
        ]
        self._actors = [KINDS[type(force)](force, setting, bodies) for force in model.forces]
        self.waters: list[Any] = [a for a in self._actors if isinstance(a.force, records.Water)]
        self._softness = Softness(setting, bodies)
        self._coated = np.flatnonzero(bodies["coated"])
        keyed = self._softness.is_keyed or any(len(column.keyed) for column in self._own)
        # Soft things, which move once the other loads are known, and add their own.
        self.coupled: Callable[[Loads, list[Actor]], None] | None = None
        self._is_idle = not (self._actors or keyed or model.softs)
        bodies["gravity"], bodies["damping"] = self._gravity_and_damping(bodies, 0)

    def apply(self, state: State) -> list[Actor]:
        """Sets the bodies up for the coming tick. Returns the forces that act in it."""
        if self._is_idle and "pushes" not in state.memory:
            return []
        acting = [actor for actor in self._actors if actor.is_on(state)]
        loads = self._loads(state, acting)
        if self.coupled:
            self.coupled(loads, acting)
        self._hand_over(loads)
        if len(self._coated):
            self._update_surfaces(loads)
        return acting

    def _loads(self, state: State, acting: list[Actor]) -> Loads:
        for actor in acting:
            if actor.first_tick(state) == state.tick:
                actor.start(state, partial(self.strike, state))
        loads = Loads(state, self._tick)
        for actor in acting:
            actor.act(loads)
        for row, force, anchor, torque in state.memory.get("pushes", ()):
            arm = quaternions.rotate(loads.rotations[row], anchor)
            loads.push(row, force, torque + np.cross(arm, force))
        return loads

    def strike(
        self, state: State, rows: np.ndarray, impulses: np.ndarray, angular: np.ndarray
    ) -> None:
        """Changes the speeds of distinct bodies at once. To those that wait, it is a hit."""
        bodies, struck = state.bodies, impulses.any(axis=1) | angular.any(axis=1)
        sizes = np.linalg.norm(impulses[struck], axis=1)
        speeds = sizes * bodies["inverse_mass"][rows[struck]].max(axis=1)
        self._releases.hit(
            state, self._releases.hard_enough(state.tick, rows[struck], speeds, sizes)
        )
        struck &= bodies["motion"][rows] >= ASLEEP
        rows = rows[struck]
        gains = impulses[struck] * bodies["inverse_mass"][rows]
        inverses = inverse_inertias(bodies, rows, bodies["rotation"][rows])
        spin_gains = np.einsum("nij,nj->ni", inverses, angular[struck])
        bodies["velocity"][rows] += gains
        bodies["spin"][rows] += spin_gains
        bodies["motion"][rows], bodies["rest_time"][rows] = AWAKE, 0

        # What their pairs foresaw no longer holds.
        speeds = np.zeros(len(bodies))
        speeds[rows] = _size(bodies, rows, gains, spin_gains)
        pairs = state.contacts.pairs[: len(state.contacts.keys)]
        speeds = speeds[pairs["a"]] + speeds[pairs["b"]]
        pairs["speed"] += speeds
        pairs["time"][speeds > 0] = -1

    def _gravity_and_damping(self, bodies: np.ndarray, tick: int) -> tuple[np.ndarray, np.ndarray]:
        # The mean over the tick, of values that move linearly.
        gravity, scale, *damping = ((c.at(tick) + c.at(tick + 1)) / 2 for c in self._own)
        gravity = gravity * np.append(scale, 0)[:, None] * (bodies["inverse_mass"] > 0)
        return gravity, np.vstack([np.transpose(damping), (0, 0)])

    def _hand_over(self, loads: Loads) -> None:
        bodies = loads.bodies
        gravity, damping = self._gravity_and_damping(bodies, loads.tick)
        spin_up = np.zeros_like(gravity)

        # A drag goes in as damping, which the solver integrates exactly.
        rows = np.flatnonzero(loads.dynamic & (loads.forces.any(axis=1) | (loads.drags[:, 0] > 0)))
        if len(rows):
            lightness = bodies["inverse_mass"][rows]
            rates = loads.drags[rows, 0] * lightness.max(axis=1)
            gravity[rows] += (
                loads.forces[rows] * lightness + loads.velocities[rows] * rates[:, None]
            )
            damping[rows, 0] += rates
            wanted = np.minimum(rates / DRAG_PER_SUBSTEP, MAX_DRAG_RATE)
            bodies["wanted_rate"][rows] = np.maximum(bodies["wanted_rate"][rows], wanted)
        rows = np.flatnonzero(loads.dynamic & (loads.torques.any(axis=1) | (loads.drags[:, 1] > 0)))
        if len(rows):
            inverses = inverse_inertias(bodies, rows, loads.rotations[rows])
            rates = loads.drags[rows, 1] * np.einsum("nii->n", inverses) / 2
            spin_up[rows] = np.einsum("nij,nj->ni", inverses, loads.torques[rows])
            spin_up[rows] += loads.spins[rows] * rates[:, None] * bodies["free_axes"][rows]
            damping[rows, 1] += rates

        # A sleeper keeps the load that it fell asleep under, so that a slow change adds up.
        everyone, asleep = slice(None), bodies["motion"] == ASLEEP
        change = _size(bodies, everyone, gravity - bodies["gravity"], spin_up - bodies["spin_up"])
        noticed = change > NOTICED * _size(bodies, everyone, bodies["gravity"], bodies["spin_up"])
        bodies["motion"][noticed & asleep], bodies["rest_time"][noticed] = AWAKE, 0
        rows = np.flatnonzero(noticed | ~asleep)

        # Velocities are staggered by the smooth part of acceleration: see `integrator`.
        more_damping = damping[rows, :1].clip(0, 1 / self._tick)
        more_damping -= bodies["damping"][rows, :1].clip(0, 1 / self._tick)
        more = gravity[rows] - bodies["gravity"][rows] - bodies["velocity"][rows] * more_damping
        bodies["acceleration"][rows] += more
        bodies["spin_share"][~bodies["spin_up"].any(axis=1)] = 1
        for name, values in ("gravity", gravity), ("spin_up", spin_up), ("damping", damping):
            bodies[name][rows] = values[rows]

    def _update_surfaces(self, loads: Loads) -> None:
        bodies, stirring = loads.bodies, np.zeros(len(loads.bodies), bool)
        bodies["belt"][self._coated] = 0
        for row, velocity in loads.belts.items():
            bodies["belt"][row], stirring[row] = velocity, velocity.any()
        if self._softness.is_keyed and self._softness.update(loads.tick):
            stirring |= bodies["stiffness"] > 0
        a, b = ends(loads.state.contacts.keys)
        stirred = np.concatenate([a[stirring[a] | stirring[b]], b[stirring[a] | stirring[b]]])
        bodies["disturbed"][stirred[bodies["motion"][stirred] == ASLEEP]] = True


def _size(
    bodies: np.ndarray, rows: np.ndarray | slice, linear: np.ndarray, angular: np.ndarray
) -> np.ndarray:
    """Of a velocity or an acceleration, at each body's farthest point."""
    return np.linalg.norm(linear, axis=1) + np.linalg.norm(angular, axis=1) * bodies["radius"][rows]
