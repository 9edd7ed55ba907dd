"""A user's mesh as one solid that can be cut, whose faces remember where they came from."""

from typing import Any

import numpy as np

from ...errors import KilnError
from ...geometry.sampling import diagonal, scatter, spacing_for
from ...geometry.solids import Surface, from_manifold, shells, union, volume
from ...geometry.topology import components, grouped, open_edges
from ...geometry.winding import Winding

_MOST_FOLDED = 0.01  # of a shell's volume that may lie inside it twice, as in many scans
_WELDED = 1e-5  # of the mesh's size: welding moves no face as far
_MOST_TRIES = 200_000  # random points in the bounds of a thin mesh, beyond 4 for each sample


def solid_of(vertices: np.ndarray, triangles: np.ndarray, fill_holes: bool) -> tuple[Any, int]:
    """The union of the mesh's shells, and the id that manifold3d gives to the mesh's own faces.

    The face id of such a face is the index of its triangle. A hole's lid has the next number.
    """
    from manifold3d import Manifold, Mesh64
    from scipy.spatial import cKDTree

    closed, near = _closed_shells(vertices, triangles, fill_holes), _WELDED * diagonal(vertices)
    own, middles = Manifold.reserve_ids(1), cKDTree(vertices[triangles].mean(axis=1))
    closed.sort(key=lambda shell: -abs(volume(*shell)))
    solids: list[Any] = []
    outward = volume(*closed[0]) > 0
    for points, faces in closed:
        _refuse_folds((points, faces))
        is_outward = volume(points, faces) > 0
        # Where it finds none, a query gives their number.
        sources = middles.query(points[faces].mean(axis=1), distance_upper_bound=near)[1]
        solid = Manifold(
            Mesh64(
                np.array(points, order="C"),
                np.array(faces if is_outward else faces[:, ::-1], np.uint64, order="C"),
                run_index=np.array([0, faces.size], np.uint64),
                run_original_id=np.array([own], np.uint32),
                face_id=sources.astype(np.uint64),
            )
        )
        if solid.is_empty():
            raise KilnError("its mesh has faces inside itself; delete them, or remesh it")
        # One that lies in another and faces the other way is a hollow.
        if is_outward != outward and (solid - union(solids)).volume() < 1e-6 * solid.volume():
            solids = [union(solids) - solid]
        else:
            solids.append(solid)
    return union(solids), own


def _closed_shells(vertices: np.ndarray, triangles: np.ndarray, fill_holes: bool) -> list[Surface]:
    closed, rest = shells(vertices, triangles)
    if edges := int(open_edges(rest[1]).sum()):
        if not fill_holes:
            raise KilnError(
                f"its mesh is open along {edges:,} edges, so it has no inside; turn on Fill Holes, "
                "or give it a Solidify modifier to break it as a shell"
            )
        more, rest = shells(*_with_lids(*rest))
        closed += more
    if len(rest[1]) and abs(volume(*rest)) > _WELDED * diagonal(vertices) ** 3:
        raise KilnError("its mesh has faces inside itself; delete them, or remesh it")
    if not closed:
        raise KilnError("its mesh has no volume; give it a Solidify modifier")
    return closed


def _with_lids(vertices: np.ndarray, triangles: np.ndarray) -> Surface:
    """Each hole gets a fan of triangles round its middle."""
    rim = open_edges(triangles)
    starts, ends = triangles[rim], triangles[:, (1, 2, 0)][rim]
    holes = np.unique(components(len(vertices), starts, ends)[starts], return_inverse=True)[1]
    middles = [vertices[starts[own]].mean(axis=0) for own in grouped(holes)]
    lids = np.c_[ends, starts, len(vertices) + holes]
    return np.vstack([vertices, middles]), np.vstack([triangles, lids])


def _refuse_folds(shell: Surface) -> None:
    points = np.random.default_rng(0).uniform(shell[0].min(0), shell[0].max(0), (2000, 3))
    turns = np.rint(Winding(*shell)(points) * np.sign(volume(*shell)))
    if ((turns < 0) | (turns > 1)).sum() > max(_MOST_FOLDED * np.count_nonzero(turns), 5):
        raise KilnError("its mesh passes through itself; give it a Remesh modifier, or mend it")


def samples_in(solid: Any, count: int, seed: int) -> np.ndarray:
    """Points spread through it, in random order. A very thin one is topped up from its surface."""
    vertices, triangles = from_manifold(solid)
    rng, low, high = np.random.default_rng(seed), vertices.min(axis=0), vertices.max(axis=0)
    tries = min(1.2 * count * (high - low).prod() / solid.volume(), 4 * count + _MOST_TRIES)
    points = rng.uniform(low, high, (int(tries), 3))
    points = points[Winding(vertices, triangles).inside(points)]
    if len(points) < count / 2:
        corners = vertices[triangles]
        more = rng.permutation(scatter(corners, spacing_for(corners, 2 * count))[0])
        points = np.vstack([points, more])
    return rng.permutation(points[:count])
