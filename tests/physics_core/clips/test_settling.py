import pytest
from kiln.physics_core.clips.settling import settle
from kiln.physics_core.errors import KilnError
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import (
    BallJoint,
    Body,
    Box,
    Material,
    Mesh,
    Model,
    Plane,
    Pose,
    Push,
    Sphere,
    Track,
)

CUBE = Box((1, 1, 1))
TABLE = Body("table", Box((4, 4, 1)), position=(0, 0, 2.5))


def test_props_land_on_each_other_and_on_what_is_held_still():
    bouncy = {"material": Material(restitution=1), "velocity": (9, 0, 0)}
    bodies = [
        TABLE,
        Body("tipped", CUBE, position=(-1, -1, 4), rotation=(1, 0.1, 0, 0), type="fixed"),
        Body("lower", CUBE, position=(1, 1, 4), start_asleep=True),
        Body("upper", Sphere(0.25), position=Track([0, 1], [(1, 1, 9), (9, 9, 9)]), **bouncy),
        Body("beside", CUBE, position=(9, 0, 4)),
    ]
    model = Model(bodies, forces=[Push("push", body="upper", force=(1e4, 0, 0))])
    result = settle(model, [body.id for body in bodies[1:]], threads=1)
    assert (result.lost, result.restless, result.stuck) == (["beside"], [], [])
    assert list(result.poses) == ["tipped", "lower", "upper"]
    assert result.poses["lower"].position == pytest.approx((1, 1, 3.5), abs=0.002)
    assert result.poses["upper"].position == pytest.approx((1, 1, 4.25), abs=0.002)
    assert quaternions.rotate(result.poses["tipped"].rotation, (0, 0, 1))[2] > 0.99999


def test_a_ball_stays_on_a_gentle_slope_and_a_lamp_hangs():
    slope = Body("slope", Plane(), type="fixed", rotation=(1, 0.03, 0, 0))
    bodies = [slope, Body("ball", Sphere(0.2), position=(0, 0, 0.5))]
    bodies += [Body("lamp", Sphere(0.2), position=(1, 0, 5))]
    hook = BallJoint("hook", None, "lamp", frame_a=Pose((0, 0, 5)), frame_b=Pose((-1, 0, 0)))
    result = settle(Model(bodies, [hook]), ["ball", "lamp"], threads=1)
    assert result.poses["ball"].position == pytest.approx((0, 0, 0.2), abs=0.1)
    assert result.poses["lamp"].position == pytest.approx((0, 0, 4), abs=0.005)


def test_a_prop_with_no_room_is_named():
    bodies = [TABLE, Body("shelf", Box((4, 4, 1)), position=(0, 0, 4.3))]
    result = settle(Model([*bodies, Body("crate", CUBE, position=(0, 0, 3.4))]), ["crate"])
    assert result.stuck + result.restless == ["crate"]


@pytest.mark.parametrize(
    "fields, props, message",
    [
        ({}, ["table"], "nothing to land on"),
        ({}, ["chair"], '"chair" is not a body'),
        ({"gravity": (0, 0, 0)}, ["table"], "no gravity"),
    ],
)
def test_what_cannot_settle(fields, props, message):
    with pytest.raises(KilnError, match=message):
        settle(Model([TABLE], **fields), props)


@pytest.mark.parametrize("height", [0.2, 0, -0.4])
def test_a_prop_that_is_sunk_in_a_floor_ends_on_top(height):
    sheet = Mesh([(-9, -9, 0), (9, -9, 0), (0, 9, 0)], [(0, 1, 2)])
    bodies = [Body("floor", sheet, type="fixed"), Body("crate", CUBE, position=(1, 0, height))]
    result = settle(Model(bodies), ["crate"], threads=1)
    assert result.poses["crate"].position == pytest.approx((1, 0, 0.5), abs=0.002)
