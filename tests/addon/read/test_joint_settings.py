"""Joints between a scene and a Model, both ways."""

import math
from dataclasses import fields, is_dataclass

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.properties.joints import JOINT_TYPES
from kiln.addon.read.inputs import inputs_digest
from kiln.physics_core import model as m
from kiln.physics_core.geometry import quaternions
from pytest import approx

TURN = tuple(quaternions.from_rotation_vector((0.3, -1.0, 0.5)))
TIMES = np.arange(25) / 24


def ramp(first, last):
    return m.Track([0.25, 0.75], (first, last))


SPRUNG = dict(
    limits=ramp((0.1, 4), (0.5, 2)),
    friction=ramp(0, 3),
    spring=m.Spring(stiffness=50, damping=ramp(1, 2), rest=0.2, speed=-1, max_force=9),
    motor=m.Motor(speed=2, target=ramp(0, -7), max_force=ramp(5, 0)),
)
SOFT = m.Freedom(spring=m.Spring(stiffness=40, damping=3, per_mass=True), motor=m.Motor(speed=-3))
DAMPED = m.Freedom(limits=(0, 0), spring=m.Spring(damping=3, per_mass=True))
FULL = m.Freedom(**SPRUNG)
GIVEN = [
    (m.FixedJoint, dict(enabled=ramp(False, True), grab=False, break_force=ramp(10, 20))),
    (m.BallJoint, dict(swing_limit=ramp(0.2, 1), twist_limits=(-1, 2), target=TURN, friction=2)),
    (m.BallJoint, dict(spring=SOFT.spring, motor=m.Motor(speed=3), break_torque=4)),
    (m.HingeJoint, SPRUNG),
    (m.PrismaticJoint, SPRUNG),
    (m.DistanceJoint, SPRUNG),
    (m.DistanceJoint, dict(limits=(2, 2))),
    (m.DistanceJoint, dict(limits=ramp((0, 2), (0, 5)))),
    (m.PulleyJoint, dict(limits=(0, 9), pulley_a=(1, 2, 3), pulley_b=ramp((0, 0, 4), (2, 0, 4)))),
    (m.PulleyJoint, dict(ratio=ramp(2, 3), **SPRUNG)),
    (m.PlanarJoint, dict(slide_x=FULL, slide_y=SOFT, turn=DAMPED)),
    (m.WheelJoint, dict(suspension=FULL, steering=SOFT, drive=DAMPED)),
    (m.GearJoint, dict(ratio=ramp(-2, -3))),
    (m.RackJoint, dict(ratio=-0.25)),
    (m.SixAxisJoint, dict(slides=(FULL, SOFT, DAMPED), turns=(DAMPED, FULL, SOFT))),
]


def over_time(value):
    if not isinstance(value, m.Track):
        return np.array([np.ravel(value)] * len(TIMES), float)
    rows = np.array([np.ravel(row) for row in value.values], float)
    if isinstance(value.values[0], bool):
        return rows[(np.searchsorted(value.times, TIMES + 1e-9) - 1).clip(0)]
    return np.transpose([np.interp(TIMES, value.times, column) for column in rows.T])


def assert_same(read, given, path=""):
    if given is None or isinstance(given, str):
        assert read == given, path
    elif is_dataclass(given) and not isinstance(given, m.Track):
        assert type(read) is type(given), path
        for name in (field.name for field in fields(given)):
            assert_same(getattr(read, name), getattr(given, name), f"{path}.{name}")
    elif isinstance(given, tuple) and is_dataclass(given[0]):
        for ours, theirs in zip(read, given, strict=True):
            assert_same(ours, theirs, path)
    else:
        assert over_time(read) == approx(over_time(given), rel=1e-5, abs=1e-5), path


@pytest.mark.parametrize("unit", [1, 0.01])
def test_every_joint_reads_back(studio, unit):
    a = m.Body("A", m.Sphere(1), position=(1, 0, 0), rotation=TURN)
    b = m.Body("B", m.Sphere(1), position=(0, 3, 0))
    frames = dict(frame_a=m.Pose((0, 1, 0), TURN), frame_b=m.Pose((0, 0, 2)))
    given = [
        kind(f"{i:02}", "A" if i % 2 else None, "B", **frames, **own)
        for i, (kind, own) in enumerate(GIVEN)
    ]
    assert len({type(joint) for joint in given}) == len(JOINT_TYPES)
    studio.scene.unit_settings.scale_length = unit
    assert api.import_model(m.Model((a, b), given, frame_end=25)) == ()
    for read, joint in zip(api.read_model().joints, given, strict=True):
        assert_same(read, joint, joint.id)


@pytest.fixture
def joined(studio):
    def join(type):
        root = studio.add("Root")
        held = studio.box("Held", (0.4, 0.4, 0.1), at=(1, 0, 0), parent=root)
        holder = studio.box("Holder", (1.6, 1.6, 0.1), parent=root)
        return api.add_joint([held, holder], type)

    return join


def only_joint(kind=m.Joint):
    (joint,) = (joint for joint in api.read_model().joints if isinstance(joint, kind))
    return joint


def test_a_spring_by_frequency_has_the_constants_of_that_oscillator(joined):
    slide = joined("PRISMATIC").kiln.joint.slide
    slide.use_spring, slide.frequency, slide.damping_ratio = True, 3, 0.5
    spring = only_joint().spring
    roots = np.roots([1, spring.damping, spring.stiffness])
    assert spring.per_mass and abs(roots[0]) / math.tau == approx(3)
    assert -roots[0].real / abs(roots[0]) == approx(0.5)


