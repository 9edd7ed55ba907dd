import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.write import actions, watching
from kiln.physics_core.clips import Fault
from kiln.physics_core.formats.kiln_json import fingerprint
from pytest import approx


@pytest.fixture
def busy(studio):
    """A body with an action, two NLA strips and a constraint."""
    ob = studio.box()
    data = ob.animation_data_create()
    for name, values in ("scale", (2, 2, 2)), ("location", (0, 9, 0)):
        studio.key(ob, name, {1: getattr(ob, name)[:], 25: values})
        data.nla_tracks.new().strips.new(name, 1, data.action)
        data.action = None
    studio.key(ob, "location", {1: (0, 0, 3), 25: (4, 0, 3)}, "BEZIER")
    studio.key(ob, "color", {1: (1, 0, 0, 1), 25: (0, 1, 0, 1)}, "BEZIER")
    studio.curves(ob).find("color").modifiers.new("NOISE")
    ob.constraints.new("COPY_ROTATION").target = studio.add("Target", rotation_euler=(0, 1, 0))
    return ob


def state(studio, ob):
    data = ob.animation_data
    return (
        (data.action, data.action_slot, data.action_blend_type, data.action_influence),
        studio.keys(ob),
        [(t.mute, t.is_solo, [s.action for s in t.strips]) for t in data.nla_tracks],
        [constraint.enabled for constraint in ob.constraints],
        [(studio.world(ob, frame).tolist(), ob.color[:]) for frame in (1, 12, 25)],
        set(bpy.data.actions),
    )


def test_bake_edit_a_key_bake_again_and_remove(studio, busy):
    before = state(studio, busy)
    studio.fly()
    assert studio.place(busy, 25) == approx([1, 0, 3])
    assert busy.scale[:] == (2, 2, 2)  # from the NLA
    assert [color for _, color in state(studio, busy)[4]] == [color for _, color in before[4]]

    api.edit_setup()
    assert state(studio, busy)[:5] == before[:5]
    studio.curves(busy).find("location", index=2).keyframe_points[0].co.y = 5
    assert api.is_stale("Take 1")
    edited = state(studio, busy)
    take = studio.fly()
    assert studio.place(busy, 25) == approx([1, 0, 5])
    assert len(studio.scene.kiln.takes) == 1 and not api.is_stale(take)

    api.remove_take(take)
    assert state(studio, busy) == (*edited[:5], before[5])


def test_a_take_whose_keys_were_edited_is_kept(studio, busy):
    before = state(studio, busy)
    studio.fly()
    studio.curves(busy).find("location", index=0).keyframe_points[-1].co.y = 50
    (warning,) = studio.fly().warnings
    assert "Take 1 edited 1" in warning.text
    assert studio.place(busy, 25) == approx([1, 0, 3])
    api.show_take("Take 1 edited 1")
    assert studio.place(busy, 25) == approx([50, 0, 3])
    for name in studio.scene.kiln.takes.keys():  # noqa: SIM118 - a copy, of names
        api.remove_take(name)
    assert state(studio, busy) == before


@pytest.mark.parametrize("solo", [False, True])
def test_blending_and_solo_tracks_come_back(studio, busy, solo):
    data = busy.animation_data
    data.action_blend_type, data.action_influence = "ADD", 0.5
    if solo:
        data.nla_tracks[1].is_solo = True
        for index in range(4):
            studio.curves(busy).remove(studio.curves(busy).find("color", index=index))
    before = state(studio, busy)
    take = studio.fly()
    assert studio.place(busy, 25) - studio.place(busy, 1) == approx([1, 0, 0])
    assert ["blended" in warning.text for warning in take.warnings] == [True] * (not solo)
    assert not api.is_stale(take)
    api.remove_take(take)
    assert state(studio, busy) == before


def test_settings_keyed_over_a_take_go_to_the_setup(studio):
    ob = studio.box()
    take = studio.fly()
    studio.key(ob.kiln.body, "type", {1: "FIXED", 10: "DYNAMIC"})
    assert api.is_stale(take)
    assert studio.body("Box").type.values == ("fixed", "fixed", "dynamic")
    api.remove_take(take)
    assert set(studio.keys(ob)) == {("kiln.body.type", 0)}


def test_switching_between_takes_and_the_setup(studio):
    ob = studio.box(at=(0, 0, 3))
    studio.fly((1, 0, 0), name="East")
    studio.fly((0, 1, 0), name="North")
    assert studio.place(ob, 25) == approx([0, 1, 3])
    api.show_take("East")
    assert ob.location[:] == (1, 0, 3)
    api.remove_take("North")
    assert api.shown_take().name == "East" and studio.place(ob, 13) == approx([0.5, 0, 3])
    api.edit_setup()
    assert ob.location[:] == (0, 0, 3) and ob.animation_data is None


