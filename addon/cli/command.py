"""What a command is, and what it tells of its work on one file."""

import argparse
import json
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...physics_core import files
from ...physics_core.worker import Pool
from ...physics_core.worker.cluster import Cluster

KILN_ENDING = ".kiln.json"
FOLDER = ("",)  # as endings: each input's result is a folder


@dataclass
class Task:
    """One input, where its result goes, and its share of the report."""

    source: Path
    target: Path | None = None
    only_meshes: bool = False  # the input does not say what moves
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)
    digests: dict[str, str | None] = field(default_factory=dict)  # of all that it read and wrote
    skipped: bool = False  # its result was up to date
    crashed: bool = False  # by a fault in Kiln

    def warn(self, message: str) -> None:
        self.warnings.append(message)
        print(f"kiln: {self.source.name}: warning: {message}", file=sys.stderr)

    def fail(self, message: str) -> None:
        self.errors.append(message)
        place = "" if f'"{self.source}"' in message else f"{self.source.name}: "
        print(f"kiln: {place}{message}", file=sys.stderr)


@dataclass(frozen=True)
class Command:
    summary: str
    # Called once the input is Blender's open file. It imports bpy and the API itself, so that
    # `--help` and a wrong call are answered at once.
    run: Callable[[Task, argparse.Namespace], None]
    add_arguments: Callable[[argparse.ArgumentParser], None] = lambda parser: None
    endings: tuple[str, ...] = ()  # of OUT; results in a folder get the first. None: it has no OUT
    # Those of them that the other arguments allow, or FOLDER.
    choose_endings: Callable[[argparse.Namespace], tuple[str, ...]] | None = None
    # Starts what can run beside the loading of Blender. `options.alone` says if it was called.
    head_start: Callable[[], object] = lambda: None
    check_call: Callable[[argparse.Namespace], None] = lambda options: None  # may `refuse` it


def ending(path: Path) -> str:
    return KILN_ENDING if path.name.lower().endswith(KILN_ENDING) else path.suffix.lower()


def stem(path: Path) -> str:
    return path.name[: len(path.name) - len(ending(path))]


def number_type(
    kind: type, wanted: str, low: float = -1e30, high: float = 1e30
) -> Callable[[str], Any]:
    """For argparse: above `low` and up to `high`, by default what Blender's floats can hold."""

    def parse(text: str) -> Any:
        with suppress(ValueError):
            if low < (value := kind(text)) <= high:
                return value
        raise argparse.ArgumentTypeError(f'"{text}" is not {wanted}')

    return parse


def count_type(low: int, high: int) -> Callable[[str], int]:
    return number_type(int, f"a count from {low} to {high:,}", low - 1, high)


# Keywords for `add_argument`.
LENGTH: dict[str, Any] = {"type": number_type(float, "a length above zero", 0), "metavar": "METERS"}
COUNT: dict[str, Any] = {"type": count_type(1, 2**30), "metavar": "N"}


def progress_bar(**options: Any) -> Any:
    """It is shown in a terminal, and not in a log."""
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which `os._exit` would leak
    return tqdm(disable=None, leave=False, **options)


@contextmanager
def progress_line() -> Iterator[Callable[[str, float], None]]:
    """For one file's work."""
    with progress_bar(total=1, miniters=0, bar_format="{percentage:3.0f}%|{bar:20}| {desc}") as bar:

        def show(text: str, share: float) -> None:
            bar.set_description_str(text, refresh=False)
            bar.update(share - bar.n)

        yield show


@contextmanager
def executor_for(cluster: str | None, workers: int | None) -> Iterator[Executor]:
    """What is still running when the block ends is stopped."""
    # Dask reads this as it is imported. Its faults reach the user in Kiln's words.
    os.environ.setdefault("DASK_LOGGING__DISTRIBUTED", "critical")
    executor = Cluster(cluster) if cluster else Pool(workers)
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)


def save_report(tasks: Sequence[Task], total: float, path: Path) -> None:
    phases = {phase: None for task in tasks for phase in task.seconds}
    seconds = {phase: sum(task.seconds.get(phase, 0) for task in tasks) for phase in phases}
    report = {
        "seconds": {"total": total, **seconds},
        "warnings": [message for task in tasks for message in task.warnings],
        "errors": [message for task in tasks for message in task.errors],
        "files": [
            {
                "input": str(task.source),
                "output": str(task.target) if task.target and not task.errors else None,
                "skipped": task.skipped,
                "warnings": task.warnings,
                "errors": task.errors,
                **task.facts,
            }
            for task in tasks
        ],
    }
    files.write_bytes(path, json.dumps(report, indent=2).encode("ascii") + b"\n")
