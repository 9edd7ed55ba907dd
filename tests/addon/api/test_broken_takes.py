"""A fractured body among the rest of Kiln: parents, keys, clips and exports."""

import json
from dataclasses import replace

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.write.playback import world_matrices
from kiln.physics_core.clips import bake

LANDING = 1 + int(np.ceil(24 * (2 * 2.5 / 9.81) ** 0.5))  # of a unit cube from a height of 3


@pytest.fixture
def crate(studio):
    """It shatters when it lands."""
    studio.scene.frame_end = 30
    api.add_ground()
    api.fracture([ob := studio.box("Crate", at=(0, 0, 3))], pieces=6)
    ob.kiln.glue.strength = 1e4
    return ob


def points(objects):
    graph = bpy.context.evaluated_depsgraph_get()
    own = (ob.evaluated_get(graph) for ob in objects)
    return np.array([ob.matrix_world @ vertex.co for ob in own for vertex in ob.data.vertices])


def seen(studio, frame):
    """The corners of all that renders."""
    studio.scene.frame_set(frame)
    return points(ob for ob in studio.scene.objects if ob.type == "MESH" and not ob.hide_render)


def extent(corners):
    return np.array([corners.min(axis=0), corners.max(axis=0)])


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_mirrored_child_of_a_stretched_parent_breaks_as_a_plain_box_does(studio, unit):
    studio.scene.unit_settings.scale_length, studio.scene.frame_end = unit, 30
    api.add_ground()
    parent = studio.add("Shelf", at=(0, 0, 1 / unit), scale=np.divide((2, -1, 0.5), unit))
    crate = studio.box("Crate", (0.5, 0.5, 4), at=(0, 0, 4), parent=parent, scale=(1, 0.5, -2))
    crate.rotation_euler = np.pi / 2, 0, np.pi
    crate.scale = 1, 4, -0.25
    pieces = api.fracture([crate], pieces=6)
    crate.kiln.glue.strength = 1e4
    assert not api.bake(threads=1).warnings
    start = extent(seen(studio, 1)) * unit
    assert start == pytest.approx(np.array([(-0.5, -0.5, 2.5), (0.5, 0.5, 3.5)]), abs=1e-4)
    assert [len(seen(studio, frame)) > 8 for frame in (LANDING - 1, LANDING)] == [False, True]
    assert seen(studio, 30)[:, 2].min() * unit == pytest.approx(0, abs=0.01)
    for matrix in world_matrices(studio.scene, pieces, [30])[0, :, :3, :3]:
        assert matrix.T @ matrix == pytest.approx(np.eye(3), abs=1e-4)


def test_pieces_follow_a_form_that_is_moved_and_scaled_after_its_fracture(studio, crate):
    crate.location, crate.scale = (5, 0, 0.5), (2, -1, 1)
    crate.kiln.glue.anchored, crate.kiln.glue.strength = True, 1e6
    ball = studio.box("Ball", 0.3, at=(5.8, -2, 0.8))
    ball.kiln.body.velocity, ball.kiln.body.use_mass, ball.kiln.body.mass = (0, 40, 0), True, 500
    api.bake(threads=1)
    studio.scene.frame_set(30)
    assert crate.hide_render
    pieces = api.pieces_of(crate)
    first = world_matrices(studio.scene, pieces, [1])[0]
    corners = [
        m @ (*v.co, 1) for m, ob in zip(first, pieces, strict=True) for v in ob.data.vertices
    ]
    wanted = np.array([(4, -0.5, 0), (6, 0.5, 1)])
    assert extent(np.array(corners)[:, :3]) == pytest.approx(wanted, abs=1e-4)


def test_a_form_follows_its_keys_and_breaks_where_it_is_dropped(studio, crate):
    for frame, x, kind in (1, 0, "ANIMATED"), (6, 2, "ANIMATED"), (9, 2, "DYNAMIC"):
        crate.location.x, crate.kiln.body.type = x, kind
        for path in "location", "kiln.body.type":
            crate.keyframe_insert(path, frame=frame)
    api.bake(threads=1)
    assert len(seen(studio, LANDING + 7)) == 8
    corners = seen(studio, LANDING + 8)
    assert len(corners) > 8 and extent(corners)[:, 0] == pytest.approx((1.5, 2.5), abs=0.2)


def test_a_form_that_waits_hangs_until_it_is_hit(studio, crate):
    crate.kiln.release.on_hit = True
    studio.box("Ball", 0.3, at=(0, 0, 4.9))
    api.bake(threads=1)
    assert studio.place(crate, 12) == pytest.approx((0, 0, 3))
    assert seen(studio, 30)[:, 2].min() < 1


def test_a_take_that_starts_after_the_break_shows_the_pieces(studio, crate):
    studio.scene.kiln.clip.pre_roll = 24
    api.bake(threads=1)
    assert len(seen(studio, 1)) > 8 and crate.hide_render


def test_a_skeleton_shows_what_the_take_does(studio, crate, tmp_path):
    api.bake(threads=1)
    wanted = {frame: seen(studio, frame) for frame in (1, LANDING - 1, LANDING, 30)}
    rig = api.to_skeleton(path=tmp_path / "crate.glb")
    assert len(rig.data.bones) == 8
    (skin,) = rig.children
    bones = [rig.pose.bones[skin.vertex_groups[v.groups[0].group].name] for v in skin.data.vertices]
    for frame, corners in wanted.items():
        studio.scene.frame_set(frame)
        shown = points([skin])[[bone.scale.x > 0 for bone in bones]]
        assert len(shown) == len(corners)
        assert np.linalg.norm(shown[:, None] - corners, axis=2).min(axis=1).max() < 1e-4
    assert api.to_texture(tmp_path / "played.glb")


