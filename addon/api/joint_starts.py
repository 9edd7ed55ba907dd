"""What a new joint starts with, so that it works before any setting is touched."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..properties.joints import WAYS_OF
from .pivots import Solid

Frames = dict[str, np.ndarray]  # as `guess_frames` gives them
_DOOR_OPENS = math.radians(110)
_DRAWER_OPENS = 0.75  # of its depth


def start_settings(joint: Any, held: Solid, holder: Solid | None, frames: Frames) -> None:
    if start := _STARTS.get(joint.type):
        start(joint, held, holder, frames)


def _radius(wheel: Solid, frame: np.ndarray) -> float:
    offsets = (wheel.points - frame[:3, 3]) @ frame[:3, :2]
    return np.linalg.norm(offsets, axis=1).max().item()


def _hinge(joint: Any, held: Solid, holder: Solid | None, frames: Frames) -> None:
    """Once it is limited, a door on the outside of its holder opens outward only."""
    pivot, axis = frames["joint"][:3, 3], frames["joint"][:3, 2]
    ahead = np.cross(axis, held.center - pivot)  # where a positive turn takes it
    if holder is None or np.linalg.norm(ahead) < 0.05 * held.size.max():
        return
    low, high = _span(holder, ahead)
    outside = held.center @ ahead - (low + high) / 2
    if abs(outside) > (high - low) / 4:
        joint.angle_min, joint.angle_max = sorted((0, math.copysign(_DOOR_OPENS, outside)))


def _prismatic(joint: Any, held: Solid, holder: Solid | None, frames: Frames) -> None:
    """Once it is limited, a drawer stays in its cabinet, and a carriage on its rail."""
    if holder is None:
        return
    axis = frames["joint"][:3, 2]
    (back, front), (start, end) = _span(held, axis), _span(holder, axis)
    is_at_front = abs(end - front) < (front - back) / 4
    if is_at_front and end - start < 2 * (front - back):
        joint.slide_min, joint.slide_max = 0, _DRAWER_OPENS * (front - back)
    elif end - start > front - back:
        joint.slide_min, joint.slide_max = min(start - back, 0), max(end - front, 0)


def _span(solid: Solid, axis: np.ndarray) -> tuple[float, float]:
    along = solid.points @ axis
    return along.min().item(), along.max().item()


def _wheel(joint: Any, held: Solid, _: Any, frames: Frames) -> None:
    """Sprung, and held straight by a motor whose target steers it."""
    travel = _radius(held, frames["joint"]) / 2
    joint.suspension_min, joint.suspension_max = -travel, travel
    joint.suspension.use_spring, joint.suspension.damping_ratio = True, 0.7
    joint.steering_min, joint.steering_max = -math.pi / 4, math.pi / 4
    joint.steering.use_motor, joint.steering.motor_mode = True, "TARGET"
    joint.steering.speed = math.tau


def _gear(joint: Any, held: Solid, holder: Solid, frames: Frames) -> None:
    near, far = frames["joint"], frames["anchor"]
    joint.ratio = -_radius(holder, near) / _radius(held, far)


def _rack(joint: Any, _: Solid, holder: Solid, frames: Frames) -> None:
    near, far = frames["joint"], frames["anchor"]
    teeth_move = np.cross(near[:3, 2], far[:3, 3] - near[:3, 3])
    joint.radius = math.copysign(_radius(holder, near), teeth_move @ far[:3, 2])


def _locked(joint: Any, *_: Any) -> None:
    for way in WAYS_OF[joint.type]:
        for name, value in zip(way.limits, (True, 0, 0), strict=True):
            setattr(joint, name, value)


_STARTS: dict[str, Callable[..., None]] = {
    "HINGE": _hinge,
    "PRISMATIC": _prismatic,
    "WHEEL": _wheel,
    "PULLEY": lambda joint, *_: setattr(joint, "acts_as", "ROPE"),
    "GEAR": _gear,
    "RACK": _rack,
    "SIX_AXIS": _locked,
}
