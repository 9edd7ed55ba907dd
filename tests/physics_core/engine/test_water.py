"""Water against hydrostatics and linear wave theory."""

import subprocess
import sys
from dataclasses import replace
from math import pi, sqrt, tanh

import numpy as np
import pytest
from kiln.physics_core.clips import Timing, bake
from kiln.physics_core.engine import World
from kiln.physics_core.errors import KilnError
from kiln.physics_core.formats import kiln_json
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.geometry.solids import moments, to_manifold, volume
from kiln.physics_core.model import (
    Body,
    Box,
    Capsule,
    Child,
    Compound,
    Cylinder,
    Hull,
    Material,
    Model,
    Pose,
    Sphere,
    Track,
    Water,
)
from kiln.physics_core.model.mass import mass_properties
from manifold3d import Manifold
from scipy.optimize import brentq

G = 9.81
SHIP = Body("ship", Box((1, 1, 1)), type="fixed", position=(0, 0, 1e3))  # a Model needs a body


def body(shape, density=600, at=(0, 0, 0), id="body", **more):
    return Body(id, shape, position=at, material=Material(density=density), **more)


def scene(*bodies, seconds=5, rate=24, side=10, **water):
    water = {"size": (side, side), "resolution": 36} | water
    forces = (Water("water", **water),)
    return Model(bodies, forces=forces, frame_rate=rate, frame_end=1 + round(seconds * rate))


def run(*bodies, **options):
    return bake(scene(*bodies, **options), threads=1)


def uprightness(clip):
    return quaternions.rotate(clip.rotations[:, 0], (0, 0, 1))[:, 2]


def period(values, rate, count=4):
    """From the times of the first few turning points."""
    slopes = np.diff(values)
    turns = np.flatnonzero(slopes[1:] * slopes[:-1] < 0)[:count]
    times = turns + slopes[turns] / (slopes[turns] - slopes[turns + 1])
    return 2 * (times[-1] - times[0]) / (count - 1) / rate


@pytest.mark.parametrize(("size", "density"), [(1, 600), (0.03, 600), (5, 600), (1, 150)])
def test_a_flat_box_floats_as_deep_as_its_density_says(size, density):
    box = body(Box(np.array((2, 1.5, 0.4)) * size), density, (0, 0, 0.3 * size))
    rate = 24 / sqrt(max(size, 1))
    clip = run(box, seconds=8 * sqrt(size), rate=rate, side=10 * size, depth=3 * size)
    under = 0.5 - clip.positions[-1, 0, 2] / (0.4 * size)
    assert under == pytest.approx(density / 1000, abs=0.005)
    assert uprightness(clip)[-1] > 0.9999


def test_a_ball_sinks_to_the_cap_that_weighs_as_much():
    cap = brentq(lambda h: h * h * (1.5 - h) / 3 - 4 / 3 * 0.125 * 300 / 1260, 0, 1)
    clip = run(body(Sphere(0.5), 300), seconds=8, density=1260, ripples=0)
    assert 0.5 - clip.positions[-1, 0, 2] == pytest.approx(cap, abs=0.002)


@pytest.mark.parametrize("seed", range(6))
def test_the_lift_is_the_submerged_volume_through_its_center(seed):
    random = np.random.default_rng(seed)
    parts = [Hull(random.normal(size=(12, 3)) + random.normal(size=3)) for _ in range(1 + seed % 3)]
    turn = quaternions.from_rotation_vector(random.normal(size=3))
    floater = body(Compound(tuple(map(Child, parts))), 900, rotation=turn)
    solid = None
    for part in parts:
        hull = Manifold.hull_points(quaternions.rotate(turn, part.points))
        solid = hull if solid is None else solid + hull
    wet = solid.trim_by_plane((0, 0, -1), 0).to_mesh64()
    sums = moments(np.array(wet.vert_properties), np.array(wet.tri_verts, int))

    world = World(scene(floater, rate=1e4, side=30, drag=0, ripples=0), threads=1)
    world.step()
    own, axes = mass_properties(floater), quaternions.to_matrix(turn)
    lift = np.array((0, 0, 1000 * G * sums[3, 3]))
    torque = np.cross(sums[3, :3] / sums[3, 3] - axes @ own.center, lift)
    assert own.mass * (world.velocities[0] * 1e4 + (0, 0, G)) == pytest.approx(
        lift, abs=1e-5 * lift[2]
    )
    momentum = axes @ own.inertia @ axes.T @ world.spins[0]
    assert momentum * 1e4 == pytest.approx(torque, abs=2e-3 * lift[2])


