"""The three kernels of a step, each a series of stages that a team of threads shares."""

import numpy as np

from ..joint_layout import Joints
from ..layout import Contacts
from ..native.algebra import Record
from ..native.jit import inline, kernel
from ..native.lanes import WIDTH
from ..native.records import prefetch
from ..native.team import claim
from . import bundles, contacts, integrator, joints
from .coloring import COLORS, OVERFLOW
from .contacts import BOUNCE, RELAX, SOLVE
from .tables import BUNDLE_LINES, FIRST_BODY_ROW, Tables

# A row of a schedule: what to do, to which range of items, and the fewest that make a task.
KICK, DRIFT, JOINTS, CONTACTS = range(4)
WHAT, PHASE, FIRST, COUNT, GRAIN = range(5)
MAX_STAGES = 5 * COLORS + 2

BODIES_PER_TASK, BLOCKS_PER_TASK, JOINTS_PER_TASK, BUNDLES_PER_TASK = 64, 8, 32, 8
CACHED_BUNDLES = 64  # so few stay in the cache, and prefetching them is only a cost


@inline
def _add_stage(
    schedule: np.ndarray, size: int, what: int, phase: int, first: int, count: int, grain: int
) -> int:
    for column, value in enumerate((what, phase, first, count, grain)):
        schedule[size, column] = value
    return size + (count > 0)


@kernel
def plan(
    schedule: np.ndarray, bodies: int, joint_starts: np.ndarray, starts: np.ndarray, bouncy: bool
) -> tuple[int, int]:
    """Lists the stages of a substep. Returns where the DRIFT stage is, and their number."""
    blocks, first = (bodies + WIDTH - 1) // WIDTH, FIRST_BODY_ROW // WIDTH
    size, middle = 0, 0
    for phase in range(BOUNCE + bouncy):
        if phase != BOUNCE:
            middle, what = size, KICK if phase == SOLVE else DRIFT
            size = _add_stage(schedule, size, what, phase, first, blocks, BLOCKS_PER_TASK)
        for what, table, grain in (
            (JOINTS + 0, joint_starts, JOINTS_PER_TASK + 0),
            (CONTACTS + 0, starts, BUNDLES_PER_TASK + 0),
        ):
            for color in range(0 if what == JOINTS and phase == BOUNCE else COLORS):
                count = table[color + 1] - table[color]
                tasks_of = count if color == OVERFLOW else grain
                size = _add_stage(schedule, size, what, phase, table[color], count, tasks_of)
    return middle, size


@inline
def _parts(joint: Record) -> slice:
    return slice(joint.first_row, joint.first_row + joint.rows)


@inline
def _points(slot: Record) -> slice:
    return slice(slot.first_point, slot.first_point + slot.points)


@inline
def _prefetch_bundle(tables: Tables, i: int) -> None:
    prefetch(tables.slots, i + 1, 3)
    if i < len(tables.slots):
        slot = tables.slots[i]
        prefetch(tables.bundles, i, BUNDLE_LINES)
        for k in range(slot.first_point, slot.first_point + slot.points):
            prefetch(tables.points, k, 0)
        for lane in range(WIDTH):
            prefetch(tables.rows, slot.row_a[lane], 2)
            prefetch(tables.rows, slot.row_b[lane], 2)


@inline
def _prefetch_joint(table: np.ndarray, order: np.ndarray, rows: np.ndarray, i: int) -> None:
    if i + 2 < len(order):
        prefetch(table, order[i + 2], 5)
        prefetch(rows, table[order[i]].row_a, 6)
        prefetch(rows, table[order[i]].row_b, 6)


@kernel
def set_up(
    board: np.ndarray,
    thread: int,
    schedule: np.ndarray,
    members: np.ndarray,
    order: np.ndarray,
    bodies: np.ndarray,
    touching: Contacts,
    joined: Joints,
    tables: Tables,
    substep: float,
) -> None:
    """Loads bodies and constraints. `schedule` is the stages between KICK and DRIFT."""
    extra = tables.extras[thread]
    while True:
        first, last = claim(board, thread, len(members), BODIES_PER_TASK)
        if first == last:
            break
        for i in range(first, last):
            prefetch(bodies, members[min(i + 4, last - 1)], 6)
            prefetch(tables.rows, FIRST_BODY_ROW + i + 4, 0)
            integrator.load_body(bodies[members[i]], FIRST_BODY_ROW + i, tables, substep)
    for stage in schedule:
        while True:
            first, last = claim(board, thread, stage[COUNT], stage[GRAIN])
            if first == last:
                break
            for i in range(stage[FIRST] + first, stage[FIRST] + last):
                if stage[WHAT] == CONTACTS:
                    _prefetch_bundle(tables, i + 1)
                    bundles.prefetch_patches(
                        tables.slots[min(i + 1, len(tables.slots) - 1)], touching
                    )
                    slot, bundle = tables.slots[i], tables.bundles[i]
                    points = tables.points[_points(slot)]
                    bundles.fill(slot, bundle, points, touching, extra, tables.struck, substep)
                    contacts.prepare(slot, bundle, points, tables.rows, extra)
                elif joined.joints[order[i]].holds:
                    joint = joined.joints[order[i]]
                    parts = joined.rows[_parts(joint)]
                    joints.start(joint, parts, bodies, tables, substep)
                    joints.update(joint, parts, tables.rows)
                    joints.excuse(joint, parts)


