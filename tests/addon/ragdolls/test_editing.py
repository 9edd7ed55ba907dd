"""Mirroring, learning, profiles, copies and links, and the buttons for them."""

import json
from math import radians

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.api.limb_places import placed_limb_joint
from kiln.addon.ui.subjects import subjects_of
from kiln.physics_core.formats.kiln_json import fingerprint
from kiln.physics_core.model.surfaces import placed, surface
from kiln.physics_core.model.values import Pose
from mathutils import Matrix, Vector
from pytest import approx

MIRROR = np.array([-1, 1, 1])


def outline(name):
    body = next(body for body in api.read_model().bodies if body.id == f"Rig/{name}")
    return placed(surface(body.shape)[0], Pose(body.position, body.rotation))


def limit_points(bone):
    """Where the joint's axis and the ends of its range point, in the world."""
    joint, axes = bone.kiln.joint, placed_limb_joint(bone).matrix[:3, :3]
    ends = [axes @ (np.cos(a), np.sin(a), 0) for a in (joint.angle_min, joint.angle_max)]
    return np.array(ends + [axes[:, 2]] * (joint.type == "BALL"))


def assert_same_points(a, b, within):
    assert np.linalg.norm(a[:, None] - b, axis=2).min(axis=1).max() < within


@pytest.mark.parametrize("name", ["Thigh", "Forearm", "Foot"])
def test_a_limb_is_mirrored_whatever_its_twins_roll(rig, hand, name):
    hand.edit(rig, lambda bones: setattr(bones[f"{name}.R"], "roll", 1.0))
    api.add_ragdoll(rig, shape="hull")
    left, right = (rig.pose.bones[f"{name}.{side}"] for side in "LR")
    left.kiln.limb.shapes[0].location.x += 0.03
    left.kiln.limb.joint_axes.x += 0.2
    left.kiln.joint.angle_min, left.kiln.joint.angle_max, left.kiln.body.mass = -0.1, 0.9, 3
    assert api.mirror_limbs(rig, [left.name]) == [right.name]
    assert_same_points(outline(left.name) * MIRROR, outline(right.name), 1e-4)
    assert_same_points(limit_points(left) * MIRROR, limit_points(right), 1e-4)
    assert right.kiln.body.mass == 3 and right.kiln.limb.part == f"Right {name}"
    with pytest.raises(api.KilnError, match="select one side"):
        api.mirror_limbs(rig, [left.name, right.name])


def test_limits_are_learned_from_all_clips(doll, hand, scene):
    bones = doll.pose.bones
    for degrees in 40, -20:
        doll.animation_data_clear()
        for frame, share in (1, 0), (10, 1):
            hand.turn(bones["Neck"], (1, 0, 0), degrees * share, frame)
            hand.turn(bones["Shin.L"], (1, 0, 0), (degrees + 20) * share, frame)
    before = hand.play(doll, frames=[1]), doll.animation_data.action, set(bpy.data.objects)
    assert set(api.learn_limits(doll)) == {"Neck", "Shin.L"}
    assert bones["Neck"].kiln.joint.swing_limit == approx(radians(30 + 5), abs=0.01)
    assert limit_points(bones["Neck"])[2] == approx((0, -0.174, 0.985), abs=0.02)  # leans by 10°
    assert bones["Shin.L"].kiln.joint.angle_max == approx(radians(60 + 5), abs=0.01)
    assert bones["Shin.L"].kiln.joint.angle_min == approx(0, abs=1e-3)
    assert hand.play(doll, frames=[1]) == approx(before[0])
    assert (doll.animation_data.action, set(bpy.data.objects)) == before[1:]


