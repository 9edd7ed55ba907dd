"""Runs one kernel on several threads, which share out its work as they go.

Every thread runs the same stages in the same order. A stage is cut into tasks that touch disjoint
data, so it does not matter who does which, and the bits are the same for any number of threads.
A thread waits for tasks, never for other threads: one that is late or descheduled between tasks
holds nobody up. Each starts from its own place in a stage, so data tends to stay in one core's
cache. The scheme is that of Box2D's solver.
"""

import os
import sys
import threading
import time
from queue import SimpleQueue
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from .jit import function

MAX_THREADS = 16
MAX_TASKS = 64
SPINS = 2000  # a few microseconds; after that a waiting thread lets others have its core

# In seconds: calls that are long enough to tell whether the cores are shared, how much of them
# decides it, and the longest wait before all helpers are tried again.
LONG_CALL, WINDOW, MAX_PATIENCE = 0.001, 0.06, 2.0

# The board has a cache line for each task, one for the totals, and one for each thread.
_TOTALS, _THREADS = MAX_TASKS, MAX_TASKS + 1
_STAGE, _TASK, _DIRECTION, _TAKEN, _EXPECTED, _TEAM = range(6)

_yield = types.ExternalFunction(
    "SwitchToThread" if sys.platform == "win32" else "sched_yield", types.int32()
)


def _atomic(emit: Any) -> Any:
    def typing(_: Any, line: Any, value: Any) -> Any:
        def lower(context: Any, builder: Any, sig: Any, args: Any) -> Any:
            address = context.make_array(line)(context, builder, args[0]).data
            return emit(builder, address, args[1])

        return types.int64(line, types.int64), lower

    return intrinsic(typing)


_raise_to = _atomic(lambda b, address, value: b.atomic_rmw("max", address, value, "acq_rel"))
_add = _atomic(lambda b, address, value: b.atomic_rmw("add", address, value, "acq_rel"))
_shortfall = _atomic(lambda b, address, value: b.sub(value, b.load_atomic(address, "acquire", 8)))


@function
def claim(board: np.ndarray, thread: int, items: int, grain: int) -> tuple[int, int]:
    """The next range of a stage's items for this thread, in tasks of at least `grain` items.

    When none is left, it waits until all are done, and returns an empty range. The call after that
    begins the next stage.
    """
    own = board[_THREADS + thread]
    if own[_TEAM] == 1:
        own[_TAKEN] = items - own[_TAKEN]
        return 0, own[_TAKEN]

    tasks = min(max(items // grain, 1), MAX_TASKS) if items else 0
    home = tasks * thread // own[_TEAM]
    if own[_DIRECTION] == 0:
        own[_STAGE] += 1
        own[_TASK], own[_DIRECTION], own[_TAKEN] = home, 1, 0
    while tasks and own[_DIRECTION]:
        task = own[_TASK] % tasks
        if _raise_to(board[task], own[_STAGE]) < own[_STAGE]:
            own[_TASK] += own[_DIRECTION]
            own[_TAKEN] += 1
            return items * task // tasks, items * (task + 1) // tasks
        own[_TASK], own[_DIRECTION] = home - 1, -1 if own[_DIRECTION] > 0 else 0

    own[_DIRECTION] = 0
    own[_EXPECTED] += tasks
    _add(board[_TOTALS], own[_TAKEN])
    spins = 0
    while _shortfall(board[_TOTALS], own[_EXPECTED]) > 0:
        spins += 1
        if spins > SPINS:
            _yield()
    return 0, 0


_inboxes: list[SimpleQueue] = []


class Team:
    """The calling thread and some helpers. The helpers are shared by all teams, and idle freely."""

    def __init__(self, threads: int | None) -> None:
        affinity = getattr(os, "sched_getaffinity", None)
        cores = len(affinity(0)) if affinity else os.cpu_count() or 1
        self.size = self._useful = min(threads or cores, MAX_THREADS)
        self._busy = self._offered = 0.0
        self._retry, self._patience = 0.0, WINDOW

    def run(self, kernel: Any, threads: int, *arguments: Any) -> None:
        """Calls `kernel(board, thread, *arguments)` on up to `threads` threads.

        A late helper may read the arguments that size the stages after this has returned, so
        those must never change.
        """
        started, used = time.perf_counter(), 0.0
        if self._useful < self.size and started > self._retry:
            self._useful = self.size
        if (threads := max(min(threads, self._useful), 1)) > 1:
            used = time.process_time()
        board = np.zeros((_THREADS + threads, 8), np.int64)
        board[_THREADS:, _TEAM] = threads
        for helper in range(1, threads):
            if len(_inboxes) < helper:
                _inboxes.append(SimpleQueue())
                threading.Thread(target=_help, args=_inboxes[-1:], daemon=True).start()
            _inboxes[helper - 1].put((kernel, board, helper, *arguments))
        kernel(board, 0, *arguments)
        if threads > 1 and (took := time.perf_counter() - started) > LONG_CALL:
            self._review(threads, took, time.process_time() - used)

    def _review(self, threads: int, took: float, used: float) -> None:
        """Does without helpers that get no core: one that stops in mid-task holds up the rest."""
        self._busy, self._offered = self._busy + used, self._offered + took * threads
        if self._offered > WINDOW * threads:
            cores = threads * self._busy / self._offered
            crowded = cores < threads - 0.4
            self._patience = min(4 * self._patience, MAX_PATIENCE) if crowded else WINDOW
            if crowded:
                self._useful, self._retry = max(int(cores), 1), time.perf_counter() + self._patience
            self._busy = self._offered = 0.0


def _help(inbox: SimpleQueue) -> None:
    while True:
        kernel, *arguments = inbox.get()
        if inbox.empty():  # or else that call is over
            kernel(*arguments)
        del arguments
