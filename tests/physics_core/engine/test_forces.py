import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from kiln.physics_core.engine import World
from kiln.physics_core.errors import KilnError
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import (
    Attractor,
    Box,
    Conveyor,
    Explosion,
    HingeJoint,
    Impulse,
    Material,
    Push,
    Release,
    Sphere,
    Track,
    Trigger,
    Wind,
)
from pytest import approx

G, SPACE = 9.81, (0, 0, 0)


def run(world, seconds):
    for _ in range(round(seconds * world.model.frame_rate)):
        world.step()
    return world


@pytest.mark.parametrize("quality", ["draft", "exact"])
def test_a_keyed_force_moves_a_body_by_its_double_integral(lab, quality):
    ball = lab.add(Sphere(0.5), mass=2)
    push = Push("jet", body=ball, force=Track([0, 2], [(0, 0, 0), (12, 0, 0)]))
    clip = lab.bake(2, gravity=SPACE, forces=[push], quality=quality)  # a = 3t
    assert clip.velocities[-1, 0] == approx((6, 0, 0))
    assert clip.positions[-1, 0] == approx((4, 0, 0), rel=3e-4)


def test_a_torque_gives_a_tumbling_body_its_angular_momentum(lab):
    box = lab.add(Box((1, 0.5, 0.2)), mass=12, spin=(1, 2, 0))
    inertia = np.diag([0.29, 1.04, 1.25])
    clip = lab.bake(2, gravity=SPACE, forces=[Push("", body=box, torque=(0, 0, 1), turns=False)])
    turn = quaternions.to_matrix(clip.rotations[-1, 0])
    assert turn @ inertia @ turn.T @ clip.spins[-1, 0] == approx((0.29, 2.08, 2), abs=0.005)


def test_a_thruster_turns_with_its_body(lab):
    ball = lab.add(Sphere(0.5), mass=1)
    jet = Push("jet", body=ball, position=(0.5, 0, 0), force=(0, 0.2, 0))  # 1 rad/s²
    clip = lab.bake(2, gravity=SPACE, forces=[jet])
    assert quaternions.to_rotation_vector(clip.rotations[-1, 0]) == approx((0, 0, 2), abs=1e-3)
    times = (np.arange(2000) + 0.5) / 1000
    expected = 0.2 * np.array([-np.sin(times**2 / 2).sum(), np.cos(times**2 / 2).sum(), 0]) / 1000
    assert clip.velocities[-1, 0] == approx(expected, abs=1e-4)


def test_a_torque_that_a_joint_holds_shows_no_spin(lab):
    door = lab.cube(0.2, (0, 0, 0), mass=1)
    lab.join(None, door, (0, 0, 0), HingeJoint)
    clip = lab.bake(0.3, gravity=SPACE, forces=[Push("", body=door, torque=(1, 0, 0))])
    assert abs(clip.spins[-1]).max() < 0.01


def test_an_impulse_at_the_center_of_percussion_leaves_the_far_end_still(lab):
    rod = lab.add(Box((1.2, 0.01, 0.01)), mass=2)
    blow = Impulse("bat", body=rod, position=(0.2, 0, 0), impulse=(0, 0.002, 0), time=0.5)
    clip = lab.bake(1, gravity=SPACE, forces=[blow])
    assert not clip.velocities[12].any() and clip.velocities[13, 0] == approx((0, 0.001, 0))
    assert clip.spins[13, 0, 2] * 0.6 == approx(0.001, rel=1e-3)


def test_a_rising_force_wakes_a_sleeper_and_moves_it_at_the_limit_of_friction(lab):
    lab.floor()
    box = lab.add(Box((1, 1, 0.2)), (0, 0, 0.1), mass=10, friction=0.5)
    limit = 0.5 * 10 * G
    force = Track([1, 3], [(0, 0, 0), (2 * limit, 0, 0)])
    world = run(World(lab.model(3, forces=[Push("", body=box, force=force)])), 1)
    assert world.asleep[1]
    assert abs(run(world, 0.96).positions[1, 0]) < 1e-3
    assert run(world, 1.04).velocities[1, 0] == approx(0.5 * G / 2, rel=0.01)


def test_a_body_sleeps_under_a_steady_force_that_friction_holds(lab):
    lab.floor()
    lab.cube(0.5, (0, 0, 0.25))
    world = run(World(lab.model(2, forces=[Wind("", velocity=(10, 0, 0))])), 1.5)
    assert all(run(world, 1 / 24).asleep[1] for _ in range(5))


