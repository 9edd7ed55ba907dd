"""Cuts a solid with cells, and gives each piece its colliders."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...errors import KilnError, naming
from ...geometry.hull import finite_points
from ...geometry.sampling import diagonal, unit
from ...geometry.solids import from_manifold
from ...geometry.topology import area_vectors
from .patterns import SAMPLES_PER_CELL, Pattern, cells
from .solid import samples_in, solid_of

INSIDE = -1

_CRUMB = 5e-4  # of the mean piece's volume: less is left out, as too small to see or simulate
_SNUG = 1.15  # the most volume that a piece's hull may have, over the piece's
_MOST_HALVINGS = 3  # of a piece, for its colliders
_DENSE = 200  # triangles: a piece of more is simplified for its colliders
_DETAIL = 0.01  # of its size, is how much
_FACE_CUTS = 4  # of its own faces, whose planes are tried as cuts


@dataclass(frozen=True, eq=False)
class Shard:
    """One piece, in the mesh's own space."""

    vertices: np.ndarray
    triangles: np.ndarray
    sources: np.ndarray  # the mesh's triangle that each one is a part of, or INSIDE
    hulls: tuple[np.ndarray, ...]  # the corners of its colliders


def fracture(
    vertices: ArrayLike,
    triangles: ArrayLike,
    pattern: Pattern,
    progress: Callable[[float], None] = lambda share: None,
) -> list[Shard]:
    """A cell that holds separate bits of the mesh gives a piece for each."""
    from manifold3d import Manifold

    points, faces = finite_points(vertices), np.asarray(triangles, int).reshape(-1, 3)
    if not len(faces):
        raise KilnError("its mesh has no faces; add some")
    center = (points.min(axis=0) + points.max(axis=0)) / 2
    points = points - center
    if pattern.impact:
        pattern = replace(pattern, impact=tuple(pattern.impact - center))
    solid, own = solid_of(points, faces, pattern.fill_holes)
    count = SAMPLES_PER_CELL * pattern.pieces * (8 if pattern.kind == "impact" else 1)
    corners = cells(pattern, samples_in(solid, max(count, 2000), pattern.seed), points)

    room = _box(np.reshape(solid.bounding_box(), (2, 3)))
    cutters = [Manifold.hull_points(cell) ^ room for cell in corners]
    cutters = [cutter for cutter in cutters if not cutter.is_empty()]
    bounds = np.reshape([cutter.bounding_box() for cutter in cutters], (-1, 2, 3))
    least, shards = _CRUMB * solid.volume() / len(cutters), []
    for done, cut in enumerate(_cuts(solid, cutters, bounds, np.arange(len(cutters)))):
        progress(done / len(cutters))
        bits = cut.decompose()
        if any(bit.volume() < -least for bit in bits):  # a hollow belongs with what is around it
            bits = [cut]
        shards += [_shard(bit, own, len(faces), center) for bit in bits if bit.volume() > least]
    return shards


def fracture_all(
    orders: Sequence[tuple[str, np.ndarray, np.ndarray, Pattern]],
    progress: Callable[[str, float], None],
) -> list[list[Shard]]:
    """The worker's job. An order is an object's name, its mesh and a pattern."""
    results = []
    for i, (name, *order) in enumerate(orders):

        def report(share: float, i: int = i, name: str = name) -> None:
            progress(f"Fracturing {name}", (i + share) / len(orders))

        with naming(f'Object "{name}"'):
            results.append(fracture(*order, report))  # type: ignore[arg-type, call-arg]
    return results


def _box(bounds: np.ndarray) -> Any:
    """A little larger than the bounds, so that its faces are in no plane of a piece."""
    from manifold3d import Manifold

    margin = 0.01 * diagonal(bounds)
    return Manifold.cube(bounds[1] - bounds[0] + 2 * margin).translate(bounds[0] - margin)


def _cuts(solid: Any, cutters: list[Any], bounds: np.ndarray, chosen: np.ndarray) -> Iterator[Any]:
    """Halves the cells again and again, so that each meets only the triangles that are near it."""
    if len(chosen) <= 4 or solid.num_tri() <= 60:
        yield from (solid ^ cutters[i] for i in chosen)
        return
    middles = bounds[chosen].mean(axis=1)
    order = chosen[middles[:, np.ptp(middles, axis=0).argmax()].argsort(kind="stable")]
    for half in np.array_split(order, 2):
        around = np.array([bounds[half, 0].min(axis=0), bounds[half, 1].max(axis=0)])
        yield from _cuts(solid ^ _box(around), cutters, bounds, half)


def _shard(piece: Any, own: int, lid: int, center: np.ndarray) -> Shard:
    mesh = piece.to_mesh64()
    is_own = np.repeat(
        np.equal(mesh.run_original_id, own), np.diff(mesh.run_index).astype(int) // 3
    )
    sources = np.where(is_own, np.array(mesh.face_id, int) if is_own.any() else 0, INSIDE)
    sources[sources == lid] = INSIDE
    if piece.num_tri() > _DENSE:
        size = diagonal(np.reshape(piece.bounding_box(), (2, 3)))
        simple = piece.as_original().simplify(_DETAIL * size)
        piece = simple if simple.volume() > piece.volume() / _SNUG else piece
    hulls = tuple(from_manifold(hull)[0] + center for hull in _hulls(piece, _MOST_HALVINGS))
    vertices = np.array(mesh.vert_properties)[:, :3] + center
    return Shard(vertices, np.array(mesh.tri_verts, np.int32), sources, hulls)


def _hulls(piece: Any, halvings: int) -> list[Any]:
    """Unlike `parts.decompose`, this keeps cut faces exactly where they are, for the glue."""
    hull = piece.hull()
    if not halvings or hull.volume() <= _SNUG * piece.volume():
        return [hull]
    splits = (piece.split_by_plane(normal, offset) for normal, offset in _planes(piece))
    halves = min(splits, key=lambda pair: sum(half.hull().volume() for half in pair))
    kept = (half for half in halves if half.volume() > 1e-3 * piece.volume())
    return [hull for half in kept for hull in _hulls(half, halvings - 1)]


def _planes(piece: Any) -> list[tuple[np.ndarray, float]]:
    """Across its middle, and along the largest faces that have some of it on both sides."""
    vertices, triangles = from_manifold(piece)
    low, high = vertices.min(axis=0), vertices.max(axis=0)
    areas = area_vectors(vertices[triangles])
    largest = np.argsort(-np.linalg.norm(areas, axis=1), kind="stable")[:40]
    normals = unit(areas[largest])
    offsets = (normals * vertices[triangles[largest, 0]]).sum(axis=1)
    dented = np.flatnonzero(
        (vertices @ normals.T).max(axis=0) > offsets + 0.02 * diagonal(vertices)
    )
    chosen = dented[:_FACE_CUTS]
    normals, offsets = np.r_[normals[chosen], np.eye(3)], np.r_[offsets[chosen], (low + high) / 2]
    return list(zip(normals, offsets.tolist(), strict=True))
