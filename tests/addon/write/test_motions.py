"""A Clip that is keyed plays back as that Clip, whatever the object's own channels are like."""

import math

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core.geometry import quaternions
from mathutils import Matrix
from pytest import approx

MODES = ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX", "QUATERNION", "AXIS_ANGLE"]
VELOCITY, SPIN = np.array([1.0, -2.0, 0.5]), np.array([3.0, 2.0, -4.0])


def flown(start, frame, pace=1, unit=1):
    time = pace * (frame - 1) / 24
    matrix = start.copy()
    turn = quaternions.to_matrix(quaternions.from_rotation_vector(SPIN * time))
    matrix[:3, :3] = turn @ start[:3, :3]
    matrix[:3, 3] += VELOCITY * time / unit
    return matrix


def assert_flies(studio, *objects, unit=1):
    """The objects are in order of name. Removing the take must also give their motion back."""
    frames = 1, 2, 9, 17, 25
    before = [[studio.world(ob, frame) for frame in frames] for ob in objects]
    take = studio.fly(VELOCITY, SPIN)
    assert not take.warnings
    for pace, (ob, (start, *_)) in enumerate(zip(objects, before, strict=True), start=1):
        for frame in frames:
            expected = flown(start, frame, pace, unit)
            assert studio.world(ob, frame) == approx(expected, abs=1e-4, rel=1e-5)
    assert not api.is_stale(take)
    api.remove_take(take)
    for ob, matrices in zip(objects, before, strict=True):
        assert np.array_equal([studio.world(ob, frame) for frame in frames], matrices)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("scale", [(1, 2, 3), (1, -2, 3), (-1, -1, -1)])
def test_every_rotation_mode_with_mirrors_and_deltas(studio, mode, scale):
    ob = studio.box(at=(1, 2, 3), rotation_mode="QUATERNION", scale=scale)
    ob.rotation_quaternion = 0.5, -0.1, 0.7, 0.5
    ob.rotation_mode = mode
    ob.delta_location, ob.delta_scale = (0, 5, 0), (2, 1, 0.5)
    ob.delta_rotation_euler, ob.delta_rotation_quaternion = (0.3, 1, 2), (0.6, 0, 0.8, 0)
    assert_flies(studio, ob)
    assert ob.rotation_mode == mode and ob.animation_data is None


def test_centimeters(studio):
    studio.scene.unit_settings.scale_length = 0.01
    assert_flies(studio, studio.box(size=30, at=(100, 0, 250)), unit=0.01)


@pytest.mark.parametrize("scale", [(2, 2, 2), (-2, 1, 1), (0.2, 3, 1)])
def test_under_a_moving_parent(studio, scale):
    parent = studio.add("Parent", scale=scale)
    studio.key(parent, "location", {1: (5, 0, 2), 25: (6, 1, 2)})
    studio.key(parent, "rotation_euler", {1: (0, 0, 1), 25: (1, 0, 2)})
    ob = studio.box(
        at=(1, 0, 0), parent=parent, matrix_parent_inverse=Matrix.Translation((0, 1, 0))
    )
    assert_flies(studio, ob)
    assert ob.parent == parent


def test_a_growing_parent_does_not_resize_the_body(studio):
    parent = studio.add("Parent")
    studio.key(parent, "scale", {1: (1, 1, 1), 25: (3, 3, 3)})
    assert_flies(studio, studio.box(at=(1, 0, 0), parent=parent))


def test_dynamic_children_of_dynamic_parents(studio):
    top = studio.box("A", at=(0, 0, 1), scale=(1, 2, 3), rotation_euler=(1, 0, 0))
    child = studio.box("B", at=(2, 0, 0), parent=top)
    between = studio.add("Between", parent=child)
    studio.key(between, "location", {1: (0, 1, 0), 25: (0, 4, 0)})
    assert_flies(studio, top, child, studio.box("C", at=(0, 0, 2), parent=between))


@pytest.mark.parametrize("relative", [False, True])
def test_under_a_bone(studio, relative):
    rig = studio.chain(2)
    rig.data.bones["bone1"].use_relative_parent = relative
    studio.key(rig.pose.bones[0], "rotation_quaternion", {1: (1, 0, 0, 0), 25: (0.8, 0.6, 0, 0)})
    ob = studio.box(at=(1, 0, 0), parent=rig, parent_type="BONE", parent_bone="bone1")
    assert_flies(studio, ob)


def test_under_a_vertex(studio):
    sheet = studio.sheet()
    studio.key(sheet, "location", {1: (0, 0, 0), 25: (0, 0, 3)})
    assert_flies(studio, studio.box(parent=sheet, parent_type="VERTEX"))


