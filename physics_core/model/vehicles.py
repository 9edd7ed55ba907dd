"""Vehicles. One is only a recipe: a Model gets its wheel joints and, on a path, a Driver."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from ..errors import KilnError, naming
from ..geometry import quaternions
from .bodies import Body
from .drivers import DrivenWheel, Driver
from .freedoms import HELD, Freedom, Motor, Spring
from .joints import WheelJoint
from .mass import mass_properties
from .poses import inside, inverse, pose_at, pose_of
from .scene import Model
from .surfaces import placed, surface
from .values import (
    Checked,
    Pose,
    Track,
    Vec3,
    between,
    checked,
    flag,
    instance,
    keyable,
    mapped,
    number,
    optional,
    points,
    positive,
    samples,
    text,
    tuple_of,
    vector,
)

STEERING_SPEED = 6.0  # rad/s
LEAST_LOAD = 0.05  # of an equal share: so that every wheel has a spring

# A wheel joint's axes, in a vehicle's: X behind, Y up and Z to the left.
_JOINT_AXES = np.array([(-1.0, 0.0, 0.0), (0.0, 0.0, 1.0), (0.0, 1.0, 0.0)])


@dataclass(frozen=True)
class Wheel(Checked):
    body: str = checked(text)
    steers: bool = checked(flag, False)
    drives: bool = checked(flag, True)


@dataclass(frozen=True, eq=False)
class Vehicle(Checked):
    """No setting depends on its mass: springs and torques are worked out from that."""

    chassis: str = checked(text)
    wheels: tuple[Wheel, ...] = checked(tuple_of(instance(Wheel)))
    _: KW_ONLY
    forward: Vec3 = checked(vector, (1.0, 0.0, 0.0))  # in the chassis's axes
    up: Vec3 = checked(vector, (0.0, 0.0, 1.0))

    frequency: float = checked(positive, 1.5)  # Hz, of the chassis on its springs
    damping_ratio: float = checked(between(0), 0.5)
    travel: float = checked(between(0), 0.5)  # in wheel radii, each way from the ride height
    ride_height: float = checked(number, 0.0)  # above where the chassis starts on its wheels

    max_steering: float = checked(between(0.01, math.radians(80.01)), math.radians(35))
    acceleration: float = checked(between(0), 7.0)  # m/s² at full throttle, if the tires grip
    braking: float = checked(positive, 6.0)
    max_speed: float = checked(positive, 30.0)

    steering: float | Track = checked(keyable(number), 0.0)  # radians to the left
    throttle: float | Track = checked(keyable(between(-1, 1)), 0.0)
    brake: float | Track = checked(keyable(between(0, 1)), 0.0)

    # With a path, those three are not used. See Driver.
    path: np.ndarray | None = checked(optional(points), None)
    cyclic: bool = checked(flag, False)
    speed: float | Track = checked(keyable(between(0)), 8.0)
    cornering: float = checked(positive, 4.0)

    def _subject(self) -> str:
        return f'Vehicle "{self.chassis}"'

    def _check_together(self) -> None:
        names = [self.chassis, *(wheel.body for wheel in self.wheels)]
        if len(self.wheels) < 2:
            raise KilnError(
                f"it has {('no', 'only one')[len(self.wheels)]} wheel; give it two or more"
            )
        if twice := [name for name in names if names.count(name) > 1]:
            raise KilnError(f'it has "{twice[0]}" twice; remove one from its wheels')
        if np.linalg.norm(np.cross(self.forward, self.up)) < 1e-6:
            raise KilnError("its forward axis points up or down; pick another")
        if self.path is not None and not any(w.steers for w in self.wheels):
            raise KilnError("it cannot follow a curve with no wheel that steers; pick some")
        if self.path is not None and not any(w.drives for w in self.wheels):
            raise KilnError("it cannot follow a curve with no wheel that drives; pick some")


def with_vehicle(model: Model, vehicle: Vehicle) -> Model:
    """Adds a joint for each wheel. Wheels with no motion of their own start with the chassis's."""
    bodies = {body.id: body for body in model.bodies}
    with naming(f'Vehicle "{vehicle.chassis}"'):
        for name in vehicle.chassis, *(wheel.body for wheel in vehicle.wheels):
            if name not in bodies or not bodies[name].ever_dynamic:
                raise KilnError(f'"{name}" is not a dynamic body; make it one')
        rig = _Rig(vehicle, bodies, float(np.linalg.norm(samples(model.gravity)[0])))
    wheels = range(len(vehicle.wheels))
    bodies |= {vehicle.wheels[i].body: rig.rolling(i) for i in wheels}
    return replace(
        model,
        bodies=tuple(bodies.values()),
        joints=(*model.joints, *map(rig.joint, wheels)),
        forces=model.forces if vehicle.path is None else (*model.forces, rig.driver()),
    )


