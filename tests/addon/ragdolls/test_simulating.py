"""Hand-over, strength, pins and partial ragdolls."""

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core import clips
from kiln.physics_core.engine import World
from kiln.physics_core.model.mass import mass_properties
from pytest import approx


def wave(hand, rig, frames=72):
    for beat, frame in enumerate(range(1, frames + 13, 12)):
        hand.turn(rig.pose.bones["Upper Arm.R"], (0, 1, 0), 50 * (beat % 2), frame)


def throw(studio, at, velocity, mass):
    ball = studio.box("Ball", 0.2, at=at, shape="SPHERE")
    ball.kiln.body.velocity, ball.kiln.body.gravity_scale = velocity, 0
    ball.kiln.body.use_mass, ball.kiln.body.mass = True, mass


def momentum(model, clip, row):
    masses = {body.id: mass_properties(body).mass for body in model.bodies if body.ever_dynamic}
    return [masses[body] for body in clip.bodies] @ clip.velocities[row]


def test_it_plays_its_animation_and_then_flies_on(doll, hand, studio):
    wave(hand, doll)
    studio.key(doll, "location", {1: (0, 0, 0), 25: (3, 0, 0)})
    doll.kiln.ragdoll.hand_over, doll.kiln.ragdoll.frame = "FRAME", 13
    animated = hand.play(doll)
    hand.bake()
    baked = hand.play(doll)
    assert baked[:13] == approx(animated[:13], abs=1e-4)
    assert baked[24, 1, :3, 3] - baked[12, 1, :3, 3] == approx((1.5, 0, -9.81 / 8), abs=0.02)


def test_a_hit_frees_it_and_gives_it_its_momentum(doll, studio, scene):
    scene.kiln.gravity, doll.kiln.ragdoll.hand_over = (0, 0, 0), "HIT"
    throw(studio, (0, 2.2, 1.3), (0, -4, 0), 10)
    clip = clips.bake(model := api.read_model(), threads=1)
    chest = clip.bodies.index("Rig/Chest")
    assert not clip.simulated[:11, chest].any() and clip.simulated[14:].all()
    assert momentum(model, clip, -1) == approx((0, -40, 0), abs=0.4)
    assert clip.velocities[-1, chest, 1] < -0.3


def test_it_blends_back_with_no_bone_stretched(doll, hand, studio, scene):
    scene.frame_end = 48
    wave(hand, doll)
    api.add_ground()
    studio.key(doll.kiln.ragdoll, "influence", {30: 1, 42: 0})
    animated = hand.play(doll)
    hand.bake()
    baked = hand.play(doll)
    head = doll.pose.bones.find("Head")
    assert baked[29, head, 2, 3] < 1.1
    assert baked[29, head, 2, 3] < baked[36, head, 2, 3] < animated[36, head, 2, 3] - 0.02
    assert baked[41:] == approx(animated[41:], abs=1e-4)
    joints = hand.heads(doll, ["Thigh.L", "Shin.L", "Foot.L"])
    assert np.ptp(np.linalg.norm(np.diff(joints, axis=1), axis=2), axis=0).max() < 1e-4


def test_a_powered_one_follows_flinches_and_recovers(doll, hand, studio, scene):
    scene.frame_end, names = 72, ["Head", "Hand.R"]
    wave(hand, doll)
    animated = hand.heads(doll, names)
    doll.kiln.ragdoll.strength = 0.5
    throw(studio, (0, 5.2, 1.4), (0, -5, 0), 30)
    hand.bake()
    off = np.linalg.norm(hand.heads(doll, names) - animated, axis=2)
    assert off[:24].max() < 0.06 and off[24:34, 0].max() > 0.06
    assert off[-12:].max() < 0.06


def test_a_powered_elbow_keeps_time_with_its_animation(doll, hand):
    for frame, degrees in (1, 0), (10, -90), (19, 0):
        axis = np.cross((0.22, 0.01, -0.19), (0, 1, 0))
        hand.turn(doll.pose.bones["Forearm.L"], axis / np.linalg.norm(axis), degrees, frame)
    animated, doll.kiln.ragdoll.strength = hand.heads(doll, ["Hand.L"]), 1
    hand.bake()
    assert np.ptp(animated[:, 0, 1]) > 0.2  # 6 cm a frame at its fastest
    assert hand.heads(doll, ["Hand.L"]) == approx(animated, abs=0.03)


