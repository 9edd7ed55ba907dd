"""Copies patches into the lanes of bundles, and the solver's results back."""

import math

import numpy as np

from ..collision.patches import prefetch_patch
from ..constants import (
    BIAS,
    EASE_RATE,
    EASE_SPEED,
    GENTLE_FALL,
    LOAD_TIME,
    MAX_HOP,
    REFERENCE_GRAVITY,
    SETTLED,
    SLIP_FALL,
)
from ..layout import ASLEEP, MAX_POINTS, Contacts
from ..native.algebra import ZERO, Record, dot, put, vec
from ..native.jit import function, inline
from ..native.lanes import WIDTH, splat, store
from ..native.records import prefetch
from .tables import STILL


@inline
def speed_after(fall: float) -> float:
    return math.sqrt(2.0 * REFERENCE_GRAVITY * fall)


@inline
def ease_speed(size: float, tolerance: float, excused: float) -> float:
    """How fast an error that was there at the start is corrected."""
    return min(EASE_RATE * excused + EASE_SPEED * tolerance, speed_after(size) / 4)


@inline
def prefetch_patches(slot: Record, contacts: Contacts) -> None:
    for lane in range(WIDTH):
        if slot.pair[lane] >= 0:
            prefetch(contacts.pairs, slot.pair[lane], 2)
            prefetch_patch(contacts, slot.patch[lane], slot.points)


@function
def fill(
    slot: Record,
    bundle: Record,
    points: np.ndarray,
    contacts: Contacts,
    extra: Record,
    struck: bool,
    substep: float,
) -> None:
    zero = splat(0.0)
    for lanes in points:
        store(lanes.arm_a, (zero, zero, zero))
        store(lanes.arm_b, (zero, zero, zero))
        store(lanes.impulse, (zero, zero, zero))
        store(lanes.normal_mass, zero)
        store(lanes.start_gap, splat(1e20))
    store(bundle.total_impulse, zero)
    bundle.rolls = bundle.bounces = bundle.slips = bundle.gives = False
    for lane in range(WIDTH):
        used = slot.pair[lane] >= 0
        source = lane if used else 0  # an empty lane repeats the first, without its points
        pair, patch = contacts.pairs[slot.pair[source]], contacts.patches[slot.patch[source]]
        normal, radius = vec(patch.normal), 0.0
        for k in range(patch.points if used else 0):
            point, lanes = contacts.points[slot.patch[lane] * MAX_POINTS + k], points[k]
            put(lanes.arm_a[:, lane], vec(point.arm_a))
            put(lanes.arm_b[:, lane], vec(point.arm_b))
            put(lanes.impulse[:, lane], vec(point.force) * substep)
            lanes.start_gap[lane], lanes.normal_mass[lane] = point.gap, 1.0
            radius = abs(
                dot(
                    vec(point.arm_b if slot.target_b[lane] == slot.row_b[lane] else point.arm_a),
                    normal,
                )
            )

        gentle = speed_after(GENTLE_FALL * pair.tolerance)
        extra.friction[lane], extra.static_friction[lane] = patch.friction, patch.static_friction
        extra.slip_squared[lane] = 2.0 * REFERENCE_GRAVITY * SLIP_FALL * pair.tolerance
        extra.lead_a[lane], extra.lead_b[lane] = pair.lead_a, pair.lead_b
        put(bundle.basis[:, lane], normal)
        bundle.restitution[lane], bundle.gentle_speed[lane] = patch.restitution, gentle
        # Faster pushing would leave a hop behind wherever a load keeps RELAX from taking it back.
        push_limit = speed_after(max(pair.overlap, pair.tolerance) / 2)
        for_surprise = min(pair.surprise * (BIAS / substep), speed_after(MAX_HOP * pair.size))
        bundle.push_limit[lane] = max(push_limit, for_surprise)
        bundle.jolt[lane], bundle.fading[lane] = gentle, 0.0
        bundle.usual_impulse[lane] = patch.usual_force * substep if struck else math.inf
        if pair.excused:
            bundle.push_limit[lane] = ease_speed(pair.size, pair.tolerance, pair.excused)
            bundle.jolt[lane] = gentle * SETTLED
            # Contacts that ease against each other would wind up, and throw the first to slip.
            bundle.fading[lane] = 2.0 / speed_after(pair.size)
        bundle.rolling_arm[lane] = patch.rolling_friction * radius
        put(
            bundle.rolling_impulse[:, lane],
            vec(patch.rolling_torque) * (substep if patch.rolling_friction * radius else 0.0),
        )
        put(bundle.surface_velocity[:, lane], vec(patch.surface_velocity))
        bundle.stiffness[lane] = 0.0
        if patch.stiffness:
            bundle.stiffness[lane] = patch.stiffness * substep / patch.points
            bundle.damping[lane] = patch.damping * substep / patch.points
            bundle.usual_impulse[lane], bundle.gives = math.inf, True
        bundle.bounces |= patch.restitution > 0.0
        bundle.rolls |= patch.rolling_friction > 0.0
        bundle.slips |= vec(patch.surface_velocity) != ZERO


@function
def empty(
    slot: Record,
    bundle: Record,
    points: np.ndarray,
    contacts: Contacts,
    bodies: np.ndarray,
    rate: float,
    step: float,
) -> None:
    for lane in range(WIDTH):
        if slot.pair[lane] < 0:
            return
        patch, basis, pressed = contacts.patches[slot.patch[lane]], bundle.basis[:, lane], False
        patch.expected_overlap = 0.0
        put(patch.rolling_torque, vec(bundle.rolling_impulse[:, lane]) * rate)
        for k in range(patch.points):
            push, side, ahead = vec(points[k].impulse[:, lane]) * rate
            force = vec(basis) * push + vec(basis[3:]) * side + vec(basis[6:]) * ahead
            put(contacts.points[slot.patch[lane] * MAX_POINTS + k].force, force)
            patch.expected_overlap = max(patch.expected_overlap, -points[k].gap[lane])
            pressed |= push > 0.0 or points[k].gap[lane] < contacts.pairs[slot.pair[lane]].tolerance
        if patch.stiffness:
            patch.expected_overlap = 0.0
        patch.impulse = bundle.total_impulse[lane]
        mean = bundle.total_impulse[lane] / step
        if bundle.usual_impulse[lane] < math.inf:  # a blow must not pass for the usual load
            least = bundle.gentle_speed[lane] * points[0].normal_mass[lane] * rate
            change = min(mean, 4.0 * patch.usual_force + least) - patch.usual_force
            mean = patch.usual_force + change * min(step / LOAD_TIME, 1.0)
        patch.usual_force = mean
        if pressed and (slot.row_a[lane] == STILL or slot.row_b[lane] == STILL):
            pair = contacts.pairs[slot.pair[lane]]
            still = bodies[pair.a if slot.row_a[lane] == STILL else pair.b]
            if still.motion == ASLEEP:
                still.disturbed = True
