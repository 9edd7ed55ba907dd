"""Stacks, sleep, and starts inside things."""

import numpy as np
import pytest
from kiln.physics_core.engine import World
from kiln.physics_core.model import (
    Box,
    Capsule,
    Child,
    Compound,
    Cylinder,
    Hull,
    Mesh,
    Plane,
    Pose,
    Sphere,
    Track,
)

TETRAHEDRON = [(0.3, 0, -0.2), (-0.2, 0.3, -0.2), (-0.2, -0.3, -0.2), (0, 0, 0.4)]
LEGS = [Child(Box((0.1, 0.1, 0.4)), Pose((x, y, 0))) for x in (-0.4, 0.4) for y in (-0.3, 0.3)]
# Each has its lowest point 0.2 below its origin, when it is turned as given.
RESTING = {
    "sphere": (Sphere(0.2), 0),
    "capsule": (Capsule(0.2, 0.5), 90),
    "standing cylinder": (Cylinder(0.3, 0.4), 0),
    "lying cylinder": (Cylinder(0.2, 0.6), 90),
    "box": (Box((0.5, 0.6, 0.4)), 0),
    "hull": (Hull(TETRAHEDRON), 0),
    "mesh": (Mesh(TETRAHEDRON, [(0, 2, 1), (0, 1, 3), (1, 2, 3), (2, 0, 3)]), 0),
    "table": (Compound([*LEGS, Child(Box((1, 0.8, 0.05)), Pose((0, 0, 0.225)))]), 0),
}


def drift(clip):
    return np.linalg.norm(clip.positions - clip.positions[0], axis=-1)


@pytest.mark.parametrize(
    "ground", ["plane", "box", "cylinder", "coarse mesh", "fine mesh", "thick"]
)
@pytest.mark.parametrize("name", RESTING)
def test_every_shape_comes_to_rest_on_every_ground(lab, name, ground):
    shape, z = {
        "plane": (Plane(), 0),
        "box": (Box((5, 5, 1)), -0.5),
        "cylinder": (Cylinder(3, 1), -0.5),
        "coarse mesh": (lab.grid(1, 500), 0),
        "fine mesh": (lab.grid(30, 2), 0),
        "thick": (lab.grid(4, 2, thickness=0.2), -0.1),
    }[ground]
    lab.add(shape, (0, 0, z), type="fixed")
    shape, degrees = RESTING[name]
    lab.add(shape, (0, 0, 0.5), rotation=lab.turn(degrees, (1, 0, 0)))
    clip = lab.bake(1.5)
    assert clip.positions[-1, 0, 2] == pytest.approx(0.2, abs=5e-4)
    assert clip.positions[-1, 0, :2] == pytest.approx((0, 0), abs=5e-3)
    assert clip.positions[:, 0, 2].min() > 0.197


@pytest.mark.parametrize("sleep", [True, False])
def test_tiny_dice_stack_and_keep_still(lab, sleep):
    lab.floor()
    lab.stack(5, 0.005)
    clip = lab.bake(5, sleep=sleep)
    assert clip.positions[-1, -1, 2] == pytest.approx(0.0225, abs=0.25e-3)
    assert np.ptp(clip.positions[-24:], axis=0).max() < 0.01e-3


def test_far_from_the_origin_a_stack_stands_and_a_slow_box_slides(lab):
    lab.floor((10000, 10000))
    lab.stack(5, 0.5, (10000, 10000))
    lab.cube(0.5, (10005, 10000, 0.25), velocity=(0.01, 0, 0), friction=0)
    clip = lab.bake(10)
    assert drift(clip)[:, :5].max() < 2e-3
    assert drift(clip)[-1, 5] == pytest.approx(0.1, abs=2e-3)


@pytest.mark.parametrize(("count", "edge"), [(30, 0.5), (12, 0.005), (20, 3.0)])
def test_a_crooked_tower_stands(lab, count, edge):
    lab.floor()
    for i, shift in enumerate(np.random.default_rng(7).uniform(-0.01, 0.01, (count, 2))):
        lab.cube(edge, np.multiply((*shift, i + 0.5), edge))
    assert drift(lab.bake(3, sleep=False)).max() < 0.002 * edge


@pytest.mark.parametrize("edge", [0.005, 3.0])
def test_a_tower_that_leans_just_inside_its_balance_stands(lab, edge):
    lab.floor()
    for i in range(14):
        lab.cube(edge, np.multiply((0.96 * i / 14, 0, i + 0.5), edge))
    assert drift(lab.bake(3)).max() < 0.002 * edge


def test_a_tall_wall_does_not_buckle_in_draft(lab):
    lab.floor()
    for x in range(4):
        lab.stack(50, 0.2, (x * 0.201, 0))
    clip = lab.bake(3, quality="draft", sleep=False)
    assert abs(clip.positions - clip.positions[0])[..., :2].max() < 0.005 * 0.2
    assert drift(clip)[-24:].max() < 0.02 * 0.2


