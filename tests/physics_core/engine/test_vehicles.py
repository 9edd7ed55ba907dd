import math
from dataclasses import replace

import numpy as np
import pytest
from kiln.physics_core.clips import bake
from kiln.physics_core.errors import KilnError
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import Box, Cylinder, Hull, Track
from kiln.physics_core.model.vehicles import Vehicle, Wheel, with_vehicle

G = 9.81


def car(lab, size=1.0, grip=1.0, chassis=None, **fields):
    """Its wheelbase is 2.6 and its track 1.6, and its chassis's middle is 0.6 up."""
    lab.floor()
    own = {"mass": 1200 * size**3} | (chassis or {})
    lab.add(Box(np.multiply((4, 1.4, 0.5), size)), (0, 0, 0.6 * size), id="car", **own)
    tire, wheels = Cylinder(0.35 * size, 0.2 * size), []
    for x, y in (1.3, 0.8), (1.3, -0.8), (-1.3, 0.8), (-1.3, -0.8):
        place, turn = np.multiply((x, y, 0.35), size), lab.turn(90, (1, 0, 0))
        wheels.append(Wheel(lab.add(tire, place, grip, rotation=turn, mass=20 * size**3), x > 0))
    return Vehicle("car", wheels, **fields)


def drive(lab, vehicle, seconds, change=lambda model: model):
    clip = bake(change(with_vehicle(lab.model(seconds), vehicle)), threads=1)
    assert clip.warnings == ()
    return clip


@pytest.mark.parametrize("size, height", [(1, 0), (1, 0.08), (0.1, -0.005)])
def test_it_rests_level_at_its_ride_height(lab, size, height):
    chassis = {"center_of_mass": (0.4 * size, 0.1 * size, 0)}
    vehicle = car(
        lab, size, chassis=chassis, ride_height=height, frequency=1.5 / size**0.5, brake=1
    )
    clip = drive(lab, vehicle, 3)
    assert clip.positions[-1, 0, 2] == pytest.approx(0.6 * size + height, abs=0.002 * size)
    assert abs(clip.rotations[-1, 0, 1:]).max() < 5e-4


def test_a_load_sinks_it_by_hookes_law(lab):
    def loaded(model):
        floor, chassis, *wheels = model.bodies
        return replace(model, bodies=[floor, replace(chassis, mass=1800), *wheels])

    sunk = 0.6 - drive(lab, car(lab, frequency=1.2), 4, loaded).positions[-1, 0, 2]
    assert sunk == pytest.approx(600 * G / (1200 * (math.tau * 1.2) ** 2), rel=0.02)


@pytest.mark.parametrize("grip, braking, size", [(1, 5, 1), (0.6, 500, 1), (1, 4, 2.5)])
def test_its_braking_distance(lab, grip, braking, size):
    """The brakes set it, unless they lock the wheels."""
    vehicle = car(lab, size, grip, {"velocity": (15, 0, 0)}, braking=braking, brake=1)
    end = drive(lab, vehicle, 5).positions[-1, 0]
    assert end[0] == pytest.approx(15**2 / (2 * min(braking, grip * G)), rel=0.02)
    assert abs(end[1]) < 0.1


@pytest.mark.parametrize("throttle", [1, -0.5])
def test_it_speeds_up_and_then_coasts(lab, throttle):
    keys = Track([0, 2, 2.001], [throttle, throttle, 0])
    speeds = drive(lab, car(lab, acceleration=3, throttle=keys), 3).velocities[:, 0, 0]
    assert speeds[[48, 72]] == pytest.approx(6 * throttle, rel=0.02)


def test_it_turns_on_the_circle_that_its_steering_gives(lab):
    clip = drive(lab, car(lab, steering=0.3, throttle=0.2, max_speed=2), 5)
    rear = clip.velocities[-1, 3:].mean(axis=0)
    assert np.linalg.norm(rear) / clip.spins[-1, 0, 2] == pytest.approx(
        2.6 / math.tan(0.3), rel=0.02
    )


def rear_axle(clip):
    return clip.positions[:, 3:, :2].mean(axis=1)


