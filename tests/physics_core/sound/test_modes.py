"""Modes against the classical results for bars, plates and spheres."""

import math

import numpy as np
import pytest
from kiln.physics_core.model import PRESETS, Box, Child, Compound, Hull, Material, Pose, Sphere
from kiln.physics_core.model.surfaces import surface
from kiln.physics_core.sound.modes import POISSON, modes_of
from kiln.physics_core.sound.solids import solid_of
from kiln.physics_core.sound.substances import substance_name
from scipy.optimize import brentq
from scipy.special import spherical_jn


@pytest.mark.parametrize("form, gyration", [("box", 1 / math.sqrt(3)), ("cylinder", 1 / 2)])
@pytest.mark.parametrize("half", [0.005, 0.02])
def test_a_bar_bends_as_euler_and_bernoulli_say(form, gyration, half):
    pitches = modes_of(form, (half, half, 1.0)).pitches
    expected = np.array([4.7300, 7.8532]) ** 2 * gyration * half / 2**2
    assert pitches[:4] == pytest.approx(expected.repeat(2), rel=0.01)


def test_a_bar_is_still_at_its_nodes_and_moves_twice_its_mean_at_its_ends():
    modes = modes_of("box", (0.01, 0.03, 1.0))
    points = np.array([(0, 0, 1 - 2 * 0.2242), (0, 0, 1)])
    assert abs(modes.along(points, np.eye(3)[[0, 0]])[:, 0]) == pytest.approx([0, 2], abs=0.01)


def test_a_free_square_plate_has_the_pitches_of_thin_plate_theory():
    thickness, side = 0.01, 2.0
    unit = thickness / math.sqrt(12 * (1 - POISSON**2)) / side**2
    pitches = modes_of("box", (1.0, 1.0, thickness / 2)).pitches
    assert pitches[:5] / unit == pytest.approx([13.47, 19.60, 24.27, 34.80, 34.80], rel=0.01)


def test_a_sphere_twists_as_lamb_found():
    root = brentq(lambda x: spherical_jn(2, x) - x * spherical_jn(3, x), 2, 3)
    shear_speed = math.sqrt(0.5 / (1 + POISSON))
    assert modes_of("ellipsoid", (1.0,) * 3).pitches[:5] == pytest.approx(root * shear_speed, 1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_a_turned_hull_rings_like_the_box_or_the_ball_that_it_is(seed):
    chance = np.random.default_rng(seed)
    sides, turn = chance.uniform(0.1, 2, 3), np.linalg.qr(chance.normal(size=(3, 3)))[0]
    box = solid_of(Hull(surface(Box(sides))[0] @ turn + 5), dynamic=True)
    assert (box.form, 2 * box.halves) == ("box", pytest.approx(np.sort(sides)))
    ball = solid_of(Hull(surface(Sphere(sides[0]))[0] @ turn), dynamic=True)
    assert (ball.form, ball.rolls) == ("ellipsoid", True)
    assert ball.halves == pytest.approx(sides[0], rel=0.02)


def test_a_hollow_crate_rings_like_a_thin_wall():
    sides = [(np.where(axis, 0.02, 1.0), axis * s) for axis in np.eye(3) for s in (-0.5, 0.5)]
    crate = solid_of(Compound([Child(Box(size), Pose(at)) for size, at in sides]), dynamic=True)
    assert 0.01 < 2 * crate.halves.min() < 0.03


@pytest.mark.parametrize(
    "material, name",
    [
        *((material, name) for name, material in PRESETS.items()),
        (Material("Steel", surface="SURFACE_Wood_02"), "wood"),
        (Material("RustyIron.001"), "steel"),
        (Material("Dice", density=7000), "steel"),
        (Material("Größe", density=500), "wood"),
    ],
)
def test_a_substance_goes_by_surface_then_name_then_density(material, name):
    assert substance_name(material) == name
