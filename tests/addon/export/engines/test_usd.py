"""usd-core validates each stage, and its physics parser says what is in it."""

from math import degrees, pi

import numpy as np
import pytest
from kiln.physics_core.formats import usd
from kiln.physics_core.formats.conversion import convert
from kiln.physics_core.formats.losses import Losses
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import (
    BallJoint,
    Body,
    Box,
    Capsule,
    Child,
    Compound,
    Cylinder,
    DistanceJoint,
    FixedJoint,
    Freedom,
    HingeJoint,
    Hull,
    Material,
    Mesh,
    Model,
    Motor,
    Plane,
    Pose,
    PrismaticJoint,
    Sphere,
    Spring,
    WheelJoint,
)
from pytest import approx

Z_AXIS = 2
TRANS_X, TRANS_Y, TRANS_Z, ROT_X, ROT_Y, ROT_Z = range(1, 7)
TETRAHEDRON = np.vstack([np.eye(3), np.zeros(3)])
INERTIA = np.array([[3, 0.5, 0], [0.5, 2, 0.2], [0, 0.2, 4]])
RUBBER = Material("Rubber", 1100, 0.8, 1.0, restitution=0.7)
NAMES = 'a"b', "a/b", "<c>", "../@d@", "1st", "木箱", "e\\\n}"

PARTS = (
    Child(Capsule(0.5, 3), Pose((1, 2, 3)), RUBBER),
    Child(Cylinder(0.5, 4)),
    Child(Box((1, 2, 3))),
    Child(Hull(TETRAHEDRON)),
)
MODEL = Model(
    (
        Body("Floor", Plane(), type="fixed"),
        Body("Rock", Mesh(TETRAHEDRON, [(0, 1, 2)]), type="fixed", layers=("Rocks",)),
        Body("Lift", Box((1, 1, 1)), type="animated", mask=("Default",)),
        Body("Parts", Compound(PARTS), mass=7, center_of_mass=(1, 2, 3), inertia=INERTIA),
        Body("Ball", Sphere(0.5), position=(0, 0, 9), velocity=(1, 2, 3), spin=(0, 0, pi)),
        Body("Puck", Sphere(1), lock_position=(False, True, False), ignores=("Ball",)),
        *(Body(name, Sphere(1), start_asleep=True) for name in NAMES),
    ),
    (
        HingeJoint(
            "Door",
            None,
            "Parts",
            frame_a=Pose((4, 5, 6)),
            limits=(-0.2, 1.0),
            spring=Spring(stiffness=180 / pi, damping=18 / pi, rest=0.5),
            break_torque=40,
        ),
        PrismaticJoint(
            "Drawer", "Lift", "Ball", limits=(0, 0.4), motor=Motor(speed=2, max_force=9)
        ),
        BallJoint("Cone", "Parts", "Ball", swing_limit=pi / 4, collide=True),
        BallJoint("Hip", "Parts", "Ball", swing_limit=pi / 4, twist_limits=(-0.1, 0.3)),
        DistanceJoint("Rope", "Parts", "Ball", limits=(0, 2)),
        FixedJoint("Weld", "Parts", "Puck", enabled=False),
        WheelJoint("Wheel", "Parts", "Puck", suspension=Freedom(limits=(-0.1, 0.2))),
    ),
    gravity=(0, 3, -4),
)


@pytest.fixture(scope="module")
def found(read_usd, tmp_path_factory):
    path, losses = tmp_path_factory.mktemp("usd") / "scene.usda", Losses()
    path.write_text(usd.Stage(convert(MODEL, usd.TARGET, losses), losses).text(), "utf-8")
    return read_usd(path)


@pytest.fixture
def physics(found):
    return {path.removeprefix("/World/"): each for path, each in found["physics"].items()}


def test_units_and_gravity(found, physics):
    assert found["units"] == [1, "Z"]
    scene = physics["Physics/Scene"]
    assert np.multiply(scene["gravityDirection"], scene["gravityMagnitude"]) == approx((0, 3, -4))


def test_bodies_have_their_types_and_motion(physics):
    assert "Floor" not in physics and physics["Floor/Collider"]["rigidBody"] == ""
    assert physics["Lift"]["kinematicBody"] and not physics["Ball"]["kinematicBody"]
    assert physics["Ball"]["position"] == [0, 0, 9]
    assert physics["Ball"]["linearVelocity"] == [1, 2, 3]
    assert physics["Ball"]["angularVelocity"] == approx((0, 0, 180))