def test_it_follows_a_bend_and_stops_at_its_end(lab):
    x = np.linspace(-1.3, 40, 400)
    path = np.transpose([x, 4 - 4 * np.cos(x.clip(0) * math.pi / 15), x])
    clip = drive(lab, car(lab, path=path, speed=7), 12)
    apart = np.linalg.norm(rear_axle(clip)[:, None] - path[:, :2], axis=2)
    assert apart.min(axis=1).max() < 0.4
    assert not clip.events.where("stuck")
    assert apart[-1, -1] < 0.3 and np.linalg.norm(clip.velocities[-1, 0]) < 0.01
    assert np.linalg.norm(clip.velocities[:, 0], axis=1).max() < 7 * 1.02


def test_it_laps_a_closed_path_as_fast_as_its_cornering_allows(lab):
    angles = np.linspace(0, math.tau, 200, endpoint=False)
    path = np.transpose([8 * np.sin(angles), 8 - 8 * np.cos(angles), 0 * angles])
    clip = drive(lab, car(lab, path=path, cyclic=True, speed=30, cornering=4), 12)
    assert np.linalg.norm(rear_axle(clip)[-48:] - (0, 8), axis=1) == pytest.approx(8, abs=0.1)
    assert np.linalg.norm(clip.velocities[-1, 3:].mean(axis=0)) == pytest.approx(32**0.5, rel=0.03)
    assert quaternions.rotate(clip.rotations[-1, 0], (0, 0, 1))[2] > 0.99


def test_a_vehicle_that_cannot_work(lab):
    vehicle = car(lab)
    for changes, message in (
        ({"wheels": vehicle.wheels[:1]}, "it has only one wheel"),
        ({"wheels": vehicle.wheels[:1] * 2}, "twice"),
        ({"wheels": [Wheel("body 0"), *vehicle.wheels]}, '"body 0" is not a dynamic body'),
        ({"forward": (0, 0, -1)}, "points up or down"),
        (
            {"wheels": [Wheel(w.body) for w in vehicle.wheels], "path": np.eye(3)},
            "no wheel that steers",
        ),
    ):
        with pytest.raises(KilnError, match=f'Vehicle "car": .*{message}'):
            with_vehicle(lab.model(1), replace(vehicle, **changes))


ROUND = [(0, 0, 0), (20, 0, 0), (20, 20, 0), (-20, 20, 0), (-20, 0, 0)]


@pytest.mark.parametrize(
    "path, cyclic, flipped",
    [
        ([(30, 0, 0), (0, 0, 0)], False, True),
        ([(30, 0, 0), (-30, 0, 0)], False, True),
        ([(0, 0, 0), (-30, 0, 0)], False, False),  # it must turn round
        ([*ROUND, (-1, 0, 0)], False, False),
        (ROUND, True, False),
        (ROUND[::-1], True, True),
    ],
)
def test_it_drives_the_way_that_it_faces_however_the_path_was_drawn(lab, path, cyclic, flipped):
    vehicle = car(lab, path=path, cyclic=cyclic)
    (driver,) = with_vehicle(lab.model(1), vehicle).forces
    assert np.array_equal(driver.path, path[::-1] if flipped else path)


def test_it_slows_for_a_crest_but_not_under_a_bridge(lab):
    vehicle = car(lab, chassis={"velocity": (12, 0, 0)}, path=[(0, 0, 0), (200, 0, 0)], speed=12)
    lab.add(Box((4, 9, 0.5)), (8, 0, 3), type="fixed")
    hill = [(x, y, 2.0 * (x == 50)) for x in (40, 50, 60) for y in (-5, 5)]
    lab.add(Hull(hill), (0, 0, 0), 1.0, type="fixed")
    clip = drive(lab, vehicle, 6)
    x, speeds = rear_axle(clip)[:, 0], np.linalg.norm(clip.velocities[:, 0], axis=1)
    assert speeds[x < 15] == pytest.approx(12, rel=0.02)
    turn = 2.6 / math.tan(vehicle.max_steering)
    assert speeds.min() == pytest.approx((4 * turn / (2 * math.atan(0.2))) ** 0.5, rel=0.15)
    assert not clip.events.where("stuck")


def test_it_says_where_it_is_stuck(lab):
    vehicle = car(lab, path=[(0, 0, 0), (50, 0, 0)], speed=2, acceleration=2)
    lab.add(Box((1, 9, 9)), (3.5, 0, 0), type="fixed")
    (event,) = drive(lab, vehicle, 5).events.where("stuck")
    assert (event.body_b, event.place[0]) == ("car", pytest.approx(3 - 2 - 1.3, abs=0.05))
