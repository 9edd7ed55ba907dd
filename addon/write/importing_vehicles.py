"""A Driver and its wheel joints as the vehicle that they were made from."""

import math
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from typing import Any

import bpy
import numpy as np

from ...physics_core.errors import KilnError
from ...physics_core.geometry import quaternions
from ...physics_core.model import Driver, Model, Pose
from ...physics_core.model.poses import matrix_of
from ...physics_core.model.values import samples
from ...physics_core.model.vehicles import Vehicle, Wheel, with_vehicle
from ..properties.tools import DIRECTIONS
from ..read.tools import VEHICLE_NUMBERS
from .fixtures import Tools
from .meshes import new_curve


def without_vehicles(model: Model) -> tuple[Model, list[Vehicle]]:
    """Takes out each Driver, with its joints, that some Vehicle would make again."""
    vehicles: list[Vehicle] = []
    for driver in [force for force in model.forces if isinstance(force, Driver)]:
        names = [wheel.joint for wheel in driver.wheels]
        own = {joint.id: joint for joint in model.joints if joint.id in names}
        rest = replace(
            model,
            joints=tuple(joint for joint in model.joints if joint.id not in own),
            forces=tuple(force for force in model.forces if force is not driver),
        )
        # Joints that were made another way lack a part, or have it keyed.
        with suppress(
            KilnError, LookupError, AttributeError, TypeError, ValueError, ArithmeticError
        ):
            joints = [own[name] for name in names]
            again = with_vehicle(rest, vehicle := _recipe(model, driver, joints))
            made = (*again.joints[len(rest.joints) :], again.forces[-1])
            if _alike(made, (*joints, driver)):
                model, vehicles = rest, [*vehicles, vehicle]
    return model, vehicles


def _recipe(model: Model, driver: Any, joints: list) -> Vehicle:
    chassis = next(body for body in model.bodies if body.id == driver.body)
    gravity = math.hypot(*samples(model.gravity)[0]) * samples(chassis.gravity_scale)[0]
    spring, (low, high) = joints[0].suspension.spring, joints[0].suspension.limits
    rate = math.sqrt(gravity / ((low + high) / 2 - spring.rest))
    pairs = list(zip(joints, driver.wheels, strict=True))
    motors = [(joint.drive.motor, wheel.radius) for joint, wheel in pairs if joint.drive.motor]
    mass = sum(joint.drive.friction / wheel.radius for joint, wheel in pairs) / driver.braking
    wheelbase = max(abs(wheel.ahead) for joint, wheel in pairs if joint.steering.motor)
    forward, _, up = quaternions.to_matrix(driver.rotation).T.round()
    return Vehicle(
        chassis.id,
        tuple(Wheel(j.body_b, bool(j.steering.motor), bool(j.drive.motor)) for j in joints),
        forward=forward,
        up=up,
        frequency=rate / math.tau,
        damping_ratio=spring.damping * rate / (2 * spring.stiffness),
        travel=(high - low) / (2 * driver.wheels[0].radius),
        ride_height=-(low + high) / 2,
        max_steering=math.atan(driver.max_curvature * wheelbase),
        acceleration=sum(motor.max_force / radius for motor, radius in motors) / mass,
        max_speed=motors[0][0].speed * motors[0][1],
        **{n: getattr(driver, n) for n in ("path", "cyclic", "speed", "cornering", "braking")},
    )


def _alike(a: Any, b: Any) -> bool:
    if type(a) is not type(b):
        return False
    if isinstance(a, Pose):  # a quaternion's sign means nothing
        return _alike(matrix_of(a), matrix_of(b))
    if is_dataclass(a):
        return all(_alike(getattr(a, f.name), getattr(b, f.name)) for f in fields(a))
    if isinstance(a, tuple):
        return len(a) == len(b) and all(map(_alike, a, b))
    if isinstance(a, float | np.ndarray):
        return np.shape(a) == np.shape(b) and np.allclose(a, b, 1e-4, 1e-5)
    return a == b


def import_vehicle(vehicle: Any, bodies: dict[str, Any], tools: Tools) -> None:
    chassis = bodies[vehicle.chassis]
    settings = chassis.kiln.vehicle
    settings.enabled, settings.ride_height = True, vehicle.ride_height / tools.unit
    settings.forward = max(DIRECTIONS, key=lambda axis: np.dot(DIRECTIONS[axis], vehicle.forward))
    for name in VEHICLE_NUMBERS:
        tools.set_value(settings, name, getattr(vehicle, name), float)
    for wheel in vehicle.wheels:
        entry = settings.wheels.add()
        entry.object, entry.steers, entry.drives = bodies[wheel.body], wheel.steers, wheel.drives

    points = vehicle.path / tools.unit
    if vehicle.cyclic and (points[0] == points[-1]).all():
        points = points[:-1]
    curve = new_curve(f"{chassis.name} Path", [points], vehicle.cyclic)
    settings.curve = bpy.data.objects.new(curve.name, curve)
    tools.collection.objects.link(settings.curve)
