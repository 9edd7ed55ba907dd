"""Contact constraints, eight patches at a time.

At each point, the relative velocity is u = (vb + ωb × rb) − (va + ωa × ra), taken along the normal
and two tangents. The normal impulse may only push, and the tangent one stays in Coulomb's cone.
Arms and normals hold for a step, and gaps follow the bodies' displacements to first order.
"""

import math

import numpy as np

from ..constants import BIAS, FORGETTING, LEAK, MAX_SWEEPS, SETTLED
from ..native.algebra import (
    Real,
    Record,
    Symmetric,
    Vec3,
    clamp_length,
    cross,
    dot,
    perpendicular,
    times,
)
from ..native.algebra import each_times as scaled
from ..native.jit import function, inline
from ..native.lanes import anywhere, gather_short, load, select, splat, store
from .tables import (
    Twist,
    add_unconstrained,
    add_velocities,
    short_displacements,
    short_unconstrained,
    short_velocities,
)

TINY = 1e-30  # for short lanes

# SOLVE comes before the bodies move, and pushes overlap out. RELAX comes after, and takes back the
# speed that pushing gave. BOUNCE then sends apart what has just met.
SOLVE, RELAX, BOUNCE = range(3)


@inline
def _basis(bundle: Record) -> tuple[Vec3, Vec3, Vec3]:
    nx, ny, nz, sx, sy, sz, tx, ty, tz = load(bundle.basis)
    return Vec3(nx, ny, nz), Vec3(sx, sy, sz), Vec3(tx, ty, tz)


@inline
def _at_rest() -> Twist:
    zero = Vec3(splat(0.0), splat(0.0), splat(0.0))
    return Twist(zero, zero)


@inline
def _plus(first: Twist, change: Twist) -> Twist:
    return Twist(first.linear + change.linear, first.angular + change.angular)


@inline
def _relative(point: Record, a: Twist, b: Twist) -> Vec3:
    at_a = a.linear + cross(a.angular, Vec3(*load(point.arm_a)))
    return b.linear + cross(b.angular, Vec3(*load(point.arm_b))) - at_a


@inline
def _push(bundle: Record, point: Record, a: Twist, b: Twist, impulse: Vec3) -> tuple[Twist, Twist]:
    """Both bodies after an impulse on B and its opposite on A."""
    a, b = _turn(
        bundle,
        a,
        b,
        cross(Vec3(*load(point.arm_a)), impulse),
        cross(Vec3(*load(point.arm_b)), impulse),
    )
    return (
        Twist(a.linear - scaled(Vec3(*load(bundle.inverse_mass_a)), impulse), a.angular),
        Twist(b.linear + scaled(Vec3(*load(bundle.inverse_mass_b)), impulse), b.angular),
    )


@inline
def _turn(bundle: Record, a: Twist, b: Twist, on_a: Vec3, on_b: Vec3) -> tuple[Twist, Twist]:
    return (
        Twist(a.linear, a.angular - times(Symmetric(*load(bundle.inverse_inertia_a)), on_a)),
        Twist(b.linear, b.angular + times(Symmetric(*load(bundle.inverse_inertia_b)), on_b)),
    )


@inline
def _response(bundle: Record, point: Record, impulse: Vec3) -> Vec3:
    """The relative velocity that an impulse gives a point at rest."""
    a, b = _push(bundle, point, _at_rest(), _at_rest(), impulse)
    return _relative(point, a, b)


@inline
def _surface_velocity(bundle: Record) -> Vec3:
    return Vec3(*load(bundle.surface_velocity)) if bundle.slips else _at_rest().linear


@inline
def _along(v: Vec3, x: Vec3, y: Vec3, z: Vec3) -> Vec3:
    return Vec3(dot(v, x), dot(v, y), dot(v, z))


