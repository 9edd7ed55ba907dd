"""One yard of small mechanisms runs once in each real engine. Mechanics gives the right values."""

from itertools import product
from math import cos, pi, radians, sin

import numpy as np
import pytest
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
    SixAxisJoint,
    Sphere,
    Spring,
    Trigger,
    WheelJoint,
)
from kiln.physics_core.model.poses import inside, inverse, pose_of
from pytest import approx

SECONDS = 4
X, Y, Z = np.eye(3)
DEGREE = radians(1)
DOOR_LIMITS = radians(-20), radians(70)
SLANT = quaternions.from_rotation_vector((0.3, -0.5, 0.8))
CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))

# Each with the height of its origin at rest.
SHAPES = {
    "box": (Box((0.6, 0.8, 0.4)), 0.2),
    "sphere": (Sphere(0.3), 0.3),
    "cylinder": (Cylinder(0.4, 0.3), 0.15),
    "hull": (Hull(CORNERS * (0.7, 0.6, 0.3) + (0, 0, 0.25)), -0.1),
    "capsule": (
        Compound(
            (Child(Box((1, 1, 0.1)), Pose((0, 0, 0.6))),)
            + tuple(Child(Capsule(0.1, 0.8), Pose((x, y, 0.2))) for x, y, _ in CORNERS[::2])
        ),
        0.3,
    ),
}


def about(axis, angle):
    return tuple(quaternions.from_rotation_vector(np.multiply(axis, angle)))


class Yard:
    def __init__(self):
        self.bodies, self.joints = {"floor": Body("floor", Plane(), type="fixed")}, []
        self.spots = (np.array([6.0 * x, 6.0 * y, 0]) for x, y in product(range(-3, 4), repeat=2))

    def body(self, name, shape, position, **fields):
        self.bodies[name] = Body(name, shape, position=tuple(position), **fields)

    def join(self, kind, a, b, position, rotation=(1, 0, 0, 0), start=None, **fields):
        """At a frame in the world. `start` is where B's frame is in A's."""
        frame = Pose(tuple(position), tuple(rotation))
        frames = {
            "frame_a": inside(inverse(pose_of(self.bodies.get(a))), frame),
            "frame_b": inside(inverse(pose_of(self.bodies[b])), inside(frame, start or Pose())),
        }
        self.joints.append(kind(f"{a} to {b}", a, b, **frames, **fields))

    def door(self, name, spin, ajar=0.0, backward=False, limits=DOOR_LIMITS, **fields):
        spot = next(self.spots) + 2 * Z
        self.body(f"{name} post", Box((0.1, 0.1, 2)), spot, type="fixed", rotation=about(Z, 1))
        self.body(name, Box((1, 0.05, 2)), spot + X / 2, mass=20)
        ends = (name, f"{name} post") if backward else (f"{name} post", name)
        motor = Motor(speed=spin, max_force=30) if spin else None
        start = Pose(rotation=about(Z, ajar))
        self.join(HingeJoint, *ends, spot, start=start, limits=limits, motor=motor, **fields)


