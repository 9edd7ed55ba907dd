"""Work that a button hands to the worker, and that a script does in its own process."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, Self

from . import client
from .jobs import JOBS


class Deferred:
    """The job of that name in `jobs.JOBS`. A subclass reads before it, and writes after it."""

    def __init__(self, name: str, *args: Any) -> None:
        self._name, self._args = name, args
        self._job: client.Job | None = None

    def start(self) -> Self:
        """Hands it to the worker. Without this, it is done here when its result is asked for."""
        self._job = client.start(self._name, *self._args)
        return self

    @property
    def done(self) -> bool:
        return self._job is None or self._job.done

    @property
    def progress(self) -> tuple[str, float]:
        return self._job.progress if self._job else ("Starting", 0.0)

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def _result(self, progress: Callable[[str, float], None] | None = None) -> Any:
        if self._job:
            return self._job.result()
        kind = JOBS[self._name]
        function = getattr(import_module(f".{kind.module}", __package__), kind.function)
        return function(*self._args, progress=progress or (lambda text, share: None))
