"""What a user does to a file leaves every kind of set-up whole, under a shown take or not."""

import gc
import threading

import bpy
import kiln
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.read.meshes import geometry_of
from kiln.addon.write import watching
from kiln.physics_core.formats.kiln_json import fingerprint
from pytest import approx

LAST = 6


def build(studio):
    """One of everything that Kiln stores, well apart, in the collection "Set"."""
    scene, box = studio.scene, studio.box
    scene.frame_end = LAST
    studio.sheet("Floor", half=60, type="FIXED")
    crate = box("Crate", at=(0, 0, 0.55))
    api.set_material([crate], "wood")
    api.add_parts([box("Lid", 0.4, at=(0, 0, 1.2), type=None)], crate)
    api.fit([box("Fitted", at=(3, 0, 2))], "box")
    keyed = box("Keyed", at=(6, 0, 2))
    studio.key(keyed, "location", {1: (6, 0, 2), 9: (6, 1, 2)})
    studio.key(keyed.kiln.body, "type", {1: "ANIMATED", 3: "DYNAMIC"})
    api.add_joint([box("Post", at=(9, 0, 2), type="FIXED"), box("Door", at=(10.1, 0, 2))], "BALL")
    (trigger,) = api.add_trigger(location=(3, 0, 0.4))
    api.add_force("PUSH", crate).kiln.force.trigger = trigger
    api.add_water(location=(0, 8, 3), size=(2, 2, 2))[0].kiln.water.resolution = 16
    cloth = studio.sheet("Cloth", half=0.5, at=(6, 8, 3))
    cloth.vertex_groups.new(name="Hem").add([0], 1, "REPLACE")
    api.add_softs([cloth], "CLOTH")
    api.add_tie(cloth, "GROUP", group="Hem")
    api.fracture([box("Wall", at=(12, 8, 3))], pieces=3)
    rig = studio.chain(3)
    rig.location = 18, 8, 3
    studio.key(rig.pose.bones["bone0"], "scale", {1: (1, 1, 1), 9: (1, 1, 1)})
    api.add_ragdoll(rig)
    api.add_pin(rig, "bone0")
    places = [(x, y - 10, 0.3) for x in (-1, 1) for y in (-1, 1)]
    wheels = [box("Wheel", (0.2, 0.6, 0.6), at=at, shape="CYLINDER") for at in places]
    for wheel in wheels:
        wheel.kiln.collider.axis = "X"
    api.add_vehicle(box("Car", (1.5, 3, 0.4), at=(0, -10, 0.7)), wheels)
    walker = box("Walker", (0.5, 0.5, 1.8), at=(8, -10, 0.9), type=None)
    api.add_character(walker, studio.add("Goal", at=(8, -14, 0)))
    api.add_camera_collision(studio.add("Eye", bpy.data.cameras.new("Eye"), (8, -5, 2)), walker)
    home = bpy.data.collections.new("Set")
    for ob in list(scene.objects):
        for collection in ob.users_collection:
            collection.objects.unlink(ob)
        home.objects.link(ob)
    scene.collection.children.link(home)


@pytest.fixture(scope="module")
def saved():
    return {}


@pytest.fixture(params=["take", "set-up"])
def path(request, studio, saved, tmp_path_factory):
    """A baked file, open on a later frame, which shows its take or its set-up."""
    if not saved:
        build(studio)
        api.bake()
        studio.scene.frame_set(4)
        files = {
            name: tmp_path_factory.mktemp("whole") / "set.blend" for name in ("take", "set-up")
        }
        for file in files.values():
            bpy.ops.wm.save_as_mainfile(filepath=str(file))
            api.edit_setup()
        saved.update(files)
    bpy.ops.wm.open_mainfile(filepath=str(saved[request.param]))
    return str(saved[request.param])


def setup():
    return fingerprint(api.read_model())


def nameless_setup():
    model = api.read_model()
    kinds = "joints", "forces", "triggers", "softs", "glues", "cameras"
    starts = sorted(repr((body.position, body.type, body.mass)) for body in model.bodies)
    return starts, [sorted(type(part).__name__ for part in getattr(model, kind)) for kind in kinds]


