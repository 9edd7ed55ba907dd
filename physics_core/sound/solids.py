"""The plain solid that a body rings like."""

import math
from typing import NamedTuple

import numpy as np

from ..errors import KilnError
from ..model import Body, Capsule, Cylinder, Plane, Shape, Sphere
from ..model.mass import mass_properties
from ..model.surfaces import surface
from .modes import THINNEST

SLAB = np.array([3.0, 2.3, 0.15])  # meters: as much of a floor or a building as answers a blow
SCENERY = 10_000  # triangles: with more, what cannot move is not worth weighing
HOLLOW = 0.5  # of its solid: a shape that fills less rings like one of its walls

# For each form: half a side over the mass's standard deviation along it, and its share of a box.
_FORMS = {
    "box": (np.sqrt([3, 3, 3]), 1.0),
    "cylinder": (np.sqrt([4, 4, 3]), math.pi / 4),
    "ellipsoid": (np.sqrt([5, 5, 5]), math.pi / 6),
}
_PRIMITIVES = {Sphere: "ellipsoid", Cylinder: "cylinder", Capsule: "cylinder"}


class Solid(NamedTuple):
    form: str
    halves: np.ndarray
    center: np.ndarray  # this and the next are in the body's axes
    axes: np.ndarray  # as columns
    volume: float
    whole: bool = True  # if not, it stands for any part of the shape
    rolls: bool = False


def solid_of(shape: Shape, dynamic: bool) -> Solid:
    """Of the same proportions as the shape's inertia has."""
    if isinstance(shape, Plane):
        return _plate(SLAB)
    if not dynamic:  # it may be a whole level, open and of a million triangles
        vertices, triangles = surface(shape)
        ordered = np.sort(np.ptp(vertices, axis=0))[::-1]
        is_scenery = ordered[0] > SLAB[0] or len(triangles) > SCENERY
        if is_scenery or ordered[2] < THINNEST * ordered[0]:
            flat = ordered[2] < 1e-6 * ordered[0]
            return _plate(np.minimum(ordered + (0, 0, flat * ordered[0] / 20), SLAB))
    try:
        filled = mass_properties(Body("", shape))
    except KilnError:
        return _plate(np.sort(np.ptp(surface(shape)[0], axis=0))[::-1])
    spread = (np.trace(filled.inertia) / 2 * np.eye(3) - filled.inertia) / filled.mass
    variances, axes = np.linalg.eigh(spread)
    if form := _PRIMITIVES.get(type(shape)):
        variances, axes = spread.diagonal(), np.eye(3)
    deviations = np.sqrt(variances.clip(0))
    volume = filled.mass / Body("", shape).material.density
    halves = {name: _thick_enough(deviations * reach) for name, (reach, _) in _FORMS.items()}
    fills = {name: volume / (8 * halves[name].prod() * _FORMS[name][1]) for name in _FORMS}
    if not form:
        # No shape has more volume for its inertia than an ellipsoid. A box has 89% of that.
        form = "ellipsoid" if fills["ellipsoid"] > 0.97 else "box"
    if fills[form] < HOLLOW and deviations.min() > THINNEST * deviations.max():
        _, wide, long = 2 * halves[form]
        thin = 2 * halves[form][0]
        wall = volume / (2 * (long * wide + long * thin + wide * thin))
        return _plate(np.array([long, wide, wall]))._replace(
            volume=volume, rolls=_is_round(halves[form])
        )
    rolls = form != "box" or (fills["cylinder"] > 0.99 and _is_round(halves[form]))
    return Solid(form, halves[form], filled.center, axes, volume, True, rolls)


def _is_round(halves: np.ndarray) -> bool:
    """Whether two of its sides are alike, as a wheel's or a barrel's are."""
    return bool((np.diff(np.sort(halves)) < 0.05 * np.sort(halves)[1]).any())


def _plate(sides: np.ndarray) -> Solid:
    halves = _thick_enough(sides / 2)
    return Solid("box", halves, np.zeros(3), np.eye(3), 8 * halves.prod(), whole=False)


def _thick_enough(halves: np.ndarray) -> np.ndarray:
    return halves.clip(max(THINNEST * halves.max(), 1e-9))
