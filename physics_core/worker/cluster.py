"""The executor for a Dask cluster. Its machines run each call as the local Pool does."""

import asyncio
import pickle
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from importlib.metadata import version
from typing import Any

from ..errors import KilnError
from . import client

CONNECT_SECONDS = 3
FIRST_WORKER_SECONDS = 10
WORKERLESS_SECONDS = 60  # in which the last worker, if it dies, may be replaced
_POLL_SECONDS = 0.25
_IN_FLIGHT = 256  # calls that the scheduler has at once; each has a thread here that waits for it
_INSTALL = 'pip install "kiln[cluster] @ PATH_OR_GIT_URL"'


class Cluster(ThreadPoolExecutor):
    """Runs Kiln's module-level functions on the workers of the scheduler at `address`.

    Dask runs a call again if its worker dies. Any other fault of the cluster is a KilnError.
    """

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise KilnError(f"A cluster needs Dask; install it with {_INSTALL}") from None
        super().__init__(_IN_FLIGHT, "Kiln")
        self._subject, self._closed = f'cluster at "{address}"', False
        self._manned = time.monotonic()  # when it was last seen to have a worker
        try:
            self._client = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError, TypeError, RuntimeError):
            raise KilnError(
                f"Cannot reach a {self._subject}; give the address that `dask scheduler` printed"
            ) from None
        try:
            self._client.run_on_scheduler(version, "kiln")
            self._client.wait_for_workers(1, FIRST_WORKER_SECONDS)
        except TimeoutError:
            self._client.close()
            raise self._workerless() from None
        except ImportError:
            self._client.close()
            raise KilnError(f"The {self._subject} lacks Kiln; run {_INSTALL} there") from None

    def submit(self, function: Callable, /, *args: Any, **options: Any) -> Future:
        return super().submit(self._run, (function, args, options))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(not cancel_futures, cancel_futures=cancel_futures)
        self._closed = True
        super().shutdown()
        self._client.close()

    def _run(self, call: tuple) -> Any:
        from distributed import KilledWorker

        # As bytes, so that Dask neither searches a Model for tasks nor repacks its arrays.
        request = pickle.dumps(call, protocol=5)
        try:
            self._check()
            future = self._client.submit(_relay, request, version("kiln"), pure=False)
            # A timeout of Dask's own would cancel the fetch, which other threads' calls share.
            fetch = asyncio.run_coroutine_threadsafe(
                self._client.gather(future, asynchronous=True), self._client.loop.asyncio_loop
            )
            while True:
                try:
                    return pickle.loads(fetch.result(_POLL_SECONDS))
                except TimeoutError:
                    self._check()
        except KilledWorker:
            raise KilnError(f"Each worker of the {self._subject} that tried this died") from None
        except ImportError:
            raise KilnError(f"A worker of the {self._subject} lacks Kiln; run {_INSTALL}") from None
        except (OSError, CancelledError):
            raise KilnError(f"The {self._subject} was lost; start it and run again") from None

    def _check(self) -> None:
        if self._closed:
            raise client.Cancelled("Cancelled")
        if self._client.status != "running":
            raise ConnectionError
        if (now := time.monotonic()) - self._manned > 1 and self._client.nthreads():
            self._manned = now
        if now - self._manned > WORKERLESS_SECONDS:
            raise self._workerless()

    def _workerless(self) -> KilnError:
        return KilnError(f"The {self._subject} has no workers; start one with `dask worker`")


def _relay(request: bytes, wanted: str) -> bytes:
    """A Dask worker's side. Blender needs a main thread and may crash, so it gets a process."""
    from distributed import get_worker

    if (own := version("kiln")) != wanted:
        raise KilnError(
            f"A worker has Kiln {own}, which may bake otherwise; install {wanted} there"
        )
    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    job = client.start_in(f"cluster {threading.get_ident()}", "call", *pickle.loads(request))
    while not job.wait(_POLL_SECONDS):
        if task.state == "cancelled":  # Dask cannot stop a thread
            job.cancel()
    return pickle.dumps(job.result(), protocol=5)
