"""The questions that can be put to a World about where its bodies are."""

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...errors import KilnError, naming
from ...geometry import quaternions
from ...model import Material, Model, Plane, Shape, Sphere
from ...model.limits import MAX_MAGNITUDE
from ...model.values import UNTURNED, between, instance, one_of, text, tuple_of
from ..animation import Animation
from ..collision import tree
from ..layout import Shapes
from ..native.records import as_bytes
from ..packing.bodies import origins
from ..packing.shapes import ShapePacker
from ..state import State
from . import fans, probes, rays
from .hits import Hits
from .regrouping import regrouped
from .search import HIT, SEARCH, TARGET, TOUCH

Names = Iterable[str]

FINDS = ("first", "bodies", "parts")
BATCH = 16384  # queries that one thread takes at a time
POINT = Sphere(1 / MAX_MAGNITUDE)


class Queries:
    """Always answers for the bodies as they are now.

    A position is one point or an array of them, and a rotation one quaternion or an array. Only
    bodies on one of `layers` count, less those whose ids are in `ignore`. For each query, `find`
    asks for the "first" hit, the first on each of the "bodies", or the first on each of their
    convex "parts" and triangles.
    """

    def __init__(
        self,
        model: Model,
        shapes: Shapes,
        materials: Sequence[Material],
        animation: Animation,
        now: Callable[[], State],
        threads: int = 1,
    ) -> None:
        self._model, self._shapes, self._materials = model, shapes, materials
        self._animation, self._now, self._threads = animation, now, threads
        self._rows = {body.id: row for row, body in enumerate(model.bodies)}
        self._bits = {name: 1 << bit for bit, name in enumerate(model.layers)}
        self._targets = np.zeros(len(model.bodies), TARGET)
        self._state: State | None = None
        self._fans: dict[bool, tuple[Shapes, np.ndarray]] = {}
        self._packed = lru_cache(16)(self._pack)

    def cast_ray(
        self,
        start: ArrayLike,
        end: ArrayLike,
        *,
        find: str = "first",
        layers: Names | None = None,
        ignore: Names = (),
    ) -> Hits:
        with naming("Ray"):
            paths = _table(start=start, end=end)
            _check_lengths(*paths)
            return self._search(
                rays.trace, self._for_rays(len(paths[0])), paths, find, layers, ignore
            )

    def cast_shape(
        self,
        shape: Shape,
        start: ArrayLike,
        end: ArrayLike,
        rotation: ArrayLike = UNTURNED,
        *,
        find: str = "first",
        layers: Names | None = None,
        ignore: Names = (),
    ) -> Hits:
        """Moves the shape in a straight line, without turning it."""
        with naming("Shape cast"):
            table = _table(start=start, end=end, rotation=rotation)
            _check_lengths(*table[:2])
            given = self._shapes, self._probe(shape), TOUCH
            return self._search(probes.sweep, given, table, find, layers, ignore)

    def overlap(
        self,
        shape: Shape | None,
        position: ArrayLike,
        rotation: ArrayLike = UNTURNED,
        *,
        find: str = "bodies",
        layers: Names | None = None,
        ignore: Names = (),
    ) -> Hits:
        """What the shape overlaps, deepest first. With no shape, it is a point."""
        return self.closest(
            shape, position, rotation, within=0.0, find=find, layers=layers, ignore=ignore
        )

    def closest(
        self,
        shape: Shape | None,
        position: ArrayLike,
        rotation: ArrayLike = UNTURNED,
        *,
        within: float = math.inf,
        find: str = "first",
        layers: Names | None = None,
        ignore: Names = (),
    ) -> Hits:
        """The points of bodies that are nearest the shape. Its own is point + normal × distance."""
        with naming("Query"):
            places, rotations = _table(position=position, rotation=rotation)
            with naming("within"):
                reach = (MAX_MAGNITUDE if within == math.inf else between(0)(within)) - TOUCH
            given = self._shapes, self._probe(POINT if shape is None else shape), reach
            return self._search(
                probes.sweep, given, [places, places, rotations], find, layers, ignore
            )

    def forget(self) -> None:
        """For the engine, when it has moved a body without making a new State."""
        self._state = None

    def _for_rays(self, count: int) -> tuple[Shapes, np.ndarray]:
        self._look()
        if (many := count > max(BATCH, 2 * len(self._shapes.nodes))) not in self._fans:
            roots, self._targets["fan"] = np.unique(self._targets["node"], return_inverse=True)
            nodes = regrouped(self._shapes.nodes, roots) if many else self._shapes.nodes
            self._fans[many] = self._shapes._replace(nodes=nodes), fans.build(nodes, roots)
        return self._fans[many]

    def _probe(self, shape: Shape) -> Shapes:
        with naming("shape"):
            if isinstance(instance(Shape)(shape), Plane):
                raise KilnError("an endless plane can only be a body's; use a large Box")
            return self._packed(shape)

    def _pack(self, shape: Shape) -> Shapes:
        packer = ShapePacker(self._shapes.edges)
        packer.shape(shape)
        return packer.finish()

    def _search(
        self, kernel: Any, given: tuple, table: list, find: str, layers: Any, ignore: Names
    ) -> Hits:
        with naming("find"):
            one_of(FINDS)(find)
        self._look()
        self._filter(layers, ignore)

        def run(first: int) -> np.ndarray:
            rows, search = [column[first : first + BATCH] for column in table], np.zeros(1, SEARCH)
            search["only_first"], search["count"] = find == "first", len(rows[0]) + 64
            hits = np.empty(0, HIT)
            while (wanted := int(search["count"][0])) >= len(hits):
                hits, search["count"] = np.empty(wanted + 1, HIT), 0
                kernel(search, hits, self._tree, self._targets, *given, *rows)
            hits = hits[:wanted]
            hits["query"] += first
            return hits if find == "first" else _sorted(hits, find, kernel is rays.trace)

        if len(table[0]) <= BATCH:
            return Hits(run(0), self._model.bodies, self._materials)
        firsts = range(0, len(table[0]), BATCH)
        with ThreadPoolExecutor(self._threads) as pool:
            batches = pool.map(run, firsts) if self._threads > 1 else map(run, firsts)
            found = _joined(batches, len(table[0]) if find == "first" else None)
        return Hits(found, self._model.bodies, self._materials)

    def _look(self) -> None:
        """Brings the bodies' poses, and the tree of their bounds, up to date."""
        if (state := self._now()) is self._state:
            return
        self._state, bodies, targets = state, state.bodies[:-1], self._targets
        self._animation.show_meshes(state.bodies, state.tick)
        if bodies["deforms"].any():
            self._fans.clear()
        self._layers = bodies["layers"].copy()
        targets["origin"], targets["rotation"] = origins(bodies), bodies["rotation"]
        targets["node"] = bodies["node"]
        roots, turns = self._shapes.nodes[bodies["node"]], quaternions.to_matrix(bodies["rotation"])
        middles = np.einsum("nij,nj->ni", turns, roots["upper"] + roots["lower"]) / 2
        halves = np.einsum("nij,nj->ni", abs(turns), roots["upper"] - roots["lower"]) / 2
        middles += targets["origin"]
        # In any other order, the tree's kernels would be compiled a second time.
        self._tree = tree.build(*map(np.ascontiguousarray, (middles - halves, middles + halves)))

    def _filter(self, layers: Names | None, ignore: Names) -> None:
        seen = self._targets["seen"]
        with naming("layers"):
            names = () if layers is None else set(tuple_of(text)(layers))
        seen[:] = layers is None or self._layers & sum(self._bits.get(n, 0) for n in names) != 0
        with naming("ignore"):
            for name in tuple_of(text)(ignore):
                if name not in self._rows:
                    raise KilnError(f'"{name}" is not a body; give the ids of bodies')
                seen[self._rows[name]] = False


