"""What a new joint starts with, so that it works before any setting is touched."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..properties.joints import WAYS_OF
from .pivots import Solid

Frames = dict[str, np.ndarray]  # as `guess_frames` gives them


def start_settings(joint: Any, held: Solid, holder: Solid | None, frames: Frames) -> None:
    if start := _STARTS.get(joint.type):
        start(joint, held, holder, frames)


def _radius(wheel: Solid, frame: np.ndarray) -> float:
    offsets = (wheel.points - frame[:3, 3]) @ frame[:3, :2]
    return np.linalg.norm(offsets, axis=1).max().item()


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
    "WHEEL": _wheel,
    "PULLEY": lambda joint, *_: setattr(joint, "acts_as", "ROPE"),
    "GEAR": _gear,
    "RACK": _rack,
    "SIX_AXIS": _locked,
}
