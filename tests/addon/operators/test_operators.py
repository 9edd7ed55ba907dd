"""The buttons, pressed through bpy.ops."""

import os
import signal
import subprocess
import sys

import bpy
import pytest
from kiln.addon import api
from kiln.addon.operators import world
from kiln.physics_core import worker
from kiln.physics_core.formats import kiln_json

ops = bpy.ops.kiln


def cube(name, location, size=1.0):
    bpy.ops.mesh.primitive_cube_add(size=size, location=location)
    bpy.context.object.name = name
    return bpy.context.object


def select(*objects):
    """The last is the active one."""
    for ob in bpy.context.scene.objects:
        ob.select_set(ob in objects)
    bpy.context.view_layer.objects.active = objects[-1] if objects else None


def height(frame, name="Crate"):
    bpy.context.scene.frame_set(frame)
    return bpy.data.objects[name].matrix_world.translation.z


@pytest.fixture
def crate(scene):
    ob = cube("Crate", (0, 0, 3))
    scene.frame_end = 48
    ops.add_bodies()
    ops.add_ground()
    return ob


def test_buttons_act_on_all_selected_objects_but_lights(scene):
    a, b, unselected = (cube(name, (3 * i, 0, 0)) for i, name in enumerate("ABC"))
    bpy.ops.object.light_add()
    select(bpy.context.object, b, a)
    ops.add_bodies(type="FIXED")
    ops.use_preset(preset="STEEL")
    found = {(body.id, body.type, body.material.density) for body in api.read_model().bodies}
    assert found == {("A", "fixed", 7850), ("B", "fixed", 7850)}

    a.kiln.body.type = "ANIMATED"
    select(unselected, a)
    ops.copy_settings()
    ops.add_material()
    assert [ob.kiln.body.type for ob in (b, unselected)] == ["FIXED", "ANIMATED"]
    assert a.kiln.collider.material == unselected.kiln.collider.material != b.kiln.collider.material
    ops.remove_physics()
    assert [body.id for body in api.read_model().bodies] == ["B"]


def test_parts_join_the_active_body(crate):
    select(cube("Lid", (0, 0, 4)), crate)
    ops.add_parts()
    assert len(api.models.shape_of(crate).children) == 2


def test_a_hinge_takes_two_selections_and_one_click(scene):
    select(cube("Post", (0, 0, 1), 2), cube("Door", (1.5, 0, 1)))
    ops.add_joint(type="HINGE")
    (joint,) = api.read_model().joints
    assert (type(joint).__name__, joint.body_a, joint.body_b) == ("HingeJoint", "Post", "Door")
    assert bpy.context.selected_objects == [bpy.context.object]
    assert bpy.context.object.kiln.role == "JOINT"


def test_layers_come_and_go(scene):
    ops.add_layer(name="Débris")
    assert list(api.layers().values()) == ["Default", "Débris"]
    ops.remove_layer(name="Débris")
    assert list(api.layers().values()) == ["Default"]


@pytest.mark.parametrize(
    "name, reason",
    [
        ("add_bodies", "Select an object"),
        ("add_joint", "Select two objects"),
        ("copy_settings", "must be a body"),
        ("use_preset", "Select a"),
        ("show_take", "no takes yet"),
        ("edit_setup", "No take is shown"),
    ],
)
def test_a_greyed_out_button_says_why(scene, name, reason):
    with pytest.raises(RuntimeError, match=reason):
        getattr(ops, name)()


def test_adopt_keeps_its_list_until_dismissed(scene):
    cube("Crate", (0, 0, 3))
    bpy.ops.rigidbody.object_add()
    bpy.ops.object.empty_add()
    bpy.context.object.name = "Spinner"
    bpy.ops.rigidbody.constraint_add(type="MOTOR")
    ops.adopt()
    assert not scene.rigidbody_world.enabled
    assert any("Spinner" in note for note in world.adoption_notes)
    ops.dismiss_notes()
    assert not world.adoption_notes


