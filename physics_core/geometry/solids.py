"""Closed meshes as solids: their moments, and their form for manifold3d's cuts."""

from typing import Any

import numpy as np

from .sampling import diagonal
from .topology import compact, edge_keys, loose_parts, merge_vertices, rewound, uncollapsed

Surface = tuple[np.ndarray, np.ndarray]  # vertices and triangles


def moments(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """The integral of (x, y, z, 1)ᵀ (x, y, z, 1) over a closed mesh, negative if inside out.

    That holds volume, center and inertia in a form that adds, and that a 4 × 4 transform T turns
    into T M Tᵀ. It is exact to rounding only for a mesh near the origin.
    """
    corners = vertices[triangles]
    volumes = np.einsum("ij,ij->i", corners[:, 0], np.cross(corners[:, 1], corners[:, 2])) / 6
    sums = corners.sum(axis=1)
    result = np.empty((4, 4))
    terms = (sums, *corners.transpose(1, 0, 2))
    result[:3, :3] = sum((term.T * volumes) @ term for term in terms) / 20
    result[3, :3] = result[:3, 3] = volumes @ sums / 4
    result[3, 3] = volumes.sum()
    return result


def volume(vertices: np.ndarray, triangles: np.ndarray) -> float:
    a, b, c = (vertices - vertices[0])[triangles.T]
    return float(np.vdot(a, np.cross(b, c))) / 6


def shells(vertices: np.ndarray, triangles: np.ndarray) -> tuple[list[Surface], Surface]:
    """The closed pieces of a mesh, each wound one way throughout, and all the rest of it.

    Pieces that are closed as they stand are taken first, since welding would fuse those that touch.
    """
    size = diagonal(vertices)
    closed = []
    for welding in False, True:
        if welding and len(triangles):
            survivors, new_index = merge_vertices(vertices, 1e-6 * size)
            vertices, triangles = vertices[survivors], new_index[triangles]
        triangles = triangles[uncollapsed(triangles)]
        if not len(triangles):
            break
        triangles = rewound(vertices, triangles)
        leaks = _unbalanced(triangles)
        left = np.ones(len(triangles), bool)
        for part in loose_parts(triangles):
            if not leaks[part].any():
                shell = compact(vertices, triangles[part])
                if abs(volume(*shell)) > 1e-7 * np.ptp(shell[0], axis=0).max() ** 3:
                    closed.append(shell)
                    left[part] = False
        triangles = triangles[left]
    return closed, compact(vertices, triangles)


def _unbalanced(triangles: np.ndarray) -> np.ndarray:
    """Which triangles have an edge that is run along more often in one direction."""
    edge = np.unique(edge_keys(triangles).ravel(), return_inverse=True)[1]
    direction = np.sign(triangles - triangles[:, (1, 2, 0)]).ravel()
    return (np.bincount(edge, direction) != 0)[edge].reshape(-1, 3).any(axis=1)


def to_manifold(vertices: np.ndarray, triangles: np.ndarray) -> Any:
    """It is empty if the mesh is not closed."""
    from manifold3d import Manifold, Mesh64

    return Manifold(
        Mesh64(np.array(vertices, float, order="C"), np.array(triangles, np.uint64, order="C"))
    )


def from_manifold(solid: Any) -> Surface:
    mesh = solid.to_mesh64()
    return np.array(mesh.vert_properties)[:, :3], np.array(mesh.tri_verts, int)


def union(solids: list[Any]) -> Any:
    from manifold3d import Manifold, OpType

    return Manifold.batch_boolean(solids, OpType.Add)
