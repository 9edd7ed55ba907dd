"""What the overlay draws and the panels offer. Drawing itself needs a window."""

import math

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.ui import drawing, hints, shapes
from kiln.addon.ui.drawing import drawing_of, subjects_of
from kiln.addon.ui.events import Handlers, only_moved
from kiln.addon.ui.layout import length, mass
from mathutils import Vector


@pytest.fixture
def crate(scene):
    bpy.ops.mesh.primitive_cube_add(size=1, location=(5, 0, 0))
    api.add_bodies([bpy.context.object], shape="BOX")
    return bpy.context.object


def points(style, objects):
    bpy.context.view_layer.update()
    bodies, joints, _ = subjects_of(bpy.context.scene, objects, Vector())
    return np.vstack(drawing_of(bpy.context.scene, bodies, joints).lines[style]).reshape(-1, 3)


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


def test_a_body_with_no_shape_is_left_out_and_explained(crate, scene):
    crate.scale.z = 0
    bpy.context.view_layer.update()
    assert not drawing_of(scene, [crate], []).lines
    assert "scale" in shapes.of(crate).problem


def test_of_too_many_bodies_the_nearest_are_drawn(crate, scene, monkeypatch):
    bpy.ops.mesh.primitive_cube_add(location=(-5, 0, 0))
    both = [crate, *api.add_bodies([bpy.context.object])]
    assert subjects_of(scene, both, Vector()).whole
    monkeypatch.setattr(drawing, "MOST_BODIES", 1)
    assert subjects_of(scene, both, Vector((1, 0, 0))) == ([crate], [], False)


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
    def notes(edit):
        seen = []
        bpy.context.view_layer.update()
        handlers = Handlers(depsgraph_update_post=lambda _, graph: seen.append(only_moved(graph)))
        handlers.register()
        edit()
        bpy.context.view_layer.update()
        handlers.unregister()
        return all(seen) if seen else None

    assert notes(lambda: setattr(crate, "location", (1, 2, 3))) is True
    assert notes(lambda: setattr(crate.kiln, "role", "NONE")) is False
    assert notes(lambda: crate.select_set(False)) is False
    assert notes(lambda: bpy.data.objects.remove(crate)) is False


def test_figures_read_in_handy_units():
    assert [length(x) for x in (0, 0.00012345, 2)] == ["0 mm", "0.123 mm", "2 m"]
    assert [mass(x) for x in (0.002, 12.34, 7850)] == ["2 g", "12.3 kg", "7.85 t"]
