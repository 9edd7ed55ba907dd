"""What can be wrong with a collider's shape."""

from dataclasses import dataclass, replace

import numpy as np

from ..geometry import topology
from ..geometry.hull import principal_axes
from ..geometry.sampling import diagonal, edge_squares
from ..geometry.solids import shells, volume
from ..geometry.winding import Winding
from ..model import Body, Box, Compound, Hull, Material, Mesh, Shape
from ..model.mass import mass_properties
from ..model.surfaces import polytope, surface
from .convex import Convex

DENT = 0.01  # of a part's diagonal
SLIVER = 1 / 2000  # a part's thickness, as a share of its length
_MOSTLY_CLOSED = 0.7  # the winding number in the middle of a mesh that has holes, and is no sheet


def corner_count(hull: Hull) -> int:
    return len(polytope(hull).vertices)


def dent(hull: Hull, triangles: np.ndarray) -> float:
    """How deep the triangles between its points sink into it, or zero if hardly at all."""
    if not len(triangles):
        return 0.0
    depth = -Convex(hull.points).heights(hull.points[triangles].mean(axis=1)).min()
    return float(depth) if depth > DENT * diagonal(hull.points) else 0.0


def is_sliver(shape: Shape) -> bool:
    if not isinstance(shape, Hull | Box):
        return False
    points = shape.points if isinstance(shape, Hull) else surface(shape)[0]
    extents = np.ptp(points @ principal_axes(points).T, axis=0)
    return bool(extents.min() < SLIVER * extents.max())


def bare_volume(shape: Shape) -> float:
    if isinstance(shape, Compound) and any(child.material for child in shape.children):
        shape = Compound(tuple(replace(child, material=None) for child in shape.children))
    return mass_properties(Body("", shape, material=Material(density=1.0))).mass


@dataclass(frozen=True)
class MeshFlaws:
    flipped: int = 0
    slivers: int = 0
    open_edges: int = 0
    holed: bool = False
    inside_out: bool = False


def of_mesh(mesh: Mesh) -> MeshFlaws:
    vertices, triangles = surface(mesh)
    corners = vertices[triangles]
    areas = np.linalg.norm(topology.area_vectors(corners), axis=1)
    slivers = int((areas <= 1e-12 * edge_squares(corners).max(axis=1)).sum())
    vertices, triangles, _ = topology.weld(vertices, triangles, 1e-7 * diagonal(vertices))
    if not len(triangles):
        return MeshFlaws(slivers=slivers)
    flips = topology.winding_flips(vertices, triangles)[0]
    triangles = topology.flipped(triangles, flips)
    rim = int(topology.open_edges(triangles).sum())
    middle = (vertices.min(axis=0) + vertices.max(axis=0))[None] / 2
    holed = bool(rim and abs(Winding(vertices, triangles)(middle)[0]) > _MOSTLY_CLOSED)
    inside_out = sum(volume(*shell) for shell in shells(vertices, triangles)[0]) < 0
    return MeshFlaws(int(flips.sum()), slivers, rim, holed, inside_out)
