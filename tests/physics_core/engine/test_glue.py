import pickle
from dataclasses import replace

import numpy as np
import pytest
from kiln.physics_core.clips import bake
from kiln.physics_core.clips.variations import Spread, varied
from kiln.physics_core.engine import World
from kiln.physics_core.errors import KilnError
from kiln.physics_core.fitting.fracture import Pattern, fracture
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.geometry.solids import volume
from kiln.physics_core.model import (
    Box,
    Child,
    Compound,
    Explosion,
    Glue,
    Hull,
    Material,
    Plane,
    Pose,
    Sphere,
    Track,
    Trigger,
)
from kiln.physics_core.model.bonds import GROUND, bonds_of
from kiln.physics_core.model.surfaces import surface

G = 9.81
CONCRETE = Material(density=2400, friction=0.6)


def shards(lab, size, at, count, **fields):
    cut = fracture(*surface(Box(size)), Pattern(pieces=count))
    middles = [shard.vertices.mean(axis=0) for shard in cut]
    return [
        lab.add(Hull(shard.vertices - middle), middle + at, material=CONCRETE, **fields)
        for shard, middle in zip(cut, middles, strict=True)
    ]


def wall(lab, count=150, **glue):
    lab.add(Plane(), type="fixed")
    return Glue("wall", shards(lab, (6, 0.2, 4), (0, 0, 2), count), anchored=True, **glue)


def breaks(model):
    return bake(model, threads=1).events.where("break")


def moved(clip, pieces):
    columns = [clip.bodies.index(name) for name in pieces]
    return np.linalg.norm(clip.positions[-1] - clip.positions[0], axis=1)[columns]


def test_bonds_are_the_areas_that_pieces_share(lab):
    lab.add(Plane(), type="fixed")
    turn = lab.turn(45, (0, 0, 1))
    pieces = [lab.cube(1, (0, 0, 0.5)), lab.cube(1, (0, 0, 1.5), rotation=turn)]
    pieces.append(lab.cube(1, (1, 1, 0.5)))  # which meets the first along an edge
    glue = Glue("glue", pieces, anchored=True)
    bonds = bonds_of(glue, lab.model(1, glues=[glue]))
    found = dict(zip(map(tuple, bonds.ends.tolist()), bonds.areas, strict=True))
    assert found == pytest.approx({(0, 1): 2 * (2**0.5 - 1), (0, GROUND): 1, (2, GROUND): 1})


def test_bonds_cover_all_the_cut_faces(lab):
    glue = Glue("glue", shards(lab, (1, 2, 3), (5, 0, 0), 40))
    corners = np.vstack([np.take(*surface(body.shape), axis=0) for body in lab.bodies])
    sides = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    cut = (np.linalg.norm(sides, axis=1).sum() / 2 - 22) / 2
    assert bonds_of(glue, lab.model(1, glues=[glue])).areas.sum() == pytest.approx(cut, rel=1e-3)


@pytest.mark.parametrize("anchored", [True, False])
def test_a_glued_wall_stands_still(lab, anchored):
    glue = replace(wall(lab), anchored=anchored)
    clip = lab.bake(10, glues=[glue])
    assert not len(clip.events.where("break"))
    assert abs(clip.positions - clip.positions[0]).max() < (1e-9 if anchored else 1e-4)


def test_a_loose_wall_rests_on_its_whole_base_and_a_beam_only_on_its_piers(lab):
    lab.add(Plane(), type="fixed")
    glue = Glue("wall", shards(lab, (6, 0.2, 4), (0, 0, 2), 100), strength=2400 * G * 4 / 2)
    assert not len(breaks(lab.model(0.5, glues=[glue])))

    lab.bodies.clear()
    piers = [Child(Box((0.1, 1, 1)), Pose((x, 0, -0.5))) for x in (-2, 2)]
    lab.add(Compound(piers), type="fixed")
    pieces, stress = shards(lab, (4.1, 0.3, 0.2), (0, 0, 0.1), 24), 0.75 * 2400 * G * 4**2 / 0.2
    for share, broken in (1.15, False), (0.85, True):
        glue = Glue("beam", pieces, strength=share * stress)
        assert bool(len(breaks(lab.model(0.5, glues=[glue])))) == broken


