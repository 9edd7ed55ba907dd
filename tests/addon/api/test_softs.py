"""Soft things, as Blender plays their takes."""

import json
from pathlib import Path

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.read.meshes import gather
from kiln.physics_core.clips import bake
from kiln.physics_core.formats import kiln_json
from kiln.physics_core.model import Cloth, Network, Rope, SoftBody

CHARACTER = Path(__file__).resolve().parents[4] / "shared/assets/characters/cesium_man.glb"


def grid(count=8, size=1.0, **place):
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=count, y_subdivisions=count, size=size, **place)
    return bpy.context.object


def banner(**place):
    """Cloth that hangs by its first row."""
    ob = grid(**place)
    ob.vertex_groups.new(name="Pin").add(list(range(9)), 1.0, "REPLACE")
    api.add_softs([ob])
    return ob


def curve(studio, *points):
    data = bpy.data.curves.new("Rope", "CURVE")
    data.dimensions, data.bevel_depth = "3D", 0.02
    own = data.splines.new("POLY").points
    own.add(len(points) - 1)
    own.foreach_set("co", np.c_[points, np.ones(len(points))].ravel())
    return studio.add("Rope", data)


def shown(ob, frame):
    """Its evaluated points, in the world."""
    bpy.context.scene.frame_set(frame)
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        if instance.object.original == ob and instance.object.type in ("MESH", "CURVES"):
            own = gather(instance.object.data.attributes["position"].data, "vector", np.float32, 3)
            matrix = np.array(instance.matrix_world)
            return own @ matrix[:3, :3].T + matrix[:3, 3]
    raise AssertionError("it shows nothing")


def test_a_take_plays_the_simulation_and_leaves_the_mesh_alone(scene):
    scene.frame_end, scene.unit_settings.scale_length = 12, 0.5
    ob = banner(location=(1, 2, 3), rotation=(0.3, 0, 1))
    ob.scale = -1, 2, 1
    ob.modifiers.new("Thick", "SOLIDIFY").thickness = 0
    before, wanted = shown(ob, 1), bake(api.read_model()).deformations[0].positions
    take = api.bake()
    assert shown(ob, 12)[:81] * 0.5 == pytest.approx(wanted[-1], abs=1e-5)
    assert shown(ob, 12)[:9] == pytest.approx(before[:9], abs=1e-5)
    assert shown(ob, 12)[80, 2] < before[80, 2] - 0.5
    assert not api.is_stale(take)
    api.remove_take(take)
    assert shown(ob, 12) == pytest.approx(before)
    assert [(m.name, m.show_viewport) for m in ob.modifiers] == [("Thick", True)]


@pytest.mark.parametrize(
    "edit, stale",
    [
        (lambda ob: setattr(ob.kiln.soft, "bend", 1.0), True),
        (lambda ob: ob.vertex_groups[0].add([20], 0.5, "REPLACE"), True),
        (lambda ob: api.add_tie(ob, "END"), True),
        (lambda ob: setattr(ob.kiln.soft, "bone_budget", 5), False),
    ],
)
def test_what_changes_the_simulation_makes_the_take_stale(scene, edit, stale):
    scene.frame_end, ob = 2, banner()
    take = api.bake()
    edit(ob)
    assert api.is_stale(take) == stale


def test_pins_follow_the_objects_keys_and_its_armature(scene, studio):
    scene.frame_end = 10
    rig, keyed, skinned = studio.chain(1), banner(), banner(location=(0, 5, 0))
    skinned.vertex_groups.new(name="bone0").add(list(range(81)), 1.0, "REPLACE")
    skinned.modifiers.new("Rig", "ARMATURE").object = rig
    for frame, x in (1, 0), (10, 1):
        for owner in keyed, rig.pose.bones[0]:
            owner.location.x = x
            owner.keyframe_insert("location", frame=frame)
    wanted = [shown(ob, 7) for ob in (keyed, skinned)]
    api.bake()
    for ob, own in zip((keyed, skinned), wanted, strict=True):
        assert shown(ob, 7)[:9] == pytest.approx(own[:9], abs=1e-4)
        assert shown(ob, 7)[80, 2] < -0.1


