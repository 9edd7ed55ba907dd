"""Keyed poses, types and meshes."""

import numpy as np
import pytest
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import Box, Mesh, Sphere, Track

G = 9.81


def test_a_released_body_keeps_its_momentum(lab):
    lab.cube(
        1,
        Track([0, 1], [(0, 0, 0), (6, 0, 4)]),
        rotation=Track([0, 1], [lab.turn(0, (0, 0, 1)), lab.turn(np.degrees(3), (0, 0, 1))]),
        type=Track([0, 0.5], ["animated", "dynamic"]),
    )
    clip = lab.bake(1)
    assert clip.positions[24, 0] - clip.positions[12, 0] == pytest.approx(
        (3, 0, 2 - G / 8), abs=1e-6
    )
    assert quaternions.to_rotation_vector(clip.rotations[24, 0]) == pytest.approx(
        (0, 0, 3), abs=1e-6
    )
    assert list(clip.simulated[11:13, 0]) == [False, True]


def test_a_body_is_frozen_let_go_and_taken_back_by_its_keys(lab):
    types = Track([0, 0.5, 1, 1.5], ["dynamic", "fixed", "dynamic", "animated"])
    lab.add(Sphere(0.1), Track([0, 2], [(0, 0, 0), (0, 8, 0)]), type=types, velocity=(1, 0, 0))
    at = lab.bake(2).positions[:, 0]
    assert at[24] == pytest.approx((0.5, 0, -G / 8))
    assert at[35] == pytest.approx((0.5, 0, -G / 8 - G / 2 * (11 / 24) ** 2))
    assert at[36] == pytest.approx((0, 6, 0))
    assert at[48] == pytest.approx((0, 8, 0))


def test_a_stack_falls_when_the_fixed_body_under_it_turns_dynamic(lab):
    lab.cube(1, (0, 0, 0), type=Track([0, 2], ["fixed", "dynamic"]))
    lab.cube(1, (0, 0, 1))
    lab.cube(1, (0, 0, 2))
    assert lab.bake(3).positions[-1, :, 2] == pytest.approx(np.arange(3) - G / 2, abs=0.01)


def test_an_animated_paddle_gives_a_ball_its_speed_and_the_bounce(lab):
    lab.add(Box((0.05, 1, 1)), Track([0, 1], [(-3, 0, 0), (17, 0, 0)]), type="animated")
    lab.add(Sphere(0.05), restitution=0.5)
    assert lab.bake(0.5, gravity=(0, 0, 0)).velocities[-1, 0] == pytest.approx((30, 0, 0), abs=1e-3)


def test_a_turntable_carries_a_box_round(lab):
    times = np.linspace(0, 4, 97)
    turns = Track(times, [lab.turn(90 * max(t - 1, 0) ** 2 / 9, (0, 0, 1)) for t in times])
    lab.add(Box((4, 4, 0.2)), (0, 0, -0.1), rotation=turns, type="animated")
    lab.cube(0.3, (1, 0, 0.15))
    assert lab.bake(4).positions[-1, 0] == pytest.approx((0, 1, 0.15), abs=3e-3)


def test_a_deforming_mesh_lifts_and_carries_what_lies_on_it(lab):
    grid, times = lab.grid(4, 2), np.linspace(0, 3, 73)
    shifts = [np.multiply((1, 0, 2), max(t - 1, 0) ** 2 / 4) for t in times]
    lab.add(
        Mesh(Track(times, [grid.vertices + s for s in shifts]), grid.triangles), type="animated"
    )
    lab.cube(0.4, (0.1, 0.3, 0.2))
    assert lab.bake(3).positions[-1, 0] == pytest.approx((1.1, 0.3, 2.2), abs=3e-3)


def test_a_bulging_mesh_throws_a_ball(lab):
    grid = lab.grid(8, 2)
    bulged = grid.vertices + (0, 0, 1) * (abs(grid.vertices).max(axis=1, keepdims=True) < 1.1)
    lab.add(Mesh(Track([1, 1.25], [grid.vertices, bulged]), grid.triangles), type="animated")
    lab.add(Sphere(0.1), (0.1, 0.2, 0.1))
    assert lab.bake(2).positions[:, 0, 2].max() == pytest.approx(1.1 + 16 / (2 * G), abs=0.02)