class _Rig:
    """A vehicle's measures. Places are in the world, as it starts."""

    def __init__(self, vehicle: Vehicle, bodies: dict[str, Body], gravity: float) -> None:
        self._vehicle, self._chassis = vehicle, bodies[vehicle.chassis]
        self._bodies = [bodies[wheel.body] for wheel in vehicle.wheels]
        self._gravity = gravity * samples(self._chassis.gravity_scale)[0]
        left = np.cross(vehicle.up, vehicle.forward)
        axes = np.array([np.cross(left, vehicle.up), left, vehicle.up])
        axes /= np.linalg.norm(axes, axis=1, keepdims=True)
        self._axes = quaternions.rotate(pose_of(self._chassis).rotation, axes)  # ahead, left, up

        self._hubs, radii = map(np.array, zip(*map(self._measure, self._bodies), strict=True))
        steers = np.array([wheel.steers for wheel in vehicle.wheels])
        self._pivot = self._hubs[steers if steers.all() else ~steers].mean(axis=0)
        places = (self._hubs - self._pivot) @ self._axes.T
        self._wheelbase = abs(places[steers, 0]).max(initial=0)
        if steers.any() and self._wheelbase < radii.min() / 2:
            raise KilnError(
                "no wheel that steers is ahead of the others or behind them; check its forward axis"
            )
        self._wheels = [
            DrivenWheel(f"{body.id} wheel", ahead, left, radius)
            for body, (ahead, left, _), radius in zip(self._bodies, places, radii, strict=True)
        ]

        # The most even loads that balance the chassis.
        chassis = mass_properties(self._chassis)
        self._center = placed(chassis.center, pose_of(self._chassis))
        arms = ((self._hubs - self._center) @ self._axes[:2].T).T
        shares = np.linalg.lstsq([np.ones(len(radii)), *arms], (1, 0, 0), rcond=1e-3)[0]
        self._sprung = chassis.mass * shares.clip(LEAST_LOAD / len(radii))
        self._moved = self._sprung + list(map(self._rolling_mass, self._bodies, radii))

    def _measure(self, wheel: Body) -> tuple[np.ndarray, float]:
        """Its hub and its radius."""
        corners = placed(surface(wheel.shape)[0], pose_of(wheel)) @ self._axes.T
        hub = (corners.min(axis=0) + corners.max(axis=0)) / 2
        return hub @ self._axes, np.linalg.norm((corners - hub)[:, ::2], axis=1).max()

    def _rolling_mass(self, wheel: Body, radius: float) -> float:
        own, back = mass_properties(wheel), quaternions.conjugate(pose_of(wheel).rotation)
        axle = quaternions.rotate(back, self._axes[1])
        return own.mass + axle @ own.inertia @ axle / radius**2

    def joint(self, i: int) -> WheelJoint:
        vehicle, wheel, axes = self._vehicle, self._wheels[i], _JOINT_AXES @ self._axes
        return WheelJoint(
            wheel.joint,
            vehicle.chassis,
            self._bodies[i].id,
            frame_a=_into(self._chassis, self._hubs[i], axes),
            frame_b=_into(self._bodies[i], self._hubs[i], axes),
            suspension=self._suspension(self._sprung[i], vehicle.travel * wheel.radius),
            steering=self._steering(wheel) if vehicle.wheels[i].steers else HELD,
            drive=self._drive(i),
        )

    def _suspension(self, mass: float, travel: float) -> Freedom:
        """Its spring is loaded so that the chassis's weight brings it to the ride height."""
        vehicle, rate = self._vehicle, math.tau * self._vehicle.frequency
        middle = -vehicle.ride_height
        spring = Spring(
            stiffness=mass * rate**2,
            damping=2 * vehicle.damping_ratio * mass * rate,
            rest=middle - self._gravity / rate**2,
        )
        return Freedom(limits=(middle - travel, middle + travel), spring=spring)

    def _steering(self, wheel: DrivenWheel) -> Freedom:
        vehicle = self._vehicle
        angle = vehicle.steering if vehicle.path is None else 0.0
        target = mapped(lambda each: wheel.steering(self._curvature(each)), angle)
        return Freedom(motor=Motor(speed=STEERING_SPEED, target=target))

    def _curvature(self, angle: float) -> float:
        most = self._vehicle.max_steering
        return math.tan(min(max(angle, -most), most)) / self._wheelbase

    def _drive(self, i: int) -> Freedom:
        vehicle, radius = self._vehicle, self._wheels[i].radius
        throttle, brake = (vehicle.throttle, vehicle.brake) if vehicle.path is None else (1.0, 1.0)
        friction = mapped(lambda each: each * vehicle.braking * self._moved[i] * radius, brake)
        if not vehicle.wheels[i].drives:
            return Freedom(friction=friction)
        share = self._sprung[i] / self._sprung[[wheel.drives for wheel in vehicle.wheels]].sum()
        torque = vehicle.acceleration * self._moved.sum() * share * radius
        motor = Motor(
            speed=mapped(lambda each: math.copysign(vehicle.max_speed / radius, each), throttle),
            max_force=mapped(lambda each: abs(each) * torque, throttle),
        )
        return Freedom(friction=friction, motor=motor)

    def rolling(self, i: int) -> Body:
        body, chassis = self._bodies[i], self._chassis
        if any(body.velocity) or any(body.spin):
            return body
        velocity: Any = chassis.velocity + np.cross(chassis.spin, self._hubs[i] - self._center)
        spin = self._axes[1] * np.dot(velocity, self._axes[0]) / self._wheels[i].radius
        return replace(body, velocity=velocity, spin=spin + chassis.spin)

    def driver(self) -> Driver:
        vehicle, seat = self._vehicle, _into(self._chassis, self._pivot, self._axes)
        names = "cyclic", "cornering", "braking"
        path: Any = vehicle.path
        return Driver(
            f"{vehicle.chassis} driver",
            body=vehicle.chassis,
            position=seat.position,
            rotation=seat.rotation,
            wheels=tuple(self._wheels),
            path=max(path, path[::-1], key=self._suitability),
            speed=mapped(lambda each: min(each, vehicle.max_speed), vehicle.speed),
            max_curvature=self._curvature(vehicle.max_steering),
            **{name: getattr(vehicle, name) for name in names},
        )

    def _suitability(self, path: Any) -> tuple[bool, bool]:
        """Whether some of the path lies ahead, and whether the vehicle faces its way."""
        cyclic, turn = self._vehicle.cyclic, 1 / self._curvature(self._vehicle.max_steering)
        corners = (np.vstack([path, path[:cyclic]]) - self._pivot)[:, :2] @ (1, 1j)
        sides = np.diff(corners)
        starts, sides = corners[:-1][sides != 0], sides[sides != 0]
        if not len(sides):
            return False, False
        shares = (-starts / sides).real.clip(0, 1)
        apart = abs(starts + sides * shares)
        k = np.argmax(apart <= apart.min() + 0.7 * turn)  # the first: it may end at its start
        left = abs(sides[k:]).sum() - abs(sides[k]) * shares[k]
        facing = (sides[k] / abs(sides[k]) * complex(*self._axes[0, :2]).conjugate()).real
        return bool(cyclic or left > turn), bool(facing > -0.2)


def _into(body: Body, place: np.ndarray, axes: np.ndarray) -> Pose:
    """The frame at a place in the world, whose axes are the rows of `axes`, in a body's."""
    return inside(inverse(pose_of(body)), pose_at(axes.T, place))
