"""How triangles connect: welding, neighbors, loose parts and winding."""

import numpy as np
from numpy.typing import ArrayLike


def weld(
    vertices: ArrayLike, triangles: ArrayLike, distance: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Joins vertices within `distance`, and drops triangles with no area and unused vertices.

    Gives the vertices, the triangles, and the index that each triangle had before.
    """
    vertices = np.asarray(vertices, float)
    survivors, new_index = merge_vertices(vertices, distance)
    vertices, triangles = vertices[survivors], new_index[np.asarray(triangles, int).reshape(-1, 3)]
    a, b, c = (vertices[corner] for corner in triangles.T)
    b -= a
    c -= a
    longest = np.maximum(_squares(b), _squares(c))
    kept = np.flatnonzero(_squares(np.cross(b, c)) > (1e-12 * longest) ** 2)
    return *compact(vertices, triangles[kept]), kept


def merge_vertices(vertices: np.ndarray, distance: float) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the vertices that stay, and for every vertex its place among those.

    A vertex joins a survivor near itself, so a row of close vertices never collapses to one.
    """
    from scipy.spatial import cKDTree

    # One vertex stands for each small cell, which bounds the number of pairs in a dense cluster.
    first, cell = unique_rows(np.floor(vertices * (8 / distance)) if distance else vertices)
    pairs = np.zeros((0, 2), int)
    if distance:
        tree = cKDTree(vertices[first], balanced_tree=False, compact_nodes=False)
        pairs = tree.query_pairs(distance, output_type="ndarray")
    # In index order, a row of close vertices would take a round for each.
    leader = leaders(pairs, _scrambled(np.arange(len(first), dtype=np.uint64)))
    stays = leader == np.arange(len(first))
    return first[stays], (np.cumsum(stays) - 1)[leader][cell]


def leaders(pairs: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """For each thing, itself or one that it is paired with. No two that lead are a pair."""
    leader = np.arange(len(rank))
    pairs = np.where((rank[pairs[:, 0]] < rank[pairs[:, 1]])[:, None], pairs, pairs[:, ::-1])
    while len(pairs):
        outranked = np.zeros(len(rank), bool)
        outranked[pairs[:, 1]] = True
        winners, joiners = pairs[~outranked[pairs[:, 0]]].T
        leader[joiners] = winners
        pairs = pairs[(leader[pairs] == pairs).all(axis=1)]
    return leader


def uncollapsed(triangles: np.ndarray) -> np.ndarray:
    """Which triangles have three different corners."""
    return (triangles != triangles[:, (1, 2, 0)]).all(axis=1)


def unique_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct row first appears, in order, and every row's place in that list."""
    key = np.zeros(len(rows), np.uint64)  # sorting a hash is several times faster than the rows
    for column in rows.T:
        key = _scrambled(key ^ (column + 0.0).astype(float).view(np.uint64))
    order = np.argsort(key)
    starts = np.ones(len(rows), bool)
    starts[1:] = np.diff(key[order]) != 0
    first_of = np.empty(len(rows), int)
    first_of[order] = np.minimum.reduceat(order, np.flatnonzero(starts))[np.cumsum(starts) - 1]
    is_first = first_of == np.arange(len(rows))
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[first_of]


def compact(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Drops the vertices that no triangle uses."""
    if triangles.size < len(vertices) // 8:
        indices, new_index = np.unique(triangles, return_inverse=True)
        return vertices[indices], new_index.reshape(triangles.shape)
    used = np.zeros(len(vertices), bool)
    used[triangles] = True
    return vertices[used], (np.cumsum(used) - 1)[triangles]


def joined(meshes: list[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Several meshes as one."""
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in meshes)])
    triangles = [mesh[1] + start for mesh, start in zip(meshes, starts, strict=False)]
    return np.vstack([vertices for vertices, _ in meshes]), np.vstack(triangles)


def neighbors(triangles: ArrayLike) -> np.ndarray:
    """The triangle across the edge from corner k to k + 1: -1 unless exactly two share it."""
    return twins(np.asarray(triangles)) // 3


