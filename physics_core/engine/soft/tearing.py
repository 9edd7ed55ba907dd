"""Cloth tears at a corner of an overloaded triangle, which is split in two across the pull."""

import numpy as np

from .layout import Elements
from .packing import Thing, in_lanes, out_of_lanes

MAX_SPLITS = 16  # in a tick; the load then moves, and may spare the rest


def tear(
    thing: Thing,
    strength: float,
    particles: np.ndarray,
    faces: np.ndarray,
    elements: Elements,
    parents: list[int],
) -> bool:
    """Says whether it tore. `parents` lists the particle that each spare in use was split from."""
    membranes, triangles = elements.membranes[thing.bundles["membranes"]], faces["corners"]
    x, y, xy = membranes["elastic"].swapaxes(0, 1)
    g0, g1, g2 = membranes["rest"].swapaxes(0, 1)
    stresses = ((x + y) / 2 + np.hypot((x - y) / 2, xy)) * membranes["stiffness"] * 2 * g0 * g2
    stresses = stresses.ravel()[: len(faces)]
    over = np.flatnonzero(stresses > strength)
    first_spare, spared = thing.particles.stop - thing.piece.spares, set[int]()
    count = len(parents)
    for worst in over[np.argsort(-stresses[over], kind="stable")].tolist():
        if len(parents) == min(thing.piece.spares, count + MAX_SPLITS):
            break
        if not spared.isdisjoint(triangles[worst].tolist()):
            continue
        lane = np.divmod(worst, x.shape[1])
        origin, first, second = particles["position"][triangles[worst]]
        angle = np.arctan2(2 * xy[lane], x[lane] - y[lane]) / 2
        pull = (first - origin) * (g0[lane] * np.cos(angle) + g1[lane] * np.sin(angle))
        pull += (second - origin) * g2[lane] * np.sin(angle)
        for corner in triangles[worst].tolist():
            fan = np.flatnonzero((triangles == corner).any(axis=1))
            middles = particles["position"][triangles[fan]].mean(axis=1)
            far = (middles - particles["position"][corner]) @ pull > 0
            if far.any() and not far.all():
                spared.update(triangles[fan].ravel().tolist())
                _split(particles, corner, new := first_spare + len(parents), far.mean())
                triangles[fan[far]] = np.where(
                    triangles[fan[far]] == corner, new, triangles[fan[far]]
                )
                parents.append(corner)
                break
    if len(parents) > count:
        membranes["corners"] = in_lanes(triangles)
        if "hinges" in thing.bundles:
            _rehinge(elements.hinges[thing.bundles["hinges"]], triangles.ravel()[thing.piece.slots])
    return len(parents) > count


def _split(particles: np.ndarray, old: int, new: int, share: float) -> None:
    particles[new] = particles[old]
    particles["inverse_mass"][[old, new]] /= 1 - share, share
    particles["give"][old] /= 1 - share
    particles["give"][new] = particles["inverse_mass"][new]


def _rehinge(hinges: np.ndarray, corners: np.ndarray) -> None:
    whole = (corners[:, :2] == corners[:, 4:]).all(axis=1)
    hinges["corners"] = in_lanes(corners[:, :4])
    hinges["weights"] = in_lanes(out_of_lanes(hinges["weights"], len(whole)) * whole[:, None])
