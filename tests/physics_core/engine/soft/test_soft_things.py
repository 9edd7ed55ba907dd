"""Soft things against mechanics and geometry."""

from dataclasses import replace

import numpy as np
import pytest
from kiln.physics_core.clips import Memory, bake
from kiln.physics_core.engine import World
from kiln.physics_core.errors import KilnError
from kiln.physics_core.formats import kiln_json
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.geometry.distance import to_triangles
from kiln.physics_core.geometry.hull import convex_hull
from kiln.physics_core.geometry.topology import edge_ends, edge_keys
from kiln.physics_core.model import (
    Attractor,
    Body,
    Box,
    Cloth,
    Explosion,
    Material,
    Mesh,
    Model,
    Network,
    Plane,
    Rope,
    SoftBody,
    Sphere,
    Tie,
    Track,
    Wind,
)
from kiln.physics_core.model.softs import MAX_PARTICLES, SIDE
from scipy.optimize import brentq
from scipy.spatial import cKDTree

G = 9.81
FLOOR = Body("floor", Plane(), type="fixed")


def scene(*softs, bodies=(), seconds=1.0, **more):
    return Model(bodies, softs=softs, frame_end=1 + round(24 * seconds), **more)


def paths(model, name=None):
    shapes = {mesh.id: mesh.positions for mesh in bake(model).deformations}
    return shapes[name or model.softs[0].id].astype(float)


def sheet(count, size=1.0, height=1.0):
    x, y = np.meshgrid(*[np.linspace(-size / 2, size / 2, count)] * 2)
    a = np.arange(count**2).reshape(count, count)[:-1, :-1].ravel()
    triangles = np.c_[a, a + 1, a + count + 1, a, a + count + 1, a + count].reshape(-1, 3)
    return np.c_[x.ravel(), y.ravel(), np.full(count**2, height)], triangles


