"""The forces of springs, ropes and cloth, eight elements at a time.

Each is a pure function of its corners and its own record, and adds to the corners' forces. So
their order does not matter, and none needs a color.
"""

import math

import numpy as np

from ..native.algebra import (
    TINY,
    Quat,
    Real,
    Record,
    Vec3,
    compose,
    conjugate,
    cross,
    dot,
    length,
    rotate,
)
from ..native.jit import inline, kernel
from ..native.lanes import anywhere, gather, load, scatter_add, select, store

BUNCHED = 0.15  # past this compression cloth is stiff again, so that no triangle collapses


@inline
def corner(particles: np.ndarray, indices: np.ndarray) -> Vec3:
    row = gather(particles, "ahead", indices)
    return Vec3(row[0], row[1], row[2])


@inline
def push(particles: np.ndarray, indices: np.ndarray, force: Vec3) -> None:
    scatter_add(particles, "force", indices, force)


@inline
def _turn_of(segments: np.ndarray, indices: np.ndarray) -> Quat:
    row = gather(segments, "ahead", indices)
    return Quat(row[0], row[1], row[2], row[3])


@inline
def elastic_part(bundle: Record, k: np.int64, strain: Real, fade: float) -> Real:
    """A standard linear solid, whose `fade` is the substep over the time that fading takes."""
    faded = load(bundle.faded[k])
    store(bundle.faded[k], faded + (strain * load(bundle.fading) - faded) * fade)
    store(bundle.elastic[k], strain - faded)
    return strain - faded


@inline
def elastic_parts(bundle: Record, k: np.int64, strain: Vec3, fade: float) -> Vec3:
    return Vec3(
        elastic_part(bundle, k + 0, strain.x, fade),
        elastic_part(bundle, k + 1, strain.y, fade),
        elastic_part(bundle, k + 2, strain.z, fade),
    )


@kernel
def pull_springs(springs: np.ndarray, particles: np.ndarray, fade: float) -> None:
    for spring in springs:
        edge = corner(particles, spring.corners[1]) - corner(particles, spring.corners[0])
        size = length(edge) + TINY
        strain = elastic_part(spring, np.int64(0), size / load(spring.rest) - 1.0, fade)
        force = edge * (strain * load(spring.stiffness) / size)
        push(particles, spring.corners[0], force)
        push(particles, spring.corners[1], -force)


@kernel
def pull_ropes(
    links: np.ndarray, elbows: np.ndarray, particles: np.ndarray, segments: np.ndarray, fade: float
) -> None:
    """Cosserat rods."""
    for link in links:
        edge = corner(particles, link.corners[1]) - corner(particles, link.corners[0])
        turn = _turn_of(segments, link.segment)
        own = rotate(conjugate(turn), edge) * (1.0 / load(link.rest))
        strain = elastic_parts(link, np.int64(0), Vec3(own.x, own.y, own.z - 1.0), fade)
        force = rotate(turn, strain * load(link.stiffness))
        push(particles, link.corners[0], force)
        push(particles, link.corners[1], -force)
        scatter_add(segments, "torque", link.segment, cross(edge, force))
    for elbow in elbows:
        first = compose(_turn_of(segments, elbow.corners[0]), Quat(*load(elbow.rest)))
        change = compose(conjugate(first), _turn_of(segments, elbow.corners[1]))
        sign = select(change.w < 0.0, change.w * 0.0 - 2.0, change.w * 0.0 + 2.0)
        angles = elastic_parts(elbow, np.int64(0), Vec3(change.x, change.y, change.z) * sign, fade)
        bend, twist = load(elbow.shares)
        moment = Vec3(angles.x * bend, angles.y * bend, angles.z * twist) * load(elbow.stiffness)
        torque = rotate(first, moment)
        scatter_add(segments, "torque", elbow.corners[0], torque)
        scatter_add(segments, "torque", elbow.corners[1], -torque)


@inline
def _stress(strain: Real, pull: Real, shove: Real) -> Real:
    return strain * shove + (max(strain, 0.0) + min(strain + BUNCHED, 0.0)) * (pull - shove)


@kernel
def pull_membranes(membranes: np.ndarray, particles: np.ndarray, fade: float) -> None:
    """Stress follows each principal stretch, and far more weakly where that is a compression."""
    for membrane in membranes:
        origin = corner(particles, membrane.corners[0])
        first = corner(particles, membrane.corners[1]) - origin
        second = corner(particles, membrane.corners[2]) - origin
        g0, g1, g2 = load(membrane.rest)
        u, v = first * g0, first * g1 + second * g2

        # The stretch is the root of FᵀF, which for two rows has a closed form.
        uu, vv, uv = dot(u, u), dot(v, v), dot(u, v)
        area = math.sqrt(max(uu * vv - uv * uv, 0.0))
        scale = 1.0 / math.sqrt(uu + vv + 2.0 * area + 1e-12)
        su, sv, suv = (uu + area) * scale, (vv + area) * scale, uv * scale
        strain = elastic_parts(membrane, np.int64(0), Vec3(su - 1.0, sv - 1.0, suv), fade)

        mean, half = (strain.x + strain.y) * 0.5, (strain.x - strain.y) * 0.5
        spread = math.sqrt(half * half + strain.z * strain.z + 1e-30)
        pull, shove = load(membrane.stiffness), load(membrane.compression)
        most, least = _stress(mean + spread, pull, shove), _stress(mean - spread, pull, shove)
        shrink = 0.5 / (max(area, 0.2) * spread)
        even, uneven = (most + least) * spread * shrink, (most - least) * shrink
        xx, yy, xy = even + uneven * half, even - uneven * half, uneven * strain.z

        # The stretch's inverse times that, made symmetric so that it has no torque.
        tuu, tvv = sv * xx - suv * xy, su * yy - suv * xy
        tuv = ((su + sv) * xy - suv * (xx + yy)) * 0.5
        along_u, along_v = u * tuu + v * tuv, u * tuv + v * tvv
        on_first, on_second = along_u * g0 + along_v * g1, along_v * g2
        push(particles, membrane.corners[0], on_first + on_second)
        push(particles, membrane.corners[1], -on_first)
        push(particles, membrane.corners[2], -on_second)


@kernel
def pull_hinges(hinges: np.ndarray, particles: np.ndarray, scale: float) -> None:
    """The weighted sum of the corners is as long as the angle, and zero when they are flat."""
    for hinge in hinges:
        origin = corner(particles, hinge.corners[0])
        edge = corner(particles, hinge.corners[1]) - origin
        left = corner(particles, hinge.corners[2]) - origin
        right = corner(particles, hinge.corners[3]) - origin
        w0, w1, w2, w3 = load(hinge.weights)
        bend = edge * w1 + left * w2 + right * w3
        of_left, of_right = load(hinge.rest)
        if anywhere(of_left * of_left > 0.0):
            bend -= cross(edge, left * of_left - right * of_right)
        force = bend * (load(hinge.stiffness) * -scale)
        push(particles, hinge.corners[0], force * w0)
        push(particles, hinge.corners[1], force * w1)
        push(particles, hinge.corners[2], force * w2)
        push(particles, hinge.corners[3], force * w3)
