import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.api.colliders import Measuring
from kiln.addon.read.fits import FitReader
from kiln.addon.read.meshes import geometry_of
from kiln.addon.ui import fit_status
from kiln.physics_core.geometry import topology
from kiln.physics_core.geometry.solids import volume
from kiln.physics_core.model import Box, Capsule, Cylinder, Hull, Mesh, Sphere
from kiln.physics_core.model.shapes import children_of
from kiln.physics_core.model.surfaces import surface
from pytest import approx


def blocks(studio, name, *boxes, **options):
    """One object of several (size, center) boxes."""
    meshes = [(surface(Box(size))[0] + at, surface(Box(size))[1]) for size, at in boxes]
    vertices, triangles = topology.joined(meshes)
    return studio.mesh(name, vertices, triangles.tolist(), **options)


def gate(studio, name="Gate", **options):
    posts = [((1, 1, 2), (x, 0, 1)) for x in (-1.5, 1.5)]
    return blocks(studio, name, *posts, ((4, 1, 1), (0, 0, 2.5)), **options)


def shapes(ob):
    return [shape for shape, _, _ in children_of(api.models.shape_of(ob))]


def world_bounds(ob):
    points = surface(api.models.shape_of(ob))[0]
    matrix = api.models.body_matrix(ob)
    points = points @ matrix[:3, :3].T + matrix[:3, 3]
    return np.array([points.min(axis=0), points.max(axis=0)])


@pytest.mark.parametrize(
    ("shape", "kind"),
    [
        *[("sphere", Sphere), ("capsule", Capsule), ("cylinder", Cylinder), ("aabb", Box)],
        *[("BOX", Box), ("kdop", Hull), ("hull", Hull), ("parts", Box), ("mesh", Mesh)],
    ],
)
def test_each_shape_collides_as_it_was_fitted_and_changes_no_mesh(studio, shape, kind):
    ob = gate(studio, at=(5, 6, 7), rotation_euler=(0.3, 0.5, 0.7), scale=(-2, 0.5, 1.5))
    before = geometry_of(ob).key
    (fit,) = api.fit([ob], shape)
    assert {type(each) for each in shapes(ob)} == {kind}
    stated = fit.uncovered, fit.filled
    api.measure_fits([ob])
    assert (fit.uncovered, fit.filled) == approx(stated, abs=2e-3)
    assert fit.uncovered == 0
    assert (fit.filled == 0) == (shape in ("parts", "mesh"))
    assert geometry_of(ob).key == before
    assert all(part.hide_render and not part.visible_camera for part in ob.children)
    assert api.stale_fits(ob) == []


def test_case_14_a_mirrored_parent_and_other_units(studio):
    studio.scene.unit_settings.scale_length = 0.01
    ob = studio.box(size=100, at=(100, 0, 0), parent=studio.add("Parent", scale=(-2, 1, 1)))
    api.fit([ob], "box")
    assert world_bounds(ob)[:, 0] == approx([-300, -100], abs=0.01)
    assert volume(*surface(api.models.shape_of(ob))) == approx(2, 1e-3)
    assert ob.kiln.body.type == "DYNAMIC"


def test_case_17_split_edges(studio):
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=4)
    ob = bpy.context.object
    ob.modifiers.new("Split", "EDGE_SPLIT").split_angle = 0
    assert len(FitReader(studio.scene).source(ob, ob).meshes[0][0].vertices) == 3 * 1280
    api.fit([ob], "mesh")
    (mesh,) = shapes(ob)
    assert len(mesh.vertices) == 642
    assert len(np.unique(topology.edge_keys(mesh.triangles))) == 1920
    assert (topology.neighbors(mesh.triangles) >= 0).all()
    api.fit([ob], api.Recipe("sphere", loose_parts=True))
    assert [shape.radius for shape in shapes(ob)] == approx([1], 1e-5)


