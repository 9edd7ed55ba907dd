import json

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core.clips import Deformation
from kiln.physics_core.formats import kiln_json
from kiln.physics_core.formats.catalog import TARGETS
from kiln.physics_core.formats.gltf.document import load
from kiln.physics_core.model import Event, Events


def ids(path):
    model = kiln_json.load(path)
    return [item.id for item in model.bodies + model.joints]


@pytest.fixture
def yard(studio):
    post, gate = studio.box("Post", at=(5, 0, 1), type="FIXED"), studio.box("Gate", at=(6, 0, 1))
    api.add_joint([post, gate]).name = "Hinge"
    studio.box("../Crate", at=(0, 3, 1))
    api.add_ground()
    bpy.context.view_layer.update()
    return bpy.data.objects


def test_the_scene(yard, tmp_path):
    result = api.export(tmp_path / "a.kiln.json")
    assert result == api.exporting.Export((tmp_path / "a.kiln.json",), ())
    assert kiln_json.fingerprint(kiln_json.load(*result.files)) == kiln_json.fingerprint(
        api.read_model()
    )


def test_a_selection_takes_the_joints_between_its_bodies(yard, tmp_path):
    both = api.export(tmp_path / "a.kiln.json", objects=[yard["Post"], yard["Gate"]])
    assert ids(*both.files) == ["Gate", "Post", "Hinge"]
    one = api.export(tmp_path / "b.kiln.json", objects=[yard["Gate"]])
    assert (ids(*one.files), one.losses[0].subjects) == (["Gate"], ("Hinge",))


def test_each_asset_is_at_its_own_origin_and_the_scene_stays(yard, tmp_path):
    before = kiln_json.fingerprint(api.read_model())
    result = api.export(tmp_path, "kiln", each=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "Post.kiln.json",
        "_._Crate.kiln.json",
    ]
    model = kiln_json.load(tmp_path / "Post.kiln.json")
    assert [body.position for body in model.bodies] == [(1, 0, 0), (0, 0, 0)]
    assert [loss.subjects for loss in result.losses] == [("Ground",)]
    assert yard["Gate"].matrix_world.translation[:] == (6, 0, 1)
    assert kiln_json.fingerprint(api.read_model()) == before


def test_a_failure_in_the_second_file_writes_neither(yard, tmp_path):
    (old := tmp_path / "Post.kiln.json").write_text("old")
    (tmp_path / "_._Crate.kiln.json").mkdir()
    with pytest.raises(api.KilnError, match="Crate.*folder"):
        api.export(tmp_path, "kiln", each=True)
    assert old.read_text() == "old" and len(list(tmp_path.iterdir())) == 2


def test_a_shown_take_stays_shown_and_fresh(yard, studio, tmp_path):
    take = studio.fly()
    place = studio.place(yard["Gate"], 13)
    result = api.export(tmp_path, "kiln", each=True)
    assert "Left out a take" in [loss.what for loss in result.losses]
    assert api.shown_take() == take and not api.is_stale(take)
    assert studio.scene.frame_current == 13
    assert yard["Gate"].matrix_world.translation[:] == pytest.approx(place)


def test_an_assets_events_go_with_its_clips(yard, studio, tmp_path):
    hits = [
        Event(0.5, "impact", body_a="Ground", body_b=b, place=(6, 1, 0))
        for b in ("Gate", "../Crate")
    ]
    studio.fly(name="Swing", events=Events.of(hits))
    api.export(tmp_path, "gltf", each=True)
    hit = {"time": 0.5, "kind": "impact", "body_a": "Ground", "body_b": "Gate", "place": [1, 1, -1]}
    assert json.loads((tmp_path / "Post.events.json").read_bytes()) == {
        "clips": [{"name": "Swing", "seconds": 1, "events": [hit]}]
    }
    document = load(tmp_path / "Post.glb")
    (sampler,) = document["animations"].at(0)["samplers"]
    assert document.array(sampler["output"])[0] == pytest.approx((1, 0, 0))


def test_what_is_hidden_is_exported_and_stays_hidden(yard, studio, tmp_path):
    yard["Post"].hide_set(True)
    yard["Gate"].hide_viewport = yard["Gate"].hide_select = True
    studio.box("Sketch", type=None).hide_set(True)
    studio.box("Lamp", type=None).select_set(True)

    def state():
        return [(o.hide_get(), o.hide_viewport, o.hide_select, o.select_get()) for o in yard]

    before = state()
    nodes = load(*api.export(tmp_path / "a.glb").files).root["nodes"]
    assert sorted(node["name"] for node in nodes if "mesh" in node) == [
        "../Crate",
        "Gate",
        "Lamp",
        "Post",
    ]
    assert state() == before


