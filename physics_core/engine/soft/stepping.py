"""Substeps: the elements' forces move the particles, and contacts and pins then correct them."""

import math

import numpy as np

from ..layout import Shapes
from ..native.algebra import ZERO, dot, put, quat, turned, vec
from ..native.jit import kernel
from .bumps import solve_bumps
from .cells import pull_bonds, pull_cells
from .elements import pull_hinges, pull_membranes, pull_ropes, pull_springs
from .layout import FADE_TIME, LOOK_AHEAD, Elements
from .proxies import hold, move_proxy
from .touches import solve_touches

SPURT = 0.5  # m/s by which a particle may outrun the fastest one's present speed


@kernel
def integrate(
    particles: np.ndarray, segments: np.ndarray, substep: float, progress: float
) -> tuple[float, bool]:
    """Returns the greatest speed, and whether a particle is far from where it was expected."""
    fastest, strayed = 0.0, False
    for particle in particles:
        gain = vec(particle.force) * particle.inverse_mass + vec(particle.pull)
        velocity = vec(particle.velocity) * (1.0 - min(particle.damping * substep, 1.0))
        off = vec(particle.position) - vec(particle.start) - vec(particle.travel) * progress
        fastest = max(fastest, dot(velocity, velocity))
        velocity += gain * substep
        position = vec(particle.position) + velocity * substep
        put(particle.force, ZERO)
        put(particle.velocity, velocity)
        put(particle.position, position)
        put(particle.ahead, position + velocity * (LOOK_AHEAD * substep))
        strayed |= dot(off, off) > (particle.leeway + 0.5 * particle.radius) ** 2
    for segment in segments:
        spin = vec(segment.spin) * (1.0 - min(segment.drag * substep, 1.0))
        spin += vec(segment.torque) * (segment.inverse_inertia * substep)
        rotation = turned(quat(segment.rotation), spin * substep)
        put(segment.torque, ZERO)
        put(segment.spin, spin)
        put(segment.rotation, rotation)
        put(segment.ahead, turned(rotation, spin * (LOOK_AHEAD * substep)))
    return math.sqrt(fastest), strayed


@kernel
def run(
    particles: np.ndarray,
    segments: np.ndarray,
    elements: Elements,
    pins: np.ndarray,
    clamps: np.ndarray,
    proxies: np.ndarray,
    touches: np.ndarray,
    bumps: np.ndarray,
    shapes: Shapes,
    scratches: np.ndarray,
    active: np.ndarray,
    start: float,
    beat: float,
    substeps: int,
    fewest: int,
    most: int,
) -> int:
    """One step, from `start` into the tick. Returns how many beats its contacts held for.

    Contacts and the bending of cloth are solved once a beat, which is that many substeps.
    """
    substep = beat / substeps
    count, fade, done = 0, min(substep / FADE_TIME, 1.0), 0
    for pin in pins:
        proxies[pin.proxy].active = True
    for row in range(len(proxies)):
        if proxies[row].active:
            active[count], count = row, count + 1
    speed, strayed = 0.0, False
    while done < most and not (strayed and done >= fewest):
        pull_hinges(elements.hinges, particles, float(substeps))
        for k in range(substeps):
            pull_springs(elements.springs, particles, fade)
            pull_ropes(elements.links, elements.elbows, particles, segments, fade)
            pull_membranes(elements.membranes, particles, fade)
            pull_cells(elements.cells, particles, fade)
            pull_bonds(elements.bonds, particles)
            speed, strayed = integrate(particles, segments, substep, (done + k / substeps) / most)
            for j in range(count):
                move_proxy(proxies[active[j]], substep, substep)
            time = start + done * beat + (k + 1) * substep
            hold(pins, clamps, particles, segments, proxies, time, substep)
        done += 1
        time, stride = start + done * beat, (speed + SPURT) * beat
        solve_touches(touches, particles, done, beat, 1.5 * stride)
        solve_bumps(bumps, particles, proxies, shapes, scratches, time, done, beat, stride)
    for proxy in proxies:
        if not proxy.active:
            move_proxy(proxy, done * beat, substep)
        proxy.active = False
    return done