def test_a_powered_one_follows_a_clip_through_its_own_leg_and_past_a_limit(doll, hand):
    for frame, share in (1, 0), (13, 1):
        hand.turn(doll.pose.bones["Thigh.L"], (0, 1, 0), 35 * share, frame)
        hand.turn(doll.pose.bones["Head"], (0, 0, 1), 80 * share, frame)
    animated, doll.kiln.ragdoll.strength = hand.play(doll, frames=[25]), 1
    hand.bake()
    assert hand.play(doll, frames=[25]) == approx(animated, abs=0.02)


def test_a_strong_foot_slides_over_the_floor_as_its_clip_does(doll, hand, studio):
    studio.key(doll, "location", {1: (0, 0, 0), 25: (0, -2, 0)})
    api.add_ground(0.02)
    animated, doll.kiln.ragdoll.strength = hand.heads(doll, ["Foot.L"]), 1
    hand.bake()
    assert hand.heads(doll, ["Foot.L"]) == approx(animated, abs=0.04)


def test_a_joint_on_a_bone_is_keyed_by_its_whole_path(doll):
    for frame, limit in (1, 0.5), (10, 0.25):
        doll.pose.bones["Head"].kiln.joint.swing_limit = limit
        doll.keyframe_insert('pose.bones["Head"].kiln.joint.swing_limit', frame=frame)
    limits = next(j for j in api.read_model().joints if j.body_b == "Rig/Head").swing_limit.values
    assert (limits[0], limits[-1]) == approx((0.5, 0.25))


def test_one_bone_can_be_keyed_limp(doll, hand, studio):
    doll.kiln.ragdoll.strength = 1
    studio.key(doll.pose.bones["Upper Arm.L"], "kiln_strength", {12: 1, 13: 0})
    take = hand.bake(24)
    left, right = hand.heads(doll, ["Hand.L", "Hand.R"]).transpose(1, 0, 2)
    assert left[11, 0] == approx(0.61, abs=0.02) and left[12:, 0].min() < 0.35
    assert right[:, 0] == approx(-0.61, abs=0.03)
    doll.pose.bones["Head"].keyframe_insert("kiln_strength", frame=5)
    assert api.is_stale(take)
    api.remove_take(take)  # a setting that was keyed on the take belongs to the set-up
    assert ('pose.bones["Head"].kiln_strength', 0) in studio.keys(doll)


def test_a_pin_holds_drags_and_lets_go(doll, hand, studio):
    api.add_ground()
    pin = api.add_pin(doll, "Hand.L")
    start = np.array(pin.location)
    studio.key(pin, "location", {12: start, 36: start + (1, 0, 1)})
    studio.key(doll.pose.bones["Hand.L"], "kiln_pin", {1: True, 48: False}, "CONSTANT")
    hand.bake(72)
    fingers = hand.heads(doll, ["Fingers.L"], [10, 46, 72])[:, 0]
    assert fingers[:2] == approx(np.array([start, start + (1, 0, 1)]), abs=0.03)
    assert fingers[2, 2] < 1


def test_a_pin_with_no_target_holds_in_place(doll, hand):
    doll.pose.bones["Foot.L"].kiln_pin = True
    hand.bake(36)
    foot, head = hand.heads(doll, ["Foot.L", "Head"], [36])[0]
    assert foot == approx((0.12, -0.07, 0.06), abs=0.2) and head[2] < -0.5


def test_only_the_tail_is_baked_and_it_lies_on_the_body(rig, hand, studio, scene):
    tail = ["Tail1", "Tail2", "Tail3"]

    def grow(bones):
        for i, name in enumerate(tail):
            bone = bones.new(name)
            bone.head, bone.tail = (0, 0.1 + 0.2 * i, 1.7), (0, 0.3 + 0.2 * i, 1.7)
            bone.parent = bones[(["Head", *tail])[i]]

    hand.edit(rig, grow)
    scene.frame_end = 48
    wave(hand, rig, 48)
    hand.turn(rig.pose.bones["Hips"], (1, 0, 0), 0, 1)
    hand.turn(rig.pose.bones["Hips"], (1, 0, 0), 50, 24)
    keys, action = studio.keys(rig), rig.animation_data.action
    api.swing_bones(rig, tail)
    for name in tail:
        rig.pose.bones[name].kiln.joint.swing_limit = 2.5
    take = hand.bake()
    baked = studio.keys(rig)
    assert take.body_count == 3 and {key: baked[key] for key in keys} == keys
    assert all("Tail" in path for path, _ in baked.keys() - keys.keys())
    chest, tip = hand.play(rig, ["Chest", "Tail3"], [48])[0]
    behind = (tip[:3, 3] - chest[:3, 3]) @ (0, np.cos(0.873), np.sin(0.873))
    assert 0.09 < behind < 0.2  # on its back, where without collision it would hang in front
    api.remove_take(take)
    assert rig.animation_data.action == action and studio.keys(rig) == keys


