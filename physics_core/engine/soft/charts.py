"""The tree over the faces.

It is built on a chart of each surface, not in space, so that a branch stays one patch however the
cloth is folded. A point's place on the chart is its distance, over the surface, from three others.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra

from ...geometry.topology import edge_ends, edge_keys
from ..collision import tree
from .layout import BRANCH

NEIGHBORHOOD = 0.75  # of a face's size: how far round it the surface still counts as its patch


def branches_of(points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    corners = faces["corners"]
    a, b = edge_ends(np.unique(edge_keys(corners))).T
    sizes = np.linalg.norm(points[a] - points[b], axis=1)
    graph = sparse.csr_matrix((sizes + 1e-12, (a, b)), (len(points), len(points)))
    count, parts = connected_components(graph, directed=False)

    def from_farthest(distances: np.ndarray) -> np.ndarray:
        order = np.lexsort((distances, parts))
        farthest = order[np.bincount(parts).cumsum() - 1]
        return dijkstra(graph, directed=False, indices=farthest, min_only=True)

    first = from_farthest(from_farthest(np.zeros(len(points))))
    second = from_farthest(first)
    chart = np.c_[first, second, from_farthest(np.minimum(first, second))]
    chart /= 4 * chart.max()

    # The loose parts lie in a row, those that are near in space together.
    centers = np.transpose([np.bincount(parts, each) / np.bincount(parts) for each in points.T])
    used = np.unique(parts[corners])
    items = tree.build(centers[used], centers[used])["item"]
    places = np.zeros(count)
    places[used[items[items >= 0]]] = np.arange(len(used))
    chart[:, 0] += places[parts]

    lower, upper = chart[corners].min(axis=1), chart[corners].max(axis=1)
    reach = NEIGHBORHOOD * (upper - lower).max(axis=1, keepdims=True)
    nodes = tree.build(lower - reach, upper + reach)
    branches = np.zeros(len(nodes), BRANCH)
    for name in "end", "item":
        branches[name] = nodes[name]
    branches["chart_lower"], branches["chart_upper"] = nodes["lower"], nodes["upper"]
    labels = np.c_[faces["thing"], parts[corners[:, 0]], faces["size"]].astype(float)
    tree.move_leaves(nodes, labels, labels)
    alike = nodes["lower"] == nodes["upper"]
    branches["thing"] = np.where(alike[:, 0], nodes["lower"][:, 0], -1)
    branches["chart_lower"][~alike[:, 1]] = np.inf
    return branches


def share_out(faces: np.ndarray) -> None:
    """Gives each corner and each edge to one face. A segment's last corner repeats its second."""
    corners = faces["corners"]
    real_edges = np.where(faces["size"][:, None] == 3, True, (True, False, False))
    for name, keys, real in (
        ("own_corners", corners, True),
        ("own_edges", edge_keys(corners), real_edges),
    ):
        first = np.zeros(keys.size, bool)
        first[np.unique(keys, return_index=True)[1]] = True
        faces[name] = (first.reshape(-1, 3) & real) @ (1, 2, 4)
