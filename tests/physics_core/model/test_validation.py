import numpy as np
import pytest
from kiln.physics_core.errors import KilnError
from kiln.physics_core.model import (
    BallJoint,
    Body,
    Box,
    Child,
    Compound,
    HingeJoint,
    Hull,
    Material,
    Mesh,
    Model,
    Plane,
    Sphere,
    Track,
    limits,
)

BALL, CORNERS = Sphere(1), np.eye(3)
DEFORMING = Mesh(Track([0, 1], [CORNERS, 2 * CORNERS]), [(0, 1, 2)])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Body("Crâte", BALL, mass=0), 'Body "Crâte": mass is 0; make it greater than zero'),
        (lambda: Body("a", BALL, position=(0, np.nan, 0)), "position is nan"),
        (lambda: Body("a", BALL, position=(0, 0)), "position must have 3 values"),
        (lambda: Body("a", BALL, mass="1"), "mass must be a number"),
        (lambda: Body("a", BALL, mass=10**400), "finite"),
        (lambda: Body("a", BALL, rotation=(0, 0, 0, 0)), "all zeros"),
        (lambda: Body("a", BALL, type="static"), "choose from dynamic, animated, fixed"),
        (lambda: Body("a", BALL, type=Track([0, 1], ["fixed", 3])), "choose from"),
        (lambda: Body("a", BALL, mass=Track([0], [1])), "mass must be a number"),
        (lambda: Body("a", BALL, inertia=np.diag((1, 1, 0))), "every axis"),
        (lambda: Body("a", BALL, layers="props"), "must be a list"),
        (lambda: Body("a", Plane()), "make the body fixed"),
        (lambda: Body("a", DEFORMING), "make the body animated"),
        (lambda: Box((1, 0, 1)), "size is 0"),
        (lambda: Hull([]), "empty"),
        (lambda: Hull([(0, 0, np.inf)]), "NaN or a value out of range"),
        (lambda: Hull([(0, 0, 0), (1, 2)]), "3 to a row"),
        (lambda: Mesh(CORNERS, [(0, 1, 3)]), "not among its 3"),
        (lambda: Mesh(CORNERS, [(0, 1, 1.5)]), "whole numbers"),
        (lambda: Mesh(CORNERS, [(0, 1, 2)], (), [0]), "material that the mesh does not have"),
        (lambda: Compound([]), "at least one child"),
        (lambda: Child(Plane()), "cannot be part"),
        (lambda: Material("Jam", restitution=1.5), 'Material "Jam": restitution.*between 0 and 1'),
        (lambda: Track([0, 0], [1, 2]), "must increase"),
        (lambda: Track([0], [1, 2]), "1 times but 2 values"),
        (lambda: HingeJoint("Door", None, "a", limits=(1, 0)), 'Joint "Door": limits.*swap them'),
        (lambda: BallJoint("j", "a", "a"), "to itself"),
        (lambda: Model([Body("a", BALL)], [BallJoint("j", "gone", "a")]), '"j" names "gone"'),
        (lambda: Model([Body("a", BALL)] * 2), '2 bodies are called "a"'),
        (lambda: Model([], frame_start=5, frame_end=4), "from 5 back to 4"),
        (lambda: Model([], frame_end=limits.MAX_FRAMES + 1), "limit is 1,000,000"),
        (lambda: Model([Body("a", BALL)] * (limits.MAX_BODIES + 1)), "limit is 250,000"),
        (lambda: Model([Body("a", BALL, layers=map(str, np.arange(33)))]), "33 collision layers"),
    ],
)
def test_bad_values_are_refused_by_name(make, message):
    with pytest.raises(KilnError, match=message):
        make()


def test_a_model_is_not_changed_by_changing_what_it_was_made_from():
    points = np.eye(3)
    hull = Hull(points)
    points[0, 0] = 5
    assert hull.points[0, 0] == 1
    with pytest.raises(ValueError, match="read-only"):
        hull.points[0, 0] = 5


def test_a_stored_rotation_is_unit_and_survives_being_checked_again():
    for q in np.random.default_rng(0).normal(size=(200, 4)):
        once = Body("a", BALL, rotation=q).rotation
        assert np.linalg.norm(once) == pytest.approx(1, abs=1e-14)
        assert Body("a", BALL, rotation=once).rotation == once
