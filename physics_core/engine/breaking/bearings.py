"""Spreads a resting contact over all the pieces that lie against the other body.

The solver holds a whole wall up by four points, which would crush the four pieces that have them.
"""

import numpy as np

from ...geometry.sampling import ranks
from ...geometry.topology import sums
from ...model.bonds import GAP
from ..collision.broad_phase import ends
from ..layout import Shapes
from .assembly import Assembly, Clusters, about
from .intruders import gaps, meet
from .loads import Pushes, on_pieces

_SLIGHT = 0.03  # of what pulls a piece off: a smaller force does no harm at a point


def spreading(
    contacts: Pushes,
    assembly: Assembly,
    clusters: Clusters,
    bodies: np.ndarray,
    pieces: np.ndarray,
    shapes: Shapes,
) -> np.ndarray:
    """What to add to each piece's load. `pieces` are their rows as bodies of their own.

    Each pair keeps its force and torque, and its pieces share them as rivets would.
    """
    count, least = len(pieces), _SLIGHT * assembly.glue.strength * assembly.thickness**2
    contacts = contacts.where(np.linalg.norm(contacts.amounts, axis=1) > least)
    keys = contacts.rows.astype(np.int64) << 32 | contacts.others
    keys, of_points = np.unique(keys, return_inverse=True)
    pairs, bearers = _touching(*ends(keys), clusters, bodies, pieces, shapes)
    borne = np.isin(of_points, pairs)
    if not borne.any():
        return np.zeros((count, 6))
    pressed, wrenches = on_pieces(contacts.where(borne), assembly, clusters, bodies)
    used, pairs = np.unique(pairs, return_inverse=True)
    of_points, centers = np.searchsorted(used, of_points[borne]), assembly.centers

    areas = assembly.masses[bearers] ** (2 / 3)
    shares = areas / np.bincount(pairs, areas)[pairs]
    middles = sums(pairs, shares[:, None] * centers[bearers], len(used))
    arms = centers[bearers] - middles[pairs]
    own = assembly.inertias[bearers] * (shares / assembly.masses[bearers])[:, None, None]
    torques = wrenches[:, 3:] + np.cross(centers[pressed] - middles[of_points], wrenches[:, :3])
    turning = np.linalg.solve(
        sums(pairs, own + about(shares, arms), len(used)),
        sums(of_points, torques, len(used))[..., None],
    )[pairs]
    forces = sums(of_points, wrenches[:, :3], len(used))[pairs] + np.cross(turning[..., 0], arms)
    spread = np.hstack([shares[:, None] * forces, (own @ turning)[..., 0]])
    return sums(bearers, spread, count) - sums(pressed, wrenches, count)


def _touching(
    rows: np.ndarray,
    others: np.ndarray,
    clusters: Clusters,
    bodies: np.ndarray,
    pieces: np.ndarray,
    shapes: Shapes,
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's number, once for each piece on its row that touches its other; and those."""
    order = clusters.carriers.argsort(kind="stable")
    first, last = np.searchsorted(clusters.carriers[order], [rows, rows + 1])
    pairs = np.arange(len(rows)).repeat(last - first)
    chosen = order[first[pairs] + ranks(last - first)]
    near = meet(pieces[chosen], bodies[others[pairs]])
    pairs, chosen = pairs[near], chosen[near]
    reach = GAP * pieces["size"][chosen]
    touches = gaps(shapes, pieces[chosen], bodies[others[pairs]], reach) < reach
    return pairs[touches], chosen[touches]
