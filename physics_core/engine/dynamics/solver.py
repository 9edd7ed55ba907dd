"""Steps a batch of islands: soft constraints, small substeps, and one iteration in each.

The method is Catto's "soft step" (Solver2D, 2024), after Macklin et al., "Small Steps in Physics
Simulation" (2019).
"""

import numpy as np

from ..layout import MAX_PATCHES, MAX_POINTS, Contacts, Joints
from ..native.lanes import WIDTH
from ..native.records import aligned, at_least, record, wide
from ..native.team import Team
from . import coloring, stages
from .coloring import COLORS
from .tables import BLOCK, BUNDLE, BUNDLE_POINT, FIRST_BODY_ROW, ROW, SLOT, STILL, Tables

WORK_PER_THREAD = 400  # bodies, joints and patches; with fewer, meeting costs more than it saves


class Solver:
    def __init__(self, bodies: int, bouncy: bool, team: Team) -> None:
        self._team, self._bouncy = team, bouncy
        blocks = (FIRST_BODY_ROW + bodies) // WIDTH + 1
        self._rows, self._blocks = aligned(blocks * WIDTH, ROW), aligned(blocks, BLOCK)
        self._blocks["rows"] = np.arange(blocks * WIDTH).reshape(-1, WIDTH)
        self._blocks["rotation"][:, 0] = 1
        self._slots, self._bundles = aligned(0, SLOT), aligned(0, BUNDLE)
        self._points = aligned(0, BUNDLE_POINT)
        self._groups = np.zeros((0, 3), np.int32)
        self._targets = np.zeros((team.size, MAX_POINTS), record(speed=wide()))

    def begin(
        self, bodies: np.ndarray, members: np.ndarray, joints: Joints, chosen: np.ndarray
    ) -> None:
        """Takes up a batch: its bodies, the animated ones that it meets, and its joints."""
        self._bodies, self._members, self._joints = bodies, members, joints
        bodies["row"][members] = np.arange(FIRST_BODY_ROW, FIRST_BODY_ROW + len(members))
        colors = np.empty(len(chosen), np.int64)
        coloring.color_joints(chosen, joints.joints, bodies, self._nothing_taken(), colors)
        by_color = colors.argsort(kind="stable")
        self._order = chosen[by_color]
        self._joint_starts = np.searchsorted(colors[by_color], np.arange(COLORS + 1))

        # The rows that fill up the last block are left over from other batches.
        end = FIRST_BODY_ROW + len(members)
        self._rows[end : end + -end % WIDTH].view(np.uint8)[:] = 0

    def end(self) -> None:
        self._bodies["row"][self._members] = STILL

    def _nothing_taken(self) -> np.ndarray:
        return np.zeros(FIRST_BODY_ROW + len(self._members), np.int64)

    def step(self, contacts: Contacts, chosen: np.ndarray, step: float, substeps: int) -> None:
        """Moves the batch on by `step` seconds, under the contacts of the chosen pairs."""
        starts, patches, tables = self._lay_out(contacts, chosen)
        schedule = np.empty((stages.MAX_STAGES + 1, 5), np.int64)
        members, order, joints = self._members, self._order, self._joints
        middle, size = stages.plan(schedule, len(members), self._joint_starts, starts, self._bouncy)

        run, threads = self._team.run, (len(members) + len(order) + patches) // WORK_PER_THREAD
        state, substep = (members, order, self._bodies, contacts, joints, tables), step / substeps
        run(stages.set_up, threads, schedule[1:middle], *state, substep)
        working = order, joints, tables, self._targets
        run(stages.iterate, threads, schedule[:size], *working, substep, substeps)
        run(stages.wind_up, threads, *state, substep, step)

    def _lay_out(self, contacts: Contacts, chosen: np.ndarray) -> tuple[np.ndarray, int, Tables]:
        if len(self._groups) < (most := min(len(chosen) * MAX_PATCHES, len(contacts.patches))):
            self._groups = np.zeros((2 * most, 3), np.int32)
        lanes, starts = np.zeros(COLORS * MAX_POINTS, np.int64), np.empty(COLORS + 1, np.int64)
        patches = coloring.color_patches(
            chosen, contacts, self._bodies, self._nothing_taken(), self._groups, lanes, starts
        )
        self._slots = at_least(starts[-1], self._slots)
        self._bundles = at_least(starts[-1], self._bundles)
        slots = self._slots[: starts[-1]]
        points = coloring.assign_lanes(self._groups[:patches], lanes, slots)
        self._points = at_least(points, self._points)
        return starts, patches, Tables(self._rows, self._blocks, slots, self._bundles, self._points)
