"""The manual's five jobs, from a plain scene to what a game gets, by the buttons' operators."""

import math
import os
import shlex
import subprocess
import wave
from pathlib import Path

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.ui.crack_lines import crack_lines
from pytest import approx


def named(name):
    return bpy.data.objects[name]


def reopen(path, load=api.import_file):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    load(path)


def as_any_program_would(path):
    bpy.ops.import_scene.gltf(filepath=str(path))


def skin_points(frame):
    bpy.context.scene.frame_set(frame)
    (skin,) = (ob for ob in bpy.context.scene.objects if ob.find_armature())
    seen = skin.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([seen.matrix_world @ vertex.co for vertex in seen.data.vertices])


def test_a_level_keeps_its_triangles_and_each_prop_gets_its_cheapest_shape(do_job, tmp_path):
    do_job("level")
    scene = (tmp_path / "level.tscn").read_text()
    assert scene.count('type="StaticBody3D"') == 5 and (tmp_path / "level.glb").exists()
    assert 'type="ConcavePolygonShape3D"' in scene
    shapes = {n: [ob.kiln.collider.shape for ob in named(n).children] for n in ("Ball", "Crate")}
    assert shapes == {"Ball": ["SPHERE"], "Crate": ["BOX"]}
    assert len(named("Table").children) == 5  # its top and its legs


def check_cabinet(path, studio):
    """Tipped on its face, the door hangs straight down and the drawer slides out, but not off."""
    reopen(path)
    bpy.context.scene.frame_end = 72
    bpy.context.scene.kiln.gravity = (0, -9.81, 0)
    named("Door").kiln.body.angular_damping = 8
    api.bake()
    assert studio.place(named("Drawer"), 72) == approx((0, -0.75 * 0.472, 0.84), abs=0.005)
    assert studio.world(named("Door"), 72)[:3, 0] == approx((0, -1, 0), abs=0.05)
    assert studio.place(named("Door"), 72) == approx((-0.34, -0.262, 0.36), abs=0.02)
    # On its back, both stay shut.
    bpy.context.scene.kiln.gravity = (0, 9.81, 0)
    api.bake()
    assert studio.place(named("Drawer"), 72) == approx((0, 0, 0.84), abs=0.002)
    assert studio.world(named("Door"), 72)[:3, 0] == approx((1, 0, 0), abs=0.01)


def test_a_cabinet_opens_outward_only(do_job, studio, tmp_path):
    do_job("cabinet")
    check_cabinet(tmp_path / "cabinet.glb", studio)


def test_a_cabinet_is_rigged_and_exported_by_clicks_in_a_window(jobs, studio, root, tmp_path):
    if not (blender := shlex.split(os.environ.get("KILN_BLENDER", ""))):
        pytest.skip("KILN_BLENDER names no Blender that can open a window")
    jobs.start_cabinet()
    bpy.context.scene.collection.kiln.filepath = "//cabinet.glb"
    bpy.ops.wm.save_as_mainfile(filepath=str(path := tmp_path / "cabinet.blend"))
    script = Path(__file__).with_name("click_cabinet.py")
    options = "--factory-startup", path, "--enable-event-simulate", "--python", script
    done = subprocess.run(
        [*blender, *options], capture_output=True, text=True, timeout=400, cwd=root
    )
    output = done.stdout + done.stderr
    assert done.returncode == 0 and "Traceback" not in output, output
    assert (tmp_path / "cabinet.glb").exists(), output
    check_cabinet(tmp_path / "cabinet.glb", studio)


@pytest.mark.parametrize("side", [1, -1])
def test_a_door_opens_away_from_its_cabinet_on_either_hand(jobs, side):
    jobs.start_cabinet()
    named("Door").scale.x, named("Door").location.x = side, -0.34 * side
    bpy.context.view_layer.update()
    joint = api.add_joint([named("Door"), named("Cabinet")]).kiln.joint
    assert [joint.angle_min, joint.angle_max] == approx(sorted((0, -side * math.radians(110))))


