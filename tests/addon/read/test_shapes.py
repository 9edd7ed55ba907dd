import math

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core.formats.kiln_json import fingerprint
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.geometry.solids import volume
from kiln.physics_core.model import Box, Capsule, Compound, Cylinder, Hull, Mesh, Sphere, Track
from kiln.physics_core.model.mass import mass_properties
from kiln.physics_core.model.surfaces import surface
from pytest import approx


def world_surface(body):
    vertices, triangles = surface(body.shape)
    return quaternions.rotate(body.rotation, vertices) + body.position, triangles


def bounds(body):
    vertices, _ = world_surface(body)
    return np.array([vertices.min(axis=0), vertices.max(axis=0)])


@pytest.mark.parametrize("shape", ["AUTO", "BOX", "HULL", "MESH"])
def test_a_mirrored_parent_gives_a_collider_that_faces_outward(studio, shape):
    parent = studio.add("Parent", scale=(-2, 1, 1))
    studio.box(at=(1, 0, 0), shape=shape, parent=parent)
    body = studio.body("Box")
    assert bounds(body)[:, 0] == approx([-3, -1], abs=1e-4)
    assert volume(*world_surface(body)) == approx(2, rel=1e-3)
    assert mass_properties(body).mass == approx(2000, rel=1e-3)


@pytest.mark.parametrize("shape", ["BOX", "HULL"])
def test_an_origin_far_from_the_mesh(studio, shape):
    settings = studio.box(size=(1, 2, 3), center=(10, 0, 0), shape=shape).kiln.body
    settings.use_mass, settings.mass = True, 12
    body = studio.body("Box")
    assert bounds(body).mean(axis=0) == approx([10, 0, 0], abs=1e-4)
    assert mass_properties(body).center == approx([10, 0, 0], abs=1e-4)
    assert mass_properties(body).inertia == approx(np.diag([13, 10, 5]), abs=5e-3)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("shape", ["BOX", "HULL", "MESH"])
def test_a_collider_has_the_corners_that_blender_shows(studio, seed, shape):
    """Under any scale, mirror, shear and unit."""
    random = np.random.default_rng(seed)
    unit = studio.scene.unit_settings.scale_length = (1, 0.01)[seed % 2]

    def placement():
        scale = random.uniform(0.5, 2, 3) * random.choice([-1, 1], 3)
        return {
            "at": random.normal(size=3),
            "rotation_euler": random.normal(size=3),
            "scale": scale,
        }

    parent = studio.add("Parent", **placement())
    ob = studio.box(center=(1, 2, 3), shape=shape, parent=parent, **placement())
    vertices, triangles = world_surface(studio.body("Box"))
    shown = np.array([ob.matrix_world @ vertex.co for vertex in ob.data.vertices]) * unit
    assert np.linalg.norm(vertices[:, None] - shown, axis=2).min(axis=0).max() < 1e-4 * unit
    size = abs(ob.matrix_world.determinant()) * unit**3
    assert volume(vertices, triangles) == approx(size, rel=1e-4)
    drawn = np.c_[surface(api.models.shape_of(ob))[0], np.ones(8)] @ api.models.body_matrix(ob).T
    assert drawn[:, :3] * unit == approx(vertices, abs=1e-5)


def test_primitives_follow_the_scaled_mesh(studio):
    studio.box("Ball", 0.5, shape="SPHERE", scale=(2, 2, 2))
    studio.box("Pill", (0.5, 0.5, 2), shape="CAPSULE", scale=(2, 2, 2))
    studio.box("Wheel", (0.2, 0.6, 0.6), shape="CYLINDER").kiln.collider.axis = "X"
    assert studio.body("Ball").shape == Sphere(0.5)
    assert studio.body("Pill").shape == Capsule(0.5, 3.0)
    wheel = studio.body("Wheel")
    assert isinstance(wheel.shape.children[0].shape, Cylinder)
    assert bounds(wheel)[1] == approx([0.1, 0.3, 0.3])


def test_the_automatic_shape(studio):
    pyramid = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)], [(0, 2, 1), (0, 1, 3), (1, 2, 3)]
    studio.box()
    studio.mesh("Rock", *pyramid, type="DYNAMIC")
    studio.mesh("Level", *pyramid, type="FIXED")
    assert [type(body.shape) for body in api.read_model().bodies] == [Box, Mesh, Hull]