def twins(triangles: np.ndarray) -> np.ndarray:
    """As `neighbors`, but gives the other triangle's edge, as 3 × triangle + corner."""
    keys = edge_keys(triangles).ravel()
    order = np.argsort(keys)
    same = np.r_[False, np.diff(keys[order]) == 0, False]
    pair = np.flatnonzero(same[1:-1] & ~same[:-2] & ~same[2:])
    twin = np.full(len(keys), -1)
    twin[order[pair]], twin[order[pair + 1]] = order[pair + 1], order[pair]
    return twin.reshape(-1, 3)


def edge_keys(triangles: np.ndarray) -> np.ndarray:
    """A number for each triangle's edges, which is the same whichever way the edge runs."""
    start = triangles.astype(np.int64)
    end = start[:, (1, 2, 0)]
    return np.minimum(start, end) << 32 | np.maximum(start, end)


def edge_ends(keys: np.ndarray) -> np.ndarray:
    return np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=-1)


def open_edges(triangles: np.ndarray) -> np.ndarray:
    """For each triangle's edges, whether an odd number of triangles share it."""
    _, edge, uses = np.unique(edge_keys(triangles).ravel(), return_inverse=True, return_counts=True)
    return (uses % 2 == 1)[edge].reshape(-1, 3)


def loose_parts(triangles: np.ndarray) -> list[np.ndarray]:
    """The indices of the triangles of each piece that shared vertices hold together."""
    a, b, c = triangles.T
    return grouped(components(int(triangles.max()) + 1, np.r_[a, a], np.r_[b, c])[a])


def components(count: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A label for each of `count` things, which is the same for all that links `a`-`b` connect."""
    label = np.arange(count)  # SciPy's set-up alone takes longer than this on a small mesh
    while len(a):
        np.minimum.at(label, np.maximum(a, b), np.minimum(a, b))
        while not np.array_equal(higher := label[label], label):
            label = higher
        a, b = label[a], label[b]
        a, b = a[a != b], b[a != b]
    return label


def grouped(labels: np.ndarray) -> list[np.ndarray]:
    """The indices that bear each label."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def sums(labels: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The total of the values that bear each label."""
    total = np.zeros((count, *values.shape[1:]))
    np.add.at(total, labels, values)
    return total


def winding_flips(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which triangles run against most of the area of their sheet, and a label for each sheet.

    A sheet is what edges of exactly two triangles hold together.
    """
    count, twin = len(triangles), twins(triangles).ravel()
    edge = np.flatnonzero(twin > np.arange(len(twin)))
    a, b = edge // 3, twin[edge] // 3
    clash = triangles.ravel()[edge] == triangles.ravel()[twin[edge]]
    if not clash.any():
        return np.zeros(count, bool), components(count, a, b)
    # Each triangle is two nodes, as it is and flipped; a sheet is then two components.
    labels = components(
        2 * count, np.r_[a, a + count], np.r_[b + count * clash, b + count * ~clash]
    )
    as_is, flipped = labels[:count], labels[count:]
    areas = np.linalg.norm(area_vectors(vertices[triangles]), axis=1)
    votes = np.bincount(as_is, areas, labels.max() + 1)
    tied = votes[flipped] == votes[as_is]
    flips = np.where(tied, flipped < as_is, votes[flipped] > votes[as_is])
    return flips, np.minimum(as_is, flipped)


def flipped(triangles: np.ndarray, flips: np.ndarray) -> np.ndarray:
    return np.where(flips[:, None], triangles[:, ::-1], triangles)


def rewound(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """With each sheet wound one way throughout."""
    return flipped(triangles, winding_flips(vertices, triangles)[0])


def area_vectors(corners: np.ndarray) -> np.ndarray:
    """Each triangle's normal times its area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def _squares(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", vectors, vectors)


def _scrambled(bits: np.ndarray) -> np.ndarray:
    """SplitMix64's finalizer."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ bits >> np.uint64(31)