@function
def prepare(
    slot: Record, bundle: Record, points: np.ndarray, rows: np.ndarray, extra: Record
) -> None:
    """Completes what `bundles.fill` began, and sets up the warm start.

    Vectors come in along the world's axes, and `normal_mass` as 1, or 0 where there is no point.
    """
    store(bundle.inverse_mass_a, gather_short(rows, "inverse_mass", slot.row_a)[:3])
    store(bundle.inverse_mass_b, gather_short(rows, "inverse_mass", slot.row_b)[:3])
    store(bundle.inverse_inertia_a, gather_short(rows, "inverse_inertia", slot.row_a))
    store(bundle.inverse_inertia_b, gather_short(rows, "inverse_inertia", slot.row_b))
    normal = _basis(bundle)[0]
    side = perpendicular(normal)
    ahead = cross(normal, side)
    store(
        bundle.basis,
        (normal.x, normal.y, normal.z, side.x, side.y, side.z, ahead.x, ahead.y, ahead.z),
    )
    surface = _surface_velocity(bundle)
    if bundle.slips:
        store(bundle.surface_velocity, _along(surface, normal, side, ahead))

    a, b = short_velocities(rows, slot.row_a), short_velocities(rows, slot.row_b)
    for point in points:
        # Arms as they will be half way through the step, or a box would creep off a turntable.
        arm_a, arm_b = Vec3(*load(point.arm_a)), Vec3(*load(point.arm_b))
        store(point.arm_a, arm_a + cross(a.angular * load(extra.lead_a), arm_a))
        store(point.arm_b, arm_b + cross(b.angular * load(extra.lead_b), arm_b))
        slip = cross(_relative(point, a, b) + surface, normal)
        stuck = dot(slip, slip) < load(extra.slip_squared)
        store(point.friction, select(stuck, load(extra.static_friction), load(extra.friction)))

    a = b = _at_rest()
    for point in points:
        response, sideways = _response(bundle, point, normal), _response(bundle, point, side)
        along = dot(response, normal)
        store(point.coupling, (dot(response, side), dot(response, ahead)))

        # The stiffest tangent direction decides, so that friction stays opposite to the slip.
        ss, st = dot(sideways, side), dot(sideways, ahead)
        tt = dot(_response(bundle, point, ahead), ahead)
        across = (ss + tt) * 0.5 + math.sqrt((ss - tt) * (ss - tt) * 0.25 + st * st)
        used, least = load(point.normal_mass), (along + across) * 1e-9  # axes may be locked
        store(point.normal_mass, select(along > least, used / along, 0.0))
        store(point.tangent_mass, select(across > least, used / across, 0.0))

        push, grip_side, grip_ahead = _along(Vec3(*load(point.impulse)), normal, side, ahead)
        push = max(push, 0.0)
        store(point.impulse, (push, grip_side, grip_ahead))
        store(point.gap, load(point.start_gap))
        a, b = _push(bundle, point, a, b, -(normal * push + side * grip_side + ahead * grip_ahead))

    if bundle.rolls:
        of_a, of_b = load(bundle.inverse_inertia_a), load(bundle.inverse_inertia_b)
        trace = of_a[0] + of_a[1] + of_a[2] + of_b[0] + of_b[1] + of_b[2]
        store(bundle.rolling_mass, select(trace > 0.0, 1.0 / trace, 0.0))
        rolling = -Vec3(*load(bundle.rolling_impulse))
        a, b = _turn(bundle, a, b, rolling, rolling)
    add_unconstrained(rows, slot.target_a, a)
    add_unconstrained(rows, slot.target_b, b)


@function
def update_gaps(
    slot: Record, bundle: Record, points: np.ndarray, rows: np.ndarray, elapsed: float
) -> None:
    normal = _basis(bundle)[0]
    a, b = short_displacements(rows, slot.row_a), short_displacements(rows, slot.row_b)
    opened = _surface_velocity(bundle).x * elapsed
    for point in points:
        store(point.gap, load(point.start_gap) + opened + dot(_relative(point, a, b), normal))


@function
def find_bounces(
    slot: Record,
    bundle: Record,
    points: np.ndarray,
    rows: np.ndarray,
    substep: float,
    extra: Record,
) -> bool:
    """Sets the speed at which each point should leave; negative in a lane that was not hit."""
    normal = _basis(bundle)[0]
    a, b = short_unconstrained(rows, slot.row_a), short_unconstrained(rows, slot.row_b)
    hit = splat(0.0)
    for k in range(len(points)):
        point = points[k]
        approach = -dot(_relative(point, a, b), normal) - _surface_velocity(bundle).x
        speed = select(approach > load(bundle.gentle_speed), approach, 0.0)
        speed = select(load(point.gap) < speed * (0.1 * substep), speed, 0.0)
        speed *= load(bundle.restitution)
        hit += speed * load(point.impulse)[0]
        store(extra.leaving[k], speed)
    for k in range(len(points)):
        store(extra.leaving[k], select(hit > 0.0, load(extra.leaving[k]), -1.0))
    return anywhere(hit > 0.0)


@function
def _forget(
    slot: Record, bundle: Record, points: np.ndarray, rows: np.ndarray, share: Real
) -> None:
    """Takes a share of the impulses out of the next warm start.

    A warm start acts like a spring, and would hand a blow back: a heavy box would bounce off a
    light one. So once a blow is past its peak, it is forgotten instead.
    """
    normal, side, ahead = _basis(bundle)
    a = b = _at_rest()
    for point in points:
        impulse = Vec3(*load(point.impulse))
        store(point.impulse, impulse - impulse * share)
        impulse = (normal * impulse.x + side * impulse.y + ahead * impulse.z) * share
        a, b = _push(bundle, point, a, b, impulse)
    add_unconstrained(rows, slot.target_a, a)
    add_unconstrained(rows, slot.target_b, b)


