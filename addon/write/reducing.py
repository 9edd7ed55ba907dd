"""Tells key reduction how Blender's channels move things in the world."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import bpy
import numpy as np

from ...physics_core.clips import Clip
from ...physics_core.clips.reduction import Channels, Splines, Tolerance, reduce
from ..read.animation import rotation_path
from .channels import Owner, is_bone, path_to
from .motions import Motion
from .spaces import carrier_of


class Reduction(NamedTuple):
    tolerance: Tolerance
    reaches: dict[str, float]  # by body id: from its origin to its farthest corner, in meters
    run: Callable[[Channels, Tolerance], Splines] = reduce  # or the same, in the worker


def reduced(
    motions: list[Motion], clip: Clip, columns: dict[Owner, int], reduction: Reduction
) -> list[Motion]:
    rows = {motion.owner: row for row, motion in enumerate(motions)}
    own = [columns[owner] for owner in rows]
    poses = np.array([motion.poses.T for motion in motions])
    reaches = np.array([reduction.reaches.get(clip.bodies[column], 0.0) for column in own])
    tips = [_tip(m.owner, rows) * m.unit if is_bone(m.owner) else 0.0 for m in motions]
    channels = Channels(
        clip.frame_start,
        poses[:, :3],
        poses[:, 3:7],
        [owner.rotation_mode for owner in rows],
        np.array([motion.unit for motion in motions]),
        np.array([rows.get(carrier_of(owner, rows), -1) for owner in rows]),
        clip.positions.swapaxes(0, 1)[own],
        np.maximum(reaches, tips),
    )
    keys, locations, rotations = reduction.run(channels, reduction.tolerance)

    def with_splines(motion: Motion, mode: str, *spans: list[list[int]]) -> Motion:
        curves = dict(motion.curves)
        for name, ends in zip(("location", rotation_path(mode)), spans, strict=True):
            path = path_to(motion.owner, name)
            curves[path] = [keys[:, a:b] for a, b in ends[: np.shape(curves[path])[1]]]
        return replace(motion, curves=curves)

    return list(map(with_splines, motions, channels.modes, locations.tolist(), rotations.tolist()))


def _tip(bone: bpy.types.PoseBone, baked: dict[Owner, int]) -> float:
    """The farthest that its tail, or that of a child without a body, can be from its head."""
    tips = [
        (child.bone.head_local - bone.bone.head_local).length + _tip(child, baked)
        for child in bone.children
        if child not in baked
    ]
    return max([bone.bone.length, *tips]) * max(map(abs, bone.scale))
