"""The local executor. Any other `concurrent.futures.Executor` can stand in for it."""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from queue import LifoQueue
from typing import Any

from . import client


def core_count() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


class Pool(ThreadPoolExecutor):
    """Runs Kiln's module-level functions in worker processes, one for each core.

    Unlike Python's own process pool, it works inside Blender, stops what is running when it is
    shut down with `cancel_futures`, and its processes end with their caller, however that ends.
    """

    def __init__(self, workers: int | None = None) -> None:
        workers = workers or core_count()
        super().__init__(workers, "Kiln")
        self._own = [f"pool {id(self)} {number}" for number in range(1, workers)]
        self._idle: LifoQueue[str] = LifoQueue()
        for lane in *self._own, "solver":  # that one is warm already, so it goes first
            self._idle.put(lane)
        self._jobs: dict[str, client.Job] = {}
        self._stopping = False

    def submit(self, function: Callable, /, *args: Any, **options: Any) -> Future:
        return super().submit(self._run, function, args, options)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """It always waits, which is not long if the futures are cancelled."""
        self._stopping = cancel_futures
        super().shutdown(False, cancel_futures=cancel_futures)
        for job in list(self._jobs.values()) if cancel_futures else ():
            job.cancel()
        super().shutdown()
        for lane in self._own:
            client.close_lane(lane)

    def _run(self, function: Callable, args: tuple, options: dict[str, Any]) -> Any:
        lane = self._idle.get()
        try:
            job = self._jobs[lane] = client.start_in(lane, "call", function, args, options)
            if self._stopping:
                job.cancel()
            return job.result()
        finally:
            self._jobs.pop(lane, None)
            self._idle.put(lane)


def call(function: Callable, args: tuple, options: dict[str, Any], progress: Callable) -> Any:
    """The worker's side."""
    return function(*args, **options)
