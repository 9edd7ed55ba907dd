"""Copies patches into the lanes of bundles, and the solver's results back."""

import math

from ..constants import BOUNCE_HEIGHT, EASE_RATE, EASE_SPEED, REFERENCE_GRAVITY, SLIP_HEIGHT
from ..layout import AWAKE, MAX_POINTS, Contacts
from ..native.algebra import ZERO, Record, Vec3, cross, dot, perpendicular, put, symmetric, vec
from ..native.jit import function, inline
from ..native.lanes import WIDTH, splat, store
from .tables import FIRST_BODY_ROW, STILL, Tables

BUNDLES_PER_SINK = 8


@inline
def push_limit(size: float, tolerance: float, excused: float) -> float:
    """The greatest speed at which an error is corrected."""
    brisk = math.sqrt(2.0 * REFERENCE_GRAVITY * size)
    return min(EASE_RATE * excused + EASE_SPEED * tolerance, brisk / 4) if excused > 0.0 else brisk


@inline
def _clear(records: Record) -> None:
    for record in records:
        zero = splat(0.0)
        store(record.arm_a, (zero, zero, zero))
        store(record.arm_b, (zero, zero, zero))
        store(record.impulse, (zero, zero, zero))
        store(record.normal_mass, zero)
        store(record.friction, zero)
        store(record.start_gap, splat(1e30))
        store(record.gap, splat(1e30))


@function
def fill(index: int, bodies: Record, contacts: Contacts, tables: Tables, substep: float) -> None:
    slot, bundle = tables.slots[index], tables.bundles[index]
    points = tables.points[slot.first_point : slot.first_point + slot.points]
    sink = 1 + index // BUNDLES_PER_SINK % (FIRST_BODY_ROW - 1)
    _clear(points)
    bundle.rolls = bundle.bounces = False
    for lane in range(WIDTH):
        used = slot.pair[lane] >= 0
        source = lane if used else 0  # an empty lane repeats the first, without points or effect
        pair, patch = contacts.pairs[slot.pair[source]], contacts.patches[slot.patch[source]]
        a, b = bodies[pair.a], bodies[pair.b]
        bundle.row_a[lane], bundle.row_b[lane] = a.row if used else STILL, b.row if used else STILL
        bundle.target_a[lane] = a.row if used and a.motion == AWAKE else sink
        bundle.target_b[lane] = b.row if used and b.motion == AWAKE else sink
        block_a, block_b = tables.blocks[a.row // WIDTH], tables.blocks[b.row // WIDTH]
        inverse_a = symmetric(block_a.inverse_inertia[:, a.row % WIDTH])
        inverse_b = symmetric(block_b.inverse_inertia[:, b.row % WIDTH])
        put(bundle.inverse_inertia_a[:, lane], inverse_a)
        put(bundle.inverse_inertia_b[:, lane], inverse_b)
        put(bundle.inverse_mass_a[:, lane], vec(a.inverse_mass) if a.motion == AWAKE else ZERO)
        put(bundle.inverse_mass_b[:, lane], vec(b.inverse_mass) if b.motion == AWAKE else ZERO)

        normal = vec(patch.normal)
        side = perpendicular(normal)
        ahead, surface = cross(normal, side), vec(patch.surface_velocity)
        put(bundle.basis[:, lane], normal)
        put(bundle.basis[3:, lane], side)
        put(bundle.basis[6:, lane], ahead)
        put(bundle.surface_velocity[:, lane], _along(surface, normal, side, ahead))

        fall = 2.0 * REFERENCE_GRAVITY * pair.tolerance  # the squared speed after that drop
        size = min(
            a.size if a.motion == AWAKE else math.inf, b.size if b.motion == AWAKE else math.inf
        )
        bundle.push_limit[lane] = push_limit(size, pair.tolerance, pair.excused)
        bundle.restitution[lane] = patch.restitution
        bundle.bounce_speed[lane] = math.sqrt(BOUNCE_HEIGHT * fall)
        bundle.bounces |= patch.restitution > 0.0

        radius = math.inf
        for k in range(patch.points if used else 0):
            point, lanes = contacts.points[slot.patch[lane] * MAX_POINTS + k], points[k]
            arm_a, arm_b = vec(point.arm_a), vec(point.arm_b)
            put(lanes.arm_a[:, lane], arm_a)
            put(lanes.arm_b[:, lane], arm_b)
            put(lanes.impulse[:, lane], _along(vec(point.force) * substep, normal, side, ahead))
            lanes.impulse[0, lane] = max(lanes.impulse[0, lane], 0.0)
            lanes.start_gap[lane] = lanes.gap[lane] = point.gap
            lanes.normal_mass[lane], lanes.friction[lane] = 1.0, patch.friction
            if patch.static_friction > patch.friction:
                slip = vec(b.velocity) + cross(vec(b.spin), arm_b) + surface
                slip = cross(slip - vec(a.velocity) - cross(vec(a.spin), arm_a), normal)
                if dot(slip, slip) < SLIP_HEIGHT * fall:
                    lanes.friction[lane] = patch.static_friction
            radius = abs(dot(arm_b if b.motion == AWAKE else arm_a, normal))

        bundle.rolling_arm[lane] = bundle.rolling_mass[lane] = 0.0
        put(bundle.rolling_impulse[:, lane], ZERO)
        if used and patch.rolling_friction > 0.0:
            trace = inverse_a.xx + inverse_a.yy + inverse_a.zz
            trace += inverse_b.xx + inverse_b.yy + inverse_b.zz
            bundle.rolls = True
            bundle.rolling_arm[lane] = patch.rolling_friction * radius
            bundle.rolling_mass[lane] = 1.0 / trace if trace > 0.0 else 0.0
            put(bundle.rolling_impulse[:, lane], vec(patch.rolling_torque) * substep)


@inline
def _along(v: Vec3, x: Vec3, y: Vec3, z: Vec3) -> Vec3:
    return Vec3(dot(v, x), dot(v, y), dot(v, z))


@function
def empty(index: int, contacts: Contacts, tables: Tables, substep: float) -> None:
    slot, bundle, rate = tables.slots[index], tables.bundles[index], 1.0 / substep
    for lane in range(WIDTH):
        if slot.pair[lane] < 0:
            return
        patch, basis = contacts.patches[slot.patch[lane]], bundle.basis[:, lane]
        patch.expected_overlap = 0.0
        put(patch.rolling_torque, vec(bundle.rolling_impulse[:, lane]) * rate)
        for k in range(patch.points):
            lanes = tables.points[slot.first_point + k]
            force = vec(lanes.impulse[:, lane]) * rate
            force = vec(basis) * force.x + vec(basis[3:]) * force.y + vec(basis[6:]) * force.z
            put(contacts.points[slot.patch[lane] * MAX_POINTS + k].force, force)
            patch.expected_overlap = max(patch.expected_overlap, -lanes.gap[lane])
