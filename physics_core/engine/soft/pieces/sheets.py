"""Cloth: triangles that stretch, and hinges between them that bend."""

import numpy as np

from ....errors import KilnError
from ....geometry.topology import edge_keys, unique_rows
from ....model.softs import Cloth
from ..layout import STABLE
from .piece import Batch, Piece, gripping, in_use, lightness, picking, welded

BENDING_SHARE = 0.15  # of what stability allows
SHARPEST = np.radians(120)  # a sharper crease opens to this


def cloth(soft: Cloth) -> Piece:
    notes: list[str] = []
    same = welded(soft.points, soft.triangles[:, (0, 1, 1, 2, 2, 0)].reshape(-1, 2), notes)
    triangles = same[soft.triangles]
    rows = unique_rows(np.sort(triangles, axis=1))[0]
    corners = soft.points[triangles[rows]]
    doubled = np.linalg.norm(np.cross(*(corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)), axis=1)
    rows = rows[doubled > 1e-4 * ((corners - corners[:, (1, 2, 0)]) ** 2).sum(axis=2).max(axis=1)]
    if not len(rows):
        raise KilnError("it has no face with any area; give it faces")
    if count := len(triangles) - len(rows):
        notes.append(f"left out {count:,} triangles that have no area or repeat another")
    used = np.unique(triangles[rows])
    particles = in_use(soft.points, same, used, notes)
    points, triangles = soft.points[used], particles[triangles[rows]]

    first, second = (points[triangles[:, k]] - points[triangles[:, 0]] for k in (1, 2))
    areas = np.linalg.norm(np.cross(first, second), axis=1) / 2
    masses = np.bincount(triangles.ravel(), areas.repeat(3)) * soft.area_density / 3
    base = np.linalg.norm(first, axis=1)
    height, lean = 2 * areas / base, (first * second).sum(axis=1) / base
    g0, g1, g2 = 1 / base, -lean / (base * height), 1 / height
    gradients = np.transpose([(-g0, -g1 - g2), (g0, g1), (0 * g2, g2)], (2, 0, 1))
    moments = np.einsum("nk,nki,nkj->nij", lightness(masses, triangles), gradients, gradients)
    membranes = Batch(
        "membranes",
        triangles,
        soft.stretch * areas / (1 - soft.damping),
        STABLE * (1 - BENDING_SHARE) / np.linalg.eigvalsh(moments)[:, 1],
        {"rest": np.c_[g0, g1, g2], "compression": soft.compression * areas / (1 - soft.damping)},
        allowance=10.0,
    )

    slots, spares = _slots(triangles, notes), len(points) * (soft.strength is not None)
    return Piece(
        np.vstack([points, points[:spares]]),
        np.r_[masses, np.full(spares, np.inf)],
        triangles,
        [membranes, _hinges(soft, points, masses, triangles.ravel()[slots[:, :4]])],
        picking(particles, len(points) + spares),
        gripping(particles),
        notes,
        spares=spares,
        triangles=rows,
        slots=slots,
    )


def _slots(triangles: np.ndarray, notes: list[str]) -> np.ndarray:
    """Each hinge's places in the flattened triangles.

    They are its edge's ends, its two tips, and the same ends as the second triangle has them.
    """
    keys = edge_keys(triangles).ravel()
    order = np.argsort(keys, kind="stable")
    shared = np.diff(keys[order]) == 0
    if count := len(np.unique(keys[order][2:][shared[1:] & shared[:-1]])):
        notes.append(f"hinged the faces in pairs on {count:,} edges that have more than two")
    left, right = order[:-1][shared], order[1:][shared]

    def after(slots: np.ndarray, steps: int) -> np.ndarray:
        return slots - slots % 3 + (slots + steps) % 3

    ends = np.c_[right, after(right, 1)]
    ends = np.where((triangles.flat[right] == triangles.flat[left])[:, None], ends, ends[:, ::-1])
    return np.c_[left, after(left, 1), after(left, 2), after(right, 2), ends]


def _hinges(soft: Cloth, points: np.ndarray, masses: np.ndarray, corners: np.ndarray) -> Batch:
    edge, *tips = (points[corners[:, k]] - points[corners[:, 0]] for k in (1, 2, 3))
    size = np.linalg.norm(edge, axis=1)
    normals = np.array([np.cross(edge, tips[0]), np.cross(tips[1], edge)])
    doubled = np.linalg.norm(normals, axis=2)
    shares, steep = (np.array(tips) * edge).sum(axis=2) / size**2, size / doubled
    weights = np.c_[((shares - 1) * steep).sum(axis=0), -(shares * steep).sum(axis=0), steep.T]

    # At rest, the weighted sum is this many times the sum of the two normals.
    normal = (normals / doubled[..., None]).sum(axis=0)
    bend = np.einsum("nk,kni->ni", weights[:, 1:], [edge, *tips])
    crease = (bend * normal).sum(axis=1) / (normal**2).sum(axis=1).clip(1e-12)
    crease = crease.clip(-np.tan(SHARPEST / 2), np.tan(SHARPEST / 2))
    crease *= soft.keeps_shape & (abs(crease) > 1e-4)
    load = (lightness(masses, corners) * weights**2).sum(axis=1)
    return Batch(
        "hinges",
        corners,
        soft.bend * 2 * size**2 / doubled.sum(axis=0) / (1 + crease**2),
        STABLE * BENDING_SHARE / (load * (1 + 4 * crease**2)),
        {"weights": weights, "rest": (crease / doubled).T},
    )
