from dataclasses import dataclass, replace
from math import pi

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kiln.physics_core import model as m
from kiln.physics_core.formats.conversion import convert
from kiln.physics_core.formats.inertia import principal
from kiln.physics_core.formats.losses import Losses
from kiln.physics_core.formats.names import FileNames, Names
from kiln.physics_core.formats.subsets import split
from kiln.physics_core.formats.targets import Y_UP, Axes, Target
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.geometry.topology import joined
from kiln.physics_core.model.poses import matrix_of
from kiln.physics_core.model.shapes import children_of
from kiln.physics_core.model.surfaces import placed, polytope, surface
from kiln.physics_core.model.values import checked, number

BOX = m.Box((1, 1, 1))
HOLDS = {
    m.Model: "joints",
    m.Body: "type position rotation material mass center_of_mass inertia",
    m.Material: "name density friction",
    m.Box: "",
    m.Hull: "",
    m.Joint: "frame_a frame_b",
    m.SixAxisJoint: "slides turns",
    m.Freedom: "limits spring",
    m.Spring: "stiffness damping rest",
}
SMALL = Target("small", "Small", (".small",), HOLDS, max_hull_vertices=64)


def converted(*bodies, joints=(), target=SMALL, **fields):
    losses = Losses()
    model = convert(m.Model(bodies, joints, **fields), target, losses)
    return model, {loss.what: loss.subjects for loss in losses}


def test_what_is_held_passes_with_no_loss():
    model, losses = converted(m.Body("a", BOX, position=(1, 2, 3)), frame_end=9)
    assert losses == {}
    assert (model.bodies[0].shape, model.bodies[0].position) == (BOX, (1, 2, 3))


def test_each_field_that_is_not_held_is_listed_once_with_all_its_owners():
    rubber = m.Material(restitution=0.5, friction=2)
    bodies = [m.Body(name, BOX, material=rubber, linear_damping=1) for name in "ab"]
    model, losses = converted(*bodies, forces=[m.Wind("gale")], gravity=(0, 0, 0))
    assert losses == {
        "Left out a material's restitution": ("a", "b"),
        "Left out a body's linear damping": ("a", "b"),
        "Left out a wind": ("gale",),
        "Left out a scene's gravity": (),
    }
    assert model.bodies[1].material == m.Material(friction=2)
    assert (model.bodies[1].linear_damping, model.forces) == (0, ())


def test_a_field_that_comes_later_is_listed():
    @dataclass(frozen=True, eq=False)
    class WetBody(m.Body):
        wetness: float = checked(number, 0.0)

    target = replace(SMALL, holds=HOLDS | {WetBody: HOLDS[m.Body]})
    _, losses = converted(WetBody("a", BOX, wetness=1), target=target)
    assert losses == {"Left out a wet body's wetness": ("a",)}


def test_keys_give_their_first_value_and_are_a_loss_only_if_they_vary():
    moving = m.Body("a", BOX, position=m.Track([0, 1], [(1, 0, 0), (2, 0, 0)]))
    still = m.Body("b", BOX, position=m.Track([0, 1], [(1, 0, 0)] * 2))
    model, losses = converted(moving, still)
    assert [body.position for body in model.bodies] == [(1, 0, 0)] * 2
    assert losses == {"Kept only the first value of a body's position": ("a",)}


def test_a_cylinder_becomes_a_hull_with_the_cylinders_mass():
    model, losses = converted(m.Body("a", m.Cylinder(1, 2)))
    assert isinstance(model.bodies[0].shape, m.Hull)
    assert model.bodies[0].mass == pytest.approx(2000 * pi)
    assert model.bodies[0].inertia[2][2] == pytest.approx(1000 * pi)
    assert list(losses) == ["Replaced a cylinder with a convex hull"]


def test_a_hull_is_brought_under_the_limit():
    model, losses = converted(m.Body("a", m.Hull(surface(m.Sphere(1))[0])))
    assert len(polytope(model.bodies[0].shape).vertices) <= 64
    assert list(losses) == ["Simplified a convex hull to 64 vertices"]


