"""The shapes of KHR and OMI colliders, with their nodes' scale applied."""

from functools import cache

import numpy as np

from ...errors import KilnError
from ...geometry import matrices, quaternions
from ...geometry.topology import joined, weld
from ...model import Box, Capsule, Cylinder, Hull, Mesh, Plane, Pose, Shape, Sphere, limits
from ...model.surfaces import surface
from ...model.values import between, flag, integer, positive, text, tuple_of
from ..json_text import Item
from ..losses import Note
from ..targets import Y_UP
from .document import Document
from .nodes import Tree, local_matrices
from .target import SHAPES

_EVEN = 1e-4  # scales this near to one another are the same
_TRIANGLES, _STRIP, _FAN = 4, 5, 6

# A round shape's default radius and height, by extension.
_ROUND = {
    (SHAPES, "capsule"): (0.25, 0.5),
    (SHAPES, "cylinder"): (0.25, 0.5),
    ("OMI_physics_shape", "capsule"): (0.5, 1.0),
    ("OMI_physics_shape", "cylinder"): (0.5, 2.0),
}


class ShapeReader:
    def __init__(self, document: Document, tree: Tree) -> None:
        self._document, self._tree = document, tree
        self._listed, self._of_node = cache(self._new_listed), cache(self._new_of_node)
        self._of_mesh, self._surface = cache(self._new_of_mesh), cache(self._new_surface)
        self._scaled = cache(_scaled)
        self._triangles = 0
        self.approximate: set[Shape] = set()

    def shape(self, holder: Item) -> Shape | None:
        """Of a collider or a trigger, in Kiln's axes. None if it names none."""
        document = self._document
        if not (geometry := holder["geometry"]):
            if holder["shape"].read(integer, -1) == -1:
                return None
            extension, geometry = "OMI_physics_shape", holder
        else:
            extension = SHAPES
        convex = geometry["convexHull"].read(flag, False)
        if geometry["shape"]:
            listed = document["extensions"][extension]["shapes"]
            return self._listed(extension, geometry["shape"].index_in(listed))
        if geometry["node"] or not geometry["mesh"]:
            return self._of_node(geometry["node"].index_in(document["nodes"]), convex)
        return self._of_mesh(geometry["mesh"].index_in(document["meshes"]), convex)

    def placed(self, shape: Shape, matrix: np.ndarray, note: Note) -> tuple[Shape, Pose]:
        """`matrix` goes from the shape's axes to its body's, and may stretch."""
        rotation, stretch = matrices.split(matrix)
        if abs(stretch - np.eye(3)).max() > 1e-6:
            scaled = self._scaled(shape, stretch.round(7).tobytes())
        else:
            scaled = shape
        if shape in self.approximate or (type(scaled) is Hull and type(shape) not in (Hull, Box)):
            note("Replaced a tapered or unevenly scaled round shape with a convex hull")
        position, turn = matrix[:3, 3].round(9) + 0.0, quaternions.from_matrix(rotation).round(9)
        return scaled, Pose(tuple(position), tuple(turn + 0.0))

    def check_meshes(self) -> None:
        """Raises the first fault in any mesh, whether or not it collides."""
        for index, mesh in enumerate(self._document["meshes"]):
            self._surface(index)
            for primitive in mesh["primitives"]:
                for name in primitive["attributes"].value:
                    self._document.array(primitive["attributes"][name])
                if primitive["material"]:
                    primitive["material"].index_in(self._document["materials"])

    def _new_listed(self, extension: str, index: int) -> Shape:
        entry = self._document["extensions"][extension]["shapes"].at(index)
        given = entry[kind := entry["type"].read(text)]
        if kind == "sphere":
            return Sphere(given["radius"].read(positive, 0.5))
        if kind == "box":
            return Box(tuple(Y_UP.size(given["size"].read(tuple_of(positive, 3), (1, 1, 1)))))
        if kind == "plane":
            return _plane(given)
        if kind in ("convex", "trimesh"):
            return self._of_mesh(given["mesh"].index_in(self._document["meshes"]), kind == "convex")
        if (extension, kind) not in _ROUND:
            raise entry["type"].fault(f'Kiln does not know the shape "{kind:.40}"')
        return self._round(given, kind == "capsule", *_ROUND[extension, kind])

    def _round(self, given: Item, capsule: bool, radius: float, height: float) -> Shape:
        radius = given["radius"].read(positive, radius)
        if capsule and given["radius"]:  # OMI's older form, which Godot writes, is tip to tip
            height = max(given["height"].read(positive, 2.0) - 2 * radius, 0.0)
        else:
            height = given["height"].read(between(0) if capsule else positive, height)
        top, bottom = (given[end].read(between(0), radius) for end in ("radiusTop", "radiusBottom"))
        if not top and not bottom:
            raise given.fault("both its radii are zero; give it one")
        if top == bottom:
            return Capsule(top, height) if capsule else Cylinder(top, height)
        end = surface(Sphere(1.0))[0] if capsule else surface(Cylinder(1.0, 1.0))[0] * (1, 1, 0)
        lift = np.array([0, 0, height / 2])
        self.approximate.add(hull := Hull(np.vstack([end * top + lift, end * bottom - lift])))
        return hull

    def _new_of_mesh(self, index: int, convex: bool) -> Shape:
        return _solid(self._document["meshes"].at(index), [self._counted(index)], convex)

    def _new_of_node(self, top: int, convex: bool) -> Shape:
        """The meshes of the node and of all under it, in its own axes."""
        tree, pieces = self._tree, []
        if not tree.children[top]:
            return self._of_mesh(tree.nodes[top]["mesh"].index_in(self._document["meshes"]), convex)
        order = tree.under([top])
        frames = dict(zip(order, local_matrices([tree.nodes[i] for i in order]), strict=True))
        for index in order:
            above = frames.get(tree.parents[index])  # type: ignore[arg-type]
            frame = frames[index] = np.eye(4) if above is None else above @ frames[index]
            if mesh := tree.nodes[index]["mesh"]:
                vertices, triangles = self._counted(mesh.index_in(self._document["meshes"]))
                triangles = triangles[:, ::-1] if matrices.mirrored(frame) else triangles
                pieces.append((vertices @ frame[:3, :3].T + frame[:3, 3], triangles))
        return _solid(tree.nodes[top], pieces, convex)

    def _counted(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        vertices, triangles = self._surface(index)
        self._triangles += max(len(triangles), len(vertices) // 3)
        self._check_count(0)
        return vertices, triangles

    def _check_count(self, more: int) -> None:
        if self._triangles + more > limits.MAX_TRIANGLES:
            raise KilnError(f"its colliders have more than {limits.MAX_TRIANGLES:,} triangles")

    def _new_surface(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        mesh, pieces, count = self._document["meshes"].at(index), [], 0
        for primitive in mesh["primitives"]:
            position = primitive["attributes"]["POSITION"]
            vertices = self._document.array(position)
            if vertices.shape[1] != 3 or vertices.dtype.kind != "f":
                raise position.fault("must be three floats to a row; export it without quantizing")
            if not np.isfinite(vertices).all():
                raise position.fault("a vertex is NaN or infinite")
            pieces.append((vertices.astype(float), self._faces(primitive, len(vertices))))
            self._check_count(count := count + max(len(pieces[-1][1]), len(vertices) // 3))
        if not pieces:
            raise mesh.fault("it has no primitives")
        return joined(pieces)

    def _faces(self, primitive: Item, count: int) -> np.ndarray:
        given = primitive["indices"]
        corners = self._document.array(given).ravel() if given else np.arange(count, dtype="u4")
        if corners.dtype.kind != "u" or corners.max() >= count:
            raise given.fault(f"it names a vertex that is not among the {count:,}")
        corners, mode = corners.astype(int), primitive["mode"].read(integer, _TRIANGLES)
        if mode == _TRIANGLES:
            return corners[: len(corners) // 3 * 3].reshape(-1, 3)
        i = np.arange(len(corners) - 2 if mode in (_STRIP, _FAN) else 0)
        steps = (i, i + 1 + i % 2, i + 2 - i % 2) if mode == _STRIP else (i + 1, i + 2, 0 * i)
        return corners[np.stack(steps, axis=1)]


def _plane(given: Item) -> Shape:
    if not given["sizeX"] and not given["sizeZ"]:
        return Plane()
    vertices, triangles = surface(Plane())
    sizes = [given[name].read(positive, np.ptp(vertices)) for name in ("sizeX", "sizeZ")]
    both = given["doubleSided"].read(flag, False)
    return Mesh(np.sign(vertices) * (*sizes, 0) / 2, triangles, two_sided=both)


def _solid(source: Item, pieces: list, convex: bool) -> Shape:
    if not pieces:
        raise source.fault("a collider takes its shape from here, but there is no mesh")
    vertices, triangles = joined(pieces)
    vertices = vertices @ Y_UP.matrix[:3, :3]
    if convex:
        return Hull(np.unique(vertices, axis=0))
    if len(triangles):  # glTF parts vertices at every seam and sharp edge
        vertices, triangles, _ = weld(vertices, triangles, 1e-7 * float(np.ptp(vertices)))
    if not len(triangles):
        raise source.fault("a collider takes its triangles from here, but there are none")
    return Mesh(vertices, triangles)


def _scaled(shape: Shape, stretched: bytes) -> Shape:
    stretch = np.frombuffer(stretched).reshape(3, 3)
    x, y, z = sizes = abs(stretch.diagonal())
    square = np.count_nonzero(stretch) == 3
    round_across = square and abs(x - y) <= _EVEN * x
    even = round_across and abs(x - z) <= _EVEN * x
    match shape:
        case Plane():
            return shape
        case Box() if square:
            return Box(tuple(sizes * shape.size))
        case Cylinder() if round_across:
            return Cylinder(shape.radius * x, shape.height * z)
        case Capsule() if even:
            return Capsule(shape.radius * x, shape.height * x)
        case Sphere() if even:
            return Sphere(shape.radius * x)
        case Mesh():
            triangles = shape.triangles[:, ::-1] if matrices.mirrored(stretch) else shape.triangles
            return Mesh(surface(shape)[0] @ stretch.T, triangles, two_sided=shape.two_sided)
    return Hull((shape.points if isinstance(shape, Hull) else surface(shape)[0]) @ stretch.T)
