"""The take, on the character's own bones."""

import json
import os
import shutil
import subprocess
import sys

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core import clips
from kiln.physics_core.geometry import quaternions
from pytest import approx


def assert_plays_as_simulated(hand, rig, clip):
    played = hand.play(rig, [body.partition("/")[2] for body in clip.bodies])
    assert played[..., :3, 3] == approx(clip.positions, abs=1e-3)
    assert played[..., :3, :3] == approx(quaternions.to_matrix(clip.rotations), abs=np.radians(0.1))


def test_a_control_rig_gets_its_result_and_then_its_control_back(studio, hand):
    rig = studio.chain(3)

    def add_controls(bones):
        for bone in list(bones):
            control = bones.new(f"control {bone.name}")
            control.head, control.tail, control.use_deform = bone.head, bone.tail, False

    hand.edit(rig, add_controls)
    bones, rig.rotation_euler = rig.pose.bones, (0.4, 0, 0)
    for i in range(3):
        constraint = bones[f"bone{i}"].constraints.new("COPY_TRANSFORMS")
        constraint.target, constraint.subtarget = rig, f"control bone{i}"
    assert api.add_ragdoll(rig).limbs == ("bone0", "bone1", "bone2")
    api.add_ground(-0.5)
    clip, take = clips.bake(api.read_model(), threads=1), hand.bake()
    assert_plays_as_simulated(hand, rig, clip)
    api.remove_take(take)
    bones["control bone2"].location.x = 1
    assert studio.world(bones["bone2"], 20) == approx(studio.world(bones["control bone2"], 20))


def test_every_deform_bone_of_a_rigify_human_goes_with_its_limb(hand, scene):
    rig = hand.rigify()
    report = api.add_ragdoll(rig)
    hinges = {name for name in report.limbs if rig.pose.bones[name].kiln.joint.type == "HINGE"}
    assert report.humanoid and all(name.startswith("DEF-") for name in report.limbs)
    assert hinges == {f"DEF-{name}.{side}" for name in ("shin", "forearm") for side in "LR"}

    def skinning():
        """Points along every deform bone, as its B-Bone segments place them."""
        points = []
        for bone in rig.evaluated_get(bpy.context.evaluated_depsgraph_get()).pose.bones:
            if bone.bone.use_deform:
                count = bone.bone.bbone_segments
                bent = [bone.bbone_segment_matrix(i) for i in range(count)] if count > 1 else []
                points += [bone.head, bone.tail, *((bone.matrix @ m).translation for m in bent)]
        return np.array(points)

    rest, rig.location.z, scene.frame_end = skinning(), 0.5, 36
    api.add_ground()
    clip, take = clips.bake(api.read_model(), threads=1), hand.bake()
    assert_plays_as_simulated(hand, rig, clip)
    fallen = skinning()
    assert fallen[:, 2].max() < 0.7
    a, b = np.nonzero(np.linalg.norm(rest[:, None] - rest, axis=2) < 0.03)
    assert np.linalg.norm(fallen[a] - fallen[b], axis=1).max() < 0.07  # nothing is torn off
    api.remove_take(take)
    assert skinning() == approx(rest, abs=1e-4)


def test_a_limp_hand_stops_playing_its_fingers(doll, hand):
    for frame, degrees in (1, 0), (25, 80):
        hand.turn(doll.pose.bones["Fingers.L"], (0, 1, 0), degrees, frame)
    doll.kiln.ragdoll.hand_over, doll.kiln.ragdoll.frame = "FRAME", 13
    hand.bake()
    palm, fingers = hand.play(doll, ["Hand.L", "Fingers.L"]).transpose(1, 0, 2, 3)
    curl = np.linalg.inv(palm) @ fingers
    assert abs(curl[12] - curl[0]).max() > 0.3 and abs(curl[12:] - curl[12]).max() < 1e-4


