"""Cuts a mesh with planes until the hull of every piece keeps to the tolerance."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..geometry.hull import principal_axes
from ..geometry.sampling import diagonal, unit
from ..geometry.topology import area_vectors
from ..geometry.winding import Winding
from .clearance import Clearance, creases
from .convex import Convex
from .pieces import Piece

_SKETCH_VERTICES = 500
_SCORED_PROBES = 300
_LUMP, _FAULTY_LUMP = 0.005, 0.02  # what each costs, as a share of the piece's volume


@dataclass(frozen=True)
class Style:
    """What a cut is judged by, besides the volume of the hulls that it leaves.

    No one weighting is best for all meshes, so several are tried.
    """

    clashes: float  # parting points that cannot share a hull
    creases: float  # running along concave edges
    evenness: float  # leaving lumps of like size
    peeling: float  # finishing much of the surface at once
    miters: bool = True  # whether a cut may halve a concave edge, or only extend its faces
    seed: int = 0


def split(piece: Piece, clearance: Clearance, style: Style) -> Iterator[Piece]:
    """Yields pieces as they are finished."""
    rng = np.random.default_rng(style.seed)
    solid, todo = None, [(piece, 0)]
    while todo:
        part, depth = todo.pop()
        if diagonal(part.hull.points) < clearance.reach or clearance.allows(part.hull):
            yield part
            continue
        if len(part.inner) and clearance.allows(
            (bare := Piece(part.vertices, part.triangles)).hull
        ):
            yield bare  # an inner corner belonged to another lump
            continue
        solid = solid or Winding(piece.vertices, piece.triangles)
        planes = _ranked_planes(part, clearance, solid, style, rng) if depth < 40 else []
        for plane in *planes, _halving_plane(part):
            if halves := part.cut(plane, snap(clearance), solid):
                todo += [(lump, depth + 1) for half in halves for lump in half.islands(solid)]
                break
        else:  # its surface is a speck, and the inner corners alone are at fault
            yield Piece(part.vertices, part.triangles)


def snap(clearance: Clearance) -> float:
    return min(1e-4, clearance.tolerance / 50)


def _ranked_planes(
    piece: Piece, clearance: Clearance, solid: Winding, style: Style, rng: np.random.Generator
) -> list[np.ndarray]:
    probes = clearance.held(piece.hull)
    probes = probes[:: 1 + len(probes) // _SCORED_PROBES]
    sketch = piece.sketch(_SKETCH_VERTICES)
    slack = 1e-9 if sketch is piece else diagonal(piece.hull.points) / 100
    spots, clashes = _clashes(piece, clearance, rng)
    ends, normals = creases(piece.vertices, piece.triangles)
    bends = np.linalg.norm(np.diff(ends, axis=1), axis=2) * np.linalg.norm(
        np.diff(normals, axis=1), axis=2
    )
    bends = bends.ravel() / max(bends.sum(), 1e-300)

    def bulk(hull: Convex) -> float:
        return hull.volume + clearance.tolerance * hull.area  # thin slices are no gain

    def cost(hull: Convex) -> tuple[float, bool]:
        clearance.effort += 1
        faulty = bool((hull.heights(probes) < 1e-9).any())
        own = hull.heights(spots) < slack
        return (
            bulk(hull) / bulk(sketch.hull)
            + style.clashes * (own @ clashes @ own)
            + style.evenness * (bulk(hull) / bulk(sketch.hull)) ** 2
            + faulty * (_FAULTY_LUMP + style.peeling * own.mean())
            + _LUMP
        ), faulty

    scored = []
    for plane in _candidates(piece, probes, (ends, normals, bends), snap(clearance), style, rng):
        if halves := sketch.cut(plane, snap(clearance)):
            costs = [cost(lump.hull) for half in halves for lump in half.islands(solid)]
            along = abs(ends @ plane[:3] + plane[3]).max(axis=1) < 3 * snap(clearance)
            score = sum(each for each, _ in costs) - style.creases * bends[along].sum()
            scored.append((any(faulty for _, faulty in costs), round(score, 4), plane))
    return [plane for *_, plane in sorted(scored, key=lambda entry: entry[:2])]


def _clashes(
    piece: Piece, clearance: Clearance, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Points on the surface and, for some pairs, how far the way between them strays from it."""
    corners = piece.vertices[piece.triangles]
    areas = np.linalg.norm(area_vectors(corners), axis=1) + 1e-300
    chosen = corners[rng.choice(len(areas), 150, p=areas / areas.sum())]
    spots = np.einsum("ij,ijk->ik", rng.dirichlet((1, 1, 1), len(chosen)), chosen)
    a, b = rng.integers(len(spots), size=(2, 700))
    clashes = np.zeros((len(spots), len(spots)))
    gaps = clearance.field((spots[a] + spots[b]) / 2, clearance.tolerance / 2)
    clashes[a, b] = (gaps - clearance.tolerance / 2).clip(0)
    return spots, clashes / max(clashes.sum(), 1e-300)


def _candidates(
    piece: Piece,
    probes: np.ndarray,
    concave: tuple[np.ndarray, ...],
    snap: float,
    style: Style,
    rng: np.random.Generator,
) -> list[np.ndarray]:
    """Planes along large faces, through concave edges, and across the deepest hollow."""
    hull = piece.hull
    corners = piece.vertices[piece.triangles]
    areas = area_vectors(corners)
    faces = _planes(unit(areas), corners[:, 0])
    weights = np.linalg.norm(areas, axis=1) * (hull.heights(corners.mean(axis=1)) < -snap)
    planes = _drawn(faces, weights, 6, rng)

    ends, normals, bends = concave
    middles, apart = ends.mean(axis=1), normals[:, 0] - normals[:, 1]
    weights = bends * (snap - hull.heights(middles).clip(max=0))
    sides = _planes(normals.reshape(-1, 3), middles.repeat(2, axis=0))
    planes += _drawn(sides, weights.repeat(2), 6, rng)
    if style.miters:
        planes += _drawn(_planes(unit(apart), middles), weights, 6, rng)

    axes = principal_axes(hull.points)
    if len(probes):
        deepest = probes[hull.heights(probes).argmin()]
        planes += list(_planes(np.vstack([np.eye(3), axes]), deepest))
    planes += list(_planes(axes[1:], hull.points.mean(axis=0)))

    distinct: list[np.ndarray] = []
    for plane in planes:
        if not any(min(abs(plane - p).max(), abs(plane + p).max()) < 1e-3 for p in distinct):
            distinct.append(plane)
    return distinct


def _drawn(
    planes: np.ndarray, weights: np.ndarray, count: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Some distinct planes, by lot, with the heavier much the likelier."""
    planes, weights = planes[weights > 0], weights[weights > 0]
    keys = planes.round(3) @ (1, np.e, np.pi, np.sqrt(2))
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    luck = np.bincount(group, weights) ** 2 / rng.exponential(size=len(first))
    return list(planes[first[np.argsort(-luck)[:count]]])


def _planes(normals: np.ndarray, through: np.ndarray) -> np.ndarray:
    return np.c_[normals, -(normals * through).sum(axis=1)]


def _halving_plane(piece: Piece) -> np.ndarray:
    low, high = piece.vertices.min(axis=0), piece.vertices.max(axis=0)
    return _planes(np.eye(3), (low + high) / 2)[(high - low).argmax()]
