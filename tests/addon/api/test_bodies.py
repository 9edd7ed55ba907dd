import subprocess
import sys

import bpy
import pytest
from kiln.addon import api
from pytest import approx


def test_copying_settings(studio):
    source, target = studio.box("A", shape="SPHERE"), studio.box("B", 2, type=None)
    lamp = studio.add("Lamp")
    source.kiln.body.spin, source.kiln.body.lock_position = (1, 2, 3), (True, False, False)
    api.set_material([source], "Rubber")
    api.copy_settings(source, [source, target, lamp])
    _, copy = api.read_model().bodies
    assert (copy.spin, copy.lock_position) == ((1, 2, 3), (True, False, False))
    assert (copy.shape.radius, copy.material) == (1, api.PRESETS["rubber"])


def test_a_preset_is_shared_and_leaves_a_render_material_of_its_name_alone(studio):
    painted = bpy.data.materials.new("Wood")
    wood = api.preset_material("wood")
    assert wood != painted and api.preset_material("Wood") == wood
    assert not painted.kiln.enabled


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda ob: api.add_bodies([ob], "wobbly"), "DYNAMIC, ANIMATED, FIXED"),
        (lambda ob: api.set_material([ob], "cheese"), "wood, steel"),
        (lambda ob: api.set_layers([ob], ["Nowhere"]), 'no layer "Nowhere"'),
        (lambda ob: api.add_parts([ob]), "no body among its parents"),
        (lambda ob: api.show_take("Take 9"), 'no take "Take 9"'),
        (lambda ob: [api.add_layer() for _ in range(32)], "32 is the limit"),
        (lambda ob: api.bake(), "nothing to bake"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(studio, call, message):
    with pytest.raises(api.KilnError, match=message):
        call(studio.box(type=None))


def test_a_ground_is_offered_until_something_is_fixed(studio):
    assert not api.bodies.needs_ground()
    studio.box(at=(0, 0, 1))
    assert api.bodies.needs_ground() and [f.check for f in api.check()] == ["no-ground"]
    studio.sheet(type="FIXED")
    assert not api.bodies.needs_ground() and api.check() == []


def test_checks_name_what_would_surprise(studio):
    crate = studio.box("Crate")
    studio.key(
        studio.box("Lift", type="FIXED", at=(5, 0, 0)), "location", {1: (5, 0, 0), 9: (5, 0, 1)}
    )
    studio.box("Lid", type="ANIMATED", parent=crate, at=(0, 0, 2))
    studio.box("Loose", type=None).kiln.role = "PART"
    found = {(finding.check, finding.object) for finding in api.check()}
    assert found == {("fixed-moves", "Lift"), ("carried", "Lid"), ("stray-part", "Loose")}


def test_a_linked_body_collides_and_is_keyed_through_an_override(studio, tmp_path):
    path = str(tmp_path / "library.blend")
    originals = studio.box("Crate", at=(0, 0, 3)), studio.sheet("Floor", type="FIXED")
    api.set_material(originals, "ice")
    bpy.data.libraries.write(path, set(originals))
    bpy.data.batch_remove(originals)
    with bpy.data.libraries.load(path, link=True) as (_, linked):
        linked.objects = ["Crate", "Floor"]
    for ob in linked.objects:
        studio.scene.collection.objects.link(ob)
    assert [body.material.density for body in api.read_model().bodies] == [917, 917]
    with pytest.raises(api.KilnError, match="Crate.*linked.*override"):
        api.bake()

    crate = linked.objects[0].override_hierarchy_create(
        studio.scene, bpy.context.view_layer, do_fully_editable=True
    )
    if linked.objects[0] in list(studio.scene.collection.objects):
        studio.scene.collection.objects.unlink(linked.objects[0])
    crate.kiln.body.gravity_scale = 0.5
    studio.fly()
    studio.scene.frame_set(25)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    crate = bpy.data.objects["Crate", None]
    assert studio.place(crate, 25) == approx([1, 0, 3])
    assert crate.kiln.body.gravity_scale == 0.5
    api.show_take("Take 1")
    assert studio.place(crate, 25) == approx([1, 0, 3])
    api.remove_take("Take 1")
    assert studio.place(crate, 25) == approx([0, 0, 3])


def test_enabling_loads_neither_the_compiler_nor_scipy():
    code = (
        "import os, sys, bpy, kiln; kiln.register(); kiln.unregister(); kiln.register();"
        "print('loaded:', sorted({'numba', 'scipy'} & set(sys.modules)), flush=True); os._exit(0)"
    )
    result = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert "loaded: []" in result.stdout


@pytest.mark.parametrize("select", [list, lambda objects: [ob for ob in objects if ob.parent]])
def test_selected_colliders_stay_in_their_body(studio, select):
    crate = studio.box(type=None)
    api.fit([crate], "box")
    assert api.add_bodies(select(studio.scene.objects)) == [crate]
    assert [(body.id, body.type) for body in api.read_model().bodies] == [("Box", "dynamic")]


def test_copying_settings_leaves_each_body_its_own_colliders(studio):
    source, fitted, plain = (studio.box(name) for name in "ABC")
    api.fit([source, fitted], "sphere")
    source.kiln.body.gravity_scale = 2
    for each in source, plain:
        api.copy_settings(each, list(studio.scene.objects))
        assert [body.gravity_scale for body in api.read_model().bodies] == [2, 2, 2]
        assert [ob.kiln.collider.shape for ob in (fitted, plain)] == ["COMPOUND", "AUTO"]
        assert fitted.children[0].kiln.collider.shape == "SPHERE"


def test_a_duplicate_without_its_colliders_asks_for_a_refit(studio):
    crate = studio.box()
    api.fit([crate], "box")
    studio.scene.collection.objects.link(copy := crate.copy())
    with pytest.raises(api.KilnError, match=r"Box\.001.*Refit"):
        api.read_model()
    api.refit([copy])
    assert len(api.read_model().bodies) == 2


@pytest.mark.parametrize("count", [1, 2])
def test_removing_physics_leaves_no_generated_collider_behind(studio, count):
    crate = studio.box()
    api.fit([crate], "box")
    api.remove_physics([crate, *crate.children][:count])
    assert list(bpy.data.objects) == [crate] and crate.kiln.role == "NONE"
