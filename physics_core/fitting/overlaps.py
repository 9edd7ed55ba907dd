"""Bodies that start inside one another."""

from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np

from ..geometry.sampling import bisected, edge_squares
from ..geometry.solids import Surface
from ..model import Body, Mesh, Model, Plane, Shape
from ..model.poses import start_matrices
from ..model.shapes import children_of
from ..model.surfaces import placed, surface
from ..model.values import samples
from .convex import Convex

DEPTH = 0.01  # of a part's narrowest extent: what is shallower than this only touches


def starting_overlaps(model: Model) -> Iterator[tuple[Body, Body]]:
    """Pairs that collide and that overlap on the first frame; the first of each is dynamic."""
    intact = {glue.intact for glue in model.glues}  # its pieces collide in its place
    bodies = tuple(body for body in model.bodies if body.id not in intact)
    if len(bodies) < 2:
        return
    skins = cache(_skins)
    cores = cache(lambda shape: [_Core(skin[0]) for skin, convex in skins(shape) if convex])
    frames = start_matrices(bodies)
    turns, places = frames[:, :3, :3], frames[:, :3, 3]
    dynamic = np.array([samples(body.type)[0] == "dynamic" for body in bodies])
    exempt = {frozenset((j.body_a, j.body_b)) for j in model.joints if not j.collide}
    glues = {name: glue for glue in model.glues for name in glue.pieces}

    def enters(a: int, b: int) -> bool:
        """Whether b reaches into a convex part of a."""
        turn, shift = turns[a].T @ turns[b], (places[b] - places[a]) @ turns[a]
        if isinstance(bodies[b].shape, Plane):
            tips = [v for (v, _), _ in skins(bodies[a].shape)]
            return any(((v - shift) @ turn[:, 2]).min() < -_margin(v) for v in tips)
        for core, ((vertices, triangles), convex) in product(
            cores(bodies[a].shape), skins(bodies[b].shape)
        ):
            vertices = vertices @ turn.T + shift
            low, high = vertices.min(axis=0), vertices.max(axis=0)
            if (low > core.hull.high).any() or (high < core.hull.low).any():
                continue
            if core.is_crossed_by(vertices[triangles]):
                return True
            if convex and Convex(vertices).heights(core.hull.center[None])[0] < 0:
                return True
        return False

    extents = cache(_extents)
    low, high = np.array([extents(body.shape) for body in bodies]).swapaxes(0, 1)
    middles = places + np.einsum("nij,nj->ni", turns, (low + high) / 2)
    halves = (high - low) / 2
    reach = np.einsum("nij,nj->ni", abs(turns), halves) - DEPTH * halves.min(axis=1, keepdims=True)
    for a, b in _near_pairs(middles - reach, middles + reach, dynamic):
        one, other = bodies[a], bodies[b]
        if one.id in glues and glues[one.id] is glues.get(other.id):
            continue
        if frozenset((one.id, other.id)) in exempt or not (_sees(one, other) and _sees(other, one)):
            continue
        if enters(a, b) or (not cores(one.shape) and enters(b, a)):
            yield one, other


class _Core:
    """A convex part, less the skin in which it only touches."""

    def __init__(self, vertices: np.ndarray) -> None:
        self.hull, self._margin = Convex(vertices), _margin(vertices)
        self._planes = self.hull.planes + (0, 0, 0, self._margin)

    def is_crossed_by(self, corners: np.ndarray) -> bool:
        near = (corners.min(axis=1) < self.hull.high) & (corners.max(axis=1) > self.hull.low)
        pending = [corners[near.all(axis=1)]]
        while pending:
            corners = pending.pop()
            if len(corners) * len(self._planes) > 1e6 and len(corners) > 1:
                pending += np.array_split(corners, 2)
                continue
            outside = corners @ self._planes[:, :3].T + self._planes[:, 3] > 0
            if not outside.any(axis=2).all():
                return True
            corners = corners[~outside.all(axis=1).any(axis=1)]
            if len(corners := corners[edge_squares(corners).max(axis=1) > self._margin**2]):
                pending.append(bisected(corners))
        return False


def _margin(vertices: np.ndarray) -> float:
    extents = np.ptp(vertices, axis=0)
    return max(DEPTH * extents.min(), DEPTH / 10 * extents.max())


def _skins(shape: Shape) -> list[tuple[Surface, bool]]:
    """Each part's surface in the body's axes, and whether it is convex."""
    parts = ((surface(part, 16), pose, part) for part, pose, _ in children_of(shape))
    return [
        ((placed(v, pose), t), not isinstance(part, Mesh | Plane)) for (v, t), pose, part in parts
    ]


def _extents(shape: Shape) -> np.ndarray:
    if isinstance(shape, Plane):
        return np.array([[-1e30] * 3, [1e30] * 3])
    vertices = surface(shape, 16)[0]
    return np.array([vertices.min(axis=0), vertices.max(axis=0)])


def _sees(a: Body, b: Body) -> bool:
    return b.id not in a.ignores and (a.mask is None or not set(a.mask).isdisjoint(b.layers))


def _near_pairs(
    low: np.ndarray, high: np.ndarray, dynamic: np.ndarray
) -> Iterator[tuple[int, int]]:
    """Sweeps along the axis on which the boxes are most spread."""
    axis = (low + high).std(axis=0).argmax()
    order = np.argsort(low[:, axis])
    low, high, dynamic = low[order], high[order], dynamic[order]
    for i, end in enumerate(np.searchsorted(low[:, axis], high[:, axis])):
        rest = slice(i + 1, end)
        near = ((low[rest] < high[i]) & (high[rest] > low[i])).all(axis=1)
        for j in np.flatnonzero(near & (dynamic[rest] | dynamic[i])) + i + 1:
            yield (order[i], order[j]) if dynamic[i] else (order[j], order[i])
