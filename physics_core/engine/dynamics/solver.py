"""Steps a batch of islands: soft constraints, small substeps, and one iteration in each.

The method is Catto's "soft step" (Solver2D, 2024), after Macklin et al., "Small Steps in Physics
Simulation" (2019).
"""

import numpy as np

from ..joint_layout import Joints
from ..layout import MAX_PATCHES, MAX_POINTS, Contacts
from ..native.lanes import WIDTH
from ..native.records import aligned, at_least
from ..native.team import Team
from . import coloring, stages
from .coloring import COLORS, TICKET
from .tables import BLOCK, BUNDLE, BUNDLE_POINT, EXTRA, FIRST_BODY_ROW, ROW, SLOT, STILL, Tables

WORK_PER_THREAD = 400  # bodies, joints and patches; with fewer, meeting costs more than it saves


class Solver:
    def __init__(self, bodies: int, bouncy: bool, team: Team) -> None:
        self._team, self.bouncy = team, bouncy
        count = (FIRST_BODY_ROW + bodies) // WIDTH + 1
        rows, blocks = aligned(count * WIDTH, ROW), aligned(count, BLOCK)
        blocks["rows"] = np.arange(len(rows)).reshape(-1, WIDTH)
        rows["rotation"][STILL, 0] = 1
        self._slots, self._tickets = aligned(0, SLOT), np.zeros(0, TICKET)
        self._members = np.zeros(0, np.int64)
        self._tables = Tables(
            body_rows=np.full(bodies, STILL, np.int32),
            struck=False,
            first_guest=0,
            rows=rows,
            blocks=blocks,
            slots=self._slots,
            bundles=aligned(0, BUNDLE),
            points=aligned(0, BUNDLE_POINT),
            extras=aligned(team.size, EXTRA),
        )

    def begin(
        self,
        bodies: np.ndarray,
        awake: np.ndarray,
        guests: np.ndarray,
        joints: Joints,
        chosen: np.ndarray,
        struck: bool,
    ) -> None:
        """Takes up a batch: its bodies, the animated ones that it meets, and its joints."""
        tables = self._tables = self._tables._replace(
            struck=struck, first_guest=FIRST_BODY_ROW + len(awake)
        )
        tables.body_rows[self._members] = STILL
        self._bodies, self._members, self._joints = bodies, np.concatenate([awake, guests]), joints
        self._end = FIRST_BODY_ROW + len(self._members)
        tables.body_rows[self._members] = np.arange(FIRST_BODY_ROW, self._end)

        colors = np.empty(len(chosen), np.int64)
        coloring.color_joints(chosen, joints.joints, tables, np.zeros(self._end, np.int64), colors)
        by_color = colors.argsort(kind="stable")
        self._order = chosen[by_color]
        self._joint_starts = colors[by_color].searchsorted(np.arange(COLORS + 1))

    def step(self, contacts: Contacts, chosen: np.ndarray, step: float, substeps: int) -> None:
        """Moves the batch on by `step` seconds, under the contacts of the chosen pairs."""
        starts, patches = self._lay_out(contacts, chosen)
        schedule = np.empty((stages.MAX_STAGES + 1, 5), np.int64)
        members, order, joints, tables = self._members, self._order, self._joints, self._tables
        middle, size = stages.plan(schedule, len(members), self._joint_starts, starts, self.bouncy)

        run, threads = self._team.run, (len(members) + len(order) + patches) // WORK_PER_THREAD
        state, substep = (members, order, self._bodies, contacts, joints, tables), step / substeps
        run(stages.set_up, threads, schedule[1:middle], *state, substep)
        run(stages.iterate, threads, schedule[:size], order, joints, tables, substep, substeps)
        run(stages.wind_up, threads, *state, substep, step)

    def _lay_out(self, contacts: Contacts, chosen: np.ndarray) -> tuple[np.ndarray, int]:
        """Shares patches out over bundles. Returns each color's first, and how many patches."""
        tables, taken = self._tables, np.zeros(self._end, np.int64)
        self._tickets = at_least(
            min(len(chosen) * MAX_PATCHES, len(contacts.patches)), self._tickets
        )
        lanes, starts = np.zeros(COLORS * MAX_POINTS, np.int64), np.empty(COLORS + 1, np.int64)
        patches = coloring.color_patches(
            chosen, contacts, tables, taken, self._tickets, lanes, starts
        )
        self._slots = at_least(count := int(starts[-1]), self._slots)
        tables = tables._replace(slots=self._slots[:count], bundles=at_least(count, tables.bundles))
        points = coloring.assign_lanes(self._tickets[:patches], lanes, tables)
        self._tables = tables._replace(points=at_least(points, tables.points))
        return starts, patches
