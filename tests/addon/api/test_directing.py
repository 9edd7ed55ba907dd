"""Clip settings, streaming, Live, keeping and variations, through Blender."""

import time
from concurrent.futures import ThreadPoolExecutor

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.operators import live
from kiln.addon.ui.preview import Solids, poses_of
from kiln.physics_core import worker

G = 9.81


@pytest.fixture(scope="module", autouse=True)
def no_worker_left():
    yield
    worker.shutdown()


def fallen(frames):
    return pytest.approx(-G / 2 * (frames / 24) ** 2, abs=1e-4)


def test_pre_roll_trim_and_keyed_speed_reach_the_keys(studio):
    box, clip = studio.box(), studio.scene.kiln.clip
    take = api.bake(threads=1)
    clip.pre_roll, clip.use_trim, clip.trim_start, clip.trim_end = 4, True, 3, 21
    assert api.is_stale(take)
    studio.key(clip, "speed", {1: 1.0, 11: 0.25}, "CONSTANT")
    take = api.bake(threads=1)
    assert (take.frame_start, take.frame_end) == (3, 21)
    assert [studio.place(box, f)[2] for f in (1, 11, 19, 25)] == list(
        map(fallen, (6, 14, 16, 16.5))
    )
    assert not api.is_stale(take)  # on a frame where the speed is another
    api.remove_take(take)
    assert studio.place(box, 9)[2] == 0


def test_a_loop_is_a_cyclic_action_whose_last_key_repeats_its_first(studio):
    bob = studio.box(size=0.1, at=(0.2, 0, -0.25))
    api.add_joint([bob], "BALL").matrix_world.translation = (0, 0, 0)
    studio.scene.kiln.clip.use_loop = True
    take = api.bake(threads=1)
    action = bob.animation_data.action
    assert take.loops and action.use_cyclic and action.frame_range[:] == (1, 26)
    assert studio.world(bob, 26) == pytest.approx(studio.world(bob, 1), abs=1e-6)
    assert studio.place(bob, 13)[0] < -0.1


def test_a_late_key_resumes_in_the_worker_to_the_same_keys(studio):
    studio.scene.frame_end = 60
    box, hand = studio.box(at=(0, 0, 2)), studio.box("Hand", type="ANIMATED")
    api.add_ground()
    studio.key(hand, "location", {1: (-3, 0, 0.6), 45: (-2, 0, 0.6), 60: (0, 0, 0.6)})
    api.start_bake(threads=1).finish()
    studio.key(hand, "location", {60: (1, 0.3, 0.6)})
    assert 35 <= api.start_bake(threads=1).finish().resumed_frame <= 45
    resumed = studio.keys(box)
    studio.scene.kiln.gravity.z = -1
    api.start_bake(threads=1).finish()
    studio.scene.kiln.gravity.z = -G
    assert not api.start_bake(threads=1).finish().resumed
    assert studio.keys(box) == resumed and studio.place(box, 60)[0] > 1


def test_a_bake_streams_and_can_be_stopped_and_kept(studio):
    box = studio.box()
    studio.scene.frame_end, studio.scene.kiln.clip.use_reduce = 100_000, True
    bake = api.start_bake(threads=1)
    while not (latest := bake.latest):
        time.sleep(0.005)
    bake.stop()
    points, (pose,) = Solids(bake.model).triangles["DYNAMIC"][0], poses_of(latest, 1.0)
    corners = points.reshape(-1, 4)[:, :3] @ pose[:3, :3] + pose[3, :3]
    assert corners[:, 2].max() - 0.5 == pytest.approx(
        -G / 2 * ((latest.frame - 1) / 24) ** 2, 1e-4, 1e-5
    )
    assert box.location.z == 0
    take = bake.finish()
    assert latest.frame <= take.frame_end < 100_000 and "stopped" in take.warnings[0].text
    assert studio.place(box, 2)[2] == pytest.approx(-G / 2 / 24**2, abs=1e-3)


