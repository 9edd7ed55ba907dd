"""Networks of springs, and ropes."""

import numpy as np

from ....errors import KilnError
from ....geometry import quaternions
from ....geometry.strands import transported
from ....model.softs import Network, Rope
from ..layout import STABLE
from .piece import Batch, Piece, gripping, in_use, least_edge, lengths, lightness, picking, welded


def network(soft: Network) -> Piece:
    notes: list[str] = []
    same = welded(soft.points, soft.edges, notes)
    edges = np.unique(np.sort(same[soft.edges], axis=1), axis=0)
    edges = edges[edges[:, 0] != edges[:, 1]]
    used = np.unique(edges)
    particles = in_use(soft.points, same, used, notes)
    points, edges = soft.points[used], particles[edges]
    masses, rest = np.full(len(used), soft.mass / len(used)), lengths(points, edges)
    springs = Batch(
        "springs",
        edges,
        soft.stiffness * rest / (1 - soft.damping),
        STABLE * rest / lightness(masses, edges).sum(axis=1),
        {"rest": rest},
    )
    shown = picking(particles, len(used))
    return Piece(points, masses, edges, [springs], shown, gripping(particles), notes)


def rope(soft: Rope) -> Piece:
    counts = np.array([len(soft.points)]) if soft.counts is None else soft.counts
    strands, notes = np.arange(len(counts)).repeat(counts), []
    gaps, joined = np.linalg.norm(np.diff(soft.points, axis=0), axis=1), np.diff(strands) == 0
    if not joined.any():
        raise KilnError("it has no strand of two points or more; draw one")
    kept = ~np.r_[False, joined & (gaps <= least_edge(gaps[joined]))]
    if not kept.all():
        notes.append(f"joined {np.count_nonzero(~kept):,} points to others in the same place")
    same = np.maximum.accumulate(np.arange(len(kept)) * kept)
    used = np.flatnonzero(kept & (np.bincount(strands, kept) > 1)[strands])
    particles, points = in_use(soft.points, same, used, notes), soft.points[used]

    starts = np.flatnonzero(np.diff(strands[used]) == 0)
    edges = np.c_[starts, starts + 1]
    rest, radius, sudden = lengths(points, edges), soft.thickness / 2, 1 / (1 - soft.damping)
    area, moment = np.pi * radius**2, np.pi * radius**4 / 4
    own = soft.material.density * area * rest
    masses = np.bincount(edges.ravel(), own.repeat(2) / 2)
    # More than a segment's own, which would call for a far shorter substep. Only ripples as short
    # as a segment are slowed by it.
    inertias = own * (rest**2 + radius**2) / 2
    tangents = np.diff(points, axis=0)[starts] / rest[:, None]
    turns = transported(tangents, np.unique(strands[used][starts], return_counts=True)[1])
    links = Batch(
        "links",
        edges,
        np.full(len(rest), soft.stretch_modulus * area * sudden),
        STABLE * rest / (lightness(masses, edges).sum(axis=1) + 2 * rest**2 / inertias),
        {"rest": rest, "segment": np.arange(len(rest))},
        allowance=0.5,
    )

    first = np.flatnonzero(np.diff(starts) == 1)
    pairs = np.c_[first, first + 1]
    moduli = np.array([soft.bend_modulus, 2 * soft.twist_modulus]) * moment
    bent = quaternions.multiply(quaternions.conjugate(turns[first]), turns[first + 1])
    elbows = Batch(
        "elbows",
        pairs,
        moduli.max() * sudden / rest[pairs].mean(axis=1),
        STABLE / (4 / inertias[pairs]).sum(axis=1),
        {
            "rest": bent if soft.keeps_shape else (1, 0, 0, 0),
            "shares": moduli / (moduli.max() or 1),
        },
    )
    return Piece(
        points,
        masses,
        edges,
        [links, elbows],
        picking(particles, len(used)),
        gripping(particles),
        notes,
        turns=turns,
        inertias=inertias,
        clamps=np.outer(2 / rest, moduli[[0, 0, 1]]),
    )
