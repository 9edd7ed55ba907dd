"""The digest that marks takes stale must read any scene, and change only with its set-up."""

from contextlib import suppress

import bpy
import pytest
from kiln.addon import api
from kiln.addon.read import inputs
from kiln.addon.read.inputs import inputs_digest
from kiln.addon.write import watching


def assert_steady(scene, tmp_path):
    scene.frame_set(1)
    first = inputs_digest(scene)
    scene.frame_set(7)
    assert inputs_digest(scene) == first
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    assert inputs_digest(bpy.context.scene) == first


def kinds(struct):
    return [item.identifier for item in struct.bl_rna.properties["type"].enum_items]


def test_every_modifier_and_constraint(studio, tmp_path):
    target = studio.add("Target")
    studio.key(target, "location", {1: (1, 0, 0), 9: (1, 2, 3)})
    for kind in kinds(bpy.types.Modifier):
        if kind not in ("OCEAN", "FLUID", "REMESH"):  # slow to evaluate
            studio.box(kind, type="ANIMATED").modifiers.new(kind, kind)
    for kind in kinds(bpy.types.Constraint):
        constraint = studio.box(kind, type="ANIMATED").constraints.new(kind)
        with suppress(AttributeError):
            constraint.target = target
    assert_steady(studio.scene, tmp_path)


def test_every_kind_of_object(studio, tmp_path):
    add = bpy.ops
    for operator in (
        add.curve.primitive_bezier_circle_add,
        add.surface.primitive_nurbs_surface_sphere_add,
        add.object.text_add,
        add.object.metaball_add,
        add.object.armature_add,
        add.object.camera_add,
        add.object.volume_add,
        add.object.grease_pencil_add,
        lambda: add.object.add(type="LATTICE"),
    ):
        operator()
        studio.box(parent=bpy.context.object)
    assert_steady(studio.scene, tmp_path)


def test_every_geometry_node_and_a_modifiers_inputs(studio, tmp_path):
    tree = bpy.data.node_groups.new("All", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    for kind in "Float", "Vector", "Object", "String":
        tree.interface.new_socket(kind, socket_type=f"NodeSocket{kind}")
    for name in dir(bpy.types):
        if name.startswith(("GeometryNode", "FunctionNode", "ShaderNode", "NodeGroup")):
            with suppress(RuntimeError):
                tree.nodes.new(name)
    modifier = studio.box().modifiers.new("All", "NODES")
    modifier.node_group = tree
    before = inputs_digest(studio.scene)
    socket = tree.interface.items_tree["Float"].identifier
    if hasattr(modifier, "properties"):
        getattr(modifier.properties.inputs, socket).value = 2.0
    else:
        modifier[socket] = 2.0
    assert inputs_digest(studio.scene) != before
    assert_steady(studio.scene, tmp_path)


@pytest.mark.parametrize("name", ["fox.glb", "cesium_man.glb"])
def test_a_skinned_character_deforms_and_is_steady(studio, assets, tmp_path, name):
    bpy.ops.import_scene.gltf(filepath=str(assets / "characters" / name))
    skins = [ob for ob in studio.scene.objects if ob.type == "MESH" and ob.modifiers]
    api.add_bodies(skins, "ANIMATED")
    assert len(api.read_model().bodies[0].shape.vertices.times) > 20
    assert_steady(studio.scene, tmp_path)


def test_it_tells_which_of_two_bodies_a_joint_holds_without_their_names(studio):
    small, large = studio.box("A"), studio.box("B", size=2)  # they differ only in their meshes
    joint = api.add_joint([small], "BALL").kiln.joint
    before = inputs_digest(studio.scene)
    small.name, large.name = "D", "C"
    assert inputs_digest(studio.scene) == before
    joint.body_b = large
    assert inputs_digest(studio.scene) != before


@pytest.mark.parametrize("edit", [None, "before saving", "without Kiln", "after opening"])
def test_another_blender_finds_a_take_stale_only_after_an_edit(studio, tmp_path, monkeypatch, edit):
    bevel = studio.box().modifiers.new("Bevel", "BEVEL")
    with monkeypatch.context() as older:  # which lists fewer settings for a modifier
        older.setattr(inputs, "_VERSION", "4.0")
        older.setitem(inputs._fields, type(bevel), inputs._fields_of(bevel)[:-1])
        studio.fly()
        if edit == "before saving":
            bevel.width = 0.3
        elif edit == "without Kiln":
            older.setattr(watching, "mark_stale", lambda *_: None)
            bpy.data.meshes["Box"].vertices[0].co.x = -2
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "older.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "older.blend"))
    if edit == "after opening":
        bpy.data.objects["Box"].modifiers["Bevel"].width = 0.3
    assert api.is_stale("Take 1") == bool(edit)


def test_a_take_stays_fresh_in_a_kiln_with_more_settings(studio, monkeypatch):
    box = studio.box()
    studio.fly()
    group = type(box.kiln.body)
    group.later, group.laters = bpy.props.FloatProperty(default=0.3), bpy.props.IntVectorProperty()
    try:
        monkeypatch.setattr(inputs, "_fields", {})
        monkeypatch.setattr(inputs, "_settings", {})
        assert inputs_digest(studio.scene) == api.shown_take().inputs_digest
        box.kiln.body.later = 0.5
        assert inputs_digest(studio.scene) != api.shown_take().inputs_digest
    finally:
        del group.later, group.laters


def test_a_keyed_setting_that_passes_its_default_changes_nothing(studio, tmp_path):
    force = api.add_force("WIND")
    force.kiln.force.keyframe_insert("enabled", frame=1)
    force.kiln.force.enabled = False
    force.kiln.force.keyframe_insert("enabled", frame=5)
    assert_steady(studio.scene, tmp_path)
