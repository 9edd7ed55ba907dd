"""What only MuJoCo has, or needs."""

from math import pi

import numpy as np
import pytest
from kiln.physics_core.formats.losses import Losses
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import (
    BallJoint,
    Body,
    Box,
    DistanceJoint,
    GearJoint,
    HingeJoint,
    Material,
    Mesh,
    Model,
    Motor,
    Pose,
    PrismaticJoint,
    PulleyJoint,
    RackJoint,
    Sphere,
    Spring,
)
from pytest import approx

G = 9.81
X, Y, Z = np.eye(3)
ALONG_Y = tuple(quaternions.from_rotation_vector(-X * pi / 2))


def ball(name, position, **fields):
    return Body(name, Sphere(0.05), position=position, **{"mass": 1.0} | fields)


@pytest.mark.parametrize(
    "fields, length",
    [
        (dict(limits=(0, 2)), 2),
        (dict(limits=(1, 1)), 1),
        (dict(spring=Spring(stiffness=100, damping=20, rest=1)), 1 + G / 100),
        (dict(spring=Spring(stiffness=100, damping=20, rest=1, max_force=50)), 1 + G / 100),
        (dict(motor=Motor(speed=1, target=1.5)), 1.5),
    ],
)
def test_a_weight_hangs_as_far_down_as_its_cord_lets_it(mujoco_engine, fields, length):
    model = Model((ball("Weight", (0, 0, -1)),), (DistanceJoint("Cord", None, "Weight", **fields),))
    assert mujoco_engine.run(model, 2)["Weight"].positions[-1, 2] == approx(-length, abs=2e-3)


def test_a_pulley_accelerates_by_its_ratio(mujoco_engine):
    rope = dict(pulley_a=(0, 0, 5), pulley_b=(1, 0, 5), ratio=2, limits=(0, 15))
    model = Model(
        (ball("A", (0, 0, 0)), ball("B", (1, 0, 0))), (PulleyJoint("R", "A", "B", **rope),)
    )
    seen = mujoco_engine.run(model, 1)
    # A falls by g − T and B rises by 2T − g, and the first is twice the second: T = 3g/5.
    assert seen["A"].positions[-1, 2] == approx(-0.4 * G / 2, rel=0.01)
    assert seen["B"].positions[-1, 2] == approx(0.2 * G / 2, rel=0.01)


def test_gears_and_racks_keep_their_ratios(mujoco_engine):
    flipped = Pose(rotation=(0, 1, 0, 0))
    joints = (
        HingeJoint("Axle", None, "A", motor=Motor(speed=1)),
        HingeJoint(
            "Other axle", "B", "Wall", frame_a=flipped, frame_b=Pose((1, 0, 0), (0, 1, 0, 0))
        ),
        PrismaticJoint("Rail", None, "C", frame_a=Pose((2, 0, 0))),
        GearJoint("Gear", "A", "B", ratio=-2),
        RackJoint("Rack", "A", "C", ratio=0.05),
    )
    wall = ball("Wall", (0, 0, 0), type="fixed", mask=())
    bodies = wall, *(ball(name, (x, 0, 0)) for x, name in enumerate("ABC"))
    seen = mujoco_engine.run(Model(bodies, joints, gravity=(0, 0, 0)), 1)
    angle = seen["A"].turn_about(Z)[-1]
    assert angle == approx(1, rel=0.02)
    assert seen["B"].turn_about(Z)[-1] == approx(-2 * angle, rel=0.01)
    assert seen["C"].positions[-1, 2] == approx(0.05 * angle, rel=0.01)


def test_a_closed_loop_swings_as_a_parallelogram_and_keeps_its_mass(mujoco_engine):
    def hinge(a, b, at_a, at_b):
        frames = dict(frame_a=Pose(at_a, ALONG_Y), frame_b=Pose(at_b, ALONG_Y))
        return HingeJoint(f"{a} {b}", a, b, **frames)

    bodies, joints = [Body("Seat", Box((1, 0.1, 0.1)), position=(1.1, 0, -0.8), mass=5)], []
    for name, x in ("Left", 0), ("Right", 1):
        bodies.append(ball(name, (x + 0.3, 0, -0.4)))
        joints.append(hinge(None, name, (x, 0, 0), (-0.3, 0, 0.4)))
        joints.append(hinge(name, "Seat", (0.3, 0, -0.4), (x - 0.5, 0, 0)))
    seen = mujoco_engine.run(Model(tuple(bodies), tuple(joints)), 1.5)
    assert sum(motion.mass for motion in seen.values()) == approx(7)
    assert abs(seen["Seat"].turn_about(Y)).max() < 0.005
    assert seen["Seat"].positions[:, 0].min() == approx(0.5 - 0.6, abs=0.02)


