"""Other people's characters as they import, and a generated Rigify human, at life size."""

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core import clips
from kiln.physics_core.geometry import quaternions
from mathutils import Vector
from pytest import approx

# The scale, the share of its size that the skin may be off, and a humanoid's left leg and arm.
CHARACTERS = {
    "mannequiny.glb": (1, 0.02, "thigh.l calf.l foot.l upperarm.l lowerarm.l hand.l"),
    "animated_woman.fbx": (0.33, 0.02, "LeftUpLeg LeftLeg LeftFoot LeftArm LeftForeArm LeftHand"),
    "kaykit_knight.glb": (0.7, 0.04, "upperleg.l lowerleg.l foot.l upperarm.l lowerarm.l wrist.l"),
    "ik_knight.blend": (0.32, 0.04, "UpperLeg.L LowerLeg.L Foot.L UpperArm.L LowerArm.L Palm.L"),
    "cesium_man.glb": (
        1.15,
        0.02,
        "leg_joint_L_1 leg_joint_L_2 leg_joint_L_3 "
        + "Skeleton_arm_joint_L__4_ Skeleton_arm_joint_L__3_ Skeleton_arm_joint_L__2_",
    ),
    "fox.glb": (0.0065, 0.02, ""),
    "spider.glb": (0.3, 0.02, ""),
    "Rigify": (
        1,
        0.02,
        "DEF-thigh.L DEF-shin.L DEF-foot.L DEF-upper_arm.L DEF-forearm.L DEF-hand.L",
    ),
}
PARTS = [f"Left {part}" for part in ("Thigh", "Shin", "Foot", "Upper Arm", "Forearm", "Hand")]
BACKS = {"animated_woman.fbx": (-1, 0, 0)}  # the others face -Y
STEPS, RISE, RUN = 12, 0.18, 0.28


def armature():
    return [ob for ob in bpy.context.scene.objects if ob.type == "ARMATURE"][-1]


def bring_on(name, request, hand):
    """The rig, and an Empty that places it, since a clip may key the rig's own transform."""
    if name == "Rigify":
        hand.rigify()
    else:
        path = request.getfixturevalue("assets") / "characters" / name
        opener = {"glb": bpy.ops.import_scene.gltf, "fbx": bpy.ops.import_scene.fbx}
        opener.get(name[-3:], bpy.ops.wm.open_mainfile)(filepath=str(path))
    rig = top = armature()
    while top.parent:
        top = top.parent
    top.parent = hand.studio.add("Place", scale=[CHARACTERS[name][0]] * 3)
    bpy.context.scene.frame_start = 1
    return rig, top.parent


def assert_falls_in_one_piece(hand, rig, limbs, back):
    """Returns the sine of the most that its knee bends, if it has one."""
    scene = bpy.context.scene
    scene.frame_end = round(7.25 * scene.render.fps)
    clip = clips.bake(model := api.read_model(), threads=1)
    gaps, excesses = hand.joint_errors(model, clip)
    assert gaps.max() < 1e-3 and excesses.max() < 1 and clip.warnings == ()
    speeds, fps = np.linalg.norm(clip.velocities, axis=2), scene.render.fps
    # A limb that lands nearly balanced can take seconds to topple.
    assert np.median(speeds[5 * fps :].max(axis=0)) < 0.005 and speeds[7 * fps :].max() < 0.005
    assert clip.positions[-1, :, 2].max() < clip.positions[0, :, 2].min()

    places = [clip.positions[:, clip.bodies.index(f"{rig.name}/{name}")] for name in limbs]
    most = []
    for i, backward in zip(range(0, len(limbs), 3), (1, -1), strict=False):
        bones = [rig.data.bones[name] for name in limbs[i : i + 2]]
        facing = rig.matrix_world.to_3x3().inverted() @ Vector(back) * backward
        axis = (bones[1].head_local - bones[0].head_local).cross(facing).normalized()
        own = bones[0].matrix_local.to_3x3().inverted() @ axis
        turns = clip.rotations[:, clip.bodies.index(f"{rig.name}/{limbs[i]}")]
        upper, lower = (v / np.linalg.norm(v[0]) for v in np.diff(places[i : i + 3], axis=0))
        bends = (np.cross(upper, lower) * quaternions.rotate(turns, own)).sum(axis=1)
        assert bends.min() > min(bends[0], 0) - 0.03, limbs[
            i + 1
        ]  # one is built 0.7° past straight
        most.append(bends.max())
    return most[:1]


@pytest.mark.parametrize("name", CHARACTERS)
def test_it_is_covered_falls_in_one_piece_and_exports(request, hand, studio, tmp_path, name):
    (rig, place), (_, error, limbs) = bring_on(name, request, hand), CHARACTERS[name]
    report, limbs = api.add_ragdoll(rig), limbs.split()
    assert report.humanoid == bool(limbs) and report.error < error and report.warnings == ()
    assert [rig.pose.bones[bone].kiln.limb.part for bone in limbs] == PARTS[: len(limbs)]

    api.add_ground()
    lowest = hand.skin(1)[:, 2].min()
    place.location.z = 2 - lowest
    back = BACKS.get(name, (0, 1, 0))
    assert all(bend > 0.3 for bend in assert_falls_in_one_piece(hand, rig, limbs, back))

    for i in range(STEPS):
        size = 3, RUN if i else 1.5, (STEPS - i) * RISE
        studio.box("Step", size, at=(0, size[1] / 2 - i * RUN, size[2] / 2), type="FIXED")
    place.location = 0, 0.3, STEPS * RISE + 0.02 - lowest
    rig.kiln.body.velocity, rig.kiln.body.spin = (0, -3, 0), (2, 0, 0)
    assert_falls_in_one_piece(hand, rig, limbs, back)

    joints = [(j.body_a, j.body_b) for j in api.read_model().joints]
    take = hand.bake(30).name
    names = [bone.name for bone in rig.data.bones if bone.use_deform]
    heads = hand.heads(rig, names)
    for ends in joints:
        a, b = (heads[:, names.index(end.partition("/")[2])] for end in ends)
        assert np.ptp(np.linalg.norm(a - b, axis=1)) < 1e-4, ends

    for track in list(rig.animation_data.nla_tracks):  # its own clips only take time
        rig.animation_data.nla_tracks.remove(track)
    api.export(tmp_path / "fall.glb")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "fall.glb"))
    rig = next(m.object for ob in bpy.data.objects for m in ob.modifiers if m.type == "ARMATURE")
    action = next(action for action in bpy.data.actions if action.name.startswith(take))
    rig.animation_data.action = action
    rig.animation_data.action_slot = action.slots[f"OB{rig.name}"]
    first = round(action.frame_range[0])
    assert hand.heads(rig, names, range(first, first + 30)) == approx(heads, abs=1e-3)


def test_each_of_a_spiders_legs_swings_on_its_trunk(request, hand):
    rig, _ = bring_on("spider.glb", request, hand)
    api.add_ragdoll(rig)
    joints = {
        bone.name: bone.kiln.joint.type for bone in rig.pose.bones if bone.kiln.role == "BODY"
    }
    for leg in (f"leg_{letter}_{{}}_{side}" for letter in "abcd" for side in "lr"):
        assert [joints[leg.format(i)] for i in (1, 2, 3)] == ["BALL", "HINGE", "HINGE"]
