"""Soft bodies: a cage of cells that bears the load, and a skin of light particles that collides."""

from itertools import product

import numpy as np
from scipy import sparse
from scipy.spatial import cKDTree

from ....errors import KilnError
from ....geometry import quaternions
from ....geometry.topology import edge_ends, edge_keys, flipped, unique_rows, weld, winding_flips
from ....geometry.winding import Winding
from ....model.softs import SoftBody
from .piece import Batch, Piece, least_edge, lengths

SAMPLES = 4  # along each side of a cell, to tell how full it is
LEAST_FILL = 0.15
MAX_CELLS = 150_000
SKIN_SPACING = 0.6  # of a cell
MAX_FINE_TRIANGLES = 400_000
# The skin takes up to this share of a node's mass. The next two share out what stability allows.
SKIN_MASS, BOND_LIMIT, CELL_LIMIT = 0.25, 0.8, 1.25

_SIDES = np.array([[1 - (k >> axis & 1) for axis in range(3)] for k in range(8)])


class _Grid:
    """Cells that fit the points' bounds exactly."""

    def __init__(self, points: np.ndarray, resolution: int) -> None:
        self.low, extent = points.min(axis=0), np.ptp(points, axis=0)
        if extent.min() < 1e-4 * extent.max():
            raise KilnError(
                "it is flat, so it has no inside; give it a thickness, or make it cloth"
            )
        side = max(np.cbrt(extent.prod()) / resolution, extent.max() / (16 * resolution))
        self.counts = np.round(extent / side).clip(1).astype(int)
        self.sizes = extent / self.counts
        if self.counts.prod() > MAX_CELLS:
            raise KilnError(f"its cage would have over {MAX_CELLS:,} cells; lower its resolution")

    def cells_of(self, points: np.ndarray) -> np.ndarray:
        return ((points - self.low) / self.sizes).astype(int).clip(0, self.counts - 1)

    def nodes_of(self, cells: np.ndarray) -> np.ndarray:
        return np.ravel_multi_index(tuple((cells[:, None] + _SIDES).T), self.counts + 1).T

    def weights_of(self, points: np.ndarray) -> np.ndarray:
        within = ((points - self.low) / self.sizes - self.cells_of(points))[:, None]
        return np.where(_SIDES, within, 1 - within).prod(axis=2)


