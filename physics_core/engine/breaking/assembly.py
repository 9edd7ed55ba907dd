"""One Glue's pieces, and the clusters into which its whole bonds gather them.

A cluster rides on the row of one of its bodies, which takes the cluster's shape and mass, in the
axes of the Glue. The rows of the others are parked: fixed, and on no layer.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry import quaternions
from ...geometry.topology import components, grouped
from ...model import Body, Child, Compound, Glue, Model, Pose
from ...model.bonds import GROUND, bonds_of, faces_of, frame_of, moving_pieces
from ...model.mass import mass_properties
from ...model.poses import inside, inverse, pose_of
from ...model.scene import QUALITIES
from ...model.shapes import children_of
from ...model.surfaces import placed
from ..collision import tree
from ..layout import Shapes
from ..packing.shapes import ShapePacker
from .stress import Springs

_SYMMETRIC = (0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)
_COARSEST = 4.0  # parts: a larger cluster has the tolerance of one this wide
_BLOCK = 1_000_000  # pairs of a point and a part that are compared at once


@dataclass(frozen=True, eq=False)
class Clusters:
    """Each array but the first has an entry for each piece."""

    whole: np.ndarray  # for each bond
    groups: np.ndarray  # the first piece of those that whole bonds link it to
    anchored: np.ndarray
    held: np.ndarray  # it is not yet a body of its own
    carriers: np.ndarray  # the row that it rides on
    intact: bool

    def parts_as(self, other: "Clusters") -> bool:
        return bool((self.groups == other.groups).all() and (self.anchored == other.anchored).all())


def about(masses: np.ndarray, arms: np.ndarray) -> np.ndarray:
    """The inertia of points."""
    outer = np.einsum("i,ij,ik->ijk", masses, arms, arms)
    return np.einsum("ijj,kl->ikl", outer, np.eye(3)) - outer


class Assembly:
    """It never changes. Pieces are those that can move, and vectors are in the Glue's axes."""

    def __init__(self, glue: Glue, model: Model, packer: ShapePacker) -> None:
        bodies = {body.id: body for body in model.bodies}
        rows = {name: row for row, name in enumerate(bodies)}
        pieces, self.frame = moving_pieces(glue, bodies), frame_of(glue, bodies)
        poses = [inside(inverse(self.frame), pose_of(piece)) for piece in pieces]
        self.glue, self.bonds = glue, bonds_of(glue, model)
        self.rows = np.array([rows[piece.id] for piece in pieces])
        self.all_rows = np.array([rows[name] for name in glue.pieces])  # with the fixed ones
        self.intact_row = None if glue.intact is None else rows[glue.intact]
        self.rotations = np.array([pose.rotation for pose in poses])
        self._tolerance, self._share = model.tolerance, QUALITIES[model.quality]

        properties = list(map(mass_properties, pieces))
        turns = quaternions.to_matrix(self.rotations)
        self.masses = np.array([each.mass for each in properties])
        self.centers = np.array(
            [placed(p.center, at) for p, at in zip(properties, poses, strict=True)]
        )
        self.inertias = turns @ [each.inertia for each in properties] @ turns.transpose(0, 2, 1)
        self.density = float(np.mean([piece.material.density for piece in pieces]))
        self.springs = Springs(self.bonds, self.centers)

        parts = [_parts(piece, pose) for piece, pose in zip(pieces, poses, strict=True)]
        self._parts = [part for own in parts for part in own]
        self._owners = np.arange(len(pieces)).repeat(list(map(len, parts)))
        # A second copy of every part. Its tree has room for the trees of any set of clusters.
        self._packed = packer.shape(Compound(tuple(self._parts)))

    def take_leaves(self, shapes: Shapes) -> None:
        """Once the shapes are packed, and before any cluster is planted over them."""
        root = self._packed.node
        nodes = shapes.nodes[root : shapes.nodes["end"][root]]
        self._nodes, self._leaves = nodes, nodes[nodes["item"] >= 0]
        self._coarsest = _COARSEST * np.median(self._leaves["upper"] - self._leaves["lower"])
        self._leaf_parts = self._leaves["item"] - self._leaves["item"].min()
        self._leaf_owners = self._owners[self._leaf_parts]

    @cached_property
    def first(self) -> Clusters:
        return self._clusters(np.ones(len(self.bonds.ends), bool), self.intact_row is not None)

    def clusters(self, whole: np.ndarray) -> Clusters:
        clusters = self._clusters(whole, False)
        intact = self.first.intact and clusters.parts_as(self.first)
        return self._clusters(whole, True) if intact else clusters

    def _clusters(self, whole: np.ndarray, intact: bool) -> Clusters:
        (a, b), count = self.bonds.ends[whole].T, len(self.rows)
        groups = components(count, a[b != GROUND], b[b != GROUND])
        anchored = np.isin(groups, groups[a[b == GROUND]])
        held = intact | anchored | (np.bincount(groups)[groups] > 1)
        carriers = np.full(count, self.intact_row) if intact else self.rows[groups]
        return Clusters(whole, groups, anchored, held, carriers, intact)

    def plant(self, clusters: Clusters) -> dict[int, np.ndarray]:
        """Writes each cluster's tree. Gives its nodes and its root's place, by its carrier."""
        held, roots, used = np.flatnonzero(clusters.held[self._leaf_owners]), {}, 0
        carriers = clusters.carriers[self._leaf_owners[held]]
        for group in grouped(carriers) if len(held) else ():
            leaves = self._leaves[held[group]]
            nodes = tree.build(leaves["lower"], leaves["upper"])
            is_leaf = nodes["item"] >= 0
            nodes["triangle"][is_leaf] = leaves["triangle"][nodes["item"][is_leaf]]
            nodes["item"][is_leaf] = leaves["item"][nodes["item"][is_leaf]]
            nodes["end"] += self._packed.node + used
            self._nodes[used : used + len(nodes)] = nodes
            roots[int(carriers[group[0]])], used = nodes, used + len(nodes)
        return roots

    def shape_row(self, row: np.void, pieces: np.ndarray, nodes: np.ndarray) -> None:
        """Gives a carrier the shape and mass of its pieces."""
        masses = self.masses[pieces]
        center = masses @ self.centers[pieces] / masses.sum()
        inertia = self.inertias[pieces] + about(masses, self.centers[pieces] - center)
        row["center"], row["inertia"] = center, inertia.sum(axis=0)[_SYMMETRIC]
        row["inverse_mass"] = (row["inverse_mass"] > 0) / masses.sum()
        reach = np.maximum(nodes["upper"] - center, center - nodes["lower"])[nodes["item"] >= 0]
        row["radius"] = row["corner_radius"] = np.linalg.norm(reach, axis=1).max()
        row["size"] = np.median(nodes[0]["upper"] - nodes[0]["lower"])
        row["tolerance"] = self._tolerance or min(row["size"], self._coarsest) * self._share
        row["node"], row["simple"] = nodes[0]["end"] - len(nodes), False
        row["round"] = self._packed.round

    @cached_property
    def thickness(self) -> float:
        """Of its thinner pieces."""
        lower, upper = np.full((2, len(self.rows), 3), [[[np.inf]], [[-np.inf]]])
        np.minimum.at(lower, self._leaf_owners, self._leaves["lower"])
        np.maximum.at(upper, self._leaf_owners, self._leaves["upper"])
        return float(np.quantile((upper - lower).min(axis=1), 0.1))

    @cached_property
    def _planes(self) -> np.ndarray:
        """[part, face, 4], filled up with repeats. A part with more faces has a sample of them."""
        planes = np.empty((len(self._parts), 32, 4))
        for own, part in zip(planes, self._parts, strict=True):
            faces = faces_of(part.shape)
            chosen = np.linspace(0, len(faces.normals) - 1, len(own)).round().astype(int)
            own[:, :3] = faces.normals[chosen] @ quaternions.to_matrix(part.pose.rotation).T
            corners = placed(np.array([faces.polygons[i][0] for i in chosen]), part.pose)
            own[:, 3] = (own[:, :3] * corners).sum(axis=1)
        return planes

    def pieces_at(self, points: np.ndarray, rows: np.ndarray, clusters: Clusters) -> np.ndarray:
        """For each point, the nearest piece of those that ride on its row."""
        found = np.empty(len(points), int)
        carriers = clusters.carriers[self._leaf_owners]
        for own in grouped(rows) if len(rows) else ():
            leaves = np.flatnonzero(carriers == rows[own[0]])
            lower, upper = self._leaves["lower"][leaves], self._leaves["upper"][leaves]
            for block in np.array_split(own, len(own) * len(leaves) // _BLOCK + 1):
                at = points[block, None]
                away = np.maximum(lower - at, at - upper).max(axis=2).clip(0)
                slack = 0.05 * (upper - lower).max(axis=1)
                point, leaf = np.nonzero(away <= away.min(axis=1, keepdims=True) + slack)
                planes = self._planes[self._leaf_parts[leaves[leaf]]]
                heights = (planes[..., :3] * at[point]).sum(axis=2) - planes[..., 3]
                order = np.lexsort((heights.max(axis=1), point))
                nearest = order[np.searchsorted(point[order], np.arange(len(block)))]
                found[block] = self._leaf_owners[leaves[leaf[nearest]]]
        return found


def _parts(piece: Body, pose: Pose) -> list[Child]:
    return [
        Child(shape, inside(pose, inner), material or piece.material)
        for shape, inner, material in children_of(piece.shape)
    ]
