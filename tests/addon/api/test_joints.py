import math

import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import BallJoint, HingeJoint, PrismaticJoint
from pytest import approx


def ends(model):
    """The pivot and axis of the only joint in the world, once from each of its bodies."""
    (joint,) = model.joints
    bodies = {body.id: (body.position, body.rotation) for body in model.bodies}
    for name, frame in (joint.body_a, joint.frame_a), (joint.body_b, joint.frame_b):
        position, rotation = bodies.get(name, ((0, 0, 0), (1, 0, 0, 0)))
        axis = quaternions.rotate(quaternions.multiply(rotation, frame.rotation), (0, 0, 1))
        yield np.r_[position + quaternions.rotate(rotation, frame.position), axis]


def assert_joint(kind, holder, held, pivot, axis):
    model = api.read_model()
    (joint,) = model.joints
    assert (type(joint), joint.body_a, joint.body_b) == (kind, holder, held)
    for end in ends(model):
        assert end == approx([*pivot, *axis], abs=1e-5)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("side", [1, -1])
def test_a_door_hinges_on_its_edge_at_the_post(studio, order, side):
    door = studio.box("Door", at=(0, 0, 1), scale=(0.9, 0.04, 2), type=None)
    post = studio.box("Post", at=(0.51 * side, 0, 1.1), scale=(0.1, 0.1, 2.2), type=None)
    api.add_joint([door, post][::order])
    assert_joint(HingeJoint, "Post", "Door", (0.45 * side, 0, 1), (0, 0, 1))
    assert (door.kiln.body.type, post.kiln.body.type) == ("DYNAMIC", "FIXED")


def test_a_door_that_covers_a_cabinet_hinges_at_its_origin(studio):
    cabinet = studio.box("Cabinet", (1, 0.5, 0.6), type="FIXED")
    door = studio.box("Door", (1, 0.02, 0.6), center=(-0.5, 0, 0), at=(0.5, -0.26, 0))
    api.add_joint([cabinet, door])
    assert_joint(HingeJoint, "Cabinet", "Door", (0.5, -0.26, 0), (0, 0, 1))


def test_a_flap_hinges_on_the_bar_above_it(studio):
    flap = studio.box("Flap", (0.4, 0.02, 1))
    api.add_joint([flap, studio.box("Bar", (2, 0.1, 0.1), at=(0, 0, 0.55), type="FIXED")])
    assert_joint(HingeJoint, "Bar", "Flap", (0, 0, 0.5), (1, 0, 0))


def test_a_wheel_turns_about_its_middle(studio):
    wheel = studio.box("Wheel", (0.6, 0.6, 0.1), shape="CYLINDER", at=(0, 0, 1))
    api.add_joint([wheel])
    assert_joint(HingeJoint, None, "Wheel", (0, 0, 1), (0, 0, 1))


def test_a_drawer_slides_out_of_the_front(studio):
    cabinet = studio.box("Cabinet", (1, 0.5, 1), type=None)
    drawer = studio.box("Drawer", (0.9, 0.45, 0.2), at=(0, -0.03, 0.2), type=None)
    api.add_joint([cabinet, drawer], "prismatic")
    assert_joint(PrismaticJoint, "Cabinet", "Drawer", (0, -0.03, 0.2), (0, -1, 0))


def test_links_join_where_they_meet(studio):
    links = [studio.box(name, (0.1, 0.1, 0.9), at=(0, 0, z)) for name, z in (("A", 0), ("B", 1))]
    api.add_joint(links, "BALL")
    assert_joint(BallJoint, "B", "A", (0, 0, 0.5), (0, 0, -1))


def test_a_mirrored_door_opens_the_mirrored_way(studio):
    root = studio.add("Root")
    door = studio.box("Door", (1, 0.04, 2), at=(0.55, 0, 0), parent=root)
    post = studio.box("Post", (0.1, 0.1, 2.2), parent=root, type="FIXED")
    joint = api.add_joint([door, post]).kiln.joint
    joint.use_angle_limits, joint.angle_min, joint.angle_max = True, 0, math.pi / 2
    root.scale.x = -1
    assert_joint(HingeJoint, "Post", "Door", (-0.05, 0, 0), (0, 0, 1))
    assert api.read_model().joints[0].limits == approx((-math.pi / 2, 0))


def test_a_joint_that_cannot_be_made_changes_nothing(studio):
    door, lamp = studio.box("Door", type=None), studio.add("Lamp")
    with pytest.raises(api.KilnError, match='"Lamp"'):
        api.add_joint([door, lamp])
    assert door.kiln.role == "NONE" and len(studio.scene.objects) == 2


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("holder", ["FIXED", "ANIMATED"])
def test_a_fixed_door_becomes_dynamic(studio, holder, order):
    door = studio.box("Door", (1, 0.1, 2), at=(0.6, 0, 1), type="FIXED")
    post = studio.box("Post", (0.2, 0.2, 3), at=(0, 0, 1.5), type=holder)
    assert api.add_joint([door, post][::order]).kiln.joint.body_b == door
    assert (door.kiln.body.type, post.kiln.body.type) == ("DYNAMIC", holder)


def test_a_script_can_read_a_new_joints_place_at_once(studio):
    hook = studio.box("Hook", at=(3, 0, 2), scale=(-2, 1, 1), type="FIXED")
    joint = api.add_joint([studio.box(at=(3, 0, 1)), hook], "BALL")
    assert api.models.joint_matrix(joint)[:3, 3] == pytest.approx((3, 0, 1.5))
    assert studio.place(joint, 2) == pytest.approx((3, 0, 1.5))
