"""Skeletons, textures, strips and paths, against the take that they were made of."""

import json

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.write.playback import frames_of
from kiln.physics_core.geometry import quaternions


def vertices_of(objects, unit=1.0):
    """In the world, on the current frame."""
    depsgraph, found = bpy.context.evaluated_depsgraph_get(), []
    for instance in depsgraph.object_instances:
        owner = (instance.parent if instance.is_instance else instance.object).original
        if owner in objects and instance.object.type == "MESH":
            points = np.array([vertex.co for vertex in instance.object.data.vertices])
            matrix = np.array(instance.matrix_world)
            found.append(points @ matrix[:3, :3].T + matrix[:3, 3])
    return np.vstack(found) * unit


def film(objects, frames, unit=1.0):
    shots = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        shots.append(vertices_of(objects, unit))
    return shots


def apart(ours, theirs):
    """The farthest that a vertex of either is from the other's nearest, on any frame."""
    from scipy.spatial import cKDTree

    pairs = [pair for a, b in zip(ours, theirs, strict=True) for pair in ((a, b), (b, a))]
    return max(cKDTree(a).query(b)[0].max() for a, b in pairs)


@pytest.fixture(params=[1.0, 0.01])
def props(studio, request):
    """A take of bodies that are mirrored, oddly named, painted, and made of several objects."""
    studio.scene.unit_settings.scale_length = unit = request.param
    plain = studio.box('Tür "1"/a', at=(3, 0, 0), rotation_euler=(0.3, 0.2, 0.1))
    mirrored = studio.box("Root", center=(0.5, 0, 0), scale=(-1, 2, 0.5))
    knob = studio.box("Knob", 0.2, type=None, at=(0, 0, 1), parent=mirrored)
    knob.data.materials.append(bpy.data.materials.new("Brass"))
    studio.box("Unseen", type=None, at=(0, 9, 0), parent=plain, hide_render=True)
    studio.box("Floor", type="FIXED", at=(0, 0, -9))
    pusher = studio.box("Pusher", type="ANIMATED")
    studio.key(pusher, "location", {1: (0, 5, 0), 25: (2, 5, 0)})
    take = studio.fly((unit, 0, 2 * unit), (9, 2, 0))
    return take, film([plain, mirrored, knob, pusher], frames_of(take), unit), unit


def reopened(path):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.ops.import_scene.gltf(filepath=str(path), disable_bone_shape=True)
    return [ob for ob in bpy.data.objects if ob.type == "MESH"]


def test_a_skeleton_plays_the_take_here_and_from_gltf(props, tmp_path):
    take, expected, unit = props
    rig = api.to_skeleton(path=tmp_path / "props.glb")
    (skin,) = rig.children
    assert len(rig.data.bones) == 4 and api.shown_take() == take and not api.is_stale(take)
    assert apart(film([skin], frames_of(take), unit), expected) < 1e-5
    assert (
        sum(face.material_index == skin.data.materials.find("Brass") for face in skin.data.polygons)
        == 6
    )
    volume = sum(face.area * face.normal.dot(face.center) / 3 for face in skin.data.polygons)
    assert volume == pytest.approx(3.008, rel=1e-4)  # so no face is inside out
    meshes = reopened(tmp_path / "props.glb")
    assert len(meshes) == len(bpy.data.actions) == 1
    assert apart(film(meshes, range(25)), expected) < 1e-4


def test_the_wall_as_a_skeleton_plays_in_a_fresh_file(addon, root, tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(root / "sample_blends" / "wall.blend"))
    take = api.bake(threads=1)
    bodies = [
        ob for ob in bpy.data.objects if ob.kiln.role == "BODY" and ob.kiln.body.type != "FIXED"
    ]
    expected = film(bodies, frames_of(take)[::7])
    api.to_skeleton(path=tmp_path / "wall.glb")
    assert apart(film(reopened(tmp_path / "wall.glb"), range(0, 120, 7)), expected) < 1e-3


