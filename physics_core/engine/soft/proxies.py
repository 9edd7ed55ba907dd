"""Rigid bodies in the particles' substeps, and the pins and clamps that they carry.

A dynamic body is pushed at once, with its real mass, so no weight is too great for a light rope.
What it was given over the tick then goes to the rigid solver as a force.
"""

import numpy as np

from ..layout import ASLEEP
from ..native.algebra import (
    TINY,
    ZERO,
    Record,
    Symmetric,
    Vec3,
    clamp_length,
    compose,
    conjugate,
    cross,
    dot,
    each_times,
    inverse,
    length,
    put,
    quat,
    rotate,
    rotate_tensor,
    symmetric,
    times,
    turned,
    vec,
)
from ..native.jit import function, inline, kernel
from .layout import LOOK_AHEAD

LEARNING = 0.5  # the share of a surprise in a body's acceleration that is expected next time


@inline
def _turn_between(start: np.ndarray, end: np.ndarray) -> Vec3:
    change = compose(quat(end), conjugate(quat(start)))
    return Vec3(change.x, change.y, change.z) * (2.0 if change.w > 0.0 else -2.0)


@kernel
def load_proxies(proxies: np.ndarray, bodies: np.ndarray, tick: float) -> None:
    """A proxy that was pushed glides to its body, since a jump would fling what it touches."""
    rate = 1.0 / tick
    for i in range(len(bodies)):
        proxy, body = proxies[i], bodies[i]
        # Its gravity holds all the loads of the last tick, and the particles' own must come out.
        gravity = vec(body.gravity) - each_times(vec(proxy.impulse), vec(body.inverse_mass)) * rate
        dynamic = body.motion >= ASLEEP
        support = drift = drift_spin = ZERO
        if dynamic and proxy.dynamic:
            surprise = (vec(body.velocity) - vec(proxy.velocity)) * (LEARNING * rate)
            support = clamp_length(vec(proxy.support) + surprise, length(gravity))
        if dynamic and proxy.dynamic and vec(proxy.impulse) != ZERO:
            drift = (vec(body.position) - vec(proxy.position)) * rate
            drift_spin = _turn_between(proxy.rotation, body.rotation) * rate
        else:
            put(proxy.position, vec(body.position))
            put(proxy.rotation, quat(body.rotation))
        proxy.dynamic = dynamic
        free = vec(body.free_axes) if dynamic else ZERO
        m = rotate_tensor(quat(body.rotation), symmetric(body.inertia))
        xy, xz, yz = free.x * free.y, free.x * free.z, free.y * free.z
        m = inverse(Symmetric(m.xx, m.yy, m.zz, m.xy * xy, m.xz * xz, m.yz * yz))
        put(proxy.inverse_inertia, (m.xx * free.x, m.yy * free.y, m.zz * free.z, m.xy, m.xz, m.yz))
        put(proxy.inverse_mass, vec(body.inverse_mass) if dynamic else ZERO)
        put(proxy.gravity, gravity if dynamic else ZERO)
        put(proxy.support, support)
        put(proxy.drift, drift)
        put(proxy.drift_spin, drift_spin)
        put(proxy.center, vec(body.center))
        put(proxy.velocity, vec(body.velocity))
        put(proxy.spin, vec(body.spin))
        put(proxy.belt, rotate(quat(body.rotation), vec(body.belt)))
        put(proxy.impulse, ZERO)
        put(proxy.angular_impulse, ZERO)


@function
def move_proxy(proxy: Record, time: float, substep: float) -> None:
    gain = (vec(proxy.gravity) + vec(proxy.support)) * time
    velocity = vec(proxy.velocity) + vec(proxy.drift) + gain * (0.5 + 0.5 * substep / time)
    put(proxy.position, vec(proxy.position) + velocity * time)
    put(proxy.velocity, vec(proxy.velocity) + gain)
    turn = vec(proxy.turn) + (vec(proxy.spin) + vec(proxy.drift_spin)) * time
    put(proxy.rotation, turned(quat(proxy.rotation), turn))
    put(proxy.turn, ZERO)