@pytest.mark.parametrize("upset", ["save", "undo", "delete", "cancel"])
def test_a_bake_that_is_upset_leaves_the_scene_whole(studio, upset, tmp_path):
    studio.box(), studio.box("Other", at=(3, 0, 0))
    api.bake(threads=1)
    bpy.ops.ed.undo_push(message="Baked")
    bpy.data.objects["Box"].kiln.body.velocity.x = 1
    bpy.ops.ed.undo_push(message="Thrown")
    bake = api.start_bake(threads=1)
    if upset == "save":
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "mid.blend"))
        bake.finish()
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "mid.blend"))
    elif upset == "cancel":
        bake.cancel()
    else:
        bpy.ops.ed.undo() if upset == "undo" else bpy.data.objects.remove(bpy.data.objects["Other"])
        bake.finish()
    (take,) = studio.scene.kiln.takes
    x, _, z = studio.place(bpy.data.objects["Box"], 25)
    assert (x, z) == (pytest.approx(int(upset in ("undo", "delete"))), fallen(24))
    assert api.is_stale(take)
    api.remove_take(take)
    assert not bpy.data.actions and studio.place(bpy.data.objects["Box"], 25).tolist() == [0, 0, 0]


def settle():
    """What Live's timer does, until it has nothing to do."""
    bpy.context.view_layer.update()
    live.tick()
    while live.state.bake:
        time.sleep(0.01)
        live.tick()


def test_live_bakes_each_change_once_and_tells_of_a_fault(studio):
    box, scene = studio.box(), studio.scene
    bpy.context.window_manager.kiln_live = True
    settle()
    first = api.shown_take().uid
    settle()
    assert api.shown_take().uid == first

    box.kiln.body.velocity = (1, 0, 0)
    bpy.context.view_layer.update()
    live.tick()
    box.kiln.body.velocity = (2, 0, 0)  # in the middle of that bake
    settle()
    assert len(scene.kiln.takes) == 1 and studio.place(box, 25)[0] == pytest.approx(2)

    box.kiln.body.type = "FIXED"
    settle()
    assert "nothing to bake" in live.state.problem
    box.kiln.body.type, scene.frame_end = "DYNAMIC", 100_000
    bpy.context.view_layer.update()
    live.tick()
    bake = live.state.bake
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    assert bake.done and not bpy.context.window_manager.kiln_live and not live.state.bake


def test_kept_bodies_push_the_ones_that_are_redone(studio):
    studio.scene.kiln.gravity = (0, 0, 0)
    hero, extra = studio.box("Hero"), studio.box("Extra", at=(2, 5, 0))
    hero.kiln.body.velocity = (3, 0, 0)
    api.bake(threads=1)
    assert api.keep_part([hero]) == 1
    api.edit_setup()
    extra.location.y, hero.kiln.body.velocity = 0, (0, 0, 9)
    for _ in range(2):
        api.bake(threads=1)
    assert studio.scene.kiln.takes.keys() == ["Take 1", "Take 2"]
    assert studio.place(hero, 25) == pytest.approx((3, 0, 0), abs=1e-5)
    assert studio.place(extra, 25)[0] == pytest.approx(4, abs=0.05)
    with pytest.raises(api.KilnError, match="being kept"):
        api.bake("Take 1")
    api.remove_take("Take 1")
    assert api.is_stale("Take 2")
    api.bake(threads=1)
    assert studio.place(hero, 25)[2] == pytest.approx(9, abs=0.5)