def test_the_saved_model_is_the_scenes(crate, tmp_path):
    bpy.context.scene.collection.kiln.target = "KILN"
    ops.export(filepath=str(path := tmp_path / "scène.kiln.json"))
    assert kiln_json.fingerprint(kiln_json.load(path)) == kiln_json.fingerprint(api.read_model())
    with pytest.raises(RuntimeError, match="no such folder"):
        ops.export(filepath=str(tmp_path / "no" / path.name))


def test_takes_are_baked_switched_and_removed(crate, scene):
    ops.bake()
    ops.add_ground(height=1)
    ops.bake(new_take=True)
    first, _ = (take.name for take in scene.kiln.takes)
    assert height(48) == pytest.approx(1.5, abs=0.005)
    ops.show_take(take=first)
    assert height(48) == pytest.approx(0.5, abs=0.005)
    scene.kiln_take_row = 1  # a click in the list
    assert height(48) == pytest.approx(1.5, abs=0.005)
    ops.edit_setup()
    assert height(48) == 3
    ops.remove_take()
    assert [take.name for take in scene.kiln.takes] == [first]


def test_jumping_to_the_worst_overlap_selects_its_body(crate, scene):
    ops.bake()
    fault = api.shown_take().worst_overlap
    fault.body, fault.frame = "Crate", 17
    select()
    ops.jump_to_fault(kind="OVERLAP")
    assert (scene.frame_current, bpy.context.selected_objects) == (17, [crate])
    with pytest.raises(RuntimeError, match="no joint gap"):
        ops.jump_to_fault(kind="JOINT_GAP")


def test_a_bake_is_one_step_of_undo(crate):
    bpy.ops.ed.undo_push()
    ops.bake("EXEC_DEFAULT", True)
    bpy.ops.ed.undo()
    assert not bpy.context.scene.kiln.takes and height(48) == 3
    bpy.ops.ed.redo()
    assert height(48) == pytest.approx(0.5, abs=0.005)


def test_bad_input_and_a_killed_worker_leave_the_earlier_take(crate, scene, monkeypatch):
    ops.bake()
    crate.kiln.body.use_mass, crate.kiln.body.mass = True, 0
    with pytest.raises(RuntimeError, match="Crate.*mass"):
        ops.bake()
    crate.kiln.body.mass = 1

    def converse_with_killed(process, *arguments, converse=worker.client._converse):
        os.kill(process.pid, signal.SIGTERM)
        process.wait()
        return converse(process, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(worker.client, "_converse", converse_with_killed)
        with pytest.raises(RuntimeError, match="worker process stopped"):
            ops.bake()
    assert len(scene.kiln.takes) == 1 and height(48) == pytest.approx(0.5, abs=0.005)
    assert ops.bake() == {"FINISHED"}


ENABLING = """
import os, sys, bpy, kiln
sys.excepthook = lambda *error: (sys.__excepthook__(*error), os._exit(1))
def state():
    lists = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers)]
    return [len(found) for found in lists if isinstance(found, list)], dir(bpy.ops.kiln)
before = state()
for _ in range(2):
    kiln.register()
    assert state() != before
    kiln.unregister()
    assert state() == before
kiln.register()
assert not bpy.app.handlers.frame_change_pre and not bpy.app.handlers.frame_change_post
core = "engine clips formats sound fitting.recipes fitting.ragdolls fitting.fracture".split()
unwanted = ("numba", "scipy", "kiln.addon.api.", "kiln.addon.export", "kiln.addon.read.scene")
unwanted += tuple(f"kiln.physics_core.{name}" for name in core)
assert not (loaded := [name for name in sys.modules if name.startswith(unwanted)]), loaded
os._exit(0)
"""


def test_enabling_loads_little_and_disabling_leaves_nothing():
    subprocess.run([sys.executable, "-c", ENABLING], check=True, timeout=60)
