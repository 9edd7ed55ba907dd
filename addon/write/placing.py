"""Moves objects to poses in the world, through their own channels and with no keys."""

import bpy
import numpy as np
from mathutils import Matrix

from ...physics_core.clips import Clip
from ...physics_core.model import Pose
from ..read.cast import body_id
from ..read.stage import staged
from .channels import set_pose
from .motions import motions_of
from .spaces import Spaces


def place(scene: bpy.types.Scene, poses: dict[bpy.types.Object, Pose]) -> None:
    """As on the first frame. A pose is rigid and in meters, so scales and mirrors stay."""
    if not poses:
        return
    positions = np.array([[pose.position for pose in poses.values()]])
    rotations = np.array([[pose.rotation for pose in poses.values()]])
    still, ids = np.zeros_like(positions), tuple(map(body_id, poses))
    arrays = positions, rotations, still, still, np.ones((1, len(poses)), bool)
    clip = Clip(ids, scene.frame_start, 1.0, *arrays, None, None, (), 0.0)
    with staged(scene, list(poses), scene.frame_start) as stage:
        motions = motions_of(
            list(poses), Spaces(stage, clip, {ob: i for i, ob in enumerate(poses)})
        )
    for motion in motions:
        ob = motion.owner
        set_pose(ob, motion.poses[0].tolist(), ob.rotation_mode, motion.keys_scale)
        if motion.parent_inverse is not None:
            ob.matrix_parent_inverse = Matrix(motion.parent_inverse.tolist())
