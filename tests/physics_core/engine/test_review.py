import math

import numpy as np
import pytest
from kiln.physics_core.clips import bake
from kiln.physics_core.engine import World
from kiln.physics_core.errors import KilnError
from kiln.physics_core.model import Box, Child, Compound, Pose, Sphere


def run(lab, callback, seconds):
    world, places = World(lab.model(seconds), threads=1), []
    for _ in range(round(24 * seconds)):
        world.step(callback)
        places.append(world.positions)
        assert not world.excesses.any()
    return np.array(places), world


def test_a_callback_that_only_looks_changes_no_bit(lab):
    lab.floor()
    lab.heap(8)
    seen = []
    places = run(lab, seen.append, 1)[0]
    assert (places == run(lab, None, 1)[0]).all()
    on_floor = seen[-1].body_a == 0
    assert seen[-1].time == pytest.approx(1) and on_floor.any()
    assert seen[-1].point[on_floor, 2] == pytest.approx(0, abs=1e-9)
    assert seen[-1].normal[on_floor, 2] == pytest.approx(1)


def test_a_platform_that_lets_a_body_through_from_below(lab):
    lab.add(Box((4, 4, 0.2)), (0, 0, 2), type="fixed")
    lab.cube(0.5, (0, 0, 0), velocity=(0, 0, 8))

    def one_way(contacts):
        contacts.enabled &= (contacts.normal[:, 2] > 0.5) & (contacts.gap > -0.05)

    places, world = run(lab, one_way, 2)
    assert places[:, 1, 2].max() == pytest.approx(64 / 2 / 9.81, abs=0.005)
    assert places[-1, 1, 2] == pytest.approx(2.35, abs=0.002)
    assert [event.normal[2] for event in world.events] == [1]


def test_one_of_a_pairs_contacts_can_be_vetoed(lab):
    parts = [Child(Box((20, 20, 1)), Pose((0, 0, -0.5))), Child(Box((1, 9, 9)), Pose((2, 0, 0)))]
    for order in parts, parts[::-1]:
        lab.bodies.clear()
        lab.add(Compound(order), type="fixed")
        lab.add(Sphere(0.5), (0, 0, 0.5), friction=0, velocity=(4, 0, 0))
        places = run(lab, lambda c: setattr(c, "enabled", c.normal[:, 2] > 0.9), 1)[0]
        assert places[-1, 1] == pytest.approx((4, 0, 0.5), abs=0.002)


def test_changes_do_not_add_up_from_call_to_call(lab):
    lab.floor()
    lab.cube(1, (0, 0, 0.5), friction=0.6, velocity=(3, 0, 0))

    def oil(contacts):
        contacts.friction /= 2

    assert run(lab, oil, 1.5)[0][-1, 1, 0] == pytest.approx(9 / (2 * 0.3 * 9.81), rel=0.01)


def test_a_bounce_and_a_belt(lab):
    lab.floor()
    lab.add(Sphere(0.1), (5, 5, 1.1), friction=0)
    lab.cube(1, (0, 0, 0.5))

    def alter(contacts):
        contacts.restitution[contacts.body_b == 1] = 0.8
        contacts.surface_velocity[contacts.body_b == 2] = (-1, 0, 0)

    places, world = run(lab, alter, 1)
    assert places[12:, 1, 2].max() == pytest.approx(0.1 + 0.64, rel=0.01)
    assert world.velocities[2] == pytest.approx((1, 0, 0), abs=0.01)


@pytest.mark.parametrize(
    "fault, message",
    [
        (lambda c: 1 / 0, "callback raised ZeroDivisionError"),
        (lambda c: c.friction.fill(math.nan), "it set friction to nan"),
        (lambda c: c.restitution.fill(2), "between 0 and 1"),
        (lambda c: setattr(c, "enabled", [True] * 999), "enabled must stay an array"),
    ],
)
def test_after_a_fault_the_world_goes_on_as_if_there_had_been_none(lab, fault, message):
    lab.floor()
    lab.heap(8)
    expected, world = run(lab, None, 1)[0], run(lab, None, 0.5)[1]
    with pytest.raises(KilnError, match=message):
        world.step(lambda contacts: contacts.time > 0.53 and fault(contacts))
    assert world.frame == 13
    for _ in range(12):
        world.step()
    assert (world.positions == expected[-1]).all()


def test_the_contacts_that_there_are_now(lab):
    lab.floor()
    lab.stack(2, 1)
    contacts = run(lab, None, 1)[1].contacts
    assert sorted(contacts.point[:, 2]) == pytest.approx([0, 1], abs=0.002)


def test_a_bake_can_be_stepped_by_a_script(lab):
    lab.floor()
    lab.cube(1, (0, 0, 0.5), mass=2)

    def step(world):
        world.apply_force("body 1", (4, 0, 0))
        world.step(lambda contacts: contacts.friction.fill(0))

    assert bake(lab.model(1), step=step).positions[-1, 0, 0] == pytest.approx(1, rel=1e-3)
    with pytest.raises(KilnError, match="by one frame"):
        bake(lab.model(1), step=lambda world: None)