def test_masses_agree(found):
    mass, center, moments, turn = found["masses"]["/World/Parts"]
    axes = quaternions.to_matrix(turn)
    assert (mass, center) == (7, [1, 2, 3])
    assert axes * moments @ axes.T == approx(INERTIA, abs=1e-5)
    assert found["masses"]["/World/Ball"][0] == approx(1000 * pi / 6)


def test_shapes_have_their_sizes_and_materials(physics):
    colliders = sorted(physics["Parts"]["collisions"])
    capsule, cylinder, box, hull = (physics[path.removeprefix("/World/")] for path in colliders)
    assert (capsule["axis"], capsule["radius"], capsule["halfHeight"]) == (Z_AXIS, 0.5, 1.5)
    assert capsule["localPos"] == [1, 2, 3]
    assert (cylinder["axis"], cylinder["halfHeight"]) == (Z_AXIS, 2)
    assert box["halfExtents"] == [0.5, 1, 1.5]
    assert hull["approximation"] == "convexHull"
    assert physics["Rock/Collider"]["approximation"] == "none"
    assert capsule["materials"] == ["/World/Physics/Rubber"] != box["materials"]
    keys = "density", "dynamicFriction", "staticFriction", "restitution"
    assert [physics["Physics/Rubber"][key] for key in keys] == approx((1100, 0.8, 1, 0.7))


def bounds(limit):
    return limit["lower"], limit["upper"]


def test_a_hinge_is_in_degrees(physics):
    door = physics["Physics/Door"]
    assert (door["body0"], door["body1"], door["axis"]) == ("", "/World/Parts", Z_AXIS)
    assert (door["localPose0Position"], door["breakTorque"]) == ([4, 5, 6], 40)
    assert bounds(door["limit"]) == approx((degrees(-0.2), degrees(1)))
    drive = [door["drive"][key] for key in ("stiffness", "damping", "targetPosition")]
    assert drive == approx((1, 0.1, degrees(0.5)))


def test_the_other_named_joints(physics):
    drawer, cone = physics["Physics/Drawer"], physics["Physics/Cone"]
    assert bounds(drawer["limit"]) == approx((0, 0.4)) and drawer["axis"] == Z_AXIS
    assert (drawer["drive"]["targetVelocity"], drawer["drive"]["forceLimit"]) == (2, 9)
    assert bounds(cone["limit"]) == approx((45, 45)) and cone["collisionEnabled"]
    assert bounds(physics["Physics/Rope"]["limit"]) == (0, 2)
    assert not physics["Physics/Weld"]["jointEnabled"]


@pytest.mark.parametrize(
    "name, way, axis, limits, locked",
    [
        ("Hip", ROT_X, 2, (degrees(-0.1), degrees(0.3)), {TRANS_X, TRANS_Y, TRANS_Z}),
        ("Wheel", TRANS_Z, 1, (-0.1, 0.2), {TRANS_X, TRANS_Y, ROT_Y, ROT_Z}),
        ("Puck_lock", TRANS_Z, 1, (1, -1), {TRANS_Z}),
    ],
)
def test_a_six_axis_limit_lies_on_its_axis(physics, name, way, axis, limits, locked):
    joint = physics[f"Physics/{name}"]
    given = {pair["first"]: bounds(pair["second"]) for pair in joint["jointLimits"]}
    assert given[way] == approx(limits)
    assert {way for way, (low, high) in given.items() if low > high} == locked
    frame = quaternions.to_matrix(joint["localPose0Orientation"])
    assert frame[:, (way - 1) % 3] == approx(np.eye(3)[axis])


def test_filters(physics):
    (rocks,), (lifts,) = (
        physics[f"{name}/Collider"]["collisionGroups"] for name in ("Rock", "Lift")
    )
    group = physics[lifts.removeprefix("/World/")]
    assert group["filteredGroups"] == [rocks] and not group["invertFilteredGroups"]
    assert physics["Ball"]["filteredCollisions"] == ["/World/Puck"]


def test_names_stay_text(found):
    asleep = [path for path, each in found["physics"].items() if each.get("startsAsleep")]
    assert {found["labels"][path] for path in asleep} == {n.replace("\n", " ") for n in NAMES}
    assert all(path.count("/") == 2 for path in asleep)
