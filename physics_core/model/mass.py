"""Mass, center of mass and inertia, from a body's shape and densities."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import pi
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from ..errors import KilnError, naming
from ..geometry.hull import convex_hull
from ..geometry.matrices import compose
from ..geometry.sampling import unit
from ..geometry.solids import Surface, from_manifold, moments, shells, to_manifold, union, volume
from ..geometry.topology import area_vectors
from .bodies import Body
from .poses import matrix_of
from .shapes import Box, Capsule, Cylinder, Hull, Mesh, Plane, Shape, Sphere, children_of
from .surfaces import surface


@dataclass(frozen=True, eq=False)
class MassProperties:
    mass: float
    center: np.ndarray  # in the body's axes
    inertia: np.ndarray  # about the center, in the body's axes


def mass_properties(body: Body) -> MassProperties:
    """A set mass scales the shape's inertia; a set center moves it without changing it."""
    try:
        computed = _of_shape(body.shape, body.material.density)
    except KilnError:
        with naming(f'Body "{body.id}"'):
            raise
    if body.mass is None and body.center_of_mass is None and body.inertia is None:
        return computed
    mass = body.mass or computed.mass
    return MassProperties(
        mass,
        computed.center if body.center_of_mass is None else np.array(body.center_of_mass),
        np.array(body.inertia) if body.inertia else computed.inertia * (mass / computed.mass),
    )


_cache: WeakKeyDictionary[Shape, dict[float, MassProperties]] = WeakKeyDictionary()


def _of_shape(shape: Shape, density: float) -> MassProperties:
    known = _cache.setdefault(shape, {})
    if density not in known:
        if known and all(material is None for _, _, material in children_of(shape)):
            other_density, other = next(iter(known.items()))
            ratio = density / other_density
            result = MassProperties(other.mass * ratio, other.center, other.inertia * ratio)
        else:
            result = _integrate(shape, density)
        result.center.flags.writeable = result.inertia.flags.writeable = False
        known[density] = result
    return known[density]


@dataclass(frozen=True, eq=False)
class _Piece:
    """A solid of one density. Its own origin is near it, which keeps the moments exact."""

    moments: np.ndarray
    surface: Callable[[], Surface]  # only a piece that may overlap another needs it
    transform: np.ndarray
    density: float = 1.0

    @cached_property
    def placed(self) -> Surface:
        vertices, triangles = self.surface()
        # A round shape's triangles hold a little less than it does, so they are grown to match.
        vertices = vertices * np.cbrt(self.moments[3, 3] / volume(vertices, triangles))
        return vertices @ self.transform[:3, :3].T + self.transform[:3, 3], triangles

    @cached_property
    def solid(self) -> Any:
        return to_manifold(*self.placed)


def solid_surface(shape: Shape) -> Surface:
    """Closed triangles round just what has mass."""
    pieces = _pieces(shape, 1.0)
    return from_manifold(union([p.solid for p in pieces])) if pieces[1:] else pieces[0].placed


def _pieces(shape: Shape, density: float) -> list[_Piece]:
    pieces = []
    for part, pose, material in children_of(shape):
        frame, own = matrix_of(pose), material.density if material else density
        for piece in _PIECES[type(part)](part):
            pieces.append(replace(piece, transform=frame @ piece.transform, density=own))
    return pieces


def _integrate(shape: Shape, density: float) -> MassProperties:
    pieces = _pieces(shape, density)
    origin = pieces[0].transform[:3, 3]
    pieces = [replace(p, transform=compose(np.eye(3), -origin) @ p.transform) for p in pieces]
    total = _counted_once(pieces)
    mass = float(total[3, 3])
    center = total[3, :3] / mass
    spread = total[:3, :3] - mass * np.outer(center, center)
    spread = (spread + spread.T) / 2
    return MassProperties(mass, center + origin, np.trace(spread) * np.eye(3) - spread)


