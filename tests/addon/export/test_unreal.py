import re

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core import model as m
from kiln.physics_core.formats import unreal
from kiln.physics_core.model.surfaces import placed, surface


def names_in(path):
    """Of the file's objects, from its bytes."""
    return sorted(n.decode() for n in re.findall(rb"\0\0\0([^\0]+)\0\x01Model", path.read_bytes()))


def imported(path):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return api.import_file(path), api.read_model()


def with_parts(studio, name, shapes, **options):
    body = studio.box(name, type="FIXED", shape="COMPOUND", **options)
    for i, shape in enumerate(shapes):
        part = studio.box(f"{name} {i}", (0.5, 0.5, 2), type=None, at=(3 * i, 0, 0), parent=body)
        part.rotation_euler, part.hide_render = (0.3, 0.5 * i, 0), True
        api.add_parts([part])
        part.kiln.collider.shape = shape
    return body


def test_names_that_unreal_matches_on(studio, tmp_path):
    with_parts(studio, "Crate", ["HULL"] * 3)
    studio.box("UCX_Crate_01", type=None)
    before = set(bpy.data.user_map()), sorted(bpy.data.objects.keys())
    for name in "a.fbx", "b.fbx":
        (path,) = api.export(tmp_path / name).files
        assert names_in(path) == ["Crate", "UCX_Crate_00", "UCX_Crate_01", "UCX_Crate_02"]
    assert (set(bpy.data.user_map()), sorted(bpy.data.objects.keys())) == before


def test_a_long_or_numbered_name_still_matches(studio, tmp_path):
    studio.box("x" * 55 + "/é.001")
    (path,) = api.export(tmp_path / "a.fbx").files
    assert names_in(path) == ["UBX_" + "x" * 55 + "_é_001_00", "x" * 55 + "_é_001"]


@pytest.mark.parametrize("unit", [1, 0.01])
def test_each_shape_comes_back_in_its_place(studio, tmp_path, unit):
    studio.scene.unit_settings.scale_length = unit
    with_parts(studio, "Prop", ["BOX", "CAPSULE", "SPHERE", "HULL"], scale=(-2, 2, 2), at=(1, 2, 3))
    (before,) = api.read_model().bodies
    assert api.export(tmp_path / "a.fbx").losses == ()
    result, model = imported(tmp_path / "a.fbx")
    (after,) = model.bodies
    assert (after.id, after.type, result.losses) == ("Prop", "fixed", ())

    def reaches(body):
        ways, pose = (
            np.random.default_rng(0).normal(size=(3, 9)),
            m.Pose(body.position, body.rotation),
        )
        parts = {type(c.shape): placed(surface(c.shape)[0], c.pose) for c in body.shape.children}
        return np.array(
            [(placed(parts[kind], pose) @ ways).max(axis=0) for kind in unreal.PREFIXES]
        )

    assert reaches(after) == pytest.approx(reaches(before), abs=0.04 * unit)


def test_what_unreal_cannot_hold_is_listed(studio, tmp_path):
    api.set_material([studio.box("Drum", shape="CYLINDER")], "steel")
    studio.sheet("Floor", type="FIXED")
    api.add_joint([bpy.data.objects["Drum"]])
    lost = "\n".join(map(str, api.export(tmp_path / "a.fbx").losses))
    for word in "material", "hinge", "cylinder", "Complex", "moves", "each asset":
        assert word in lost


def test_one_object_of_several_convex_pieces_is_several_hulls(studio, tmp_path):
    studio.box("Arch", type=None)
    left, right = (
        studio.box(f"ucx_arch{n}", type=None, center=(x, 0, 0)) for n, x in (("", -2), ("x", 2))
    )
    with bpy.context.temp_override(active_object=left, selected_editable_objects=[left, right]):
        bpy.ops.object.join()
    bpy.ops.wm.obj_export(filepath=str(tmp_path / "a.obj"))
    (body,) = imported(tmp_path / "a.obj")[1].bodies
    assert [type(child.shape) for child in body.shape.children] == [m.Hull, m.Hull]


def test_a_collider_finds_its_mesh():
    colliders = ["UCX_Wall_01", "UBX_Wall_01_00", "usp_door.001", "UCX_Nothing"]
    assert unreal.owners_of(colliders, ["Wall", "Wall_01", "Door.002"]) == {
        "UCX_Wall_01": "Wall",
        "UBX_Wall_01_00": "Wall_01",
        "usp_door.001": "Door.002",
    }
