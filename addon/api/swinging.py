"""Where bodies would be with a joint part of the way through its range. Nothing is moved."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from ...physics_core.errors import KilnError, naming
from ...physics_core.geometry import quaternions
from ..properties.freedoms import SLIDE, TURN, TURN_X, TURN_Y, Way
from ..properties.joints import TWO_ENDED, WAYS_OF
from ..properties.objects import role_of
from ..read import transforms
from ..read.cast import Cast, can_be
from ..read.joints import check_ends
from ..read.shapes import subject
from ..read.stage import staged
from ..write.switching import setup_shown
from .arguments import Scene
from .joint_ranges import PlacedJoint, placed_joint

Moves = dict[bpy.types.Object, np.ndarray]  # each one is a matrix in the joint's frame
_FREE_SLIDE = 4  # times the size of the joint's symbol, each way


def swing(
    joint: bpy.types.Object, share: float, way: str | None = None, *, scene: Scene | None = None
) -> dict[bpy.types.Object, np.ndarray]:
    """The world matrix of each body that moves, from the least limit at 0 to the greatest at 1.

    `way` names the slide or turn, such as "steering"; by default it is the first that can move.
    """
    scene = scene or bpy.context.scene
    if role_of(joint) != "JOINT":
        raise KilnError(f"{subject(joint)} is not a joint; give a joint's Empty")
    cast = Cast(scene)
    with setup_shown(scene), staged(scene, cast.objects, scene.frame_start):
        return swung(joint, share, way, cast)


def swung(ob: bpy.types.Object, share: float, name: str | None, cast: Cast) -> Moves:
    """`swing`, for a scene that is on its first frame already."""
    with naming(f'Joint "{ob.name_full}"'):
        check_ends(ob.kiln.joint, cast.bodies, cast.objects)
        ways = {way.name: way for way in swinging_ways(ob.kiln.joint)}
        if not (way := ways.get(name or next(iter(ways), ""))):
            choices = f"; choose from {', '.join(ways)}" if ways else ""
            raise KilnError(f"it has no {name or 'slide or turn'} that can move{choices}")
    joint = placed_joint(ob)
    moves = _MOVES.get(joint.settings.type, _one_way)(joint, way, share)
    back, carried = np.linalg.inv(joint.matrix), _carried(moves, ob.kiln.joint.body_a, cast)
    return {body: joint.matrix @ move @ back @ body.matrix_world for body, move in carried.items()}


def swinging_ways(joint: Any) -> list[Way]:
    if joint.type in ("GEAR", "RACK"):
        return [TURN]
    if joint.type == "DISTANCE" and joint.acts_as == "ROD":
        return []
    if joint.type in TWO_ENDED:
        return [SLIDE]
    ways = (TURN_X, TURN_Y, TURN) if joint.type == "BALL" else WAYS_OF[joint.type]
    return [way for way in ways if np.ptp(_range(joint, way, 1.0))]


def _range(joint: Any, way: Way, size: float) -> tuple[float, float]:
    reach = math.pi if way.turns else _FREE_SLIDE * size
    if joint.type == "BALL" and way != TURN:
        reach = joint.swing_limit if joint.use_swing_limit else reach
        return -reach, reach
    return way.range_in(joint) or (-reach, reach)


def _between(low: float, high: float, share: float) -> float:
    return low + share * (high - low)


def _slide(by: np.ndarray) -> np.ndarray:
    return transforms.compose(np.eye(3), by)


def _turn(by: np.ndarray, pivot: Any = (0, 0, 0)) -> np.ndarray:
    turn = quaternions.to_matrix(quaternions.from_rotation_vector(by))
    return transforms.compose(turn, pivot - turn @ pivot)


def _one_way(joint: PlacedJoint, way: Way, share: float) -> Moves:
    settings = joint.settings
    start = (settings.start_rotation if way.turns else settings.start_offset)[way.axis]
    by = np.eye(3)[way.axis] * (_between(*_range(settings, way, joint.size), share) - start)
    return {
        settings.body_b: _turn(by, np.array(settings.start_offset)) if way.turns else _slide(by)
    }


def _distance(joint: PlacedJoint, way: Way, share: float) -> Moves:
    settings, end = joint.settings, joint.markers["anchor"][:3, 3]
    now = math.hypot(*end)
    length = settings.length if settings.use_length else now
    ranges = {"ROPE": (0, length), "CUSTOM": way.range_in(settings)}
    low, high = ranges.get(settings.acts_as) or (0, 2 * length)
    wanted = _between(low, high, share)
    return {settings.body_b: _slide(end * (wanted / now - 1) if now else end)}


def _pulley(joint: PlacedJoint, _: Way, share: float) -> Moves:
    """From one end at its wheel to the other."""
    settings, at = joint.settings, {name: frame[:3, 3] for name, frame in joint.markers.items()}
    sides = at["pulley_a"], at["pulley_b"] - at["anchor"]
    lengths = math.hypot(*sides[0]), math.hypot(*sides[1]) * settings.pulley_ratio
    if not all(lengths):
        return {}
    drawn = _between(lengths[0], -lengths[1], share)
    return {
        settings.body_a: _slide(sides[0] * drawn / lengths[0]),
        settings.body_b: _slide(-sides[1] * drawn / lengths[1]),
    }


def _geared(joint: PlacedJoint, _: Way, share: float) -> Moves:
    """One whole turn of the first gear, or of the pinion."""
    settings, angle = joint.settings, _between(-math.pi, math.pi, share)
    axis, pivot = joint.markers["anchor"][:3, 2:].T
    rack = settings.type == "RACK"
    far = (
        _slide(axis * angle * settings.radius)
        if rack
        else _turn(axis * angle * settings.ratio, pivot)
    )
    return {settings.body_a: _turn(np.array([0, 0, angle])), settings.body_b: far}


_MOVES: dict[str, Callable[[PlacedJoint, Way, float], Moves]] = {
    "DISTANCE": _distance,
    "PULLEY": _pulley,
    "GEAR": _geared,
    "RACK": _geared,
}


def _carried(moves: Moves, holder: Any, cast: Cast) -> Moves:
    """With the dynamic bodies that hang from those that move."""
    held = defaultdict(list)
    for joint in (ob.kiln.joint for ob in cast.joints):
        if joint.enabled and joint.body_b and joint.type not in ("GEAR", "RACK", "PULLEY"):
            held[joint.body_a].append(joint.body_b)
    moves = {body: move for body, move in moves.items() if body}
    pending = list(moves)
    while pending:
        for body in held[carrier := pending.pop()]:
            if body not in moves and body != holder and can_be(body, "DYNAMIC"):
                moves[body] = moves[carrier]
                pending.append(body)
    return moves
