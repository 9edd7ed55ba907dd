"""Kiln's joints as Godot's joint nodes. Godot counts every angle clockwise."""

import math
from dataclasses import dataclass, replace
from typing import Any

from ...geometry import quaternions
from ...model import BallJoint, HingeJoint, Pose
from ...model.poses import inside
from ..linkage import TURNED_AXES, TURNS, Z_ON_X, Linkage, Z
from ..losses import Losses, Note
from ..stand_ins import as_six_axis
from .target import TICK

_NO_LIMIT = 1e12  # newtons

# Turns of Kiln's frames that lay the axis where each of Godot's joints has it, once Y is up.
_AXIS_ON_Z = Pose(rotation=(math.sqrt(0.5), -math.sqrt(0.5), 0.0, 0.0))
_AXIS_ON_X = inside(Z_ON_X, _AXIS_ON_Z)


@dataclass(frozen=True)
class JointNode:
    kind: str
    properties: dict[str, Any]
    turn: Pose = _AXIS_ON_X  # of both frames
    # B's frame is turned back about the axis by this much, and the limits with it.
    middle: float = 0.0

    def frames(self, joint: Any) -> tuple[Pose, Pose]:
        back = Pose(rotation=tuple(quaternions.from_rotation_vector((0, 0, -self.middle))))
        return inside(joint.frame_a, self.turn), inside(inside(joint.frame_b, back), self.turn)


def joint_nodes(joint: Any, linkage: Linkage, losses: Losses) -> list[JointNode]:
    """The simplest nodes that do the same under both of Godot's engines.

    In Godot Physics a HingeJoint3D misses its limits by up to 4°, a SliderJoint3D lets its body
    tumble, and a six-axis joint's motor hardly turns a door. So each does only what it does well.
    """
    if isinstance(joint, BallJoint) and not (joint.friction or joint.spring or joint.motor):
        return [_ball(joint, losses.about(joint.id))]
    if not isinstance(joint, HingeJoint) or _is_sprung(joint):
        return [_six_axes(joint, linkage, losses)]
    drive = linkage.drive(joint, joint, TURNS + Z, losses)
    nodes = [_hinge(drive)] if drive or not joint.limits else []
    if joint.limits:
        nodes.append(
            _six_axes(replace(joint, friction=0.0, spring=None, motor=None), linkage, losses)
        )
    return nodes


def _six_axes(joint: Any, linkage: Linkage, losses: Losses) -> JointNode:
    note = losses.about(joint.id)
    joint = as_six_axis(joint, note)
    properties: dict[str, Any] = {}
    middle = _middle(joint.turns[Z].limits, note)
    for index, freedom in enumerate((*joint.slides, *joint.turns)):
        drive = linkage.drive(joint, freedom, index, losses)
        if drive and (index < TURNS or _is_sprung(freedom)):
            note("Only Jolt Physics runs a joint's spring, or a slide's motor or friction")
        properties |= _axis(index, freedom, drive, middle * (index == TURNS + Z), note)
    return JointNode("Generic6DOFJoint3D", properties, middle=middle)


def _is_sprung(freedom: Any) -> bool:
    return freedom.motor.target is not None if freedom.motor else bool(freedom.spring)


def _middle(limits: Any, note: Note) -> float:
    """Godot's limits end at half a turn each way, so those that pass it are centered."""
    if not limits or max(map(abs, limits)) <= math.pi:
        return 0.0
    if limits[1] - limits[0] > math.tau:
        note("Left out a joint's limits that are more than a whole turn apart")
        return 0.0
    return sum(limits) / 2


def _clockwise(limits: Any, middle: float) -> tuple[Any, Any]:
    if not limits or limits[1] - limits[0] > math.tau:
        return None, None
    return middle - limits[1], middle - limits[0]


def _most(drive: Any) -> float:
    return _NO_LIMIT if drive.max_force is None else drive.max_force


def _hinge(drive: Any) -> JointNode:
    motor = drive and {
        "motor/enable": True,
        "motor/target_velocity": -drive.speed,
        "motor/max_impulse": _most(drive) * TICK,
    }
    return JointNode("HingeJoint3D", motor or {}, _AXIS_ON_Z)


def _ball(joint: Any, note: Note) -> JointNode:
    if joint.swing_limit is None and joint.twist_limits is None:
        return JointNode("PinJoint3D", {})
    _middle(joint.twist_limits, note)
    low, high = joint.twist_limits or (-math.pi, math.pi)
    spans = {
        "swing_span": math.pi if joint.swing_limit is None else joint.swing_limit,
        "twist_span": min((high - low) / 2, math.pi),
    }
    return JointNode("ConeTwistJoint3D", spans, middle=(low + high) / 2)


def _axis(index: int, freedom: Any, drive: Any, middle: float, note: Note) -> dict[str, Any]:
    if index < TURNS:
        way, measure, sign, (lower, upper) = "linear", "distance", 1, freedom.limits or (None, None)
    else:
        way, measure, sign = "angular", "angle", -1
        lower, upper = _clockwise(freedom.limits, middle)
    groups: dict[str, dict[str, Any]] = {}
    if freedom.limits != (0, 0):
        bounds = {f"lower_{measure}": lower, f"upper_{measure}": upper}
        groups["limit"] = {"enabled": lower is not None, **bounds}
    if drive and _is_sprung(freedom):
        if drive.speed or drive.max_force is not None:
            note("Left out the speed and the greatest force of a spring, or a motor with a target")
        groups["spring"] = {
            "enabled": True,
            "stiffness": drive.stiffness,
            "damping": drive.damping,
            "equilibrium_point": sign * (drive.rest - middle),
        }
    elif drive:
        speed = sign * drive.speed
        groups["motor"] = {"enabled": True, "target_velocity": speed, "force_limit": _most(drive)}
    axis = "xyz"[TURNED_AXES[index % TURNS]]
    return {
        f"{way}_{group}_{axis}/{name}": value
        for group, values in groups.items()
        for name, value in values.items()
    }
