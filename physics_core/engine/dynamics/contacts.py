"""Contact constraints, eight patches at a time.

At each point, the relative velocity is u = (vb + ωb × rb) − (va + ωa × ra), taken along the normal
and two tangents. The normal impulse may only push, and the tangent one stays in Coulomb's cone.
Arms and normals hold for a step, and gaps follow the bodies' displacements to first order.
"""

import math

import numpy as np

from ..constants import BIAS, LEAK
from ..native.algebra import TINY, Record, Symmetric, Vec3, clamp_length, cross, dot, times
from ..native.algebra import each_times as scaled
from ..native.jit import function, inline
from ..native.lanes import anywhere, load, select, splat, store
from .tables import (
    Twist,
    displacements,
    set_unconstrained,
    set_velocities,
    unconstrained,
    velocities,
)

# SOLVE comes before the bodies move, and pushes overlap out. RELAX comes after, and takes back the
# speed that pushing gave. BOUNCE then sends apart what has just met.
SOLVE, RELAX, BOUNCE = range(3)


@inline
def _basis(bundle: Record) -> tuple[Vec3, Vec3, Vec3]:
    nx, ny, nz, sx, sy, sz, tx, ty, tz = load(bundle.basis)
    return Vec3(nx, ny, nz), Vec3(sx, sy, sz), Vec3(tx, ty, tz)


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
    zero = impulse * 0.0
    a, b = _push(bundle, point, Twist(zero, zero), Twist(zero, zero), impulse)
    return _relative(point, a, b)


@function
def prepare(bundle: Record, points: np.ndarray, rows: np.ndarray) -> None:
    """Computes masses, and sets up the warm start. `normal_mass` comes in as 1, or 0 if unused."""
    normal, side, ahead = _basis(bundle)
    a, b = unconstrained(rows, bundle.row_a), unconstrained(rows, bundle.row_b)
    for point in points:
        response, sideways = _response(bundle, point, normal), _response(bundle, point, side)
        along = dot(response, normal)
        store(point.response, (along, dot(response, side), dot(response, ahead)))

        # The stiffest tangent direction decides, so that friction stays opposite to the slip.
        ss, st = dot(sideways, side), dot(sideways, ahead)
        tt = dot(_response(bundle, point, ahead), ahead)
        across = (ss + tt) * 0.5 + math.sqrt((ss - tt) * (ss - tt) * 0.25 + st * st)
        used, least = load(point.normal_mass), (along + across) * 1e-9 + TINY  # axes may be locked
        store(point.normal_mass, select(along > least, used / along, 0.0))
        store(point.tangent_mass, select(across > least, used / across, 0.0))

        push, grip_side, grip_ahead = load(point.impulse)
        a, b = _push(bundle, point, a, b, -(normal * push + side * grip_side + ahead * grip_ahead))

    rolling = -Vec3(*load(bundle.rolling_impulse))
    a, b = _turn(bundle, a, b, rolling, rolling)
    set_unconstrained(rows, bundle.target_a, a)
    set_unconstrained(rows, bundle.target_b, b)


@function
def update_gaps(bundle: Record, points: np.ndarray, rows: np.ndarray, elapsed: float) -> None:
    normal = _basis(bundle)[0]
    a, b = displacements(rows, bundle.row_a), displacements(rows, bundle.row_b)
    opened = load(bundle.surface_velocity)[0] * elapsed
    for point in points:
        store(point.gap, load(point.start_gap) + opened + dot(_relative(point, a, b), normal))


@function
def find_bounces(
    bundle: Record, points: np.ndarray, rows: np.ndarray, substep: float, targets: np.ndarray
) -> bool:
    """Sets the speed at which each point should leave; negative in a lane that was not hit."""
    normal = _basis(bundle)[0]
    a, b = unconstrained(rows, bundle.row_a), unconstrained(rows, bundle.row_b)
    hit = splat(0.0)
    for k in range(len(points)):
        point = points[k]
        approach = -dot(_relative(point, a, b), normal) - load(bundle.surface_velocity)[0]
        speed = select(approach > load(bundle.bounce_speed), approach, 0.0)
        speed = select(load(point.gap) < speed * (0.1 * substep), speed, 0.0)
        speed *= load(bundle.restitution)
        hit += speed * load(point.impulse)[0]
        store(targets[k].speed, speed)
    for k in range(len(points)):
        store(targets[k].speed, select(hit > 0.0, load(targets[k].speed), -1.0))
    return anywhere(hit > 0.0)


@function
def solve(
    bundle: Record,
    points: np.ndarray,
    rows: np.ndarray,
    phase: int,
    substep: float,
    targets: np.ndarray,
) -> None:
    """One sweep over a bundle's points."""
    normal, side, ahead = _basis(bundle)
    a, b = velocities(rows, bundle.row_a), velocities(rows, bundle.row_b)
    rate, pressed, active = 1.0 / substep, splat(0.0), splat(1.0)
    for i in range(len(points)):
        k = len(points) - 1 - i if phase == RELAX else i
        point = points[k]
        relative = _relative(point, a, b)
        speed = Vec3(dot(relative, normal), dot(relative, side), dot(relative, ahead))
        speed += Vec3(*load(bundle.surface_velocity))
        old, gap = Vec3(*load(point.impulse)), load(point.gap)

        # Apart, bodies may close the gap and no more. Overlapping, a spring parts them.
        wanted, kept = -max(gap, 0.0) * rate, old.x
        if phase == SOLVE:
            parting = -min(gap, 0.0) * (BIAS * rate)
            wanted += min(parting, load(bundle.push_limit))
            leak = select(
                parting > load(bundle.push_limit), 0.0, select(gap < 0.0, splat(LEAK), 0.0)
            )
            kept -= old.x * leak
        elif phase == BOUNCE:
            leaving = load(targets[k].speed)
            wanted = select(leaving > 0.0, leaving, wanted)
            active = select(leaving < 0.0, splat(0.0), 1.0)
        push = max(kept + (wanted - speed.x) * load(point.normal_mass) * active, 0.0)
        if phase == RELAX and bundle.bounces:  # braking early would take the speed out of a bounce
            push = select(gap * load(bundle.restitution) > 0.0, min(push, old.x), push)
        speed += Vec3(*load(point.response)) * (push - old.x)

        # Friction stops the sliding, as far as Coulomb's cone allows.
        grip = old - speed * load(point.tangent_mass)
        cone = load(point.friction) * push / math.sqrt(grip.y * grip.y + grip.z * grip.z + TINY)
        change = (grip * min(cone, 1.0) - old) * active
        store(point.impulse, (push, old.y + change.y, old.z + change.z))
        impulse = normal * (push - old.x) + side * change.y + ahead * change.z
        a, b = _push(bundle, point, a, b, impulse)
        pressed += push

    if bundle.rolls and phase != BOUNCE:
        old = Vec3(*load(bundle.rolling_impulse))
        brake = old - (b.angular - a.angular) * load(bundle.rolling_mass)
        brake = clamp_length(brake, load(bundle.rolling_arm) * pressed)
        store(bundle.rolling_impulse, brake)
        a, b = _turn(bundle, a, b, brake - old, brake - old)
    set_velocities(rows, bundle.target_a, a)
    set_velocities(rows, bundle.target_b, b)
