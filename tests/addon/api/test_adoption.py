"""Blender's own solver is the judge of what its settings mean."""

import math

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core.model import BallJoint, Box, Compound, FixedJoint
from pytest import approx


def rigid(ob, **settings):
    bpy.context.view_layer.objects.active = ob
    bpy.ops.rigidbody.object_add()
    for name, value in settings.items():
        setattr(ob.rigid_body, name, value)
    return ob


def constraint(ob, type, first, second, **settings):
    bpy.context.view_layer.objects.active = ob
    bpy.ops.rigidbody.constraint_add(type=type)
    for name, value in {"object1": first, "object2": second, **settings}.items():
        setattr(ob.rigid_body_constraint, name, value)


def blenders_result(studio, ob):
    studio.scene.rigidbody_world.substeps_per_frame = 50
    return [studio.world(ob, frame) for frame in range(1, studio.scene.frame_end + 1)][-1]


def test_bodies_keep_their_meaning(studio):
    studio.scene.unit_settings.scale_length, studio.scene.gravity = 0.5, (0, 0, -4)
    crate = studio.box("Crate", center=(1, 0, 0), type=None)
    rigid(crate, mass=12, friction=0.8, restitution=0.3, linear_damping=0.5)
    rigid(studio.box("Floor", at=(9, 0, 0), type=None), type="PASSIVE", collision_shape="BOX")
    ghost = rigid(studio.box("Ghost", type=None), kinematic=True)
    ghost.rigid_body.collision_collections = [i == 3 for i in range(20)]
    assert api.adoption.can_adopt()
    assert api.adopt() == api.adoption.Adoption(3, 0, ())
    assert (
        not studio.scene.rigidbody_world.enabled
        and crate.rigid_body
        and not api.adoption.can_adopt()
    )

    model = api.read_model()
    crate, floor, ghost = model.bodies
    assert model.gravity == (0, 0, -2)
    assert [body.type for body in model.bodies] == ["dynamic", "fixed", "animated"]
    assert (crate.mass, crate.center_of_mass, floor.shape) == (12, (0, 0, 0), Box((0.5,) * 3))
    assert math.exp(-crate.linear_damping) == approx(0.5)
    material = crate.material
    assert (material.friction, material.restitution) == (0.8, 0.3)
    assert material.friction_combine == material.restitution_combine == "multiply"
    assert ghost.layers == ghost.mask and not set(ghost.mask) & set(crate.layers)


def test_a_keyed_animated_switch_becomes_a_keyed_type(studio):
    ob = rigid(studio.box(type=None))
    studio.key(ob.rigid_body, "kinematic", {1: True, 13: False}, "CONSTANT")
    api.adopt()
    track = studio.body("Box").type
    assert (track.values[0], track.times[track.values.index("dynamic")]) == ("animated", 0.5)


def test_a_compound_parent_takes_its_children(studio):
    parent = rigid(studio.box("Parent", type=None), collision_shape="COMPOUND")
    for x in 2, 4:
        rigid(studio.box(at=(x, 0, 0), type=None, parent=parent), collision_shape="SPHERE")
    assert api.adopt().bodies == 1
    shape = studio.body("Parent").shape
    assert isinstance(shape, Compound)
    assert [child.pose.position[0] for child in shape.children] == [2, 4]


def test_hinge_limits_stop_where_blenders_do(studio):
    studio.scene.frame_end, studio.scene.gravity = 72, (0, 9, 0)  # turns it counter-clockwise
    post = rigid(studio.box("Post", 0.1, type=None), type="PASSIVE")
    door = rigid(studio.box("Door", (1, 0.1, 1), at=(1, 0, 0), type=None))
    limits = {"use_limit_ang_z": True, "limit_ang_z_lower": -0.3, "limit_ang_z_upper": 0.9}
    constraint(studio.add("Pin"), "HINGE", post, door, **limits)
    end = blenders_result(studio, door)
    api.adopt()
    (joint,) = api.read_model().joints
    assert (joint.body_b, joint.frame_a.rotation) == ("Door", (1, 0, 0, 0))
    assert joint.limits[1] == approx(math.atan2(end[1, 0], end[0, 0]), abs=0.02)
    assert joint.limits == (-0.9, 0.3)


def test_slider_limits_stop_where_blenders_do(studio):
    studio.scene.frame_end, studio.scene.gravity = 48, (9, 0, 0)
    rail = rigid(studio.box("Rail", 0.1, type=None), type="PASSIVE")
    cart = rigid(studio.box("Cart", type=None))
    limits = {"use_limit_lin_x": True, "limit_lin_x_lower": -0.3, "limit_lin_x_upper": 0.9}
    pin = studio.add("Pin")
    constraint(pin, "SLIDER", rail, cart, **limits)
    end = blenders_result(studio, cart)
    api.adopt()
    assert api.models.joint_matrix(pin)[:3, 2] == approx([1, 0, 0])
    assert api.read_model().joints[0].limits[1] == approx(end[0, 3], abs=0.02)


def test_what_cannot_be_taken_is_listed(studio):
    a, b = (rigid(studio.box(name, at=(x, 0, 0), type=None)) for name, x in (("A", 0), ("B", 2)))
    constraint(studio.add("Loose"), "POINT", a, None)
    constraint(studio.add("Weak"), "FIXED", a, b, use_breaking=True)
    constraint(b, "POINT", a, b)
    adoption = api.adopt()
    assert [note.rpartition(": ")[2] for note in adoption.warnings] == ['"Loose"']
    ball, fixed = api.read_model().joints
    assert (type(ball), type(fixed), adoption.joints) == (BallJoint, FixedJoint, 2)
    assert np.array(ball.frame_a.position) == approx([2, 0, 0])
    assert api.adopt().joints == 0


def test_blenders_world_must_be_off_to_bake(studio):
    rigid(studio.box())
    with pytest.raises(api.KilnError, match='"Box".*Adopt'):
        api.bake()