@inline
def _spring(bundle: Record, gap: Real, speed: Real, old: Real, mass: Real, substep: float) -> Real:
    """A soft point's impulse. It is explicit, which loses no energy, as far as that is stable."""
    stiffness = load(bundle.stiffness)
    damping = load(bundle.damping) + max(stiffness * substep - mass * 0.25, 0.0)
    push = (damping * (old - speed * mass) - gap * stiffness * mass) / (mass + damping + TINY)
    return select(gap < 0.0, max(push, 0.0), 0.0)


@function
def solve(
    slot: Record,
    bundle: Record,
    points: np.ndarray,
    rows: np.ndarray,
    phase: int,
    substep: float,
    extra: Record,
) -> None:
    """Sweeps over a bundle's points: once, or in a lane that gets a jolt, until it has settled.

    One sweep favors the first point, and would set a box that lands flat spinning.
    """
    normal, side, ahead = _basis(bundle)
    first_a, first_b = short_velocities(rows, slot.row_a), short_velocities(rows, slot.row_b)
    a = b = _at_rest()  # the changes, which rounding would lose beside a body's whole speed
    rate, gentle, jolt = 1.0 / substep, load(bundle.gentle_speed), load(bundle.jolt)
    active = (
        select(load(extra.leaving[0]) < 0.0, splat(0.0), 1.0) if phase == BOUNCE else splat(1.0)
    )
    before = splat(0.0)
    for point in points:
        before += load(point.impulse)[0]
    for sweep in range(MAX_SWEEPS):
        pressed, unsettled = splat(0.0), splat(0.0)
        for i in range(len(points)):
            k = len(points) - 1 - i if phase == RELAX else i
            point = points[k]
            speed = _relative(point, _plus(first_a, a), _plus(first_b, b))
            speed = _along(speed, normal, side, ahead)
            if bundle.slips:
                speed += _surface_velocity(bundle)
            old, gap, mass = Vec3(*load(point.impulse)), load(point.gap), load(point.normal_mass)

            # Apart, bodies may close the gap and no more. Overlapping, a spring parts them.
            wanted, kept = -max(gap, 0.0) * rate, old.x
            if phase == SOLVE:
                spring = select(gap < 0.0, gap * mass * (-BIAS * rate) - old.x * LEAK, 0.0)
                faded = max(mass - old.x * load(bundle.fading), 0.0)
                kept += min(spring, load(bundle.push_limit) * faded)
            elif phase == BOUNCE:
                wanted = select(load(extra.leaving[k]) > 0.0, load(extra.leaving[k]), wanted)
            push = max(kept + (wanted - speed.x) * mass, 0.0)
            if phase == RELAX:  # braking is for the next substep, which may have other contacts
                push = select(wanted < gentle * -0.05, min(push, old.x), push)
            if bundle.gives:
                given = _spring(bundle, gap, speed.x, old.x, mass, substep)
                push = select(
                    load(bundle.stiffness) > 0.0, given if phase == SOLVE else old.x, push
                )
            more = (push - old.x) * active
            sideways, onward = load(point.coupling)
            speed += Vec3(speed.x, sideways, onward) * more  # only the tangents are used

            # Friction stops the sliding, as far as Coulomb's cone allows.
            grip = old - speed * load(point.tangent_mass)
            cone = load(point.friction) * push / math.sqrt(grip.y * grip.y + grip.z * grip.z + TINY)
            change = (grip * min(cone, 1.0) - old) * active
            change = Vec3(more, change.y, change.z)
            store(point.impulse, old + change)
            a, b = _push(bundle, point, a, b, normal * more + side * change.y + ahead * change.z)
            pressed += old.x + more
            unsettled = max(unsettled, dot(change, change) - mass * mass * (jolt * jolt))

        if bundle.rolls and phase != BOUNCE and sweep == 0:
            old = Vec3(*load(bundle.rolling_impulse))
            spin = first_b.angular - first_a.angular + (b.angular - a.angular)
            brake = old - spin * load(bundle.rolling_mass)
            brake = clamp_length(brake, load(bundle.rolling_arm) * pressed)
            store(bundle.rolling_impulse, brake)
            a, b = _turn(bundle, a, b, brake - old, brake - old)
        if not anywhere(unsettled > 0.0):
            break
        active, jolt = select(unsettled > 0.0, splat(1.0), 0.0), gentle * SETTLED
    add_velocities(rows, slot.target_a, a)
    add_velocities(rows, slot.target_b, b)

    if phase == BOUNCE:
        store(bundle.total_impulse, load(bundle.total_impulse) + pressed - before)
    elif phase == RELAX:
        store(bundle.total_impulse, load(bundle.total_impulse) + pressed)
        usual = load(bundle.usual_impulse) * 2.0 + load(points[0].normal_mass) * (gentle * 0.25)
        spent = select(pressed < before, pressed - usual, 0.0) > 0.0
        if anywhere(spent):
            _forget(slot, bundle, points, rows, select(spent, splat(FORGETTING), 0.0))