def test_a_carriage_is_limited_to_its_rail(studio):
    rail, carriage = studio.box("Rail", (4, 0.1, 0.1), type="FIXED"), studio.box(at=(1, 0, 0))
    bpy.context.view_layer.update()
    joint = api.add_joint([carriage, rail], "PRISMATIC").kiln.joint
    assert (joint.slide_min, joint.slide_max) == approx((-2.5, 0.5))


def test_a_walker_trips_down_the_stairs_in_the_exported_clip(do_job, jobs, tmp_path):
    do_job("stairs")
    baked = {frame: skin_points(frame) for frame in (1, jobs.TRIP_FRAME, 84)}
    top = jobs.STEPS * jobs.RISE
    assert baked[jobs.TRIP_FRAME][:, 2].max() == approx(top + 1.85, abs=0.1)  # still upright
    assert baked[84][:, 1].mean() < -1 and -0.03 < baked[84][:, 2].min() < top / 2
    assert baked[84][:, 2].max() < top
    reopen(tmp_path / "trip.glb", as_any_program_would)
    (rig,) = (ob for ob in bpy.data.objects if ob.type == "ARMATURE")
    rig.animation_data.action = take = bpy.data.actions["Take 1"]
    for frame, points in baked.items():
        played = skin_points(round(take.frame_range[0]) + frame - 1)
        assert played.min(axis=0) == approx(points.min(axis=0), abs=0.01)
        assert played.max(axis=0) == approx(points.max(axis=0), abs=0.01)


def test_a_ragdoll_is_found_under_the_empty_that_an_import_leaves_active(jobs, studio):
    jobs.start_stairs()
    named("Walker").parent = studio.add("Root")
    jobs.select("Walker", "Walker Skin", "Root")
    bpy.ops.kiln.add_ragdoll()
    assert bpy.context.object == named("Walker") and bpy.context.object.kiln.role == "RAGDOLL"


def test_a_wall_falls_with_its_sound_and_leaves_as_one_skeleton(do_job, tmp_path):
    do_job("wall")
    assert not bpy.data.armatures and bpy.context.object == named("Ball")
    pieces = len(api.pieces_of(named("Wall")))
    with wave.open(str(tmp_path / "wall.wav")) as sound:
        levels = abs(np.frombuffer(sound.readframes(sound.getnframes()), "<i2")[::2] / 2**15)
    flight, delay = (2 - 0.3 - 0.125) / 12, math.dist((8, 8.5, 3.6), (0, -0.125, 1.1)) / 343
    assert np.argmax(levels > 0.01) / 48000 == approx(flight + delay, abs=0.005)
    assert 0.1 < levels.max() < 1

    reopen(tmp_path / "wall.glb", as_any_program_would)
    (rig,) = bpy.data.armatures
    assert len(rig.bones) == pieces + 3  # with the intact wall, the ball and the root
    first, last = (round(frame) for frame in bpy.data.actions[0].frame_range)
    assert skin_points(first)[:, 1].max() == approx(0.125, abs=0.001)
    assert np.median(skin_points(last)[:, 1]) > 0.5


def test_the_fracture_button_shows_cracks_in_place_of_pieces(jobs):
    jobs.start_wall()
    wall = jobs.select("Wall")
    wall.scale, wall.rotation_euler.z = (2, 1, -1), 1
    bpy.ops.kiln.fracture()
    assert all(piece.hide_viewport for piece in api.pieces_of(wall))
    middles = np.vstack(list(crack_lines(bpy.context.scene, wall))).mean(axis=1)
    outward = abs(middles - (0, 0, 1)) / (1.5, 0.125, 1)
    assert len(middles) > 200 and outward.max(axis=1) == approx(1, abs=1e-4)


def test_an_adopted_pendulum_swings_into_the_crates(do_job, studio):
    do_job("adopt")
    assert api.shown_take().body_count == 11 and not bpy.context.scene.rigidbody_world.enabled
    swing = np.array([studio.place(named("Weight"), frame) for frame in range(1, 73)])
    assert np.linalg.norm(swing - (0, 0, 3.2), axis=1) == approx(2.5, abs=0.002)
    top = named("Crate.009")
    assert studio.place(top, 15) == approx((0, 0, 1.75), abs=0.003)
    assert studio.place(top, 72)[2] < 1
