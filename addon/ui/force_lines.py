"""What a force or a trigger looks like: line segments, (n, 2, 3), in its frame."""

from typing import Any

import numpy as np
from mathutils import Vector

from ..read import transforms
from ..read.colliders import CUBE_CORNERS
from .joint_lines import arc_of, axis_arrow, globe

_RAYS = np.vstack([np.eye(3), -np.eye(3), CUBE_CORNERS / 3**0.5])


def force_lines(ob: Any) -> np.ndarray:
    """Arrows show only which way it acts. Radii are at their true size."""
    force, size = ob.kiln.force, ob.empty_display_size * ob.matrix_world.median_scale
    lines = np.vstack([np.zeros((0, 2, 3)), *_SYMBOLS.get(force.type, _rays)(force, size)])
    return lines * (1, -1, 1) if transforms.mirrored(np.array(ob.matrix_world)) else lines


def along(lines: np.ndarray, direction: Any) -> np.ndarray:
    """What was drawn along Z, or nothing if the direction is zero."""
    if not any(direction):
        return lines[:0]
    return lines @ np.array(Vector(direction).to_track_quat("Z", "Y").to_matrix()).T


def _arrow(direction: Any, size: float, start: float = 0.0, end: float = 1.5) -> np.ndarray:
    return along(axis_arrow(start * size, end * size, size), direction)


def _turn(axis: Any, size: float) -> np.ndarray:
    """Most of a circle, with an arrowhead at its end."""
    head = along(axis_arrow(-0.01 * size, 0, size), (1, 0, 0)) + (0, -0.7 * size, 0)
    return along(np.vstack([arc_of(0.7 * size, 0, 1.5 * np.pi), head]), axis)


def _rays(_: Any, size: float, outward: bool = True) -> list[np.ndarray]:
    ends = (0.5, 1.2) if outward else (-1.2, -0.5)
    return [_arrow(ray, size, *ends) for ray in _RAYS]


def _stream(direction: Any, size: float) -> list[np.ndarray]:
    offsets = (0, 0, 0), (0.5, 0, 0), (-0.5, 0, 0), (0, 0.5, 0), (0, -0.5, 0)
    arrow = axis_arrow(-size, size, size)
    return [along(arrow + np.multiply(offset, size), direction) for offset in offsets]


def _reach(force: Any) -> list[np.ndarray]:
    return [globe(force.reach)] if force.use_reach else []


def _field(force: Any, size: float) -> list[np.ndarray]:
    ends = [globe(force.along.end)] if force.along.use_end and force.spread == "SPHERE" else []
    if force.radial:
        return _rays(force, size, force.strength > 0) + ends
    return _stream((0, 0, force.strength), size) + ends


_SYMBOLS: dict[str, Any] = {
    "PUSH": lambda f, size: [_arrow(f.force, size), _turn(f.torque, size)],
    "IMPULSE": lambda f, size: [_arrow(f.impulse, size, -1.5, 0), _turn(f.angular_impulse, size)],
    "EXPLOSION": lambda f, size: [*_rays(f, size, f.blast > 0), globe(f.radius)],
    "WIND": lambda f, size: _stream(f.velocity, size) + _reach(f),
    "ATTRACTOR": lambda f, size: _rays(f, size, f.strength < 0) + _reach(f),
    "CONVEYOR": lambda f, size: [
        _arrow(f.velocity, size, end - 0.6, end) for end in (-0.4, 0.3, 1)
    ],
    "FIELD": _field,
    "SHOT": lambda f, size: [np.array([[(0, 0, 0), (0, 0, f.range)]])],
}