@inline
def arm_to(proxy: Record, local: Vec3) -> Vec3:
    arm = rotate(quat(proxy.rotation), local - vec(proxy.center))
    return arm + cross(vec(proxy.turn), arm)


@inline
def velocity_at(proxy: Record, arm: Vec3) -> Vec3:
    spin = vec(proxy.spin) + vec(proxy.drift_spin)
    return vec(proxy.velocity) + vec(proxy.drift) + cross(spin, arm)


@inline
def give_of(proxy: Record, arm: Vec3, direction: Vec3) -> float:
    """Its inverse mass at a point, along a unit direction."""
    if not proxy.dynamic:
        return 0.0
    lever = cross(arm, direction)
    linear = dot(direction, each_times(direction, vec(proxy.inverse_mass)))
    return linear + dot(lever, times(symmetric(proxy.inverse_inertia), lever))


@inline
def _wrench(proxy: Record, shove: Vec3, moment: Vec3, rate: float) -> None:
    move = each_times(shove, vec(proxy.inverse_mass))
    turn = times(symmetric(proxy.inverse_inertia), moment)
    put(proxy.position, vec(proxy.position) + move)
    put(proxy.velocity, vec(proxy.velocity) + move * rate)
    put(proxy.turn, vec(proxy.turn) + turn)
    put(proxy.spin, vec(proxy.spin) + turn * rate)
    put(proxy.impulse, vec(proxy.impulse) + shove * rate)
    put(proxy.angular_impulse, vec(proxy.angular_impulse) + moment * rate)


@inline
def nudge(proxy: Record, arm: Vec3, shove: Vec3, rate: float) -> None:
    """As if it had been struck when the substep began. A shove is an impulse × the substep."""
    if proxy.dynamic:
        _wrench(proxy, shove, cross(arm, shove), rate)


@inline
def shift(particle: Record, move: Vec3, rate: float) -> None:
    put(particle.position, vec(particle.position) + move)
    put(particle.velocity, vec(particle.velocity) + move * rate)
    put(particle.ahead, vec(particle.ahead) + move * (1.0 + LOOK_AHEAD))


@kernel
def hold(
    pins: np.ndarray,
    clamps: np.ndarray,
    particles: np.ndarray,
    segments: np.ndarray,
    proxies: np.ndarray,
    time: float,
    substep: float,
) -> None:
    rate = 1.0 / substep
    for pin in pins:
        particle, proxy = particles[pin.particle], proxies[pin.proxy]
        arm = arm_to(proxy, vec(pin.place) + vec(pin.velocity) * time)
        error = vec(proxy.position) + arm - vec(particle.position)
        if pin.frequency > 0.0:  # a critically damped spring, taken implicitly
            own = velocity_at(proxy, arm) + rotate(quat(proxy.rotation), vec(pin.velocity))
            angle = pin.frequency * substep
            error = error * angle + (own - vec(particle.velocity)) * (2.0 * substep)
            error *= angle / (1.0 + angle) ** 2
        direction = error * (1.0 / (length(error) + TINY))
        shove = error * (1.0 / (particle.inverse_mass + give_of(proxy, arm, direction)))
        shift(particle, shove * particle.inverse_mass, rate)
        nudge(proxy, arm, -shove, rate)
    for clamp in clamps:
        segment, proxy = segments[clamp.segment], proxies[clamp.proxy]
        aim = compose(quat(proxy.rotation), quat(clamp.rest))
        change = compose(conjugate(aim), quat(segment.ahead))
        angles = Vec3(change.x, change.y, change.z) * (2.0 if change.w > 0.0 else -2.0)
        limit = 0.5 * rate * rate / segment.inverse_inertia
        most = max(clamp.stiffness[0], clamp.stiffness[2]) + TINY
        torque = rotate(aim, each_times(angles, vec(clamp.stiffness))) * min(limit / most, 1.0)
        put(segment.torque, vec(segment.torque) - torque)
        if proxy.dynamic:
            _wrench(proxy, ZERO, torque * (substep * substep), rate)