@inline
def _sweep(
    tables: Tables, i: int, extra: Record, phase: int, substep: float, elapsed: float
) -> None:
    slot, bundle, rows = tables.slots[i], tables.bundles[i], tables.rows
    points = tables.points[_points(slot)]
    if phase == RELAX:
        contacts.update_gaps(slot, bundle, points, rows, elapsed)
    if phase != BOUNCE or (
        bundle.bounces and contacts.find_bounces(slot, bundle, points, rows, substep, extra)
    ):
        contacts.solve(slot, bundle, points, rows, phase, substep, extra)


@inline
def _sweep_joint(
    joint: Record, all_parts: np.ndarray, rows: np.ndarray, phase: int, substep: float
) -> None:
    if not joint.holds:
        return
    parts = all_parts[_parts(joint)]
    if phase == RELAX:
        if joint.keyed:
            joints.follow_keys(joint, parts, substep)
        joints.update(joint, parts, rows)
    joints.solve(joint, parts, rows, phase == RELAX, 1.0 / substep)
    if phase == RELAX and joint.breakable:
        joints.strain(joint, parts, rows, substep)


@kernel
def iterate(
    board: np.ndarray,
    thread: int,
    schedule: np.ndarray,
    order: np.ndarray,
    joined: Joints,
    tables: Tables,
    substep: float,
    substeps: int,
) -> None:
    rows, blocks, extra = tables.rows, tables.blocks, tables.extras[thread]
    for done in range(1, substeps + 1):
        for stage in schedule:
            what, phase = stage[WHAT], stage[PHASE]
            while True:
                first, last = claim(board, thread, stage[COUNT], stage[GRAIN])
                if first == last:
                    break
                for i in range(stage[FIRST] + first, stage[FIRST] + last):
                    if what == KICK:
                        for row in range(i * WIDTH, (i + 1) * WIDTH):
                            integrator.kick(rows[row])
                    elif what == DRIFT:
                        integrator.drift(blocks[i], rows, substep)
                    elif what == JOINTS:
                        if len(order) > WIDTH * CACHED_BUNDLES:
                            _prefetch_joint(joined.joints, order, rows, i + 2)
                        _sweep_joint(joined.joints[order[i]], joined.rows, rows, phase, substep)
                    else:
                        if len(tables.slots) > CACHED_BUNDLES:
                            _prefetch_bundle(tables, i + 1)
                        _sweep(tables, i, extra, phase, substep, done * substep)


@kernel
def wind_up(
    board: np.ndarray,
    thread: int,
    members: np.ndarray,
    order: np.ndarray,
    bodies: np.ndarray,
    touching: Contacts,
    joined: Joints,
    tables: Tables,
    substep: float,
    step: float,
) -> None:
    """Stores the results of bodies, joints and contacts, in a stage for each."""
    for what, count, grain in (
        (DRIFT + 0, len(members), BODIES_PER_TASK + 0),
        (JOINTS + 0, len(order), JOINTS_PER_TASK + 0),
        (CONTACTS + 0, len(tables.slots), BUNDLES_PER_TASK + 0),
    ):
        while True:
            first, last = claim(board, thread, count, grain)
            if first == last:
                break
            for i in range(first, last):
                if what == DRIFT:
                    prefetch(bodies, members[min(i + 4, last - 1)], 0)
                    integrator.store_body(
                        bodies[members[i]], FIRST_BODY_ROW + i, tables, substep, step
                    )
                elif what == JOINTS:
                    joint = joined.joints[order[i]]
                    joints.finish(joint, joined.rows[_parts(joint)], substep, step)
                else:
                    bundles.prefetch_patches(tables.slots[min(i + 1, last - 1)], touching)
                    slot, bundle = tables.slots[i], tables.bundles[i]
                    bundles.empty(
                        slot,
                        bundle,
                        tables.points[_points(slot)],
                        touching,
                        bodies,
                        1.0 / substep,
                        step,
                    )
