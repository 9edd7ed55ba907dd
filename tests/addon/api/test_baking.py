"""From a scene, through the solver, to keys that Blender plays."""

import math
from itertools import product

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core.geometry import quaternions
from mathutils import Matrix
from pytest import approx


def with_friction(friction, *objects):
    material = api.add_material()
    material.kiln.friction = friction
    api.set_material(objects, material)
    bpy.context.scene.kiln.ground_material = material
    return material.kiln


def path(studio, ob):
    return np.array([studio.place(ob, f) for f in range(1, studio.scene.frame_end + 1)])


@pytest.mark.parametrize("fps, base", [(24, 1), (60, 1), (30, 1.001)])
def test_free_fall_at_any_frame_rate(studio, fps, base):
    scene = studio.scene
    scene.render.fps, scene.render.fps_base, scene.frame_end = fps, base, fps + 1
    ball = studio.box(shape="SPHERE")
    api.bake()
    assert studio.place(ball, 1 + fps / base)[2] == approx(-4.905, rel=0.01)
    assert -np.diff(path(studio, ball)[:, 2], 2).mean() == approx(9.81 * (base / fps) ** 2, 5e-4)


@pytest.mark.parametrize("mode", ["XYZ", "QUATERNION"])
@pytest.mark.parametrize("axis", [2, 1])
def test_many_turns(studio, mode, axis):
    studio.scene.frame_end, studio.scene.kiln.gravity = 49, (0, 0, 0)
    cube = studio.box(rotation_mode=mode)
    cube.kiln.body.spin[axis] = math.radians(720)
    api.bake()
    turns = [Matrix(studio.world(cube, f / 2).tolist()).to_quaternion() for f in range(2, 99)]
    steps = quaternions.multiply(turns[1:], quaternions.conjugate(turns[:-1]))
    assert np.degrees(quaternions.to_rotation_vector(steps))[:, axis] == approx(15, abs=1)
    if mode == "XYZ":
        assert math.degrees(cube.rotation_euler[axis]) == approx(1440, rel=0.01)


def test_animated_then_released(studio):
    cube = studio.box()
    studio.key(cube, "location", {1: (0, 0, 0), 13: (3, 0, 2)})
    studio.key(cube, "rotation_euler", {1: (0, 0, 0), 13: (0, 0, 1.5)})
    studio.key(cube.kiln.body, "type", {1: "ANIMATED", 13: "DYNAMIC"})
    api.bake()
    assert studio.place(cube, 7) == approx([1.5, 0, 1], abs=1e-5)
    assert studio.place(cube, 25) - (3, 0, 2) == approx([3, 0, 0.774], abs=0.03)
    assert cube.rotation_euler.z - 1.5 == approx(1.5, rel=0.01)


def test_a_parented_body_ignores_its_parents_motion(studio):
    studio.scene.frame_end = 48
    parent = studio.add("Parent", rotation_euler=(0, 0, math.pi / 2), scale=(2, 2, 2))
    studio.key(parent, "location", {12: (5, 0, 2), 48: (6.5, 0, 2)})
    cube = studio.box(size=0.5, at=(0, 2.5, 0.5), parent=parent)
    api.add_ground()
    api.bake()
    places = path(studio, cube)
    assert places[0] == approx([0, 0, 3], abs=1e-5)
    assert abs(places[:, :2]).max() < 1e-3 and places[-1, 2] == approx(0.5, abs=5e-3)
    assert cube.dimensions[:] == approx((1, 1, 1)) and cube.parent == parent


def test_baking_again_after_a_change(studio):
    studio.scene.frame_end = 48
    box = studio.box(size=(1, 1, 0.2), at=(0, 0, 0.1))
    box.kiln.body.velocity.x = 3
    api.add_ground()
    material = with_friction(0.5, box)
    take = api.bake()
    first = studio.keys(box)
    assert studio.place(box, 48)[0] == approx(0.917, rel=0.02)
    material.friction = 0.25
    assert api.is_stale(take)
    studio.scene.frame_set(40)
    api.bake()
    assert studio.place(box, 48)[0] == approx(1.835, rel=0.02)
    material.friction = 0.5
    assert not api.is_stale(api.bake())
    assert studio.keys(box) == first


def test_moving_a_body_between_two_bakes(studio):
    cube = studio.box()
    api.bake()
    cube.location.x = 3
    api.bake()
    assert studio.place(cube, 25) == approx([3, 0, -4.905], abs=0.05)


def test_a_sleeper_falls_when_its_support_is_taken(studio):
    studio.scene.frame_end = 110
    shelf = studio.box("Shelf", (2, 2, 0.2), type="ANIMATED")
    studio.key(shelf, "location", {73: (0, 0, 1.9), 74: (5, 0, 1.9)})
    cube = studio.box(size=0.5, at=(0, 0, 2.25))
    api.add_ground()
    with_friction(0, shelf, cube)
    api.bake()
    heights = path(studio, cube)[:, 2]
    assert heights[72] == approx(2.25, abs=5e-3) and heights[74] < heights[72] - 5e-3
    assert heights[-1] == approx(0.25, abs=5e-3)