def looks(frame=LAST, objects=None):
    """The middle of each mesh that plays, and the end of each bone, in the world."""
    bpy.context.scene.frame_set(frame)
    graph, found = bpy.context.evaluated_depsgraph_get(), []
    for ob in objects or bpy.context.scene.objects:
        if ob.visible_get() and ob.kiln.role != "PART":
            mesh = geometry_of(ob.evaluated_get(graph))
            points = [bone.tail for bone in ob.pose.bones] if ob.pose else [(0, 0, 0)]
            for point in [mesh.vertices.mean(axis=0)] if mesh else points:
                found.append((np.array(ob.matrix_world) @ (*point, 1)).round(3).tolist())
    return sorted(found)


def state():
    scene, shown = bpy.context.scene, bool(api.shown_take())
    found = shown, api.is_stale(scene.kiln.takes[0]), setup(), looks()
    api.edit_setup() if shown else api.show_take(scene.kiln.takes[0])
    found += (looks(),)
    api.show_take(scene.kiln.takes[0]) if shown else api.edit_setup()
    scene.frame_set(4)
    return found


def assert_bakes_and_clears():
    """Baking gives back the same set-up, and removing the takes leaves nothing of them."""
    before = setup()
    assert not [w.text for w in api.bake().warnings if "edited" in w.text or "Deleted" in w.text]
    while takes := bpy.context.scene.kiln.takes:
        api.remove_take(takes[0])
    assert setup() == before
    assert not [ob.name for ob in bpy.context.scene.objects if ob.kiln.takes]


def test_saving_and_reopening(path, tmp_path):
    before = state()
    assert not before[1] and before[3] != before[4]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "again.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "again.blend"))
    assert state() == before


def test_disabling_saving_and_enabling(path, tmp_path):
    before = state()
    kiln.unregister()
    try:
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "without.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "without.blend"))
        bpy.context.scene.frame_set(2)
    finally:
        kiln.register()
    assert state() == before


def test_undo_and_redo(path):
    before = state()
    bpy.ops.ed.undo_push()
    api.remove_take("Take 1")
    api.remove_physics(list(bpy.context.scene.objects))
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert state() == before
    bpy.ops.ed.redo()
    assert not api.read_model().bodies and not bpy.context.scene.kiln.takes


def test_renaming_everything(path):
    before, things, events = state(), nameless_setup(), list(api.events("Take 1"))
    for blocks in "objects", "meshes", "materials", "collections", "scenes", "armatures":
        for i, block in enumerate(list(getattr(bpy.data, blocks))):
            block.name = f"{999 - i} was {block.name}"
    after = state()
    assert (after[:2], after[3:], nameless_setup()) == (before[:2], before[3:], things)
    assert {"impact", "enter"} <= {event.kind for event in events}
    for old, new in zip(events, api.events("Take 1"), strict=True):
        for field in "source", "body_a", "body_b":
            if name := getattr(old, field):
                assert getattr(new, field).endswith(f" was {name}")
    assert_bakes_and_clears()


def test_renaming_bones(path):
    rig = bpy.data.objects["Rig"]
    rig.pose.bones["bone2"].kiln.limb.holder = "bone0"
    before = state()
    for bone in rig.data.bones:
        bone.name = f'{bone.name} "new"'
    assert state()[3:] == before[3:]
    api.edit_setup()
    curves = rig.animation_data.action.layers[0].strips[0].channelbags[0].fcurves
    assert [rig.path_resolve(curve.data_path)[:] for curve in curves] == [(1, 1, 1)] * 3


def test_duplicating_everything(path):
    starts, kinds = nameless_setup()
    bpy.context.scene.frame_set(1)
    hidden = [ob for ob in bpy.context.scene.objects if not ob.visible_get()]  # unbroken pieces
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.duplicate()
    new_starts, new_kinds = nameless_setup()
    assert set(new_starts) == set(starts)
    assert len(new_starts) == 2 * len(starts) - sum(ob.kiln.role == "BODY" for ob in hidden)
    doubled = [sorted(kind * (1 if hidden and "Glue" in kind else 2)) for kind in kinds]
    assert new_kinds == doubled
    joints = api.read_model().joints
    assert len({(joint.body_a, joint.body_b) for joint in joints}) == len(joints)
    assert api.is_stale("Take 1")
    api.remove_take("Take 1")
    assert not [action.name for action in bpy.data.actions if action.kiln_take]