def test_a_convex_mesh_is_a_hull_with_no_loss_and_another_keeps_its_gap():
    vertices, triangles = surface(BOX)
    pair = joined([(vertices - (2, 0, 0), triangles), (vertices + (2, 0, 0), triangles)])
    model, losses = converted(m.Body("a", m.Mesh(vertices, triangles)), m.Body("b", m.Mesh(*pair)))
    assert isinstance(model.bodies[0].shape, m.Hull)
    assert losses == {"Replaced a triangle mesh with convex parts": ("b",)}
    parts = [placed(surface(s)[0], pose) for s, pose, _ in children_of(model.bodies[1].shape)]
    assert sorted(part[:, 0].mean() for part in parts) == pytest.approx([-2, 2], abs=0.01)


def test_a_plane_becomes_a_slab_with_the_same_top():
    model, losses = converted(m.Body("a", m.Plane(), type="fixed"))
    assert surface(model.bodies[0].shape)[0][:, 2].max() == 0
    assert len(losses) == 1


def test_a_hinge_becomes_six_axes_and_its_spring_takes_the_inertia():
    spring = m.Spring(stiffness=4, per_mass=True)
    joints = [
        m.HingeJoint("hinge", None, "a", limits=(-1, 2), spring=spring),
        m.FixedJoint("off", None, "a", enabled=False),
        m.GearJoint("gear", None, "a"),
    ]
    model, losses = converted(m.Body("a", BOX, mass=12), joints=joints)
    (joint,) = model.joints
    assert [f.limits for f in joint.slides + joint.turns] == [(0, 0)] * 5 + [(-1, 2)]
    assert joint.turns[2].spring.stiffness == pytest.approx(4 * 2)
    assert sorted(losses.values()) == [("gear",), ("off",)]


def test_a_split_keeps_joints_with_their_bodies():
    joints = [m.FixedJoint("in", "a", "b"), m.FixedJoint("across", "b", "c")]
    whole = m.Model([m.Body(n, BOX) for n in "abcd"], joints, forces=[m.Push("p", body="c")])
    first, second = split(whole, 2, {"a": 0, "b": 0, "c": 1}.get, losses := Losses())
    assert [item.id for item in first.bodies + first.joints + first.forces] == ["a", "b", "in"]
    assert [item.id for item in second.bodies + second.joints + second.forces] == ["c", "p"]
    assert [loss.subjects for loss in losses] == [("across",)]


@pytest.mark.parametrize("axes", [Y_UP, Axes("-x z -y"), Axes("y z x")])
def test_a_turned_point_is_the_same_point_in_any_axes(axes):
    turn, point = quaternions.from_rotation_vector((0.3, -1, 2)), (1, 2, 3)
    frame = axes.frame(matrix_of(m.Pose((4, 5, 6), turn)))
    expected = axes.point(quaternions.rotate(turn, point) + (4, 5, 6))
    assert frame[:3] @ (*axes.point(point), 1) == pytest.approx(expected)


def test_principal_moments_give_the_tensor_back():
    tensor = np.array([[2, 0.5, 0], [0.5, 3, 0.1], [0, 0.1, 4]])
    moments, turn = principal(tensor)
    axes = quaternions.to_matrix(turn)
    assert axes * moments @ axes.T == pytest.approx(tensor)


@given(st.lists(st.text() | st.sampled_from(["..", "a", "A", "a_2", "CON", "../x", "é" * 300])))
def test_file_names_are_distinct_and_stay_in_their_folder(texts):
    names = FileNames()
    given = [names.unique(text) for text in texts]
    assert len({name.casefold() for name in given}) == len(texts)
    for name in given:
        assert not set(name) & set('/\\:"<\n\0') and name[0] != "." and name.upper() != "CON"
        assert len(name.encode()) < 200


def test_names_keep_what_is_allowed():
    names = Names("[./]", taken=["Root"])
    assert [names.unique(text) for text in ("Tür.1", "Tür/1", "root")] == [
        "Tür_1",
        "Tür_1_2",
        "root_2",
    ]
