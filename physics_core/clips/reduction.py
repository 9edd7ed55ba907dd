"""Key reduction, to a tolerance that holds in the world.

A channel's error moves a body's farthest point by a lever, and those of all its children too. So
parents are fitted first, and each child may use what they have left of the tolerance.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..model import Hull, Shape
from ..model.values import Checked, between, checked, positive

_MARGIN = 0.98  # the rest is for 32-bit keys, and for angles that are not small
_FOR_TURNING = 0.65  # of a body's distance; its location gets what turning does not use


@dataclass(frozen=True)
class Tolerance(Checked):
    distance: float = checked(positive, 0.001)  # meters
    angle: float = checked(between(1e-6, math.radians(20.001)), math.radians(0.5))

    def _subject(self) -> str:
        return "Key reduction"


class Channels(NamedTuple):
    """What is to be keyed, body by body."""

    first_frame: int
    locations: np.ndarray  # [body, 3, frame]
    rotations: np.ndarray  # [body, 4, frame]; Euler angles have a row of zeros
    modes: list[str]  # "QUATERNION", "AXIS_ANGLE" or an order such as "XYZ"
    units: np.ndarray  # meters in the world, for a unit of location
    parents: np.ndarray  # the nearest body that carries it, or -1
    origins: np.ndarray  # [body, frame, 3] in the world, in meters
    reaches: np.ndarray  # from there to its own farthest point


class Splines(NamedTuple):
    keys: np.ndarray  # [3, key, 2]: the frame and value of each key, and of its two handles
    locations: np.ndarray  # [body, 3, 2]: where each channel's keys start and end
    rotations: np.ndarray  # [body, 4, 2]


def reach_of(shape: Shape) -> float:
    """From a body's origin to the farthest corner of its bounds."""
    from ..model.surfaces import surface  # loads SciPy

    points = shape.points if isinstance(shape, Hull) else surface(shape)[0]
    return float(np.linalg.norm(abs(points).max(axis=0)))


def reduce(
    channels: Channels, tolerance: Tolerance, progress: Callable[[str, float], None] | None = None
) -> Splines:
    from .splines import fit

    bodies, _, frames = channels.locations.shape
    keys, count = np.empty((3, bodies * 7 * frames, 2), np.float32), 0

    def fitted(values: np.ndarray, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The channels' spans, and the length of their error on each frame."""
        nonlocal count
        spans, left = np.empty((*values.shape[:2], 2), np.int64), allowed**2
        values, scratch = np.ascontiguousarray(values, float), np.empty((2, frames))
        count = fit(values, left, channels.first_frame, keys, count, spans, scratch)
        return spans, np.sqrt(allowed**2 - left)

    levels = _levels(channels.parents)
    levers, heights = _levers(channels, levels)
    gains, stirring = _gains(channels, tolerance.angle), ~_at_rest(channels)
    # What each body leaves to its children. The last row is for those that have no parent.
    distances = np.full((bodies + 1, frames), tolerance.distance * _MARGIN)
    angles = np.full((bodies + 1, frames), tolerance.angle * _MARGIN)
    locations, rotations = np.empty((bodies, 3, 2), int), np.empty((bodies, 4, 2), int)
    for done, level in enumerate(levels):
        if progress:
            progress("Reducing keys", done / len(levels))
        distance, angle = distances[channels.parents[level]], angles[channels.parents[level]]
        # Errors seldom reach their bounds, so a parent may take more than an even share.
        share = stirring[level] / np.sqrt(heights[level, None])
        lever, gain, unit = levers[level], gains[level], channels.units[level, None]
        allowed = share * np.minimum(angle, distance * _FOR_TURNING / lever)
        rotations[level], turned = fitted(channels.rotations[level], allowed / gain)
        swung = turned * gain * lever
        allowed = (share * distance - swung).clip(0)
        locations[level], moved = fitted(channels.locations[level], allowed / unit)
        distances[level], angles[level] = distance - swung - moved * unit, angle - turned * gain
    return Splines(keys[:, :count], locations, rotations)


def _levels(parents: np.ndarray) -> list[np.ndarray]:
    """The bodies without a parent, then their children, and so on."""
    levels = [np.flatnonzero(parents < 0)]
    while len(children := np.flatnonzero(np.isin(parents, levels[-1]))):
        levels.append(children)
    return levels


def _levers(channels: Channels, levels: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """How far the farthest point that each body carries is, and how many levels it heads."""
    origins = channels.origins
    levers = channels.reaches.clip(1e-9)[:, None].repeat(origins.shape[1], axis=1)
    heights = np.ones(len(levers))
    for level in levels[:0:-1]:
        above = channels.parents[level]
        apart = np.linalg.norm(origins[level] - origins[above], axis=-1)
        np.maximum.at(levers, above, apart + levers[level])
        np.maximum.at(heights, above, heights[level] + 1)
    return levers, heights


def _gains(channels: Channels, angle: float) -> np.ndarray:
    """The most that a body turns, in radians, for an error of length one in its channels."""
    gains, modes = np.full(channels.origins.shape[:2], 2.0), np.array(channels.modes)
    for order in set(channels.modes) - {"QUATERNION", "AXIS_ANGLE"}:
        # Toward gimbal lock, the first and the last axis line up and their errors add.
        middle = channels.rotations[modes == order, "XYZ".index(order[1])]
        gains[modes == order] = np.sqrt(1 + np.minimum(abs(np.sin(middle)) + angle, 1))
    return gains


def _at_rest(channels: Channels) -> np.ndarray:
    """The frames before a body first moves and after it last does, which stay exactly still."""

    def like(frame: int) -> np.ndarray:
        parts = channels.locations, channels.rotations
        return np.all([(part == part[..., frame, None]).all(axis=1) for part in parts], axis=0)

    ever = np.logical_and.accumulate
    before, after = ever(like(0), axis=1), ever(like(-1)[:, ::-1], axis=1)[:, ::-1]
    # Less the frame on which it sets off or arrives, where a curve needs room to turn.
    return np.c_[before[:, 1:], before[:, -1]] | np.c_[after[:, 0], after[:, :-1]]
