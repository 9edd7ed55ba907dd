"""Friction and restitution."""

import numpy as np
import pytest
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import (
    Box,
    Capsule,
    Child,
    Compound,
    Cylinder,
    Material,
    Mesh,
    Plane,
    Sphere,
)

G = 9.81


def slope(lab, degrees, shape, height, **fields):
    """Puts a shape on a slope that falls along X, and returns the slope's axes."""
    tilt = lab.turn(degrees, (0, 1, 0))
    lab.add(
        Box((100, 100, 2)),
        quaternions.rotate(tilt, (0, 0, -1)),
        rotation=tilt,
        type="fixed",
        friction=9,
    )
    turn = quaternions.multiply(tilt, fields.pop("rotation", (1, 0, 0, 0)))
    lab.add(shape, quaternions.rotate(tilt, (0, 0, height)), rotation=turn, **fields)
    return quaternions.to_matrix(tilt)


@pytest.mark.parametrize("heading", [0, 30, 45])
def test_a_sliding_box_stops_where_it_should(lab, heading):
    direction = quaternions.rotate(lab.turn(heading, (0, 0, 1)), (1, 0, 0))
    lab.floor()
    lab.add(Box((0.5, 0.5, 0.1)), (0, 0, 0.05), velocity=3 * direction, friction=0.5)
    end = lab.bake(1).positions[-1, 0]
    assert end[:2] == pytest.approx(direction[:2] * 9 / G, abs=3e-3)


@pytest.mark.parametrize(
    ("rule", "friction"), [("average", 0.5), ("minimum", 0.2), ("multiply", 0.16), ("maximum", 0.8)]
)
def test_the_later_combine_rule_wins(lab, rule, friction):
    lab.add(Plane(), type="fixed", material=Material(friction=0.8))
    material = Material(friction=0.2, friction_combine=rule)
    lab.add(Box((1, 1, 0.1)), (0, 0, 0.05), velocity=(2, 0, 0), material=material)
    assert lab.bake(2).positions[-1, 0, 0] == pytest.approx(2 / (friction * G), rel=5e-3)


@pytest.mark.parametrize(("degrees", "slides"), [(30, False), (32, True)])
def test_static_friction_holds_to_its_angle_and_then_sliding_friction_acts(lab, degrees, slides):
    material = Material(friction=0.3, static_friction=0.6, friction_combine="minimum")  # 31°
    axes = slope(lab, degrees, Box((0.5, 0.5, 0.1)), 0.05, material=material)
    speeds = lab.bake(2, sleep=False).velocities[:, 0] @ axes[:, 0]
    angle = np.radians(degrees)
    gain = G * (np.sin(angle) - 0.3 * np.cos(angle)) if slides else 0
    assert speeds[48] - speeds[24] == pytest.approx(gain, abs=1e-3)
    assert (speeds[48] > 1e-5) == slides


@pytest.mark.parametrize(
    ("shape", "share"),
    [(Cylinder(0.3, 0.2), 2 / 3), (Sphere(0.3), 5 / 7), (Capsule(0.3, 0.4), 1 / 1.45)],
)
def test_round_shapes_roll_smoothly(lab, shape, share):
    axes = slope(lab, 10, shape, 0.3, rotation=lab.turn(90, (1, 0, 0)), friction=0.8)
    along, _, height = (lab.bake(2).positions[:, 0] @ axes).T
    assert along[-1] == pytest.approx(share * G * np.sin(np.radians(10)) * 2, rel=2e-3)
    assert height == pytest.approx(0.3, abs=1e-4)


def test_rolling_friction_stops_a_ball(lab):
    lab.floor()
    material = Material(friction=1, rolling_friction=0.1)
    lab.add(Sphere(0.2), (0, 0, 0.2), velocity=(1, 0, 0), spin=(0, 5, 0), material=material)
    assert lab.bake(3).positions[-1, 0, 0] == pytest.approx(1 / (2 * 5 / 7 * 0.1 * G), rel=0.01)


@pytest.mark.parametrize("shape", [Sphere(0.1), Box((0.3, 0.3, 0.2)), Cylinder(0.2, 0.2)])
@pytest.mark.parametrize(("height", "restitution"), [(2, 0.8), (0.5, 0.5), (7, 1.0)])
def test_a_bounce_comes_back_to_e_squared(lab, shape, height, restitution):
    lab.floor()
    lab.add(shape, (0, 0, height + 0.1), restitution=restitution)
    fall = (2 * height / G) ** 0.5
    clip = lab.bake(fall * (1 + restitution), frame_rate=30)
    peak = clip.positions[-1, 0, 2] - 0.1 + clip.velocities[-1, 0, 2] ** 2 / (2 * G)
    assert peak == pytest.approx(
        height * restitution**2, rel=3e-3 if shape == Sphere(0.1) else 0.01
    )