@pytest.mark.parametrize("size", [0.1, 1])
def test_a_tall_thin_box_falls_over_from_dead_upright(size):
    post = body(Box(np.array((0.3, 0.3, 2)) * size), at=(0, 0, -0.2 * size))
    assert abs(uprightness(run(post, seconds=8 * sqrt(size), side=10 * size))[-1]) < 0.1


def test_ballast_keeps_it_up():
    spar = body(Box((0.3, 0.3, 2)), center_of_mass=(0, 0, -0.6), rotation=(0.99, 0.1, 0, 0))
    assert uprightness(run(spar, seconds=8))[-24:].min() > 0.995


@pytest.mark.parametrize("water", [{}, {"drag": 0}, {"drag": 0, "ripples": 0}])
@pytest.mark.parametrize(("radius", "height"), [(0.25, 2), (0.5, 0.5), (0.02, 0.03), (1, 2)])
def test_a_cylinder_bobs_at_its_period(radius, height, water):
    draft = 0.6 * height
    theory = 2 * pi * sqrt(draft / G)
    can = body(Cylinder(radius, height), center_of_mass=(0, 0, -0.3 * height))
    side = 20 * max(radius, draft / 2)
    clip = run(can, seconds=2.3 * theory, rate=20 / theory, side=side, **water)
    slack = 0.04 if radius > draft and not water else 0.02  # the theory knows no drag
    assert period(clip.positions[:, 0, 2], clip.frame_rate) == pytest.approx(theory, rel=slack)


def test_without_drag_or_ripples_it_bobs_for_ever():
    heights = run(body(Box((2, 2, 1))), seconds=10, drag=0, ripples=0).positions[:, 0, 2]
    assert np.ptp(heights[-48:]) == pytest.approx(0.2, rel=0.01)


@pytest.mark.parametrize(
    ("shape", "area"), [(Sphere(0.1), pi * 0.01), (Box((0.3, 0.3, 0.1)), 0.09)]
)
def test_a_stone_sinks_at_its_terminal_speed(shape, area):
    stone = body(shape, 2500, (0, 0, -1), lock_rotation=(True,) * 3)
    weight = mass_properties(stone).mass * G * (1 - 1000 / 2500)
    speed = -run(stone, seconds=2, drag=0.8, ripples=0).velocities[-1, 0, 2]
    assert speed == pytest.approx(sqrt(weight / (500 * 0.8 * area)), rel=0.01)


def test_a_current_carries_a_body_up_to_its_speed():
    cube = body(Box((1, 1, 1)), 1000, (0, 0, -3))
    turn = quaternions.from_rotation_vector((0, 0, pi / 2))
    clip = run(cube, seconds=3, side=30, current=(2, 0, 0), rotation=turn, ripples=0)
    assert clip.velocities[-1, 0] == pytest.approx((0, 2 - 2 / (1 + 2 * 3 / 2), 0), abs=0.01)


@pytest.mark.parametrize(
    ("shape", "density", "quality"),
    [
        (Box((1, 1, 0.01)), 20, "normal"),
        (Box((1, 1, 0.01)), 20, "draft"),
        (Sphere(0.2), 3, "draft"),
        (Capsule(0.005, 0.2), 300, "draft"),
    ],
)
def test_very_light_bodies_come_to_rest(shape, density, quality):
    light = body(shape, density, (0, 0, 0.8), rotation=(0.8, 0.5, 0.3, 0.1))
    clip = bake(replace(scene(light, seconds=4, resolution=24), quality=quality), threads=1)
    assert clip.positions[:, 0, 2].max() <= 0.8
    assert abs(clip.velocities[-12:, 0, 2]).max() < 0.01


def test_a_beach_ball_rises_at_its_terminal_speed_and_does_not_soar():
    clip = run(body(Sphere(0.2), 3, (0, 0, -1.5)), seconds=1.2, ripples=0)
    assert clip.velocities[1:12, 0, 2] == pytest.approx(sqrt(8 / 3 * G * 0.2 * 0.997), rel=0.02)
    assert 0.1 < clip.positions[:, 0, 2].max() < 0.8


def test_a_raft_carries_its_load():
    raft = body(Box((2, 2, 0.4)), 20)
    crate = body(Box((0.5, 0.5, 0.5)), 4000, (0, 0, 0.45), "crate")
    draft = 0.2 - run(raft, crate, seconds=6).positions[-1, 0, 2]
    assert draft == pytest.approx((32 + 500) / 4000, abs=0.002)