@pytest.mark.parametrize("has_root", [True, False])
def test_root_motion_moves_the_root_and_changes_no_limb(rig, hand, has_root):
    if not has_root:
        hand.edit(rig, lambda bones: bones.remove(bones["Root"]))
    limbs = api.add_ragdoll(rig).limbs
    rig.kiln.body.velocity = 2, 1, 0
    hand.bake(13)
    plain = hand.play(rig, limbs)
    rig.kiln.ragdoll.root_motion = True
    take = hand.bake()
    assert hand.play(rig, limbs) == approx(plain, abs=1e-4)
    root = rig.pose.bones["Root"] if has_root else rig
    assert hand.studio.place(root, 13) == approx((1, 0.5, 0), abs=1e-3)
    api.remove_take(take)
    assert hand.studio.place(root, 13) == approx((0, 0, 0))


def test_baking_again_gives_the_same_keys_and_edits_make_it_stale(doll, hand, studio):
    api.add_ground()
    take, keys = hand.bake(12), studio.keys(doll)
    assert not api.is_stale(take)
    studio.scene.frame_set(9)
    take = hand.bake()
    assert studio.keys(doll) == keys
    head = doll.pose.bones["Head"].kiln
    for owner, name in (
        (head.joint, "swing_limit"),
        (head.body, "mass"),
        (head.limb.shapes[0].size, "x"),
        (doll.kiln.ragdoll, "stiffness"),
    ):
        setattr(owner, name, (before := getattr(owner, name)) / 2)
        assert api.is_stale(take), name
        setattr(owner, name, before)
        assert not api.is_stale(take), name


def test_removing_its_physics_leaves_nothing(doll, hand):
    rest = hand.play(doll, frames=[5])
    hand.bake(5)
    api.remove_physics([doll])
    assert hand.play(doll, frames=[5]) == approx(rest)
    assert doll.animation_data is None and api.read_model().bodies == ()


def test_the_command_drops_a_character(rig, hand, tmp_path):
    program = shutil.which("kiln", path=os.path.dirname(sys.executable))
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "in.glb"))
    for call in (
        "ragdoll in.glb -o doll.blend --mass 50 --report report.json",
        "bake doll.blend -o baked.blend --ground 0 --frames 1-60 --threads 1",
    ):
        subprocess.run([program, *call.split()], cwd=tmp_path, check=True, timeout=900)
    (doll,) = json.loads((tmp_path / "report.json").read_bytes())["files"][0]["ragdolls"]
    assert doll["humanoid"] and doll["mass"] == approx(50)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "baked.blend"))
    heights = hand.skin(60)[:, 2]
    assert -0.02 < heights.min() < 0.01 and heights.max() < 1.0


def test_a_thigh_that_its_clip_stretches_changes_no_length_below_it(doll, hand):
    doll.pose.bones["Thigh.L"].scale.y = 1.04
    api.add_ground()
    start = hand.play(doll, frames=[1])
    hand.bake()
    assert hand.play(doll, frames=[1])[..., 3] == approx(start[..., 3], abs=1e-4)
    joints = hand.heads(doll, ["Thigh.L", "Shin.L", "Foot.L"])
    assert np.linalg.norm(joints[:, 0] - joints[:, 2], axis=1).min() < 0.7  # the knee did bend
    assert np.ptp(np.linalg.norm(np.diff(joints, axis=1), axis=2), axis=0).max() < 1e-4


def test_a_clip_stretches_its_bones_until_the_hand_over_and_no_longer(doll, hand, studio):
    studio.key(doll.pose.bones["Thigh.L"], "scale", {1: (1, 1, 1), 25: (1, 1.12, 1)})
    doll.kiln.ragdoll.hand_over, doll.kiln.ragdoll.frame = "FRAME", 9
    animated = hand.play(doll)
    api.add_ground(-0.1)
    hand.bake()
    assert hand.play(doll)[:9] == approx(animated[:9], abs=1e-4)
    joints = hand.heads(doll, ["Thigh.L", "Shin.L", "Foot.L"])[8:]
    assert np.ptp(np.linalg.norm(np.diff(joints, axis=1), axis=2), axis=0).max() < 1e-4
    assert np.ptp(np.linalg.norm(hand.play(doll, ["Thigh.L"])[8:, 0, :, 1], axis=1)) < 1e-4