@pytest.mark.parametrize(("ratio", "edge"), [(1000, 0.5), (3000, 0.1), (1000, 3.0)])
@pytest.mark.parametrize(("quality", "share"), [("normal", 0.002), ("exact", 0.0004)])
def test_light_boxes_carry_a_heavy_one(lab, ratio, edge, quality, share):
    lab.floor()
    for i, mass in enumerate((1, 1, ratio)):
        lab.cube(edge, (0, 0, (i + 0.5) * edge), mass=mass)
    assert drift(lab.bake(2, quality=quality))[-24:].max() < share * edge


@pytest.mark.parametrize(("overhang", "falls"), [(0.49, False), (0.51, True)])
def test_a_box_tips_off_a_ledge_only_past_its_center(lab, overhang, falls):
    lab.cube(2, (-1, 0, -1), type="fixed")
    lab.cube(1, (overhang - 0.5, 0, 0.5))
    assert (lab.bake(4).positions[-1, 0, 2] < 0) == falls


def test_a_start_inside_the_floor_eases_out(lab):
    lab.floor()
    lab.cube(1, (0, 0, 0.3))
    clip = lab.bake(3)
    assert clip.positions[-1, 0] == pytest.approx((0, 0, 0.5), abs=5e-3)
    assert clip.positions[:, 0, 2].max() < 0.51
    assert not clip.warnings


@pytest.mark.parametrize("seed", range(4))
def test_bodies_that_start_wedged_through_a_sheet_are_not_thrown(lab, seed):
    rng = np.random.default_rng(seed)
    lab.add(lab.grid(2, 0.8, lambda x, y: 0.3 * abs(x), two_sided=True, thickness=0.01), mass=10)
    for _ in range(4):
        lab.cube(0.6, rng.normal(0, 0.05, 3), rotation=rng.normal(size=4), mass=74)
    clip = lab.bake(0.5, gravity=(0, 0, 0))
    assert np.linalg.norm(clip.velocities, axis=2).max() < 3.4  # as from a fall of their own size


def test_cubes_that_exactly_touch_stay_put(lab):
    for cell in np.ndindex(3, 3, 3):
        lab.cube(0.2, np.multiply(cell, 0.2))
    assert drift(lab.bake(2, gravity=(0, 0, 0))).max() < 1e-3


def test_bodies_that_start_in_one_place_part_gently(lab):
    for shape in Sphere(0.3), Sphere(0.3), Box((0.5,) * 3), Cylinder(0.2, 0.6):
        lab.add(shape)
    clip = lab.bake(3, gravity=(0, 0, 0))
    assert np.linalg.norm(clip.velocities, axis=-1).max() < 1
    assert np.linalg.norm(clip.positions[-1, 0] - clip.positions[-1, 1]) > 0.599


def test_a_heap_falls_asleep(lab):
    lab.floor()
    lab.heap(60)
    world = World(lab.model(10))
    for _ in range(240):
        world.step()
    assert world.asleep[1:].all()


def test_a_sleeper_falls_when_its_shelf_is_taken_away(lab):
    lab.floor()
    jump = Track([3, 3 + 1 / 24], [(0, 0, 1.95), (5, 0, 1.95)])
    lab.add(Box((1, 1, 0.1)), jump, type="animated", friction=0)
    lab.cube(0.5, (0, 0, 2.25))
    z = lab.bake(5).positions[:, 0, 2]
    assert z[72] == pytest.approx(2.25, abs=1e-3)
    assert z[74] < z[72] - 9.81 / 2 / 24**2
    assert z[-1] == pytest.approx(0.25, abs=5e-3)


def test_a_body_that_starts_asleep_waits_to_be_hit(lab):
    lab.add(Sphere(0.5), start_asleep=True)
    lab.add(Sphere(0.5), (-3, 0, 0), velocity=(2, 0, 0), gravity_scale=0)
    lab.add(Sphere(0.5), (-3, 1.2, 0), velocity=(6, 0, 0), gravity_scale=0)  # this one misses
    clip = lab.bake(1.5)
    assert not clip.positions[:24, 0].any()
    assert clip.positions[-1, 0, 2] < -1
    assert clip.velocities[-1, :2, 0].sum() == pytest.approx(2)


def test_a_body_at_its_turning_point_goes_on(lab):
    lab.add(Sphere(0.5), velocity=(0, 0, 0.002))
    clip = lab.bake(8, gravity=(0, 0, -0.001))
    assert clip.positions[-1, 0, 2] == pytest.approx(0.016 - 0.032)


@pytest.mark.parametrize("tolerance", [None, 1e-5, 1e-6])
@pytest.mark.parametrize("count, offset", [(5, 0.1), (8, 0.04), (10, 0.005)])
def test_cubes_that_land_on_each_other_stay_down(lab, count, offset, tolerance):
    lab.floor()
    for i in range(count):
        lab.cube(1, (offset * i, 0, 1 + 1.5 * i))
    heights = lab.bake(1.75, tolerance=tolerance).positions[:, -1, 2]
    fall = 0.5 * count
    assert (heights - np.minimum.accumulate(heights)).max() < 0.01 * fall