def soft_body(soft: SoftBody) -> Piece:
    axes, notes = quaternions.to_matrix(soft.axes), []
    own = soft.points @ axes
    grid = _Grid(own, soft.resolution)
    vertices, triangles, _ = weld(own, soft.triangles, least_edge(lengths(own, soft.triangles)))
    if not len(triangles):
        raise KilnError("it has no face with any area; give it faces")
    winding = Winding(vertices, flipped(triangles, winding_flips(vertices, triangles)[0]))
    if winding.open_edges:
        notes.append(f"closed the holes at its {winding.open_edges:,} open edges")
    fine, fine_triangles, parents = _refined(own, soft.triangles, SKIN_SPACING * grid.sizes.max())

    every = np.indices(grid.counts).reshape(3, -1).T
    fills = np.zeros(len(every))
    for offset in product((np.arange(SAMPLES) + 0.5) / SAMPLES, repeat=3):
        fills += winding.inside(grid.low + (every + offset) * grid.sizes) / SAMPLES**3
    if not fills.any():
        raise KilnError("its mesh has no inside; close it, or make it cloth")
    mass, crossed = fills.sum() * grid.sizes.prod() * soft.material.density, fills > 0
    crossed[np.ravel_multi_index(tuple(grid.cells_of(fine).T), grid.counts)] = True
    fills = fills[crossed].clip(LEAST_FILL)
    nodes, corners = np.unique(grid.nodes_of(every[crossed]), return_inverse=True)
    corners = corners.reshape(-1, 8)
    cage = grid.low + np.transpose(np.unravel_index(nodes, grid.counts + 1)) * grid.sizes
    masses = np.bincount(corners.ravel(), fills.repeat(8)) * mass / (8 * fills.sum())

    def riding(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.searchsorted(nodes, grid.nodes_of(grid.cells_of(points))), grid.weights_of(points)

    skin, faces = _thinned(fine, fine_triangles, SKIN_SPACING * grid.sizes)
    carriers, weights = riding(skin)
    light = _skin_masses(masses, carriers, weights)
    masses -= np.bincount(carriers.ravel(), (weights * light[:, None]).ravel(), len(masses))
    bonds = Batch(
        "bonds",
        np.c_[carriers, len(cage) + np.arange(len(skin))],
        np.full(len(skin), np.inf),
        BOND_LIMIT * light,
        {"weights": weights},
        allowance=1.0,
    )

    carriers, weights = riding(own)
    rows = np.arange(len(own) + 1) * 8
    shown = sparse.csr_matrix(
        (weights.ravel(), carriers.ravel(), rows), (len(own), len(cage) + len(skin))
    )
    return Piece(
        np.vstack([cage, skin]) @ axes.T,
        np.r_[masses, light],
        faces + len(cage),
        [_cells(soft, grid, corners, fills, mass), bonds],
        shown,
        np.c_[cKDTree(cage).query(fine)[1], parents],
        notes,
        exposure=0.5,
    )


def _cells(
    soft: SoftBody, grid: _Grid, corners: np.ndarray, fills: np.ndarray, mass: float
) -> Batch:
    nu, halves, modulus = soft.poissons_ratio, grid.sizes / 2, soft.youngs_modulus
    highest = (nu / (1 - 2 * nu) * (halves**-2).sum() + (halves**-2).max()) / (1 + nu)
    sudden = 1 / (1 - soft.damping)
    return Batch(
        "cells",
        corners,
        modulus * sudden * grid.sizes.prod() * fills,
        CELL_LIMIT * fills * mass / fills.sum() / highest,
        {
            "halves": halves,
            "poisson": nu,
            "yield_strain": soft.yield_stress / modulus if soft.yield_stress else 1e30,
            "rotation": soft.axes,
        },
    )


def _refined(
    points: np.ndarray, triangles: np.ndarray, longest: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Quarters the triangles until they are small.

    Also gives the three given points that each lies between, which may be the same.
    """
    parents, shares = np.arange(len(points))[:, None].repeat(3, axis=1), triangles.astype(np.int64)
    owners = np.arange(len(triangles))
    while 4 * len(shares) <= MAX_FINE_TRIANGLES:
        keys, first, middles = np.unique(edge_keys(shares), return_index=True, return_inverse=True)
        ends = edge_ends(keys)
        if lengths(points, ends).max() <= longest:
            break
        # A middle lies between those corners of its triangle that either end does.
        around = triangles[owners[first // 3]]
        between = (around[:, :, None] == parents[ends].reshape(-1, 1, 6)).any(axis=2)
        one = around[np.arange(len(around)), between.argmax(axis=1), None]
        parents = np.vstack([parents, np.where(between, around, one)])
        six = np.hstack([shares, middles.reshape(-1, 3) + len(points)])
        points, owners = np.vstack([points, points[ends].mean(axis=1)]), owners.repeat(4)
        shares = six[:, (0, 3, 5, 3, 1, 4, 5, 4, 2, 3, 4, 5)].reshape(-1, 3)
    return points, shares, parents


def _thinned(
    points: np.ndarray, triangles: np.ndarray, spacing: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One point for each box of that size: the outermost, which keeps corners sharp."""
    middle, extent = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0)
    spacing = extent / np.ceil(extent / spacing)
    order = np.argsort(-(((points - middle) / spacing) ** 2).sum(axis=1), kind="stable")
    first, boxes = unique_rows(np.round((points - points.min(axis=0)) / spacing)[order])
    faces = boxes[np.argsort(order)][triangles]
    faces = faces[(faces != faces[:, (1, 2, 0)]).all(axis=1)]
    if not len(faces):
        raise KilnError("its parts are too small for its cage; raise its resolution")
    used, faces = np.unique(faces[unique_rows(np.sort(faces, axis=1))[0]], return_inverse=True)
    return points[order[first[used]]], faces.reshape(-1, 3)


def _skin_masses(masses: np.ndarray, carriers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    def burdens(light: np.ndarray) -> np.ndarray:
        taken = np.bincount(carriers.ravel(), (weights * light[:, None]).ravel(), len(masses))
        return (taken / (SKIN_MASS * masses))[carriers]

    light = 1 / (burdens(np.ones(len(weights))) * weights).sum(axis=1)
    return light / (burdens(light) * (weights > 1e-9)).max(axis=1)