def test_limbs_are_added_and_folded_with_other_edits_kept(doll):
    bones, mass = doll.pose.bones, doll.kiln.ragdoll.mass
    bones["Shin.L"].kiln.joint.angle_max, bones["Shin.L"].kiln.limb.shapes[0].size = 1, (1, 2, 3)
    limbs = api.set_limbs(doll, add=["Fingers.L"], fold=["Forearm.R", "Hand.R"]).limbs
    assert "Fingers.L" in limbs and "Hand.R" not in limbs and len(limbs) == 16
    assert outline("Upper Arm.R")[:, 0].min() < -0.7 and outline("Hand.L")[:, 0].max() < 0.72
    assert bones["Shin.L"].kiln.joint.angle_max == 1
    assert bones["Shin.L"].kiln.limb.shapes[0].size[:] == (1, 2, 3)
    assert doll.kiln.ragdoll.mass == approx(mass)


def test_a_profile_suits_another_humanoid(doll, hand, tmp_path):
    path, bones = tmp_path / "stiff é.ragdoll.json", doll.pose.bones
    bones["Shin.L"].kiln.joint.angle_max -= radians(60)
    bones["Upper Arm.R"].kiln.joint.swing_limit, bones["Head"].kiln_strength = 1.0, 0.25
    bones["Neck"].kiln.joint.type, doll.kiln.ragdoll.stiffness = "FIXED", 0.5
    api.save_profile(doll, path)

    other = hand.dummy("Other")
    hand.edit(other, lambda bones: [setattr(bone, "roll", 2.0) for bone in bones])
    for bone in other.data.bones:
        bone.name = bone.name[::-1]
    other.scale = 2, 2, 2
    report = api.load_profile(other, path)
    assert report.warnings == () and report.covered > 0.9
    assert other.kiln.ragdoll.mass == approx(8 * doll.kiln.ragdoll.mass, rel=0.01)
    twins = {bone.name[::-1]: bone for bone in other.pose.bones}
    for name in "Shin.L", "Upper Arm.R", "Thigh.L", "Hand.L":
        assert limit_points(twins[name]) == approx(limit_points(bones[name]), abs=0.01)
    assert twins["Upper Arm.R"].kiln.joint.swing_limit == approx(1.0)
    assert (twins["Head"].kiln_strength, twins["Neck"].kiln.joint.type) == (0.25, "FIXED")
    assert other.kiln.ragdoll.stiffness == 0.5


def test_a_profile_can_bring_its_limbs_and_shapes_to_a_copy(doll, tmp_path):
    api.set_limbs(doll, add=["Fingers.L"], fold=["Neck"])
    doll.pose.bones["Head"].kiln.limb.shapes[0].size = 0.3, 0.4, 0.5
    api.save_profile(doll, path := tmp_path / "a.ragdoll.json")
    limbs, head = api.measure_ragdoll(doll).limbs, outline("Head")
    api.remove_physics([doll])
    assert api.load_profile(doll, path, shapes=True).limbs == limbs
    assert outline("Head") == approx(head)


@pytest.mark.parametrize(
    "spoil, message",
    [
        (lambda d: d.pop("format"), "no ragdoll profile"),
        (lambda d: d.update(version=2), "newer Kiln"),
        (lambda d: d["limbs"][3]["joint"].update(type="ELBOW"), r"limbs\[3\].joint.type"),
        (lambda d: d["limbs"][3]["limb"]["shapes"][0].update(size=[1]), "must have 3 values"),
        (lambda d: d["ragdoll"].update(frame=10**20), "ragdoll.frame"),
    ],
)
def test_a_bad_profile_changes_nothing(doll, tmp_path, spoil, message):
    api.save_profile(doll, path := tmp_path / "a.ragdoll.json")
    spoil(document := json.loads(path.read_bytes()))
    path.write_text(json.dumps(document))
    doll.kiln.ragdoll.mass = 5
    before = fingerprint(api.read_model())
    with pytest.raises(api.KilnError, match=message):
        api.load_profile(doll, path)
    assert fingerprint(api.read_model()) == before