def build():
    yard = Yard()
    for name, (shape, height) in SHAPES.items():
        yard.body(name, shape, next(yard.spots) + (height + 0.2) * Z)

    spot = next(yard.spots)  # a V of triangles, which its hull would fill
    valley = [(x, y, 1 + abs(x)) for x in (-1, 0, 1) for y in (-1, 1)]
    triangles = [(0, 2, 3), (0, 3, 1), (2, 4, 5), (2, 5, 3)]
    yard.body("valley", Mesh(valley, triangles, two_sided=False), spot, type="fixed")
    yard.body("marble", Sphere(0.2), spot + 1.6 * Z)

    yard.door("opening", 1.0)
    yard.door("closing", -1.0)
    yard.door("ajar", 1.0, ajar=radians(30))
    yard.door("backward", 1.0, backward=True)
    yard.door("wide", 1.5, limits=(radians(-10), radians(200)))
    yard.door("sprung", 0, spring=Spring(stiffness=60, damping=40, rest=0.5))
    yard.door("spinning", 2.0, limits=None)

    for name, side in ("falls forward", 1), ("falls back", -1):  # trapdoors, moved by their weight
        spot = next(yard.spots) + 3 * Z
        yard.body(name, Box((0.8, 1, 0.05)), spot - side * Y / 2, mass=10)
        yard.join(HingeJoint, None, name, spot, about(Y, pi / 2), limits=DOOR_LIMITS)

    for name, tilt in ("drawer out", 2.0), ("drawer in", 1.0):
        spot = next(yard.spots) + 3 * Z
        yard.body(name, Box((0.4, 0.5, 0.2)), spot, rotation=tuple(SLANT), mass=3)
        limits = {"limits": (-0.1, 0.45), "start": Pose((0, 0, 0.05))}
        yard.join(PrismaticJoint, None, name, spot - 0.05 * rail(tilt), about(X, tilt), **limits)

    parts = Child(Box((1, 0.4, 0.2))), Child(Box((0.2, 0.4, 0.2)), Pose((1, 0, 0)))
    hammer = Compound((parts[0], Child(parts[1].shape, parts[1].pose, Material(density=5000))))
    yard.body("hammer", hammer, next(yard.spots) + 5 * Z, rotation=tuple(SLANT))
    weights = {"mass": 7, "center_of_mass": (0.1, -0.2, 0.05), "inertia": np.diag([2, 3, 4.0])}
    yard.body("loaded", Box((1, 1, 1)), next(yard.spots) + Z, **weights)

    spot = next(yard.spots) + 3 * Z
    yard.body("bracket", Box((0.5, 0.2, 0.2)), spot, rotation=tuple(SLANT))
    yard.join(FixedJoint, None, "bracket", spot + 0.1 * X)

    spot = next(yard.spots) + 3 * Z  # its cone is about X, and it starts 20° above that
    yard.body("lamp", Box((0.3, 0.3, 0.3)), spot + (cos(radians(20)), 0, sin(radians(20))), mass=2)
    cone = {"swing_limit": radians(40), "twist_limits": (-0.2, 0.6)}
    start = Pose(rotation=about(Y, radians(-20)))
    yard.join(BallJoint, None, "lamp", spot, about(Y, pi / 2), start, **cone)

    for name, axis in ("swings on x", 0), ("swings on y", 1), ("twists", 2):
        spot = next(yard.spots) + 3 * Z
        yard.body(name, Box((0.5, 0.5, 0.5)), spot, mass=10)
        turn = Freedom(limits=(-0.2, 0.6), motor=Motor(speed=0.5, max_force=2))
        turns = tuple(turn if i == axis else Freedom(limits=(0, 0)) for i in range(3))
        yard.join(SixAxisJoint, None, name, spot, turns=turns)

    spot = next(yard.spots) + 3 * Z
    yard.body("wheel", Cylinder(0.3, 0.2), spot, rotation=about(X, pi / 2), mass=10)
    sprung = Freedom(limits=(-0.3, 0.1), spring=Spring(stiffness=50, damping=10, per_mass=True))
    driven = Freedom(motor=Motor(speed=3, max_force=20))
    yard.join(WheelJoint, None, "wheel", spot, about(X, pi / 2), suspension=sprung, drive=driven)

    spot = next(yard.spots)
    yard.body("shelf", Box((4, 1, 0.2)), spot + Z, type="fixed", layers=("Shelves",))
    yard.body("ghost", Sphere(0.2), spot + 1.4 * Z - X, layers=("Ghosts",), mask=("Default",))
    yard.body("vase", Sphere(0.2), spot + 1.4 * Z + X)

    yard.body("phantom", Sphere(0.2), spot + 1.4 * Z, ignores=("shelf",))
    trigger = Trigger(
        "below", Box((4, 1, 0.2)), body="shelf", position=(0, 0, -0.6), mask=("Ghosts",)
    )

    thrown = {"velocity": (0.1, 0.2, 0.3), "spin": (0, 0.25, 0), "rotation": tuple(SLANT)}
    yard.body("thrown", Sphere(0.2), next(yard.spots) + 5 * Z, gravity_scale=0, **thrown)
    spot, icy = next(yard.spots), {"material": Material("Ice", friction=0.2)}
    yard.body("rink", Box((5.5, 1, 1)), spot + Z / 2, type="fixed", **icy)
    yard.body("puck", Box((0.5, 0.5, 0.1)), spot + (-2, 0, 1.05), velocity=(3, 0, 0), **icy)
    yard.body("locked", Sphere(0.2), next(yard.spots) + 5 * Z, lock_position=(False, False, True))

    spot = next(yard.spots) + 5 * Z
    yard.body("on a rope", Sphere(0.2), spot + (0.3, 0, -1), mass=5)
    rope = {"frame_a": Pose(tuple(spot)), "limits": (0, 1.5)}
    yard.joints.append(DistanceJoint("rope", None, "on a rope", **rope))

    ragdoll(yard, next(yard.spots) + 0.4 * Z)
    return Model(
        tuple(yard.bodies.values()), tuple(yard.joints), gravity=(0, 0, -9.8), triggers=(trigger,)
    )