def test_glued_pieces_fly_as_the_whole_would(lab):
    launch = {"velocity": (1, 0, 3), "spin": (1, 5, 0.5), "material": CONCRETE}
    whole = lab.add(Box((1, 2, 3)), (0, 20, 0), **launch)
    intact = lab.add(Sphere(1), (0, 0, 0), **launch)
    pieces = shards(lab, (1, 2, 3), (0, 0, 0), 10)
    clip = lab.bake(1, glues=[Glue("glue", pieces, intact=intact)])
    assert clip.bodies[:2] == (whole, intact)
    assert clip.positions[:, 1] == pytest.approx(clip.positions[:, 0] - (0, 20, 0), abs=1e-4)
    for column in range(1, 12):
        assert clip.rotations[:, column] == pytest.approx(clip.rotations[:, 0], abs=0.01)
    reach = np.linalg.norm(clip.positions[:, 2:] - clip.positions[:, 1:2], axis=2)
    assert np.ptp(reach, axis=0).max() < 1e-9


@pytest.mark.parametrize("length, depth, count", [(2, 0.2, 0), (2, 0.2, 10), (3, 0.4, 60)])
def test_a_cantilever_breaks_under_its_weight_as_beam_theory_says(lab, length, depth, count):
    lab.add(Box((1, 1, 1)), (-0.5, 0, 0), type="fixed")
    if count:
        pieces = shards(lab, (length, 0.3, depth), (length / 2, 0, 0), count)
    else:
        block = Box((length / 8, 0.3, depth))
        pieces = [
            lab.add(block, ((i + 0.5) * length / 8, 0, 0), material=CONCRETE) for i in range(8)
        ]
    stress = 3 * 2400 * G * length**2 / depth
    for share, broken in (1.1, False), (0.9, True):
        glue = Glue("beam", pieces, strength=share * stress, anchored=True)
        assert bool(len(breaks(lab.model(0.25, glues=[glue])))) == broken


@pytest.mark.parametrize("hung", [False, True])
def test_a_cantilever_breaks_under_a_load_on_its_tip(lab, hung):
    lab.add(Box((1, 1, 1)), (-0.5, 0, 0), type="fixed")
    pieces = shards(lab, (2, 0.2, 0.2), (1, 0, 0), 12, gravity_scale=0)
    slowly = Track((0, 4), (0, 2))
    weight = lab.cube(0.1, (1.9, 0, -1 if hung else 0.15), mass=100, gravity_scale=slowly)
    if hung:
        lab.join(max(lab.bodies[1:-1], key=lambda b: b.position[0]).id, weight, (1.9, 0, 0))
    strength = 100 * G * 1.9 / (0.2**3 / 6)
    found = breaks(lab.model(3, glues=[Glue("beam", pieces, strength=strength, anchored=True)]))
    assert found[0].time / 2 == pytest.approx(1, rel=0.1)


@pytest.mark.parametrize("animated", [False, True])
def test_a_wall_breaks_only_round_the_ball_that_goes_through_it(lab, animated):
    glue, hit = wall(lab), (0.5, 0, 2)
    path = Track((0, 0.5), ((0.5, -1, 2), (0.5, 9, 2)))
    thrown = {"type": "animated"} if animated else {"velocity": (0, 20, 0), "mass": 500}
    lab.add(Sphere(0.3), path if animated else (0.5, -1, 2), id="ball", **thrown)
    clip = lab.bake(0.5, glues=[glue])
    away = np.linalg.norm(clip.positions[0, : len(glue.pieces)] - hit, axis=1)
    distances = moved(clip, glue.pieces)
    assert distances[away.argmin()] > 0.5
    assert distances[away > 1.5].max() < 1e-9
    assert animated or clip.positions[-1, -1, 1] > 1


def test_a_soft_knock_breaks_nothing(lab):
    glue = wall(lab, 30)
    lab.add(Sphere(0.3), (0.5, -0.5, 2), velocity=(0, 1, 0), mass=10, gravity_scale=0)
    clip = lab.bake(0.5, glues=[glue])
    assert len(clip.events.where("impact")) and not len(clip.events.where("break"))


