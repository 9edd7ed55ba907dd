"""Godot has no distance joint, so a light rod swivels on A, and B slides along it."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...geometry import quaternions
from ...model import BallJoint, Body, DistanceJoint, Freedom, Model, Pose, SixAxisJoint, Sphere
from ...model.freedoms import FREE, HELD
from ...model.poses import inside, inverse, pose_of
from ...model.values import ZERO
from ..linkage import Linkage
from ..losses import Losses
from ..names import Names

_SHARE = 0.1  # of the mass that the joint moves; Godot's solvers cannot pull through much less


def with_rods(model: Model, losses: Losses) -> Model:
    linkage, names = Linkage(model), Names(taken=[body.id for body in model.bodies])
    bodies, joints = {body.id: body for body in model.bodies}, []
    for joint in model.joints:
        if not isinstance(joint, DistanceJoint):
            joints.append(joint)
        elif mass := linkage.moved_mass(joint, 0):
            losses.add("Replaced a distance joint with a light rod and two joints", joint.id)
            rod = _rod(names.unique(f"{joint.id} rod"), joint, linkage, _SHARE * mass)
            bodies[rod.id] = rod
            joints += _ends(joint, rod, linkage, names)
            if joint.body_a is not None and not joint.collide:
                b = bodies[joint.body_b]
                bodies[b.id] = replace(b, ignores=(*b.ignores, joint.body_a))
    return replace(model, bodies=tuple(bodies.values()), joints=tuple(joints))


def _rod(name: str, joint: Any, linkage: Linkage, mass: float) -> Body:
    """On A's frame, with its Z toward B's."""
    a, b = (frame.position for frame in linkage.frames(joint))
    x, y, z = line = np.subtract(b, a)
    tilt, heading = np.arctan2(np.hypot(x, y), z), np.arctan2(y, x)
    turn = quaternions.from_rotation_vector(tilt * np.array((-np.sin(heading), np.cos(heading), 0)))
    length = max(float(np.linalg.norm(line)), 0.1)
    inertia: Any = np.eye(3) * mass * length**2 / 3
    weights: Any = {"mass": mass, "center_of_mass": ZERO, "inertia": inertia, "gravity_scale": 0.0}
    return Body(name, Sphere(0.01), position=a, rotation=tuple(turn), layers=(), mask=(), **weights)


def _ends(joint: Any, rod: Body, linkage: Linkage, names: Names) -> list[Any]:
    slide = Freedom(
        limits=joint.limits, friction=joint.friction, spring=joint.spring, motor=joint.motor
    )
    frame_a, frame_b = (
        Pose(
            frame.position, inside(inverse(pose_of(linkage.bodies.get(end))), pose_of(rod)).rotation
        )
        for end, frame in ((joint.body_a, joint.frame_a), (joint.body_b, joint.frame_b))
    )
    ways: Any = {"slides": (HELD, HELD, slide), "turns": (FREE,) * 3}
    return [
        BallJoint(names.unique(f"{joint.id} swivel"), joint.body_a, rod.id, frame_a=frame_a),
        SixAxisJoint(joint.id, rod.id, joint.body_b, frame_b=frame_b, **ways),
    ]
