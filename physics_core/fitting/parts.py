"""Convex decomposition: cut until each piece fits, then join and shift pieces into fewer."""

from collections.abc import Callable

import numpy as np

from ..errors import KilnError
from ..geometry.distance import Field
from ..geometry.hull import convex_hull, principal_axes
from ..geometry.sampling import diagonal
from ..geometry.solids import volume
from ..geometry.topology import area_vectors, compact, loose_parts, rewound, weld
from ..model import Child, Hull
from ..model.surfaces import SIDES, placed, surface
from . import merging, primitives
from .clearance import Clearance
from .convex import Convex
from .limits import MAX_PIECES, PRECISION
from .pieces import Piece
from .simplify import simplified
from .splitting import Style, split

_MOST_SHELLS = 200  # more loose parts than these are cut as one

# Shares of the tolerance that may be left uncovered. They add up to less than one.
_SIMPLIFYING, _THINNING, _DROPPING = 0.25, 0.3, 0.4
_DENSE = 5000  # triangles: a mesh of more is simplified first

# Styles are tried in turn while effort, counted in hulls, is left.
_STYLES = [
    Style(0.5, 0.7, 0.05, 0.5),
    Style(1.0, 1.0, 0.2, 0.0, seed=1),
    Style(0.3, 0.3, 0.02, 0.3, miters=False, seed=2),
    Style(0.5, 0.7, 0.05, 0.5, seed=3),
]
_EFFORT = 3000
_PRIMITIVE_EXCESS = 1.05  # the most volume that a primitive may have, over the hull's

Progress = Callable[[float], None]


def decompose(
    vertices: np.ndarray,
    triangles: np.ndarray,
    tolerance: float,
    max_parts: int | None = None,
    progress: Progress = lambda share: None,
) -> list[Child]:
    """With `max_parts`, the tolerance gives way as far as it must."""
    center, size = (vertices.min(axis=0) + vertices.max(axis=0)) / 2, diagonal(vertices)
    vertices, triangles, _ = weld((vertices - center) / size, triangles, 1e-6)
    if not len(triangles):
        raise KilnError("it has no face with any area; give it faces, or use a hull")
    field = Field(vertices, rewound(vertices, triangles))
    tolerance = max(tolerance, PRECISION * size)
    if max_parts:
        pieces, clearance = _within_budget(field, tolerance / size, max_parts, progress)
    else:
        clearance = Clearance(field, tolerance / size)
        if not (pieces := _pieces(clearance, MAX_PIECES, _STYLES, progress)):
            raise KilnError(
                f"it takes over {MAX_PIECES:,} pieces to come within {tolerance:.3g} m; raise the "
                "tolerance, set a budget of parts, or use a mesh collider"
            )
    pieces.sort(key=lambda piece: -piece.hull.volume)
    thinning = _THINNING * min(clearance.tolerance, tolerance / size)
    return [_collider(piece.hull, clearance, thinning, center, size) for piece in pieces]


def _within_budget(
    field: Field, tolerance: float, most: int, progress: Progress
) -> tuple[list[Piece], Clearance]:
    """Searches from coarse to fine, since a coarse try costs little."""
    met, missed = 1.0, 0.0
    best = [Piece(field.vertices, field.triangles)], Clearance(field, tolerance)
    step = 0
    while met > tolerance and met > 1.15 * missed:
        progress(step / (step + 4))
        step += 1
        clearance = Clearance(field, np.sqrt(met * missed) if missed else max(met / 3, tolerance))
        limit = min(4 * most + _MOST_SHELLS * (len(loose_parts(field.triangles)) > 1), MAX_PIECES)
        pieces = _pieces(clearance, limit, _STYLES[:2], lambda share: None)
        if 0 < len(pieces) <= most:
            met = clearance.tolerance
            best = (pieces, clearance) if len(pieces) > 1 else (pieces, best[1])
        else:
            missed = clearance.tolerance
    return best


