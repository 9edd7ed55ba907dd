import math

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core.formats.kiln_json import fingerprint
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import Plane
from pytest import approx


def test_scene_settings(studio):
    scene = studio.scene
    scene.render.fps, scene.render.fps_base, scene.frame_start = 30, 1.001, 3
    scene.kiln.quality, scene.kiln.tolerance, scene.kiln.sleep = "CUSTOM", 0.0003, False
    model = api.read_model()
    assert (model.frame_rate, model.frame_start, model.frame_end) == (30 / 1.001, 3, 25)
    assert (model.tolerance, model.sleep, model.gravity) == (0.0003, False, (0, 0, -9.81))


def test_a_scene_in_centimeters_reads_in_metres(studio):
    studio.scene.unit_settings.scale_length = 0.01
    settings = studio.box(size=50, at=(0, 0, 200), scale=(-1, 1, 1)).kiln.body
    settings.velocity, settings.center_of_mass = (300, 0, 0), (10, 0, 0)
    settings.use_center_of_mass = True
    api.add_ground(-100)
    box, ground = api.read_model().bodies
    assert (box.shape.size, box.position, box.velocity) == ((0.5,) * 3, (0, 0, 2), (3, 0, 0))
    assert quaternions.rotate(box.rotation, box.center_of_mass) == approx([-0.1, 0, 0])
    assert (ground.shape, ground.position) == (Plane(), (0, 0, -1))


def test_keyed_types_values_and_poses_become_tracks(studio):
    ob = studio.box()
    studio.key(ob.kiln.body, "type", {1: "ANIMATED", 13: "DYNAMIC"})
    studio.key(ob.kiln.body, "gravity_scale", {1: 0, 5: 1})
    studio.key(ob, "location", {1: (0, 0, 0), 13: (3, 0, 0)})
    studio.key(studio.scene.kiln, "gravity", {10: (0, 0, 0), 11: (0, 0, -5)})
    studio.scene.frame_set(20)
    model = api.read_model()
    (body,) = model.bodies
    assert body.type.times[body.type.values.index("dynamic")] == 0.5
    assert body.gravity_scale.values == (0, 0.25, 0.5, 0.75, 1)
    assert np.array(body.position.values)[:, 0] == approx(6 * body.position.times)
    assert body.rotation == (1, 0, 0, 0)
    assert model.gravity.values[-1] == (0, 0, -5)
    assert studio.scene.frame_current == 20


def test_an_animated_body_follows_parents_constraints_and_drivers(studio):
    guide = studio.add("Guide")
    guide.driver_add("location", 2).driver.expression = "frame"
    studio.box("Child", type="ANIMATED", parent=guide)
    studio.box("Follower", type="ANIMATED").constraints.new("COPY_LOCATION").target = guide
    for body in api.read_model().bodies:
        assert [z for _, _, z in body.position.values] == list(range(1, 26))


def test_frames_are_not_stepped_through_when_no_body_is_animated(studio):
    studio.box(type="ANIMATED")
    studio.key(studio.add("Camera rig"), "location", {1: (0, 0, 0), 25: (1, 0, 0)})
    seen = set()
    bpy.app.handlers.frame_change_post.append(lambda scene, _: seen.add(scene.frame_current))
    api.read_model()
    assert seen == {1}


def test_layers_and_masks(studio):
    api.add_layer("Debris")
    api.set_layers([studio.box("Chip")], layers=["Debris"], mask=["Default"])
    studio.box("Crate")
    api.add_ground()
    chip, crate, ground = api.read_model().bodies
    assert (chip.layers, chip.mask) == (("Debris",), ("Default",))
    assert (crate.layers, crate.mask) == (("Default",), None)
    assert set(ground.layers) == {"Default", "Debris"}
    api.remove_layer("Debris")
    assert studio.body("Chip").layers == ("Default",)


def test_a_scene_that_is_not_the_contexts(studio):
    other = bpy.data.scenes.new("Other")
    ob = studio.box(at=(1, 2, 3))
    other.collection.objects.link(ob)
    studio.scene.collection.objects.unlink(ob)
    assert api.read_model(scene=other).bodies[0].position == (1, 2, 3)