def test_a_texture_read_by_its_documented_layout_plays_the_take(props, tmp_path):
    _, expected, _ = props
    before = [len(blocks) for blocks in (bpy.data.objects, bpy.data.meshes, bpy.data.scenes)]
    assert set(api.to_texture(tmp_path / "props.glb")) == set(tmp_path.iterdir())
    assert [
        len(blocks) for blocks in (bpy.data.objects, bpy.data.meshes, bpy.data.scenes)
    ] == before

    (ob,) = reopened(tmp_path / "props.glb")
    facts = json.loads((tmp_path / "props.vat.json").read_text())
    image = bpy.data.images.load(str(tmp_path / "props.exr"))
    image.colorspace_settings.name, image.alpha_mode = "Non-Color", "CHANNEL_PACKED"
    texels = np.array(image.pixels).reshape(image.size[1], -1, 4)[::-1].reshape(-1, 4)
    u, v = np.array([uv.vector for uv in ob.data.uv_layers[1].uv]).T
    pieces = (1024 * (1 - v)).astype(int) * 1024 + (1024 * u).astype(int)
    rest = np.array([ob.data.vertices[loop.vertex_index].co for loop in ob.data.loops])
    rest, shots = rest[:, (0, 2, 1)] * (1, 1, -1), []
    for row in range(1, facts["frames"] + 1):
        place, turn = (texels[2 * (row * facts["pieces"] + pieces) + part] for part in (0, 1))
        arms = quaternions.rotate(np.roll(turn, 1, axis=1), rest - texels[2 * pieces, :3])
        points = place[:, :3] + place[:, 3:] * arms
        assert (facts["bounds"][0] <= points.min(0)).all() and (
            points.max(0) <= facts["bounds"][1]
        ).all()
        shots.append(points[:, (0, 2, 1)] * (1, -1, 1))
    assert apart(shots, expected) < 1e-4


def test_instances_and_texts_ride_along_and_hidden_pieces_vanish(studio):
    body, asset = studio.box(), bpy.data.collections.new("Asset")
    asset.objects.link(bpy.data.objects.new("Inside", body.data))
    riders = [
        studio.add("Copy", at=(4, 0, 0), instance_type="COLLECTION", instance_collection=asset),
        studio.add("Label", bpy.data.curves.new("Label", "FONT"), at=(0, 4, 0)),
    ]
    studio.key(body, "hide_render", {1: False, 20: True}, "CONSTANT")
    take = studio.fly(spin=(0, 0, 3))
    for rider in riders:
        rider.parent = body
    expected = film([body, *riders], range(1, 20))
    skin = api.to_skeleton(take).children[0]
    assert apart(film([skin], range(1, 20)), expected) < 1e-5
    assert np.ptp(film([skin], [20])[0], axis=0).max() < 1e-6


def test_what_cannot_be_made_is_refused_and_leaves_nothing(studio, tmp_path):
    box = studio.box()
    with pytest.raises(api.KilnError, match="No take"):
        api.to_skeleton()
    studio.fly()
    for make, message in (
        (lambda: api.to_skeleton(path=tmp_path / "a.fbx"), "must end in .glb"),
        (lambda: api.to_texture(tmp_path / "nowhere" / "a.glb"), "folder does not exist"),
        (lambda: api.to_skeleton(objects=[]), "moves no such objects"),
        (lambda: setattr(box, "hide_render", True) or api.to_skeleton(), "no faces that render"),
    ):
        with pytest.raises(api.KilnError, match=message):
            make()
    assert len(bpy.data.objects) == len(bpy.data.meshes) == 1 and not list(tmp_path.iterdir())


def test_a_take_in_the_nla_outlives_the_take_and_loses_no_keys(studio):
    studio.scene.frame_start = 5
    box, other = studio.box(), studio.box("Other", at=(0, 3, 0))
    studio.key(box, "location", {1: (0, 0, 1), 25: (0, 0, 1)})
    own = box.animation_data.action
    take = studio.fly()
    assert api.push_to_nla() == [] and api.shown_take() is None
    api.remove_take(take)
    assert studio.place(box, 17) == pytest.approx((0.5, 0, 1))
    assert studio.place(other, 17) == pytest.approx((1, 3, 0))
    assert box.animation_data.nla_tracks[0].strips[0].action == own


def test_a_strip_warns_of_a_constraint_that_would_play_over_it(studio):
    studio.box().constraints.new("LIMIT_LOCATION")
    studio.fly()
    assert '"Box" will not play as in the take' in api.push_to_nla()[0]


def test_renaming_a_take_renames_its_action(studio):
    box = studio.box()
    studio.fly(name="Other")
    api.rename_take(studio.fly(), "Crash")
    assert box.animation_data.action.name == "Crash: Box"
    with pytest.raises(api.KilnError, match="not in use"):
        api.rename_take("Crash", "Other")


def test_paths_compare_takes_without_changing_the_shown_one(studio):
    from kiln.addon.ui import paths

    studio.box()
    studio.fly((1, 0, 0), name="East")
    studio.fly((0, 2, 0), name="North")
    assert api.motion_paths("East")["Box"][-1] == pytest.approx((1, 0, 0))
    assert api.shown_take().name == "North" and studio.place(bpy.data.objects["Box"], 25)[1] == 2
    bpy.ops.kiln.compare_takes()
    assert [paths.lines[take.uid][-1].tolist() for take, _ in paths.drawn(studio.scene)] == [
        [1, 0, 0],
        [0, 2, 0],
    ]
    take = studio.fly((0, 0, 3), name="North")
    paths._follow()  # as its timer does
    assert len(paths.lines) == 2 and paths.lines[take.uid][-1].tolist() == [0, 0, 3]
    bpy.ops.kiln.compare_takes()
    assert not paths.drawn(studio.scene)
