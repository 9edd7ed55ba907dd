"""Forces that act on the body that carries them."""

from typing import Any

import numpy as np

from ...geometry import quaternions
from ..setting import Setting
from ..state import State
from .actor import Actor, Strike
from .loads import Loads


class PushActor(Actor):
    def act(self, loads: Loads) -> None:
        place, turn = self.pose_during(loads)
        turn = turn if self.force.turns else self.during("rotation", loads.tick)
        own = [self.during(name, loads.tick) for name in ("force", "torque")]
        force, torque = quaternions.rotate(turn, own)
        if not self.force.centered:
            torque += np.cross(place - loads.centers[self.carrier], force)
        loads.push(self.carrier, force, torque)


class ImpulseActor(Actor):
    def start(self, state: State, strike: Strike) -> None:
        place, turn = self.pose_now(state)
        turn = turn if self.force.turns else self.at("rotation", state.tick)
        own = [self.at(name, state.tick) for name in ("impulse", "angular_impulse")]
        impulse, angular = quaternions.rotate(turn, own)
        if not self.force.centered:
            angular += np.cross(place - state.bodies["position"][self.carrier], impulse)
        strike(np.array([self.carrier]), impulse[None], angular[None])


class ConveyorActor(Actor):
    def __init__(self, force: Any, setting: Setting, bodies: np.ndarray) -> None:
        super().__init__(force, setting, bodies)
        bodies["coated"][self.carrier] = True

    def act(self, loads: Loads) -> None:
        turn = self.during("rotation", loads.tick)
        if not self.force.turns:
            turn = quaternions.multiply(quaternions.conjugate(loads.rotations[self.carrier]), turn)
        velocity = quaternions.rotate(turn, self.during("velocity", loads.tick))
        loads.belts[self.carrier] = loads.belts.get(self.carrier, 0) + velocity