def test_reading_leaves_no_trace_and_repeats(studio):
    studio.box()
    bystander = studio.box("Bystander", type=None)
    assert fingerprint(api.read_model()) == fingerprint(api.read_model())
    assert not bystander.is_property_set("kiln")


def _set(path, value):
    def spoil(ob):
        owner, _, name = path.rpartition(".")
        setattr(ob.path_resolve(owner) if owner else ob, name, value)

    return spoil


def _zero_mass(ob):
    ob.kiln.body.use_mass, ob.kiln.body.mass = True, 0


def _squash_to_a_line(ob):
    for vertex in ob.data.vertices:
        vertex.co.yz = 0, 0


def _nan_vertex(ob):
    ob.data.vertices.foreach_set("co", np.full(24, np.nan, np.float32))


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda ob: ob.data.clear_geometry(), "mesh is empty"),
        (_squash_to_a_line, "only a line"),
        (_nan_vertex, "vertex.*NaN"),
        (_set("scale", (1, 0, 1)), "scale.*zero"),
        (_set("location", (math.nan, 0, 0)), "NaN"),
        (_set("kiln.body.velocity", (math.nan, 0, 0)), "velocity is nan"),
        (_set("kiln.collider.shape", "COMPOUND"), "no parts"),
        (_zero_mass, "mass is 0"),
    ],
)
def test_bad_input_names_the_object_and_keeps_the_earlier_take(studio, spoil, cause):
    ob, other = studio.box('Crâte "1"'), studio.box("Other")
    studio.fly()
    api.edit_setup()
    spoil(ob)
    api.show_take("Take 1")
    keys = len(bpy.data.actions)
    with pytest.raises(api.KilnError, match=f'Crâte "1".*{cause}'):
        api.bake()
    assert [(f.severity, f.object) for f in api.check() if f.severity == "ERROR"] == [
        ("ERROR", ob.name)
    ]
    assert len(bpy.data.actions) == keys
    api.show_take("Take 1")
    assert studio.place(other, 25) == approx([2, 0, 0])


@pytest.mark.parametrize("end", ["Door", "Wall"])
@pytest.mark.parametrize("for_good", [True, False])
def test_a_joint_to_a_deleted_object(studio, end, for_good):
    api.add_joint([studio.box("Door"), studio.box("Wall", 2, type="FIXED")]).name = "Pin"
    ob = bpy.data.objects[end]
    if for_good:
        bpy.data.objects.remove(ob)
    else:
        studio.scene.collection.objects.unlink(ob)
    with pytest.raises(api.KilnError, match='Joint "Pin".*deleted'):
        api.read_model()


def test_an_animated_body_that_shrinks_to_nothing_is_refused(studio):
    studio.key(studio.box(type="ANIMATED"), "scale", {1: (1, 1, 1), 10: (0, 0, 0)})
    with pytest.raises(api.KilnError, match='"Box": on frame 10.*scale.*zero'):
        api.read_model()


def test_a_mesh_whose_vertex_count_changes_is_refused(studio):
    array = studio.box(type="ANIMATED").modifiers.new("Array", "ARRAY")
    studio.key(array, "count", {1: 2, 10: 3}, "CONSTANT")
    with pytest.raises(api.KilnError, match='"Box".*vertices changes on frame 10'):
        api.read_model()


def test_keys_that_would_not_fit_in_memory_are_refused_at_once(studio):
    mesh = studio.box().data
    api.add_bodies([studio.add(f"Copy {i}", mesh) for i in range(3000)])
    studio.scene.frame_end = 1_000_000
    with pytest.raises(api.KilnError, match="3,001 bodies on 1,000,000 frames.*GB"):
        api.bake()


def test_time_stretching_is_left_to_playback(studio):
    pusher = studio.box(type="ANIMATED")
    studio.key(pusher, "location", {1: (1, 0, 0), 25: (25, 0, 0)})
    plain = fingerprint(api.read_model())
    studio.scene.render.frame_map_new = 200
    studio.scene.frame_set(20)
    assert fingerprint(api.read_model()) == plain
    assert (studio.scene.render.frame_map_new, pusher.location.x) == (200, approx(10))
