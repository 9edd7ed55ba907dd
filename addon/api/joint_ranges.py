"""Where a joint is on the current frame, and where its limits lie."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import bpy
import numpy as np

from ..properties.freedoms import SLIDE, Way
from ..properties.joints import TIED, WAYS_OF, markers_of
from ..read.joints import far_end
from .models import joint_matrix

TWIST_RADIUS = 0.6  # of a ball joint's size, so that its twist stays clear of its cone


@dataclass(frozen=True, eq=False)
class PlacedJoint:
    """An object's or a bone's joint. In its frame, limits are as typed, even under a mirror."""

    settings: Any
    matrix: np.ndarray  # from its frame to the world
    size: float  # of its symbol
    markers: dict[str, np.ndarray] = field(default_factory=dict)  # their frames, in its own


class Handle(NamedTuple):
    """A limit that can be dragged."""

    name: str  # of its setting
    point: Callable[[Any], np.ndarray]  # in the joint's frame, for a value or an array of them
    turns: bool
    axis: int
    pair: tuple[str, ...] = ()  # the least and the greatest, if it is one of these


def placed_joint(ob: bpy.types.Object) -> PlacedJoint:
    joint, matrix = ob.kiln.joint, joint_matrix(ob)
    chosen = markers_of(joint)
    markers = {name: np.array(marker.matrix_world) for name, marker in chosen.items() if marker}
    if chosen and joint.body_b:
        markers["anchor"] = far_end(joint, matrix)
    back, size = np.linalg.inv(matrix), ob.empty_display_size * abs(ob.matrix_world.median_scale)
    return PlacedJoint(joint, matrix, size, {name: back @ at for name, at in markers.items()})


def about(axis: int, points: np.ndarray) -> np.ndarray:
    """Points that lie along or around Z, moved to lie so about another axis."""
    return np.roll(points, axis + 1, axis=-1)


def on_circle(radius: float, angles: Any, z: float = 0.0) -> np.ndarray:
    angles = np.asarray(angles, float)
    return np.stack([radius * np.cos(angles), radius * np.sin(angles), z + 0 * angles], axis=-1)


def handles_of(joint: PlacedJoint) -> list[Handle]:
    settings = joint.settings
    if settings.type in TIED:
        return _length_handles(joint)
    radius = joint.size * (TWIST_RADIUS if settings.type == "BALL" else 1)
    handles = [
        Handle(name, partial(_on_way, way, radius), way.turns, way.axis, way.limits[1:])
        for way in WAYS_OF[settings.type]
        if (ends := way.range_in(settings)) and ends[0] != ends[1]
        for name in way.limits[1:]
    ]
    if settings.type == "BALL" and settings.use_swing_limit:
        for across in (0, 1):  # one of the two can be dragged from any side
            point = partial(_on_cone, across, joint.size)
            handles.append(Handle("swing_limit", point, True, 1 - across))
    return handles


def _on_way(way: Way, radius: float, value: Any) -> np.ndarray:
    around = on_circle(radius, value) if way.turns else np.multiply.outer(value, (0.0, 0.0, 1.0))
    return about(way.axis, around)


def _on_cone(across: int, size: float, angle: Any) -> np.ndarray:
    outward = np.multiply.outer(np.sin(angle), np.eye(3)[across])
    return size * (outward + np.multiply.outer(np.cos(angle), (0, 0, 1)))


def _length_handles(joint: PlacedJoint) -> list[Handle]:
    settings, end = joint.settings, joint.markers.get("anchor", np.eye(4))[:3, 3]
    if settings.type == "PULLEY" or not (length := math.hypot(*end)):
        return []

    def point(value: Any) -> np.ndarray:
        return np.multiply.outer(value, end / length)

    if settings.acts_as != "CUSTOM":
        return [Handle("length", point, False, 2)] if settings.use_length else []
    pair = SLIDE.limits[1:] if settings.use_slide_limits else ()
    return [Handle(name, point, False, 2, pair) for name in pair]
