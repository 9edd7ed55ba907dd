"""Pairs that never collide, and pairs that wait until they have parted."""

import numpy as np
import pytest
from kiln.physics_core.engine import World
from kiln.physics_core.errors import KilnError
from kiln.physics_core.model import Body, Model, Sphere, Track

BALL = Sphere(0.1)


def run(bodies, frames=48, **more):
    world = World(Model(bodies, gravity=(0, 0, 0), **more), threads=1)
    for _ in range(frames):
        world.step()
    return world


def test_a_body_passes_through_what_it_ignores_and_nothing_else():
    flying = Body("a", BALL, velocity=(1, 0, 0), ignores=["b"])
    others = [Body("b", BALL, position=(0.5, 0, 0)), Body("c", BALL, position=(1, 0, 0))]
    speeds = run([flying, *others]).velocities[:, 0]
    assert speeds == pytest.approx([0.5, 0, 0.5], abs=0.01)


def test_ignoring_a_stranger_is_refused():
    with pytest.raises(KilnError, match='"a" names "b"'):
        Model([Body("a", BALL, ignores=["b"])])


@pytest.mark.parametrize("other, distance", [("doll", 0.15), ("another", 0.2), (None, 0.2)])
def test_only_bodies_of_one_group_stay_inside_each_other(other, distance):
    bodies = [Body("a", BALL, group="doll"), Body("b", BALL, position=(0.15, 0, 0), group=other)]
    assert np.ptp(run(bodies).positions[:, 0]) == pytest.approx(distance, abs=2e-3)


@pytest.mark.parametrize("released", [0, 0.5])
def test_once_parted_they_collide_again(released):
    kind = Track([0, released], ("animated", "dynamic")) if released else "dynamic"
    anvil = Body("anvil", BALL, type="fixed", group="doll")
    ball = Body("ball", BALL, type=kind, position=(0, 0, 0.1), velocity=(0, 0, 2), group="doll")
    world = World(Model([anvil, ball]), threads=1)
    start, heights = world.save(), []
    for _ in range(2):
        for _ in range(36):
            world.step()
            heights.append(world.positions[1, 2])
        world.restore(start)
    assert max(heights) == pytest.approx(0.1 + 2**2 / (2 * 9.81), abs=3e-3)
    assert heights[-1] == pytest.approx(0.2, abs=1e-3)
    assert heights[:36] == heights[36:]