def test_limbs_that_start_inside_each_other_stay_calm(rig, hand, scene):
    bones, scene.kiln.gravity = rig.pose.bones, (0, 0, 0)
    for side, sign in (".L", 1), (".R", -1):
        hand.turn(bones[f"Thigh{side}"], (0, sign, 0), 13)
        hand.turn(bones[f"Upper Arm{side}"], (0, sign, 0), 72)
    api.add_ragdoll(rig)
    world = World(api.read_model())
    for a, b, depth in ("Thigh.L", "Thigh.R", 0.02), ("Forearm.L", "Spine", 0.03):
        body = next(body for body in world.model.bodies if body.id == f"Rig/{a}")
        hits = world.queries.overlap(body.shape, body.position, body.rotation, find="bodies")
        assert min(hit.distance for hit in hits if hit.body == f"Rig/{b}") < -depth, a
    hand.bake(49)
    heads = hand.heads(rig, frames=[1, 25, 49])
    assert abs(heads - heads[0]).max() < 1e-3


def test_a_hand_that_starts_clear_of_the_head_stops_on_it(rig, hand, scene):
    scene.kiln.gravity = 0, 0, 0
    hand.turn(rig.pose.bones["Upper Arm.L"], (0, 1, 0), -100)
    api.swing_bones(rig, ["Forearm.L"])
    joint = rig.pose.bones["Forearm.L"].kiln.joint
    joint.type, joint.use_swing_limit, joint.use_angle_limits = "BALL", False, False
    rig.kiln.body.velocity, rig.kiln.ragdoll.stiffness = (-3, 0, -3), 0
    scene.render.fps, scene.frame_end = 240, 121
    world, gaps = World(api.read_model(), threads=1), []
    i = [body.id for body in world.model.bodies].index("Rig/Hand.L")
    for _ in range(120):
        world.step()
        pose = world.model.bodies[i].shape, world.positions[i], world.rotations[i]
        hits = world.queries.closest(*pose, within=1, find="bodies")
        gaps += [hit.distance for hit in hits if hit.body == "Rig/Head"]
    assert gaps[0] > 0.05 and -0.005 < min(gaps) < 0.005


@pytest.mark.parametrize("trouble", ["wall", "limit"])
def test_a_bad_start_eases_out(doll, hand, studio, scene, trouble):
    scene.kiln.gravity, scene.frame_end = (0, 0, 0), 60
    if trouble == "wall":
        studio.box("Wall", (4, 1, 4), at=(0, 0.52, 1), type="FIXED", shape="BOX")
    else:
        hand.turn(doll.pose.bones["Shin.L"], (1, 0, 0), -50)
    clip = clips.bake(model := api.read_model(), threads=1)
    gaps, excesses = hand.joint_errors(model, clip)
    assert np.linalg.norm(clip.velocities, axis=2).max() < 2.5 and gaps.max() < 0.005
    assert excesses[-1] < 1 and (trouble == "wall" or excesses[0] > 40)
    assert trouble == "limit" or clip.positions[-1, clip.bodies.index("Rig/Chest"), 1] < -0.06


def test_ragdolls_land_on_each_other(hand):
    under, over = hand.dummy("Under"), hand.dummy("Over")
    under.location, under.rotation_euler = (0, -1.2, 0.12), (-np.pi / 2, 0, 0)
    over.location, over.rotation_euler = (-1.2, 0, 0.6), (-np.pi / 2, 0, -np.pi / 2)
    for rig in under, over:
        api.add_ragdoll(rig)
    api.add_ground()
    hand.bake(36)
    assert hand.heads(under, ["Chest"], [36])[0, 0, 2] == approx(0.1, abs=0.02)
    assert hand.heads(over, ["Chest"], [36])[0, 0, 2] == approx(0.3, abs=0.04)


def test_the_sample_falls_down_the_stairs_while_the_other_stays_up(played):
    played("ragdoll")
    faller, flincher = (bpy.data.objects[name] for name in ("Faller", "Flincher"))
    assert (faller.matrix_world @ faller.pose.bones["Head"].head).z < 1
    assert flincher.pose.bones["Head"].head[:] == approx((0, 0, 1.58), abs=0.12)
