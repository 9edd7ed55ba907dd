"""The slider that swings a joint, and the handles on its limits."""

import math

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.api.joint_ranges import handles_of, placed_joint
from kiln.addon.operators.joint_handles import nearest_value
from kiln.addon.read.inputs import inputs_digest
from kiln.addon.ui.joint_swing import ghost_of
from kiln.addon.ui.subjects import subjects_of
from mathutils import Vector
from pytest import approx


@pytest.fixture
def hinge(studio):
    """A door from x = 0 to 1, which opens from 0° to 90°."""
    root = studio.add("Root")
    door = studio.box("Door", (1, 0.04, 2), at=(0.5, 0, 0), parent=root)
    post = studio.box("Post", (0.1, 0.1, 2.2), at=(-0.05, 0, 0), parent=root, type="FIXED")
    ob = api.add_joint([door, post])
    ob.kiln.joint.use_angle_limits = True
    ob.kiln.joint.angle_min, ob.kiln.joint.angle_max = 0, math.pi / 2
    bpy.context.view_layer.update()
    return ob


def places(*arguments):
    return {ob.name: matrix[:3, 3] for ob, matrix in api.swinging.swing(*arguments).items()}


@pytest.mark.parametrize("side", [1, -1])
def test_a_swung_door_takes_its_knocker_along_and_nothing_moves(studio, hinge, side):
    root = studio.scene.objects["Root"]
    knocker = studio.box("Knocker", 0.1, at=(0.8, -0.07, 0), parent=root)
    api.add_joint([knocker, hinge.kiln.joint.body_b], "BALL")
    root.scale.x = side
    before = inputs_digest(studio.scene)
    opened = places(hinge, 1)
    assert set(opened) == {"Door", "Knocker"}
    assert opened["Door"] == approx([0, 0.5, 0], abs=1e-6)
    assert opened["Knocker"] == approx([0.07 * side, 0.8, 0], abs=1e-6)
    assert inputs_digest(studio.scene) == before


def test_the_ghost_is_the_shape_where_it_is_swung_to(studio, hinge):
    studio.scene.unit_settings.scale_length = 0.01
    hinge.kiln.joint.start_rotation.z = math.pi / 2  # so 0° is a quarter turn back
    points = ghost_of(studio.scene, hinge, 0, None).reshape(-1, 3)
    assert [*points.min(axis=0), *points.max(axis=0)] == approx(
        [-0.02, -1, -1, 0.02, 0, 1], abs=1e-5
    )


def test_a_pinion_rolls_its_rack_by_its_rim(studio):
    pinion = studio.box("Pinion", (1, 1, 0.1), shape="CYLINDER")
    rack = studio.box("Rack", (6, 0.2, 0.1), at=(0, 0.6, 0))
    assert places(api.add_joint([pinion, rack], "RACK"), 0.75)["Rack"] == approx(
        [-math.pi / 4, 0.6, 0], abs=1e-5
    )


def test_one_end_of_a_pulley_sinks_as_the_other_rises(studio):
    joint = api.add_joint([studio.box("B", at=(3, 0, 0)), studio.box("A")], "PULLEY")
    joint.kiln.joint.pulley_ratio = 2
    swung = places(joint, 0)
    assert (swung["A"][2], swung["B"][2]) == approx((2, -1))


def test_a_rope_is_drawn_while_its_end_is_selected(studio):
    rope = api.add_joint([studio.box()], "DISTANCE")
    assert subjects_of(studio.scene, [rope.kiln.joint.anchor], Vector()).joints == [rope]


def test_a_locked_way_cannot_be_swung(hinge):
    hinge.kiln.joint.type = "WHEEL"
    with pytest.raises(api.KilnError, match='"Hinge Door".*no steering.*choose from turn'):
        api.swinging.swing(hinge, 0.5, "steering")


def test_a_handle_lies_on_its_limit_and_can_be_dragged_past_half_a_turn(hinge):
    joint = placed_joint(hinge)
    _, greatest = handles_of(joint)
    value = hinge.kiln.joint.angle_max
    open_door = places(hinge, 1)["Door"]
    start = joint.matrix[:3, :3] @ greatest.point(value)
    closed = joint.matrix[:3, :3] @ greatest.point(0)
    assert np.cross(closed, start) / joint.size**2 == approx(
        np.cross((1, 0, 0), open_door * 2), abs=1e-5
    )
    for degrees in 150, 210, 270:
        aim = 3 * np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees)), 0])
        value = nearest_value(
            greatest,
            value,
            math.pi / 2,
            lambda points, aim=aim: np.linalg.norm(points - aim, axis=1),
        )
    assert math.degrees(value) == approx(270, abs=0.1)
