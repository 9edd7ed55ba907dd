"""A scene's settings for clips and variations, as physics_core takes them."""

from typing import Any

import bpy
import numpy as np

from ...physics_core.clips import Timing
from ...physics_core.clips.reduction import Tolerance
from ...physics_core.clips.variations import Spread
from ...physics_core.model import Model, Track
from .animation import animated_paths
from .cast import body_id
from .stage import on_each_frame
from .tracks import frame_rate
from .transforms import typed, unit_scale


def read_timing(scene: bpy.types.Scene) -> Timing:
    clip = scene.kiln.clip
    return Timing(
        pre_roll=clip.pre_roll,
        speed=_keyed_speed(scene)
        if "kiln.clip.speed" in animated_paths(scene)
        else typed(clip.speed),
        trim=(clip.trim_start, clip.trim_end) if clip.use_trim else None,
        loop=clip.use_loop,
        loop_blend=clip.loop_blend,
        find_loop=clip.find_loop,
    )


def _keyed_speed(scene: bpy.types.Scene) -> Track:
    speeds = on_each_frame(scene, [], lambda: typed(scene.kiln.clip.speed))
    return Track(np.arange(len(speeds)) / frame_rate(scene), tuple(speeds))


def read_tolerance(scene: bpy.types.Scene) -> Tolerance | None:
    clip = scene.kiln.clip
    distance, angle = typed(clip.reduce_distance) / 1000, typed(clip.reduce_angle)
    return Tolerance(distance, angle) if clip.use_reduce else None


def read_spread(settings: Any, model: Model) -> Spread:
    """An armature stands for all its limbs. What is no longer a dynamic body is left out."""
    picked = [pick.object for pick in settings.objects if pick.object]
    names = {body_id(owner) for ob in picked for owner in (ob, *(ob.pose.bones if ob.pose else ()))}
    return Spread(
        position=typed(settings.position) * unit_scale(settings.id_data),
        rotation=typed(settings.rotation),
        velocity=typed(settings.velocity),
        spin=typed(settings.spin),
        bodies=tuple(body.id for body in model.bodies if body.id in names and body.ever_dynamic),
    )
