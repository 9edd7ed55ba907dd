import math
from dataclasses import replace

import numpy as np
import pytest
from kiln.physics_core.clips import bake
from kiln.physics_core.clips.throwing import solve_throw
from kiln.physics_core.clips.timing import Timing
from kiln.physics_core.errors import KilnError
from kiln.physics_core.model import (
    Body,
    Box,
    Child,
    Compound,
    Material,
    Mesh,
    Model,
    Plane,
    Pose,
    Sphere,
    Track,
)

FLOOR = Body("floor", Plane(), type="fixed")
SHEET = Body("floor", Mesh([(-50, -50, 0), (50, -50, 0), (0, 50, 0)], [(0, 1, 2)]), type="fixed")
BALL = Body("ball", Sphere(0.2), position=(0, 0, 0.2), material=Material(restitution=0.7))


def landing(bodies, target, frame=37):
    """The velocity, and where a bake with it has the first body on that frame."""
    throw = solve_throw(Model(bodies), "ball", target, frame, threads=1)
    thrown = [replace(bodies[0], velocity=throw.velocity), *bodies[1:]]
    clip = bake(Model(thrown, frame_end=frame), threads=1)
    assert clip.positions[:, 0] == pytest.approx(throw.arc, abs=1e-3)
    return throw.velocity, clip.positions[-1, 0]


@pytest.mark.parametrize("damping", [0, 0.8])
def test_the_velocity_is_that_of_mechanics(damping):
    velocity, place = landing([replace(BALL, linear_damping=damping), FLOOR], (9, -4, 3.2))
    carry = (1 - math.exp(-damping * 1.5)) / damping if damping else 1.5
    fall = 9.81 * ((1.5 - carry) / damping if damping else 1.5**2 / 2)
    assert velocity == pytest.approx(np.array([9, -4, 3 + fall]) / carry, rel=2e-3)
    assert math.dist(place, (9, -4, 3.2)) < 0.001


def test_a_spinning_body_that_is_let_go_late_and_whose_origin_is_off_center():
    hammer = Body(
        "ball",
        Box((0.6, 0.1, 0.2)),
        type=Track([0, 0.5], ["animated", "dynamic"]),
        position=Track([0, 0.5], [(0, 0, 1), (1, 0, 2)]),
        center_of_mass=(0.2, 0, 0),
        spin=(1, 9, 2),
    )
    assert math.dist(landing([hammer, FLOOR], (-6, 3, 2))[1], (-6, 3, 2)) < 0.001


@pytest.mark.parametrize("floor", [FLOOR, SHEET])
def test_it_lands_on_a_target_that_is_on_the_floor(floor):
    assert math.dist(landing([BALL, floor], (8, 1, 0))[1], (8, 1, 0.2)) < 0.01


def test_it_meets_a_body_that_falls():
    coconut = Body("coconut", Sphere(0.3), position=(10, 0, 20))
    place = landing([BALL, coconut, FLOOR], "coconut")[1]
    assert math.dist(place, (10, 0, 20 - 9.81 * 1.5**2 / 2)) == pytest.approx(0.5, abs=0.01)


WALL = Body("wall", Box((0.2, 9, 20)), type="fixed", position=(4, 0, 0))


@pytest.mark.parametrize(
    "ball, target, frame, message",
    [
        (BALL, (8, 0, 1), 37, 'cannot be reached, since "wall" is in the way on frame 1[89]'),
        (replace(BALL, lock_position=(False, True, False)), (2, 3, 1), 37, "stays 3 m off"),
        (BALL, (1e5, 0, 1), 2, "cannot be reached on frame 2"),
        (BALL, (2, 0, 1), 1, "pick one from 2 to 250"),
        (BALL, (2, math.nan, 1), 9, "its target: is nan"),
        (BALL, "ball", 9, "its own target"),
        (replace(BALL, type="fixed"), (2, 0, 1), 9, "never dynamic"),
    ],
)
def test_a_throw_that_cannot_be_made(ball, target, frame, message):
    with pytest.raises(KilnError, match=f'Throw of "ball": .*{message}'):
        solve_throw(Model([ball, FLOOR, WALL]), "ball", target, frame, threads=1)


def test_slow_motion_leaves_it_less_time():
    throw = solve_throw(Model([BALL]), "ball", (6, 0, 0.2), 49, Timing(speed=0.5), threads=1)
    assert throw.velocity == pytest.approx((6, 0, 9.81 / 2), abs=1e-3)


def test_it_hits_a_body_whose_origin_is_on_the_floor():
    standing = Compound([Child(Box((1, 1, 1)), Pose((0, 0, 0.5)))])
    crate = Body("crate", standing, type="fixed", position=(6, 0, 0))
    place = landing([BALL, crate, FLOOR], "crate")[1]
    nearest = place.clip((5.5, -0.5, 0), (6.5, 0.5, 1))
    assert math.dist(place, nearest) == pytest.approx(0.2, abs=0.01)
