"""Water as an artist sets it up, and as Blender then plays it."""

import math
import subprocess
import sys

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.read.meshes import geometry_of
from kiln.addon.read.stage import evaluate
from kiln.physics_core.errors import KilnError
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.geometry.solids import to_manifold, volume
from kiln.physics_core.model.values import samples


def pool(studio, frames=24, **options):
    studio.scene.frame_end = frames
    (ob,) = api.add_water(**options)
    ob.kiln.water.resolution = 32
    return ob


def raft(studio, unit=1.0):
    ob = studio.box("Raft", np.array((2, 1.5, 0.4)) / unit, at=(0, 0, 0.3 / unit))
    ob.kiln.body.use_mass, ob.kiln.body.mass = True, 600 * 1.2
    return ob


def seen(ob, frame):
    bpy.context.scene.frame_set(frame)
    ob = ob.evaluated_get(evaluate(bpy.context.scene))
    geometry, matrix = geometry_of(ob), np.array(ob.matrix_world)
    faces = geometry.triangles[:, ::-1] if ob.matrix_world.is_negative else geometry.triangles
    return geometry.vertices @ matrix[:3, :3].T + matrix[:3, 3], faces


def record():
    (water,) = api.read_model().forces
    return water


@pytest.mark.parametrize("unit", [1, 0.01])
def test_a_raft_floats_and_splashes_in_any_units(studio, unit):
    studio.scene.unit_settings.scale_length = unit
    water, ob = pool(studio, 150), raft(studio, unit)
    api.bake()
    vertices, faces = seen(water, 150)
    assert 0.5 - ob.matrix_world.translation.z * unit / 0.4 == pytest.approx(0.6, abs=0.005)
    assert volume(vertices * unit, faces) == pytest.approx(300, rel=1e-3)
    (splash,) = api.events().where("splash")
    assert (splash.source, splash.body_b) == ("Water", "Raft")
    assert not api.check()


@pytest.mark.parametrize(
    ("turn", "scale"),
    [
        ((0, 0, 0), (8, 4, 2)),
        ((math.pi / 2, 0, 0), (8, -2, 4)),
        ((0, math.pi / 2, 0), (2, 4, 8)),
        ((math.pi, 0, 0.7), (8, 4, 2)),
    ],
)
def test_a_box_is_the_same_water_however_it_was_turned_or_mirrored(studio, turn, scale):
    parent = studio.add("Parent", at=(5, 0, 1))
    ob = studio.box("Lake", type=None, rotation_euler=turn, scale=scale, parent=parent)
    pool(studio, 2, objects=[ob]).kiln.water.current = 1, 0, 0
    raft(studio)
    water = record()
    assert (*sorted(water.size), water.depth) == pytest.approx((4, 8, 2), abs=1e-5)
    assert water.position == pytest.approx((5, 0, 2), abs=1e-5)
    assert water.shore is None
    assert quaternions.rotate(water.rotation, water.current) == pytest.approx((1, 0, 0), abs=1e-6)
    api.bake()
    assert volume(*seen(ob, 1)) == pytest.approx(64, rel=1e-4)


def test_a_ring_keeps_its_island(studio):
    bpy.ops.mesh.primitive_torus_add(major_radius=4, minor_radius=1)
    ob = pool(studio, 2, objects=[bpy.context.object])
    ob.kiln.water.resolution = 64
    raft(studio)
    api.bake()
    vertices, faces = seen(ob, 1)
    assert to_manifold(vertices, faces).genus() == 1
    assert volume(vertices, faces) == pytest.approx(2 * math.pi * (25 - 9), rel=0.01)


def test_a_plane_has_no_bottom_and_its_waves_need_no_bodies(studio):
    ob = pool(studio, objects=[studio.sheet()])
    settings = ob.kiln.water
    settings.wave_height, settings.irregularity, settings.wave_heading = 0.2, 0, math.pi / 2
    ob.rotation_euler.z = 0.4
    assert record().depth is None
    api.bake()
    _, y, z = seen(ob, 1)[0].T
    assert z == pytest.approx(0.1 * np.cos(2 * np.pi * y / settings.wave_length), abs=1e-4)


def test_keyed_scale_floods(studio):
    ob = pool(studio, 25, objects=[studio.box("Flood", (9, 9, 1), (0, 0, 0.5), type=None)])
    for frame, height in (1, 0.5), (25, 2):
        ob.scale.z = height
        ob.keyframe_insert("scale", frame=frame)
    raft(studio)
    assert not api.bake().warnings
    for frame, height in (1, 0.5), (25, 2):
        assert volume(*seen(ob, frame)) == pytest.approx(81 * height, rel=2e-3)


def test_the_surface_belongs_to_the_take(studio):
    ob, _ = pool(studio), raft(studio)
    own = seen(ob, 1)[0]
    take = api.bake()
    assert len(seen(ob, 20)[0]) > 1000
    assert not api.is_stale(take)
    ob.kiln.water.density = 1025
    assert api.is_stale(take)
    api.edit_setup()
    assert (seen(ob, 20)[0] == own).all()
    assert '"Water"' in api.push_to_nla(take)[0]
    api.show_take(take)
    assert record().size == pytest.approx((10, 10))
    api.remove_physics([ob])
    assert (seen(ob, 20)[0] == own).all()
    api.remove_take(take)
    assert not bpy.data.node_groups
    assert len(bpy.data.meshes) == 2