def test_a_body_that_starts_inside_the_floor_eases_out(studio):
    studio.scene.frame_end = 72
    cube = studio.box(at=(0, 0, 0.3))
    api.add_ground()
    api.bake()
    heights = path(studio, cube)[:, 2]
    assert heights[-1] == approx(0.5, abs=5e-3) and heights.max() < 0.51


def test_bodies_that_exactly_touch_stay_still(studio):
    studio.scene.frame_end, studio.scene.kiln.gravity = 49, (0, 0, 0)
    starts = np.array(list(product((0, 0.2, 0.4), repeat=3)))
    cubes = [studio.box(size=0.2, at=start) for start in starts]
    api.bake()
    assert abs(np.array([studio.place(cube, 49) for cube in cubes]) - starts).max() < 1e-3


def test_a_door_swings_to_its_limit(studio):
    studio.scene.frame_end = 48
    door = studio.box("Door", (0.9, 0.04, 2), at=(0.5, 0, 1), type=None)
    joint = api.add_joint([door, studio.box("Post", (0.1, 0.1, 2.2), at=(0, 0, 1), type=None)])
    settings = joint.kiln.joint
    settings.use_angle_limits, settings.angle_min, settings.angle_max = True, -0.2, 1.0
    studio.scene.kiln.gravity = 0, 5, -9.81
    api.bake()
    expected = [0.05 + 0.45 * math.cos(1), 0.45 * math.sin(1), 1]
    assert studio.place(door, 48) == approx(expected, abs=0.01)


def test_a_bake_in_the_worker_outlasts_edits(studio):
    kept, deleted = studio.box("Kept"), studio.box("Deleted", at=(5, 0, 0))
    job = api.start_bake()
    kept.name = "Renamed"
    bpy.data.objects.remove(deleted)
    take = job.finish()
    assert studio.place(kept, 25)[2] == approx(-4.905, rel=0.01)
    assert take.stale and '"Deleted"' in take.warnings[0].text


def test_a_cancelled_or_orphaned_bake_changes_nothing(studio):
    cube = studio.box()
    studio.fly()
    job = api.start_bake()
    job.cancel()
    with pytest.raises(api.Cancelled):
        job.finish()
    assert studio.place(cube, 25) == approx([1, 0, 0])

    job = api.start_bake()
    bpy.ops.wm.read_homefile(use_empty=True)
    with pytest.raises(api.KilnError, match="closed"):
        job.finish()
    assert not bpy.data.actions


@pytest.mark.parametrize("name", ["shapes", "point_constraint", "collision_groups", "race_track"])
def test_files_made_with_blenders_rigid_bodies(studio, assets, name):
    file = assets / "physics" / "blend" / f"{name}.blend"
    bpy.ops.wm.open_mainfile(filepath=str(file), use_scripts=False)
    scene = studio.scene
    scene.frame_end = scene.frame_start + 24
    own = [ob for ob in scene.objects if ob.rigid_body]
    assert api.adopt().bodies == len(own)
    dynamic = [ob for ob in own if ob.kiln.body.type == "DYNAMIC"]
    starts = np.array([studio.place(ob, scene.frame_start) for ob in dynamic])
    assert api.bake().body_count == len(dynamic)
    first, last = (
        np.array([studio.place(ob, frame) for ob in dynamic])
        for frame in (scene.frame_start, scene.frame_end)
    )
    assert first == approx(starts, abs=1e-4)
    # Nothing outruns free fall, give or take being pushed out of an overlap.
    assert 0 < np.linalg.norm(last - first, axis=1).max() < 4.905 + 1


def test_props_come_to_rest_on_a_level(studio, assets):
    def load(*parts):
        before = set(bpy.data.objects)
        file = str(assets.joinpath(*parts))
        (bpy.ops.import_scene.fbx if file.endswith("fbx") else bpy.ops.import_scene.gltf)(
            filepath=file
        )
        return [ob for ob in set(bpy.data.objects) - before if ob.type == "MESH"]

    studio.scene.frame_end = 200
    (tile,) = load("levels", "dungeon_kit", "floor_tile_large.glb")
    tiles = [
        studio.add(
            "Tile", tile.data, matrix_world=Matrix.Translation((x, y, 0)) @ tile.matrix_world
        )
        for x, y in product((-4, 0, 4), repeat=2)
        if x or y
    ]
    api.add_bodies([tile, *tiles], "FIXED")
    places = {"table.glb": (-2, -2), "barrel.glb": (2, 2), "bowl.fbx": (2, -2), "mug.fbx": (-2, 2)}
    props = []
    for name, place in places.items():
        (prop,) = api.add_bodies(load("props", name))
        prop.matrix_world = (
            Matrix.Translation((*place, 1)) @ Matrix.Rotation(0.15, 4, "X") @ prop.matrix_world
        )
        api.set_material([prop], "wood")
        props.append(prop)
    studio.scene.render.fps = 24
    api.bake()
    top = max((tile.matrix_world @ vertex.co).z for vertex in tile.data.vertices)
    for prop in props:
        assert studio.world(prop, 190) == approx(studio.world(prop, 200), abs=1e-3)
        lowest = min((prop.matrix_world @ vertex.co).z for vertex in prop.data.vertices)
        assert top - 0.06 < lowest < top + 0.005  # the tiles have grooves