def _pieces(
    clearance: Clearance, most: int, styles: list[Style], progress: Progress
) -> list[Piece]:
    """The fewest that any style reaches; none if cutting goes past `most`."""
    shells = _shells(clearance)
    whole = Convex(np.vstack([shell.hull.points for shell in shells]))
    if clearance.allows(whole):
        return [Piece(whole.points, whole.triangles)]
    best: list[Piece] = []
    counts = []
    area, shown = sum(map(_area, shells)), 0.0
    for style in styles:
        pieces, done = [], 0.0
        for piece in (piece for shell in shells for piece in split(shell, clearance, style)):
            pieces.append(piece)
            if len(pieces) > most:
                return best
            done += _area(piece)
            progress(shown := max(shown, 0.7 * done / max(area, 1e-300)))
        pieces = merging.merged(pieces, clearance)
        progress(shown := max(shown, 0.8))
        pieces = merging.shifted(pieces, clearance, _EFFORT + 30 * len(pieces))
        pieces = merging.needed(pieces, _DROPPING * clearance.tolerance)
        counts.append(len(pieces))
        best = min(best or pieces, pieces, key=lambda p: (len(p), _volume(p)))
        # Each style that ends at the same count makes it less likely that another does better.
        if clearance.effort * counts.count(len(best)) ** 2 > _EFFORT:
            break
    return best


def _area(piece: Piece) -> float:
    return float(np.linalg.norm(area_vectors(piece.vertices[piece.triangles]), axis=1).sum())


def _volume(pieces: list[Piece]) -> float:
    return round(float(np.log(sum(piece.hull.volume for piece in pieces))), 3)


def _shells(clearance: Clearance) -> list[Piece]:
    """The loose parts, facing outward. The lining of a sealed hollow stays with what it lines."""
    vertices, triangles = clearance.field.vertices, clearance.field.triangles
    if len(triangles) > _DENSE:
        alike = np.zeros(len(triangles), int)
        triangles = simplified(vertices, triangles, alike, _SIMPLIFYING * clearance.tolerance)[0]
    groups = loose_parts(triangles)
    if len(groups) > _MOST_SHELLS:
        groups = [np.arange(len(triangles))]
    meshes = [compact(vertices, triangles[group]) for group in groups]
    sized = sorted(
        ((volume(v - v.mean(axis=0), t), v, t) for v, t in meshes), key=lambda s: -abs(s[0])
    )
    shells: list[tuple[float, Piece]] = []
    for size, points, faces in sized:
        for i, (outer_size, outer) in enumerate(shells):
            if size * outer_size < 0 and outer.hull.heights(points[:200]).max() < 0:
                lining = Piece(points, faces if outer_size > 0 else faces[:, ::-1])
                shells[i] = outer_size, outer.plus(lining)
                break
        else:
            shells.append((size, Piece(points, faces if size >= 0 else faces[:, ::-1])))
    return [shell for _, shell in shells]


def _collider(
    hull: Convex, clearance: Clearance, thinning: float, center: np.ndarray, size: float
) -> Child:
    """A primitive if one fits as well, or else a hull of few vertices; in the mesh's own units."""
    hull = _not_flat(hull.points, clearance.tolerance / 50)
    points = hull.points
    if len(points) >= 8:
        for fit in primitives.box, primitives.sphere, primitives.cylinder, primitives.capsule:
            if fit is not primitives.box and len(points) < 20:
                break
            child = fit(points, polish=False)
            vertices, triangles = surface(child.shape)
            if volume(vertices, triangles) > _PRIMITIVE_EXCESS * hull.volume:
                continue
            true_reach = 1 if fit is primitives.box else 1 / np.cos(np.pi / SIDES) ** 2
            if clearance.allows(Convex(placed(vertices * true_reach, child.pose))):
                return fit(points * size + center, polish=False)
    thinnest = np.ptp(points @ principal_axes(points)[0])
    few = hull.thinned(min(thinning, thinnest / 8))
    return Child(Hull(convex_hull(few).vertices * size + center))


def _not_flat(points: np.ndarray, least: float) -> Convex:
    """A sheet's piece is given some thickness, and a wire's some width too."""
    least = max(min(least, 2e-4), 3e-5 * diagonal(points))
    for axis in principal_axes(points):
        if np.ptp(points @ axis) < least:
            points = points - np.outer((points - points.mean(axis=0)) @ axis, axis)
            points = np.vstack([points - axis * least / 2, points + axis * least / 2])
    return Convex(points)