def test_a_driven_speed_follows_its_driver(joined):
    turn = joined("HINGE").kiln.joint.turn
    turn.use_motor = True
    turn.driver_add("speed").driver.expression = "frame / 2"
    assert over_time(only_joint().motor.speed)[:, 0] == approx(np.arange(1, 26) / 2)


def test_a_joint_that_starts_off_is_read_only_if_it_is_keyed_on(studio, joined):
    joint = joined("FIXED").kiln.joint
    joint.enabled = False
    assert api.read_model().joints == ()
    studio.key(joint, "enabled", {1: False, 13: True, 20: False}, "CONSTANT")
    assert np.flatnonzero(over_time(only_joint().enabled)).tolist() == list(range(12, 19))


def test_a_rope_starts_taut_at_any_scale(studio, joined):
    rope = joined("DISTANCE")
    rope.kiln.joint.acts_as, rope.kiln.joint.anchor = "ROPE", None
    rope.location = (-2, 0, 4)
    studio.scene.objects["Root"].scale, studio.scene.unit_settings.scale_length = (2, 2, -2), 0.1
    assert only_joint().limits == approx((0, 5 * 2 * 0.1))


@pytest.mark.parametrize("axis", range(3))
def test_a_mirrored_joint_aims_at_the_mirrored_pose(studio, joined, axis):
    joint = joined("SIX_AXIS").kiln.joint
    names = "slide_x", "slide_y", "slide", "turn_x", "turn_y", "turn"
    for name, target in zip(names, (1, 2, 3, 0.1, 0.2, 0.3), strict=True):
        group = getattr(joint, name)
        group.use_motor, group.motor_mode, group.target = True, "TARGET", target

    def aims():
        """The slide and the turn, as vectors in the world."""
        model = api.read_model()
        turn = quaternions.multiply(model.bodies[1].rotation, model.joints[0].frame_a.rotation)
        rows = model.joints[0].slides, model.joints[0].turns
        return quaternions.rotate(turn, [[way.motor.target for way in row] for row in rows])

    slide, turn = aims()
    studio.scene.objects["Root"].scale = mirror = 1 - 2 * np.eye(3)[axis]
    assert aims() == approx(np.array([slide * mirror, -turn * mirror]), abs=1e-5)


@pytest.mark.parametrize(
    "type, edit, words",
    [
        ("HINGE", dict(use_angle_limits=True, angle_min=math.pi), "180° down to 45°; swap"),
        ("WHEEL", dict(suspension_min=2), "Suspension.*swap"),
        ("GEAR", dict(ratio=0), "ratio is zero"),
        ("RACK", dict(radius=0), "radius is zero"),
        ("PULLEY", dict(pulley_ratio=0), "ratio is 0"),
        ("PULLEY", dict(pulley_b=None), "Second Wheel"),
        ("FIXED", dict(use_break_force=True, break_force=0), "break force"),
        ("BALL", dict(body_a="body_b"), "to itself"),
        ("HINGE", dict(scale=(1, 1, 0)), "zero along an axis"),
    ],
)
def test_bad_joints_are_refused_by_name(joined, type, edit, words):
    ob = joined(type)
    ob.name, joint = "Culprit", ob.kiln.joint
    for name, value in edit.items():
        value = joint.body_b if value == "body_b" else value
        setattr(ob if name == "scale" else joint, name, value)
    with pytest.raises(api.KilnError, match=f'Joint "Culprit".*{words}'):
        api.bake()


def test_a_hidden_or_deleted_marker_is_no_silent_misread(studio, joined):
    wheel = joined("PULLEY").kiln.joint.pulley_a
    wheel.hide_viewport, wheel.location = True, (7, 8, 9)
    assert only_joint().pulley_a == (7, 8, 9)
    studio.scene.collection.objects.unlink(wheel)
    with pytest.raises(api.KilnError, match="First Wheel was deleted"):
        api.read_model()


def test_a_take_goes_stale_with_a_motor_or_a_marker_but_not_with_the_frame(studio, joined):
    joint = joined("DISTANCE").kiln.joint
    studio.key(joint.slide, "speed", {1: 0, 25: 3})
    digests = [inputs_digest(studio.scene)]
    studio.scene.frame_set(9)
    assert inputs_digest(studio.scene) == digests[0]
    joint.slide.max_force = 5
    digests.append(inputs_digest(studio.scene))
    joint.anchor.location.x += 1
    assert len({*digests, inputs_digest(studio.scene)}) == 3


def test_copying_a_joint_copies_its_motor_and_not_its_places(studio, joined):
    source, target = joined("DISTANCE"), joined("DISTANCE")
    source.kiln.joint.slide.max_force, anchor = 7, target.kiln.joint.anchor
    api.copy_settings(source, [target])
    assert (target.kiln.joint.slide.max_force, target.kiln.joint.anchor) == (7, anchor)


@pytest.mark.parametrize("type", [row[0] for row in JOINT_TYPES])
def test_a_new_joint_of_any_type_can_be_read_and_drawn(studio, joined, type):

    ob = joined(type)
    bpy.context.view_layer.update()
    assert ob.name in [joint.id for joint in api.read_model().joints]
    (lines,) = studio.drawing([], [ob]).lines["JOINT"]
    assert len(lines) and np.isfinite(lines).all()
