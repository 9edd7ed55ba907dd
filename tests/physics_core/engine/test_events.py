import math

import numpy as np
import pytest
from kiln.physics_core.engine import World
from kiln.physics_core.model import (
    Box,
    Child,
    Compound,
    Explosion,
    FixedJoint,
    Impulse,
    Material,
    Plane,
    Pose,
    Release,
    Sphere,
    Track,
    Trigger,
)
from pytest import approx

G, SPACE = 9.81, (0, 0, 0)


def run(lab, seconds, **fields):
    world = World(lab.model(seconds, **fields), threads=1)
    for _ in range(world.model.frame_count - 1):
        world.step()
    return world


def crossings(world):
    events = [event for event in world.events if event.kind in ("enter", "leave")]
    return [event.kind for event in events], [event.time for event in events]


@pytest.mark.parametrize("restitution", [0, 0.6])
@pytest.mark.parametrize("shape", [Sphere(0.25), Box((0.5, 0.5, 0.5))])
def test_an_impact_has_its_time_place_impulse_and_surfaces(lab, shape, restitution):
    floor = lab.floor(material=Material(surface="stone", restitution=restitution))
    wood = Material(surface="wood", restitution=restitution)
    body = lab.add(shape, (1, 2, 2.25), mass=3, material=wood)
    events = run(lab, 1).events
    (impact,) = events
    speed = math.sqrt(2 * G * 2)
    assert impact[1:7] == ("impact", "", floor, body, "stone", "wood")
    assert impact.time == approx(speed / G, abs=3e-4)
    assert impact.place == approx((1, 2, 0), abs=1e-3) and impact.normal == approx((0, 0, 1))
    assert impact.speed == approx(speed, rel=0.01)
    assert impact.impulse == approx(3 * speed * (1 + restitution), rel=0.01)


@pytest.mark.parametrize("gap", np.linspace(1, 1 + 10 / 48, 6))
def test_a_blow_is_one_event_wherever_a_tick_ends(lab, gap):
    lab.add(Sphere(0.5), mass=1, velocity=(10, 0, 0))
    lab.add(Sphere(0.5), (1 + gap, 0, 0), mass=3)
    (impact,) = run(lab, 0.5, gravity=SPACE).events
    assert (impact.time, impact.impulse) == approx((gap / 10, 7.5), rel=0.005)
    assert impact.place == approx((gap + 0.5, 0, 0), abs=0.005)


def test_resting_sliding_and_rolling_are_no_impacts(lab):
    lab.add(lab.grid(20, 10), type="fixed")
    lab.stack(3, 0.5)
    lab.cube(0.5, (0, 2, 0.25), velocity=(4, 0, 0), friction=0.2)
    lab.add(Sphere(0.25), (0, 4, 0.25), velocity=(4, 0, 0))
    assert not run(lab, 1.5).events


def test_an_impact_names_the_surface_of_the_part_that_was_hit(lab):
    parts = [Child(Box((2, 2, 1)), Pose((x, 0, 0)), Material(surface=f"{x}")) for x in (-1, 1)]
    lab.add(Compound(parts), type="fixed")
    lab.add(Sphere(0.1), (1, 0, 1))
    assert run(lab, 0.5).events[0].surface_a == "1"


@pytest.mark.parametrize("quality", ["draft", "exact"])
@pytest.mark.parametrize("speed", [3, 400])
def test_a_body_that_crosses_a_thin_trigger_between_frames_is_reported_on_time(lab, speed, quality):
    ball = lab.add(Sphere(0.01), (-1.3, 0, 0), velocity=(speed, 0, 0))
    lab.add(Sphere(0.01), (-1.3, 0.52, 0), velocity=(speed, 0, 0))
    gate = Trigger("gate", Box((0.002, 1, 1)))
    world = run(lab, 0.5, gravity=SPACE, triggers=[gate], quality=quality)
    kinds, times = crossings(world)
    assert kinds == ["enter", "leave"] and times == approx([1.289 / speed, 1.311 / speed], rel=1e-4)
    assert (world.events[0].source, world.events[0].body_b) == ("gate", ball)
    assert world.velocities[0] == approx((speed, 0, 0))


def test_a_falling_body_crosses_on_its_parabola(lab):
    lab.add(Sphere(0.1), (0, 0, 0.2))
    world = run(lab, 0.5, triggers=[Trigger("pit", Plane())])
    assert crossings(world) == (["enter"], [approx(math.sqrt(0.2 / G), rel=1e-4)])