def test_a_bake_never_feeds_on_a_bake_and_leaks_nothing(studio):
    studio.box(at=(0.1, 0.2, 3), rotation_euler=(0.3, 0.2, 0.1))
    first = fingerprint(api.read_model())
    for _ in range(3):
        studio.fly(spin=(1, 2, 3))
        studio.scene.frame_set(20)
        assert fingerprint(api.read_model()) == first
        assert [action.name for action in bpy.data.actions] == ["Take 1: Box"]


def test_takes_survive_saving_renaming_and_deleting(studio, tmp_path):
    studio.box("A", at=(0, 0, 3))
    studio.box("B")
    studio.fly(name="East")
    studio.fly((0, 1, 0), name="North")
    studio.scene.frame_set(25)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "takes.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "takes.blend"))
    assert not api.is_stale("East")
    ob = bpy.data.objects["A"]
    ob.name = "Renamed"
    bpy.data.objects.remove(bpy.data.objects["B"])
    api.show_take("East")
    assert studio.place(ob, 25) == approx([1, 0, 3]) and api.find_body("A") == ob
    api.remove_take("East")
    api.remove_take("North")
    assert ob.location[:] == (0, 0, 3) and not bpy.data.actions


def test_a_failure_halfway_leaves_the_earlier_take(studio, monkeypatch):
    monkeypatch.setattr(actions, "SLOTS_PER_ACTION", 1)
    first = studio.box("A")
    parent = studio.add("Parent")
    studio.box("B", parent=parent)
    studio.fly()
    before = studio.keys(first), set(bpy.data.actions)
    parent.driver_add("scale", 0).driver.expression = "frame < 10"
    with pytest.raises(api.KilnError, match='"B".*scale is zero'):
        studio.fly((0, 5, 0))
    assert (studio.keys(first), set(bpy.data.actions)) == before
    assert [take.name for take in studio.scene.kiln.takes] == [api.shown_take().name]
    assert len(first.kiln.takes) == 1


def test_a_clip_that_is_not_finite_is_refused(studio):
    studio.box()
    with pytest.raises(api.KilnError, match='"Box" is not finite'):
        studio.fly((np.nan, 0, 0))
    assert not bpy.data.actions and not studio.scene.kiln.takes


def test_moving_a_baked_body_on_the_first_frame_edits_its_start(studio):
    ob = studio.box(at=(0, 0, 3))
    take = studio.fly()
    studio.scene.frame_set(10)
    ob.location.y = 7  # on any other frame, it is an unkeyed change that Blender drops
    assert studio.body("Box").position == (0, 0, 3)
    studio.scene.frame_set(1)
    ob.location.y = 2
    bpy.context.view_layer.update()
    studio.scene.frame_set(10)
    assert api.is_stale(take)
    api.check()
    assert ob.location[:] == (0, 2, 3)
    studio.fly()
    assert studio.place(ob, 25) == approx([1, 2, 3])


def test_a_cancelled_move_changes_nothing(studio):
    ob = studio.box(at=(0, 0, 3))
    take = studio.fly()
    for y in 2, 0:
        ob.location.y = y
        bpy.context.view_layer.update()
    assert not api.is_stale(take)
    assert studio.place(ob, 25) == approx([1, 0, 3])


def test_a_duplicate_of_a_baked_body_gets_its_own_start(studio):
    ob = studio.box(at=(0, 0, 3))
    studio.fly()
    copy = ob.copy()
    studio.scene.collection.objects.link(copy)
    bpy.context.view_layer.update()
    copy.location.y = 2
    assert [body.position for body in api.read_model().bodies] == [(0, 0, 3), (0, 2, 3)]


def test_a_baked_body_that_is_appended_brings_its_start(studio, tmp_path):
    studio.box(at=(0, 0, 3))
    studio.fly()
    studio.scene.frame_set(20)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "baked.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.wm.append(directory=f"{tmp_path}/baked.blend/Object/", filename="Box")
    assert studio.body("Box").position == (0, 0, 3)


def test_a_take_that_was_pushed_to_the_nla_outlives_its_removal(studio):
    ob = studio.box()
    take = studio.fly()
    data = ob.animation_data
    data.nla_tracks.new().strips.new("Kept", 1, data.action)
    data.action = None
    api.remove_take(take)
    assert studio.place(ob, 25) == approx([1, 0, 0])