def _joined(batches: Iterable[np.ndarray], most: int | None) -> np.ndarray:
    """Given a bound, each batch is copied as it comes, so that the next can reuse its memory."""
    if most is None:
        return np.concatenate([hits.view(np.uint8) for hits in batches]).view(HIT)
    found, count = np.empty(most, HIT), 0
    for hits in batches:
        found[count : count + len(hits)].view(np.uint8)[:] = hits.view(np.uint8)
        count += len(hits)
    return found[:count]


def _table(**given: ArrayLike) -> list[np.ndarray]:
    """Checked points and quaternions, as arrays with one row for each query."""
    columns = [_rows(name, value) for name, value in given.items()]
    counts = {len(column) for column in columns} - {1}
    if len(counts) > 1:
        raise KilnError(f"{' and '.join(given)} differ in number; give as many of each, or one")
    count = counts.pop() if counts else 1
    return [column if len(column) == count else column.repeat(count, 0) for column in columns]


def _rows(name: str, value: ArrayLike) -> np.ndarray:
    width = 4 if name == "rotation" else 3
    try:
        rows = np.require(np.atleast_2d(value), float, ("C", "W"))
    except (TypeError, ValueError):
        rows = np.zeros(0)
    if rows.shape[1:] != (width,):
        raise KilnError(f"{name} must be {width} numbers, or an array with {width} to a row")
    if not max(rows.max(initial=0), -rows.min(initial=0)) <= MAX_MAGNITUDE:
        row = (abs(rows) <= MAX_MAGNITUDE).all(axis=1).argmin()
        raise KilnError(f"{name} is {rows[row].tolist()}{_where(row, rows)}; give finite values")
    if name == "rotation":
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        if not lengths.all():
            raise KilnError("rotation is all zeros; use (1, 0, 0, 0) for no rotation")
        return rows / lengths
    return rows


def _check_lengths(starts: np.ndarray, ends: np.ndarray) -> None:
    short = np.flatnonzero(abs(ends[:, 0] - starts[:, 0]) < 1e-30)  # one axis rules most out
    if len(short := short[(abs(ends[short] - starts[short]) < 1e-30).all(axis=1)]):
        raise KilnError(f"its length is zero{_where(short[0], starts)}; move its end off its start")


def _where(row: int, rows: np.ndarray) -> str:
    return f" in row {row}" if len(rows) > 1 else ""


def _sorted(hits: np.ndarray, find: str, of_rays: bool) -> np.ndarray:
    pairs, distances = hits["query"].astype(np.int64) << 32 | hits["body"], hits["distance"]
    order = np.lexsort((~hits["inside"], distances, pairs))
    if find == "bodies" or of_rays:
        kept = np.diff(pairs[order], prepend=-1) != 0
        if find == "parts":  # a ray through an edge meets both its triangles
            kept |= np.diff(distances[order], prepend=0) > TOUCH
        order = order[kept]
    order = order[np.lexsort((distances[order], hits["query"][order]))]
    return as_bytes(hits)[order].view(HIT).reshape(-1)
