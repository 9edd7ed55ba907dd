"""A character that follows a target. It is no part of the solver, which sees it as a wall."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from ...geometry import quaternions
from ...model import Capsule, Event
from ...model.shapes import children_of
from ..events.log import note
from ..layout import ASLEEP, AWAKE, FIXED
from ..setting import Setting
from ..state import State
from .actor import Actor
from .loads import Loads, inverse_inertias
from .walker import LEVEL, UP, Footing, Walker

if TYPE_CHECKING:
    from ..queries import Hit

TURN_TIME = 0.12  # seconds in which it makes most of a turn
CATCH_UP_TIME = 0.5  # seconds over which it would push a prop by as far as it has fallen behind
MAX_LOAD = 10.0  # times its own mass: the most of the character's that a prop is made to bear
STOPPED = 0.05  # of the move that it wants: with less, it is blocked


class Gait(NamedTuple):
    """What a character remembers."""

    footing: Footing | None = None
    fall_speed: float = 0.0
    heading: float = 0.0  # how far it has turned
    stopped: str = ""  # the kind of the event that still holds
    pushes: tuple[tuple["Hit", np.ndarray], ...] = ()  # the velocity that it wants of each prop
    ground_pose: tuple[np.ndarray, np.ndarray] | None = None  # of what it stands on, before a tick


class CharacterActor(Actor):
    def __init__(self, force: Any, setting: Setting, bodies: np.ndarray) -> None:
        super().__init__(force, setting, bodies)
        own = bodies[self.carrier]
        self._body, self._key = setting.model.bodies[self.carrier], f"character {force.id}"
        capsule, pose, _ = children_of(self._body.shape)[0]
        self._capsule = cast(Capsule, capsule)
        self._arm = pose.position - own["center"]  # from its center of mass to the capsule's middle
        with np.errstate(divide="ignore"):
            self._masses = 1 / bodies["inverse_mass"].max(axis=1)
        self.heeds &= (bodies["layers"] & own["mask"] != 0) & (bodies["mask"] & own["layers"] != 0)

    @cached_property
    def _walker(self) -> Walker:
        own, bodies = self._body, self.setting.model.bodies
        ignored = [
            body.id
            for body, heeded in zip(bodies, self.heeds, strict=False)
            if not heeded or body.id in own.ignores or own.id in body.ignores
        ]
        light = np.flatnonzero(self._masses < self._masses[self.carrier] / 2)
        ids = {bodies[row].id for row in light}
        return Walker(self.setting.queries(), self._capsule, self.force, ignored, ids)

    def act(self, loads: Loads) -> None:
        gait = loads.state.memory.get(self._key, Gait())
        loads.bodies["motion"][self.carrier] = FIXED
        for hit, velocity in gait.pushes:
            self._push(loads, hit, velocity)
        if gait.footing:
            row = self.setting.rows[gait.footing.body]
            ground = loads.bodies[row]
            pose = ground["position"].copy(), ground["rotation"].copy()
            loads.state.memory[self._key] = gait._replace(ground_pose=pose)
            if ground["motion"] >= ASLEEP:
                mass = min(self._masses[self.carrier], MAX_LOAD * self._masses[row])
                weight = UP * mass * loads.bodies["gravity"][self.carrier, 2]
                loads.push(row, weight, np.cross(gait.footing.point - pose[0], weight))

    def follow(self, state: State) -> None:
        gait, own = state.memory.get(self._key, Gait()), state.bodies[self.carrier]
        walker, tick = self._walker, self.setting.tick
        start = own["position"] + quaternions.rotate(own["rotation"], self._arm)
        place, footing, turn = self._ride(state, start, gait)
        place, crusher = walker.free(place)
        if footing:
            place, footing = walker.stand(place, footing)

        target, reach = self.at("target", state.tick), self.at("max_speed", state.tick) * tick
        origin = start - quaternions.rotate(own["rotation"], self._arm + own["center"])
        lag = (target - origin - (place - start)) * LEVEL
        move, before = _clipped(lag, reach), place
        place, footing, walls = walker.walk(place, footing, move)
        walked, fall_speed = (place - before) * LEVEL, 0.0
        if footing is None:
            gain, height = max(-own["gravity"][2], 0.0) * tick, place[2]
            drop = (gait.fall_speed + gain / 2) * tick
            place, footing = walker.fall(place, drop)
            fall_speed = 0.0 if footing else (height - place[2]) / tick + gain / 2

        if self.force.turns and np.linalg.norm(walked) > STOPPED * self._capsule.radius * tick:
            off = math.atan2(walked[1], walked[0]) - self.force.facing - gait.heading - turn
            turn += math.remainder(off, math.tau) * (1 - math.exp(-tick / TURN_TIME))
        self._put(state, place, turn)

        behind = np.linalg.norm(lag) > self._capsule.radius / 2
        stuck = behind and np.dot(walked, move) < STOPPED * np.dot(move, move)
        stopped = self._report(state, gait, crusher, walls[-1] if walls and stuck else None)
        pace = (target - self.at("target", state.tick - 1)) * LEVEL + lag * tick / CATCH_UP_TIME
        props = {hit.body: (hit, _clipped(pace, reach) / tick) for hit in walls}
        state.memory[self._key] = Gait(
            footing, fall_speed, gait.heading + turn, stopped, tuple(props.values())
        )
        if not self.is_on(state):
            own["motion"], own["jumped"], own["rest_time"] = AWAKE, True, 0

    def _ride(
        self, state: State, place: np.ndarray, gait: Gait
    ) -> tuple[np.ndarray, Footing | None, float]:
        """Where the ground has taken it and its footing, and how far it was turned about Z."""
        if not (gait.footing and gait.ground_pose):
            return place, gait.footing, 0.0
        ground, (center, rotation) = (
            state.bodies[self.setting.rows[gait.footing.body]],
            gait.ground_pose,
        )
        if (ground["position"] == center).all() and (ground["rotation"] == rotation).all():
            return place, gait.footing, 0.0
        turn = quaternions.multiply(ground["rotation"], quaternions.conjugate(rotation))
        foot = place - UP * self._capsule.height / 2
        moved, point = ground["position"] + quaternions.rotate(
            turn, (foot, gait.footing.point) - center
        )
        footing = gait.footing._replace(point=point)
        return place + moved - foot, footing, quaternions.to_rotation_vector(turn)[2]

    def _put(self, state: State, place: np.ndarray, turn: float) -> None:
        own, tick = state.bodies[self.carrier], self.setting.tick
        rotation = quaternions.multiply(
            quaternions.from_rotation_vector(UP * turn), own["rotation"]
        )
        center = place - quaternions.rotate(rotation, self._arm)
        own["velocity"], own["spin"] = (center - own["position"]) / tick, UP * turn / tick
        if np.linalg.norm(own["velocity"]) > 1e-9 or turn:
            own["position"], own["rotation"], own["jumped"] = center, rotation, True
            self.setting.queries().forget()

    def _push(self, loads: Loads, hit: "Hit", velocity: np.ndarray) -> None:
        """With the force that would bring the point that it touches up to its own speed."""
        row, into = self.setting.rows[hit.body], -np.multiply(hit.normal, LEVEL)
        prop = loads.bodies[row]
        if prop["motion"] < ASLEEP or not into.any():
            return
        into /= np.linalg.norm(into)
        lever = np.cross(hit.point - prop["position"], into)
        lightness = np.dot(prop["inverse_mass"], into**2)
        lightness += lever @ inverse_inertias(loads.bodies, row, prop["rotation"]) @ lever
        wanting = np.dot(velocity - prop["velocity"], into) - np.dot(prop["spin"], lever)
        if wanting > 0 and lightness > 0:
            force = min(wanting / lightness / loads.duration, self.at("push_force", loads.tick))
            loads.push(row, into * force, lever * force)

    def _report(self, state: State, gait: Gait, crusher: "Hit | None", wall: "Hit | None") -> str:
        """Leaves an event where it is first stopped."""
        kind, hit = ("crushed", crusher) if crusher else ("blocked", wall)
        if hit is None:
            return ""
        if kind != gait.stopped:
            time, ids = state.tick * self.setting.tick, (hit.body, self._body.id)
            surfaces = hit.material.surface, self._body.material.surface
            note(state, Event(time, kind, self.force.id, *ids, *surfaces, hit.point, hit.normal))
        return kind


def _clipped(vector: np.ndarray, length: float) -> np.ndarray:
    return vector * min(length / (np.linalg.norm(vector) or 1.0), 1.0)
