"""Each kind of joint as its parts: a pin or none, and rows that each bound one measure."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...model import BallJoint, FixedJoint, HingeJoint, Model, PrismaticJoint
from ..collision.broad_phase import key
from ..layout import JOINT, JOINT_ROW, SLIDE, SWING, TILT, TWIST, Joints
from ..native.records import aligned

X, Y, Z = range(3)
Row = tuple[int, int, Any]  # measure, axis, bounds; None leaves it free
HELD = (0.0, 0.0)
ON_AXIS: list[Row] = [(SLIDE, X, HELD), (SLIDE, Y, HELD)]
ALIGNED: list[Row] = [(TILT, X, HELD), (TILT, Y, HELD)]


def _cone(joint: BallJoint) -> list[Row]:
    if joint.swing_limit == 0:
        return ALIGNED
    return [(SWING, Z, None if joint.swing_limit is None else (-math.inf, joint.swing_limit))]


# Whether it has a pin, and its rows.
PARTS: dict[type, Callable[[Any], tuple[bool, list[Row]]]] = {
    BallJoint: lambda joint: (True, [(TWIST, Z, joint.twist_limits), *_cone(joint)]),
    FixedJoint: lambda joint: (True, [(TWIST, Z, HELD), *ALIGNED]),
    HingeJoint: lambda joint: (True, [(TWIST, Z, joint.limits), *ALIGNED]),
    PrismaticJoint: lambda joint: (
        False,
        [(SLIDE, Z, joint.limits), (TWIST, Z, HELD), *ALIGNED, *ON_AXIS],
    ),
}


def pack_joints(model: Model, bodies: np.ndarray) -> Joints:
    index = {name: i for i, name in enumerate([*(body.id for body in model.bodies), None])}
    rows: list[tuple] = []
    joints, entries = aligned(len(model.joints), JOINT), []
    for joint in model.joints:
        pinned, parts = PARTS[type(joint)](joint)
        bounded = [(measure, axis, *bounds) for measure, axis, bounds in parts if bounds]
        a, b = joint.frame_a, joint.frame_b
        tied = index[joint.body_a], index[joint.body_b]
        entries.append(
            (*tied, len(rows), len(bounded), pinned, a.position, b.position, a.rotation, b.rotation)
        )
        rows += bounded
    names = "a", "b", "first_row", "rows", "pinned", "anchor_a", "anchor_b", "frame_a", "frame_b"
    for name, values in zip(names, zip(*entries, strict=True), strict=False):
        joints[name] = values

    ends = np.array([joints["a"], joints["b"]])
    dynamic = np.array([*(body.ever_dynamic for body in model.bodies), False])[ends]
    joints["anchor_a"] -= bodies["center"][ends[0]]
    joints["anchor_b"] -= bodies["center"][ends[1]]
    joints["tolerance"] = np.where(dynamic, bodies["tolerance"][ends], np.inf).min(axis=0)
    joints["lever"] = np.where(dynamic, bodies["size"][ends], np.inf).min(axis=0)
    joints["excused"] = np.inf

    table = np.zeros(len(rows), JOINT_ROW)
    for name, values in zip(
        ("measure", "axis", "lower", "upper"), zip(*rows, strict=True), strict=False
    ):
        table[name] = values
    # A twist starts on whichever turn is within its limits, or else nearest to them.
    table["value"] = np.where(table["measure"] == TWIST, _nearest_start(table), 0)
    return Joints(joints, table)


def _nearest_start(rows: np.ndarray) -> np.ndarray:
    """The middle of a whole turn that covers as much of the bounds as it can, nearest zero."""
    lower, upper = rows["lower"].clip(-1e9), rows["upper"]
    reach = np.minimum((upper - lower) / 2, 3.0)
    return np.clip(0, lower + reach, upper - reach)


def exclusions(model: Model, joints: np.ndarray) -> np.ndarray:
    """The keys of the pairs that a joint keeps from colliding."""
    apart = np.array([not joint.collide for joint in model.joints], bool)
    return key(joints["a"][apart], joints["b"][apart])
