"""Puts a Model's joints in the terms of Unity's, so that the editor script only copies numbers."""

import math
from dataclasses import replace
from importlib.resources import files
from typing import Any

import numpy as np

from ... import model as records
from ...model import DistanceJoint, Freedom, HingeJoint, Joint, Model, Motor, Pose, SixAxisJoint
from ...model.freedoms import FREE
from ...model.poses import inside, inverse
from ..linkage import DRIVEN_JOINTS, TURNS, Linkage, X, Y, Z, span
from ..losses import Losses
from ..stand_ins import as_six_axis
from ..targets import Target

SCRIPT = "KilnPhysicsImporter.cs"

TARGET = Target(
    "unity",
    "Unity",
    (".fbx",),
    {
        Model: "joints triggers gravity",
        records.Body: "type position rotation material mass center_of_mass inertia linear_damping "
        "angular_damping gravity_scale lock_position lock_rotation layers mask ignores",
        records.Material: "name density friction static_friction restitution friction_combine "
        "restitution_combine",
        records.Child: "material",
        records.Sphere: "",
        records.Capsule: "",
        records.Box: "",
        records.Hull: "",
        records.Mesh: "two_sided",
        records.Trigger: "body position rotation enabled mask",
        Joint: "frame_a frame_b collide break_force break_torque",
        **DRIVEN_JOINTS,
        DistanceJoint: "limits",
    },
    max_hull_vertices=128,  # which make at most 252 of the 255 triangles that it allows
    clips=True,
)

_WIDEST_TURN = math.radians(177)
_NEAR = 1e-3  # meters or radians


def script() -> bytes:
    return files(__package__).joinpath(SCRIPT).read_bytes()


def prepared(model: Model, losses: Losses) -> Model:
    """`model` has been converted for TARGET. In the result, every joint starts unturned."""
    if not np.allclose(model.gravity, (0, 0, -9.81), atol=0.05):  # type: ignore[arg-type]
        losses.add("Left out the scene's gravity, which is a setting of a Unity project")
    for body in model.bodies:
        if len(body.layers) > 1:
            losses.add("Kept only the first of a body's collision layers", body.id)
    linkage = Linkage(model)
    joints = [_Preparer(joint, linkage, losses).joint() for joint in model.joints]
    # A prefab cannot store pairs that ignore each other, but a joint that holds nothing does it.
    loose = {"slides": (FREE,) * 3, "turns": (FREE,) * 3}
    joints += [SixAxisJoint(f"{a} ignores {b}", a, b, **loose) for a, b in linkage.ignored_pairs()]  # type: ignore[arg-type]
    return replace(model, joints=tuple(joints))


class _Preparer:
    def __init__(self, joint: Any, linkage: Linkage, losses: Losses) -> None:
        self._joint, self._linkage, self._losses = joint, linkage, losses
        self._note = losses.about(joint.id)

    def joint(self) -> Joint:
        given = self._joint
        if isinstance(given, DistanceJoint):
            limits: Any = given.limits
            if limits and limits[0]:
                self._note("Left out a distance joint's least length")
            return replace(given, limits=limits and (0.0, limits[1]))
        joint: Any = as_six_axis(given, self._note)
        # Unity counts turns from the pose that it finds, and slides from the middle of their range.
        middles: Any = [sum(slide.limits or ()) / 2 for slide in joint.slides]
        zeros = *middles, *self._linkage.start(joint)[1]
        ways = [self._from(joint, index, zero) for index, zero in enumerate(zeros)]
        unturn = inverse(Pose(rotation=self._linkage.offset(joint).rotation))
        frames: Any = {
            "frame_a": inside(joint.frame_a, Pose(tuple(middles))),
            "frame_b": inside(joint.frame_b, unturn),
        }
        if isinstance(given, HingeJoint):
            return replace(given, **frames, **self._hinge(ways[TURNS + Z]))
        slides, turns = self._slides(ways[:TURNS]), self._turns(ways[TURNS:])
        return replace(joint, **frames, slides=slides, turns=turns)

    def _from(self, joint: Any, index: int, zero: float) -> Freedom:
        """The freedom, counted from `zero`, with all that drives it as a spring."""
        freedom = (*joint.slides, *joint.turns)[index]
        drive = self._linkage.drive(joint, freedom, index, self._losses)
        limits = freedom.limits and tuple(end - zero for end in freedom.limits)
        if freedom.locked:
            if abs(limits[0]) > _NEAR:
                self._note("Kept a joint's two frames as far turned as they start")
            limits = 0.0, 0.0
        elif limits and index >= TURNS and max(map(abs, limits)) > _WIDEST_TURN:
            self._note("Narrowed a joint's limits to 177° each way from its start")
            limits = tuple(np.clip(limits, -_WIDEST_TURN, _WIDEST_TURN))
        return Freedom(limits=limits, spring=drive and replace(drive, rest=drive.rest - zero))

    def _hinge(self, turn: Any) -> dict[str, Any]:
        spring, motor = turn.spring, None
        if spring and not spring.stiffness and (spring.speed or spring.max_force is not None):
            motor, spring = Motor(speed=spring.speed, max_force=spring.max_force), None
        elif spring and (spring.speed or spring.max_force is not None):
            self._note("Left out the speed and the greatest force of a hinge's spring or target")
        return {"limits": turn.limits, "friction": 0.0, "spring": spring, "motor": motor}

    def _slides(self, slides: list[Freedom]) -> tuple[Freedom, ...]:
        if sum(0 < span(slide) < math.inf for slide in slides) > 1:
            self._note("Replaced the limits of a joint's slides with one radius")
        return tuple(slides)

    def _turns(self, turns: list[Any]) -> tuple[Freedom, ...]:
        for axis in X, Y:
            if limits := turns[axis].limits:
                if abs(sum(limits)) > _NEAR:
                    self._note("Widened a joint's swing to be as far each way from its start")
                widest = max(map(abs, limits))
                turns[axis] = replace(turns[axis], limits=(-widest, widest))
        x, y = (turn.spring and replace(turn.spring, rest=0.0, speed=0.0) for turn in turns[:Z])
        if x != y and span(turns[X]) and span(turns[Y]):
            self._note("Gave a joint's two swings the same drive")
        return tuple(turns)