def test_it_survives_copying_renaming_and_linking(doll, hand, scene, tmp_path):
    scene.collection.objects.link(copy := doll.copy())
    copy.name, copy.location.x = "Copy", 3
    doll.data.bones["Chest"].name = "Brust ü"
    assert len(api.read_model().joints) == 32
    asset = bpy.data.collections.new("Asset")
    for ob in doll, *doll.children:
        asset.objects.link(ob)
    bpy.data.libraries.write(path := str(tmp_path / "library.blend"), {asset})

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(path, link=True) as (_, loaded):
        loaded.collections = ["Asset"]
    scene, layer = bpy.context.scene, bpy.context.view_layer
    scene.collection.children.link(linked := loaded.collections[0])
    local = linked.override_hierarchy_create(scene, layer, do_fully_editable=True)
    if linked in scene.collection.children.values():
        scene.collection.children.unlink(linked)
    layer.update()
    local.objects["Rig"].pose.bones["Head"].kiln.joint.swing_limit = 0.25
    hand.bake(13)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    rig = bpy.context.scene.objects["Rig"]
    assert rig.pose.bones["Head"].kiln.joint.swing_limit == 0.25
    assert hand.heads(rig, ["Hips"], [13])[0, 0, 2] == approx(0.92 - 9.81 / 8, abs=1e-3)
    api.edit_setup()
    assert hand.heads(rig, ["Hips"], [13])[0, 0, 2] == approx(0.92, abs=1e-5)


def test_the_buttons_and_the_overlay_work_in_pose_mode(rig, hand, scene, studio):
    bpy.context.view_layer.objects.active = rig
    assert bpy.ops.kiln.add_ragdoll() == {"FINISHED"}
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="DESELECT")
    bone = rig.pose.bones["Shin.L"]
    rig.data.bones.active = bone.bone
    (bone if hasattr(bone, "select") else bone.bone).select = True
    bpy.ops.kiln.add_limb_shape()
    bpy.ops.kiln.mirror_limbs()
    bpy.ops.kiln.remove_limb_shape()
    assert [len(rig.pose.bones[f"Shin.{side}"].kiln.limb.shapes) for side in "LR"] == [1, 2]
    bpy.ops.kiln.swing_bones()
    rig.matrix_world = Matrix.Translation((5, 0, 0))
    bpy.context.view_layer.update()
    subjects = subjects_of(scene, rig.children, Vector())
    lines = studio.drawing(subjects.bodies, []).lines
    low, high = (f(np.vstack(lines["DYNAMIC"]), axis=(0, 1)) for f in (np.min, np.max))
    assert (*low[::2], high[2]) == approx((5.06, 0.01, 0.53), abs=0.04)
    assert np.vstack(lines["JOINT"]).mean(axis=(0, 1)) == approx((5.11, 0, 0.5), abs=0.2)
    assert len(lines["ANIMATED"]) == 15
    bpy.ops.kiln.remove_ragdoll()
    assert api.read_model().bodies == ()


def test_a_profile_can_lie_beside_the_blend(doll, tmp_path):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    api.save_profile(doll, "//a.ragdoll.json")
    assert (tmp_path / "a.ragdoll.json").is_file()
    assert api.load_profile(doll, "//a.ragdoll.json").humanoid


def test_a_ragdoll_is_baked_and_given_back_in_pose_mode(doll, hand, scene):
    scene.frame_end, bpy.context.view_layer.objects.active = 13, doll
    start = hand.heads(doll, ["Hips"], [1])[0, 0, 2]
    bpy.ops.object.mode_set(mode="POSE")
    for button, fall in ("bake", 1), ("edit_setup", 0), ("show_take", 1), ("remove_take", 0):
        assert getattr(bpy.ops.kiln, button)() == {"FINISHED"} and bpy.context.mode == "POSE"
        assert hand.heads(doll, ["Hips"], [13])[0, 0, 2] == approx(
            start - fall * 9.81 / 8, abs=2e-3
        )
