"""What a soft thing is made into, and the repairs that all kinds share."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from ....errors import KilnError
from ....geometry.topology import merge_vertices

COINCIDENT = 1e-3  # of the median edge


@dataclass(eq=False)
class Batch:
    """Elements of one kind. No substep is unstable, since one too long for them softens them."""

    kind: str  # a field of `Elements`
    corners: np.ndarray
    stiffness: np.ndarray  # against a sudden load, as the material has it
    limit: np.ndarray  # the most that stiffness × substep² may be
    fields: dict[str, Any]
    # If it has one, it may be softer than its material while that adds little strain: this many
    # times the quality's share.
    allowance: float = 0.0


@dataclass(eq=False)
class Piece:
    points: np.ndarray
    masses: np.ndarray
    faces: np.ndarray  # [face, 2 or 3]
    batches: list[Batch]
    shown: sparse.csr_matrix  # from the particles to the Model's points
    # Rows of a particle and some of the Model's points: a tie on all of those holds it.
    grips: np.ndarray
    notes: list[str]
    exposure: float = 1.0  # the share of the faces that air meets
    turns: np.ndarray = field(default_factory=lambda: np.zeros((0, 4)))  # of a rope's segments
    inertias: np.ndarray = field(default_factory=lambda: np.zeros(0))
    clamps: np.ndarray = field(default_factory=lambda: np.zeros((0, 3)))  # a clamp's stiffness
    spares: int = 0  # the last particles, which tears will bring into use
    triangles: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # the faces' own rows
    slots: np.ndarray = field(default_factory=lambda: np.zeros((0, 6), int))  # see `sheets`


def picking(particles: np.ndarray, count: int) -> sparse.csr_matrix:
    rows = np.arange(len(particles) + 1)
    return sparse.csr_matrix((np.ones(len(particles)), particles, rows), (len(particles), count))


def gripping(particles: np.ndarray) -> np.ndarray:
    return np.c_[particles, np.arange(len(particles))]


def lengths(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points[edges[:, 1]] - points[edges[:, 0]], axis=1)


def least_edge(sizes: np.ndarray) -> float:
    if not sizes.any():
        raise KilnError("all its edges have zero length; give it a size")
    return COINCIDENT * float(np.median(sizes[sizes > 0]))


def welded(points: np.ndarray, edges: np.ndarray, notes: list[str]) -> np.ndarray:
    """For each point, the one that stands for all that lie in its place."""
    survivors, places = merge_vertices(points, least_edge(lengths(points, edges)))
    if count := len(points) - len(survivors):
        notes.append(f"joined {count:,} points to others in the same place")
    return survivors[places]


def in_use(points: np.ndarray, same: np.ndarray, used: np.ndarray, notes: list[str]) -> np.ndarray:
    """The particle of each point, where the particles are the sorted points `used`."""
    from scipy.spatial import cKDTree

    particles = np.searchsorted(used, same).clip(0, len(used) - 1)
    if len(loose := np.flatnonzero(used[particles] != same)):
        particles[loose] = cKDTree(points[used]).query(points[loose])[1]
        notes.append(f"moved {len(loose):,} loose points onto their nearest neighbors")
    return particles


def lightness(masses: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """For each corner, the inverse of its element's share of that particle's mass."""
    return (np.bincount(corners.ravel(), minlength=len(masses)) / masses)[corners]