def test_a_curve_carries_a_body_and_shows_as_a_tube(scene, studio):
    scene.frame_end = 12
    rope, crate = curve(studio, (0, 0, 0), (1, 0, -1)), studio.box(size=0.2, at=(1, 0, -1))
    rope.data.materials.append(paint := bpy.data.materials.new("Paint"))
    api.add_softs([rope])
    api.add_tie(rope, "START")
    api.add_tie(rope, "END", crate)
    api.bake()
    rings = shown(rope, 12).reshape(49, -1, 3)
    assert crate.location.length == pytest.approx(2**0.5, rel=0.005) and crate.location.x < 0.6
    assert rings[-1].mean(axis=0) == pytest.approx(crate.location[:], abs=1e-3)
    assert np.linalg.norm(rings - rings.mean(1)[:, None], axis=2) == pytest.approx(0.02, rel=0.01)
    instances = bpy.context.evaluated_depsgraph_get().object_instances
    paints = [i.object.data.materials[:] for i in instances if i.is_instance]
    assert [[m.name for m in each] for each in paints] == [[paint.name]]


@pytest.mark.parametrize("applied", [False, True])
def test_a_rope_is_as_thick_as_its_scaled_curve_looks(scene, studio, applied):
    rope = curve(studio, (0, 0, 0), (1, 0, 0))
    rope.scale = -3, 3, 3
    if applied:
        rope.select_set(True)
        bpy.ops.object.transform_apply()
    wide = np.ptp(shown(rope, 1)[:, 1]) if applied else 0.12
    api.add_softs([rope])
    assert rope.kiln.soft.thickness == pytest.approx(wide, rel=0.01)


def test_tying_the_pin_group_to_something_frees_it_from_its_place(scene, studio):
    scene.frame_end, ob, hand = 6, banner(), studio.add("Hand")
    studio.key(hand, "location", {1: (0, 0, 0), 6: (0, 0, 0.2)})
    api.add_tie(ob, "GROUP", hand, group="Pin")
    assert [tie.target for tie in ob.kiln.ties] == [hand]
    api.bake()
    assert shown(ob, 6)[:9, 2] == pytest.approx(0.2, abs=1e-4)


def test_hair_curves_droop_from_their_roots(scene, studio):
    scene.frame_end, data = 10, bpy.data.hair_curves.new("Hair")
    data.add_curves([6, 6])
    points = np.vstack([np.linspace((0, y, 0), (0.3, y, 0), 6) for y in (0, 0.1)])
    data.attributes["position"].data.foreach_set("vector", points.ravel())
    api.add_softs([hair := studio.add("Hair", data)])
    api.bake()
    now = shown(hair, 10)
    assert now[[0, 6]] == pytest.approx(points[[0, 6]], abs=1e-5)
    assert (now[[5, 11], 2] < -0.05).all()


def test_a_chain_of_bones_is_keyed_along_its_rope(scene, studio):
    scene.frame_end, rig = 10, studio.chain(4)
    rig.rotation_euler, rig.scale = (0, 1.5, 0.4), (0.2,) * 3
    bpy.context.view_layer.update()
    start = [np.array(bone.matrix) for bone in rig.pose.bones]
    api.add_bone_rope(rig, "bone1")
    wanted = bake(api.read_model()).deformations[0].positions[-1]
    api.bake()
    scene.frame_set(1)
    assert np.array([bone.matrix for bone in rig.pose.bones]) == pytest.approx(
        np.array(start), abs=1e-4
    )
    scene.frame_set(10)
    tails = [rig.matrix_world @ bone.tail for bone in rig.pose.bones]
    assert np.array(tails) == pytest.approx(wanted[::2], abs=0.01)
    assert tails[-1].z < -0.2


