"""Every shape as triangles and as lines, for drawing, measuring and export."""

from collections.abc import Callable
from itertools import product
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..geometry import quaternions
from ..geometry.hull import Polytope, convex_hull
from ..geometry.solids import Surface
from ..geometry.topology import edge_ends, edge_keys, joined
from .shapes import Box, Capsule, Compound, Cylinder, Hull, Mesh, Plane, Shape, Sphere
from .values import Pose, samples

SIDES = 32  # around a round shape, whose triangles then lie up to 1% of its radius inside it
PLANE_REACH = 50.0  # meters: how much of an endless plane is shown on each side of its origin

_polytopes: WeakKeyDictionary[Shape, Polytope] = WeakKeyDictionary()


def surface(shape: Shape, sides: int = SIDES) -> Surface:
    """Vertices and outward triangles. A mesh that deforms is given as it starts."""
    return _SURFACES[type(shape)](shape, sides)


def outline(shape: Shape) -> np.ndarray:
    """Line segments, (n, 2, 3)."""
    return _OUTLINES[type(shape)](shape)


def polytope(shape: Hull | Box) -> Polytope:
    """Computed once for each shape."""
    if shape not in _polytopes:
        points = shape.points if isinstance(shape, Hull) else BOX_CORNERS * shape.size
        _polytopes[shape] = convex_hull(points)
    return _polytopes[shape]


def placed(points: np.ndarray, pose: Pose) -> np.ndarray:
    return points @ quaternions.to_matrix(pose.rotation).T + pose.position


BOX_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
_BOX_QUADS = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
)
_BOX_TRIANGLES = _BOX_QUADS[:, (0, 1, 2, 0, 2, 3)].reshape(-1, 3)
_BOX_EDGES = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])


def _capsule_profile(radius: float, height: float, sides: int) -> np.ndarray:
    """(radius, z) from the lower pole to the upper."""
    angles = np.linspace(0, np.pi / 2, max(sides // 4, 1) + 1)
    lower = np.c_[radius * np.sin(angles), -radius * np.cos(angles) - height / 2]
    return np.vstack([lower if height else lower[:-1], lower[::-1] * (1, -1)])


def _cylinder_profile(shape: Cylinder) -> np.ndarray:
    return np.array([(0, -0.5), (1, -0.5), (1, 0.5), (0, 0.5)]) * (shape.radius, shape.height)


def _swept(profile: np.ndarray, sides: int) -> np.ndarray:
    """A ring of points about Z for each (radius, z)."""
    angles = np.arange(sides) * (2 * np.pi / sides)
    radius, z = profile.T[:, :, None]
    return np.stack(np.broadcast_arrays(radius * np.cos(angles), radius * np.sin(angles), z), -1)


def _revolved(profile: np.ndarray, sides: int) -> Surface:
    rings = _swept(profile, sides)
    vertices = np.vstack([rings[0, :1], *rings[1:-1], rings[-1, :1]])
    grid = np.arange(rings.size // 3).reshape(-1, sides) - (sides - 1)
    grid = grid.clip(0, len(vertices) - 1)  # each pole's ring is one vertex
    ahead = np.roll(grid, -1, axis=1)
    lower = np.stack([grid[:-1], ahead[:-1], ahead[1:]], -1)[1:]
    upper = np.stack([grid[:-1], ahead[1:], grid[1:]], -1)[:-1]
    return vertices, np.vstack([lower, upper]).reshape(-1, 3)


def _round_outline(profile: np.ndarray) -> np.ndarray:
    """The widest rings, and four lines from pole to pole."""
    rings = _swept(profile[profile[:, 0] == profile[:, 0].max()], SIDES)
    meridians = _swept(profile, 4)
    around = np.stack([rings, np.roll(rings, -1, axis=1)], 2)
    along = np.stack([meridians[:-1], meridians[1:]], 2)
    return np.vstack([around.reshape(-1, 2, 3), along.reshape(-1, 2, 3)])


def _plane_outline(_: Plane) -> np.ndarray:
    steps = np.linspace(-PLANE_REACH, PLANE_REACH, 11)
    lines = np.array([[(x, -PLANE_REACH, 0), (x, PLANE_REACH, 0)] for x in steps])
    return np.vstack([lines, lines[:, :, (1, 0, 2)]])


def _compound_surface(shape: Compound, sides: int) -> Surface:
    parts = [(surface(child.shape, sides), child.pose) for child in shape.children]
    return joined([(placed(vertices, pose), triangles) for (vertices, triangles), pose in parts])


_SURFACES: dict[type, Callable[[Any, int], Surface]] = {
    Sphere: lambda s, sides: _revolved(_capsule_profile(s.radius, 0, sides), sides),
    Capsule: lambda s, sides: _revolved(_capsule_profile(s.radius, s.height, sides), sides),
    Cylinder: lambda s, sides: _revolved(_cylinder_profile(s), sides),
    Box: lambda s, _: (BOX_CORNERS * s.size, _BOX_TRIANGLES),
    Plane: lambda s, _: (
        BOX_CORNERS[1::2] * (2 * PLANE_REACH, 2 * PLANE_REACH, 0),
        _BOX_TRIANGLES[-2:] // 2,
    ),
    Hull: lambda s, _: (polytope(s).vertices, polytope(s).triangles),
    Mesh: lambda s, _: (samples(s.vertices)[0], s.triangles),
    Compound: _compound_surface,
}

_OUTLINES: dict[type, Callable[[Any], np.ndarray]] = {
    Sphere: lambda s: _round_outline(_capsule_profile(s.radius, 0, SIDES)),
    Capsule: lambda s: _round_outline(_capsule_profile(s.radius, s.height, SIDES)),
    Cylinder: lambda s: _round_outline(_cylinder_profile(s)),
    Box: lambda s: (BOX_CORNERS * s.size)[_BOX_EDGES],
    Plane: _plane_outline,
    Hull: lambda s: polytope(s).vertices[polytope(s).edges],
    Mesh: lambda s: samples(s.vertices)[0][edge_ends(np.unique(edge_keys(s.triangles)))],
    Compound: lambda s: np.vstack([placed(outline(c.shape), c.pose) for c in s.children]),
}
