"""Sorts constraints into colors, within which no two push the same body.

A color can then be solved eight wide and on many threads, in any order, with the same result.
Each constraint takes the first color that its bodies have free, in the order of the bodies' ids.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ..layout import MAX_POINTS, Contacts
from ..native.jit import inline, kernel
from ..native.lanes import WIDTH
from ..native.records import INT, prefetch, record
from .tables import FIRST_BODY_ROW, STILL, Tables, is_pushable

COLORS = 48
OVERFLOW = COLORS - 1  # for what is left at a body with very many; solved one by one
BUNDLES_PER_SINK = 8

# A patch on its way to a lane. Its group stands for its color and its number of points.
TICKET = record(group=INT, pair=INT, patch=INT, row_a=INT, row_b=INT)


@inline
def _take_color(taken: np.ndarray, tables: Tables, a: int, b: int) -> int:
    busy = taken[a] | taken[b]
    bit = ~busy & (busy + 1) & ((1 << OVERFLOW) - 1)
    taken[a] |= bit if is_pushable(tables, a) else 0
    taken[b] |= bit if is_pushable(tables, b) else 0
    return trailing_zeros(bit | 1 << OVERFLOW)


@kernel
def color_joints(
    chosen: np.ndarray, joints: np.ndarray, tables: Tables, taken: np.ndarray, colors: np.ndarray
) -> None:
    for i in range(len(chosen)):
        joint = joints[chosen[i]]
        colors[i] = _take_color(taken, tables, tables.body_rows[joint.a], tables.body_rows[joint.b])


@kernel
def color_patches(
    chosen: np.ndarray,
    contacts: Contacts,
    tables: Tables,
    taken: np.ndarray,
    tickets: np.ndarray,
    sizes: np.ndarray,
    starts: np.ndarray,
) -> int:
    """Gives each patch a ticket, and lays the colors out over bundles.

    Fills `starts` with each color's first bundle, and returns the number of patches.
    """
    count = 0
    for i in range(len(chosen)):
        prefetch(contacts.pairs, chosen[min(i + 32, len(chosen) - 1)], 1)
        pair = contacts.pairs[chosen[i]]
        for p in range(pair.first_patch, pair.first_patch + pair.patches):
            ticket, a, b = tickets[count], tables.body_rows[pair.a], tables.body_rows[pair.b]
            points = pair.points if p == pair.first_patch else contacts.patches[p].points
            ticket.group = _take_color(taken, tables, a, b) * MAX_POINTS + MAX_POINTS - points
            ticket.pair, ticket.patch, ticket.row_a, ticket.row_b = chosen[i], p, a, b
            sizes[ticket.group] += 1
            count += 1

    starts[0] = 0
    for color in range(COLORS):
        lanes = starts[color] * WIDTH  # `sizes` now becomes each group's first lane
        for group in range(color * MAX_POINTS, (color + 1) * MAX_POINTS):
            sizes[group], lanes = lanes, lanes + sizes[group] * (WIDTH if color == OVERFLOW else 1)
        starts[color + 1] = (lanes + WIDTH - 1) // WIDTH
    return count


@kernel
def assign_lanes(tickets: np.ndarray, next_lanes: np.ndarray, tables: Tables) -> int:
    """Fills the slots from `color_patches`' result, and returns how many points they need."""
    for i in range(len(tables.slots)):
        slot, sink = tables.slots[i], 1 + i // BUNDLES_PER_SINK % (FIRST_BODY_ROW - 1)
        slot.points = 0
        for lane in range(WIDTH):
            slot.pair[lane], slot.row_a[lane], slot.row_b[lane] = -1, STILL, STILL
            slot.target_a[lane] = slot.target_b[lane] = sink
    for ticket in tickets:
        group = ticket.group
        slot, lane = tables.slots[next_lanes[group] // WIDTH], next_lanes[group] % WIDTH
        next_lanes[group] += WIDTH if group // MAX_POINTS == OVERFLOW else 1
        slot.points = max(slot.points, MAX_POINTS - group % MAX_POINTS)
        slot.pair[lane], slot.patch[lane] = ticket.pair, ticket.patch
        slot.row_a[lane], slot.row_b[lane] = ticket.row_a, ticket.row_b
        if is_pushable(tables, ticket.row_a):
            slot.target_a[lane] = ticket.row_a
        if is_pushable(tables, ticket.row_b):
            slot.target_b[lane] = ticket.row_b
    points = 0
    for slot in tables.slots:
        slot.first_point, points = points, points + slot.points
    return points
