"""How a converted Model's bodies and joints stand at the start, for engines that count from it."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..geometry import quaternions
from ..model import (
    BallJoint,
    Body,
    Freedom,
    HingeJoint,
    Joint,
    Model,
    Motor,
    Pose,
    PrismaticJoint,
    SixAxisJoint,
    Spring,
)
from ..model.freedoms import LOCKED
from ..model.mobility import moved_masses
from ..model.poses import inside, inverse, pose_of
from ..model.values import ZERO
from .losses import Losses

X, Y, Z = range(3)
TURNS = 3  # the index of the first turn among a joint's six freedoms

# PhysX and Jolt twist about X. This turn of a joint's frames puts their Z there, and X on Y.
Z_ON_X = Pose(rotation=(0.5, -0.5, -0.5, -0.5))
TURNED_AXES = {Z: X, X: Y, Y: Z}

# The part of `Target.holds` for an engine whose joints are made of `Linkage.drives` and limits.
FREEDOM = "limits friction spring motor"
DRIVEN_JOINTS: dict[type, str] = {
    BallJoint: "swing_limit twist_limits friction spring motor target",
    HingeJoint: FREEDOM,
    PrismaticJoint: FREEDOM,
    SixAxisJoint: "slides turns",
    Freedom: FREEDOM,
    Spring: "stiffness damping rest speed max_force",
    Motor: "speed target max_force",
}

MOTOR_LAG = 0.001  # seconds in which a motor makes up a difference in speed
SERVO_LAG = 0.05  # and one in position


def span(freedom: Freedom) -> float:
    limits = freedom.limits
    return limits[1] - limits[0] if isinstance(limits, tuple) else math.inf


def nearest_turn(angle: float, freedom: Freedom) -> float:
    """The angle plus as many whole turns as bring it nearest to the limits."""
    if not isinstance(limits := freedom.limits, tuple):
        return angle
    turns = round((min(max(angle, limits[0]), limits[1]) - angle) / math.tau)
    options = (angle + math.tau * (turns + more) for more in (0, -1, 1))
    return min(options, key=lambda option: max(limits[0] - option, option - limits[1], 0))


def lock_joint(body: Body, losses: Losses) -> SixAxisJoint | None:
    """A body's locked axes as a joint to the world, at its center of mass."""
    if body.type != "dynamic" or not any(body.lock_position + body.lock_rotation):
        return None
    if sum(body.lock_rotation) == 1:
        losses.add(
            "Replaced the lock on one axis of rotation with a joint that is near it", body.id
        )
    pose = pose_of(body)
    center = Pose(inside(pose, Pose(body.center_of_mass or ZERO)).position)
    slides, turns = (
        tuple(Freedom(limits=LOCKED if locked else None) for locked in locks)
        for locks in (body.lock_position, body.lock_rotation)
    )
    frames = {"frame_a": center, "frame_b": inside(inverse(pose), center)}
    return SixAxisJoint(f"{body.id} lock", None, body.id, **frames, slides=slides, turns=turns)  # type: ignore[arg-type]


class Linkage:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._masses: dict[Joint, list[float]] = {}
        self.bodies: dict[str | None, Body] = {body.id: body for body in model.bodies}

    def moves(self, name: str | None) -> bool:
        return name is not None and self.bodies[name].type == "dynamic"

    def ignored_pairs(self) -> list[tuple[str, str]]:
        """The bodies that never collide, each pair once, less those that a joint keeps from it."""
        joined = set(self.joined_pairs())
        pairs = ((body.id, other) for body in self._model.bodies for other in body.ignores)
        return [pair for pair in _once(pairs) if pair not in joined]

    def joined_pairs(self) -> list[tuple[str, str]]:
        """Those that a joint keeps from colliding."""
        joints = self._model.joints
        return _once((j.body_a, j.body_b) for j in joints if j.body_a is not None and not j.collide)

    def frames(self, joint: Joint) -> tuple[Pose, Pose]:
        """In the world."""
        a, b = (pose_of(self.bodies.get(name)) for name in (joint.body_a, joint.body_b))
        return inside(a, joint.frame_a), inside(b, joint.frame_b)

    def offset(self, joint: Joint) -> Pose:
        """B's frame in A's."""
        a, b = self.frames(joint)
        return inside(inverse(a), b)

    def start(self, joint: SixAxisJoint) -> tuple[list[float], list[float]]:
        """The values of the three slides and the three turns."""
        offset = self.offset(joint)
        twist = 2 * math.atan2(offset.rotation[3], offset.rotation[0])
        untwist = quaternions.from_rotation_vector((0, 0, -twist))
        x, y, _ = quaternions.to_rotation_vector(quaternions.multiply(offset.rotation, untwist))
        twist = nearest_turn(math.remainder(twist, math.tau), joint.turns[Z])
        return list(offset.position), [float(x), float(y), twist]

    def moved_mass(self, joint: Joint, index: int) -> float:
        """In one of the six freedoms, as if every body with a mass were dynamic already."""
        if joint not in self._masses:
            ends = (self.bodies.get(name) for name in (joint.body_a, joint.body_b))
            a, b = (replace(end, type="dynamic") if end and end.mass else end for end in ends)
            self._masses[joint] = moved_masses(joint, a, b).tolist()  # type: ignore[arg-type]
        return self._masses[joint][index]

    def drives(self, joint: Joint, freedom: Any, index: int, losses: Losses) -> dict[str, Any]:
        """A freedom's motor, spring and friction, those that it has, each as a plain Spring."""
        found = {}
        if motor := freedom.motor:
            damping = self.moved_mass(joint, index) / MOTOR_LAG
            if motor.target is None:
                aim = {"speed": motor.speed}
            else:
                losses.add("Left out the top speed of a motor with a target", joint.id)
                aim = {"rest": motor.target, "stiffness": damping / SERVO_LAG}
            found["motor"] = Spring(damping=damping, max_force=motor.max_force, **aim)
        if freedom.spring:
            found["spring"] = freedom.spring
        if freedom.friction:
            damping = self.moved_mass(joint, index) / MOTOR_LAG
            found["friction"] = Spring(damping=damping, max_force=freedom.friction)
        return found

    def drive(self, joint: Joint, freedom: Any, index: int, losses: Losses) -> Any:
        """The first of `drives`, or None, for engines that have one drive on each axis."""
        found = {} if freedom.locked else self.drives(joint, freedom, index, losses)
        kept, *others = found or [""]
        for other in others:
            losses.add(f"Left out a joint's {other}, since its {kept} takes the drive", joint.id)
        return found.get(kept)


def _once(pairs: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return list(dict.fromkeys((min(pair), max(pair)) for pair in pairs))