def hung(name, backward, **fields):
    """A ball joint whose frames start turned against each other, and whose body is its A or B."""
    body = Body(name, Box((0.5, 0.5, 0.5)), mass=10, rotation=tuple(turn(0.2, 0.3, -0.1)))
    wall = ball("Wall", (0, 0, 0), type="fixed", mask=())
    frames = {end: Pose(rotation=tuple(turn(1, 0, 2))) for end in ("frame_a", "frame_b")}
    ends = (name, "Wall") if backward else ("Wall", name)
    return Model((wall, body), (BallJoint("Ball", *ends, **frames, **fields),), gravity=(0, 0, 0))


def turn(*vector):
    return quaternions.from_rotation_vector(vector)


def b_in_a(seen, model):
    joint = model.joints[0]
    frame = quaternions.to_matrix(joint.frame_a.rotation)
    a, b = (seen[name].axes[-1] @ frame for name in (joint.body_a, joint.body_b))
    return quaternions.from_matrix(a.T @ b)


@pytest.mark.parametrize("backward", [False, True])
def test_a_ball_springs_to_its_target(mujoco_engine, backward):
    target = turn(0.5, -0.9, 0.7)
    model = hung("Head", backward, spring=Spring(stiffness=40, damping=8), target=tuple(target))
    assert abs(b_in_a(mujoco_engine.run(model, 2), model) @ target) == approx(1, abs=1e-5)


@pytest.mark.parametrize("wanted, twist", [(1.5, 0.6), (-1.5, -0.3)])
def test_a_ball_keeps_its_cone_and_its_twist_apart(mujoco_engine, wanted, twist):
    target = quaternions.multiply(turn(1.2, 1.2, 0), turn(0, 0, wanted))
    limits = dict(swing_limit=1.2, twist_limits=(-0.3, 0.6))
    model = hung(
        "Arm", False, spring=Spring(stiffness=9, damping=4), target=tuple(target), **limits
    )
    w, x, y, z = b_in_a(mujoco_engine.run(model, 3), model)
    assert 2 * np.arctan(z / w) == approx(twist, abs=np.radians(1))
    assert 2 * np.arcsin(np.hypot(x, y)) == approx(1.2, abs=np.radians(1))


def test_a_chain_deeper_than_the_parser_allows_loads_whole(mujoco_engine):
    bodies = tuple(ball(f"L{i}", (0, 0, -0.2 * i)) for i in range(520))
    below = dict(frame_a=Pose((0, 0, -0.2)))
    joints = tuple(BallJoint(f"J{i}", f"L{i}", f"L{i + 1}", **below) for i in range(519))
    loaded = mujoco_engine.load(Model(bodies, joints))
    assert loaded.body_mass.sum() == approx(520)
    assert sum(loaded.joint(i).name.startswith("J") for i in range(loaded.njnt)) == 519


def test_names_stay_text(mujoco_engine):
    names = ['a"b', "<geom/>", "../x & y", "world", "木箱 é", "a\nb"]
    sheet = Mesh([(0, 0, 0), (1, 0, 0), (0, 1, 0)], [(0, 1, 2)])
    bodies = tuple(Body(n, sheet, type="fixed", position=(i, 0, 0)) for i, n in enumerate(names))
    loaded = mujoco_engine.load(Model(bodies))
    wanted = [*names[:3], "world_2", names[4], "a_b"]
    assert [loaded.body(name).pos[0] for name in wanted] == list(range(6))


def test_what_it_cannot_hold_is_listed(mujoco_engine):
    bodies = ball("A", (0, 0, 0), material=Material(restitution=0.5)), ball("B", (1, 0, 0))
    joints = GearJoint("Gear", "A", "B"), BallJoint("Ball", None, "B", break_force=5)
    mujoco_engine.load(Model(bodies, joints), losses := Losses())
    listed = [str(loss) for loss in losses]
    for words in ("restitution", '"A"'), ("break force", '"Ball"'), ("no hinge", '"Gear"'):
        assert any(all(word in line for word in words) for line in listed), listed
