"""Springs, motors, couplings, breaking and switching, against mechanics."""

import numpy as np
import pytest
from kiln.physics_core.engine import World
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import (
    Box,
    Cylinder,
    DistanceJoint,
    FixedJoint,
    Freedom,
    GearJoint,
    HingeJoint,
    Motor,
    PlanarJoint,
    Pose,
    PrismaticJoint,
    PulleyJoint,
    RackJoint,
    SixAxisJoint,
    Sphere,
    Spring,
    Track,
    WheelJoint,
)

G, NO_GRAVITY, ORIGIN = 9.81, (0, 0, 0), (0, 0, 0)
X, Y, Z = np.eye(3)
HELD = Freedom(limits=(0, 0))


def angle(clip, body=0, axis=2):
    rotations = clip.rotations[:, body]
    return 2 * np.unwrap(np.arctan2(rotations[:, 1 + axis], rotations[:, 0]))


def period(values, frame_rate):
    rising = np.flatnonzero((values[:-1] < 0) & (values[1:] >= 0))
    crossings = rising - values[rising] / (values[rising + 1] - values[rising])
    return np.diff(crossings).mean() / frame_rate


def door(lab, **fields):
    """Its inertia about the hinge is 4."""
    body = lab.add(Box((1, 1e-3, 2)), (0.5, 0, 0), mass=12, **fields.pop("body", {}))
    lab.join(None, body, ORIGIN, HingeJoint, **fields)


def tie(lab, kind, a, b, **fields):
    """Between the bodies' own origins and axes."""
    lab.joints.append(kind(f"joint {len(lab.joints)}", a, b, **fields))


@pytest.mark.parametrize("quality", ["draft", "normal"])
@pytest.mark.parametrize("mass", [0.01, 1, 5000])
def test_a_spring_has_its_period_and_keeps_swinging(lab, mass, quality):
    ball = lab.add(Sphere(0.1), (0, 0, -1), mass=mass)
    tie(lab, DistanceJoint, None, ball, spring=Spring(stiffness=150 * mass, rest=1))
    heights = lab.bake(4, frame_rate=60, quality=quality).positions[:, 0, 2] + 1 + G / 150
    assert period(heights, 60) == pytest.approx(2 * np.pi / 150**0.5, rel=2e-3)
    assert heights[-40:].max() == pytest.approx(G / 150, rel=0.01)


def test_a_spring_per_mass_counts_the_inertia_about_its_hinge(lab):
    door(lab, spring=Spring(stiffness=(2 * np.pi) ** 2, rest=0.5, per_mass=True))
    assert period(angle(lab.bake(4, frame_rate=60)) - 0.5, 60) == pytest.approx(1, rel=0.005)


def test_a_damped_spring_dies_down_at_its_ratio(lab):
    spring = Spring(stiffness=100 * 3, damping=2 * 0.1 * 10 * 3, rest=0.2)
    lab.join(None, lab.cube(0.3, ORIGIN, mass=3), ORIGIN, PrismaticJoint, X, spring=spring)
    overshoot = lab.bake(1, frame_rate=120).positions[:, 0, 0].max() / 0.2 - 1
    assert overshoot == pytest.approx(np.exp(-0.1 * np.pi / 0.99**0.5), rel=0.01)


@pytest.mark.parametrize("stiffness", [1e5, 1e9, 1e15])
def test_a_very_stiff_spring_holds_still(lab, stiffness):
    ball = lab.add(Sphere(0.1), (0, 0, -1), mass=1)
    tie(lab, DistanceJoint, None, ball, spring=Spring(stiffness=stiffness, rest=1))
    assert abs(lab.bake(1).positions[:, 0, 2] + 1).max() < 2.1 * G / stiffness + 1e-6


def test_a_rope_is_slack_until_it_is_taut_and_a_rod_never(lab):
    for x, limits in (0, (0, 2)), (5, (1, 1)):
        ball = lab.add(Sphere(0.1), (x, 0, 1))
        tie(lab, DistanceJoint, None, ball, frame_a=Pose((x, 0, 0)), limits=limits)
    clip = lab.bake(1.5)
    assert clip.positions[6, 0, 2] == pytest.approx(1 - G / 32, abs=1e-3)
    assert clip.positions[-1, :, 2] == pytest.approx((-2, 1), abs=1e-3)


def test_a_keyed_rope_winds_a_sleeper_in_smoothly(lab):
    limits = Track([1, 3], [(0, 2), (0, 1)])
    tie(lab, DistanceJoint, None, lab.add(Sphere(0.2), (0, 0, -2)), limits=limits)
    clip = lab.bake(3)
    assert clip.positions[[24, 48, 60], 0, 2] == pytest.approx((-2, -1.5, -1.25), abs=1e-3)
    assert clip.velocities[30:70, 0, 2] == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize(("heavy", "light", "ratio"), [(3, 1, 1), (1.1, 1, 1), (2, 1, 2)])