def rail(tilt):
    return np.array([0, -sin(tilt), cos(tilt)])


def ragdoll(yard, spot):
    lean = Pose(tuple(spot), about((1, 0.4, 0), 0.3))

    def limb(name, parent, head, tail, radius, kind, **limits):
        line = np.subtract(tail, head)
        axis = np.cross(Z, line) if line[0] else X
        turn = about(axis / np.linalg.norm(axis), np.arccos(line[2] / np.linalg.norm(line)))
        pose, length = inside(lean, Pose(head, turn)), np.linalg.norm(line)
        shape = Compound((Child(Capsule(radius, length - 2 * radius), Pose((0, 0, length / 2))),))
        yard.body(f"doll {name}", shape, pose.position, rotation=pose.rotation)
        if parent:
            frame = inside(pose, Pose(rotation=about(Y, pi / 2 * (kind is HingeJoint))))
            yard.join(
                kind, f"doll {parent}", f"doll {name}", frame.position, frame.rotation, **limits
            )

    ball = {"swing_limit": 0.9, "twist_limits": (-0.3, 0.5)}
    limb("hips", None, (0, 0, 0.9), (0, 0, 1.16), 0.12, None)
    limb("chest", "hips", (0, 0, 1.16), (0, 0, 1.5), 0.13, BallJoint, **ball)
    limb("head", "chest", (0, 0, 1.5), (0, 0, 1.76), 0.1, BallJoint, **ball)
    for side, x in ("left", 1), ("right", -1):
        hip, knee, foot = ((0.1 * x, 0, z) for z in (0.9, 0.48, 0.05))
        limb(f"{side} thigh", "hips", hip, knee, 0.07, BallJoint, **ball)
        limb(f"{side} shin", f"{side} thigh", knee, foot, 0.06, HingeJoint, limits=(-2.2, 0.05))
        top, elbow, hand = ((reach * x, 0, 1.42) for reach in (0.17, 0.45, 0.75))
        limb(f"{side} arm", "chest", top, elbow, 0.05, BallJoint, **ball)
        limb(f"{side} forearm", f"{side} arm", elbow, hand, 0.05, HingeJoint, limits=(-0.05, 2.2))


MODEL = build()


@pytest.fixture(scope="module")
def seen(engine):
    return engine.run(MODEL, SECONDS)


@pytest.fixture
def springs(engine):
    if engine.name == "GodotPhysics3D":
        pytest.skip("Godot Physics has no springs, and the export says so")


@pytest.mark.parametrize("name", SHAPES)
def test_a_shape_rests_at_the_right_height(seen, name):
    assert seen[name].positions[-1, 2] == approx(SHAPES[name][1], abs=0.021)


def test_a_triangle_mesh_stays_hollow(seen):
    assert seen["marble"].positions[-1, 2] == approx(1 + 0.2 * 2**0.5, abs=0.03)


@pytest.mark.parametrize(
    "name, axis, degrees",
    [
        ("opening", Z, 70),
        ("closing", Z, -20),
        ("ajar", Z, 40),
        ("backward", Z, -70),
        ("wide", Z, 200),
        ("falls forward", X, 70),
        ("falls back", X, -20),
    ],
)
def test_a_door_swings_the_right_way_and_stops_at_its_limit(seen, name, axis, degrees):
    assert seen[name].turn_about(axis)[-1] == approx(radians(degrees), abs=DEGREE)


def test_a_motor_keeps_its_speed(seen):
    turns = seen["spinning"].turn_about(Z)
    assert turns[-1] - turns[-61] == approx(2, rel=0.02)


def test_a_spring_comes_to_its_rest(seen, springs):
    assert seen["sprung"].turn_about(Z)[-1] == approx(0.5, abs=DEGREE)


