"""The paths that particles are expected to take in a step, the tree over their faces, and air."""

import math

import numpy as np

from ..native.algebra import (
    TINY,
    ZERO,
    Record,
    Vec3,
    cross,
    dot,
    each_max,
    each_min,
    length,
    put,
    unit,
    vec,
)
from ..native.jit import inline, kernel

LEEWAY = 0.08  # of a particle's span
SWERVE = 0.35  # of its travel
SKIN_FRICTION = 0.02  # the drag along a surface, over that against it


@inline
def swept(particle: Record) -> tuple[Vec3, Vec3]:
    start, end = vec(particle.start), vec(particle.start) + vec(particle.travel)
    reach = particle.leeway + particle.radius
    margin = Vec3(reach, reach, reach)
    return each_min(start, end) - margin, each_max(start, end) + margin


@kernel
def pace(particles: np.ndarray) -> float:
    """The most spans that any particle moves in a second, or infinity if one is not a number."""
    most = 0.0
    for particle in particles:
        own = length(vec(particle.velocity)) / particle.span
        most = np.inf if math.isnan(own) else max(most, own)
    return most


@kernel
def plan(
    particles: np.ndarray, faces: np.ndarray, branches: np.ndarray, fans: np.ndarray, step: float
) -> None:
    """`fans` get the bounds of the normals round each particle, now and at the end of the step.

    A face's own normal would not do: it answers for corners and edges that its neighbors share.
    """
    for i in range(len(particles)):
        particle = particles[i]
        put(fans[i], (2.0, 2.0, 2.0, -2.0, -2.0, -2.0))
        travel = vec(particle.velocity) * step
        put(particle.start, vec(particle.position))
        put(particle.travel, travel)
        particle.leeway = LEEWAY * particle.span + SWERVE * length(travel)
    for face in faces:
        a, b, c = particles[face.corners[0]], particles[face.corners[1]], particles[face.corners[2]]
        edge, other = vec(b.start) - vec(a.start), vec(c.start) - vec(a.start)
        normal = unit(cross(edge, other) if face.size == 3 else edge)
        edge, other = edge + vec(b.travel) - vec(a.travel), other + vec(c.travel) - vec(a.travel)
        later = unit(cross(edge, other) if face.size == 3 else edge)
        for k in range(3):
            fan = fans[face.corners[k]]
            put(fan, each_min(vec(fan), each_min(normal, later)))
            put(fan[3:], each_max(vec(fan[3:]), each_max(normal, later)))
    for at in range(len(branches) - 1, -1, -1):
        branch = branches[at]
        if branch.item < 0:
            left = branches[at + 1]
            right = branches[left.end]
            put(branch.lower, each_min(vec(left.lower), vec(right.lower)))
            put(branch.upper, each_max(vec(left.upper), vec(right.upper)))
            put(branch.normal_lower, each_min(vec(left.normal_lower), vec(right.normal_lower)))
            put(branch.normal_upper, each_max(vec(left.normal_upper), vec(right.normal_upper)))
            continue
        face = faces[branch.item]
        a, b, c = particles[face.corners[0]], particles[face.corners[1]], particles[face.corners[2]]
        (low_a, high_a), (low_b, high_b), (low_c, high_c) = swept(a), swept(b), swept(c)
        put(branch.lower, each_min(low_a, each_min(low_b, low_c)))
        put(branch.upper, each_max(high_a, each_max(high_b, high_c)))
        i, j, k = face.corners[0], face.corners[1], face.corners[2]
        put(branch.normal_lower, each_min(vec(fans[i]), each_min(vec(fans[j]), vec(fans[k]))))
        highs = vec(fans[i, 3:]), vec(fans[j, 3:]), vec(fans[k, 3:])
        put(branch.normal_upper, each_max(highs[0], each_max(highs[1], highs[2])))


@kernel
def blow(
    particles: np.ndarray, faces: np.ndarray, pulls: np.ndarray, airs: np.ndarray, step: float
) -> None:
    """Sets each particle's pull for a step. `airs` hold the air's velocity and its density."""
    for i in range(len(particles)):
        put(particles[i].pull, vec(pulls[i]))
    for face in faces:
        if face.exposure == 0.0:
            continue
        flow = ZERO
        for k in range(face.size):
            flow += vec(airs[face.corners[k]]) - vec(particles[face.corners[k]].velocity)
        flow *= 1.0 / face.size
        a, b = particles[face.corners[0]], particles[face.corners[1]]
        edge = vec(b.position) - vec(a.position)
        if face.size == 3:
            normal = cross(edge, vec(particles[face.corners[2]].position) - vec(a.position))
            area = 0.5 * length(normal)
            across = normal * (dot(flow, normal) / (dot(normal, normal) + TINY))
        else:
            area = 2.0 * a.radius * length(edge)
            across = flow - edge * (dot(flow, edge) / (dot(edge, edge) + TINY))
        slope = 0.5 * airs[face.corners[0], 3] * face.exposure * area * math.sqrt(dot(flow, flow))
        slope = min(slope, 0.5 * face.mass / step) / face.size  # so that it never overshoots
        force = (across + (flow - across) * SKIN_FRICTION) * slope
        for k in range(face.size):
            particle = particles[face.corners[k]]
            put(particle.pull, vec(particle.pull) + force * particle.inverse_mass)