@pytest.mark.parametrize("way", ["hide_select", "hide_viewport", "eye", "exclude"])
def test_a_body_in_a_shut_collection_is_seen_in_the_file(yard, studio, tmp_path, way):
    studio.scene.collection.children.link(shut := bpy.data.collections.new("Shut"))
    shut.objects.link(yard["Gate"])
    studio.scene.collection.objects.unlink(yard["Gate"])
    layer = bpy.context.view_layer.layer_collection.children["Shut"]
    setattr(shut if way.startswith("hide") else layer, way.replace("eye", "hide_viewport"), True)
    nodes = load(*api.export(tmp_path / "a.glb").files).root["nodes"]
    assert {node["name"]: node["translation"] for node in nodes if "mesh" in node}["Gate"] == [
        6,
        1,
        0,
    ]
    assert not bpy.context.selected_objects and len(bpy.data.collections) == 1


def test_a_collection_remembers_its_export(yard, studio, tmp_path):
    studio.scene.collection.children.link(props := bpy.data.collections.new("Props/1"))
    props.objects.link(yard["../Crate"])
    props.kiln.target, props.kiln.filepath = "UNREAL", "//out/"
    with pytest.raises(api.KilnError, match="not saved"):
        api.export_collection(props)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    studio.scene.collection.kiln.target = "KILN"
    assert bpy.ops.kiln.export(filepath=str(tmp_path / "whole.glb")) == {"FINISHED"}
    (tmp_path / "whole.kiln.json").unlink()
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    assert bpy.ops.kiln.export_all() == {"FINISHED"}
    assert len(ids(tmp_path / "whole.kiln.json")) == 5
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["Props_1.fbx"]


def test_the_ending_picks_the_target_where_none_was_chosen(yard, tmp_path):
    assert bpy.ops.kiln.export(filepath=str(tmp_path / "yard.tscn")) == {"FINISHED"}
    assert (tmp_path / "yard.tscn").read_text("utf-8").startswith("[gd_scene")


def test_a_file_beside_the_export_never_replaces_a_kept_one(yard, tmp_path):
    (kept := tmp_path / "a.bin").write_text("mine")
    with pytest.raises(api.KilnError, match="write over"):
        api.export(tmp_path / "a.gltf", protect=[kept])
    assert kept.read_text() == "mine" and list(tmp_path.iterdir()) == [kept]


@pytest.mark.parametrize(
    "target, name, neighbor", [("godot", "a.tscn", "a.glb"), ("unity", "a.fbx", "a.kiln.json")]
)
def test_only_an_earlier_exports_model_is_replaced(yard, tmp_path, target, name, neighbor):
    (mine := tmp_path / neighbor).write_text("mine")
    with pytest.raises(api.KilnError, match=f"would replace .*{neighbor}"):
        api.export(tmp_path / name, target)
    assert mine.read_text() == "mine" and list(tmp_path.iterdir()) == [mine]
    mine.unlink()
    api.export(tmp_path / name, target)
    first, yard["Gate"].location.x = mine.read_bytes(), 9
    api.export(tmp_path / name, target)
    assert mine.read_bytes() != first


@pytest.mark.parametrize("target", TARGETS)
def test_every_target_leaves_the_scene_as_it_was(yard, studio, tmp_path, target):
    def state():
        poses = [(ob.name, np.round(ob.matrix_world, 5).tolist(), ob.select_get()) for ob in yard]
        scene = studio.scene
        frames = scene.frame_start, scene.frame_current, scene.frame_end
        return set(bpy.data.user_map()), poses, scene.name, frames, scene.kiln.shown_take

    take = studio.fly()
    studio.scene.frame_set(7)
    before = state()
    assert len(api.export(tmp_path, target, each=True).files) >= 2
    assert state() == before and not api.is_stale(take)


@pytest.mark.parametrize("target", [name for name, target in TARGETS.items() if target.clips])
def test_a_takes_mesh_animation_is_listed(yard, studio, tmp_path, target):
    corners = np.array([vertex.co for vertex in yard["Gate"].data.vertices], np.float32)
    swelling = corners * np.linspace(1, 2, 25, dtype=np.float32)[:, None, None]
    studio.fly(deformations=(Deformation("Gate", swelling),))
    result = api.export(tmp_path / f"a{TARGETS[target].endings[0]}", target)
    assert [loss.subjects for loss in result.losses if "mesh animation" in loss.what] == [("Gate",)]