def test_an_open_steel_tub_floats_only_if_it_is_watertight():
    walls = [((1, 1, 0.002), (0, 0, 0))]
    walls += [((0.002, 1, 0.4), (x, 0, 0.2)) for x in (-0.5, 0.5)]
    walls += [((1, 0.002, 0.4), (0, y, 0.2)) for y in (-0.5, 0.5)]
    tub = body(Compound(tuple(Child(Box(size), Pose(at)) for size, at in walls)), mass=100)
    assert run(tub, seconds=2).positions[-1, 0, 2] < -0.5
    floating = run(replace(tub, watertight=True), seconds=5).positions[-1, 0, 2]
    assert floating == pytest.approx(-0.1, abs=0.003)


RING = np.array([(-4, -4), (4, -4), (4, 0), (0, 0), (0, 4), (-4, 4)], float)
ELL = np.hstack([RING, np.roll(RING, -1, axis=0)])


def test_only_what_is_in_it_floats():
    places = (-2, 2, 0), (2, 2, 0), (7, 0, 0), (-2, -2, -4), (2, -2, 0)
    cubes = [body(Box((0.5, 0.5, 0.2)), at=at, id=str(at)) for at in places]
    cubes[-1] = replace(cubes[-1], layers=("Dry",))
    clip = run(*cubes, seconds=1, shore=ELL, depth=2, mask=("Default",))
    assert clip.velocities[-1, 1:] == pytest.approx(np.tile((0, 0, -G), (4, 1)), abs=1e-6)
    assert abs(clip.positions[-1, 0, 2]) < 0.1


@pytest.mark.parametrize(("shore", "area"), [(None, 100), (ELL, 48)])
def test_its_mesh_is_closed_and_holds_its_volume(shore, area):
    (mesh,) = run(SHIP, seconds=0, shore=shore, depth=2).deformations
    vertices = mesh.positions[0].astype(float)
    assert not to_manifold(vertices, mesh.faces).is_empty()
    assert volume(vertices, mesh.faces) == pytest.approx(2 * area, rel=0.003)


def test_a_rising_level_lifts_what_floats():
    flood = Track(np.array([0.0, 3]), ((0, 0, 0), (0, 0, 1)))
    clip = run(body(Box((1, 1, 0.2)), 500), seconds=6, position=flood)
    assert clip.positions[-1, 0, 2] == pytest.approx(1, abs=0.003)
    assert clip.deformations[0].positions[-1, :, 2].mean() == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(("depth", "current"), [(None, 0), (0.4, 0), (None, 0.7)])
def test_a_regular_wave_has_its_height_and_speed(depth, current):
    waves = {"wave_height": 0.1, "wave_length": 4, "irregularity": 0, "resolution": 96}
    (mesh,) = run(SHIP, seconds=2, depth=depth, current=(current, 0, 0), **waves).deformations
    x, heights, k = mesh.positions[0, 960:8000, 0], mesh.positions[:, 960:8000, 2], pi / 2
    rate = sqrt(G * k * tanh(k * (depth or 1e9))) + k * current
    theory = 0.05 * np.cos(k * x - rate * np.arange(49)[:, None] / 24)
    assert abs(heights - theory).max() < 3e-4


def test_irregular_waves_keep_the_energy_and_a_cork_rides_what_is_shown():
    cork = body(Box((0.15, 0.15, 0.04)), 500)
    clip = run(cork, seconds=6, side=20, wave_height=0.12, wave_length=5, resolution=96)
    surface = clip.deformations[0].positions
    assert surface[..., 2].std() == pytest.approx(0.12 / sqrt(8), rel=0.1)
    under = np.linalg.norm(surface[..., :2] - clip.positions[:, :, :2], axis=-1).argmin(axis=1)
    heights = surface[np.arange(len(surface)), under, 2]
    assert (clip.positions[48:, 0, 2] - heights[48:]).std() < 0.25 * heights.std()


def paddle(rate, seconds):
    times = np.arange(seconds * 48 + 1) / 48
    places = np.outer(0.05 * np.sin(rate * times), (0, 0, 1))
    return Body(
        "paddle", Sphere(0.3), type="animated", position=Track(times, tuple(places.tolist()))
    )


def test_ripples_have_the_length_that_their_frequency_gives():
    rate, options = 2 * pi, {"side": 16, "resolution": 129, "reflects": False}
    (mesh,) = run(paddle(rate, 10), seconds=10, **options).deformations
    ray = mesh.positions[-24:].reshape(24, 129, 129, 3)[:, 76:96, 64]
    phases = np.unwrap(np.angle(np.exp(1j * rate * np.arange(24) / 24) @ ray[..., 2]))
    assert np.polyfit(ray[0, :, 0], phases, 1)[0] == pytest.approx(rate**2 / G, rel=0.03)


