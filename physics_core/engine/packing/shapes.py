"""Shapes as trees of convex parts."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import KilnError
from ...geometry import quaternions
from ...geometry.topology import neighbors, weld
from ...model import Box, Capsule, Cylinder, Hull, Material, Mesh, Plane, Pose, Shape, Sphere, Track
from ...model.materials import COMBINE_RULES
from ...model.shapes import children_of
from ...model.surfaces import polytope
from ...model.values import samples
from .. import layout
from ..collision import tree
from ..constants import FLAT_EDGE, MAX_SAT_FACES
from ..layout import EDGE, FACET, MATERIAL, NODE, PART, VERTEX, Shapes

PLANE_EXTENT = 1e7  # of its bounds only
WELD = 1e-7  # of a mesh's extent: the rounding of the 32-bit floats that meshes come in


@dataclass(frozen=True)
class Deformation:
    """The vertices of a mesh that deforms, and where they are in the table."""

    track: Track
    pose: Pose
    first_vertex: int


@dataclass(frozen=True)
class PackedShape:
    node: int
    lower: np.ndarray
    upper: np.ndarray
    outline: np.ndarray  # x, y, z, radius: spheres whose hull holds the shape
    simple: bool
    round: bool
    deformations: tuple[Deformation, ...]


class _Table:
    """An array that is gathered piece by piece."""

    def __init__(self, dtype: np.dtype) -> None:
        self._pieces, self.size = [np.zeros(0, dtype)], 0

    def add(self, count: int) -> np.ndarray:
        return self.append(np.zeros(count, self._pieces[0].dtype))

    def append(self, piece: np.ndarray) -> np.ndarray:
        self._pieces.append(piece)
        self.size += len(piece)
        return piece

    def joined(self) -> np.ndarray:
        return np.concatenate([p.view(np.uint8) for p in self._pieces]).view(self._pieces[0].dtype)


def posed(points: np.ndarray, pose: Pose) -> np.ndarray:
    return points if pose == Pose() else quaternions.rotate(pose.rotation, points) + pose.position


class ShapePacker:
    """Packs each shape and material once, however many bodies have it."""

    def __init__(self, edges: np.ndarray | None = None) -> None:
        """Two hulls can only be compared in one table, so it can go on from another's `edges`."""
        self._nodes, self._parts, self._edges = _Table(NODE), _Table(PART), _Table(EDGE)
        self._facets, self._vertices = _Table(FACET), _Table(VERTEX)
        self._materials: dict[Material, int] = {}
        self._packed: dict[Shape, PackedShape] = {}
        self._deformations: list[Deformation] = []
        if edges is not None:
            self._edges.append(edges)

    @property
    def materials(self) -> tuple[Material, ...]:
        return tuple(self._materials)

    def material(self, material: Material | None) -> int:
        if material is None:
            return -1
        return self._materials.setdefault(material, len(self._materials))

    def shape(self, shape: Shape) -> PackedShape:
        if shape not in self._packed:
            self._packed[shape] = self._pack(shape)
        return self._packed[shape]

    def finish(self) -> Shapes:
        materials = [
            (
                m.friction,
                max(m.static_friction or 0, m.friction),
                m.rolling_friction,
                m.restitution,
                COMBINE_RULES.index(m.friction_combine),
                COMBINE_RULES.index(m.restitution_combine),
                0.0,  # these two can be keyed: see `forces.softness`
                0.0,
            )
            for m in self._materials
        ]
        tables = self._nodes, self._parts, self._edges, self._facets, self._vertices
        nodes, parts, edges, facets, vertices = (table.joined() for table in tables)
        return Shapes(nodes, parts, edges, facets, vertices, np.array(materials, MATERIAL))

    def _pack(self, shape: Shape) -> PackedShape:
        bounds, outlines, leaves, kinds = [], [], [], []
        self._deformations = []
        for child, pose, material in children_of(shape):
            first_facet, part = self._facets.size, self._parts.add(1)[0]
            part["material"] = self.material(material)
            corners = PACKERS[type(child)](self, child, pose, part)  # [leaf, corner, xyz]
            radius = part["radius"] + part["disc"]
            bounds.append((corners.min(axis=1) - radius, corners.max(axis=1) + radius))
            outlines.append(np.insert(corners.reshape(-1, 3), 3, radius, axis=1))
            leaves.append(
                np.add((self._parts.size - 1, first_facet), np.outer(range(len(corners)), (0, 1)))
            )
            kinds.append(part["kind"])

        lower, upper = np.concatenate(bounds, axis=1)
        root, nodes = self._nodes.size, self._nodes.append(tree.build(lower, upper))
        is_leaf = nodes["item"] >= 0
        nodes["item"][is_leaf], nodes["triangle"][is_leaf] = np.vstack(leaves)[
            nodes["item"][is_leaf]
        ].T
        nodes["end"] += root
        return PackedShape(
            node=root,
            lower=nodes[0]["lower"],
            upper=nodes[0]["upper"],
            outline=np.vstack(outlines),
            simple=len(kinds) == 1 and kinds[0] != layout.TRIANGLE,
            round=min(kinds) <= layout.CYLINDER,
            deformations=tuple(self._deformations),
        )

    # Each of these fills in a part, and returns the corners of the cores of its leaves.

    def _axial(self, kind: int, height: float, pose: Pose, part: Any) -> np.ndarray:
        part["kind"] = kind
        part["ends"] = posed(np.array([(0, 0, -height / 2), (0, 0, height / 2)]), pose)
        return part["ends"][None]

    def _sphere(self, sphere: Sphere, pose: Pose, part: Any) -> np.ndarray:
        part["radius"] = sphere.radius
        return self._axial(layout.POINT, 0.0, pose, part)

    def _capsule(self, capsule: Capsule, pose: Pose, part: Any) -> np.ndarray:
        part["radius"] = capsule.radius
        kind = layout.SEGMENT if capsule.height > 1e-9 * capsule.radius else layout.POINT
        return self._axial(kind, capsule.height, pose, part)

    def _cylinder(self, cylinder: Cylinder, pose: Pose, part: Any) -> np.ndarray:
        part["disc"] = cylinder.radius
        return self._axial(layout.CYLINDER, cylinder.height, pose, part)

    def _plane(self, plane: Plane, pose: Pose, part: Any) -> np.ndarray:
        part["kind"], part["ends"] = layout.PLANE, ((0, 0, 0), (0, 0, 1))
        return np.array([[(-1, -1, -1), (1, 1, 0)]]) * PLANE_EXTENT

    def _hull(self, shape: Box | Hull, pose: Pose, part: Any) -> np.ndarray:
        hull, first = polytope(shape), self._edges.size
        vertices, sizes = posed(hull.vertices, pose), np.array([len(f) for f in hull.faces])
        tails, ends = np.concatenate(hull.faces), np.cumsum(sizes)
        following = np.arange(1, len(tails) + 1)
        following[ends - 1] = ends - sizes
        tips, faces = tails[following], np.repeat(np.arange(len(sizes)), sizes)

        order = np.argsort(tails, kind="stable")  # so that the edges that leave a vertex adjoin
        place = np.argsort(order) + first
        fans = np.searchsorted(tails[order], np.arange(len(vertices) + 1)) + first
        edges = self._edges.add(len(tails))
        edges["tip"] = vertices[tips[order]]
        edges["normal"] = quaternions.rotate(pose.rotation, hull.normals)[faces[order]]
        edges["fan_start"], edges["fan_end"] = fans[tips[order]], fans[tips[order] + 1]
        edges["next"] = place[following[order]]

        spans = np.add.reduceat(np.cross(hull.vertices[tails], hull.vertices[tips]), ends - sizes)
        largest = np.argsort(-(spans * hull.normals).sum(axis=1), kind="stable")[:MAX_SAT_FACES]
        chain = place[ends[largest] - 1]
        edges["next_face"][chain - first] = *chain[1:], -1
        part["kind"], part["edge"] = layout.HULL, chain[0]
        return vertices[None]

    def _mesh(self, mesh: Mesh, pose: Pose, part: Any) -> np.ndarray:
        vertices = samples(mesh.vertices)[0]
        if isinstance(mesh.vertices, Track):
            # Any edge may come to be a ridge, and vertices that meet now may part.
            triangles, kept = mesh.triangles, np.arange(len(mesh.triangles))
            ridges = np.full(len(kept), 0b111111)
            self._deformations.append(Deformation(mesh.vertices, pose, self._vertices.size))
        else:
            distance = WELD * np.ptp(vertices, axis=0).max()
            vertices, triangles, kept = weld(vertices, mesh.triangles, distance)
            if not len(triangles):
                raise KilnError("its mesh has no triangle with any area; give it faces")
            ridges = _ridges(vertices, triangles)

        facets = self._facets.add(len(triangles))
        facets["corners"], facets["ridges"] = triangles + self._vertices.size, ridges
        facets["material"] = part["material"]
        if mesh.triangle_materials is not None:
            indices = np.array([*map(self.material, mesh.materials), part["material"]])
            facets["material"] = indices[mesh.triangle_materials[kept]]
        self._vertices.add(len(vertices))["position"] = vertices = posed(vertices, pose)
        part["kind"], part["radius"] = layout.TRIANGLE, mesh.thickness / 2
        part["two_sided"] = mesh.two_sided
        return vertices[triangles]


PACKERS: dict[type, Callable[[ShapePacker, Any, Pose, Any], np.ndarray]] = {
    Sphere: ShapePacker._sphere,
    Capsule: ShapePacker._capsule,
    Cylinder: ShapePacker._cylinder,
    Plane: ShapePacker._plane,
    Box: ShapePacker._hull,
    Hull: ShapePacker._hull,
    Mesh: ShapePacker._mesh,
}


def _ridges(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """The `ridges` of each facet, by where its neighbors lie. Their winding does not matter."""
    corners, across = vertices[triangles], neighbors(triangles)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300
    middles, bits = corners.mean(axis=1), np.zeros(len(triangles), np.int32)
    for k in range(3):
        outward = np.cross(corners[:, (k + 1) % 3] - corners[:, k], normals)
        outward /= np.linalg.norm(outward, axis=1, keepdims=True) + 1e-300
        to_neighbor = middles[across[:, k]] - corners[:, k]
        rise, run = (to_neighbor * normals).sum(axis=1), (to_neighbor * outward).sum(axis=1)
        is_open = across[:, k] < 0
        bits |= (is_open | (rise < -FLAT_EDGE * run)) << k
        bits |= (is_open | (rise > FLAT_EDGE * run)) << k + 3
    return bits