def _counted_once(pieces: list[_Piece]) -> np.ndarray:
    """The moments of mass of all pieces. Where they overlap, the densest counts."""
    pieces = sorted(pieces, key=lambda piece: (-piece.density, -piece.moments[3, 3]))
    if len(pieces) > 1:
        low = np.array([piece.placed[0].min(axis=0) for piece in pieces])
        high = np.array([piece.placed[0].max(axis=0) for piece in pieces])
    total = np.zeros((4, 4))
    for i, piece in enumerate(pieces):
        own = piece.transform @ piece.moments @ piece.transform.T
        if i and len(near := np.flatnonzero(((low[:i] < high[i]) & (high[:i] > low[i])).all(1))):
            others = union([pieces[j].solid for j in near])
            shared = moments(*from_manifold(piece.solid ^ others))
            # Only the smaller share comes from triangles, which round shapes do not quite fill.
            mostly_free = shared[3, 3] < own[3, 3] / 2
            own = own - shared if mostly_free else moments(*from_manifold(piece.solid - others))
        total += piece.density * own
    return total


def _primitive(shape: Shape, size: float, *mean_squares: float) -> list[_Piece]:
    """From its volume, and the means of x², y² and z² over it."""
    return [_Piece(size * np.diag([*mean_squares, 1.0]), lambda: surface(shape), np.eye(4))]


def _capsule(shape: Shape, r: float, h: float) -> list[_Piece]:
    tube, ball = pi * r * r * h, 4 / 3 * pi * r**3
    across = (tube / 4 + ball / 5) * r * r / (tube + ball)
    along = (tube * h * h / 12 + ball * (r * r / 5 + h * h / 4 + 3 * h * r / 8)) / (tube + ball)
    return _primitive(shape, tube + ball, across, across, along)


def _cylinder(shape: Cylinder) -> list[_Piece]:
    r, h = shape.radius, shape.height
    return _primitive(shape, pi * r * r * h, r * r / 4, r * r / 4, h * h / 12)


def _closed(vertices: np.ndarray, triangles: np.ndarray) -> _Piece:
    center = vertices.mean(axis=0)
    local = vertices - center
    return _Piece(moments(local, triangles), lambda: (local, triangles), compose(np.eye(3), center))


def _mesh(shape: Mesh) -> list[_Piece]:
    closed, (vertices, triangles) = shells(*surface(shape))
    solids = _without_hollows(closed)
    if len(triangles) or not solids:
        points = vertices if len(triangles) else surface(shape)[0]
        if shape.thickness and len(triangles):
            half = unit(area_vectors(vertices[triangles]))[:, None] * shape.thickness / 2
            points = np.vstack([vertices[triangles] + half, vertices[triangles] - half])
        try:
            hull = convex_hull(points)
            solids.append((hull.vertices, hull.triangles))
        except KilnError:  # a stray line beside a solid weighs nothing
            if not solids:
                raise
    return [_closed(*solid) for solid in solids]


def _without_hollows(closed: list[Surface]) -> list[Surface]:
    """Turns shells outward. One that lies in another and faces the other way is a hollow in it."""
    signed = sorted(((volume(*shell), shell) for shell in closed), key=lambda s: -abs(s[0]))
    solids: list[Surface] = []
    low, high, signs = np.empty((len(signed), 3)), np.empty((len(signed), 3)), np.zeros(len(signed))
    for size, (vertices, triangles) in signed:
        shell = vertices, triangles if size > 0 else triangles[:, ::-1]
        n = len(solids)
        low[n], high[n] = vertices.min(axis=0), vertices.max(axis=0)
        around = (signs[:n] * size < 0) & ((low[:n] < low[n]) & (high[:n] > high[n])).all(axis=1)
        for i in np.flatnonzero(around):
            outer, inner = to_manifold(*solids[i]), to_manifold(*shell)
            if (inner ^ outer).volume() > (1 - 1e-6) * abs(size):
                solids[i] = from_manifold(outer - inner)
                break
        else:
            signs[n] = np.sign(size)
            solids.append(shell)
    return solids


def _plane(_: Plane) -> list[_Piece]:
    raise KilnError("an endless plane has no mass; give the body another shape")


_PIECES: dict[type, Callable[[Any], list[_Piece]]] = {
    Sphere: lambda s: _capsule(s, s.radius, 0.0),
    Capsule: lambda s: _capsule(s, s.radius, s.height),
    Cylinder: _cylinder,
    Box: lambda s: _primitive(s, float(np.prod(s.size)), *np.square(s.size) / 12),
    Hull: lambda s: [_closed(*surface(s))],
    Mesh: _mesh,
    Plane: _plane,
}
