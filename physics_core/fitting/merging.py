"""Makes fewer pieces of many, while every hull keeps to the tolerance."""

import heapq
from collections.abc import Callable
from itertools import count

import numpy as np

from ..geometry.sampling import scatter, spacing_for, unit
from .clearance import Clearance
from .convex import Convex
from .pieces import Piece, joint_hull
from .splitting import snap

_NEIGHBORS = 16
_LONGEST_CHAIN, _SETBACKS = 12, 1
_LEAST_SHARE = 0.1  # of a neighbor: taking less than this leads nowhere


def merged(pieces: list[Piece], clearance: Clearance) -> list[Piece]:
    """Joins pairs, first those that add the least volume."""
    alive: dict[Piece, None] = {}
    offers: list[tuple[float, int, Piece, Piece, Convex]] = []
    order = count()

    def add(piece: Piece) -> None:
        for other in _in_sight(piece, list(alive), clearance):
            if clearance.may_allow(hull := joint_hull(piece, other)):
                added = hull.volume - piece.hull.volume - other.hull.volume
                heapq.heappush(offers, (round(added, 9), next(order), piece, other, hull))
        alive[piece] = None

    for piece in pieces:
        add(piece)
    while offers:
        _, _, a, b, hull = heapq.heappop(offers)
        if a in alive and b in alive and clearance.allows(hull):
            del alive[a], alive[b]
            add(a.plus(b, hull))
    return list(alive)


def shifted(pieces: list[Piece], clearance: Clearance, effort: int) -> list[Piece]:
    """Moves the cuts along chains of pieces, wherever that leaves the last one with nothing.

    Halving leaves a ring in 16 arcs where 10 would do. So one piece takes all that it can of a
    neighbor, what is left of that takes from the next, and so on.
    """
    pieces, todo, stop = list(pieces), list(pieces), clearance.effort + effort
    while todo and clearance.effort < stop:
        start = todo.pop(0)
        # Most chains lead nowhere, so each is walked by the probes alone before it is in earnest.
        hopeful = start in pieces and _chain(start, pieces, clearance, clearance.may_allow)
        if hopeful and (chain := _chain(start, pieces, clearance, clearance.allows)):
            old, new = chain
            pieces = [piece for piece in pieces if piece not in old] + new
            todo += new[::-1]
    return pieces


def needed(pieces: list[Piece], within: float) -> list[Piece]:
    """Leaves out those that lie `within` a distance of the rest."""
    kept = sorted(pieces, key=lambda piece: piece.hull.volume)
    wards: dict[Piece, list[np.ndarray]] = {piece: [] for piece in kept}
    for piece in list(kept):
        hull = piece.hull
        others = _nearest(piece, [other for other in kept if other is not piece], within)
        center = hull.points.mean(axis=0)
        if _uncovered(np.vstack([center, hull.points]), others, within):
            continue
        spacing = max(within / 4, spacing_for(hull.corners, 5000))
        skin = np.vstack([hull.points, scatter(hull.corners, spacing)[0]])
        points = np.vstack([skin, (skin[::8] + center) / 2, *wards[piece]])
        if not _uncovered(points, others, max(within - spacing, within / 100)):
            kept.remove(piece)
            for other in others:
                wards[other].append(points[other.hull.heights(points) <= within])
    return kept


def _uncovered(points: np.ndarray, pieces: list[Piece], within: float) -> bool:
    for piece in pieces:
        points = points[piece.hull.heights(points) > 0]
    for piece in pieces:
        far = piece.hull.heights(points) > within
        far[~far] = piece.hull.distances(points[~far]) > within
        points = points[far]
    return bool(len(points))


def _nearest(piece: Piece, others: list[Piece], within: float) -> list[Piece]:
    if not others:
        return []
    low, high = np.array([(other.hull.low, other.hull.high) for other in others]).swapaxes(0, 1)
    gaps = np.maximum(low - piece.hull.high, piece.hull.low - high).max(axis=1)
    return [others[i] for i in np.argsort(gaps)[:_NEIGHBORS] if gaps[i] <= within]