def test_a_body_that_bounces_in_and_out_within_a_tick_is_reported(lab):
    lab.floor()
    lab.add(Sphere(0.05), (0, 0, 0.35), velocity=(0, 0, -30), restitution=1)
    world = run(lab, 0.1, gravity=SPACE, triggers=[Trigger("mat", Box((1, 1, 0.1)))])
    assert crossings(world) == (["enter", "leave"], approx([0.25 / 30, 0.35 / 30], rel=0.02))


def test_a_trigger_rides_on_a_body_and_can_be_switched(lab):
    cart = lab.cube(1, Track([0, 2], [(0, 0, 0), (20, 0, 0)]), type="animated")
    for x in 5, 15:
        lab.add(Sphere(0.25), (x, 2, 0), start_asleep=True)
    lab.add(Sphere(0.25), (8, 2, 0), start_asleep=True, layers=["Ghost"])
    switch = Track([0, 1.5], [True, False])
    arm = Trigger("arm", Box((1, 9, 1)), body=cart, enabled=switch, mask=["Default"])
    kinds, times = crossings(run(lab, 2, triggers=[arm]))
    assert kinds == ["enter", "leave"] * 2 and times == approx([0.425, 0.575, 1.425, 1.5], abs=1e-3)


def test_what_rests_in_a_trigger_stays(lab):
    lab.floor()
    box = lab.cube(1, (0, 0, 0.5))
    events = run(lab, 1, triggers=[Trigger("room", Box((4, 4, 4)))]).events
    assert [event[:2] for event in events] == [(0, "enter")] and events.inside("room", 1) == [box]


def test_a_trigger_frees_a_body_and_sets_off_a_force(lab):
    lab.add(Sphere(0.5), (-3, 0, 0), velocity=(4, 0, 0), gravity_scale=0)
    rock = lab.cube(1, (0, 5, 0))
    ball = lab.add(Sphere(0.5), (0, 9, 0), mass=1, gravity_scale=0)
    world = run(
        lab,
        2,
        triggers=[Trigger("wire", Box((1, 1, 1)))],
        releases=[Release("trap", [rock], on_hit=False, trigger="wire", delay=0.5)],
        forces=[Impulse("kick", body=ball, impulse=(0, 0, 1), trigger="wire", delay=0.25)],
    )
    assert world.positions[1:, 2] == approx([-G / 2, 1.25])


def test_a_hit_frees_a_whole_group_which_keeps_its_speed_and_takes_the_momentum(lab):
    group = [lab.cube(1, Track([0, 2], [(0, 0, z), (0, 2, z)]), mass=4) for z in (0, 1.1)]
    lab.join(*group, (0, 0, 0.55), FixedJoint)
    lab.add(Sphere(0.1), (-5.6, 0.5, 0), mass=2, velocity=(10, 0, 0))
    world = run(lab, 0.25, gravity=SPACE, releases=[Release("doll", group)])
    assert world.animated[:2].all()
    for _ in range(12):
        world.step()
    assert not world.animated.any()
    assert np.array([4, 4, 2]) @ world.velocities == approx((20, 8, 0), abs=0.01)
    assert world.velocities[:2, 0].sum() > 3
    (release,) = world.events.where("release")
    assert release.body_b == group[0] and release.time == approx(0.5, abs=0.021)


@pytest.mark.parametrize(("least", "waits"), [(19, False), (21, True)])
@pytest.mark.parametrize("hitter", ["dynamic", "animated", "blast"])
def test_only_a_hit_that_is_hard_enough_frees_a_body(lab, hitter, least, waits):
    target, forces = lab.add(Sphere(0.5), mass=4), []
    if hitter == "dynamic":
        lab.add(Sphere(0.1), (-2, 0, 0), mass=2, velocity=(10, 0, 0))
    elif hitter == "animated":
        lab.cube(0.2, Track([0, 1], [(-2, 0, 0), (3, 0, 0)]), type="animated")
    else:
        forces = [Explosion("", position=(-2, 0, 0), blast=20 * 16 / math.pi)]
    release = Release("", [target], min_impulse=least)
    world = run(lab, 0.5, gravity=SPACE, forces=forces, releases=[release])
    assert world.animated[0] == waits
    speed = {"dynamic": 10 / 3, "animated": 5, "blast": 5}[hitter]
    assert world.velocities[0, 0] == approx(0 if waits else speed, rel=0.01)


def test_a_break_is_an_event(lab):
    load = lab.cube(0.5, (0, 0, 2), mass=10)
    lab.join(None, load, (0, 0, 2.25), FixedJoint, break_force=Track([0, 1], [2 * 10 * G, 1e-9]))
    (event,) = run(lab, 1).events
    assert event[1:5] == ("break", "joint 0", "", load) and event.time == approx(0.5, abs=0.025)
    assert event.place == approx((0, 0, 2.25), abs=0.005)