def test_constraints_drivers_and_keyed_deltas_are_overridden(studio):
    ob = studio.box()
    constraint = ob.constraints.new("COPY_ROTATION")
    constraint.target = studio.add("Target", rotation_euler=(0, 1, 0))
    studio.key(constraint, "enabled", {1: True, 10: False, 15: True}, "CONSTANT")
    ob.driver_add("location", 0).driver.expression = "frame"
    studio.key(ob, "delta_location", {1: (0, 0, 1), 25: (0, 0, 9)})
    assert_flies(studio, ob)


def test_objects_that_share_an_action_and_its_slot(studio):
    first, second = studio.box("A"), studio.box("B", delta_location=(3, 0, 0))
    studio.key(first, "location", {1: (0, 0, 1), 25: (0, 0, 9)})
    second.animation_data_create().action = first.animation_data.action
    second.animation_data.action_slot = first.animation_data.action_slot
    assert_flies(studio, first, second)


def test_a_hidden_body_is_keyed(studio):
    ob = studio.box(at=(0, 0, 3), scale=(1, 2, 3), hide_viewport=True)
    studio.fly()
    ob.hide_viewport = False
    assert studio.place(ob, 25) == approx([1, 0, 3])
    assert ob.scale[:] == (1, 2, 3)


def test_shear_that_keys_cannot_hold_is_reported(studio):
    parent = studio.add("Parent", scale=(3, 1, 1))
    ob = studio.box(at=(1, 0, 0), parent=parent, rotation_euler=(0, 0, 0.5))
    (warning,) = studio.fly(spin=SPIN).warnings
    assert "shear" in warning.text and '"Box"' in warning.text
    assert studio.place(ob, 25) == approx([4, 0, 0], abs=1e-5)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("axis", range(3))
def test_many_turns_are_smooth_between_frames(studio, mode, axis):
    studio.scene.frame_end = 49
    ob = studio.box(rotation_mode=mode)
    studio.fly(spin=np.eye(3)[axis] * math.radians(720))
    turns = [Matrix(studio.world(ob, f / 2).tolist()).to_quaternion() for f in range(2, 99)]
    steps = quaternions.multiply(turns[1:], quaternions.conjugate(turns[:-1]))
    angles = np.degrees(quaternions.to_rotation_vector(steps))
    assert angles == approx(np.tile(np.eye(3)[axis] * 15, (96, 1)), abs=0.1)
    if len(mode) == 3:
        assert math.degrees(ob.rotation_euler[axis]) == approx(1440)


def test_the_first_key_is_the_objects_own_rotation(studio):
    ob = studio.box(rotation_euler=(0.1, 2.5, 7.0))
    before = ob.rotation_euler[:]
    studio.fly(spin=SPIN)
    studio.scene.frame_set(1)
    assert ob.rotation_euler[:] == before


def test_resting_channels_keep_only_their_ends(studio):
    ob = studio.box()
    studio.fly()
    counts = {channel: len(keys) for channel, keys in studio.keys(ob).items()}
    assert counts.pop(("location", 0)) == 25
    assert set(counts.values()) == {2}


@pytest.mark.parametrize("scale", [1, 0.01])
def test_baking_a_tail_leaves_the_other_bones_keys(studio, scale):
    studio.scene.frame_end = 48
    rig = studio.chain(10)
    rig.scale, rig.rotation_euler = (scale,) * 3, (math.pi / 2, 0, 0)
    bones = list(rig.pose.bones)
    for i, bone in enumerate(bones):
        poses = {1: (1, 0, 0, 0), 20: (1, 0.02 * i, 0, 0.1), 48: (1, 0, 0.1, 0)}
        studio.key(bone, "rotation_quaternion", poses, "BEZIER")
    bones[8].constraints.new("COPY_ROTATION").target = studio.add("Control")
    bones[9].bone.use_inherit_rotation = False
    action, keys = rig.animation_data.action, studio.keys(rig)
    before = [studio.world(bone, 30) for bone in bones]
    starts = {bone: studio.world(bone, 1) for bone in bones[7:]}
    poses = {
        f"Rig/{bone.name}": (start[:3, 3], Matrix(start.tolist()).to_quaternion())
        for bone, start in starts.items()
    }
    take = studio.write(studio.clip(poses, VELOCITY, SPIN))

    for pace, (bone, start) in enumerate(starts.items(), start=1):
        assert studio.world(bone, 30) == approx(flown(start, 30, pace), abs=1e-4)
        assert bone.scale[:] == (1, 1, 1)
    assert np.array_equal([studio.world(bone, 30) for bone in bones[:7]], before[:7])
    kept = {channel: keys[channel] for channel in keys if int(channel[0][16]) < 7}
    assert len(kept) == 28 and kept.items() <= studio.keys(rig).items()
    assert not api.is_stale(take)

    api.remove_take(take)
    assert list(bpy.data.actions) == [action] == [rig.animation_data.action]
    assert studio.keys(rig) == keys
    assert np.array_equal([studio.world(bone, 30) for bone in bones], before)
