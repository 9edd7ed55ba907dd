import json

import bmesh
import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core.model.mass import mass_properties


def world_volume(ob):
    shape = bmesh.new()
    shape.from_mesh(ob.data)
    shape.transform(ob.matrix_world)
    return shape.calc_volume()


def shown(ob):
    assert ob.hide_viewport == ob.hide_render
    return not ob.hide_render


@pytest.fixture
def crate(studio):
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, 3))
    api.add_ground()
    return bpy.context.object


def test_pieces_fill_a_scaled_and_mirrored_mesh_and_keep_its_looks(studio, crate):
    crate.scale, crate.rotation_euler = (-2, 1, 0.5), (0.3, 0.2, 0.1)
    mesh, paints = crate.data, [bpy.data.materials.new(name) for name in "AB"]
    for paint in paints:
        mesh.materials.append(paint)
    max(mesh.polygons, key=lambda face: face.normal.z).material_index = 1
    for loop in mesh.loops:
        x, y, z = mesh.vertices[loop.vertex_index].co
        mesh.uv_layers[0].uv[loop.index].vector = x + z, y
    pieces = api.fracture([crate], pieces=12)
    bpy.context.view_layer.update()

    assert len(pieces) == 12 and len(mesh.polygons) == 6
    assert sum(map(world_volume, pieces)) == pytest.approx(1, rel=1e-4)
    for piece in pieces:
        back = crate.matrix_world.inverted() @ piece.matrix_world
        for face in piece.data.polygons:
            middle, paint = back @ face.center, piece.data.materials[face.material_index].name
            outer = max(map(abs, middle)) > 0.5 - 1e-5
            assert paint == ("B" if middle.z > 0.5 - 1e-5 else "A" if outer else "Inside")
            for loop in face.loop_indices if outer else ():
                x, y, z = back @ piece.data.vertices[piece.data.loops[loop].vertex_index].co
                uv = piece.data.uv_layers[0].uv[loop].vector
                assert uv[:] == pytest.approx((x + z, y), abs=1e-4)
    assert api.check() == []


def test_a_smooth_mesh_stays_smooth_across_its_cracks(studio):
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=2)
    bpy.ops.object.shade_smooth()
    for piece in api.fracture([bpy.context.object], pieces=4):
        mesh = piece.data
        for face in (face for face in mesh.polygons if face.material_index == 0):
            for loop in face.loop_indices:
                outward = mesh.vertices[mesh.loops[loop].vertex_index].co + piece.location
                assert mesh.corner_normals[loop].vector.angle(outward) < 0.03


def test_pieces_have_the_material_and_the_mass_of_the_whole(studio, crate):
    api.fracture([crate], pieces=5)
    api.set_material([crate], "glass")
    crate.kiln.body.use_mass, crate.kiln.body.mass = True, 7
    model = api.read_model()
    pieces = [body for body in model.bodies if body.id in model.glues[0].pieces]
    assert {piece.material.surface for piece in pieces} == {"glass"}
    assert sum(mass_properties(piece).mass for piece in pieces) == pytest.approx(7)


def test_the_take_swaps_the_forms_on_the_frame_of_the_break(studio, crate):
    pieces = api.fracture([crate], pieces=8)
    crate.kiln.glue.strength = 1e5
    take = api.bake(threads=1)
    landing = 1 + int(np.ceil(24 * (2 * 2.5 / 9.81) ** 0.5))
    for frame in 1, landing - 1, landing, 25:
        studio.scene.frame_set(frame)
        assert {shown(piece) for piece in pieces} == {not shown(crate)} == {frame >= landing}
    assert not api.is_stale(take)
    assert len(api.bake(threads=1).warnings) == 0 and len(studio.scene.kiln.takes) == 1

    api.remove_take(api.shown_take())
    assert shown(crate) and crate.animation_data is None
    assert {(piece.hide_viewport, piece.hide_render) for piece in pieces} == {(False, True)}


def test_fixed_pieces_hold_the_others_and_are_swapped_too(studio, crate):
    pieces = api.fracture([crate], pieces=6)
    (top := max(pieces, key=lambda piece: piece.location.z)).kiln.body.type = "FIXED"
    take = api.bake(threads=1)
    assert studio.place(crate, 25) == pytest.approx((0, 0, 3)) and not shown(top)
    crate.kiln.glue.strength = 1
    assert api.is_stale(take)
    api.bake(threads=1)
    studio.scene.frame_set(25)
    assert shown(top) and not shown(crate)


