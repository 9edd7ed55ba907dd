"""The three kernels of a step, each a series of stages that a team of threads shares."""

import numpy as np

from ..constants import BOUNCE_SWEEPS
from ..layout import Contacts, Joints
from ..native.algebra import Record
from ..native.jit import inline, kernel
from ..native.lanes import WIDTH
from ..native.team import claim
from . import bundles, contacts, integrator, joints
from .coloring import COLORS, OVERFLOW
from .contacts import BOUNCE, RELAX, SOLVE
from .tables import FIRST_BODY_ROW, Tables

# A row of a schedule: what to do, to which range of items, and the fewest that make a task.
KICK, DRIFT, JOINTS, CONTACTS = range(4)
WHAT, PHASE, FIRST, COUNT, GRAIN = range(5)
MAX_STAGES = 5 * COLORS + 2

BODIES_PER_TASK, BLOCKS_PER_TASK, JOINTS_PER_TASK, BUNDLES_PER_TASK = 64, 8, 16, 4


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
    while True:
        first, last = claim(board, thread, len(members), BODIES_PER_TASK)
        if first == last:
            break
        for i in range(first, last):
            integrator.load_body(bodies[members[i]], tables, substep)
    for stage in schedule:
        while True:
            first, last = claim(board, thread, stage[COUNT], stage[GRAIN])
            if first == last:
                break
            for i in range(stage[FIRST] + first, stage[FIRST] + last):
                if stage[WHAT] == CONTACTS:
                    bundles.fill(i, bodies, touching, tables, substep)
                    contacts.prepare(
                        tables.bundles[i], tables.points[_points(tables.slots[i])], tables.rows
                    )
                else:
                    joint = joined.joints[order[i]]
                    parts = joined.rows[_parts(joint)]
                    joints.start(joint, parts, bodies[joint.a], bodies[joint.b], substep)
                    joints.update(joint, parts, tables.rows, tables.blocks)
                    joints.excuse(joint, parts)


@kernel
def iterate(
    board: np.ndarray,
    thread: int,
    schedule: np.ndarray,
    order: np.ndarray,
    joined: Joints,
    tables: Tables,
    targets: np.ndarray,
    substep: float,
    substeps: int,
) -> None:
    rows, blocks, own = tables.rows, tables.blocks, targets[thread]
    for done in range(substeps):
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
                        joint = joined.joints[order[i]]
                        parts = joined.rows[_parts(joint)]
                        if phase == RELAX:
                            joints.update(joint, parts, rows, blocks)
                        joints.solve(joint, parts, rows, blocks, phase == RELAX, 1.0 / substep)
                    else:
                        bundle, points, sweeps = (
                            tables.bundles[i],
                            tables.points[_points(tables.slots[i])],
                            1,
                        )
                        if phase == RELAX:
                            contacts.update_gaps(bundle, points, rows, (done + 1) * substep)
                        elif phase == BOUNCE:
                            sweeps = BOUNCE_SWEEPS if bundle.bounces else 0
                            if sweeps and not contacts.find_bounces(
                                bundle, points, rows, substep, own
                            ):
                                sweeps = 0
                        for _ in range(sweeps):
                            contacts.solve(bundle, points, rows, phase, substep, own)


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
    """Stores the results of bodies, joints and contacts, which are independent: one stage."""
    counts = len(members), len(members) + len(order), len(members) + len(order) + len(tables.slots)
    while True:
        first, last = claim(board, thread, counts[2], BODIES_PER_TASK)
        if first == last:
            return
        for i in range(first, last):
            if i < counts[0]:
                integrator.store_body(bodies[members[i]], tables, substep, step)
            elif i < counts[1]:
                joint = joined.joints[order[i - counts[0]]]
                joints.finish(joint, joined.rows[_parts(joint)], substep)
            else:
                bundles.empty(i - counts[1], touching, tables, substep)