def test_a_pulley_accelerates_as_atwood_found(lab, heavy, light, ratio):
    a, b = lab.cube(0.2, (0, 0, 0), mass=light), lab.cube(0.2, (2, 0, 0), mass=heavy * ratio)
    pulleys = {"pulley_a": (0, 0, 9), "pulley_b": (2, 0, 9), "ratio": ratio}
    tie(lab, PulleyJoint, a, b, limits=(0, 9 + 9 * ratio), **pulleys)
    falling = G * (heavy - light) / (heavy + light * ratio)
    rise = lab.bake(1).positions[-1, :, 2]
    assert rise == pytest.approx((falling * ratio / 2, -falling / 2), rel=0.005)


def test_a_pulley_that_is_raised_lifts_its_load(lab):
    load, rising = lab.cube(0.2, (2, 0, 0)), Track([0, 2], [(0, 0, 1), (0, 0, 2)])
    tie(lab, PulleyJoint, None, load, limits=(0, 6), pulley_a=rising, pulley_b=(2, 0, 5))
    assert lab.bake(1.5).positions[[24, 36], 0, 2] == pytest.approx((0.5, 0.75), abs=1e-3)


@pytest.mark.parametrize("ratio", [-3, 0.4])
def test_gears_keep_their_ratio_for_a_hundred_turns(lab, ratio):
    a, b = (lab.add(Cylinder(0.3, 0.1), (x, 0, 0), mass=5) for x in (0, 1))
    lab.join(None, a, ORIGIN, HingeJoint, motor=Motor(speed=10 * np.pi))
    lab.join(None, b, X, HingeJoint, friction=2)
    tie(lab, GearJoint, a, b, ratio=ratio)
    clip = lab.bake(20)
    assert angle(clip)[-1] == pytest.approx(200 * np.pi, rel=1e-3)
    assert angle(clip, 1) == pytest.approx(ratio * angle(clip), abs=2e-3)


def test_a_falling_rack_spins_its_pinion(lab):
    pinion, rack = lab.add(Cylinder(0.2, 0.1), mass=4), lab.cube(0.2, X, mass=1)
    lab.join(None, pinion, ORIGIN, HingeJoint)
    lab.join(None, rack, X, PrismaticJoint)
    tie(lab, RackJoint, pinion, rack, ratio=0.2)
    clip = lab.bake(1)
    assert clip.positions[-1, 1, 2] == pytest.approx(-G / 3 / 2, rel=0.005)
    assert angle(clip)[-1] * 0.2 == pytest.approx(clip.positions[-1, 1, 2], abs=1e-3)


def test_a_motor_stalls_at_its_torque(lab):
    door(lab, motor=Motor(speed=1, max_force=30), spring=Spring(stiffness=40, damping=25))
    assert angle(lab.bake(5))[-1] == pytest.approx(30 / 40, rel=0.002)


def test_a_motor_speeds_up_at_its_torque_and_friction_slows_down_at_its_own(lab):
    door(lab, motor=Motor(speed=3, max_force=Track([2, 2.001], [10, 0])), friction=2)
    spins = lab.bake(9).spins[:, 0, 2]
    assert spins[[24, 48, 120]] == pytest.approx((2, 3, 1.5), rel=0.01)
    assert abs(spins[-1]) < 1e-6


@pytest.mark.parametrize("max_force", [None, 500])
def test_a_motor_turns_past_half_a_turn_to_its_limit_and_back(lab, max_force):
    speed = Track([4, 4.01], np.radians([90, -90]))
    door(lab, limits=np.radians((-30, 270)), motor=Motor(speed=speed, max_force=max_force))
    clip = lab.bake(8, gravity=NO_GRAVITY)
    degrees = np.degrees(angle(clip))
    assert degrees[[48, 60, 95, -1]] == pytest.approx((180, 225, 270, -30), abs=1)
    assert degrees[108] - degrees[156] == pytest.approx(180, abs=1)
    assert abs(np.diff(degrees)).max() < 90 / 24 * 1.01
    assert not clip.warnings


@pytest.mark.parametrize("max_force", [None, 200])
def test_a_motor_with_a_target_goes_there_at_its_speed_and_holds_a_load(lab, max_force):
    motor = Motor(speed=0.5, target=1, max_force=max_force)
    lab.join(None, lab.cube(0.3, ORIGIN, mass=10), ORIGIN, PrismaticJoint, motor=motor)
    heights = lab.bake(3).positions[:, 0, 2]
    assert heights[36] - heights[12] == pytest.approx(0.5, rel=0.005)
    assert heights.max() < 1.001 and heights[-1] == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("axis", [X, (0.6, 0, 0.8), (0.577, -0.577, 0.578)])