def test_modifiers_count_also_on_hidden_objects(studio):
    ob = studio.box(at=(0, 0, 4), hide_viewport=True)
    ob.modifiers.new("Array", "ARRAY").count = 3
    other = studio.box("Excluded", at=(7, 0, 0))
    shelf = bpy.data.collections.new("Shelf")
    studio.scene.collection.children.link(shelf)
    shelf.objects.link(other)
    studio.scene.collection.objects.unlink(other)
    bpy.context.view_layer.layer_collection.children["Shelf"].exclude = True
    assert bounds(studio.body("Box"))[1] == approx([2.5, 0.5, 4.5])
    assert studio.body("Excluded").position == (7, 0, 0)
    assert ob.hide_viewport and not other.visible_get()
    assert list(bpy.data.collections) == [shelf]


def test_text_and_curves_collide(studio):
    text = bpy.data.curves.new("Text", "FONT")
    text.body, text.extrude = "O", 0.25
    studio.add("Text", text, type="DYNAMIC")
    assert bounds(studio.body("Text"))[:, 2] == approx([-0.25, 0.25])


def test_objects_that_share_a_mesh_share_its_shape_but_not_their_settings(studio):
    first = studio.box("A", shape="HULL")
    for i, name in enumerate("BCD"):
        studio.add(name, first.data, type="DYNAMIC", shape="HULL", rotation_euler=(i, 1, 2))
    bpy.data.objects["C"].kiln.body.gravity_scale = 0.5
    bpy.data.objects["D"].scale.x = 2
    a, b, c, d = api.read_model().bodies
    assert a.shape is b.shape is c.shape is not d.shape
    assert (b.gravity_scale, c.gravity_scale) == (1, 0.5)


def test_a_compound_of_parts_with_their_own_materials(studio):
    hammer = studio.box("Hammer", (0.1, 0.1, 1), at=(5, 0, 0), rotation_euler=(0, 0, 1))
    head = studio.box("Head", 0.2, at=(5, 0, 0.6), type=None)
    api.add_parts([head], hammer)
    api.set_material([head], "steel")
    assert mass_properties(studio.body("Hammer")).mass == approx(10 + 0.008 * 7850, rel=1e-4)
    hammer.kiln.collider.shape = "COMPOUND"
    expected = np.array([[4.9, -0.1, 0.5], [5.1, 0.1, 0.7]])
    assert bounds(studio.body("Hammer")) == approx(expected, abs=1e-5)


def test_an_empty_takes_the_meshes_under_it_as_parts(studio):
    root = studio.add("Truck")
    for x in -1, 1:
        studio.box("Wheel", at=(x, 0, 0), type=None, parent=root)
    api.add_bodies([root])
    (body,) = api.read_model().bodies
    assert mass_properties(body).mass == approx(2000)


def instance_of(studio, ob, name, **options):
    asset = bpy.data.collections.new("Asset")
    asset.objects.link(ob)
    studio.scene.collection.objects.unlink(ob)
    return studio.add(name, instance_type="COLLECTION", instance_collection=asset, **options)


def test_an_instance_of_an_asset_collides_as_the_asset_is_set_up(studio):
    ball = studio.box("Ball", at=(0, 0, 1), shape="SPHERE")
    api.set_material([ball], "ice")
    instance = instance_of(studio, ball, "Copy", at=(3, 0, 0), scale=(2, 2, 2))
    (body,) = api.read_model().bodies
    assert (body.type, body.shape, body.position) == ("fixed", Sphere(1), (3, 0, 2))
    assert body.material.name == "Ice"
    assert api.find_body(body.id) == instance


def test_a_dynamic_collection_instance_is_one_body(studio):
    instance_of(studio, studio.box(at=(0, 0, 1), type=None), "Copy", at=(3, 0, 0), type="DYNAMIC")
    (body,) = api.read_model().bodies
    assert isinstance(body.shape, Compound) and body.type == "dynamic"
    assert bounds(body).mean(axis=0) == approx([3, 0, 1])


def test_geometry_node_instances_are_fixed_bodies_with_one_shape(studio):
    ob = studio.sheet(type="FIXED")
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in "INPUT", "OUTPUT":
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    kinds = "NodeGroupInput GeometryNodeMeshCube GeometryNodeInstanceOnPoints NodeGroupOutput"
    source, cube, scatter, output = map(tree.nodes.new, kinds.split())
    tree.links.new(source.outputs[0], scatter.inputs["Points"])
    tree.links.new(cube.outputs["Mesh"], scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], output.inputs[0])
    ob.modifiers.new("Scatter", "NODES").node_group = tree
    bodies = api.read_model().bodies
    assert {body.position for body in bodies} == {(x, y, 0) for x in (-5, 5) for y in (-5, 5)}
    assert {(body.type, body.shape) for body in bodies} == {("fixed", Box((1, 1, 1)))}

    studio.box()
    take = studio.fly()
    scatter.location.x += 100
    assert not api.is_stale(take)
    cube.inputs["Size"].default_value[0] = 2
    assert api.is_stale(take)


