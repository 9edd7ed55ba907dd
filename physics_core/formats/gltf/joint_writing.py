"""A joint as glTF's limits and drives. Its two nodes have the axes of Kiln's frames."""

import math
from dataclasses import replace
from typing import Any

from ...model import BallJoint, DistanceJoint, Joint
from ..linkage import Linkage
from ..losses import Losses
from ..stand_ins import as_six_axis

_LOCKED = {"min": 0.0, "max": 0.0}


def describe(joint: Joint, linkage: Linkage, losses: Losses) -> dict[str, list]:
    if isinstance(joint, DistanceJoint):
        return {"limits": _distance_limits(joint, losses)}
    limits: list[dict] = []
    drives = []
    if isinstance(joint, BallJoint) and joint.swing_limit is not None:
        limits.append({"angularAxes": [0, 1], "min": 0.0, "max": joint.swing_limit})
        joint = replace(joint, swing_limit=None)
    six: Any = as_six_axis(joint, losses.about(joint.id))
    for kind, freedoms, first in ("linear", six.slides, 0), ("angular", six.turns, 3):
        if held := [axis for axis in range(3) if freedoms[axis].limits == (0, 0)]:
            limits.append({f"{kind}Axes": held, **_LOCKED})
        for axis, freedom in enumerate(freedoms):
            if freedom.limits and axis not in held:
                low, high = freedom.limits
                limits.append({f"{kind}Axes": [axis], "min": low, "max": high})
                if kind == "angular" and max(-low, high) > math.pi + 1e-6:
                    losses.add("Kept a limit past half a turn, which few engines obey", joint.id)
            if drive := linkage.drive(six, freedom, first + axis, losses):
                drives.append({"type": kind, "mode": "force", "axis": axis, **_drive(drive)})
    return {"limits": limits} | ({"drives": drives} if drives else {})


def _drive(spring: Any) -> dict[str, float]:
    return {
        "positionTarget": spring.rest,
        "stiffness": spring.stiffness,
        "velocityTarget": spring.speed,
        "damping": spring.damping,
    } | ({} if spring.max_force is None else {"maxForce": spring.max_force})


def _distance_limits(joint: Any, losses: Losses) -> list[dict]:
    """No drive acts on a distance, but a soft limit is a spring."""
    limits = []
    if joint.limits:
        limits.append({"min": joint.limits[0], "max": joint.limits[1]})
    if spring := joint.spring:
        constants = {"stiffness": spring.stiffness, "damping": spring.damping}
        limits.append({"min": spring.rest, "max": spring.rest, **constants})
        if spring.speed or spring.max_force is not None:
            losses.add("Left out the speed and max force of a distance's spring", joint.id)
    return [{"linearAxes": [0, 1, 2], **limit} for limit in limits]
