import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.export.fbx_scenery import write_fbx, write_fbx_takes
from kiln.addon.export.gltf_nodes import node_matrices
from kiln.addon.export.gltf_scenery import gltf_scenery
from kiln.addon.export.job import Job
from kiln.addon.read.stage import Stage
from kiln.physics_core.formats.gltf.nodes import Tree
from kiln.physics_core.formats.json_text import Item
from kiln.physics_core.formats.targets import Y_UP


@pytest.fixture
def job(studio, tmp_path):
    def make():
        api.edit_setup()
        scene = studio.scene
        scene.frame_set(1)
        objects, takes = list(scene.objects), list(scene.kiln.takes)
        return Job(scene, None, tmp_path / "a.x", "a", None, {}, objects, takes, None, {})

    return make


@pytest.mark.parametrize("unit", [1, 0.01])
def test_objects_and_bones_are_where_their_nodes_are(studio, job, unit):
    studio.scene.unit_settings.scale_length = unit
    rig = studio.chain(2)
    rig.rotation_euler, rig.scale = (1, 0.2, 0), (2, 2, 2)
    rig.pose.bones["bone1"].rotation_quaternion = (0.8, 0.6, 0, 0)
    studio.key(rig.pose.bones["bone0"], "location", {1: (1, 0, 0), 9: (2, 0, 0)})
    hat = studio.box("bone1", at=(1, 2, 3), scale=(-1, 1, 2), parent=rig)
    hat.parent_type, hat.parent_bone = "BONE", "bone1"
    document, nodes = gltf_scenery(job())
    assert set(nodes) == {rig, hat, *rig.pose.bones}
    world = Tree(document).world_matrices()[list(nodes.values())]
    assert node_matrices(Stage(studio.scene), list(nodes), Y_UP, unit) == pytest.approx(
        world, abs=1e-5
    )
    assert rig.pose.bones["bone1"].rotation_quaternion[:] == pytest.approx((0.8, 0.6, 0, 0))
    assert document.root["accessors"][0]["max"] == pytest.approx([unit / 2] * 3)


def test_each_take_is_one_clip_of_its_name(studio, job):
    box = studio.box(at=(0, 0, 2))
    studio.fly((0, 3, 0), name="North"), studio.fly((0, 0, 1), (0, 0, 9), name='Up "fast"')
    document, nodes = gltf_scenery(job())
    north, up = document.root["animations"]
    assert (north["name"], up["name"]) == ("North", 'Up "fast"')
    (sampler,) = north["samplers"]
    assert document.array(Item(sampler["input"]))[-1] == pytest.approx(1)
    assert document.array(Item(sampler["output"]))[-1] == pytest.approx((0, 2, -3))
    turns = document.array(Item(up["samplers"][1]["output"]))
    assert (np.einsum("ij,ij->i", turns[1:], turns[:-1]) > 0.9).all()
    assert document.root["nodes"][nodes[box]]["translation"] == [0, 2, 0]


def test_a_take_as_fbx_plays_when_it_is_imported(studio, job, tmp_path):
    studio.box(at=(0, 0, 2))
    studio.fly((0, 3, 0), name="North")
    write_fbx(job(), tmp_path / "a.fbx")
    assert write_fbx_takes(job()) == {"North": tmp_path / "a@North.fbx"}
    assert studio.scene.name == "Scene"
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.import_scene.fbx(filepath=str(tmp_path / "a@North.fbx"), anim_offset=0)
    assert "North" in bpy.data.actions[0].name
    assert studio.place(bpy.data.objects["Box"], 25) == pytest.approx((0, 3, 2), abs=1e-4)
