"""Adopted constraints are baked, and must move as they did in Blender's own solver."""

import bpy
import numpy as np
import pytest
from kiln.addon import api
from pytest import approx

LOCKED = {
    name: value
    for way in (f"{kind}_{axis}" for kind in ("lin", "ang") for axis in "xyz")
    for name, value in (
        (f"use_limit_{way}", True),
        (f"limit_{way}_lower", 0),
        (f"limit_{way}_upper", 0),
    )
}


def between(way, low=-0.3, high=0.6):
    return {f"use_limit_{way}": True, f"limit_{way}_lower": low, f"limit_{way}_upper": high}


def sprung(way, stiffness, damping):
    free = f"use_limit_{way if 'ang' in way else 'lin_' + way}"
    constants = {f"spring_stiffness_{way}": stiffness, f"spring_damping_{way}": damping}
    return LOCKED | constants | {free: False, f"use_spring_{way}": True}


def motor(kind, speed, force):
    names = f"use_motor_{kind}", f"motor_{kind}_target_velocity", f"motor_{kind}_max_impulse"
    return dict(zip(names, (True, speed, force), strict=True))


@pytest.fixture
def both(studio):
    def play(
        type, settings, gravity=(0, 0, 0), at=(0, 0, 0), keys=(), mirror=1, hinged=False, **world
    ):
        """A 2 kg cube's matrix on every frame: in Blender, and in Kiln."""
        scene = studio.scene
        scene.gravity, scene.frame_end = gravity, 37
        scene.unit_settings.scale_length = world.pop("unit", 1)
        post, cube = studio.box("Post", type=None), studio.box("Cube", at=at, type=None)
        for ob, kind in (post, "PASSIVE"), (cube, "ACTIVE"):
            bpy.context.view_layer.objects.active = ob
            bpy.ops.rigidbody.object_add(type=kind)
            own = ob.rigid_body
            own.collision_shape, own.mass, own.linear_damping, own.angular_damping = "BOX", 2, 0, 0
        bpy.context.view_layer.objects.active = pin = studio.add("Pin", scale=(mirror, 1, 1))
        bpy.ops.rigidbody.constraint_add(type=type)
        for name, value in {"object1": post, "object2": cube, **settings}.items():
            setattr(pin.rigid_body_constraint, name, value)
        for name, values in dict(keys).items():
            studio.key(pin.rigid_body_constraint, name, values, "CONSTANT")
        if hinged:  # about X, as a motor turns
            bpy.context.view_layer.objects.active = axle = studio.add("Axle")
            axle.rotation_euler.y = np.pi / 2
            bpy.ops.rigidbody.constraint_add(type="HINGE")
            axle.rigid_body_constraint.object1, axle.rigid_body_constraint.object2 = post, cube
        for name, value in ({"substeps_per_frame": 40} | world).items():
            setattr(scene.rigidbody_world, name, value)
        blenders = np.array([studio.world(cube, frame) for frame in range(1, 38)])
        assert api.adopt() == api.adoption.Adoption(2, 1 + hinged, ())
        api.bake(threads=1)
        return blenders, np.array([studio.world(cube, frame) for frame in range(1, 38)])

    return play


def assert_alike(blenders, kilns, within=0.02):
    assert abs(blenders - blenders[0]).max() > 5 * within
    assert kilns == approx(blenders, abs=within)


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize(
    "type, axis",
    [("HINGE", 2), ("PISTON", 0), ("GENERIC", 0), ("GENERIC", 1), ("GENERIC_SPRING", 2)],
)
def test_a_turn_stops_where_it_did(both, type, axis, mirror):
    _, at, down = np.roll(np.eye(3), -axis, axis=0)
    limits = LOCKED | between(f"ang_{'xyz'[axis]}")
    blenders, kilns = both(type, limits, 9 * down, at, mirror=mirror)
    assert_alike(blenders[[0, 4, -1]], kilns[[0, 4, -1]])


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize("type, axis", [("SLIDER", 0), ("PISTON", 0), ("GENERIC", 1)])
def test_a_slide_stops_where_it_did(both, type, axis, mirror):
    limits = LOCKED | between(f"lin_{'xyz'[axis]}")
    blenders, kilns = both(type, limits, (5, 5, 5), mirror=mirror)
    assert_alike(blenders[[0, 4, -1]], kilns[[0, 4, -1]])


def test_a_point_constraint_swings_as_it_did(both):
    assert_alike(*both("POINT", {}, (0, 0, -9), (1, 1, 0)))


WORLDS = [{}, {"unit": 0.1, "time_scale": 0.7, "substeps_per_frame": 25}]


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize("way, at", [("y", (0, 0, 0)), ("ang_z", (1, 0, 0)), ("ang_x", (0, 0, 1))])
def test_a_spring_bounces_as_it_did(both, way, at, world):
    assert_alike(*both("GENERIC_SPRING", sprung(way, 50, 3), (0, 6, 0), at, **world))


def test_the_older_spring_bounces_as_it_did(both):
    assert_alike(
        *both("GENERIC_SPRING", sprung("y", 50, 0.5) | {"spring_type": "SPRING1"}, (0, 6, 0))
    )


@pytest.mark.parametrize("world", [*WORLDS, {"mirror": -1}])
@pytest.mark.parametrize("settings", [motor("lin", 1, 3), motor("ang", 5, 2)])
def test_a_motor_speeds_up_as_it_did(both, settings, world):
    assert_alike(*both("MOTOR", settings, **world))


def test_a_motor_on_a_hinge_goes_round_and_round_as_it_did(both):
    assert_alike(*both("MOTOR", motor("ang", 9, 30), (0, 0, -9), (0, 0.3, 0), hinged=True))


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize("share", [0.9, 1.1])
def test_a_joint_breaks_under_the_load_that_broke_it(both, share, world):
    substep = world.get("time_scale", 1) / 24 / world.get("substeps_per_frame", 40)
    settings = {"use_breaking": True, "breaking_threshold": share * 2 * 10 * substep}
    results = both("FIXED", settings, (0, 0, -10), **world)
    assert [matrices[-1, 2, 3] < -1 for matrices in results] == [share < 1] * 2


@pytest.mark.parametrize(
    "type, settings, keys",
    [
        ("FIXED", {}, {"enabled": {1: True, 20: False}}),
        ("MOTOR", motor("lin", -1, 4), {"use_motor_lin": {1: True, 20: False}}),
        ("SLIDER", between("lin_x"), {"limit_lin_x_upper": {1: 0.2, 20: 0.8}}),
    ],
)
def test_keys_act_when_they_did(both, type, settings, keys):
    assert_alike(*both(type, settings, (2, 0, 0), (2, 0, 0), keys), within=0.035)
