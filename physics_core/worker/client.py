"""The caller's side. Threads do the waiting, since pipes cannot be polled on Windows."""

import atexit
import pickle
import subprocess
import sys
import threading
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import KilnError
from .jobs import JOBS

# A job that has not stopped this long after being cancelled is in the compiler, or in one long
# step, and its process is killed. One that stops sooner leaves the worker warm.
GRACE_SECONDS = 1.0


class Cancelled(Exception):
    """Raised for the result of a job that was cancelled."""


class Job:
    """A job in a worker. Nothing here blocks but `wait` and `result`."""

    def __init__(self, lane: "_Lane") -> None:
        self.latest: Any = None  # what a watched job last showed
        self._lane, self._enough = lane, False
        self._progress = ("Starting", 0.0)
        self._outcome: tuple[str, Any] = ("", None)
        self._done = threading.Event()

    @property
    def done(self) -> bool:
        return self._done.is_set()

    @property
    def progress(self) -> tuple[str, float]:
        """What is going on, and the share of it that is done: while queued, in the job ahead."""
        running = self._lane.running
        return (self if self.done or running is None else running)._progress

    def wait(self, seconds: float | None = None) -> bool:
        return self._done.wait(seconds)

    def result(self) -> Any:
        self.wait()
        status, value = self._outcome
        if status == "result":
            return value
        raise {"refused": KilnError, "cancelled": Cancelled, "failed": RuntimeError}[status](value)

    def cancel(self) -> None:
        """The job is done at once, and its work stops within GRACE_SECONDS."""
        self._lane.cancel(self)

    def stop(self) -> None:
        """Has a watched job end early, with what it has as its result."""
        self._enough = True

    def _finish(self, status: str, value: Any) -> None:
        if not self.done:
            self._outcome = status, value
            self._done.set()


class _Lane:
    """One worker process, started when it is needed, and the jobs that wait for it."""

    def __init__(self) -> None:
        self.running: Job | None = None
        self.process: subprocess.Popen | None = None
        self._queue: list[tuple[Job, bytes]] = []
        self._thread: threading.Thread | None = None
        self._lock = threading.RLock()  # for all of the above, and for finishing a job

    def start(self, request: bytes) -> Job:
        job = Job(self)
        with self._lock:
            self._queue.append((job, request))
            if self._thread is None:
                self._thread = threading.Thread(target=self._serve, name="Kiln", daemon=True)
                self._thread.start()
        return job

    def cancel(self, job: Job) -> None:
        with self._lock:
            if job is self.running and not job.done:
                timer = threading.Timer(GRACE_SECONDS, self._kill_if_running, [job])
                timer.daemon = True
                timer.start()
            job._finish("cancelled", "Cancelled")

    def shutdown(self) -> None:
        with self._lock:
            for job in self.running, *(job for job, _ in self._queue):
                if job:
                    job._finish("cancelled", "Cancelled")
            if self.process:
                self.process.kill()
            thread = self._thread
        if thread:
            thread.join()
        self._end_process()

    def _kill_if_running(self, job: Job) -> None:
        with self._lock:
            if job is self.running and self.process:
                self.process.kill()

    def _end_process(self) -> int | None:
        process, self.process = self.process, None
        if process is None:
            return None
        with suppress(OSError), process:  # closes its pipes
            process.kill()
        return process.wait()

    def _serve(self) -> None:
        while True:
            with self._lock:
                self._queue = [entry for entry in self._queue if not entry[0].done]
                if not self._queue:
                    self._thread = None
                    return
                job, request = self._queue.pop(0)
                try:
                    process = self._live_process()
                except OSError as error:
                    job._finish("refused", f"Cannot start Kiln's worker process: {error}")
                    continue
                self.running = job
            try:
                outcome = _converse(process, job, request)
            except (OSError, EOFError, pickle.UnpicklingError):
                with self._lock:
                    outcome = "refused", _obituary(self._end_process())
            except Exception as error:  # noqa: BLE001 - or the caller would wait for ever
                with self._lock:
                    self._end_process()
                outcome = "failed", f"Cannot read the worker's reply: {error!r}"
            with self._lock:
                self.running = None
                job._finish(*outcome)

    def _live_process(self) -> subprocess.Popen:
        if self.process is None or self.process.poll() is not None:
            self._end_process()
            script = Path(__file__).with_name("process.py")
            package = __name__.removesuffix(".worker.client")
            self.process = subprocess.Popen(
                [sys.executable, "-I", script, package, *map(str, sys.path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        return self.process


def _converse(process: subprocess.Popen, job: Job, request: bytes) -> tuple[str, Any]:
    """Sends a request, and follows its progress up to its outcome."""
    assert process.stdin and process.stdout
    pickle.dump(request, process.stdin)
    process.stdin.flush()
    while (reply := pickle.load(process.stdout))[0] in ("progress", "latest"):
        if reply[0] == "latest":
            job.latest = reply[1]
        else:
            job._progress = reply[1]
        if job.done or job._enough:
            pickle.dump("cancel" if job.done else "stop", process.stdin)
            process.stdin.flush()
    return reply


def _obituary(status: int | None) -> str:
    return (
        f"Kiln's worker process stopped unexpectedly (status {status}): it was killed, ran out of "
        "memory or crashed. Nothing was changed; try again"
    )


_lanes: defaultdict[str, _Lane] = defaultdict(_Lane)


def start(name: str, *args: Any, **options: Any) -> Job:
    """Starts the job of that name in `jobs.JOBS`, after any others in its lane."""
    return start_in(JOBS[name].lane, name, *args, **options)


def start_in(lane: str, name: str, /, *args: Any, **options: Any) -> Job:
    kind = JOBS[name]
    request = kind.module, kind.function, kind.watched, args, options
    # Protocol 5 keeps read-only arrays read-only.
    return _lanes[lane].start(pickle.dumps(request, protocol=5))


def close_lane(lane: str) -> None:
    if lane in _lanes:
        _lanes.pop(lane).shutdown()


@atexit.register
def shutdown() -> None:
    """Cancels every job and ends every worker. A later job starts a new one."""
    for lane in list(_lanes.values()):
        lane.shutdown()
