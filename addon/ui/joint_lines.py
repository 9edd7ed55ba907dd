"""What a joint looks like: line segments, (n, 2, 3), in its frame, where Z is its axis."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from mathutils import Vector

from ..api.joint_ranges import TWIST_RADIUS, PlacedJoint, about, handles_of, on_circle
from ..properties.freedoms import TURN, Way
from ..properties.joints import WAYS_OF
from .strokes import moved

_STEP = math.radians(10)
_COILS = 10
_ORIGIN = np.zeros(3)


def joint_lines(joint: PlacedJoint) -> np.ndarray:
    """A slide's range is drawn at its true length, and a locked slide or turn not at all."""
    return np.vstack(_SYMBOLS[joint.settings.type](joint))


def _path(*points: Any) -> np.ndarray:
    return np.stack([points[:-1], points[1:]], 1).astype(float)


def arc_of(radius: float, low: float = 0, high: float = math.tau, z: float = 0) -> np.ndarray:
    steps = min(math.ceil(abs(high - low) / _STEP), 360)
    return _path(*on_circle(radius, np.linspace(low, high, max(steps, 1) + 1), z))


def _spokes(*ends: Any) -> np.ndarray:
    return np.array([(_ORIGIN, end) for end in ends], float)


def axis_arrow(low: float, high: float, size: float) -> np.ndarray:
    """With an arrowhead, since limits have a sign."""
    tip, barb = (0, 0, high), 0.08 * size
    barbs = [(x * barb, y * barb, high - 2.5 * barb) for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))]
    return np.array([(end, tip) for end in [(0, 0, low), *barbs]], float)


def _square(half: float, z: float) -> np.ndarray:
    corners = np.array([(half, half, z), (-half, half, z), (-half, -half, z), (half, -half, z)])
    return np.stack([corners, np.roll(corners, -1, axis=0)], 1)


def globe(radius: float) -> np.ndarray:
    return np.vstack([about(axis, arc_of(radius)) for axis in range(3)])


def _range(way: Way, settings: Any, size: float) -> list[np.ndarray]:
    ends = way.range_in(settings)
    if not ends:
        lines = (
            [arc_of(size)]
            if way.turns
            else [axis_arrow(-size, size, size), _square(0.15 * size, 0)]
        )
    elif ends[0] == ends[1]:
        lines = []
    elif way.turns:
        lines = [arc := arc_of(size, *ends), _spokes(arc[0, 0], arc[-1, 1])]
    else:
        lines = [axis_arrow(*ends, size), *(_square(0.15 * size, z) for z in ends)]
    return [about(way.axis, part) for part in lines]


def _ranges(joint: PlacedJoint) -> list[np.ndarray]:
    ways = WAYS_OF[joint.settings.type]
    return [part for way in ways for part in _range(way, joint.settings, joint.size)]


def _ball(joint: PlacedJoint) -> list[np.ndarray]:
    settings, size = joint.settings, joint.size
    lines = [globe(0.3 * size)]
    if settings.use_swing_limit:
        swing = settings.swing_limit
        rim = arc_of(size * math.sin(swing), z=size * math.cos(swing))
        lines += [rim, _spokes(*rim[:: len(rim) // 4, 0])]
    if settings.use_angle_limits:
        lines += [*_range(TURN, settings, TWIST_RADIUS * size), axis_arrow(0, size, size)]
    return lines


def _framed(joint: PlacedJoint) -> list[np.ndarray]:
    """A block, and whatever ranges it has."""
    half = joint.size * (0.1 if (ranges := _ranges(joint)) else 0.25)
    bottom, top = _square(half, -half), _square(half, half)
    return [bottom, top, np.stack([bottom[:, 0], top[:, 0]], 1), *ranges]


def _axled(joint: PlacedJoint) -> list[np.ndarray]:
    return [axis_arrow(-joint.size, joint.size, joint.size), *_ranges(joint)]


def _distance(joint: PlacedJoint) -> list[np.ndarray]:
    end, size = joint.markers.get("anchor", np.eye(4))[:3, 3], joint.size
    length, along = math.hypot(*end), np.eye(4)
    along[:3, :3] = Vector(end).to_track_quat("Z", "Y").to_matrix()
    line = np.linspace(_ORIGIN, (0, 0, length), 12 * _COILS + 1)
    if joint.settings.acts_as == "SPRING":
        line[12:-12] += on_circle(0.15 * size, np.arange(len(line) - 24) * math.tau / 12)
    stops = [getattr(joint.settings, handle.name) for handle in handles_of(joint)]
    lines = [_path(*line), *(_square(0.15 * size, z) for z in stops)]
    return [globe(0.1 * size), globe(0.1 * size) + end, moved(np.vstack(lines), along)]


def _pulley(joint: PlacedJoint) -> list[np.ndarray]:
    names = [name for name in ("pulley_a", "pulley_b", "anchor") if name in joint.markers]
    points = [_ORIGIN, *(joint.markers[name][:3, 3] for name in names)]
    globes = [globe(0.1 * joint.size) + point for point in points]
    return [*globes, _path(*points)] if names else globes


def _gear(joint: PlacedJoint) -> list[np.ndarray]:
    """Two circles that would roll on each other at that ratio."""
    far, arrow = (
        joint.markers.get("anchor", np.eye(4)),
        axis_arrow(-joint.size, joint.size, joint.size),
    )
    ratio = abs(joint.settings.ratio)
    radius = max(math.hypot(*far[:2, 3]), joint.size) / (1 + ratio)
    wheel = np.vstack([arrow, arc_of(radius)])
    return [arrow, arc_of(radius * ratio), moved(wheel, far), _spokes(far[:3, 3])]


def _rack(joint: PlacedJoint) -> list[np.ndarray]:
    far, size, radius = joint.markers.get("anchor", np.eye(4)), joint.size, joint.settings.radius
    rack = axis_arrow(-math.pi * abs(radius), math.pi * abs(radius), size)
    return [axis_arrow(-size, size, size), arc_of(radius), moved(rack, far), _spokes(far[:3, 3])]


_SYMBOLS: dict[str, Callable[[PlacedJoint], list[np.ndarray]]] = {
    "BALL": _ball,
    "FIXED": _framed,
    "HINGE": _axled,
    "PRISMATIC": _framed,
    "DISTANCE": _distance,
    "PLANAR": _framed,
    "WHEEL": _axled,
    "PULLEY": _pulley,
    "GEAR": _gear,
    "RACK": _rack,
    "SIX_AXIS": _framed,
}