@pytest.mark.parametrize("restitution", [0.0, 0.5, 1.0])
def test_unequal_balls_collide_as_mechanics_says(lab, restitution):
    lab.add(Sphere(0.2), (-1, 0, 0), velocity=(4, 0, 0), mass=1, restitution=restitution)
    lab.add(Sphere(0.3), mass=3)
    speeds = lab.bake(1, gravity=(0, 0, 0)).velocities[-1, :, 0]
    assert speeds == pytest.approx((1 - 3 * restitution, 1 + restitution), abs=1e-6)


@pytest.mark.parametrize("quality", ["draft", "normal"])
def test_a_cube_that_lands_flat_stays_where_it_lands(lab, quality):
    lab.add(Plane(), type="fixed")
    lab.cube(1, (0, 0, 3))
    after = lab.bake(2, quality=quality).positions[18:, 0]
    assert abs(after - (0, 0, 0.5)).max() < (1e-3 if quality == "normal" else 1e-2)


@pytest.mark.parametrize("mass", [1, 10, 300])
def test_nothing_bounces_off_a_stack_without_restitution(lab, mass):
    lab.floor()
    lab.stack(3, 0.5, mass=1)
    lab.cube(0.5, (0, 0, 3.75), mass=mass)
    assert lab.bake(2).positions[16:, -1, 2] == pytest.approx(1.75, abs=0.02)


def test_a_bouncy_heap_gains_no_energy(lab):
    lab.floor(restitution=0.8)
    for i in range(20):
        lab.add(
            Sphere(0.2),
            (0.01 * (i % 3), 0.02 * (i % 2), 0.3 + 0.45 * i),
            mass=1 + i % 4,
            restitution=0.8,
        )
    clip = lab.bake(3)
    each = (
        G * clip.positions[..., 2]
        + (clip.velocities**2).sum(-1) / 2
        + 0.2 * 0.04 * (clip.spins**2).sum(-1)
    )
    energy = each @ (1 + np.arange(20) % 4)
    assert np.diff(energy).max() < 2e-3 * energy[0]


def test_faces_and_children_have_their_own_materials(lab):
    ice, rubber = (Material(friction=f, friction_combine="multiply") for f in (0.0, 0.5))
    grid = lab.grid(2, 10)
    on_the_right = grid.vertices[grid.triangles].mean(axis=1)[:, 0] > 0
    floor = Mesh(grid.vertices, grid.triangles, (rubber,), np.where(on_the_right, 0, -1))
    lab.add(floor, type="fixed", material=ice)
    puck = Compound([Child(Box((0.02, 0.02, 0.004)), material=Material(friction=1))])
    lab.add(puck, (-2, 3, 0.002), velocity=(3, 0, 0), material=ice)
    assert lab.bake(2).positions[-1, 0, 0] == pytest.approx(9 / G, abs=0.03)


def test_layers_and_masks_must_both_agree(lab):
    lab.floor(layers=("level",), mask=("props", "débris"))
    lab.cube(1, (0, 0, 0.5), layers=("débris",))
    lab.cube(1, (3, 0, 0.5), layers=("ghosts",))
    lab.cube(1, (6, 0, 0.5), layers=("props",), mask=("props",))
    assert list(lab.bake(1).positions[-1, :, 2] > 0) == [True, False, False]


@pytest.mark.parametrize("degrees", [20, 25, 30])
def test_friction_is_not_lost_to_rounding_on_a_long_slide(lab, degrees):
    tilt, angle = lab.turn(degrees, (0, 1, 0)), np.radians(degrees)
    lab.add(Box((60, 4, 2)), rotation=tilt, type="fixed", friction=1)
    lab.cube(0.5, quaternions.rotate(tilt, (-15, 0, 1.25)), rotation=tilt, friction=0.1)
    clip = lab.bake(3, quality="exact")
    way = G * (np.sin(angle) - 0.1 * np.cos(angle)) * 3**2 / 2
    assert np.linalg.norm(clip.positions[-1] - clip.positions[0]) == pytest.approx(way, abs=5e-5)
