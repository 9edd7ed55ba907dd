"""Draws cameras in wherever the level would hide their targets."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..geometry import quaternions
from ..geometry.sampling import unit
from ..model import Camera, Model, Sphere
from .clip import Clip, with_columns
from .moves import continuous
from .timing import sampled

if TYPE_CHECKING:
    from ..engine.queries import Queries

PLACES = np.linspace(1, 0, 32, endpoint=False)  # along the line of sight, tried for room
ON_TARGET = 1e-4  # meters: a surface so near the target is what it is on, and hides nothing


def with_cameras(clip: Clip, model: Model, progress: Callable[[str, float], None]) -> Clip:
    """The Clip, with a column for each of the Model's cameras."""
    if not model.cameras:
        return clip
    frames = range(clip.frame_start - model.frame_start, clip.frame_end + 1 - model.frame_start)
    rigs = zip(*(_rigged(camera, clip, frames) for camera in model.cameras), strict=True)
    positions, rotations, targets = (np.stack(each, axis=1) for each in rigs)
    shares = _shares_in_sight(model, frames, positions, targets, progress)
    for i, camera in enumerate(model.cameras):
        shares[:, i] = eased(shares[:, i], round(camera.ease * model.frame_rate / 2))
    positions = targets + (positions - targets) * shares[..., None]
    return with_columns(clip, [camera.id for camera in model.cameras], positions, rotations)


def eased(limits: np.ndarray, reach: int) -> np.ndarray:
    """A smooth curve that never passes the limits: each mean is of values that are within them."""
    weights = np.hanning(2 * reach + 3)[1:-1]
    least = sliding_window_view(np.pad(limits, 2 * reach, "edge"), len(weights)).min(axis=1)
    return np.convolve(least, weights / weights.sum(), "valid")


def _rigged(camera: Camera, clip: Clip, frames: range) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Its position, rotation and target in the world on each frame, before it is drawn in."""
    times = np.array(frames) / clip.frame_rate

    def carried(points: np.ndarray, body: str | None) -> np.ndarray:
        if body not in clip.bodies:
            return points
        column = clip.bodies.index(body)
        return clip.positions[:, column] + quaternions.rotate(clip.rotations[:, column], points)

    position = carried(sampled(camera.position, times), camera.body)
    target = carried(sampled(camera.target, times), camera.target_body) + (0, 0, camera.height)
    rotation = sampled(camera.rotation, times)
    if camera.aim:
        back = unit(position - target + (0, -1e-9, 0))
        right = unit(np.cross((0, 0, 1), back))
        rotation = quaternions.from_matrix(np.stack([right, np.cross(back, right), back], axis=-1))
    elif camera.body in clip.bodies:
        rotation = quaternions.multiply(clip.rotations[:, clip.bodies.index(camera.body)], rotation)
    return position, continuous(rotation), target


def _shares_in_sight(
    model: Model,
    frames: range,
    positions: np.ndarray,
    targets: np.ndarray,
    progress: Callable[[str, float], None],
) -> np.ndarray:
    """How much of its distance each camera may keep on each frame."""
    from ..engine import World

    shares = np.ones(positions.shape[:2])
    if not (level := {body.id: body for body in model.bodies if not body.ever_dynamic}):
        return shares
    bodies = tuple(replace(body, ignores=()) for body in level.values())
    world = World(Model(bodies, frame_rate=model.frame_rate), threads=1)
    for row, frame in enumerate(frames):
        progress("Keeping the cameras clear", row / len(frames))
        while world.frame - world.model.frame_start < frame:
            world.step()
        for i, camera in enumerate(model.cameras):
            filters = {"layers": camera.mask, "ignore": [n for n in camera.ignores if n in level]}
            line = targets[row, i], positions[row, i]
            shares[row, i] = _share(world.queries, *line, Sphere(camera.radius), filters)
    return shares


def _share(
    queries: "Queries", target: np.ndarray, position: np.ndarray, room: Sphere, filters: dict
) -> float:
    if (length := float(np.linalg.norm(position - target))) < ON_TARGET:
        return 1.0
    heading = (position - target) / length
    walls = queries.cast_ray(target, position, find="parts", **filters).distances
    seen = walls[walls > ON_TARGET].min(initial=length)
    places = target + np.outer(PLACES * seen, heading)
    cramped = queries.overlap(room, places, find="first", **filters).queries
    roomy = np.setdiff1d(np.arange(len(places)), cramped)
    if not len(roomy):
        return max(seen - room.radius, seen / 2) / length if seen < length else 1.0
    if roomy[0] == 0:
        return seen / length
    ahead = queries.cast_shape(room, places[roomy[0]], places[0], **filters).distances
    return (PLACES[roomy[0]] * seen + ahead.sum()) / length