def test_all_is_kept_up_to_a_frame_and_goes_on_from_there(studio):
    box = studio.box()
    api.bake(threads=1)
    studio.scene.frame_set(13)
    bpy.ops.kiln.keep_part(part="SO_FAR")
    studio.scene.kiln.gravity = (0, 0, 0)
    api.bake(threads=1)
    assert studio.place(box, 13)[2] == fallen(12)
    assert studio.place(box, 25)[2] == pytest.approx(-G / 8 - G / 4, abs=1e-3)
    for arguments in ([studio.add("Stranger")],), (None, -5):
        with pytest.raises(api.KilnError, match="Take 2"):
            api.keep_part(*arguments)


@pytest.fixture
def die(studio):
    studio.scene.frame_end = 48
    die = studio.box("Die", 0.016, at=(0, 0, 0.1), scale=(1, -1, 1))
    die.kiln.body.velocity, die.kiln.body.spin = (0.6, 0, 0), (5, 20, 3)
    api.add_ground()
    settings = studio.scene.kiln.variations
    settings.body, settings.side, settings.spread.spin = die, "NEGATIVE_X", 15
    return die


def test_a_thrown_die_is_made_to_show_a_side_and_its_seed_repeats(studio, die):
    studio.scene.kiln.variations.seeds = 20
    assert bpy.ops.kiln.bake_variations() == {"FINISHED"}
    take = api.shown_take()
    assert take.score > 0 and take.name == f"Seed {take.seed}" and not take.stale
    assert studio.world(die, 48)[2, 0] == pytest.approx(-1, abs=1e-3)
    keys = studio.keys(die)
    studio.scene.kiln.variations.spread.spin = 1  # the take has its own
    assert api.bake(threads=1).seed and studio.keys(die) == keys


def test_the_best_by_a_function_are_kept_in_order(studio):
    box = studio.box()
    with ThreadPoolExecutor(1) as executor:
        takes = api.bake_variations(
            lambda clip: clip.positions[-1, 0, 0], 6, keep=3, executor=executor
        )
        assert api.shown_take() == takes[0]
        assert studio.place(box, 25)[0] == pytest.approx(takes[0].score)
        assert takes[0].score > takes[1].score > takes[2].score

        settings, seed = studio.scene.kiln.variations, takes[0].seed
        settings.goal, settings.script = "SCRIPT", bpy.data.texts.new("goal.py")
        with pytest.raises(api.KilnError, match='"goal.py" must define score'):
            api.bake_variations(executor=executor)
        settings.script.write("def score(clip):\n    return clip.positions[-1, 0, 0]")
        assert api.bake_variations(seeds=6, executor=executor)[0].seed == seed
        for arguments, message in (
            ((lambda clip: 1 / 0, 1), "ZeroDivision"),
            ((len, [0.5]), "whole"),
        ):
            with pytest.raises(api.KilnError, match=message):
                api.bake_variations(*arguments, executor=executor)
    assert len(studio.scene.kiln.takes) == 3


def test_a_body_is_made_to_end_in_a_region(studio):
    studio.scene.kiln.gravity = (0, 0, 0)
    ball, bin = studio.box(size=0.1), studio.box("Bin", type="FIXED", at=(0, 0.7, 0))
    bin.kiln.body.mask = [False] * 32
    settings = studio.scene.kiln.variations
    settings.goal, settings.body, settings.region, settings.spread.velocity = (
        "ENDS_INSIDE",
        ball,
        bin,
        0.6,
    )
    with ThreadPoolExecutor(1) as executor:
        assert api.bake_variations(seeds=12, executor=executor)[0].score > 0
    assert (np.abs(studio.place(ball, 25) - (0, 0.7, 0)) < 0.5).all()


@pytest.mark.parametrize("upset", ["cancel", "open"])
def test_variations_that_are_upset_change_nothing(studio, die, upset):
    work = api.start_variations(seeds=2 if upset == "open" else 5000)
    if upset == "open":
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    else:
        work.cancel()
    with pytest.raises((api.Cancelled, api.KilnError), match="Cancelled|was closed"):
        work.finish()
    assert not bpy.data.actions
    assert not [lane for lane in worker.client._lanes if lane.startswith("pool")]
