import math

import numpy as np
import pytest
from kiln.physics_core.engine import World
from kiln.physics_core.errors import KilnError
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import (
    Body,
    Box,
    Capsule,
    Character,
    Mesh,
    Model,
    Plane,
    Release,
    Track,
    Trigger,
)
from kiln.physics_core.model.surfaces import surface

HERO = Capsule(0.3, 1.2)
FLOOR = Body("floor", Plane(), type="fixed")


def block(name, low, high, hollow=False, **fields):
    shape = Box(np.subtract(high, low))
    fields = {"type": "fixed", "position": np.add(low, high) / 2} | fields
    return Body(name, Mesh(*surface(shape)) if hollow else shape, **fields)


def walk(level, way, seconds=2.5, start=(0, 0, 0), shape=HERO, **fields):
    """The places of its sole on each frame, and the World. It must never be inside anything."""
    lift = (0, 0, shape.height / 2 + shape.radius)
    hero = Body("hero", shape, position=np.add(start, lift), mass=80)
    target = Track(np.linspace(0, seconds - 0.5, len(way) + 1), [start, *way])
    character = Character("walk", body="hero", target=target, **fields)
    world, soles = World(Model([hero, *level], forces=[character]), threads=1), []
    for _ in range(round(seconds * 24)):
        world.step()
        soles.append(world.positions[0] - lift)
        if not world.events.where("crushed"):
            assert not world.queries.overlap(shape, world.positions[0], ignore=["hero"])
    return np.array(soles), world


def test_it_keeps_up_with_its_target_and_faces_its_way(lab):
    soles, world = walk([Body("floor", lab.grid(9, 9), type="fixed")], [(0, 4, 5)])
    assert soles[:48] == pytest.approx(np.linspace((0, 0, 0), (0, 4, 0), 49)[1:], abs=0.002)
    assert quaternions.rotate(world.rotations[0], (1, 0, 0)) == pytest.approx((0, 1, 0), abs=1e-4)
    assert not world.events
    assert walk([FLOOR], [(9, 0, 0)], max_speed=2)[0][-1, 0] == pytest.approx(5)


@pytest.mark.parametrize(
    "limit, hollow, size", [(0, 0, 1), (0.05, 1, 1), (0.35, 1, 1), (0.6, 0, 1), (1.5, 1, 3)]
)
@pytest.mark.parametrize("aside", [0, 3])
def test_it_climbs_a_step_up_to_its_limit_and_no_higher(limit, hollow, size, aside):
    fields = {"step_height": limit, "shape": Capsule(0.3 * size, 1.2 * size), "seconds": 1.5}
    for height in limit - 0.001, limit + 0.01:
        step = block("step", (1, -9, -1), (9, 9, height), hollow)
        soles, world = walk([FLOOR, step], [(2.5, aside, 0)], **fields)
        if height < limit:
            assert soles[-1] == pytest.approx((2.5, aside, max(height, 0)), abs=0.005)
        else:
            assert soles[-1, 0] < 1 and soles[-1, 1] >= 0.8 * aside and soles[-1, 2] < 0.005
            (event,) = world.events.where("blocked")
            assert (event.body_a, event.place[0]) == ("step", pytest.approx(1, abs=1e-5))


@pytest.mark.parametrize("step", [0, 0.35])
@pytest.mark.parametrize("degrees", [39, 41, 80])
def test_it_climbs_a_slope_up_to_its_limit(degrees, step):
    rise = math.tan(math.radians(degrees))
    ramp = Mesh([(1, -9, 0), (5, 0, 4 * rise), (1, 9, 0)], [(0, 1, 2)])
    level = [FLOOR, Body("ramp", ramp, type="fixed")]
    soles = walk(level, [(3, 0, 0)], 1.5, slope_limit=math.radians(40), step_height=step)[0]
    lifted = 0.3 * (math.hypot(1, rise) - 1)
    if degrees < 40:
        assert soles[-1] == pytest.approx((3, 0, 2 * rise + lifted), abs=0.005)
    else:
        assert soles[:, 2].max() < 0.005


def test_it_goes_up_and_down_stairs_under_a_low_lintel():
    level = [block(f"{i}", (1 + 0.25 * i, -9, 0), (4, 9, 0.2 * (i + 1)), True) for i in range(6)]
    level += [FLOOR, block("lintel", (3, -9, 1.2 + 1.85), (3.2, 9, 9))]
    level += [block("sill", (3, -9, 0), (3.2, 9, 1.22))]
    soles = walk(level, [(3.7, 0, 0), (0, 0, 0)], 4.5)[0]
    assert soles[47] == pytest.approx((3.7, 0, 1.2), abs=0.005)
    assert soles[-1] == pytest.approx((0, 0, 0), abs=0.005)


def test_it_slides_along_a_wall_into_a_corner():
    level = [FLOOR, block("wall", (1, -9, 0), (2, 9, 3)), block("end", (-9, 3, 0), (9, 4, 3), True)]
    soles, world = walk(level, [(4, 4, 0)])
    assert soles[23, 0] == pytest.approx(0.7, abs=0.003) and 1.5 < soles[23, 1] <= 2
    assert soles[-1] == pytest.approx((0.7, 2.7, 0), abs=0.003)
    assert len(world.events.where("blocked")) == 1