def test_fracturing_again_replaces_the_pieces_and_removing_them_leaves_the_original(studio, crate):
    before = len(bpy.data.objects), len(bpy.data.meshes), len(bpy.data.collections)
    api.fracture([crate], pieces=5)
    studio.scene.kiln.fracture.pieces = 7
    assert bpy.ops.kiln.fracture() == {"FINISHED"}
    assert len(api.pieces_of(crate)) == len(bpy.data.objects) - 1 == 7
    assert bpy.ops.kiln.remove_pieces() == {"FINISHED"}
    assert (len(bpy.data.objects), len(bpy.data.meshes), len(bpy.data.collections)) == before


def test_an_open_mesh_is_refused_and_a_solidified_one_breaks_as_a_shell(studio):
    sheet = studio.sheet(half=1)
    with pytest.raises(api.KilnError, match='"Sheet": its mesh is open.*Solidify'):
        api.fracture([sheet])
    assert len(bpy.data.objects) == 1 and sheet.kiln.role == "NONE"
    sheet.modifiers.new("Solidify", "SOLIDIFY").thickness = 0.01
    pieces = api.fracture([sheet], "RADIAL", 20, impact=(0.2, 0, 0))
    assert sum(map(world_volume, pieces)) == pytest.approx(0.04, rel=1e-3)


def test_glued_bricks_overhang_and_come_back_from_a_model(studio):
    api.add_ground()
    bricks = [studio.box(f"Brick {i}", at=(0.7 * i, 0, i + 0.5), type=None) for i in range(3)]
    bpy.context.view_layer.update()
    api.glue(bricks, anchored=True)
    api.bake(threads=1)
    assert studio.place(bricks[2], 25) == pytest.approx((1.4, 0, 2.5), abs=1e-5)

    model = api.read_model()
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    api.import_model(model)
    assert [vars(glue) for glue in api.read_model().glues] == [vars(model.glues[0])]


def imported(path):
    importers = {".obj": bpy.ops.wm.obj_import, ".fbx": bpy.ops.import_scene.fbx}
    importers.get(path.suffix, bpy.ops.import_scene.gltf)(filepath=str(path))
    return next(ob for ob in bpy.data.objects if ob.type == "MESH")


def solid_volume(ob):
    """By Blender's own Boolean, which counts once what lies in two of its shells."""
    ob.modifiers.new("Weld", "WELD").merge_threshold = 1e-5
    union = ob.modifiers.new("Union", "BOOLEAN")
    union.operation, union.operand_type, union.use_self = "UNION", "COLLECTION", True
    union.collection = bpy.data.collections.new("Nothing")
    return world_volume(ob.evaluated_get(bpy.context.evaluated_depsgraph_get()))


CHAIR = "monobloc_chair/plastic_monobloc_chair_01_1k.gltf"


@pytest.mark.parametrize(
    "name",
    ["mug.fbx", "bowl.fbx", "wingnut.obj", "hammer_scan.obj", CHAIR, "arch.fbx", "stairs.glb"],
)
def test_a_closed_prop_adds_up(studio, assets, name):
    pieces = api.fracture([prop := imported(assets / "props" / name)], pieces=15)
    bpy.context.view_layer.update()
    wanted = solid_volume(prop) if name.startswith(("arch", "stairs")) else world_volume(prop)
    assert sum(map(world_volume, pieces)) == pytest.approx(wanted, rel=1e-3)


def test_a_prop_with_no_bottom_breaks_once_its_holes_are_filled(studio, assets):
    barrel = imported(assets / "props" / "barrel.glb")
    with pytest.raises(api.KilnError, match="Fill Holes"):
        api.fracture([barrel])
    assert len(api.fracture([barrel], pieces=10, fill_holes=True)) >= 10


def test_an_export_carries_both_forms(studio, crate, tmp_path):
    names = {piece.name for piece in api.fracture([crate], pieces=4)}
    crate.kiln.glue.strength = 1e4
    api.bake(threads=1)
    studio.scene.frame_set(25)
    assert len(api.export(tmp_path / "crate.gltf", objects=[crate]).losses)
    for stem, wanted in ("crate", {crate.name}), ("crate_broken", names):
        nodes = json.loads((tmp_path / f"{stem}.gltf").read_text())["nodes"]
        assert {node["name"] for node in nodes if "mesh" in node} & {crate.name, *names} == wanted
    api.export(tmp_path / "crate.kiln.json", objects=[crate])
    assert (
        set(json.loads((tmp_path / "crate.kiln.json").read_text())["glues"][0]["pieces"]) == names
    )
