"""Soft things meet glued pieces as the one body that they make."""

import numpy as np
import pytest
from kiln.physics_core.engine import World
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import Body, Box, Glue, Impulse, Model, Rope, Tie

HOOK, KNOT = np.array((0, 0, 2.0)), np.array((0.6, 0, 1.2))
CRATE = Body("crate", Box((0.4, 0.4, 0.4)), position=(0.6, 0, 1.0))
# Each is turned, so that its axes are not the Glue's.
SLICES = tuple(
    Body(
        f"slice{i}",
        Box((0.4, 0.1, 0.4)),
        position=(0.6, 0, 0.85 + 0.1 * i),
        rotation=quaternions.from_rotation_vector(np.array((np.pi / 2, 0, 0))),
    )
    for i in range(4)
)


def pendulum(body, bodies, **more):
    ties = Tie([0]), Tie([8], body=body, clamped=True)
    rope = Rope("rope", np.linspace(HOOK, KNOT, 9), thickness=0.03, ties=ties)
    return World(Model(bodies, softs=(rope,), **more), threads=1)


def glued(strength, intact):
    return (Glue("glue", tuple(each.id for each in SLICES), strength=strength, intact=intact),)


def knot_after(world, frames):
    for _ in range(frames):
        world.step()
    return world.vertices["rope"][-1]


@pytest.mark.parametrize("intact", ["crate", None])
def test_a_glued_crate_swings_as_a_solid_one(intact):
    bodies = (CRATE, *SLICES) if intact else SLICES
    world = pendulum(intact or "slice3", bodies, glues=glued(1e8, intact))
    wanted = knot_after(pendulum("crate", (CRATE,)), 8)
    assert wanted[0] < 0.4
    assert knot_after(world, 8) == pytest.approx(wanted, abs=0.002)


def test_a_rope_keeps_its_piece_when_the_rest_breaks_off():
    blow = Impulse("blow", body="slice0", impulse=(0, 30, -30), time=0.05)
    world = pendulum("crate", (CRATE, *SLICES), glues=glued(100.0, "crate"), forces=(blow,))
    start = world.save()
    knot = knot_after(world, 8)
    assert np.linalg.norm(world.positions[1] - world.positions[4]) > 0.6
    top = world.positions[4] + quaternions.rotate(world.rotations[4], (0, 0.05, 0))
    assert knot == pytest.approx(top, abs=0.002)
    assert np.linalg.norm(knot - HOOK) < 1.005
    world.restore(start)
    assert (knot_after(world, 8) == knot).all()
