"""How far a joint may turn: made from anatomy, or learned from animation."""

from dataclasses import dataclass, field, replace

import numpy as np

from ...geometry import quaternions
from ...geometry.sampling import unit

_STRAIGHT = 2.0  # degrees: a hinge stops this short of straight, so that it never bends backward
_ROOM = np.radians(5)  # between a limit and any pose that it must allow
SIDEWAYS = np.radians(25)  # animation bends a hinge out of its plane by up to this
_STILL = np.radians(2)  # a joint that turns less in all its clips has learned nothing


@dataclass(frozen=True, eq=False)
class Range:
    """A hinge about Z, or a cone round Z with a twist about it. Angles are in radians."""

    axes: np.ndarray  # as columns; they keep to the parent
    turn: tuple[float, float]
    swing: float | None = None  # None: a hinge
    start: np.ndarray = field(default_factory=lambda: np.eye(3))  # the limb's axes at rest, in them

    def seen_from(self, axes: np.ndarray) -> "Range":
        return replace(self, axes=axes.T @ self.axes)


def cone(
    along: np.ndarray,
    swing: float,
    twist: float,
    middle: np.ndarray | None = None,
    front: np.ndarray | None = None,
) -> Range:
    """For a limb that lies `along` at rest, which the cone always takes in. In degrees.

    Its X is toward `front`, so that it means the same on another character.
    """
    own = _axes(unit(along), front)
    lean = _least_turn(own[:, 2], own[:, 2] if middle is None else unit(middle))
    axes = lean @ own
    swing = max(np.radians(swing), angle_between(own[:, 2], axes[:, 2]) + _ROOM)
    return Range(axes, (-np.radians(twist), np.radians(twist)), min(swing, np.pi), axes.T @ own)


def hinge(
    upper: np.ndarray, lower: np.ndarray, axis: np.ndarray, most: float, least: float = 0.0
) -> Range:
    """Bends `lower` counter-clockwise about `axis`. In degrees, from in line with `upper`."""
    x = unit(lower)
    z = unit(axis - x * (axis @ x))
    bent = np.arctan2(np.cross(upper, x) @ z, upper @ x)
    least = np.radians(max(least, _STRAIGHT))
    turn = min(least - bent, 0.0), max(np.radians(most) - bent, _ROOM)
    return Range(np.c_[x, np.cross(z, x), z], turn)


def angle_between(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.arctan2(np.linalg.norm(np.cross(a, b)), a @ b))


def holding(limits: Range, turn: np.ndarray) -> Range:
    """Widened to allow a pose, which is a quaternion from the rest pose."""
    axes, swing = limits.axes, limits.swing
    aim = quaternions.rotate(turn, axes[:, 0])
    if swing is None and abs(aim @ axes[:, 2]) > np.sin(SIDEWAYS):  # it bends about another axis
        axis = unit(np.cross(axes[:, 0], aim))
        axes = _least_turn(axes[:, 2], axis * np.copysign(1, axis @ axes[:, 2])) @ axes
    posed = axes.T @ quaternions.to_matrix(turn) @ axes @ limits.start
    angle, room = twist_of(posed), 0.0 if swing is None else _ROOM
    if swing is not None:
        swing = min(max(swing, np.arccos(posed[2, 2].clip(-1, 1)) + room), np.pi)
    low, high = limits.turn
    return Range(axes, (min(low, angle - room), max(high, angle + room)), swing, limits.start)


def twist_of(rotation: np.ndarray) -> float:
    """A matrix's turn about Z."""
    return float(np.arctan2(rotation[1, 0] - rotation[0, 1], rotation[0, 0] + rotation[1, 1]))


def learned(known: Range, turns: np.ndarray) -> Range | None:
    """The least range that holds the rest pose and all `turns`, which are quaternions from it.

    A hinge stays a hinge. None if they hardly move the joint.
    """
    vectors = np.vstack([np.zeros(3), quaternions.to_rotation_vector(turns)])
    if np.linalg.norm(vectors, axis=1).max() < _STILL:
        return None
    turns = quaternions.from_rotation_vector(vectors)
    own = known.axes @ known.start
    if known.swing is None:
        axis = np.linalg.eigh(vectors.T @ vectors)[1][:, 2]
        axis *= np.copysign(1, axis @ own[:, 2])
        axes = _least_turn(own[:, 2], axis) @ own
        angles = twists_about(turns, axis)
        return Range(axes, (min(angles.min(), 0.0), angles.max() + _ROOM))
    aims = quaternions.rotate(turns, own[:, 2])
    middle = aims[0]
    for step in range(2, 200):  # Bădoiu and Clarkson's walk to the middle of the least ball
        middle = unit(middle + (aims[(aims @ middle).argmin()] - middle) / step)
    lean = _least_turn_quaternion(own[:, 2], middle)
    twists = twists_about(quaternions.multiply(turns, quaternions.conjugate(lean)), middle)
    axes = quaternions.to_matrix(lean) @ own
    swing = min(np.arccos((aims @ middle).min().clip(-1, 1)) + _ROOM, np.pi)
    return Range(axes, (twists.min() - _ROOM, twists.max() + _ROOM), swing, axes.T @ own)


def twists_about(turns: np.ndarray, axis: np.ndarray) -> np.ndarray:
    return 2 * np.arctan2(turns[:, 1:] @ axis * np.copysign(1, turns[:, 0]), abs(turns[:, 0]))


def _axes(z: np.ndarray, front: np.ndarray | None = None) -> np.ndarray:
    if not z.any():
        return np.eye(3)
    if front is None or abs(front @ z) > 0.99:
        front = np.eye(3)[0 if abs(z[0]) < 0.9 else 1]
    x = unit(front - z * (front @ z))
    return np.c_[x, np.cross(z, x), z]


def _least_turn_quaternion(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    halfway = np.r_[1 + start @ end, np.cross(start, end)]
    return unit(halfway) if halfway[0] > 1e-9 else np.r_[0, _axes(start)[:, 0]]


def _least_turn(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    return quaternions.to_matrix(_least_turn_quaternion(start, end))
