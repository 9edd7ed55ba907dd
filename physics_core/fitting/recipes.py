"""What to fit, and the table of how."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import KilnError
from ..geometry.hull import finite_points
from ..geometry.sampling import diagonal
from ..geometry.topology import compact, loose_parts, merge_vertices, uncollapsed
from ..model import Child, Hull, Mesh
from ..model.limits import MAX_TRIANGLES
from ..model.values import (
    Checked,
    Vec3,
    between,
    checked,
    flag,
    integer,
    one_of,
    optional,
    positive,
    tuple_of,
    vector,
)
from . import hulls, primitives
from .deviation import Deviation, Source
from .limits import MAX_HULL_VERTICES, MAX_PIECES, SHAPES
from .parts import Progress, decompose
from .soup import welded_soup

DEFAULT_TOLERANCE = 0.01  # of the mesh's diagonal, for auto and parts; a mesh is not simplified


def _count(low: int, high: int) -> Callable[[Any], int]:
    return lambda value: int(between(low, high)(integer(value)))


def _kdop_planes(value: Any) -> int:
    return int(one_of([str(count) for count in hulls.KDOP_DIRECTIONS])(str(integer(value))))


@dataclass(frozen=True)
class Recipe(Checked):
    """Lengths are in the mesh's units. Each shape reads only the settings that bear on it."""

    shape: str = checked(one_of(SHAPES), "auto")
    _: KW_ONLY
    tolerance: float | None = checked(optional(positive), None)
    loose_parts: bool = checked(flag, False)  # fit each by itself
    max_parts: int | None = checked(optional(_count(1, MAX_PIECES)), None)
    max_vertices: int | None = checked(optional(_count(4, MAX_HULL_VERTICES)), 64)  # of a hull
    planes: int = checked(_kdop_planes, 18)
    best_axes: bool = checked(flag, False)  # of a k-DOP: the smallest box's, not the mesh's own
    directions: tuple[Vec3, ...] = checked(tuple_of(vector), ())  # in place of `planes`
    weld_distance: float = checked(between(0), 1e-4)
    drop_buried: bool = checked(flag, True)
    two_sided: bool = checked(flag, True)
    thickness: float = checked(between(0), 0.0)


@dataclass(frozen=True, eq=False)
class Fit:
    colliders: tuple[Child, ...]
    tolerance: float | None  # that was aimed for, if any
    labels: np.ndarray | None = None  # of a mesh collider's triangles


def fit(
    vertices: ArrayLike,
    triangles: ArrayLike,
    recipe: Recipe,
    labels: np.ndarray | None = None,
    progress: Progress = lambda share: None,
) -> Fit:
    """`labels` holds a number for each triangle, such as its material, for a mesh to keep."""
    points, faces = finite_points(vertices), np.asarray(triangles, int).reshape(-1, 3)
    if len(faces) > MAX_TRIANGLES:
        raise KilnError(f"it has {len(faces):,} triangles, and the limit is {MAX_TRIANGLES:,}")
    if len(faces) and not 0 <= faces.min() <= faces.max() < len(points):
        raise KilnError(f"a triangle names a vertex that is not among its {len(points):,}")
    if not (size := diagonal(points)):
        raise KilnError("all its vertices lie at one point; give it some size")
    if recipe.shape == "mesh":
        settings = recipe.weld_distance, recipe.tolerance or 0.0, labels, recipe.drop_buried
        points, faces, labels = welded_soup(points, faces, *settings, progress)
        mesh = Mesh(points, faces, two_sided=recipe.two_sided, thickness=recipe.thickness)
        return Fit((Child(mesh),), recipe.tolerance, labels)
    if recipe.shape in ("auto", "parts") and not recipe.tolerance:
        recipe = replace(recipe, tolerance=DEFAULT_TOLERANCE * size)
    meshes = _loose(points, faces) if recipe.loose_parts and len(faces) else [(points, faces)]
    colliders: list[Child] = []
    for i, mesh_part in enumerate(meshes):
        colliders += _FITTERS[recipe.shape](
            *mesh_part,
            recipe,
            lambda share, i=i: progress((i + share) / len(meshes)),  # type: ignore[misc]
        )
        progress((i + 1) / len(meshes))
    return Fit(tuple(colliders), recipe.tolerance)


def measure(
    vertices: ArrayLike, triangles: ArrayLike, colliders: tuple[Child, ...]
) -> tuple[float, float]:
    """How far the mesh's surface is left uncovered, and how far empty space is filled."""
    source = Source(finite_points(vertices), np.asarray(triangles, int).reshape(-1, 3))
    deviation = Deviation(source, colliders)
    return deviation.uncovered, deviation.filled


def _loose(points: np.ndarray, faces: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Split edges and seams do not part a mesh."""
    survivors, index = merge_vertices(points, 1e-6 * diagonal(points))
    points, faces = points[survivors], index[faces]
    faces = faces[uncollapsed(faces)]
    if not len(faces):
        raise KilnError("it has no face with any area; give it faces, or fit it as a whole")
    if len(groups := loose_parts(faces)) > MAX_PIECES:
        raise KilnError(
            f"it has {len(groups):,} loose parts, and the limit is {MAX_PIECES:,}; fit it as a "
            "whole, or use a mesh collider"
        )
    return [compact(points, faces[group]) for group in groups]


def _auto(points: np.ndarray, faces: np.ndarray, recipe: Recipe, progress: Progress) -> list[Child]:
    """In order of what a collision costs."""
    assert recipe.tolerance
    if not len(faces):
        return _FITTERS["hull"](points, faces, recipe, progress)
    source = Source(points, faces)

    def meets(child: Child) -> bool:
        return Deviation(source, [child]).fills_within(recipe.tolerance or 0.0)

    for primitive in primitives.sphere, primitives.capsule, primitives.box, primitives.cylinder:
        if meets(child := primitive(points)):
            return [child]
    parts = decompose(points, faces, recipe.tolerance, recipe.max_parts, progress)
    if len(parts) == 1 and isinstance(hull := parts[0].shape, Hull):
        for planes in hulls.KDOP_DIRECTIONS:
            corners = hulls.kdop(points, planes, best_axes=True)
            if len(corners) < len(hull.points) and meets(child := Child(Hull(corners))):
                return [child]
    return parts


Fitter = Callable[[np.ndarray, np.ndarray, Recipe, Progress], list[Child]]


def _one(make: Callable[[np.ndarray], Child]) -> Fitter:
    return lambda points, *_: [make(points)]


_FITTERS: dict[str, Fitter] = {
    "auto": _auto,
    "sphere": _one(primitives.sphere),
    "capsule": _one(primitives.capsule),
    "cylinder": _one(primitives.cylinder),
    "aabb": _one(primitives.aligned_box),
    "box": _one(primitives.box),
    "kdop": lambda p, _, r, __: [Child(Hull(hulls.kdop(p, r.planes, r.best_axes, r.directions)))],
    "hull": lambda p, _, r, __: [Child(Hull(hulls.limited_hull(p, r.max_vertices)))],
    "parts": lambda p, f, r, progress: decompose(p, f, r.tolerance or 0.0, r.max_parts, progress),
}
