"""The way from a place to the listener's ears."""

import math
from typing import NamedTuple

import numpy as np

from ..clips.timing import sampled
from ..geometry import quaternions
from ..geometry.sampling import unit
from ..geometry.topology import grouped
from .cast import Cast
from .settings import SOUND_SPEED, Listener

NEAREST = 0.02  # meters: nothing grows louder inside this
WIDTH = 0.8  # a sound that is full to one side is still heard in the other ear
DETOUR = 0.5  # meters: sound bends round an obstacle's edge that is nearer than this to its line
_CLEARANCE = 0.01  # of the way: the surface that a sound comes from does not hide it


class Paths(NamedTuple):
    arrivals: np.ndarray  # seconds
    gains: np.ndarray  # [sound, bus]: left and right in the open, and then both when muffled


def paths_to(
    listener: Listener, cast: Cast, times: np.ndarray, places: np.ndarray, bodies: np.ndarray
) -> Paths:
    """`bodies` is [sound, 2]: the rows of those that make each sound, or -1."""
    arrivals = times
    for _ in range(4):  # the listener moves on while a sound is under way
        ears = sampled(listener.position, arrivals)
        distances = np.linalg.norm(places - ears, axis=1)
        arrivals = times + listener.delay * distances / SOUND_SPEED
    right = quaternions.rotate(sampled(listener.rotation, arrivals), (1.0, 0.0, 0.0))
    distances = distances.clip(NEAREST)
    angles = (1 + WIDTH * ((places - ears) * right).sum(axis=1) / distances) * math.pi / 4
    gains = np.c_[np.cos(angles), np.sin(angles)] * (math.sqrt(2) / distances[:, None])
    gains *= 10 ** (listener.volume / 20)

    hidden = np.zeros((len(times), 1))
    frames = np.rint(times * cast.frame_rate).astype(int).clip(0, cast.frames - 1)
    if listener.muffling and len(times):
        for now in grouped(frames):
            cast.show(frames[now[0]])
            hidden[now, 0] = _hidden(cast, ears[now], places[now], bodies[now])
    return Paths(arrivals, np.c_[gains * (1 - hidden), gains * hidden].astype(np.float32))


def _hidden(cast: Cast, ears: np.ndarray, places: np.ndarray, bodies: np.ndarray) -> np.ndarray:
    """Zero in plain view, and one where four ways round the obstacle are blocked as well."""
    hidden = np.zeros(len(ears))
    obstacles = _obstacles(cast, ears, places, bodies)
    if len(rows := np.flatnonzero(~np.isnan(obstacles[:, 0]))):
        line = unit(places[rows] - ears[rows])
        side = unit(np.cross(line, np.where(abs(line[:, 2:]) < 0.9, (0, 0, 1), (1, 0, 0))))
        up = np.cross(side, line)
        bends = (obstacles[rows] + DETOUR * np.array([side, -side, up, -up])).reshape(-1, 3)
        each = np.tile(rows, 4)
        starts, ends = np.r_[ears[each], bends], np.r_[bends, places[each]]
        legs = _obstacles(cast, starts, ends, bodies[np.tile(each, 2)])
        hidden[rows] = (~np.isnan(legs[:, 0])).reshape(2, 4, -1).any(axis=0).mean(axis=0) ** 3
    return hidden


def _obstacles(cast: Cast, starts: np.ndarray, ends: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Where each line first meets a body, or NaN. One that holds the line's start is none."""
    points = np.full(starts.shape, np.nan)
    lengths = np.linalg.norm(ends - starts, axis=1)
    if len(rows := np.flatnonzero(lengths > NEAREST)):
        hits = cast.replay.queries.cast_ray(starts[rows], ends[rows], find="bodies")
        lines = rows[hits.queries]
        # A sound comes from all of a body that moves, but a level may well hide part of itself.
        is_source = (own[lines] == hits.bodies[:, None]).any(axis=1)
        at_source = hits.distances > lengths[lines] * (1 - _CLEARANCE) - NEAREST
        counts = cast.shown[hits.bodies] & ~hits.inside
        counts &= ~(is_source & (cast.dynamic[hits.bodies] | at_source))
        blocked, firsts = np.unique(lines[counts], return_index=True)
        points[blocked] = hits.points[counts][firsts]
    return points