def test_torn_cloth_keeps_its_uvs(scene):
    scene.frame_end, ob = 12, banner()
    ob.kiln.soft.use_strength, ob.kiln.soft.strength = True, 0.5
    api.bake()
    count, first = len(shown(ob, 12)), shown(ob, 1)
    mesh = ob.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    uvs = gather(mesh.uv_layers[0].uv, "vector", np.float32, 2)
    assert count > 81 == len(ob.data.vertices)
    corners = first[gather(mesh.loops, "vertex_index", np.int32), :2]
    assert uvs == pytest.approx(corners + 0.5, abs=1e-5)


def skeleton_error(ob, frames):
    rig = api.to_skeleton(objects=[ob])
    gaps = [shown(rig.children[0], frame) - shown(ob, frame) for frame in frames]
    return rig, np.linalg.norm(gaps, axis=2).max()


def test_a_skeleton_keeps_to_its_budget_and_states_its_error(scene):
    scene.frame_end, ob = 16, banner()
    api.bake()
    errors = []
    for budget in 2, 12:
        ob.kiln.soft.bone_budget = budget
        rig, error = skeleton_error(ob, range(1, 17))
        assert len(rig.data.bones) <= budget + 1  # and a root
        assert ob.kiln.soft.bone_error == pytest.approx(error, abs=1e-4)
        errors.append(error)
    assert errors[1] < min(errors[0] / 3, 0.02)


def test_a_texture_has_a_piece_for_each_vertex_and_body(scene, studio, tmp_path):
    scene.frame_end, _ = 4, banner()
    studio.box(at=(5, 0, 0))
    api.bake()
    api.to_texture(tmp_path / "flag.glb")
    facts = json.loads((tmp_path / "flag.vat.json").read_text())
    assert (facts["pieces"], facts["frames"]) == (82, 4)


@pytest.mark.skipif(not CHARACTER.exists(), reason="the sample characters are not here")
def test_a_cape_on_a_walking_character_bakes_to_24_bones(scene):
    bpy.ops.import_scene.gltf(filepath=str(CHARACTER))
    rig = next(ob for ob in scene.objects if ob.type == "ARMATURE")
    scene.frame_end, scene.kiln.clip.pre_roll, scene.kiln.clip.use_loop = 48, 48, True
    scene.frame_set(1)
    api.add_bodies([scene.objects["Cesium_Man"]], "ANIMATED")
    cape = grid(24)
    for vertex in cape.data.vertices:
        across, down = vertex.co.x, vertex.co.y + 0.5
        round_back = 0.08 + 0.32 * down**0.5 - 0.1 * across**2
        vertex.co = across * (0.26 + 0.3 * down) - 0.02, round_back, 1.1 - 0.62 * down
    cape.vertex_groups.new(name="Collar").add(list(range(25)), 1.0, "REPLACE")
    api.add_softs([cape])
    api.add_tie(cape, "GROUP", rig, "torso_joint_3", group="Collar")
    take = api.bake()
    assert [w.text for w in take.warnings if "Grid" in w.text] == []
    assert np.ptp([shown(cape, frame)[-12] for frame in range(1, 49, 4)], axis=0).max() > 0.05
    skeleton, error = skeleton_error(cape, range(1, 49))
    assert len(skeleton.data.bones) <= 25 and error < 0.02


def test_a_model_comes_back_from_a_file(scene, studio, tmp_path):
    scene.frame_end, _ = 3, banner()
    rope, crate = curve(studio, (3, 0, 0), (3, 0, -1)), studio.box(size=0.2, at=(3, 0, -1))
    api.add_softs([rope])
    api.add_tie(rope, "TOUCHING", crate, clamped=True)
    api.add_softs([studio.box("Jelly", at=(6, 0, 0), rotation_euler=(1, 2, 3))], "BODY")
    api.add_softs([studio.box("Net", at=(9, 0, 0))], "NETWORK")
    model = api.read_model()
    assert {type(soft) for soft in model.softs} == {Cloth, Rope, SoftBody, Network}
    kiln_json.save(model, tmp_path / "soft.kiln.json")
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    api.import_file(tmp_path / "soft.kiln.json")
    for ours, theirs in zip(
        *(bake(m).deformations for m in (model, api.read_model())), strict=True
    ):
        assert theirs.positions == pytest.approx(ours.positions, abs=1e-4)