def test_deleting_what_others_depend_on(path):
    """The rest still reads, or the message names what misses it."""
    targets = "Post", "Door", "Trigger", "Goal", "Walker", "Wheel", "Wall", "Crate", "Rig"
    for name in targets:
        bpy.ops.wm.open_mainfile(filepath=path)
        bpy.data.objects.remove(bpy.data.objects[name])
        try:
            assert name not in [body.id for body in api.read_model().bodies]
        except api.KilnError as error:
            assert any(f'"{ob.name}' in str(error) for ob in bpy.context.scene.objects)
        api.show_take("Take 1")
        api.remove_take("Take 1")


def test_deleting_everything_and_then_the_take(path):
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.delete()
    api.remove_take("Take 1")
    assert not [b.name for b in (*bpy.data.actions, *bpy.data.node_groups) if b.kiln_take]


def bring(path, link):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = LAST
    with bpy.data.libraries.load(path, link=link) as (_, loaded):
        loaded.collections = ["Set"]
    bpy.context.scene.collection.children.link(loaded.collections[0])
    return loaded.collections[0]


def test_appending(path):
    before = setup()
    bring(path, link=False)
    assert setup() == before
    assert_bakes_and_clears()


def test_linking_with_overrides(path, tmp_path):
    before = nameless_setup()
    linked, context = bring(path, link=True), bpy.context
    linked.override_hierarchy_create(context.scene, context.view_layer, do_fully_editable=True)
    if linked in context.scene.collection.children.values():
        context.scene.collection.children.unlink(linked)
    assert nameless_setup() == before
    context.scene.objects["Crate"].kiln.body.velocity = 1, 0, 0
    api.bake()
    baked = state()
    assert not baked[1] and baked[3] != baked[4]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert state() == baked


@pytest.mark.parametrize("copy", ["FULL_COPY", "LINK_COPY"])
def test_baking_a_second_scene(path, copy):
    before, things, first = state(), nameless_setup(), bpy.context.scene
    bpy.ops.scene.new(type=copy)
    assert nameless_setup() == things and not api.is_stale("Take 1")
    bpy.context.scene.kiln.gravity = 0, 0, 5
    api.bake()
    api.remove_take("Take 1")
    bpy.context.window.scene = first
    watching.mark_all_stale()  # timers do not run without a window
    assert state() == before


def holdings():
    kinds = "actions", "objects", "meshes", "node_groups", "collections", "materials"
    shares = sum(len(ob.kiln.takes) + len(ob.kiln.aliases) for ob in bpy.data.objects)
    return [len(getattr(bpy.data, kind)) for kind in kinds], shares


def test_baking_again_leaves_nothing_more_in_the_file(path):
    before = holdings()
    api.bake()
    assert holdings() == before


def test_a_hundred_bakes_leak_nothing(studio):
    studio.box(at=(0, 0, 0.51))
    api.add_ground()
    studio.scene.frame_end, found = 3, []
    for count in 5, 100:
        for _ in range(count):
            studio.scene.kiln.gravity.z -= 0.01
            bpy.ops.kiln.bake()
        gc.collect()
        found.append((len(gc.get_objects()), holdings(), threading.active_count()))
    assert found[1][1:] == found[0][1:]
    assert found[1][0] - found[0][0] < 100


def test_a_bone_that_holds_a_limb_can_be_renamed_before_any_bake(studio):
    api.add_ragdoll(rig := studio.chain(3))
    rig.pose.bones["bone2"].kiln.limb.holder = "bone0"
    bpy.context.view_layer.update()
    rig.data.bones["bone0"].name = "Hips"
    assert {joint.body_a for joint in api.read_model().joints} == {"Rig/Hips"}


@pytest.mark.parametrize("edit", ["origin", "apply"])
@pytest.mark.parametrize("frame", [1, 12])
def test_moving_an_origin_under_a_take_keeps_the_start(studio, edit, frame):
    ob = studio.box(center=(1, 2, 0), at=(0, 0, 3), rotation_euler=(0, 0, 0.5), scale=(1, 2, 1))
    start = looks(1)
    studio.fly(spin=(1, 2, 3))
    studio.scene.frame_set(frame)
    ob.select_set(True)
    if edit == "origin":
        bpy.ops.object.origin_set(type="ORIGIN_GEOMETRY")
    else:
        bpy.ops.object.transform_apply()
    api.edit_setup()
    assert looks(1)[0] == approx(start[0], abs=2e-3)