def brick(size, center=(0, 0, 0)):
    hull = convex_hull((np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * size + center)
    return hull.vertices, hull.triangles


def line(start, end, count):
    return np.linspace(start, end, count)


def crossings(points, triangles):
    """How many edges pass through a triangle that they do not touch."""
    edges, corners = edge_ends(np.unique(edge_keys(triangles))), points[triangles]
    reach = 1.5 * np.linalg.norm(points[edges[:, 0]] - points[edges[:, 1]], axis=1).max()
    middles = cKDTree(points[edges].mean(axis=1)), cKDTree(corners.mean(axis=1))
    near = middles[0].sparse_distance_matrix(middles[1], reach, output_type="ndarray")
    apart = (edges[near["i"], :, None] != triangles[near["j"], None]).all(axis=(1, 2))
    (p, q), (a, b, c) = points[edges[near["i"][apart]].T], points[triangles[near["j"][apart]].T]

    def side(o, u, v, w):
        return np.sign((np.cross(u - o, v - o) * (w - o)).sum(axis=1).round(14))

    through = abs(side(p, q, a, b) + side(p, q, b, c) + side(p, q, c, a)) == 3
    return int((through & (side(a, b, c, p) * side(a, b, c, q) < 0)).sum())


def test_a_mass_on_a_spring_has_its_period_and_its_sag():
    spring = Network(
        "spring", [(0, 0, 0), (0, 0, -1)], [(0, 1)], mass=2, stiffness=40, ties=[Tie([0])]
    )
    heights = paths(scene(replace(spring, damping=0, air_drag=0), seconds=2))[:, 1, 2]
    wanted = -1 - G / 40 * (1 - np.cos(40**0.5 * np.arange(len(heights)) / 24))
    assert heights == pytest.approx(wanted, abs=0.003)


@pytest.mark.parametrize("scale, count", [(1, 41), (5, 80)])
def test_a_rope_hangs_in_its_catenary(scale, count):
    span, length = 2 * scale, 2.6 * scale
    foot = 0, 0, -np.sqrt(length**2 - span**2) / 2
    points = np.vstack(
        [
            line((-span / 2, 0, 0), foot, count // 2 + 1),
            line(foot, (span / 2, 0, 0), count // 2 + 1)[1:],
        ]
    )
    ends = Tie([0, len(points) - 1])
    rope = Rope("rope", points, ties=[ends], thickness=0.01, linear_damping=3 / scale**0.5)
    x, _, z = paths(scene(rope, seconds=4 * scale**0.5))[-1].T
    a = brentq(lambda a: 2 * a * np.sinh(span / 2 / a) - length, 0.1, 100)
    wanted = a * (np.cosh(x / a) - np.cosh(span / 2 / a))
    assert abs((z - wanted) / np.cosh(x / a)).max() < 0.005 * -wanted.min()


def test_a_rope_swings_a_hundred_times_its_mass_without_stretching():
    end = np.array((1.2, 0, -1.6))
    rope = Rope("rope", line((0, 0, 0), end, 41), ties=[Tie([0]), Tie([40], body="weight")])
    own = 1000 * np.pi * 0.01**2 * 2
    weight = Body("weight", Sphere(0.1), position=end, mass=100 * own)
    clip = bake(scene(rope, bodies=[weight], seconds=2))
    assert np.linalg.norm(clip.positions[:, 0], axis=1).max() < 2 * 1.005
    assert (
        np.linalg.norm(np.diff(clip.deformations[0].positions, axis=1), axis=2).sum(1).max() < 2.01
    )
    assert clip.positions[:, 0, 0].min() == pytest.approx(-1.2, rel=0.02)  # it keeps its energy


def test_a_clamped_strand_sags_as_a_beam():
    hair = Rope(
        "hair",
        line((0, 0, 0), (0.3, 0, 0), 16),
        ties=[Tie([0], clamped=True)],
        thickness=0.004,
        bend_modulus=1e9,
        linear_damping=15,
    )
    wanted = 1000 * G * 0.3**4 / (2 * 1e9 * 0.002**2)
    assert -paths(scene(hair))[-1, -1, 2] == pytest.approx(wanted, rel=0.03)


def test_a_twist_spreads_evenly_along_a_rope():
    turns = Track([0, 0.5], [(1, 0, 0, 0), quaternions.from_rotation_vector((2, 0, 0))])
    ties = Tie([0], clamped=True), Tie([20], rotation=turns, clamped=True)
    rope = Rope(
        "rope", line((0, 0, 0), (1, 0, 0), 21), ties=ties, gravity_scale=0, linear_damping=9
    )
    middle, side = (mesh.positions for mesh in bake(scene(rope, seconds=1.5)).deformations)
    assert bake(scene(rope, seconds=0)).deformations[1].id == "rope" + SIDE
    across = (side - middle)[[0, -1]] @ (0, 1, 1j)
    assert np.angle(across[1] / across[0])[1:-1] == pytest.approx(np.arange(1, 20) / 10, abs=0.02)


@pytest.mark.parametrize("count", [6, 16])
def test_cloth_stretches_by_its_modulus_at_any_density(count):
    points, triangles = sheet(count)
    points = points[:, (0, 2, 1)]
    top = Tie(np.flatnonzero(points[:, 2] > 0.499))
    cloth = Cloth("cloth", points, triangles, ties=[top], stretch=40, linear_damping=10)
    drops = points[:count, 2] - paths(scene(cloth, quality="exact"))[-1, :count, 2]
    assert drops.mean() == pytest.approx(0.2 * G / (2 * 40), rel=0.05)


@pytest.mark.parametrize("count", [13, 19])
def test_cloth_bends_by_its_stiffness_at_any_density(count):
    points, triangles = sheet(count, 0.3, 0.0)
    held = Tie(np.flatnonzero(points[:, 0] < -0.099))
    cloth = Cloth("card", points, triangles, ties=[held], bend=0.05, compression=5000)
    tip = paths(scene(replace(cloth, linear_damping=15)))[-1, count - 1 :: count, 2].mean()
    free = 0.25 + 0.15 / (count - 1)  # the last hinge bends half of a held row too
    assert -tip == pytest.approx(0.2 * G * free**4 / (8 * 0.05), rel=0.15)


def test_a_sheet_drapes_alike_at_two_densities_and_passes_through_nothing():
    ball = Body("ball", Sphere(0.25), type="fixed", position=(0, 0, 0.7))
    profiles = []
    for count in 21, 41:
        points, triangles = sheet(count)
        frames = paths(scene(Cloth("sheet", points, triangles), bodies=[ball], seconds=2))
        for frame in frames[::3]:
            assert (
                to_triangles(np.tile(ball.position, (len(triangles), 1)), frame[triangles]).min()
                > 0.25
            )
            assert crossings(frame, triangles) == 0
        rings = (np.hypot(*points.T[:2]) / 0.125 - 1e-9).astype(int).clip(0)
        shown = frames[-12:].mean(axis=0)[:, 2]
        profiles.append((np.bincount(rings, shown) / np.bincount(rings))[:5])
    assert profiles[0] == pytest.approx(profiles[1], abs=0.025)
    assert profiles[0][-1] < 0.75


def test_a_sheet_folds_onto_the_floor_without_passing_through_itself():
    points, triangles = sheet(25, height=0)
    points = quaternions.rotate(quaternions.from_rotation_vector((1.5, 0.1, 0)), points) + (
        0,
        0,
        0.7,
    )
    frames = paths(scene(Cloth("sheet", points, triangles), bodies=[FLOOR], seconds=1.5))
    assert [crossings(frame, triangles) for frame in frames[::4]] == [0] * len(frames[::4])
    assert 0 < frames[..., 2].min() < frames[-1, :, 2].max() < 0.2


def test_a_hammock_holds_a_dropped_crate():
    points, triangles = sheet(17, 1.6)
    points[:, 2] -= 0.35 * (1 - (points[:, 0] / 0.8) ** 2)
    ends = Tie(np.flatnonzero(abs(points[:, 0]) > 0.799))
    hammock = Cloth("hammock", points, triangles, ties=[ends], keeps_shape=False)
    crate = Body("crate", Box((0.4, 0.4, 0.4)), position=(0.03, 0.02, 1.3), mass=20)
    clip = bake(scene(hammock, bodies=[crate], seconds=3))
    heights, last = clip.positions[:, 0, 2], clip.deformations[0].positions[-1]
    assert 0.55 < heights.min() < heights[12:].max() < 1.15
    assert np.ptp(heights[-12:]) < 0.06
    inside = quaternions.rotate(
        quaternions.conjugate(clip.rotations[-1, 0]), last - clip.positions[-1, 0]
    )
    assert abs(inside).max(axis=1).min() > 0.2


def test_cloth_tears_only_past_its_strength():
    points, triangles = sheet(13)
    rim = Tie(np.flatnonzero(abs(points[:, :2]).max(axis=1) > 0.499))
    ball = Body("ball", Sphere(0.15), position=(0.01, 0.02, 1.5), mass=30)
    for strength, falls in (1e5, False), (150, True):
        drum = Cloth("drum", points, triangles, ties=[rim], strength=strength)
        clip = bake(scene(drum, bodies=[ball]))
        mesh = clip.deformations[0]
        assert (clip.positions[-1, 0, 2] < 0) == falls == (mesh.faces is not None)
    assert np.isfinite(mesh.positions).all()
    assert mesh.positions[0][mesh.faces] == pytest.approx(points[triangles], abs=1e-6)


def test_a_level_sheet_falls_at_its_terminal_speed_and_wind_carries_it():
    cloth = Cloth("sheet", *sheet(4), turbulence=0, bend=1.0, compression=5000)
    wind = Wind("wind", velocity=(0, 0, 5))
    for forces, air in ((), 0), ([wind], 5):
        heights = paths(scene(cloth, forces=forces))[-2:, :, 2].mean(axis=1)
        assert np.diff(heights) * 24 == pytest.approx(air - (2 * 0.2 * G / 1.2) ** 0.5, rel=0.02)


def test_attractors_and_explosions_move_cloth():
    cloth = Cloth("sheet", *sheet(4, 0.2, 10), air_drag=0, gravity_scale=0)
    pulled = paths(scene(cloth, forces=[Attractor("pull", strength=4.0)]))
    assert pulled[-1, :, 2] == pytest.approx(10 - 4 / 2, abs=0.01)
    blast = Explosion("blast", blast=100.0, radius=50.0, blocked=False)
    heights = paths(scene(cloth, forces=[blast]))[-2:, :, 2].mean(axis=1)
    assert np.diff(heights) * 24 == pytest.approx(100 / 10**2 / 0.2, rel=0.01)


@pytest.mark.parametrize("slope, slides", [(0.4, False), (0.7, True)])
@pytest.mark.parametrize("ground", [Plane(), Mesh(*sheet(5, 20, 0))])
def test_friction_follows_coulomb(slope, slides, ground):
    cloth = Cloth("sheet", *sheet(4, 0.3, 0.0025), air_drag=0)
    floor = Body("floor", ground, type="fixed")
    moved = paths(scene(cloth, bodies=[floor], gravity=(slope * G, 0, -G)))[-1, :, 0].mean()
    assert moved == pytest.approx((slope - 0.5) * G / 2 * slides, abs=0.02)


def cantilever(**more):
    points, triangles = brick((1, 0.1, 0.1), (0.5, 0, 0))
    root = Tie(np.flatnonzero(points[:, 0] < 0.01))
    settings = {"youngs_modulus": 5e7, "linear_damping": 20, "resolution": 4, "air_drag": 0} | more
    return SoftBody("beam", points, triangles, ties=[root], **settings)


@pytest.mark.parametrize("resolution, nu", [(3, 0.3), (6, 0.3), (4, 0.45)])
def test_a_cantilever_sags_as_beam_theory_says(resolution, nu):
    beam = cantilever(resolution=resolution, poissons_ratio=nu)
    tip = paths(scene(beam, seconds=0.7))[-1, beam.points[:, 0] > 0.9, 2].mean()
    assert -tip == pytest.approx(1.5 * 1000 * G / (5e7 * 0.1**2), rel=0.05)


@pytest.mark.parametrize("share, stays", [(0.9, False), (2.1, True)])
def test_a_cantilever_stays_bent_only_past_its_yield_stress(share, stays):
    beam = cantilever(yield_stress=3 * 1000 * G / 0.1 / share)  # of the stress at its root
    gravity = Track([0, 0.3, 0.6, 0.7], [(0, 0, -G * k) for k in (0, 1, 1, 0)])
    tip = paths(scene(beam, gravity=gravity, seconds=1.3))[-1, beam.points[:, 0] > 0.9, 2].mean()
    assert tip < -0.005 if stays else abs(tip) < 2e-4


def test_a_soft_body_and_a_ball_trade_momentum():
    jelly = SoftBody("jelly", *brick((0.3, 0.3, 0.3)), resolution=4, air_drag=0)
    ball = Body("ball", Sphere(0.1), position=(-0.4, 0, 0), velocity=(2, 0, 0), mass=10)
    clip = bake(scene(jelly, bodies=[ball], gravity=(0, 0, 0)))
    speed = np.diff(clip.deformations[0].positions[[-9, -1], :, 0].mean(axis=1))[0] * 3
    assert speed > 20 / 37
    assert 27 * speed + 10 * clip.velocities[-1, 0, 0] == pytest.approx(20, rel=0.02)


def test_a_soft_body_bears_a_crate_and_rests_on_a_light_plank():
    slippery = Material(friction=0.0, friction_combine="minimum")
    jelly = SoftBody(
        "jelly", *brick((0.3, 0.3, 0.3), (0, 0, 0.1725)), resolution=4, material=slippery
    )
    plank = Body("plank", Box((0.6, 0.6, 0.02)), position=(0, 0, 0.01), mass=1)
    locks = {"lock_rotation": (True,) * 3, "linear_damping": 10}
    crate = Body("crate", Box((0.5, 0.5, 0.2)), position=(0, 0, 0.425), mass=30, **locks)
    clip = bake(scene(jelly, bodies=[FLOOR, plank, crate], seconds=1.5))
    squeeze = (30 + 27 / 2) * G / 0.09 / 1e5 * 0.3
    assert 0.425 - clip.positions[-1, 1, 2] == pytest.approx(squeeze, abs=0.003)


def test_layers_part_soft_things_from_bodies():
    cloth = Cloth("ghost", *sheet(3, height=0.05), layers=["Ghosts"], mask=["Ghosts"])
    assert paths(scene(cloth, bodies=[FLOOR]))[-1, :, 2].max() < -0.5


def mixed():
    points, triangles = sheet(6)
    return scene(
        Cloth("cloth", points, triangles, ties=[Tie([0, 5, 30, 35])], strength=60),
        Rope("rope", line((0, 0, 1.2), (1, 0, 1.3), 9), ties=[Tie([0], body="ball")]),
        SoftBody("jelly", *brick((0.2, 0.2, 0.2), (2, 0, 0.2)), resolution=2),
        Network("net", *brick((0.2, 0.2, 0.2), (3, 0, 0.2))[:1], [(0, 1), (1, 2), (2, 0)]),
        bodies=[FLOOR, Body("ball", Sphere(0.1), position=(0, 0, 1.2))],
    )


def test_a_checkpoint_and_a_file_give_the_same_bits(tmp_path):
    kiln_json.save(mixed(), tmp_path / "soft.kiln.json")
    world, other = World(mixed()), World(kiln_json.load(tmp_path / "soft.kiln.json"))
    world.step()
    checkpoint = world.save()
    for _ in range(9):
        world.step()
    world.restore(checkpoint)
    other.step()
    for _ in range(12):
        world.step()
        other.step()
    assert all(v.tobytes() == other.vertices[n].tobytes() for n, v in world.vertices.items())


def test_a_longer_bake_resumes():
    bake(mixed(), memory=(memory := Memory()))
    assert bake(replace(mixed(), frame_end=27), memory=memory).resumed


def test_flaws_are_repaired_and_reported():
    points, triangles = sheet(4)
    points = np.vstack([points, points[5], (0, 0, 1.3), (9, 9, 9)])
    flawed = np.vstack([triangles, (5, 16, 6), triangles[0], (5, 6, 17)])
    hollow = brick((0.2, 0.2, 0.2), (2, 0, 0))
    clip = bake(
        scene(
            Cloth("rag", points, flawed),
            Rope("cord", [(0, 0, 5), (0, 0, 5), (1, 0, 5)]),
            SoftBody("cup", hollow[0], hollow[1][1:], resolution=2),
            seconds=0.2,
        )
    )
    report = "\n".join(clip.warnings)
    for words in (
        '"rag", Kiln joined 1 points',
        '"rag", Kiln left out 2 triangles',
        '"rag", Kiln moved 1 loose',
        '"rag", Kiln hinged the faces in pairs on 1 edges',
        '"cord", Kiln joined 1',
        '"cup", Kiln closed the holes at its 3 open edges',
    ):
        assert words in report
    assert all(np.isfinite(mesh.positions).all() for mesh in clip.deformations)


@pytest.mark.parametrize(
    "make, words",
    [
        (lambda: Rope("it", np.zeros((3, 3))), "zero length"),
        (lambda: Rope("it", np.zeros((1, 3))), "no strand"),
        (lambda: Rope("it", np.zeros((MAX_PARTICLES + 1, 3))), "limit"),
        (lambda: Cloth("it", line((0, 0, 0), (1, 0, 0), 3), [(0, 1, 2)]), "no face"),
        (lambda: Cloth("it", np.eye(3), [(0, 1, 3)]), "not among"),
        (lambda: SoftBody("it", *sheet(3)), "flat"),
        (lambda: Rope("it", np.eye(3), ties=[Tie([0], body="nobody")]), "nobody"),
    ],
)
def test_what_cannot_be_repaired_is_refused_by_name(make, words):
    with pytest.raises(KilnError, match=f'"it".*{words}'):
        World(scene(make()))