def test_an_orbit_closes_and_its_error_is_second_order(lab):
    lab.add(Sphere(0.1), (2, 0, 0), velocity=(0, math.pi, 0))  # once round in 4 s
    sun = Attractor("sun", strength=2 * math.pi**2, falloff=2)
    misses = [
        np.linalg.norm(
            lab.bake(4, frame_rate=r, gravity=SPACE, forces=[sun]).positions[-1] - (2, 0, 0)
        )
        for r in (48, 96)
    ]
    assert misses[0] < 0.01 and misses[0] / misses[1] == approx(4, rel=0.05)


def test_an_attractor_keeps_to_its_radius_its_layers_and_its_switch(lab):
    for x, layer in (2, "Iron"), (-2, "Wood"), (9, "Iron"):
        lab.add(Sphere(0.1), (x, 0, 0), mass=4, layers=[layer])
    switch = Track([0, 0.5], [True, False])
    magnet = Attractor("", strength=8, per_mass=False, reach=5, mask=["Iron"], enabled=switch)
    assert lab.bake(1, gravity=SPACE, forces=[magnet]).velocities[-1, :, 0] == approx([-1, 0, 0])


@pytest.mark.parametrize("mass", [1, 0.01, 1e-5])
def test_a_ball_falls_through_air_as_the_hyperbolic_tangent(lab, mass):
    lab.add(Sphere(0.2), mass=mass)
    clip = lab.bake(2, forces=[Wind("air", drag=0.47)])
    terminal = math.sqrt(mass * G / (0.5 * 1.2 * 0.47 * math.pi * 0.04))
    speeds = terminal * np.tanh(G * np.arange(12, 49) / 24 / terminal)
    assert -clip.velocities[12:, 0, 2] == approx(speeds, rel=0.01)


def test_wind_pushes_by_exposed_area_and_swings_a_vane(lab):
    lab.add(Box((0.1, 2, 1)), mass=1e4)
    lab.add(Box((2, 0.1, 1)), (0, 5, 0), mass=500)
    vane = lab.add(Box((0.02, 0.5, 0.5)), (0, 9.25, 0), mass=0.2)
    lab.join(None, vane, (0, 9, 0), HingeJoint)
    clip = lab.bake(4, gravity=SPACE, forces=[Wind("", velocity=(10, 0, 0))])
    assert clip.velocities[24, :2, 0] == approx([2 * 60 / 1e4, 0.1 * 60 / 500], rel=0.005)
    assert clip.positions[-1, 2] == approx((0.25, 9, 0), abs=0.03)


@pytest.mark.parametrize("place", [(3, 0, 0), (0, 0, -0.7), (1, 2, 3)])
def test_an_explosion_strikes_a_ball_by_its_solid_angle(lab, place):
    lab.add(Sphere(0.5), place, mass=10)
    clip = lab.bake(0.1, gravity=SPACE, forces=[Explosion("", blast=100)])
    distance = np.linalg.norm(place)
    expected = 100 * math.pi * (0.5 / distance) ** 2 / 10 * np.array(place) / distance
    assert clip.velocities[-1, 0] == approx(expected, abs=0.005 * np.linalg.norm(expected))


@pytest.mark.parametrize(("blocked", "shares"), [(True, [1, 0.5, 0, 0]), (False, [1, 1, 1, 0])])
def test_walls_shelter_what_is_behind_them(lab, blocked, shares):
    for place in (5, 0, 0), (0, 5, 0), (-5, 0, 0), (0, -12, 0):
        lab.cube(0.5, place, mass=1)
    lab.add(Box((2, 0.1, 2)), (1, 2, 0), type="fixed")
    lab.add(Box((0.1, 2, 2)), (-2, 0, 0), type="fixed")
    clip = lab.bake(1 / 24, gravity=SPACE, forces=[Explosion("", blast=100, blocked=blocked)])
    speeds = np.linalg.norm(clip.velocities[-1], axis=1)
    assert speeds / (100 * 0.25 / 4.75**2) == approx(shares, abs=0.015)
    assert (abs(clip.spins[-1, 1, 2]) > 0.1) == blocked


def test_a_conveyor_brings_a_sleeper_up_to_its_speed_by_friction(lab):
    belt = lab.add(Box((20, 20, 1)), (0, 0, -0.5), type="fixed", rotation=lab.turn(90, (0, 0, 1)))
    lab.add(Box((0.5, 0.5, 0.2)), (0, 0, 0.1), friction=0.2)
    clip = lab.bake(3, forces=[Conveyor("", body=belt, velocity=(2, 0, 0), time=1)])
    assert clip.velocities[36, 0] == approx((0, 0.2 * G / 2, 0), abs=0.01)
    assert clip.velocities[-1, 0] == approx((0, 2, 0), abs=0.002)


