"""New joints work at their first settings, from the button to the baked keys."""

import math

import bpy
import numpy as np
import pytest
from kiln.addon import api
from pytest import approx


def disc(studio, name, radius, at):
    return studio.box(name, (2 * radius, 2 * radius, 0.1), at=at, type="DYNAMIC", shape="CYLINDER")


def drive(studio, name, speed):
    turn = studio.scene.objects[f"Hinge {name}"].kiln.joint.turn
    turn.use_motor, turn.speed = True, speed


def heading(studio, ob, frame=25):
    matrix = studio.world(ob, frame)
    return math.atan2(matrix[1, 0], matrix[0, 0])


@pytest.mark.parametrize("unit", [1, 0.1])
def test_gears_mesh_by_their_sizes(studio, unit):
    studio.scene.unit_settings.scale_length = unit
    large, small = disc(studio, "Large", 1, (0, 0, 0)), disc(studio, "Small", 0.4, (1.4, 0, 0))
    api.add_joint([large, small], "GEAR")
    drive(studio, "Large", 1)
    api.bake(threads=1)
    assert (heading(studio, large), heading(studio, small)) == approx((1, -2.5), rel=0.01)
    assert studio.place(small, 25) == approx([1.4, 0, 0], abs=1e-3)


@pytest.mark.parametrize("side", [1, -1])
def test_a_rack_moves_with_the_teeth_that_touch_it(studio, side):
    pinion = disc(studio, "Pinion", 0.5, (0, 0, 0))
    rack = studio.box("Rack", (6, 0.2, 0.1), at=(0, 0.6 * side, 0))
    api.add_joint([rack, pinion], "RACK")
    drive(studio, "Pinion", 2)
    api.bake(threads=1)
    assert studio.place(rack, 25) == approx([-side, 0.6 * side, 0], abs=0.01)


def test_a_mirrored_rack_moves_the_mirrored_way(studio):
    root, pinion = studio.add("Root"), disc(studio, "Pinion", 0.5, (0, 0, 0))
    rack = studio.box("Rack", (6, 0.2, 0.1), at=(0, 0.6, 0))
    api.add_joint([rack, pinion], "RACK")
    drive(studio, "Pinion", 2)
    for ob in studio.scene.objects:
        if ob != root and not ob.parent:
            ob.parent = root
    root.scale.x = -1
    api.bake(threads=1)
    assert studio.place(rack, 25) == approx([1, 0.6, 0], abs=0.01)


def test_a_keyed_motor_turns_a_hinge_past_half_a_turn_and_back(studio):
    studio.scene.frame_end = 193
    wheel = disc(studio, "Wheel", 0.5, (0, 0, 0))
    hinge = api.add_joint([wheel]).kiln.joint
    hinge.use_angle_limits, hinge.angle_min, hinge.angle_max = True, -math.pi / 6, 1.5 * math.pi
    hinge.turn.use_motor = hinge.turn.use_max_force = True
    studio.key(hinge.turn, "speed", {1: math.pi / 2, 97: -math.pi / 2}, "CONSTANT")
    api.bake(threads=1)
    turned = np.degrees(np.unwrap([heading(studio, wheel, frame) for frame in range(1, 194)]))
    assert (turned[90], turned[-1]) == approx((270, -30), abs=1)


def test_a_pulley_is_atwoods_machine(studio):
    light, heavy = studio.box("Light"), studio.box("Heavy", at=(3, 0, 0))
    for ob, mass in (light, 4), (heavy, 5):
        ob.kiln.body.use_mass, ob.kiln.body.mass = True, mass
    api.add_joint([light, heavy], "PULLEY")
    api.bake(threads=1)
    fall = 9.81 / 9 / 2
    assert [studio.place(ob, 25)[2] for ob in (light, heavy)] == approx([fall, -fall], rel=0.01)


def test_a_spring_sags_by_its_frequency(studio):
    weight = studio.box("Weight")
    joint = api.add_joint([weight], "DISTANCE").kiln.joint
    joint.acts_as, joint.slide.frequency, joint.slide.damping_ratio = "SPRING", 2, 1
    api.bake(threads=1)
    assert studio.place(weight, 25)[2] == approx(-9.81 / (2 * math.tau) ** 2, rel=0.01)


def test_a_keyed_rope_winches_up_the_lower_body(studio):
    hook, weight = studio.box("Hook", 0.2, at=(0, 0, 3.6)), studio.box("Weight")
    api.add_joint([hook], "FIXED")
    rope = api.add_joint([hook, weight], "DISTANCE").kiln.joint
    rope.acts_as, rope.use_length = "ROPE", True
    studio.key(rope, "length", {1: 3, 25: 2})
    api.bake(threads=1)
    assert rope.body_b == weight
    assert studio.place(weight, 13)[2] == approx(0.5, abs=0.005)


def test_a_car_drives_straight_on_its_new_wheels(studio):
    studio.scene.frame_end = 73
    api.add_ground()
    car = studio.box("Car", (3, 1.2, 0.3), at=(0, 0, 0.5))
    api.set_material([car], "wood")
    for x, y in (1, 0.8), (1, -0.8), (-1, 0.8), (-1, -0.8):
        wheel = disc(studio, "Wheel", 0.4, (x, y, 0.4))
        wheel.rotation_euler.x = math.copysign(math.pi / 2, y)
        turn = api.add_joint([wheel, car], "WHEEL").kiln.joint.turn
        turn.use_motor, turn.speed = True, 5
    api.bake(threads=1)
    assert studio.place(car, 73) - studio.place(car, 49) == approx([2, 0, 0], abs=0.03)
    assert 0.31 < studio.place(car, 73)[2] < 0.5  # on its springs, and not on their stops


def test_a_laid_chain_falls_and_hangs_by_its_first_link(studio):
    bpy.ops.curve.primitive_bezier_curve_add()
    links = api.lay_chain(bpy.context.object, count=8)
    take = api.bake(threads=1)
    assert studio.place(links[-1], 20)[2] < -1.5
    assert np.linalg.norm(studio.place(links[0], 20) - (-1, 0, 0)) < 0.14
    assert take.worst_joint_gap.distance < 0.002


def test_the_crane_lifts_its_load_and_drops_it_on_the_crates(played):
    frames = played("crane")
    load, magnet = (np.array([at[n].translation for at in frames]) for n in ("Load", "Magnet"))
    assert load[38] == approx([0, -4, 0.5], abs=0.005)
    assert np.linalg.norm(magnet - load, axis=1)[40:189] == approx(0.625, abs=0.01)
    assert load[188, 2] > 4.5 and load[188, 0] > 4
    assert load[-1, 2] < 2.5 and magnet[-1, 2] > 4.5
    crates = [name for name in frames[0] if name.startswith("Crate")]
    moved = [(frames[-1][n].translation - frames[188][n].translation).length for n in crates]
    assert max(moved) > 0.1  # how many tumble is chaotic
    first = next(hit for hit in api.events().where("impact", body="Load") if hit.time > 189 / 24)
    assert first.body_b in crates and first.place[2] == approx(2.4, abs=0.02)  # the pile's top
