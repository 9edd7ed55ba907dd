"""Seams, tunneling and near misses."""

import numpy as np
import pytest
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import Box, Capsule, Cylinder, Sphere

G = 9.81
RIDERS = [
    (Sphere(0.1), 0.1),
    (Capsule(0.1, 0.2), 0.2),
    (Box((0.2,) * 3), 0.1),
    (Cylinder(0.1, 0.2), 0.1),
]


@pytest.mark.parametrize("speed", [0.7, 5, 40])
@pytest.mark.parametrize(("shape", "height"), RIDERS)
@pytest.mark.parametrize("tile", ["box", "mesh"])
def test_nothing_catches_on_a_seam_between_two_objects(lab, tile, shape, height, speed):
    for x in -10, 10:
        surface, z = (Box((20, 2, 2)), -1) if tile == "box" else (lab.grid(3, 10), 0)
        lab.add(surface, (x, 0, z), type="fixed")
    lab.add(shape, (-0.1 - speed * 0.051, 0, height), velocity=(speed, 0, 0), friction=0)
    clip = lab.bake(min(0.4, 12 / speed), frame_rate=24)
    assert clip.positions[:, 0, 2] == pytest.approx(height, abs=1e-3)
    assert clip.velocities[-1, 0] == pytest.approx((speed, 0, 0), abs=5e-3 * speed)


@pytest.mark.parametrize("cells", [7, 150])
@pytest.mark.parametrize("rolls", [False, True])
def test_a_triangulated_slope_is_as_smooth_as_a_plane(lab, rolls, cells):
    tilt, angle = lab.turn(20, (0, 1, 0)), np.radians(20)
    lab.add(lab.grid(cells, 8), rotation=tilt, type="fixed", friction=1)
    start = quaternions.rotate(tilt, (-6, 0.07, 0.2))
    lab.add(
        Sphere(0.2) if rolls else Box((0.4,) * 3),
        start,
        rotation=tilt,
        friction=1 if rolls else 0.1,
    )
    gain = G * (5 / 7 * np.sin(angle) if rolls else np.sin(angle) - 0.1 * np.cos(angle))
    expected = start + quaternions.rotate(tilt, (gain * 9 / 2, 0, 0))
    assert lab.bake(3).positions[-1, 0] == pytest.approx(expected, abs=1.6e-3)


@pytest.mark.parametrize("quality", ["draft", "normal"])
@pytest.mark.parametrize("speed", [30, 1000])
def test_bullets_do_not_pass_a_sheet(lab, speed, quality):
    lab.add(lab.grid(5, 1000), type="fixed")
    rng = np.random.default_rng(3)
    shapes = Sphere(0.01), Box((0.02, 0.01, 0.03)), Capsule(0.005, 0.03), Cylinder(0.01, 0.005)
    for i in range(16):
        velocity = np.multiply((*rng.uniform(-0.3, 0.3, 2), -1), speed)
        motion = {
            "velocity": velocity,
            "spin": rng.normal(size=3) * 30,
            "rotation": rng.normal(size=4),
        }
        lab.add(shapes[i % 4], (50 * i - 400, 3, rng.uniform(1, 2)), **motion)
    assert lab.bake(0.25, quality=quality).positions[:, :, 2].min() > 0


def test_two_bullets_meet(lab):
    for side in -1, 1:
        lab.add(Sphere(0.01), (side * 3.1, 0, 0), velocity=(-side * 400, 0, 0))
    assert lab.bake(0.1, gravity=(0, 0, 0)).positions[-1, :, 0] == pytest.approx(
        (-0.01, 0.01), abs=1e-4
    )


def test_what_a_bullet_hits_does_not_pass_a_wall_behind_it(lab):
    lab.add(lab.grid(1, 5), type="fixed")
    lab.add(Sphere(0.02), (0, 0, 0.5), mass=0.01)
    lab.add(
        Sphere(0.02), (0, 0, 1), mass=1, velocity=(0, 0, -200), restitution=1, mask=("Default",)
    )
    assert lab.bake(0.1, gravity=(0, 0, 0)).positions[:, :, 2].min() > 0


@pytest.mark.parametrize("shape", [Sphere(0.1), Box((0.2,) * 3)])
def test_a_near_miss_is_a_miss(lab, shape):
    lab.cube(1, (0, 0, 0), type="fixed")
    lab.add(shape, (-7.3, 0.602, 0), velocity=(150, 0, 0))
    assert lab.bake(0.2, gravity=(0, 0, 0)).velocities[-1, 0] == pytest.approx(
        (150, 0, 0), abs=1e-6
    )


def test_a_spinning_blade_hits_what_it_would_sweep_past_within_a_frame(lab):
    lab.add(Box((2, 0.02, 0.1)), spin=(0, 0, 150), mass=1000)
    lab.add(Sphere(0.02), (0, 0.9, 0), mass=0.01, friction=0)
    clip = lab.bake(1 / 24, gravity=(0, 0, 0))
    assert np.linalg.norm(clip.velocities[-1, 1]) > 0.99 * 0.9 * 150


def test_a_one_sided_mesh_stops_bodies_only_from_the_front(lab):
    lab.add(lab.grid(2, 5, two_sided=False), type="fixed")
    lab.add(Sphere(0.1), (1, 2, -1), velocity=(0, 0, 6))
    z = lab.bake(2).positions[:, 0, 2]
    assert z.max() == pytest.approx(36 / (2 * G) - 1, abs=0.02)
    assert z[-1] == pytest.approx(0.1, abs=1e-3)


def test_bodies_settle_on_rough_ground_without_sinking_in(lab):
    def height(x, y):
        return 0.15 * np.sin(2 * x) * np.cos(3 * y) + 0.04 * (x * x + y * y)

    lab.add(lab.grid(60, 6, height), (0, 0, -1), type="fixed")
    lab.heap(30, at=(-1, -1))
    clip = lab.bake(5)
    rocks = np.array([body.shape.points for body in lab.bodies[1:]])
    corners = clip.positions[:, :, None] + quaternions.rotate(clip.rotations[:, :, None], rocks)
    x, y, z = corners.T
    assert (z + 1 - height(x, y)).min() > -0.012  # the mesh is up to a centimeter off the formula
    assert np.median(np.linalg.norm(clip.velocities[-1], axis=1)) < 1e-3
    assert not clip.warnings