def test_a_ball_joint_has_the_same_friction_about_any_axis(lab, axis):
    ball = lab.add(Sphere(0.5), mass=10, spin=np.multiply(axis, 4))
    lab.join(None, ball, ORIGIN, friction=2)
    assert lab.bake(1).spins[-1, 0] == pytest.approx(np.multiply(axis, 2), abs=0.02)


@pytest.mark.parametrize(
    "drive",
    [
        {"spring": Spring(stiffness=400, damping=40, per_mass=True)},
        {"motor": Motor(speed=10, max_force=50)},
    ],
    ids=["spring", "motor"],
)
def test_a_ball_joint_follows_its_keyed_target(lab, drive):
    end = lab.turn(120, (0.6, 0, 0.8))
    limb = lab.add(Box((0.1, 0.1, 0.5)), (0, 0, 0.3), mass=2)
    lab.join(None, limb, ORIGIN, target=Track([0, 2], [(1, 0, 0, 0), end]), **drive)
    clip = lab.bake(3, gravity=NO_GRAVITY)
    assert clip.rotations[24, 0] == pytest.approx(lab.turn(60, (0.6, 0, 0.8)), abs=3e-3)
    assert clip.rotations[-1, 0] == pytest.approx(end, abs=1e-3)


def test_a_planar_joint_keeps_to_its_plane(lab):
    puck = lab.cube(0.2, ORIGIN, velocity=(1, 2, 3), spin=(1, 2, 3))
    lab.join(None, puck, ORIGIN, PlanarJoint, slide_y=Freedom(limits=(-1, 0.5)))
    clip = lab.bake(1)
    assert clip.positions[-1, 0] == pytest.approx((1, 0.5, 0), abs=2e-3)
    assert clip.rotations[-1, 0] == pytest.approx(lab.turn(np.degrees(3), Z), abs=3e-3)


def test_a_wheel_rides_on_its_spring_steers_and_drives(lab):
    wheel = lab.add(Cylinder(0.3, 0.2), mass=20)
    freedoms = {
        "suspension": Freedom(spring=Spring(stiffness=2000, damping=400)),
        "steering": Freedom(motor=Motor(speed=3, target=4)),
        "drive": Freedom(motor=Motor(speed=5)),
    }
    tie(lab, WheelJoint, None, wheel, **freedoms)
    clip = lab.bake(2, gravity=(0, -G, 0))
    assert clip.positions[-1, 0] == pytest.approx((0, -20 * G / 2000, 0), abs=5e-4)
    turned = quaternions.multiply(lab.turn(np.degrees(4), Y), lab.turn(np.degrees(10), Z))
    assert clip.rotations[-1, 0] == pytest.approx(turned, abs=0.01)


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("others", [HELD, Freedom(limits=(-0.01, 0.01))], ids=["held", "loose"])
def test_each_of_six_axes_stops_at_its_own_limits(lab, axis, others):
    most, along = 4 if others is HELD else 2, np.eye(3)[axis]
    slides, turns = [others] * 3, [others] * 3
    slides[axis], turns[axis] = Freedom(limits=(-0.3, 9)), Freedom(limits=(-1, most))
    body = lab.cube(0.5, ORIGIN, velocity=-along, spin=3 * along)
    tie(lab, SixAxisJoint, None, body, slides=slides, turns=turns)
    clip = lab.bake(2, gravity=NO_GRAVITY)
    assert clip.positions[:, 0].min(axis=0) == pytest.approx(-0.3 * along, abs=2e-3)
    assert angle(clip, axis=axis).max() == pytest.approx(most, abs=0.01)


def break_time(lab, seconds=1, **fields):
    world = World(lab.model(seconds, **fields))
    for _ in range(round(seconds * 24)):
        world.step()
    return world.break_times[0]


@pytest.mark.parametrize("quality", ["draft", "normal", "exact"])
@pytest.mark.parametrize("share", [0.98, 1.02])
@pytest.mark.parametrize(("name", "load"), [("break_force", 5 * G), ("break_torque", 2.5 * G)])
def test_a_joint_breaks_just_past_its_load(lab, name, load, share, quality):
    beam = lab.add(Box((1, 0.2, 0.2)), (0.5, 0, 0), mass=5)
    lab.join(None, beam, ORIGIN, FixedJoint, **{name: load / share})
    assert (break_time(lab, quality=quality) < 0.1) == (share > 1)