def test_one_body_feels_the_ripples_of_another():
    cork = body(Box((0.2, 0.2, 0.04)), 500, (2, 0, 0))
    clip = run(cork, paddle(5, 6), seconds=6, resolution=81)
    shown = clip.deformations[0].positions.reshape(-1, 81, 81, 3)[-48:, 56, 40, 2]
    assert np.ptp(shown) > 1e-3
    assert np.ptp(clip.positions[-48:, 0, 2]) == pytest.approx(np.ptp(shown), rel=0.2)
    assert np.ptp(run(cork, paddle(5, 6), seconds=2, ripples=0).positions[:, 0, 2]) < 2e-4


def test_a_crowd_and_its_ripples_gain_no_energy():
    places = [(x, y, 0.02 * (x + y)) for x in (-1.1, 0, 1.1) for y in (-1.1, 0, 1.1)]
    rafts = [body(Box((1, 1, 0.3)), 300, at, str(at)) for at in places]
    clip = run(
        *rafts, seconds=10, side=4, reflects=True, ripples=1, calming=0, drag=0, resolution=32
    )
    speeds = (clip.velocities**2).sum(axis=(1, 2))
    assert speeds[-120:].mean() < 1.1 * speeds[:120].mean()


@pytest.mark.parametrize("fall", [0.5, 6])
def test_a_splash_is_an_event_at_its_time_and_place(fall):
    ball = body(Sphere(0.2), at=(1, 2, 0.2 + fall))
    afloat = body(Box((1, 1, 0.2)), at=(-3, -3, 0), id="afloat")
    splash = run(ball, afloat, seconds=1.5).events.where("splash")[0]
    assert (splash.source, splash.body_b) == ("water", "body")
    assert splash.time == pytest.approx(sqrt(2 * fall / G), abs=2e-3)
    assert splash.speed == pytest.approx(sqrt(2 * fall * G), rel=0.03)
    assert splash.place == pytest.approx((1, 2, 0), abs=0.1)


def test_checkpoints_and_files_give_the_same_bits(tmp_path):
    model = scene(body(Sphere(0.4), at=(-1, -1, 1)), wave_height=0.1, current=(1, 0, 0), shore=ELL)
    kiln_json.save(model, tmp_path / "a.kiln.json")
    world, other = World(model), World(kiln_json.load(tmp_path / "a.kiln.json"), threads=1)
    for frame in range(30):
        if frame == 15:
            saved = world.save()
            for _ in range(5):
                world.step()
            world.restore(saved)
        world.step()
        other.step()
    assert (world.positions == other.positions).all()
    assert (world.vertices["water"] == other.vertices["water"]).all()


def test_a_loop_closes_the_surface():
    model = scene(SHIP, seconds=2, wave_height=0.2)
    surface = bake(model, timing=Timing(loop=True, speed=0.5)).deformations[0].positions
    assert abs(surface[-1] - surface[0]).max() < 1e-6
    assert abs(np.diff(surface, axis=0)).max() < 0.05


def test_without_gravity_it_only_drags():
    model = scene(body(Sphere(0.2), at=(0, 0, -1), velocity=(1, 0, 0)), seconds=1, wave_height=0.1)
    clip = bake(replace(model, gravity=(0, 0, 0)))
    assert clip.velocities[-1, 0] == pytest.approx((1 / (1 + 3 / 8 / 0.6 / 0.2), 0, 0), abs=0.01)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"size": (0, 1)}, "size"),
        ({"density": -1}, "density"),
        ({"resolution": 10**6}, "between 8 and 1,024"),
        ({"wave_height": 1, "wave_length": 0.1}, "raise its resolution"),
        ({"shore": ELL[:-1]}, "not closed"),
        ({"body": "boat"}, "cannot ride"),
    ],
)
def test_bad_water_is_named(fields, message):
    with pytest.raises(KilnError, match=f'Water "pond".*{message}'):
        Water("pond", **fields)


def test_too_many_vertices_are_refused_before_the_bake():
    with pytest.raises(KilnError, match='make "water" coarser'):
        run(SHIP, seconds=1000, resolution=128)


def test_a_dry_scene_loads_none_of_it():
    code = (
        "import sys; from kiln.physics_core import clips, model as m;"
        "clips.bake(m.Model((m.Body('a', m.Sphere(1)),), frame_end=2));"
        "sys.exit(any('engine.water' in name for name in sys.modules))"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
