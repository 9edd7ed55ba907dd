"""Points on triangles, and points that stand for many."""

import numpy as np

from .topology import area_vectors


def scatter(corners: np.ndarray, spacing: float) -> tuple[np.ndarray, np.ndarray]:
    """Even points about `spacing` apart, and the triangle of each. Slivers get their share."""
    areas, lengths = _sizes(corners)
    counts = (areas / spacing**2 + lengths / spacing).astype(int).clip(1)
    owner = np.arange(len(corners)).repeat(counts)
    # Roberts's R2 sequence, which starts here at the triangle's center.
    u, v = (1 / 3 + np.outer((0.7548776662, 0.5698402910), ranks(counts))) % 1
    folded = u + v > 1
    u, v = np.where(folded, 1 - u, u), np.where(folded, 1 - v, v)
    return np.einsum("ji,ijk->ik", [1 - u - v, u, v], corners[owner]), owner


def spacing_for(corners: np.ndarray, count: int) -> float:
    """The spacing at which `scatter` gives about `count` points, or one for each triangle."""
    area, length = (float(sizes.sum()) for sizes in _sizes(corners))
    return (length + np.sqrt(length**2 + 4 * count * area)) / (2 * count) or 1.0


def bisected(corners: np.ndarray) -> np.ndarray:
    """Each triangle cut across its longest edge: all first halves, then all second halves."""
    first = edge_squares(corners).argmax(axis=1)
    rows = np.arange(len(corners))
    a, b, c = (corners[rows, (first + k) % 3] for k in range(3))
    middle = (a + b) / 2
    return np.concatenate([np.stack([a, middle, c], 1), np.stack([middle, b, c], 1)])


def edge_squares(corners: np.ndarray) -> np.ndarray:
    edges = corners[:, (1, 2, 0)] - corners
    return np.einsum("ijk,ijk->ij", edges, edges)


def directions(count: int) -> np.ndarray:
    """Unit vectors spread evenly over the sphere."""
    z = 1 - (2 * np.arange(count) + 1) / count
    angles = np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.c_[np.sqrt(1 - z * z) * np.cos(angles), np.sqrt(1 - z * z) * np.sin(angles), z]


def outermost(points: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of the points, whose hull is nearly that of all."""
    if len(points) <= count:
        return points
    # Rounded out first, so that a long or flat cloud is probed as evenly as a ball.
    centered = points - points.mean(axis=0)
    spread, axes = np.linalg.eigh(centered.T @ centered)
    rounded = (axes / np.sqrt(spread.clip(1e-12 * spread[2] + 1e-300))).T @ centered.T
    rounded, probes = rounded.astype(np.float32), directions(count).astype(np.float32)
    blocks = np.array_split(probes, min(count, 1 + count * len(points) // 4_000_000))
    return points[np.unique(np.concatenate([(b @ rounded).argmax(axis=1) for b in blocks]))]


def ranks(counts: np.ndarray) -> np.ndarray:
    """0 to n - 1 for each count n, end to end."""
    return np.arange(counts.sum()) - (np.cumsum(counts) - counts).repeat(counts)


def unit(vectors: np.ndarray) -> np.ndarray:
    """A vector of no length stays zero."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-300)


def diagonal(points: np.ndarray) -> float:
    return float(np.linalg.norm(np.ptp(points, axis=0)))


def _sizes(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.linalg.norm(area_vectors(corners), axis=1), np.sqrt(edge_squares(corners).max(axis=1))