def test_it_falls_as_a_body_does():
    soles = walk([FLOOR], [(0, 0, 0)], 1.5, start=(0, 0, 5))[0]
    assert soles[:, 2] == pytest.approx(
        (5 - 4.905 * (np.arange(1, 37) / 24) ** 2).clip(0), abs=0.002
    )


@pytest.mark.parametrize("rise", [3, -3])
def test_it_rides_a_platform_that_moves_and_turns(lab, rise):
    moves = Track([0, 0.1, 2], [(0, 0, -0.5), (0, 0, -0.5), (4, 0, rise - 0.5)])
    turns = Track([0, 0.1, 2], [lab.turn(angle, (0, 0, 1)) for angle in (0, 0, 90)])
    platform = Body("platform", Box((4, 4, 1)), type="animated", position=moves, rotation=turns)
    soles, world = walk([platform], [(0, 0, 0)], start=(1, 0, 0), max_speed=0)
    assert soles[-1] == pytest.approx((4, 1, rise), abs=0.003)
    assert world.rotations[0] == pytest.approx(lab.turn(90, (0, 0, 1)))


@pytest.mark.parametrize("mass, moves", [(2, True), (50, True), (120, False)])
def test_it_pushes_what_its_force_can_slide(lab, mass, moves):
    lab.floor()
    lab.add(Box((1.2, 1.2, 0.6)), (1.5, 0, 0.3), friction=0.6, mass=mass)
    soles, world = walk(lab.bodies, [(3, 0, 0)], 4.5, push_force=500)  # which slides 85 kg
    assert soles[-1, 0] == pytest.approx(3 if moves else 0.6, abs=0.01)
    assert world.positions[2, 0] == pytest.approx(
        3.9 if moves else 1.5, abs=0.25 if moves else 0.01
    )


def test_a_wall_shoves_it_until_it_is_crushed():
    ram = block(
        "ram",
        (0, -9, 0),
        (1, 9, 3),
        type="animated",
        position=Track([0, 2], [(-2, 0, 1), (2, 0, 1)]),
    )
    soles, world = walk([FLOOR, ram, block("wall", (2, -9, 0), (5, 9, 3))], [(0, 0, 0)], 1.5)
    assert soles[23, 0] == pytest.approx(0.8, abs=0.003)
    assert world.events.where("crushed")[0].time == pytest.approx(1.45, abs=0.03)


def test_it_is_never_inside_a_seeded_jumble(lab):
    rng = np.random.default_rng(4)
    ground = lab.grid(16, 6, lambda x, y: 0.3 * np.sin(2 * x) * np.sin(3 * y) - 0.3)
    level = [Body("ground", ground, type="fixed")]
    for i in range(40):
        box, place = Box(rng.uniform(0.1, 1.2, 3)), rng.uniform((-4, -4, -0.5), (4, 4, 1))
        if np.hypot(*place[:2]) > 1.4:
            shape = Mesh(*surface(box)) if i % 2 else box
            level.append(
                Body(f"{i}", shape, type="fixed", position=place, rotation=rng.normal(size=4))
            )
    soles, world = walk(level, rng.uniform(-4, 4, (6, 3)), 6.5)
    assert not world.events.where("crushed")
    assert np.linalg.norm(np.diff(soles, axis=0), axis=1).sum() > 8


@pytest.mark.parametrize(
    "hero, message",
    [
        (Body("hero", Box((1, 1, 2))), "must be one capsule"),
        (Body("hero", HERO, rotation=(1, 1, 0, 0)), "its capsule leans"),
        (Body("hero", HERO, type="fixed"), "must be dynamic"),
    ],
)
def test_a_body_that_cannot_walk(hero, message):
    with pytest.raises(KilnError, match=f'Character "walk": .*{message}'):
        Model([hero], forces=[Character("walk", body="hero")])


def test_it_sets_off_a_trigger_and_frees_a_body_that_waits():
    hero = Body("hero", HERO, position=(0, 0, 0.9), mass=80)
    crate = Body("crate", Box((1, 1, 1)), position=(4, 0, 0.5), mass=10)
    model = Model(
        [hero, crate, FLOOR],
        forces=[Character("walk", body="hero", target=Track([0, 2], [(0, 0, 0), (4, 0, 0)]))],
        triggers=[Trigger("gate", Box((0.02, 9, 9)), position=(2, 0, 0))],
        releases=[Release("wait", ["crate"], on_hit=True)],
    )
    world = World(model, threads=1)
    while world.frame < 60:
        world.step()
    events = [event for event in world.events if event.source in ("gate", "wait")]
    assert [event.kind for event in events] == ["enter", "leave", "release"]
    assert [event.time for event in events[:2]] == pytest.approx([1.69 / 2, 2.31 / 2], abs=1e-3)
    assert events[2].time == pytest.approx(3.2 / 2, abs=0.025)
    assert world.positions[1, 0] > 4.7
