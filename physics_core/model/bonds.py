"""Where a Glue holds: the polygons in which its pieces' shapes lie face to face."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from ..errors import KilnError, naming
from ..geometry import quaternions
from ..geometry.sampling import diagonal, ranks, unit
from ..geometry.topology import area_vectors
from .bodies import Body
from .glue import Glue
from .poses import inside, inverse, pose_of
from .scene import Model
from .shapes import Box, Hull, Plane, Shape, children_of
from .surfaces import placed, polytope, surface
from .values import Pose

GROUND = -1  # in `Bonds.ends`: whatever is fixed

GAP = 0.005  # of a piece's diagonal: faces nearer than this touch
_ASKEW = 0.02  # radians, by which two faces that touch may differ
_SLIVER = 1e-4  # of its pieces' largest bonds: a smaller one is left out


@dataclass(frozen=True, eq=False)
class Bonds:
    """In the axes of `frame_of`. Pieces are numbered as in `moving_pieces`."""

    ends: np.ndarray  # [bond, 2]; the second may be GROUND
    normals: np.ndarray  # from the first end to the second
    areas: np.ndarray
    centers: np.ndarray
    spreads: np.ndarray  # [bond, 3, 3]: the integral of r rᵀ over its area, about its center
    corners: np.ndarray  # of all bonds, each from its center
    starts: np.ndarray  # each bond's first corner


class Faces(NamedTuple):
    polygons: list[np.ndarray]
    normals: np.ndarray


def frame_of(glue: Glue, bodies: dict[str, Body]) -> Pose:
    return pose_of(bodies[glue.bodies[0]])


def moving_pieces(glue: Glue, bodies: dict[str, Body]) -> list[Body]:
    return [bodies[name] for name in glue.pieces if bodies[name].ever_dynamic]


def faces_of(shape: Shape) -> Faces:
    """Of a simple shape. An endless plane has one, whose corners mean nothing."""
    if isinstance(shape, Hull | Box):
        hull = polytope(shape)
        return Faces([hull.vertices[face] for face in hull.faces], hull.normals)
    vertices, triangles = surface(shape)
    return Faces(list(vertices[triangles]), unit(area_vectors(vertices[triangles])))


def bonds_of(glue: Glue, model: Model) -> Bonds:
    bodies = {body.id: body for body in model.bodies}
    frame, pieces = frame_of(glue, bodies), moving_pieces(glue, bodies)
    named = set(glue.pieces)
    others = named | {name for other in model.glues for name in other.bodies}
    fixed = [
        body
        for body in model.bodies
        if body.type == "fixed" and (body.id in named or (glue.anchored and body.id not in others))
    ]
    own = _Sheets(pieces, frame)
    found = _face_to_face(own, own)
    for body in fixed:
        found += _to_ground(own, body, frame)
    if glue.anchored and all(b != GROUND for _, b, _, _ in found):
        raise KilnError(
            f'"{glue.id}" is anchored, but no face of it lies against a fixed body; move it there, '
            "or make its lowest pieces fixed"
        )
    return _measured(found)


Found = tuple[int, int, np.ndarray, np.ndarray]  # two ends, a normal and a polygon


class _Sheets:
    """Every face of some bodies."""

    def __init__(self, bodies: Sequence[Body], frame: Pose) -> None:
        corners, normals, owners, gaps = [], [], [], []
        sizes: list[int] = []
        for number, body in enumerate(bodies):
            pose = inside(inverse(frame), pose_of(body))
            for shape, inner, _ in children_of(body.shape):
                with naming(f'Body "{body.id}"'):
                    faces = faces_of(shape)
                corners.append(placed(placed(np.concatenate(faces.polygons), inner), pose))
                turn = quaternions.to_matrix(pose.rotation) @ quaternions.to_matrix(inner.rotation)
                normals.append(faces.normals @ turn.T)
                sizes += map(len, faces.polygons)
                owners += [number] * len(faces.polygons)
                gaps += [GAP * diagonal(corners[-1])] * len(faces.polygons)
        self.corners, self.normals = np.concatenate(corners), np.concatenate(normals)
        self.owners, self.gaps = np.array(owners), np.array(gaps)
        self.starts = np.cumsum([0, *sizes])
        self.lower = np.minimum.reduceat(self.corners, self.starts[:-1])
        self.upper = np.maximum.reduceat(self.corners, self.starts[:-1])
        self.middles = np.add.reduceat(self.corners, self.starts[:-1]) / np.c_[sizes]

    def polygon(self, face: int) -> np.ndarray:
        return self.corners[self.starts[face] : self.starts[face + 1]]


def _face_to_face(own: _Sheets, other: _Sheets) -> list[Found]:
    from scipy.spatial import cKDTree

    # Faces that touch are near each other as planes, which are points in four dimensions.
    origin, size = own.middles.mean(axis=0), diagonal(own.corners)
    planes = [
        sign * np.c_[faces.normals, (faces.normals * (faces.middles - origin)).sum(axis=1) / size]
        for sign, faces in ((1, own), (-1, other))
    ]
    near = cKDTree(planes[1]).query_ball_point(planes[0], _ASKEW, return_sorted=True)
    a = np.arange(len(near)).repeat(list(map(len, near)))
    b = np.fromiter(chain.from_iterable(near), int)
    gaps = np.minimum(own.gaps[a], other.gaps[b])
    apart = np.maximum(own.lower[a] - other.upper[b], other.lower[b] - own.upper[a]).max(axis=1)
    kept = (apart < gaps) & (own.owners[a] < other.owners[b] if own is other else True)

    found = []
    for i, j, gap in zip(a[kept].tolist(), b[kept].tolist(), gaps[kept].tolist(), strict=True):
        shared = _shared(own.polygon(i), other.polygon(j), own.normals[i])
        if shared is not None and abs((shared[0] - other.middles[j]) @ other.normals[j]) < gap:
            end = other.owners[j] if own is other else GROUND
            found.append((own.owners[i], end, own.normals[i], shared))
    return found


def _to_ground(own: _Sheets, body: Body, frame: Pose) -> list[Found]:
    """Faces that lie against a fixed body, or are sunk in a convex part of it."""
    fixed = _Sheets([body], frame)
    is_plane = isinstance(body.shape, Plane)
    apart = np.maximum(own.lower.min(0) - fixed.upper.max(0), fixed.lower.min(0) - own.upper.max(0))
    if apart.max() > own.gaps.max() and not is_plane:
        return []
    if not is_plane and (found := _face_to_face(own, fixed)):
        return found
    sunk, first = np.zeros(len(own.owners), bool), 0
    for shape, _, _ in children_of(body.shape):
        faces = slice(first, first := first + len(faces_of(shape).normals))
        if isinstance(shape, Hull | Box | Plane):
            normals = fixed.normals[faces]
            heights = own.corners @ normals.T - (normals * fixed.middles[faces]).sum(axis=1)
            sunk |= np.maximum.reduceat(heights.max(axis=1), own.starts[:-1]) < own.gaps
    return [(own.owners[i], GROUND, own.normals[i], own.polygon(i)) for i in np.flatnonzero(sunk)]


def _shared(polygon: np.ndarray, opposite: np.ndarray, normal: np.ndarray) -> np.ndarray | None:
    """The part of a convex polygon that one which faces it covers (Sutherland and Hodgman)."""
    x, y, z = normal.tolist()
    points, outline = polygon.tolist(), opposite.tolist()
    for (ax, ay, az), (bx, by, bz) in pairwise([*outline, outline[0]]):
        ex, ey, ez = bx - ax, by - ay, bz - az
        ix, iy, iz = ey * z - ez * y, ez * x - ex * z, ex * y - ey * x
        depths = [(px - ax) * ix + (py - ay) * iy + (pz - az) * iz for px, py, pz in points]
        ends, points = list(zip(points, depths, strict=True)), []
        for (p, d), (q, e) in pairwise([*ends, ends[0]]):
            if d >= 0:
                points.append(p)
            if d * e < 0:
                points.append([u + (v - u) * d / (d - e) for u, v in zip(p, q, strict=True)])
        if len(points) < 3:
            return None
    return np.array(points)


def _measured(found: list[Found]) -> Bonds:
    """Leaves out the slivers in which pieces meet edge to edge."""
    if not found:
        empty = np.zeros((0, 3))
        none = np.zeros(0, int)
        return Bonds(none.reshape(0, 2), empty, none, empty, empty.reshape(0, 3, 3), empty, none)
    first, second, normals, polygons = zip(*found, strict=True)
    sizes = np.array(list(map(len, polygons)))
    corners, starts = np.concatenate(polygons), np.cumsum(sizes) - sizes
    following = starts.repeat(sizes) + (ranks(sizes) + 1) % sizes.repeat(sizes)

    # Each corner makes a triangle with the next one and the polygon's first.
    u = corners - corners[starts].repeat(sizes, axis=0)
    v = u[following]
    shares = np.linalg.norm(np.cross(u, v), axis=1) / 2
    areas = np.add.reduceat(shares, starts)
    offsets = np.add.reduceat((u + v) * shares[:, None], starts) / (3 * areas[:, None] + 1e-300)
    squares = sum(np.einsum("i,ij,ik->ijk", shares / 12, w, w) for w in (u, v, u + v))
    spreads = np.add.reduceat(squares, starts)
    spreads -= np.einsum("i,ij,ik->ijk", areas, offsets, offsets)

    ends = np.c_[first, second]
    largest = np.zeros(ends.max() + 2)
    np.maximum.at(largest, ends, areas[:, None])
    largest[GROUND] = np.inf
    kept = areas > _SLIVER * np.maximum(largest[ends].min(axis=1), 1e-3 * areas.max())
    return Bonds(
        ends[kept],
        np.array(normals)[kept],
        areas[kept],
        (corners[starts] + offsets)[kept],
        spreads[kept],
        (u - offsets.repeat(sizes, axis=0))[kept.repeat(sizes)],
        np.cumsum(sizes[kept]) - sizes[kept],
    )