def _in_sight(piece: Piece, others: list[Piece], clearance: Clearance) -> list[Piece]:
    """Those near it that a few lines reach without crossing empty space."""
    others = _nearest(piece, others, np.inf)
    if not others:
        return []

    def few(of: Piece) -> np.ndarray:
        return of.hull.points[np.arange(6) * len(of.hull.points) // 6]

    middles = (few(piece) + np.array([few(other) for other in others])) / 2
    gaps = clearance.field(middles.reshape(-1, 3), clearance.tolerance).reshape(len(others), -1)
    return [o for o, gap in zip(others, gaps, strict=True) if gap.max() <= clearance.tolerance]


def _chain(
    start: Piece, pieces: list[Piece], clearance: Clearance, allows: Callable[[Convex], bool]
) -> tuple[list[Piece], list[Piece]] | None:
    """Some pieces, and one fewer that can stand for them."""
    old, new, taker = [start], list[Piece](), start
    last, setbacks = 0.0, 0
    while len(old) <= _LONGEST_CHAIN:
        most, best = 0.0, None
        for giver in _nearest(taker, [p for p in pieces if p not in old], clearance.tolerance):
            normals = _toward(taker.hull, giver.hull, clearance.tolerance)
            if normals and allows(hull := joint_hull(taker, giver)):
                return [*old, giver], [*new, taker.plus(giver, hull)]
            for normal in normals:
                if share := _largest_share(
                    taker, giver, normal, max(most, _LEAST_SHARE), clearance
                ):
                    most, best = share, (giver, normal)
        # A chain that will end well takes ever more of each neighbor, by and large.
        last, setbacks = most, setbacks + (most < 0.9 * last)
        if not best or setbacks > _SETBACKS:
            return None
        giver, normal = best
        for share in most * np.array([1, 0.97, 0.9, 0.75, 0.5]):
            plane = _plane_at(giver, normal, share)
            halves = giver.cut(plane, snap(clearance) / 10, clearance.field.winding)
            if halves and allows((grown := taker.plus(halves[0])).hull):
                break
        else:
            return None
        old.append(giver)
        new.append(grown)
        taker = halves[1]
    return None


def _plane_at(piece: Piece, normal: np.ndarray, share: float) -> np.ndarray:
    heights = piece.hull.points @ normal
    return np.append(normal, -heights.min() - share * np.ptp(heights))


def _toward(a: Convex, b: Convex, within: float) -> list[np.ndarray]:
    """Ways into a hull from one that touches it: across the face between, and toward its middle."""
    a_gaps = (a.planes[:, :3] @ b.points.T).min(axis=1) + a.planes[:, 3]
    b_gaps = (b.planes[:, :3] @ a.points.T).min(axis=1) + b.planes[:, 3]
    if max(a_gaps.max(), b_gaps.max()) > within:
        return []
    normals = np.vstack([a.planes[:, :3], -b.planes[:, :3]])
    across = normals[np.r_[a_gaps, b_gaps].argmax()]
    onward = unit(b.center - a.center)
    return [across, onward] if onward.any() and across @ onward < 0.9 else [across]


def _largest_share(
    taker: Piece, giver: Piece, normal: np.ndarray, least: float, clearance: Clearance
) -> float:
    """Of the giver's length along `normal`; zero if it is under `least`."""
    own = np.vstack([giver.vertices, giver.inner])
    edges = giver.edges

    def fits(share: float) -> bool:
        over = own @ normal + _plane_at(giver, normal, share)[3]
        a, b = edges[:, over[edges[0]] * over[edges[1]] < 0]
        section = own[a] + (own[b] - own[a]) * (over[a] / (over[a] - over[b]))[:, None]
        return clearance.may_allow(Convex(np.vstack([taker.hull.points, own[over <= 0], section])))

    if not fits(least):
        return 0.0
    low, high = least, 1.0
    while high - low > 0.01:
        middle = (low + high) / 2
        low, high = (middle, high) if fits(middle) else (low, middle)
    return low