@pytest.mark.parametrize("target", ["gltf", "godot", "unreal", "unity", "usd", "mjcf"])
def test_every_target_gets_both_forms_and_the_scene_is_unharmed(studio, crate, tmp_path, target):
    take, before = api.bake(threads=1), seen(studio, 25)
    ending = {"gltf": "glb", "godot": "tscn", "usd": "usda", "mjcf": "xml"}.get(target, "fbx")
    files = api.export(tmp_path / f"crate.{ending}", target).files
    for stem, has_pieces in ("crate", False), ("crate_broken", True):
        path = tmp_path / f"{stem}.{ending}"
        assert path in files
        path = path.with_suffix(".glb") if target == "godot" else path  # its scene has events
        assert (b"piece" in path.read_bytes()) == has_pieces
    assert (seen(studio, 25) == before).all() and not api.is_stale(take)
    api.edit_setup()
    assert len(seen(studio, 25)) == 8


def test_the_broken_file_plays_the_take(studio, crate, tmp_path):
    crate.scale = 1, -2, 1
    api.bake(threads=1)
    names = [piece.name for piece in api.pieces_of(crate)]
    frames = [1, 10, 30]
    wanted = world_matrices(studio.scene, api.pieces_of(crate), frames)[..., :3, 3]
    api.export(tmp_path / "crate.glb")
    clips = json.loads((tmp_path / "crate.events.json").read_text())["clips"]
    assert "Crate" in [event["source"] for event in clips[0]["events"] if event["kind"] == "break"]
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "crate_broken.glb"))
    pieces = [bpy.data.objects[name] for name in names]
    played = world_matrices(studio.scene, pieces, [frame - 1 for frame in frames])[..., :3, 3]
    assert played == pytest.approx(wanted, abs=1e-4) and all(piece.data for piece in pieces)


def test_a_strip_swaps_the_forms_too(studio, crate):
    api.push_to_nla(api.bake(threads=1))
    assert [len(seen(studio, frame)) > 8 for frame in (1, 30, 2)] == [False, True, False]


def test_a_form_settles_and_is_thrown_whole(studio, crate):
    pieces = api.pieces_of(crate)
    assert not api.settle([crate, *pieces]).warnings
    assert extent(points(pieces))[:, 2] == pytest.approx((0, 1), abs=0.002)
    api.throw(crate, (3, 0, 2), 20)
    crate.kiln.glue.strength = 1e6
    api.bake(threads=1)
    assert studio.place(crate, 20) == pytest.approx((3, 0, 2), abs=0.01)


def test_a_throw_meets_a_form_on_its_frame(studio, crate):
    crate.location.z, crate.kiln.glue.anchored, crate.kiln.glue.strength = 0.5, True, 1e5
    api.throw(studio.box("Stone", 0.3, at=(-5, 0, 1)), crate, 12)
    api.bake(threads=1)
    assert api.events().where("impact")[0].time == pytest.approx(11 / 24, abs=0.01)


def test_an_intact_form_can_be_kept_and_a_broken_one_says_why_not(studio, crate):
    first = api.bake(threads=1).name
    api.keep_part(until=10)
    api.bake(threads=1)
    assert [len(seen(studio, frame)) > 8 for frame in (LANDING - 1, LANDING)] == [False, True]
    api.keep_part(until=25, take=first)
    with pytest.raises(api.KilnError, match='pieces of "Crate" can be kept only'):
        api.bake(threads=1)


def test_hidden_pieces_still_break_and_the_buttons_keep_the_form_selected(studio, crate):
    layer, pieces = bpy.context.view_layer, api.pieces_of(crate)
    layer.update()
    layer.objects.active = pieces[0]
    pieces[0].select_set(True)
    assert bpy.ops.kiln.show_pieces(shown=False) == {"FINISHED"}
    assert bpy.context.selected_objects == [crate] == [bpy.context.object]
    api.bake(threads=1)
    assert seen(studio, 30)[:, 2].max() < 1.5
    assert all(piece.visible_get() for piece in pieces) and not crate.visible_get()
    api.edit_setup()
    layer.update()
    assert crate.visible_get() and not any(piece.visible_get() for piece in pieces)


def test_select_all_reaches_the_form_and_not_its_pieces(studio, crate):
    api.add_bodies(studio.scene.objects, shape="BOX")
    assert {piece.kiln.collider.shape for piece in api.pieces_of(crate)} == {"HULL"}
    api.bake(threads=1)
    studio.scene.frame_set(30)
    api.remove_physics(studio.scene.objects)
    assert list(bpy.data.objects) == [crate] and not (crate.hide_render or crate.hide_viewport)


def test_the_sample_building_stands_still_and_falls_when_its_columns_go(addon, root):
    bpy.ops.wm.open_mainfile(filepath=str(root / "sample_blends" / "demolition.blend"))
    assert api.check() == []
    clip = bake(replace(api.read_model(), frame_end=110, quality="draft"), threads=1)
    heights = clip.positions[:, 1:, 2]
    assert (clip.positions[20] == clip.positions[0]).all()
    assert np.median(heights[-1]) < np.median(heights[0]) / 4
