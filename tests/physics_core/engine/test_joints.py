import numpy as np
import pytest
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import Box, FixedJoint, HingeJoint, PrismaticJoint, Sphere, Track
from scipy.special import ellipk

G, NO_GRAVITY = 9.81, (0, 0, 0)


def angle_about_z(clip, body=0):
    w, _, _, z = clip.rotations[:, body].T
    return np.degrees(np.unwrap(2 * np.arctan2(z, w)))


def pendulum_energy(clip, length):
    """Of the last body, a ball of radius 0.1 that started level with its pivot, over m g l."""
    kinetic = (clip.velocities[:, -1] ** 2).sum(1) / 2 + 0.002 * (clip.spins[:, -1] ** 2).sum(1)
    return (kinetic / G + clip.positions[:, -1, 2] - clip.positions[0, -1, 2]) / length


@pytest.mark.parametrize("length", [0.3, 5])
def test_a_pendulum_keeps_its_energy_and_its_period(lab, length):
    lab.join(None, lab.add(Sphere(0.1), (length, 0, 0)), (0, 0, 0))
    period = 4 * np.sqrt((length + 0.004 / length) / G) * ellipk(0.5)
    clip = lab.bake(5 * period, frame_rate=40 / period)
    assert abs(pendulum_energy(clip, length)).max() < 2e-3
    assert clip.positions[190, 0, 0] == pytest.approx(0, abs=0.02 * length)


def test_a_pendulum_keeps_its_energy_when_it_hangs_from_a_body_in_a_heap(lab):
    lab.floor()
    lab.heap(499, 0.15)
    post = lab.add(Box((1, 1, 4)), (-0.7, 1, 2), mass=1e5)
    lab.join(post, lab.add(Sphere(0.1), (-1.5, 2, 3.9), mass=1), (-1.5, 1, 3.9))
    assert abs(pendulum_energy(lab.bake(6), 1)).max() < 2e-3


@pytest.mark.parametrize(
    ("limits", "spin", "stop"),
    [((-30, 270), 3, 270), ((-30, 270), -3, -30), ((0, 95), 20, 95), ((-800, 10), -9, -800)],
)
def test_a_door_swings_the_right_way_and_stops_at_its_limit(lab, limits, spin, stop):
    door = lab.add(Box((1, 0.04, 2)), (0.5, 0, 0), spin=(0, 0, spin), velocity=(0, spin / 2, 0))
    lab.join(None, door, (0, 0, 0), HingeJoint, limits=np.radians(limits))
    clip = lab.bake(2)
    angles = angle_about_z(clip)
    assert angles[1] == pytest.approx(np.degrees(spin) / 24, rel=0.01)
    assert (angles * np.sign(spin)).max() == pytest.approx(abs(stop), abs=0.5)
    assert angles[-1] == pytest.approx(stop, abs=3)
    assert abs(clip.positions[:, 0, 2]).max() < 2e-3


def test_a_door_that_starts_outside_its_limits_eases_into_them(lab):
    door = lab.add(Box((1, 0.04, 2)), (0.5, 0, 0))
    lab.join(None, door, (0, 0, 0), HingeJoint, limits=np.radians((40, 90)))
    clip = lab.bake(3)
    assert 39.5 < angle_about_z(clip)[-1] < 60
    assert abs(clip.spins).max() < 1
    assert not clip.warnings


def test_a_drawer_slides_down_its_axis_to_its_limit(lab):
    axis = np.array((0.6, 0, -0.8))
    lab.join(
        None, lab.add(Box((0.4, 0.3, 0.1))), (0.3, 0.2, 0), PrismaticJoint, axis, limits=(-1, 0.5)
    )
    clip = lab.bake(1)
    assert clip.positions[6, 0] == pytest.approx(axis * 0.8 * G / 32, abs=5e-4)
    assert clip.positions[-1, 0] == pytest.approx(axis * 0.5, abs=1e-3)
    assert abs(clip.rotations[:, 0, 1:]).max() < 2e-3


def test_a_ball_joint_keeps_within_its_cone_and_twist(lab):
    limb = lab.add(Box((0.1, 0.1, 0.5)), (0, 0, 0.3), spin=(3, 2, 6), velocity=(1, -1, 0))
    lab.join(None, limb, (0, 0, 0), swing_limit=np.radians(40), twist_limits=np.radians((-10, 25)))
    clip = lab.bake(2)
    swings = np.degrees(np.arccos(quaternions.to_matrix(clip.rotations[:, 0])[:, 2, 2]))
    assert swings.max() == pytest.approx(40, abs=0.5)
    assert angle_about_z(clip).max() == pytest.approx(25, abs=0.5)
    assert angle_about_z(clip).min() > -10.5


def test_fixed_joints_hold_a_heavy_tip_out_from_a_wall(lab):
    last = lab.cube(0.2, (-0.1, 0, 0), type="fixed")
    for i, mass in enumerate((1, 1, 1, 1, 100)):
        cube = lab.cube(0.2, (0.1 + 0.2 * i, 0, 0), mass=mass)
        lab.join(last, cube, (0.2 * i, 0, 0), FixedJoint)
        last = cube
    assert abs(lab.bake(5).positions[:, -1, 2]).max() < 5e-3


@pytest.mark.parametrize(("links", "ratio", "length"), [(12, 1000, 0.25), (25, 50, 0.02)])
def test_a_light_chain_swings_a_heavy_ball(lab, links, ratio, length):
    last = None
    for i in range(links):
        link = lab.add(
            Box(np.multiply((0.8, 0.3, 0.3), length)), ((i + 0.5) * length, 0, 0), mass=1
        )
        lab.join(last, link, (i * length, 0, 0))
        last = link
    lab.join(
        last,
        lab.add(Sphere(length), ((links + 1) * length, 0, 0), mass=ratio),
        (links * length, 0, 0),
    )
    clip = lab.bake(1.5)
    reach = np.linalg.norm(clip.positions[:, -1], axis=1) - (links + 1) * length
    assert reach.max() < 0.02 * length
    assert clip.positions[:, -1, 2].min() < -0.98 * links * length


def test_joined_bodies_in_flight_keep_their_momentum(lab):
    a = lab.add(Box((0.5, 0.1, 0.2)), (-0.3, 0, 0), mass=1, velocity=(0, 1, 0), spin=(3, 0, 0))
    lab.join(
        a, lab.add(Box((0.5, 0.2, 0.1)), (0.3, 0, 0), mass=3), (0, 0, 0), HingeJoint, (0, 1, 0)
    )
    clip = lab.bake(3, gravity=NO_GRAVITY)
    assert (1, 3) @ clip.velocities[-1] == pytest.approx((0, 1, 0), abs=1e-9)


def test_a_joint_to_an_animated_body_drags_a_sleeper_along(lab):
    hook = lab.cube(0.1, Track([2, 3], [(0, 0, 0), (0, 0, 2)]), type="animated")
    lab.join(hook, lab.add(Sphere(0.2), (0, 0, -1)), (0, 0, 0), FixedJoint)
    assert lab.bake(4).positions[[48, 60, -1], 0, 2] == pytest.approx((-1, 0, 1), abs=2e-3)


@pytest.mark.parametrize("collide", [False, True])
def test_joined_bodies_collide_only_if_asked_to(lab, collide):
    floor = lab.floor()
    lab.join(floor, lab.cube(1, (0, 0, 0.5)), (0, 0, 0), PrismaticJoint, collide=collide)
    assert (lab.bake(1).positions[-1, 0, 2] > 0.49) == collide