def test_a_copied_scene_has_its_own_takes(studio):
    ob, first = studio.box(), studio.scene
    studio.fly()
    bpy.ops.scene.new(type="FULL_COPY")
    api.remove_take("Take 1")
    bpy.context.window.scene = first
    assert studio.place(ob, 25) == approx([1, 0, 0])
    api.remove_take("Take 1")
    assert not bpy.data.actions


def test_a_rotation_mode_changed_over_a_take(studio):
    ob = studio.box(rotation_euler=(0.1, 0.2, 0.3))
    before = studio.world(ob, 1)
    studio.fly(spin=(1, 2, 3))
    studio.scene.frame_set(20)
    ob.rotation_mode = "QUATERNION"
    api.edit_setup()
    assert studio.world(ob, 1) == approx(before, abs=1e-6)


EDITS = {
    "material": lambda ob: setattr(ob.kiln.collider.material.kiln, "friction", 0.1),
    "setting": lambda ob: setattr(ob.kiln.body, "velocity", (1, 0, 0)),
    "vertex": lambda ob: setattr(ob.data.vertices[0], "co", (-1, -1, -1)),
    "modifier": lambda ob: ob.modifiers.new("Bevel", "BEVEL"),
    "scale": lambda ob: setattr(ob, "scale", (2, 2, 2)),
    "parent": lambda ob: setattr(ob.parent, "location", (2, 2, 2)),
    "floor": lambda _: setattr(bpy.data.objects["Sheet"], "location", (0, 0, 1)),
    "deletion": lambda _: bpy.data.objects.remove(bpy.data.objects["Sheet"]),
    "gravity": lambda _: setattr(bpy.context.scene.kiln, "gravity", (0, 0, -1)),
    "frames": lambda _: setattr(bpy.context.scene, "frame_end", 30),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_marks_the_take_stale_by_itself(studio, edit):
    ob = studio.box(parent=studio.add("Parent"))
    api.set_material([ob], "wood")
    studio.sheet(type="FIXED")
    take = studio.fly()
    studio.scene.frame_set(12)
    watching.mark_all_stale()  # timers do not run without a window
    assert not take.stale
    EDITS[edit](ob)
    bpy.context.view_layer.update()
    assert bpy.app.timers.is_registered(watching.mark_all_stale)
    watching.mark_all_stale()
    assert take.stale


def test_playing_and_unrelated_edits_leave_a_take_fresh(studio, busy):
    pusher = studio.box("Pusher", type="ANIMATED")
    studio.key(pusher, "location", {1: (0, 0, 0), 25: (5, 0, 0)})
    studio.key(pusher.modifiers.new("Wave", "WAVE"), "height", {1: 0, 25: 1})
    take = studio.fly()
    bpy.context.view_layer.update()
    bpy.app.timers.unregister(watching.mark_all_stale)
    for frame in range(1, 20):
        studio.scene.frame_set(frame)
    assert not bpy.app.timers.is_registered(watching.mark_all_stale)
    studio.add("Lamp", at=(1, 2, 3))
    busy.select_set(True)
    assert not api.is_stale(take)
    api.edit_setup()
    assert not api.is_stale(take)


def test_a_take_keeps_its_worst_errors_and_can_jump_there(studio):
    studio.box("A")
    ob = studio.box("B")
    take = studio.fly(worst_overlap=Fault(0.002, "B", 17), warnings=("Crushed",))
    assert (take.worst_overlap.distance, take.warnings[0].text) == (approx(0.002), "Crushed")
    api.edit_setup()
    api.takes.jump_to(take.worst_overlap)
    assert (studio.scene.frame_current, bpy.context.selected_objects) == (17, [ob])
    assert api.shown_take() == take
    with pytest.raises(api.KilnError):
        api.takes.jump_to(take.worst_joint_gap)


def test_removing_physics_gives_a_baked_body_back(studio, busy):
    before = state(studio, busy)
    take = studio.fly()
    api.remove_physics([busy])
    api.remove_take(take)
    assert state(studio, busy) == before
    assert not api.read_model().bodies


def test_baking_a_linked_copy_of_a_scene_keeps_the_originals_take(studio):
    ob, original = studio.box(), studio.scene
    studio.fly((1, 0, 0))
    bpy.ops.scene.new(type="LINK_COPY")
    api.remove_take(studio.fly((0, 1, 0)))
    bpy.context.window.scene = original
    api.show_take("Take 1")
    assert studio.place(ob, 25) == approx([1, 0, 0])
    api.remove_take("Take 1")
    assert not bpy.data.actions


def test_a_body_can_be_moved_before_the_first_frame(studio):
    ob = studio.box()
    studio.fly()
    studio.scene.frame_set(0)
    ob.location.y = 2
    assert studio.body("Box").position == approx((0, 2, 0))
