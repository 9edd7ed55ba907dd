"""Bodies that touch nothing."""

import numpy as np
import pytest
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import Box, Child, Compound, Pose, Sphere, Track

G, NO_GRAVITY = 9.81, (0, 0, 0)


@pytest.mark.parametrize("rate", [1, 24, 29.97, 240])
@pytest.mark.parametrize("quality", ["draft", "exact"])
def test_a_throw_is_a_parabola(lab, rate, quality):
    lab.add(Sphere(0.1), velocity=(3, 0, 4), gravity_scale=0.5)
    clip = lab.bake(2, frame_rate=rate, quality=quality)
    t = np.arange(len(clip.positions))[:, None] / rate
    assert clip.positions[:, 0] == pytest.approx(t * (3, 0, 4) - t**2 * (0, 0, G / 4), abs=1e-9)
    assert clip.velocities[:, 0] == pytest.approx((3, 0, 4) - t * (0, 0, G / 2), abs=1e-9)


def test_a_tumbling_book_flips_and_keeps_its_momentum_and_energy(lab):
    lab.add(Box((0.1, 0.2, 0.3)), mass=12, spin=(0.05, 10, 0.05))
    clip = lab.bake(10, gravity=NO_GRAVITY)
    axes, spins = quaternions.to_matrix(clip.rotations[:, 0]), clip.spins[:, 0]
    momentum = np.einsum("fij,j,fkj,fk->fi", axes, (0.13, 0.10, 0.05), axes, spins)
    assert momentum == pytest.approx(np.broadcast_to(momentum[0], momentum.shape), abs=1e-9)
    energy = (momentum * spins).sum(axis=1)
    assert energy == pytest.approx(energy[0], rel=1e-3)
    assert axes[:, 1, 1].min() < -0.99  # its middle axis turns right over


def test_a_body_spins_about_its_center_of_mass_not_its_origin(lab):
    lab.add(Compound([Child(Box((1, 1, 1)), Pose((10, 0, 0)))]), spin=(0, 0, np.pi))
    clip = lab.bake(1, gravity=NO_GRAVITY)
    assert clip.positions[-1, 0] == pytest.approx((20, 0, 0), abs=1e-6)


def test_damping_is_exponential(lab):
    lab.add(
        Sphere(0.1), velocity=(2, 0, 0), spin=(0, 0, 5), linear_damping=1.5, angular_damping=0.5
    )
    clip = lab.bake(2)
    assert clip.velocities[-1, 0] == pytest.approx(
        (2 * np.exp(-3), 0, -G / 1.5 * (1 - np.exp(-3))), rel=2e-3
    )
    assert clip.spins[-1, 0, 2] == pytest.approx(5 * np.exp(-1), rel=1e-6)
    assert clip.positions[-1, 0, 0] == pytest.approx(2 / 1.5 * (1 - np.exp(-3)), rel=2e-3)


def test_keyed_gravity_is_followed(lab):
    lab.add(Sphere(0.1))
    clip = lab.bake(2, gravity=Track([0, 2], [(0, 0, 0), (6, 0, 0)]))
    assert clip.positions[-1, 0, 0] == pytest.approx(3 * 2**3 / 6, rel=1e-3)


def test_locked_axes_hold_through_a_tumble_down_a_slope(lab):
    lab.add(Box((50, 50, 1)), (0, 0, -2), rotation=lab.turn(30, (0.6, 0.8, 0)), type="fixed")
    locks = {"lock_position": (False, True, False), "lock_rotation": (True, False, True)}
    lab.cube(0.5, (0, 0, 0), velocity=(3, 1, 0), spin=(1, 5, 1), **locks)
    clip = lab.bake(2)
    assert not clip.positions[:, 0, 1].any()
    assert not clip.rotations[:, 0, [1, 3]].any()
    assert clip.positions[-1, 0, 0] > 1
    assert not clip.warnings