@pytest.mark.parametrize("quality", ["draft", "exact"])
def test_a_joint_takes_a_sixtieth_of_a_second_of_its_force_from_a_blow(lab, quality):
    ball = lab.add(Sphere(0.1), mass=2, velocity=(10, 0, 0))
    tie(lab, DistanceJoint, None, ball, limits=(0, 3), break_force=300)
    settings = {"gravity": NO_GRAVITY, "quality": quality}
    taken = 2 * (10 - lab.bake(1, **settings).velocities[-1, 0, 0])
    assert taken == pytest.approx(300 / 60, rel=0.1)  # the mean fades a little during the blow
    assert break_time(lab, **settings) == pytest.approx(0.3, abs=0.005)


def test_bodies_collide_once_their_joint_has_broken(lab):
    lab.join(lab.floor(), lab.cube(1, (0, 0, 2)), ORIGIN, FixedJoint, break_force=1)
    assert lab.bake(2).positions[-1, 0, 2] == pytest.approx(0.5, abs=2e-3)


def test_a_hand_picks_a_box_up_where_it_lies_and_throws_it(lab):
    lab.floor()
    path = Track([0, 1, 2, 4], [(5, 0, 1), (0.3, 0, 1), (0.3, 0, 1), (2.3, 0, 5)])
    hand, box = lab.cube(0.1, path, type="animated"), lab.cube(0.4, (0, 0, 0.2))
    lab.join(hand, box, (5, 0, 1), FixedJoint, enabled=Track([0, 1.5, 3], [False, True, False]))
    clip = lab.bake(3.5)
    assert clip.positions[48, 0] == pytest.approx((0, 0, 0.2), abs=1e-3)
    assert clip.positions[72, 0] == pytest.approx((1, 0, 2.2), abs=2e-3)
    assert clip.positions[84, 0] == pytest.approx((1.5, 0, 3.2 - G / 8), abs=0.01)


def test_a_joint_that_does_not_grab_draws_its_body_in(lab):
    switch = Track([0, 0.5], [False, True])
    tie(lab, FixedJoint, None, lab.cube(0.4, (0.3, 0, 0)), enabled=switch, grab=False)
    clip = lab.bake(3, gravity=NO_GRAVITY)
    assert clip.positions[[12, -1], 0, 0] == pytest.approx((0.3, 0), abs=1e-3)
    assert not clip.warnings


def link(lab, start, end):
    start, end = np.array([*start, 0]), np.array([*end, 0])
    run = end - start
    turn = lab.turn(np.degrees(np.arctan2(run[1], run[0])), Z)
    return lab.add(
        Box((np.linalg.norm(run), 0.04, 0.02)), (start + end) / 2, rotation=turn, mask=()
    )


@pytest.mark.parametrize("slider", [False, True], ids=["four-bar", "slider-crank"])
def test_a_linkage_runs_a_hundred_turns_without_a_gap(lab, slider):
    pin, wrist = (0, 0.2), (0.7, 0 if slider else 0.5)
    crank, rod = link(lab, (0, 0), pin), link(lab, pin, wrist)
    last = lab.cube(0.1, (*wrist, 0), mask=()) if slider else link(lab, wrist, (0.8, 0))
    lab.join(None, crank, ORIGIN, HingeJoint, motor=Motor(speed=4 * np.pi))
    lab.join(crank, rod, (*pin, 0), HingeJoint)
    lab.join(rod, last, (*wrist, 0), HingeJoint)
    lab.join(None, last, (0.8, 0, 0), *((PrismaticJoint, X) if slider else (HingeJoint,)))
    clip = lab.bake(50, gravity=(0, -G, 0))
    assert angle(clip)[-1] - angle(clip)[0] == pytest.approx(200 * np.pi, rel=1e-3)

    def place(body, frame):
        return clip.positions[:, body] + quaternions.rotate(clip.rotations[:, body], frame.position)

    for i in 0, 1:
        gaps = place(i, lab.joints[i + 1].frame_a) - place(i + 1, lab.joints[i + 1].frame_b)
        assert np.linalg.norm(gaps, axis=1).max() < 1e-4
    assert clip.worst_joint_gap.distance < 1e-4


def test_a_checkpoint_holds_what_has_broken_and_been_grabbed(lab):
    lab.floor()
    top, box = lab.cube(0.4, (0, 0, 1), velocity=(1, 0, 0)), lab.cube(0.4, (0, 0, 0.2))
    lab.join(top, box, ORIGIN, FixedJoint, enabled=Track([0, 0.1], [False, True]))
    tie(lab, DistanceJoint, None, top, frame_a=Pose((0, 0, 3)), limits=(0, 2.02), break_force=9)
    world = World(lab.model(1))
    start, runs = world.save(), []
    for _ in range(2):
        world.restore(start)
        for _ in range(24):
            world.step()
        runs.append((world.positions.tobytes(), *world.break_times))
    assert runs[0] == runs[1] and runs[0][-1] < 1