def test_the_surface_plays_without_the_add_on(studio, tmp_path):
    ob, _ = pool(studio), raft(studio)
    api.bake()
    expected = seen(ob, 20)[0][:, 2].max()
    bpy.context.scene.frame_set(1)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"), copy=True)
    code = (
        "import bpy, os; bpy.ops.wm.open_mainfile(filepath=os.path.abspath('a.blend'));"
        "bpy.context.scene.frame_set(20); graph = bpy.context.evaluated_depsgraph_get();"
        "mesh = bpy.data.objects['Water'].evaluated_get(graph).data;"
        "open('top', 'w').write(str(max(v.co.z for v in mesh.vertices))); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert float((tmp_path / "top").read_text()) == pytest.approx(expected, abs=1e-6)
    assert expected > 0.005


def test_it_comes_back_from_a_file(studio, tmp_path):
    bpy.ops.mesh.primitive_cylinder_add(radius=4, location=(1, 2, 3), rotation=(0, 0, 0.3))
    settings = pool(studio, objects=[bpy.context.object]).kiln.water
    settings.current, settings.wave_heading, settings.wave_height = (1, 2, 0), 1, 0.1
    for frame, drag in (1, 1), (10, 2):
        settings.drag = drag
        settings.keyframe_insert("drag", frame=frame)
    raft(studio).kiln.body.watertight = True
    before = record()
    api.export(tmp_path / "a.kiln.json")
    bpy.ops.wm.read_homefile(use_empty=True)
    api.import_file(tmp_path / "a.kiln.json")
    after = record()
    for name in "size", "depth", "position", "current", "wave_heading", "wave_height", "resolution":
        assert getattr(after, name) == pytest.approx(getattr(before, name), abs=1e-5)
    assert samples(after.drag) == pytest.approx(samples(before.drag))
    assert len(after.shore) == len(before.shore) == 32
    assert api.read_model().bodies[0].watertight


def test_an_export_lists_it_as_lost(studio, tmp_path):
    pool(studio), raft(studio)
    assert '"Water"' in str(list(map(str, api.export(tmp_path / "a.glb").losses)))


def test_the_overlay_shows_its_bounds(studio):
    ob = pool(studio, location=(1, 2, 3), size=(4, 6, 2))
    ob.kiln.water.current = 1, 0, 0
    points = np.vstack(studio.drawing([], [ob]).lines["WATER"]).reshape(-1, 3)
    assert points.min(axis=0) == pytest.approx((-1, -1, 1))
    assert points.max(axis=0)[:2] == pytest.approx((3, 5))


def test_the_button_takes_the_selected_mesh_or_adds_a_pool(studio):
    bpy.ops.kiln.add_water()
    assert bpy.context.object.name == "Water"
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.kiln.add_water()
    assert [water.id for water in api.read_model().forces] == ["Cube", "Water"]


def test_bad_water_is_named_and_nothing_is_baked(studio):
    ob, body = pool(studio, objects=[studio.sheet()]), raft(studio)
    for what, message in ([body], "is a body"), ([studio.add("Empty")], "not a mesh"):
        with pytest.raises(KilnError, match=message):
            api.add_water(what)
    with pytest.raises(KilnError, match="size"):
        api.add_water(size=(1, 0, 1))

    def refused(message):
        with pytest.raises(KilnError, match=f'Water "Sheet".*{message}'):
            api.bake()
        assert not studio.scene.kiln.takes

    ob.kiln.water.wave_height, ob.kiln.water.wave_length = 1, 0.1
    refused("raise its resolution")
    ob.rotation_euler.x = math.pi / 2
    refused("covers no area")
    ob.data.clear_geometry()
    refused("no faces")
    ob.scale.x = 0
    refused("scale")


def test_in_the_sample_the_post_topples_the_stone_sinks_and_the_cargo_stays_aboard(played):
    last = played("afloat")[-1]
    level = last["Water"].translation.z
    assert abs(last["Post"][2][2]) < 0.1
    assert last["Stone"].translation.z < level - 0.9
    assert last["Cargo"].translation.z > level + 0.3
    assert {"Ball", "Stone"} <= set(api.events().where("splash").texts("body_b"))


def test_a_fractured_raft_floats_as_deep_as_a_whole_one(scene, studio):
    scene.frame_end = 24
    api.add_water(size=(6, 6, 3))[0].kiln.water.resolution = 16
    api.set_material([raft := studio.box(size=(2, 2, 0.4))], wood := api.preset_material("Wood"))
    raft.location.z = level = 0.2 - 0.4 * wood.kiln.density / 1000
    api.fracture([raft], pieces=5)
    api.bake()
    assert [studio.place(raft, frame)[2] for frame in (12, 24)] == pytest.approx(
        [level] * 2, abs=0.002
    )