@pytest.mark.parametrize("shape", [Sphere(0.5), Box((1, 1, 1))])
def test_soft_contact_sinks_by_weight_over_stiffness(lab, shape):
    stiffness = Track([2, 2.5], [2000, 1000])
    lab.floor(material=Material(stiffness=stiffness, damping=200))
    lab.add(shape, (0, 0, 0.5), mass=10)
    clip = lab.bake(4)
    assert 0.5 - clip.positions[[48, -1], 0, 2] == approx([10 * G / 2000, 10 * G / 1000], rel=0.005)
    assert not clip.warnings


@pytest.mark.parametrize(("stiffness", "ratio"), [(1e3, 0), (1e3, 0.2), (1e5, 0), (1e5, 0.2)])
def test_soft_contact_bounces_as_a_damped_spring(lab, stiffness, ratio):
    lab.floor(material=Material(stiffness=stiffness, damping=2 * ratio * math.sqrt(stiffness)))
    lab.add(Sphere(0.5), (0, 0, 0.71), mass=1, velocity=(0, 0, -2))
    root = math.sqrt(1 - ratio**2)  # it leaves when the force comes to zero
    restitution = math.exp(
        -ratio / root * (math.pi - math.atan2(2 * ratio * root, 1 - 2 * ratio**2))
    )
    assert lab.bake(0.5, gravity=SPACE).velocities[-1, 0, 2] == approx(2 * restitution, rel=0.01)


def test_a_script_pushes_for_one_step(lab):
    ball = lab.add(Sphere(0.5), mass=10)
    world = World(lab.model(1, gravity=SPACE))
    world.apply_force(ball, (240, 0, 0))
    world.apply_torque(ball, (0, 0, 48))
    assert run(world, 0.5).velocities[0] == approx((1, 0, 0))
    assert world.spins[0] == approx((0, 0, 2))
    world.apply_impulse(ball, (0, 10, 0), at=world.positions[0] + (0.5, 0, 0))
    assert world.velocities[0] == approx((1, 1, 0)) and world.spins[0] == approx((0, 0, 7))
    world.apply_force(ball, (0, 0, 24), at=world.positions[0] + (0, 0, 0.5))
    assert run(world, 0.5).velocities[0] == approx((1, 1, 0.1))
    with pytest.raises(KilnError, match="'nobody' is not a body"):
        world.apply_torque("nobody", (0, 0, 1))
    with pytest.raises(KilnError, match=f'force on "{ball}"'):
        world.apply_force(ball, (0, math.nan, 1))


def test_a_checkpoint_goes_on_to_the_same_bits_and_events(lab):
    lab.floor()
    rocks = lab.heap(8)
    model = lab.model(
        2,
        forces=[Wind("air", velocity=(20, 0, 0)), Explosion("mine", trigger="plate", delay=0.5)],
        triggers=[Trigger("plate", Box((9, 9, 0.02)))],
        releases=[Release("rock", rocks[-1:])],
    )
    world = run(World(model), 0.25)
    world.apply_force(rocks[0], (100, 0, 0))
    checkpoint = world.save()
    ends = []
    for each in world, world, World(replace(model)):
        each.restore(checkpoint)
        ends.append((run(each, 1).positions.tobytes(), list(each.events)))
    assert ends[0] == ends[1] == ends[2]
    assert {e.kind for e in ends[0][1]} == {"impact", "enter", "leave", "explosion", "release"}


def test_a_crowd_round_an_explosion_is_struck_as_each_would_be_alone(lab):
    angles = np.arange(40) * math.tau / 40
    for distance, angle in itertools.product((5, 7), angles):
        lab.add(Sphere(0.2), (distance * math.cos(angle), distance * math.sin(angle), 0), mass=1)
    clip = lab.bake(1 / 24, gravity=SPACE, forces=[Explosion("", blast=100)])
    speeds = np.linalg.norm(clip.velocities[-1], axis=1)
    assert speeds == approx([100 * math.pi * (0.2 / 5) ** 2] * 40 + [0] * 40, rel=0.005)


def test_an_explosion_gets_out_of_a_barrel_but_not_through_the_wall_that_it_lies_on(lab):
    lab.cube(1, (0, 0, 0))
    lab.add(Box((1, 4, 4)), (-0.5, 0, 0), type="fixed")
    for x in 3, -3:
        lab.add(Sphere(0.3), (x, 0, 0), mass=1)
    clip = lab.bake(1 / 24, gravity=SPACE, forces=[Explosion("", blast=100)], sleep=False)
    assert clip.velocities[-1, 1:, 0] == approx([math.pi, 0], rel=0.005)


def test_air_slows_a_spinning_plate(lab):
    lab.add(Box((1, 1, 0.01)), mass=12, spin=(10, 0, 0))  # an inertia of 1
    clip = lab.bake(2, gravity=SPACE, forces=[Wind("")])
    assert 1 / clip.spins[-1, 0, 0] - 1 / 10 == approx(2 * 0.6 / 32, rel=0.2)  # three points a face