def test_a_break_keeps_momentum_and_adds_no_energy(lab):
    pieces = shards(lab, (1, 0.2, 1), (0, 0, 0), 15)
    masses = np.array([*(2400 * volume(*surface(body.shape)) for body in lab.bodies), 100])
    lab.add(Sphere(0.15), (0.1, -0.5, 0), velocity=(0, 20, 0), mass=100)
    clip = lab.bake(0.25, glues=[Glue("slab", pieces)], gravity=(0, 0, 0))
    assert len(clip.events.where("break")) > 2
    assert masses @ clip.velocities[-1] == pytest.approx((0, 2000, 0), abs=2)
    assert masses @ (clip.velocities[-1] ** 2).sum(axis=1) < 100 * 20**2


def test_a_roof_falls_when_its_columns_are_blown_out(lab):
    lab.add(Plane(), type="fixed")
    columns = [p for x in (-2, 2) for p in shards(lab, (0.3, 0.3, 2), (x, 0, 1), 5)]
    roof = shards(lab, (4.3, 0.3, 0.3), (0, 0, 2.15), 8)
    charges = [
        Explosion(f"{x}", position=(x, -0.4, 0.8), blast=1000, radius=0.9, time=0.5)
        for x in (-2, 2)
    ]
    clip = lab.bake(2.5, glues=[Glue("frame", columns + roof, anchored=True)], forces=charges)
    assert (clip.positions[12] == clip.positions[0]).all()
    assert clip.positions[-1, len(columns) :, 2].max() < 1.2


def test_a_checkpoint_goes_on_to_the_same_bits_across_a_break(lab):
    glue = wall(lab, 40)
    lab.add(Sphere(0.3), (0.5, -2, 2), velocity=(0, 15, 0), mass=500)
    model = lab.model(1, glues=[glue])
    world, saved, poses = World(model, threads=1), [], []
    for _ in range(8):
        saved.append(pickle.dumps(world.save()))
        world.step()
        poses.append(world.positions.tobytes())
    assert len(world.events.where("break"))
    for other, frame in (world, 1), (World(model, threads=1), 4), (world, 5):
        other.restore(pickle.loads(saved[frame]))
        for wanted in poses[frame:]:
            other.step()
            assert other.positions.tobytes() == wanted


def test_glue_that_cannot_work_is_refused(lab):
    a, b = lab.cube(1, (0, 0, 5)), lab.cube(1, (1, 0, 5))
    with pytest.raises(KilnError, match='"roof" is anchored, but no face'):
        lab.bake(0.1, glues=[Glue("roof", [a, b], anchored=True)])
    with pytest.raises(KilnError, match="glued twice"):
        lab.model(1, glues=[Glue("one", [a, b]), Glue("two", [b])])
    with pytest.raises(KilnError, match='names "c", which is not a body'):
        lab.model(1, glues=[Glue("one", [a, "c"])])


def test_a_variation_moves_what_is_glued_as_one_and_leaves_what_is_anchored(lab):
    pieces = [lab.cube(1, (x, 0, 5)) for x in range(3)]
    for anchored in False, True:
        model = lab.model(1, glues=[Glue("row", pieces, anchored=anchored)])
        a, b, c = varied(model, Spread(position=0.3, rotation=0.5), 1).bodies
        assert (a.position == (0, 0, 5)) == anchored
        along = quaternions.rotate(a.rotation, (1, 0, 0))
        assert np.diff([a.position, b.position, c.position], axis=0) == pytest.approx(
            np.array([along] * 2)
        )


def test_a_trigger_and_a_ray_find_each_glued_piece_where_it_is(lab):
    pieces = [lab.cube(1, (x, 0, 5)) for x in range(3)]
    gate = Trigger("gate", Box((0.5, 0.5, 0.1)), position=(2, 0, 3.45))
    world = World(lab.model(1, glues=[Glue("row", pieces)], triggers=[gate]), threads=1)
    for _ in range(12):
        world.step()
    (entry,) = world.events.where("enter")
    assert (entry.body_b, entry.time) == (pieces[2], pytest.approx((2 / G) ** 0.5, abs=0.002))
    hits = world.queries.cast_ray((1, 0, 0), (1, 0, 9))
    assert (hits.bodies[0], hits.distances[0]) == (1, pytest.approx(4.5 - G / 8, abs=0.002))