def test_staleness_and_refit(studio, tmp_path):
    ob = gate(studio)
    api.fit([ob], api.Recipe("box", loose_parts=True))
    ob.location, ob.rotation_euler, ob.name = (900, 0, 3), (1, 2, 3), "Renamed"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    ob = bpy.data.objects["Renamed"]
    assert api.stale_fits(ob) == []
    for change, word in (
        (lambda: ob.modifiers.new("Twice", "ARRAY"), "mesh"),
        (lambda: setattr(ob, "scale", (1, 2, 1)), "scale"),
        (lambda: setattr(ob.kiln.fits[0].recipe, "loose_parts", False), "recipe"),
        (lambda: bpy.data.batch_remove(ob.children), "gone"),
    ):
        change()
        assert word in api.stale_fits(ob)[0]
        api.refit([ob])
        assert api.stale_fits(ob) == []
    assert [sorted(shape.size) for shape in shapes(ob)] == [approx([2, 3, 8], 1e-4)]
    assert len(bpy.data.objects) == 2


def test_removing_gives_back_what_there_was(studio):
    plain, body = gate(studio), studio.box(shape="CAPSULE")
    api.fit([plain, body], "hull")
    api.fit(list(studio.scene.objects), "box")  # its colliders are selected too
    assert len(bpy.data.objects) == len(bpy.data.meshes) == 4
    api.remove_fits([plain, body])
    assert len(bpy.data.objects) == len(bpy.data.meshes) == 2
    assert (plain.kiln.role, body.kiln.role, body.kiln.collider.shape) == (
        "NONE",
        "BODY",
        "CAPSULE",
    )


def test_fits_of_selected_faces_add_up_and_follow_modifiers(studio):
    ob = blocks(studio, "Half", ((1, 1, 2), (2, 0, 1)), ((1, 1, 1), (5, 0, 0)))
    ob.modifiers.new("Mirror", "MIRROR")
    for first, shape in (0, "box"), (12, "sphere"), (12, "box"):
        ob.data.polygons.foreach_set("select", [first <= i < first + 12 for i in range(24)])
        ob.data.update()
        (fit,) = api.fit([ob], api.Recipe(shape, loose_parts=True), selected_faces=True)
    assert (fit.uncovered, fit.filled) == (0, 0)
    api.refit([ob])
    assert sorted(np.prod(shape.size) for shape in shapes(ob)) == approx([1, 1, 2, 2])
    ob.modifiers.clear()
    with pytest.raises(api.KilnError, match='"Half".*select them again'):
        api.refit([ob])
    assert len(ob.children) == 4


def test_a_merged_level_keeps_its_materials_and_collides_once(studio):
    icy = studio.sheet("Icy", 1, at=(2, 0, 0), scale=(-1, 1, 1), type="FIXED")
    plain = studio.sheet("Plain", 1)
    api.set_material([icy], api.preset_material("ice"))
    api.fit([icy, plain], api.Recipe("mesh", two_sided=False, thickness=0.25), merge=True)
    (body,) = api.read_model().bodies
    ((mesh, _, _),) = children_of(body.shape)
    assert (len(mesh.vertices), mesh.two_sided, mesh.thickness) == (6, False, 0.25)
    assert (topology.area_vectors(mesh.vertices[mesh.triangles])[:, 2] > 0).all()
    on_ice = mesh.vertices[mesh.triangles].mean(axis=1)[:, 0] > 1
    assert (mesh.triangle_materials == np.where(on_ice, 0, -1)).all()
    assert mesh.materials[0].name == "Ice"
    icy.location.z = 1
    assert api.stale_fits(plain) == ["a merged object has moved"]
    api.refit([plain])
    api.remove_fits([plain])
    assert [body.id for body in api.read_model().bodies] == ["Icy"]


def test_hidden_objects_instances_and_shared_meshes(studio):
    first = gate(studio)
    twin = studio.add("Twin", first.data, at=(0, 9, 0))
    hidden = studio.add("Hidden", first.data, scale=(2, 2, 2), hide_viewport=True)
    asset = bpy.data.collections.new("Asset")
    asset.objects.link(bpy.data.objects.new("Inner", first.data))
    instance = studio.add("Instance", instance_type="COLLECTION", instance_collection=asset)
    api.fit([first, twin, hidden, instance, studio.add("Bare")], "aabb")
    assert first.children[0].data == twin.children[0].data
    sizes = {b.id: children_of(b.shape)[0][0].size[0] for b in api.read_model().bodies}
    assert sizes == approx({"Gate": 4, "Twin": 4, "Hidden": 8, "Instance": 4})
    assert hidden.hide_viewport


