"""Sorts constraints into colors, within which no two push the same body.

A color can then be solved eight wide and on many threads, in any order, with the same result.
Each constraint takes the first color that its bodies have free, in the order of the bodies' ids.
"""

import numpy as np

from ..layout import ASLEEP, AWAKE, MAX_POINTS, Contacts
from ..native.algebra import Record
from ..native.jit import inline, kernel
from ..native.lanes import WIDTH

COLORS = 48
OVERFLOW = COLORS - 1  # for what is left at a body with very many; solved one by one


@inline
def _take_color(taken: np.ndarray, a: Record, b: Record) -> int:
    busy, color = taken[a.row] | taken[b.row], 0
    while busy >> color & 1:
        color += 1
    bit = 0 if color == OVERFLOW else 1 << color
    taken[a.row] |= bit if a.motion == AWAKE else 0
    taken[b.row] |= bit if b.motion == AWAKE else 0
    return color


@kernel
def color_joints(
    chosen: np.ndarray,
    joints: np.ndarray,
    bodies: np.ndarray,
    taken: np.ndarray,
    colors: np.ndarray,
) -> None:
    for i in range(len(chosen)):
        joint = joints[chosen[i]]
        colors[i] = _take_color(taken, bodies[joint.a], bodies[joint.b])


@kernel
def color_patches(
    chosen: np.ndarray,
    contacts: Contacts,
    bodies: np.ndarray,
    taken: np.ndarray,
    groups: np.ndarray,
    sizes: np.ndarray,
    starts: np.ndarray,
) -> int:
    """Puts each patch in a group by its color and size, and lays the colors out over bundles.

    Fills `starts` with each color's first bundle, and returns the number of patches.
    """
    count = 0
    for i in chosen:
        pair = contacts.pairs[i]
        for p in range(pair.first_patch, pair.first_patch + pair.patches):
            a, b = bodies[pair.a], bodies[pair.b]
            if a.motion == ASLEEP or b.motion == ASLEEP:
                a.disturbed, b.disturbed = a.motion == ASLEEP, b.motion == ASLEEP
            points = pair.points if p == pair.first_patch else contacts.patches[p].points
            group = _take_color(taken, a, b) * MAX_POINTS + MAX_POINTS - points
            groups[count, 0], groups[count, 1], groups[count, 2] = group, i, p
            sizes[group] += 1
            count += 1

    starts[0] = 0
    for color in range(COLORS):
        lanes = starts[color] * WIDTH  # `sizes` now becomes each group's first lane
        for group in range(color * MAX_POINTS, (color + 1) * MAX_POINTS):
            sizes[group], lanes = lanes, lanes + sizes[group] * (WIDTH if color == OVERFLOW else 1)
        starts[color + 1] = (lanes + WIDTH - 1) // WIDTH
    return count


@kernel
def assign_lanes(groups: np.ndarray, next_lanes: np.ndarray, slots: np.ndarray) -> int:
    """Fills the slots from `color_patches`' result, and returns how many points they need."""
    for slot in slots:
        slot.points = 0
        for lane in range(WIDTH):
            slot.pair[lane] = -1
    for i in range(len(groups)):
        group = groups[i, 0]
        slot, lane = slots[next_lanes[group] // WIDTH], next_lanes[group] % WIDTH
        next_lanes[group] += WIDTH if group // MAX_POINTS == OVERFLOW else 1
        slot.pair[lane], slot.patch[lane] = groups[i, 1], groups[i, 2]
        slot.points = max(slot.points, MAX_POINTS - group % MAX_POINTS)
    points = 0
    for slot in slots:
        slot.first_point, points = points, points + slot.points
    return points
