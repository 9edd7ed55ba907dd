"""The surfaces on which water presses."""

import math
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ...errors import KilnError
from ...geometry.hull import convex_hull
from ...geometry.solids import Surface, from_manifold, to_manifold, volume
from ...geometry.topology import area_vectors
from ...model import Body, Model, Shape, Water
from ...model.mass import mass_properties, solid_surface
from ...model.shapes import deforms
from ...model.values import samples

TRIANGLES = 2000  # about the most that one shape is given
SWING_PER_TICK = 0.4  # radians of a body's bobbing, which leaves its period 0.7% short
SHORTEST_TICKS = {"draft": 1 / 29, "normal": 1 / 200, "exact": 1 / 500}


class Hull(NamedTuple):
    vertices: np.ndarray
    triangles: np.ndarray
    volume: float
    edge: float  # about the longest


_solids: WeakKeyDictionary[Shape, dict[bool, Surface]] = WeakKeyDictionary()


def solid_of(body: Body) -> Surface | None:
    """What it keeps the water out of. None if it takes no part."""
    if set(samples(body.type)) == {"fixed"} or deforms(body.shape):
        return None
    known = _solids.setdefault(body.shape, {})
    if body.watertight not in known:
        try:
            solid = solid_surface(body.shape)
        except KilnError:  # an animated sheet
            return None
        if body.watertight:
            hull = convex_hull(solid[0])
            solid = hull.vertices, hull.triangles
        known[body.watertight] = solid
    return known[body.watertight]


def hull_of(surface: Surface, cell: float) -> Hull:
    """In triangles that are fine enough to feel a wave or a spin. The volume stays the same."""
    size, extent = volume(*surface), float(np.ptp(surface[0], axis=0).max())
    if (solid := to_manifold(*surface)).is_empty():
        return Hull(*surface, size, 0.0)
    area, error = solid.surface_area(), 1e-3
    while solid.num_tri() > TRIANGLES and error < 0.1:
        solid, error = solid.simplify(error * size / area), 2 * error
    edge = max(min(1.5 * cell, extent / 4), 2 * math.sqrt(area / TRIANGLES))
    vertices, triangles = from_manifold(solid.refine_to_length(edge))
    middle = vertices.mean(axis=0)
    vertices = middle + (vertices - middle) * np.cbrt(size / volume(vertices, triangles))
    return Hull(vertices, triangles, size, edge)


def longest_tick(model: Model) -> float:
    """That follows the quickest bobbing. What is quicker still is damped instead."""
    waters = (force for force in model.forces if isinstance(force, Water))
    weight = max(max(samples(water.density)) for water in waters)
    weight *= np.linalg.norm(samples(model.gravity), axis=1).max()
    shadows: dict[int, float] = {}
    quickest = 1e-300
    for body in model.bodies:
        if body.ever_dynamic and (solid := solid_of(body)):
            if id(solid) not in shadows:
                areas = area_vectors(solid[0][solid[1]])
                flattest = np.linalg.eigh(areas.T @ areas)[1][:, -1]
                shadows[id(solid)] = float(abs(areas @ flattest).sum()) / 2
            quickest = max(quickest, weight * shadows[id(solid)] / mass_properties(body).mass)
    return max(SWING_PER_TICK / math.sqrt(quickest), SHORTEST_TICKS[model.quality])
