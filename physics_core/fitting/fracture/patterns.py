"""Where the cracks go: each pattern is a set of seeds, and the convex cells around them."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ...geometry.hull import principal_axes
from ...geometry.sampling import diagonal, directions
from ...geometry.topology import sums
from ...model.values import Checked, Vec3, between, checked, flag, integer, one_of, optional, vector
from ..limits import MAX_SHARDS, PATTERNS

SAMPLES_PER_CELL = 12
_EVENING_ROUNDS = 3  # of Lloyd's method; more would give a honeycomb
_SPLINTER_LENGTH = 8.0  # over its width
_IMPACT_CORE = 0.05  # of the mesh's diagonal: cells this near to the impact are all as small

Seeds = tuple[np.ndarray, np.ndarray]  # and the matrix to the space in which cells are round


def _piece_count(value: Any) -> int:
    return int(between(2, MAX_SHARDS)(integer(value)))


@dataclass(frozen=True)
class Pattern(Checked):
    kind: str = checked(one_of(PATTERNS), "even")
    pieces: int = checked(_piece_count, 50)
    _: KW_ONLY
    impact: Vec3 | None = checked(optional(vector), None)  # None is the middle of the mesh
    seed: int = checked(lambda value: abs(integer(value)), 0)
    fill_holes: bool = checked(flag, False)  # or an open mesh is refused


def cells(pattern: Pattern, samples: np.ndarray, corners: np.ndarray) -> list[np.ndarray]:
    """The corners of convex cells that fill a mesh, from `samples` that are spread through it."""
    from scipy.spatial import Voronoi

    impact = samples.mean(axis=0) if pattern.impact is None else np.array(pattern.impact)
    rng = np.random.default_rng(pattern.seed)
    seeds, rounding = _SEEDERS[pattern.kind](pattern.pieces, samples, corners, impact, rng)
    seeds, corners = seeds @ rounding, corners @ rounding
    # Far seeds close the outer cells, well clear of the mesh.
    far = seeds.mean(axis=0) + directions(12) * 4 * diagonal(np.vstack([corners, seeds]))
    diagram = Voronoi(np.vstack([seeds, far]))
    vertices = diagram.vertices @ np.linalg.inv(rounding)
    regions = dict.fromkeys(diagram.point_region[: len(seeds)].tolist())
    return [vertices[diagram.regions[region]] for region in regions]


def _evened(samples: np.ndarray, count: int) -> np.ndarray:
    from scipy.spatial import cKDTree

    seeds = samples[:count].copy()
    for _ in range(_EVENING_ROUNDS):
        nearest = cKDTree(seeds).query(samples)[1]
        sizes = np.bincount(nearest, minlength=count)
        seeds[sizes > 0] = sums(nearest, samples, count)[sizes > 0] / sizes[sizes > 0, None]
    return seeds


def _even(count: int, samples: np.ndarray, *_: Any) -> Seeds:
    return _evened(samples, count), np.eye(3)


def _gathered(count: int, samples: np.ndarray, _: Any, impact: np.ndarray, rng: Any) -> Seeds:
    distances = np.linalg.norm(samples - impact, axis=1)
    weights = (distances - distances.min() + _IMPACT_CORE * diagonal(samples)) ** -3.0
    return rng.choice(samples, count, replace=False, p=weights / weights.sum()), np.eye(3)


def _splinters(count: int, samples: np.ndarray, corners: np.ndarray, *_: Any) -> Seeds:
    """The grain runs along the longest of the mesh's own axes."""
    rounding = np.diag(
        np.where(np.arange(3) == np.ptp(corners, axis=0).argmax(), 1, _SPLINTER_LENGTH)
    )
    return _evened(samples @ rounding, count) / rounding.diagonal(), rounding


def _radial(count: int, samples: np.ndarray, _: Any, impact: np.ndarray, rng: Any) -> Seeds:
    """Rays and rings in the plane of a pane, whose cracks go straight through it."""
    plane = principal_axes(samples)[1:]
    center = samples.mean(axis=0) + (impact - samples.mean(axis=0)) @ plane.T @ plane
    x, y = plane @ (samples - center).T
    rays = min(count, round(np.sqrt(3 * count)))
    ray = ((np.arctan2(y, x) / (2 * np.pi) + 0.5) * rays).astype(int) % rays
    reach = np.zeros(rays)
    np.maximum.at(reach, ray, np.hypot(x, y))
    # Rings widen outward. Of their seeds, the first `count` that are within the pane stay.
    for rings in range(count // rays, count + 1):
        radii = ((np.arange(rings) + 0.7) / rings) ** 1.7 * reach.max()
        ring, ray = np.nonzero(radii[:, None] <= reach)
        if len(ring) >= count:
            break
    ring, ray = ring[:count], ray[:count]
    bends = rng.uniform(-0.25, 0.25, rays)[ray] + rng.uniform(-0.03, 0.03, len(ray))
    angles = (ray + 0.5 + bends) * (2 * np.pi / rays) - np.pi
    distances = radii[ring] * rng.uniform(0.98, 1.02, len(ray))
    return center + (distances * [np.cos(angles), np.sin(angles)]).T @ plane, np.eye(3)


_SEEDERS: dict[str, Callable[..., Seeds]] = {
    "even": _even,
    "impact": _gathered,
    "splinters": _splinters,
    "radial": _radial,
}
