"""Many Pieces as one set of tables."""

from dataclasses import dataclass

import numpy as np

from ...errors import KilnError
from ...geometry.sampling import unit
from ...geometry.topology import area_vectors, components, neighbors, unique_rows
from ...model import Material, Model
from ...model.materials import COMBINE_RULES
from ...model.softs import MAX_PARTICLES, Soft
from ..layout import Shapes
from ..native.lanes import WIDTH
from ..native.records import aligned
from ..setting import Setting
from . import layout
from .charts import branches_of, share_out
from .layout import Elements, Surfaces
from .pieces import Batch, Piece, piece_of

_RECORDS = dict(
    zip(
        Elements._fields,
        (
            *(layout.SPRING, layout.LINK, layout.ELBOW, layout.MEMBRANE, layout.HINGE),
            *(layout.CELL, layout.BOND),
        ),
        strict=True,
    )
)


@dataclass(eq=False)
class Thing:
    """A soft thing, and where its rows are."""

    soft: Soft
    piece: Piece
    particles: slice
    segments: slice
    faces: slice
    bundles: dict[str, slice]

    @property
    def size(self) -> float:
        return float(np.ptp(self.piece.points, axis=0).max())


def things_of(model: Model) -> list[Thing]:
    things, ends = [], dict.fromkeys(("particles", "segments", "faces", *Elements._fields), 0)

    def rows(name: str, count: int) -> slice:
        ends[name] += count
        return slice(ends[name] - count, ends[name])

    for soft in model.softs:
        piece = piece_of(soft)
        piece.batches = [batch for batch in piece.batches if batch.stiffness.any()]
        things.append(
            Thing(
                soft,
                piece,
                rows("particles", len(piece.points)),
                rows("segments", len(piece.turns)),
                rows("faces", len(piece.faces)),
                {b.kind: rows(b.kind, -(-len(b.corners) // WIDTH)) for b in piece.batches},
            )
        )
        if ends["particles"] > 2 * MAX_PARTICLES:
            raise KilnError(f'With "{soft.id}", the cages have too many cells; use coarser ones')
    return things


def in_lanes(values: np.ndarray, fill: float | None = None) -> np.ndarray:
    """[element, …] as [bundle, …, lane]. Spare lanes repeat the last element, or hold `fill`."""
    spare = values[-1:] if fill is None else np.full_like(values[-1:], fill)
    whole = np.concatenate([values, spare.repeat(-len(values) % WIDTH, axis=0)])
    return np.moveaxis(whole.reshape(-1, WIDTH, *values.shape[1:]), 1, -1)


def out_of_lanes(values: np.ndarray, count: int) -> np.ndarray:
    return np.moveaxis(values, -1, 1).reshape(-1, *values.shape[1:-1])[:count]


def pack_elements(things: list[Thing]) -> Elements:
    tables = {}
    for kind, dtype in _RECORDS.items():
        ends = [thing.bundles[kind].stop for thing in things if kind in thing.bundles]
        tables[kind] = aligned(max(ends, default=0), dtype)
    for thing in things:
        for batch in thing.piece.batches:
            _fill(tables[batch.kind][thing.bundles[batch.kind]], batch, thing)
    return Elements(**tables)


def _fill(bundles: np.ndarray, batch: Batch, thing: Thing) -> None:
    first = thing.segments if batch.kind == "elbows" else thing.particles
    for name, values in (batch.fields | {"corners": batch.corners + first.start}).items():
        bundles[name] = in_lanes(
            np.broadcast_to(values, (len(batch.corners), *bundles[name].shape[1:-1]))
        )
    if batch.kind == "links":
        bundles["segment"] += thing.segments.start
    if batch.kind not in ("hinges", "bonds"):
        bundles["fading"] = thing.soft.damping


def pack_particles(things: list[Thing]) -> tuple[np.ndarray, np.ndarray]:
    """The particles, and the ropes' segments."""
    particles = aligned(things[-1].particles.stop, layout.PARTICLE)
    segments = aligned(things[-1].segments.stop, layout.SEGMENT)
    particles["source"], particles["ignored"] = np.arange(len(particles)), -1
    for index, thing in enumerate(things):
        soft, piece, own = thing.soft, thing.piece, particles[thing.particles]
        own["position"] = own["ahead"] = own["rest"] = piece.points
        own["inverse_mass"] = own["give"] = 1 / piece.masses
        own["velocity"][np.isfinite(piece.masses)] = soft.velocity
        own["radius"], own["damping"], own["thing"] = soft.thickness / 2, soft.linear_damping, index
        own["span"] = _spans(piece)
        turning = segments[thing.segments]
        turning["rotation"] = turning["ahead"] = piece.turns
        turning["inverse_inertia"], turning["drag"] = 1 / piece.inertias, soft.linear_damping
    return particles, segments


def _spans(piece: Piece) -> np.ndarray:
    """No less than half the usual, so that a few tiny faces do not set the pace for all."""
    corners = piece.points[piece.faces]
    sizes = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).mean(axis=1)
    spans = np.zeros(len(piece.points))
    np.maximum.at(spans, piece.faces, sizes[:, None])
    return np.where(spans > 0, spans.clip(np.median(sizes) / 2), sizes.max())


def pack_surfaces(
    things: list[Thing],
    points: np.ndarray,
    setting: Setting,
) -> Surfaces:
    materials, layers = setting.materials, setting.model.layers
    faces, table = np.zeros(things[-1].faces.stop, layout.FACE), np.zeros(len(things), layout.THING)
    for index, thing in enumerate(things):
        soft, piece, own = thing.soft, thing.piece, faces[thing.faces]
        own["corners"] = piece.faces[:, (0, 1, -1)] + thing.particles.start
        own["size"], own["thing"] = piece.faces.shape[1], index
        masses = piece.masses[np.isfinite(piece.masses)]
        shares = (piece.masses / np.bincount(piece.faces.ravel(), None, len(piece.masses)).clip(1))[
            piece.faces
        ].sum(axis=1)
        own["mass"] = shares * masses.sum() / shares.sum()
        own["exposure"] = soft.air_drag * piece.exposure
        table[index] = layer_bits(soft.layers, layers), layer_bits(soft.mask, layers)
    share_out(faces)

    heeds = table["mask"][:, None] & table["layers"] != 0
    meets = heeds & heeds.T
    np.fill_diagonal(meets, [thing.soft.self_collision for thing in things])
    span = max(float(np.median(_spans(thing.piece))) for thing in things)
    own_materials = [thing.soft.material for thing in things]
    frictions = _frictions(own_materials, [*materials, *own_materials])
    return Surfaces(
        faces,
        branches_of(points, faces),
        table,
        frictions,
        meets,
        *_facet_facts(setting.shapes, span),
    )


def _facet_facts(shapes: Shapes, span: float) -> tuple[np.ndarray, np.ndarray]:
    """Which are closed, and about how many radians each bends in a `span`, as they start."""
    if not len(shapes.facets):
        return np.zeros(0, bool), np.zeros(0)
    points = shapes.vertices["position"][shapes.facets["corners"]]
    corners = unique_rows(shapes.vertices["position"])[1][shapes.facets["corners"]]  # no seams
    areas, across = area_vectors(points), neighbors(corners)
    bends = np.linalg.norm(unit(areas)[across] - unit(areas)[:, None], axis=2)
    at_vertices = np.zeros(len(shapes.vertices))
    np.maximum.at(at_vertices, corners, np.where(across < 0, np.pi, bends))
    sizes = np.ptp(points, axis=1).max(axis=1).clip(1e-12)

    edges = corners[:, :2].ravel(), corners[:, 1:].ravel()
    shells = components(len(at_vertices), *edges)[corners[:, 0]]
    rims = np.bincount(shells, (across < 0).sum(axis=1))
    volumes = np.bincount(shells, (areas * points[:, 0]).sum(axis=1))
    closed = (rims == 0) & (volumes > 0)
    return closed[shells], at_vertices[corners].max(axis=1) * np.maximum(1, span / sizes)


def layer_bits(names: tuple[str, ...] | None, layers: tuple[str, ...]) -> int:
    return sum(1 << bit for bit, name in enumerate(layers) if names is None or name in names)


def _frictions(ours: list[Material], theirs: list[Material]) -> np.ndarray:
    def table(materials: list[Material]) -> np.ndarray:
        return np.array(
            [
                (m.friction, max(m.static_friction or 0, m.friction))
                + (COMBINE_RULES.index(m.friction_combine),)
                for m in materials
            ]
        )

    a, b = table(ours)[:, None], table(theirs)[None]
    rules, a, b = np.maximum(a, b)[..., 2:].astype(int), a[..., :2], b[..., :2]
    combined = np.choose(rules, [(a + b) / 2, np.minimum(a, b), a * b, np.maximum(a, b)])
    return np.ascontiguousarray(combined)