@pytest.mark.parametrize("name, tilt, end", [("drawer out", 2.0, 0.45), ("drawer in", 1.0, -0.1)])
def test_a_drawer_slides_along_its_axis_to_its_stop(seen, name, tilt, end):
    travel = seen[name].positions - seen[name].positions[0]
    assert travel[-1] == approx((end - 0.05) * rail(tilt), abs=0.003)
    assert abs(np.cross(travel, rail(tilt))).max() < 0.003
    assert seen[name].axes[-1] == approx(quaternions.to_matrix(SLANT), abs=DEGREE)


def test_masses_centers_and_inertias_agree(seen):
    hammer, loaded = seen["hammer"], seen["loaded"]
    assert (hammer.mass, *hammer.center) == approx((160, 0.5, 0, 0), abs=1e-4)
    own = 80 / 12 * (np.array([0.2, 1.04, 1.16]) + [0.2, 0.08, 0.2])
    assert hammer.inertia == approx(np.diag(own + [0, 40, 40]), abs=0.01)
    assert (loaded.mass, *loaded.center) == approx((7, 0.1, -0.2, 0.05), abs=1e-5)
    assert loaded.inertia == approx(np.diag([2, 3, 4]), abs=1e-3)


def test_a_fixed_joint_holds(seen):
    assert seen["bracket"].positions[-1] == approx(seen["bracket"].positions[0], abs=0.005)
    assert seen["bracket"].axes[-1] == approx(quaternions.to_matrix(SLANT), abs=DEGREE)


def test_a_cone_counts_from_its_own_axis_and_not_from_the_start(seen):
    assert seen["lamp"].turn_about(Y)[-1] == approx(radians(60), abs=DEGREE)


@pytest.mark.parametrize("name, axis", [("swings on x", X), ("swings on y", Y), ("twists", Z)])
def test_each_turn_of_a_six_axis_joint_has_its_axis_and_sign(seen, name, axis):
    assert seen[name].turn_about(axis)[-1] == approx(0.6, abs=DEGREE)


def test_a_wheel_sags_on_its_spring_and_is_driven(seen, springs):
    wheel = seen["wheel"]
    assert wheel.positions[-1] - wheel.positions[0] == approx((0, 0, -9.8 / 50), abs=0.003)
    assert np.diff(wheel.turn_about(-Y)[[-61, -1]]) == approx(3, rel=0.02)


def test_a_rope_is_slack_and_then_holds_a_swinging_weight(seen):
    weight = seen["on a rope"].positions
    offsets = weight - weight[0] + (0.3, 0, -1)
    assert weight[15, 2] - weight[0, 2] == approx(-9.8 / 32, rel=0.1)
    assert np.linalg.norm(offsets[-60:], axis=1) == approx(1.5, rel=0.02)
    assert offsets[:, 0].min() < -0.2


def test_a_mask_on_one_body_is_enough_to_pass_through(seen):
    assert seen["ghost"].positions[-1, 2] == approx(0.2, abs=0.021)
    assert seen["vase"].positions[-1, 2] == approx(1.3, abs=0.021)


def test_a_body_passes_through_one_that_it_ignores(seen):
    assert seen["phantom"].positions[-1, 2] == approx(0.2, abs=0.021)


def test_a_trigger_notices_what_its_mask_accepts(seen, engine):
    if engine.name == "MuJoCo":
        pytest.skip("MuJoCo has no triggers, and the export says so")
    assert engine.signals == [["below", "ghost"]]


def test_friction_decides_how_far_a_puck_slides(seen):
    assert seen["puck"].positions[-1, 0] - seen["puck"].positions[0, 0] == approx(
        9 / 3.92, rel=0.03
    )


def test_velocity_spin_gravity_scale_and_locks_arrive(seen):
    thrown = seen["thrown"]
    assert thrown.positions[-1] - thrown.positions[0] == approx((0.4, 0.8, 1.2), rel=0.01)
    assert thrown.turn_about(Y)[-1] == approx(1, rel=0.01)
    assert seen["locked"].positions[-1, 2] == approx(5, abs=1e-3)


def test_a_ragdoll_falls_in_one_piece(seen):
    joints = [joint for joint in MODEL.joints if joint.id.startswith("doll")]
    assert len(joints) == 10
    for joint in joints:
        a = seen[joint.body_a].place(joint.frame_a.position)
        b = seen[joint.body_b].place(joint.frame_b.position)
        gaps = np.linalg.norm(a - b, axis=1)
        assert gaps.max() < 0.08 and gaps[-1] < 0.01, joint.id
        assert 0 < b[-1, 2] < 0.6
