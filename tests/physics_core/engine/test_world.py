"""The same bits every time, and an end to every scene."""

import numpy as np
import pytest
from kiln.physics_core.clips import bake
from kiln.physics_core.clips.baking import prepare
from kiln.physics_core.engine import World
from kiln.physics_core.engine.native.jit import KERNELS
from kiln.physics_core.engine.warm_up import solver_kernels
from kiln.physics_core.errors import KilnError
from kiln.physics_core.formats import kiln_json
from kiln.physics_core.model import (
    Body,
    Box,
    FixedJoint,
    HingeJoint,
    Mesh,
    Model,
    Pose,
    Sphere,
    Track,
)


def busy(lab, rocks):
    lab.add(lab.grid(6, 30), type="fixed", restitution=0.3)
    heap = lab.heap(rocks)
    for a, b in zip(heap[:20:2], heap[1:20:2], strict=True):
        lab.join(a, b, lab.bodies[1 + heap.index(a)].position, HingeJoint, limits=(-1, 1))
    lab.cube(1, Track([0, 2], [(-2, 1, 0.5), (3, 1, 0.5)]), type="animated")
    lab.cube(0.3, (-3, 0, 0.15), start_asleep=True)
    return lab


def bits(result):
    return [
        getattr(result, name).tobytes()
        for name in ("positions", "rotations", "velocities", "spins")
    ]


def test_any_number_of_threads_gives_the_same_bits(lab):
    model = busy(lab, 600).model(0.5)
    alone = bits(bake(model, threads=1))
    assert bits(bake(model, threads=2)) == alone
    assert bits(bake(model, threads=3)) == alone


def test_a_restored_world_goes_on_to_the_same_bits(lab):
    model = busy(lab, 60).model(2)
    world = World(model)
    for _ in range(17):
        world.step()
    checkpoint = world.save()
    for _ in range(25):
        world.step()
    expected = bits(world)
    for resumed in world, world, World(model):
        resumed.restore(checkpoint)
        assert resumed.frame == 18
        for _ in range(25):
            resumed.step()
        assert bits(resumed) == expected


def test_a_saved_model_bakes_to_the_same_bits(lab, tmp_path):
    model = busy(lab, 40).model(1)
    kiln_json.save(model, tmp_path / "busy.kiln.json")
    assert bits(bake(kiln_json.load(tmp_path / "busy.kiln.json"))) == bits(bake(model))


def test_a_far_away_island_changes_nothing(lab):
    lab.floor()
    lab.heap(12)
    alone = lab.bake(2).positions
    lab.heap(30, at=(40, 0))
    assert np.array_equal(lab.bake(2).positions[:, :12], alone)


def test_preparing_compiles_all_that_a_bake_needs(lab):
    prepare()
    assert all(kernel.signatures for kernel in solver_kernels())
    loaded = [len(kernel.signatures) for kernel in KERNELS]
    busy(lab, 30).bake(1)
    assert [len(kernel.signatures) for kernel in KERNELS] == loaded

    queries = World(lab.model(1)).queries  # which brings kernels of its own, and shares some
    queries.cast_ray((0, 0, 9), (0, 0, 0))
    assert [kernel.__name__ for kernel in solver_kernels() if len(kernel.signatures) != 1] == []
    prepare(lambda text, share: pytest.fail(text))


def test_a_body_with_hundreds_of_contacts_carries_them_all(lab):
    lab.floor()
    lab.add(Box((6, 6, 0.2)), (0, 0, 0.1))
    for x, y in np.ndindex(12, 12):
        lab.cube(0.3, (0.45 * x - 2.5, 0.45 * y - 2.5, 0.35))
    clip = lab.bake(1)
    assert abs(clip.positions - clip.positions[0]).max() < 6e-4


def assert_warns_and_ends(clip, name):
    assert np.isfinite(clip.positions).all()
    assert np.isfinite(clip.rotations).all()
    assert any(f'"{name}"' in warning and "frame" in warning for warning in clip.warnings)


def test_a_crushed_body_is_named(lab):
    for side in -1, 1:
        path = Track([0, 0.5], [(side * 1.2, 0, 0), (side * 0.8, 0, 0)])
        lab.add(Box((1, 4, 4)), path, type="animated")
    lab.cube(1, (0, 0, 0), id="crate")
    clip = lab.bake(1, gravity=(0, 0, 0))
    assert_warns_and_ends(clip, "crate")
    assert clip.worst_overlap.body == "crate"
    assert clip.worst_overlap.distance > 0.1
    assert clip.worst_overlap.frame > 6


def test_joints_that_contradict_each_other_are_named(lab):
    lab.cube(0.5, (0, 0, 0), id="torn")
    for x in -1, 1:
        lab.joints.append(FixedJoint(f"at {x}", None, "torn", frame_a=Pose((x, 0, 0))))
    assert_warns_and_ends(lab.bake(3), "torn")


def test_an_error_of_meters_is_given_in_meters(lab):
    lab.cube(0.5, (0, 0, 0), id="torn")
    for x in -3, 3:
        lab.joints.append(FixedJoint(f"at {x}", None, "torn", frame_a=Pose((x, 0, 0))))
    (warning,) = lab.bake(1).warnings
    assert float(warning.partition("up to ")[2].partition(" m. ")[0]) >= 3


def test_an_absurd_mass_ratio_is_named(lab):
    lab.floor()
    lab.cube(0.5, (0, 0, 0.25), mass=1e-6, id="feather")
    lab.cube(0.5, (0, 0, 0.75), mass=1e6)
    assert_warns_and_ends(lab.bake(1), "feather")


@pytest.mark.parametrize("motion", [{"velocity": (0, 1e9, -1e12)}, {"spin": (1e9, 1e7, 0)}])
def test_absurd_speeds_give_finite_keys(lab, motion):
    lab.floor()
    lab.add(Box((0.1, 0.2, 0.3)), (0, 0, 1), **motion)
    assert np.isfinite(lab.bake(0.25).positions).all()


def test_what_cannot_be_baked_is_refused_at_once():
    with pytest.raises(KilnError, match="no bodies"):
        bake(Model(()))
    line = Mesh([(0, 0, 0), (0, 0, 0), (1, 0, 0)], [(0, 1, 2)])
    with pytest.raises(KilnError, match="sliver.*no triangle"):
        bake(Model([Body("sliver", line, type="fixed")]))
    with pytest.raises(KilnError, match="fewer frames"):
        bake(Model([Body(str(i), Sphere(1)) for i in range(200)], frame_end=900_000))
    with pytest.raises(KilnError, match="[Tt]hreads"):
        bake(Model([Body("ball", Sphere(1))]), threads=0)
