"""What the overlay draws and the panels offer. Drawing itself needs a window."""

import math

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.ui import drawing, hints, later, shapes
from kiln.addon.ui.changes import counts
from kiln.addon.ui.layout import length, mass
from kiln.addon.ui.strokes import Drawing
from kiln.addon.ui.subjects import subjects_of
from mathutils import Vector


@pytest.fixture
def crate(scene):
    bpy.ops.mesh.primitive_cube_add(size=1, location=(5, 0, 0))
    api.add_bodies([bpy.context.object], shape="BOX")
    return bpy.context.object


def points(style, objects):
    bpy.context.view_layer.update()
    made, scene = Drawing(), bpy.context.scene
    list(drawing.add_all(made, scene, *subjects_of(scene, objects, Vector())))
    return np.vstack(made.lines[style]).reshape(-1, 3)


def span_x(ob):
    drawn = points("DYNAMIC", [ob])[:, 0]
    return pytest.approx((drawn.min(), drawn.max()), abs=1e-5)


@pytest.mark.parametrize("unit", [1, 0.01])
def test_the_outline_follows_every_kind_of_edit(crate, scene, unit):
    assert span_x(crate) == (4.5, 5.5)
    scene.unit_settings.scale_length = unit
    assert span_x(crate) == (4.5, 5.5)
    crate.scale.x = -2
    assert span_x(crate) == (4, 6)
    crate.modifiers.new("Twice", "ARRAY")
    assert span_x(crate) == (2, 6)
    bpy.ops.mesh.primitive_cube_add(size=1, location=(8, 0, 0))
    api.add_parts([part := bpy.context.object], crate)
    assert span_x(part) == (2, 8.5)
    part.location.x += 1
    assert span_x(crate) == (2, 9.5)
    bpy.ops.kiln.remove_physics()
    assert span_x(crate) == (2, 6)


def test_moving_and_turning_keep_the_cached_shape(crate):
    shape = shapes.of(crate).shape
    crate.location.x, crate.rotation_euler.z = 0, math.pi / 4
    assert span_x(crate) == (-(0.5**0.5), 0.5**0.5)
    assert shapes.of(crate).shape is shape
    assert shapes.mass_of(crate) == pytest.approx(1000)


def test_a_body_with_no_shape_is_left_out_and_explained(crate, studio):
    crate.scale.z = 0
    bpy.context.view_layer.update()
    assert not studio.drawing([crate], []).lines
    assert "scale" in shapes.of(crate).problem


def test_of_too_many_lines_the_nearest_are_drawn(crate, studio, monkeypatch):
    both = [studio.box(at=(-5, 0, 0)), crate]
    bpy.context.view_layer.update()
    assert studio.drawing(both).is_whole
    monkeypatch.setattr(drawing, "MOST_LINES", 12)
    made = studio.drawing(*subjects_of(studio.scene, both, Vector((1, 0, 0))))
    assert not made.is_whole and np.vstack(made.lines["DYNAMIC"])[..., 0].min() == 4.5


@pytest.mark.parametrize("count", [3, 600])
def test_a_drawing_follows_a_take_by_posing_alone(studio, count):
    first = studio.box(at=(0, 0, 3), scale=(1, -2, 1), shape="BOX")
    bodies = [first, *(first.copy() for _ in range(count - 1))]
    for ob in bodies[1:]:
        studio.scene.collection.objects.link(ob)
    studio.fly()
    made = studio.drawing(bodies)
    studio.scene.frame_set(25)
    ends = made.packed()["DYNAMIC"].reshape(-1, 4)  # as the shader takes them
    poses = made.poses()[ends[:, 3].astype(int)]
    posed = np.einsum("ni,nij->nj", ends[:, :3], poses[:, :3, :3]) + poses[:, 3, :3]
    assert made.is_rigid and made.is_small == (count == 3)
    assert posed.min(axis=0) == pytest.approx((0.5, -1, 2.5), abs=1e-3)
    assert posed.max(axis=0) == pytest.approx((count + 0.5, 1, 3.5), abs=1e-3)


def test_what_is_found_later_is_found_once_for_each_change(crate):
    found = []
    names = later.Later(lambda ob: found.append(ob.name) or ob.name, later.after_any_edit)
    assert names.of(crate) is None and not found
    later.find_wanted()  # as its timer does
    assert names.of(crate) == "Cube"
    later.find_wanted()
    crate.name, crate.location = "Crate", (1, 2, 3)
    bpy.context.view_layer.update()
    assert names.of(crate) == "Cube"
    later.find_wanted()
    assert found == ["Cube", names.of(crate)] == ["Cube", "Crate"]


def test_a_hinges_limits_are_drawn_counter_clockwise_from_its_x_axis(crate):
    ob = api.add_joint([crate], "HINGE")
    ob.location, ob.rotation_euler, ob.empty_display_size = (5, -2, 0), (0, 0, 1), 1
    joint = ob.kiln.joint
    joint.axis, joint.use_angle_limits, joint.angle_min, joint.angle_max = "Z", True, 0, math.pi / 2
    drawn = points("JOINT", [crate]) - (5, -2, 0)
    arc = drawn[np.isclose(np.hypot(drawn[:, 0], drawn[:, 1]), 1)]
    angles = np.arctan2(arc[:, 1], arc[:, 0])
    assert (angles.min(), angles.max()) == pytest.approx((1, 1 + math.pi / 2), abs=1e-4)


def test_the_ground_and_adopting_are_offered_when_they_would_help(crate, scene):
    assert hints.find(scene) == hints.Hints(has_bodies=True, can_adopt=False, needs_ground=True)
    api.add_ground()
    bpy.ops.mesh.primitive_cube_add()
    bpy.ops.rigidbody.object_add()
    assert hints.find(scene) == hints.Hints(has_bodies=True, can_adopt=True, needs_ground=False)


def test_a_move_is_told_from_edits_that_change_what_is_drawn(crate):
    def counted(edit):
        bpy.context.view_layer.update()
        before = vars(counts).copy()
        edit()
        bpy.context.view_layer.update()
        return [count > before[name] for name, count in vars(counts).items()]

    assert counted(lambda: bpy.context.scene.frame_set(5)) == [False, False, False]
    assert counted(lambda: setattr(crate, "location", (1, 2, 3))) == [True, False, False]
    assert counted(lambda: crate.select_set(False)) == [True, True, False]
    assert counted(lambda: setattr(crate.kiln, "role", "NONE")) == [True, True, True]
    assert counted(lambda: bpy.data.objects.remove(crate)) == [True, True, True]


def test_figures_read_in_handy_units():
    assert [length(x) for x in (0, 0.00012345, 2)] == ["0 mm", "0.123 mm", "2 m"]
    assert [mass(x) for x in (0.002, 12.34, 7850)] == ["2 g", "12.3 kg", "7.85 t"]