def test_an_export_lists_soft_things_as_lost(scene, studio, tmp_path):
    banner(), studio.box(at=(5, 0, 0))
    losses = api.export(tmp_path / "scene.glb").losses
    assert any("cloth" in str(loss) and "Grid" in str(loss) for loss in losses)


@pytest.mark.parametrize(
    "spoil, words",
    [
        (lambda ob: ob.vertex_groups.clear(), 'no vertex group "Pin"'),
        (lambda ob: ob.modifiers.new("Cloth", "CLOTH"), "Blender's own Cloth"),
        (lambda ob: setattr(ob.kiln.soft, "type", "ROPE"), "needs a curve"),
        (lambda ob: setattr(ob.kiln.soft, "type", "BODY"), "flat"),
        (lambda ob: setattr(ob.kiln.soft, "thickness", 0), "thickness"),
        (lambda ob: setattr(ob, "scale", (1, 0, 1)), "scale"),
        (lambda ob: ob.data.clear_geometry(), "no points"),
        (lambda ob: api.add_tie(ob, "END", banner()), '"Grid.001", which is soft too'),
    ],
)
def test_bad_input_is_refused_by_name(scene, spoil, words):
    spoil(banner())
    with pytest.raises(api.KilnError, match=f'"Grid".*{words}'):
        api.bake()
    assert not scene.kiln.takes


def test_edit_mode_reads_as_object_mode(scene):
    banner(location=(0, 0, 1))
    wanted = api.read_model().softs[0]
    bpy.ops.object.mode_set(mode="EDIT")
    cloth = api.read_model().softs[0]
    assert (cloth.points == wanted.points).all() and len(cloth.triangles) == 128
    assert list(cloth.ties[0].indices) == list(range(9))


def test_a_take_names_what_it_leaves_out(scene, studio):
    scene.frame_end, asset, ob = 2, bpy.data.collections.new("Asset"), banner()
    asset.objects.link(ob)
    scene.collection.objects.unlink(ob)
    studio.add("Copy", instance_type="COLLECTION", instance_collection=asset)
    rope = curve(studio, (0, 0, 0), (1, 0, 0))
    rope.modifiers.new("Grab", "HOOK")
    api.add_softs([rope])
    instance, hook = (warning.text for warning in api.bake().warnings)
    assert '"Grid" is not simulated in the instance "Copy"' in instance
    assert '"Rope"' in hook and 'without its modifier "Grab"' in hook


def test_add_tie_refuses_when_there_is_nothing_to_hold(scene):
    api.add_softs([ob := grid()])
    with pytest.raises(RuntimeError, match="no vertex group to hold"):
        bpy.ops.kiln.add_tie()
    assert not ob.kiln.ties


def test_the_buttons(scene, studio):
    scene.frame_end, post, ob = 3, studio.box(size=0.3, at=(0.5, 0.5, 0), type=None), grid()
    bpy.ops.kiln.add_softs(type="CLOTH")
    bpy.ops.kiln.use_soft_preset(preset="LEATHER")
    bpy.ops.kiln.use_preset(preset="RUBBER")
    post.select_set(True)
    bpy.ops.kiln.add_tie()
    cloth = api.read_model().softs[0]
    assert (cloth.area_density, cloth.material.name) == (1.0, "Rubber")
    assert sorted(cloth.ties[0].indices) == [70, 71, 79, 80]
    bpy.ops.kiln.remove_tie(index=0)
    assert not api.read_model().softs[0].ties
    api.bake()
    bpy.ops.kiln.remove_physics()
    assert not ob.modifiers and not api.read_model().softs