def test_faces_have_the_materials_that_their_slots_are_made_of(studio):
    ob = studio.box(type="FIXED")
    paint, frost = bpy.data.materials.new("Paint"), bpy.data.materials.new("Frost")
    frost.kiln.made_of = api.preset_material("ice")
    ob.data.materials.append(paint)
    ob.data.materials.append(frost)
    ob.data.polygons[5].material_index = 1
    shape = studio.body("Box").shape
    on_top = (shape.vertices[shape.triangles][..., 2] > 0).all(axis=1)
    assert shape.triangle_materials.tolist() == np.where(on_top, 0, -1).tolist()
    assert shape.materials == (api.PRESETS["ice"],)


def test_an_animated_mesh_deforms(studio):
    ob = studio.sheet(type="ANIMATED", scale=(1, 1, 2))
    ob.shape_key_add(name="Basis")
    lifted = ob.shape_key_add(name="Lifted")
    lifted.data[0].co.z = 1
    studio.key(lifted, "value", {5: 0, 9: 1})
    track = studio.body("Sheet").shape.vertices
    assert isinstance(track, Track)
    heights = np.interp(
        np.array([1, 5, 7, 25]), track.times * 24 + 1, [v[0, 2] for v in track.values]
    )
    assert heights == approx([0, 0, 1, 2])


@pytest.mark.parametrize("shape", ["AUTO", "BOX", "HULL", "MESH"])
def test_a_flat_mesh_is_a_floor_but_cannot_be_dynamic(studio, shape):
    ob = studio.sheet(type="FIXED", shape=shape, rotation_euler=(0, 0, math.pi / 2))
    assert bounds(studio.body("Sheet")) == approx(np.array([[-5, -5, 0], [5, 5, 0]]), abs=1e-5)
    ob.kiln.body.type = "DYNAMIC"
    with pytest.raises(api.KilnError, match='"Sheet".*flat.*Solidify'):
        api.read_model()
    ob.modifiers.new("Solidify", "SOLIDIFY").thickness = 0.01
    assert mass_properties(studio.body("Sheet")).mass == approx(1000, rel=1e-4)


def _close_the_eye(ob):
    ob.hide_set(True)


def _hide_the_collection(ob):
    shelf = bpy.data.collections.new("Shelf")
    bpy.context.scene.collection.children.link(shelf)
    shelf.objects.link(ob)
    bpy.context.scene.collection.objects.unlink(ob)
    bpy.context.view_layer.layer_collection.children[shelf.name].hide_viewport = True


def _key_it_hidden(ob):
    ob.hide_viewport = True
    ob.keyframe_insert("hide_viewport", frame=1)


@pytest.mark.parametrize("hide", [_close_the_eye, _hide_the_collection, _key_it_hidden])
def test_however_an_object_is_hidden_it_reads_the_same(studio, hide):
    parent = studio.add("Parent")
    studio.key(parent, "location", {1: (0, 0, 1), 25: (0, 0, 5)})
    pusher = studio.box("Pusher", type="ANIMATED", shape="HULL", parent=parent)
    pusher.modifiers.new("Array", "ARRAY")
    instance = instance_of(studio, studio.box(type=None), "Copy", at=(3, 0, 0), type="FIXED")
    shown = fingerprint(api.read_model())
    for ob in parent, pusher, instance:
        hide(ob)
    studio.scene.frame_set(10)
    assert fingerprint(api.read_model()) == shown
    assert not any(ob.visible_get() for ob in (parent, pusher, instance))


def test_hidden_parts_of_an_instanced_asset_collide(studio):
    crate = studio.box("Crate", shape="COMPOUND")
    part = studio.box("Part", 2, type=None, hide_viewport=True)
    api.add_parts([part], crate)
    asset = instance_of(studio, crate, "Copy").instance_collection
    asset.objects.link(part)
    studio.scene.collection.objects.unlink(part)
    assert [body.shape for body in api.read_model().bodies] == [Box((2, 2, 2))]
    assert part.hide_viewport
