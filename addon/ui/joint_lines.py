"""What a joint looks like: line segments, (n, 2, 3), in its frame, where Z is its axis."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

_STEP = math.radians(10)


def joint_lines(joint: Any, size: float) -> np.ndarray:
    """`size` is that of the symbol. A slide's range is drawn at its true length."""
    return np.vstack(_SYMBOLS[joint.type](joint, size))


def _arc(radius: float, low: float = 0, high: float = math.tau, z: float = 0) -> np.ndarray:
    steps = min(math.ceil(abs(high - low) / _STEP), 360)
    angles = np.linspace(low, high, max(steps, 1) + 1)
    points = np.c_[radius * np.cos(angles), radius * np.sin(angles), np.full(len(angles), z)]
    return np.stack([points[:-1], points[1:]], 1)


def _spokes(*ends: Any) -> np.ndarray:
    return np.array([(np.zeros(3), end) for end in ends], float)


def _axis(low: float, high: float, size: float) -> np.ndarray:
    """With an arrowhead, since limits have a sign."""
    tip, barb = (0, 0, high), 0.08 * size
    barbs = [(x * barb, y * barb, high - 2.5 * barb) for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))]
    return np.array([(end, tip) for end in [(0, 0, low), *barbs]], float)


def _turning(joint: Any, radius: float) -> list[np.ndarray]:
    if not joint.use_angle_limits:
        return [_arc(radius)]
    arc = _arc(radius, joint.angle_min, joint.angle_max)
    return [arc, _spokes(arc[0, 0], arc[-1, 1])]


def _ball(joint: Any, size: float) -> list[np.ndarray]:
    lines = [np.roll(_arc(0.3 * size), shift, axis=2) for shift in range(3)]
    if joint.use_swing_limit:
        swing = joint.swing_limit
        rim = _arc(size * math.sin(swing), z=size * math.cos(swing))
        lines += [rim, _spokes(*rim[:: len(rim) // 4, 0])]
    if joint.use_angle_limits:
        lines += [*_turning(joint, 0.6 * size), _axis(0, size, size)]
    return lines


def _square(half: float, z: float) -> np.ndarray:
    corners = np.array([(half, half, z), (-half, half, z), (-half, -half, z), (half, -half, z)])
    return np.stack([corners, np.roll(corners, -1, axis=0)], 1)


def _fixed(_: Any, size: float) -> list[np.ndarray]:
    bottom, top = (_square(0.25 * size, z * size) for z in (-0.25, 0.25))
    return [bottom, top, np.stack([bottom[:, 0], top[:, 0]], 1)]


def _prismatic(joint: Any, size: float) -> list[np.ndarray]:
    if not joint.use_slide_limits:
        return [_axis(-size, size, size), _square(0.15 * size, 0)]
    ends = joint.slide_min, joint.slide_max
    return [_axis(*ends, size), *(_square(0.15 * size, z) for z in ends)]


_SYMBOLS: dict[str, Callable[[Any, float], list[np.ndarray]]] = {
    "BALL": _ball,
    "FIXED": _fixed,
    "HINGE": lambda joint, size: [_axis(-size, size, size), *_turning(joint, size)],
    "PRISMATIC": _prismatic,
}