def test_mirrored_resized_and_editable_parts(studio):
    ob = studio.box(size=(1, 2, 3), center=(2, 0, 0), scale=(2, 1, 1))
    (fit,) = api.fit([ob], "box")
    (part,) = ob.children
    api.colliders.resize_part(part, "X", 1, 0.5)
    assert world_bounds(ob)[:, 0] == approx([3, 5.5])
    assert fit_status.find(ob, studio.scene)[fit.name].state != fit.measured
    assert api.measure_fits([part])[0].filled == approx(0.5, abs=1e-3)
    (copy,) = api.mirror_parts([part], "x")
    assert world_bounds(ob)[:, 0] == approx([-5.5, 5.5])
    api.make_editable([copy])
    for vertex in copy.data.vertices:
        vertex.co *= 2
    copy.data.update()
    api.refit([ob])
    assert sorted(type(shape).__name__ for shape in shapes(ob)) == ["Box", "Hull"]
    assert world_bounds(ob)[:, 0] == approx([-6.75, 5])


def test_a_round_part_stays_round_when_resized(studio):
    ob = studio.box(size=(1, 1, 4))
    api.fit([ob], "cylinder")
    api.colliders.resize_part(ob.children[0], "Y", -1, 0.1)
    bpy.context.view_layer.update()
    api.colliders.resize_part(ob.children[0], "Z", -1, 1)
    (shape,) = shapes(ob)
    assert (shape.radius, shape.height) == approx((0.5**0.5 + 0.1, 5), 1e-4)
    assert world_bounds(ob)[:, 2] == approx([-3, 2])
    assert not [finding for finding in api.check() if finding.check == "distorted"]


def test_the_heat_map_marks_the_opening_and_the_uncovered_end(studio):
    ob = gate(studio)
    api.fit([ob], "aabb")
    api.colliders.resize_part(ob.children[0], "X", 1, -0.25)
    measuring = Measuring([ob], True, studio.scene)
    measuring.finish()
    ((_, corners, values),) = measuring.maps.values()
    assert values.max() == approx(0.25, abs=1e-3)
    assert values.min() == approx(-1, abs=0.03)
    assert (corners[values > 0.01][:, 0] > 1.75).all()
    assert (abs(corners[values < -0.3][:, 0]) < 1.01).all()


@pytest.mark.parametrize(
    ("vertices", "options", "cause"),
    [
        ([(x, x, 0) for x in range(50)], {}, "one line"),
        ([(1, 2, 3)], {}, "one point"),
        ([(0, 0, np.nan), *np.eye(3)], {}, "NaN"),
        (np.eye(3), {"scale": (1, 0, 1)}, "scale"),
    ],
)
@pytest.mark.parametrize("shape", ["hull", "kdop", "auto"])
def test_case_13_bad_input_is_named_and_nothing_is_half_made(
    studio, vertices, options, cause, shape
):
    good, bad = gate(studio), studio.mesh("Bäd", vertices, [], **options)
    with pytest.raises(api.KilnError, match=f'"Bäd".*{cause}'):
        api.fit([bad, good], shape)
    assert len(bpy.data.objects) == 2
    assert not good.is_property_set("kiln")


def test_the_buttons(studio):
    ob = bpy.context.view_layer.objects.active = gate(studio)
    ob.select_set(True)
    recipe = studio.scene.kiln.recipe
    recipe.shape, recipe.max_parts = "PARTS", 1
    bpy.ops.kiln.fit()  # through the worker
    assert len(ob.children) == 1
    assert ob.kiln.fits[0].filled > ob.kiln.fits[0].tolerance
    bpy.context.view_layer.objects.active = ob.children[0]
    ob.kiln.fits[0].recipe.max_parts = 0
    bpy.ops.kiln.refit()
    assert len(ob.children) == 3
    assert bpy.context.object == ob
    bpy.ops.kiln.measure_fits(heat_map=True)
    bpy.ops.kiln.remove_fits()
    assert not ob.children

    recipe.shape, recipe.directions = "KDOP", "1 0 0; 0 1"
    with pytest.raises(RuntimeError, match="sets of three"):
        bpy.ops.kiln.fit()
    recipe.directions = "(1, 0, 0), (0, 1, 0), (0, 0, 1)"
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    bpy.ops.kiln.fit()
    assert len(shapes(ob)[0].points) == 8
