"""Reduced takes are played by Blender, beside the unreduced ones."""

import math
from dataclasses import replace
from itertools import product

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.read.cast import body_id, owners_by_id
from kiln.addon.read.transforms import split, to_quaternions
from kiln.addon.write.playback import entries_of, frames_of, world_matrices
from kiln.addon.write.reducing import Reduction
from kiln.addon.write.takes import write_take
from kiln.physics_core.clips.reduction import Tolerance, reach_of
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import Box

DISTANCE, ANGLE = 0.001, math.radians(0.5)
CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))


def marks(owner):
    if isinstance(owner, bpy.types.PoseBone):
        return np.array([(0, 0, 0), (0, owner.bone.length, 0)] * 4)
    return np.array(owner.bound_box)


def curves_of(take):
    objects = {owner.id_data for owner in entries_of(take)}
    bags = (
        ob.animation_data.action.layers[0].strips[0].channelbag(ob.animation_data.action_slot)
        for ob in objects
    )
    return [curve for bag in bags for curve in bag.fcurves]


def played(take, unit=1.0):
    owners = sorted(entries_of(take), key=body_id)
    owners += [b for ob in take.id_data.objects if ob.pose for b in ob.pose.bones]
    matrices = world_matrices(take.id_data, owners, frames_of(take))
    local = np.array([marks(owner) for owner in owners])
    points = local @ matrices[..., :3, :3].swapaxes(-1, -2) + matrices[..., None, :3, 3]
    keys = sum(len(curve.keyframe_points) for curve in curves_of(take))
    return points * unit, to_quaternions(split(matrices)[0]), keys


def errors(whole, fewer):
    turns = quaternions.multiply(whole[1], quaternions.conjugate(fewer[1]))
    return (
        np.linalg.norm(whole[0] - fewer[0], axis=-1).max(),
        np.linalg.norm(quaternions.to_rotation_vector(turns), axis=-1).max(),
    )


def tumbling(studio, owners):
    """Each bounces, and turns about an axis that wanders."""
    studio.scene.frame_end = 60
    matrices = world_matrices(studio.scene, owners, [1])[0]
    unit = studio.scene.unit_settings.scale_length
    poses = zip(matrices[:, :3, 3] * unit, to_quaternions(split(matrices)[0]), strict=True)
    clip = studio.clip(
        dict(zip(map(body_id, owners), poses, strict=True)), (1, 0, 0), (0.4, 2, 0.3)
    )
    time = np.arange(60)[:, None, None] / 24
    wander = quaternions.from_rotation_vector(np.sin(2 * time) * (0.5, 0, 0.7))
    return replace(
        clip,
        positions=clip.positions + abs(np.sin(3 * time)) * (0, 0, 1),
        rotations=quaternions.multiply(wander, clip.rotations),
    )


def compare(studio, owners, size, tolerance=None):
    clip, scene, tolerance = tumbling(studio, owners), studio.scene, tolerance or Tolerance()
    unit = scene.unit_settings.scale_length
    whole = played(studio.write(clip), unit)
    reduction = Reduction(
        tolerance, dict.fromkeys(clip.bodies, size and reach_of(Box((size,) * 3)))
    )
    fewer = played(write_take(scene, clip, owners_by_id(scene), "Few", reduction=reduction), unit)
    distance, angle = errors(whole, fewer)
    assert distance <= tolerance.distance and angle <= tolerance.angle
    assert distance > tolerance.distance / 5 or angle > tolerance.angle / 5, "it is far too shy"
    return fewer[2] / whole[2]


@pytest.mark.parametrize("mode", ["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
@pytest.mark.parametrize("size", [0.01, 3.0])
def test_corners_and_angles_keep_to_the_tolerance(studio, mode, size):
    assert compare(studio, [studio.box(size=size, rotation_mode=mode)], size) < 0.5


def test_the_tolerance_is_in_the_world_under_a_large_parent_in_centimeters(studio):
    studio.scene.unit_settings.scale_length = 0.01
    parent = studio.add("Parent", scale=(-500, 500, 500))
    inner = studio.box("Inner", size=0.1, parent=parent)
    outer = studio.box("Outer", size=0.1, at=(0.6, 0, 0), parent=inner)
    assert compare(studio, [inner, outer], 0.5) < 0.6


@pytest.mark.parametrize("tolerance", [Tolerance(), Tolerance(0.2, math.radians(20))])
def test_errors_do_not_add_up_along_bones(studio, tolerance):
    rig = studio.chain(7)
    assert compare(studio, list(rig.pose.bones)[:5], 0.0, tolerance) < 0.8


def test_a_bounce_stays_sharp_and_what_rests_stays_still(studio):
    ball = studio.box(size=0.1)
    studio.scene.frame_end = 60
    clip = studio.clip({"Box": ((0, 0, 0), (1, 0, 0, 0))})
    time = (np.arange(60).clip(10, 46) - 10) / 24
    heights = np.where(time < 0.5, 1.25 - 5 * time**2, 5 * (time - 0.5) * (1.5 - time))
    clip.positions[:, 0, 2] = heights
    take = write_take(
        studio.scene, clip, {"Box": ball}, "Few", reduction=Reduction(Tolerance(0.01), {})
    )
    curve = studio.curves(ball).find("location", index=2)
    assert [key.co.x for key in curve.keyframe_points] == [1, 11, 23, 47, 60]
    assert {curve.evaluate(frame / 4) for frame in range(4, 45)} == {1.25}
    assert min(curve.evaluate(frame / 16) for frame in range(16, 960)) > -1e-6
    curve.update()  # as any edit does
    assert curve.evaluate(35) == pytest.approx(1.25, abs=1e-4)
    assert api.bake(take.name, threads=1) and len(studio.scene.kiln.takes) == 1  # not "edited"


@pytest.mark.parametrize("name", ["dominoes", "wall", "ragdoll"])
def test_the_samples_keep_under_a_fifth_of_their_keys(addon, root, name):
    bpy.ops.wm.open_mainfile(filepath=str(root / "sample_blends" / f"{name}.blend"))
    whole = played(api.bake(threads=1))
    bpy.context.scene.kiln.clip.use_reduce = True
    fewer = played(take := api.bake(threads=1))
    distance, angle = errors(whole, fewer)
    assert distance <= DISTANCE and angle <= ANGLE
    assert fewer[2] < whole[2] / 5
    assert take.resumed
    assert max(overshoot(curve, take) for curve in curves_of(take) if is_place(curve)) <= DISTANCE


def is_place(curve):
    return curve.data_path.endswith("location")


def overshoot(curve, take):
    """How far it leaves the range of the frames on either side, as Blender evaluates it."""
    frames = np.arange(take.frame_start * 4, take.frame_end * 4 + 1) / 4
    values = np.array([curve.evaluate(frame) for frame in frames])
    between, ends = values[:-1].reshape(-1, 4), (values[:-1:4], values[4::4])
    return max((between.T - np.maximum(*ends)).max(), (np.minimum(*ends) - between.T).max())
