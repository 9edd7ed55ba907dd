"""Many files at once: each is a call to an executor, on this machine's cores or on a cluster."""

import argparse
import io
import os
import signal
import sys
import traceback
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, as_completed, wait
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import Any, NamedTuple

from ...physics_core import files
from ...physics_core.errors import KilnError
from ...physics_core.worker.pool import core_count
from . import stamps
from .catalog import COMMANDS
from .command import Task, executor_for, progress_bar

_UNWIND_SECONDS = 2


class _Outcome(NamedTuple):
    task: Task
    out: str = ""  # what it printed
    err: str = ""


def perform(task: Task, options: argparse.Namespace, stamped: bool = False) -> None:
    """One file's work, in this process."""
    try:
        files.check_readable(task.source)
        if task.target and not options.to_folder:
            files.check_writable(task.target)
        from .documents import linked_files, open_input

        open_input(task, options.allow_scripts)
        if stamped:
            if (linked := linked_files(task.source)) is None:
                task.digests = {}
            task.digests |= _digests(linked or ())
        COMMANDS[options.name].run(task, options)
        if task.target and task.digests:
            task.digests |= _digests(task.facts.get("written", [task.target]))
    except KilnError as error:
        task.fail(str(error))


def _digests(paths: Iterable[files.PathLike]) -> dict[str, str | None]:
    return {os.path.abspath(path): stamps.digest(path) for path in paths}


def run_all(tasks: Sequence[Task], options: argparse.Namespace) -> list[Task]:
    """Returns them done. They tell of themselves in their own order, whichever ends first."""
    settings = {name: value for name, value in vars(options).items() if name != "refuse"}
    stamped = len(tasks) > 1 and tasks[0].target is not None
    outcomes = {
        i: _Outcome(task, f"{task.target}: up to date\n")
        for i, task in enumerate(tasks)
        if stamped and not options.force and stamps.recall(task, settings)
    }
    due = [i for i in range(len(tasks)) if i not in outcomes]
    # With variations it is a file's seeds that are shared out, so files take turns.
    in_turns = bool(settings.get("variations"))
    workers = 1 if in_turns else max(1, min(options.jobs or core_count(), len(due)))
    if not settings.get("threads"):
        settings["threads"] = 1 if options.cluster else max(1, core_count() // workers)
    told = 0
    with (
        executor_for(None if in_turns else options.cluster, workers) as executor,
        progress_bar(total=len(tasks), initial=len(outcomes), unit="file") as bar,
    ):

        def tell() -> None:
            nonlocal told
            while told in outcomes:
                with bar.external_write_mode():
                    sys.stderr.write(outcomes[told].err)
                    sys.stdout.write(outcomes[told].out)
                told += 1

        futures = {}
        for i in due:
            tasks[i].digests = _digests([tasks[i].source])
            futures[executor.submit(_work, tasks[i], settings, os.getcwd(), stamped)] = i
        tell()
        try:
            for future in as_completed(futures):
                i = futures[future]
                outcomes[i] = _outcome(future, tasks[i])
                if stamped:
                    stamps.record(outcomes[i].task, settings)
                bar.update()
                tell()
        except KeyboardInterrupt:  # the workers have had it too, and are removing their drafts
            wait([future for future in futures if not future.cancel()], _UNWIND_SECONDS)
            raise
    return [outcomes[i].task for i in range(len(tasks))]


def _outcome(future: Future, task: Task) -> _Outcome:
    with redirect_stderr(io.StringIO()) as err:
        try:
            done = (outcome := future.result()).task
            if done.target and not done.errors and not done.target.exists():
                done.warn(
                    f'"{done.target}" is not seen here; is its folder shared with the workers?'
                )
            return outcome._replace(err=outcome.err + err.getvalue())
        except KilnError as error:  # its process, or the cluster, is gone
            task.fail(str(error))
        except Exception:  # noqa: BLE001 - even a fault in Kiln fails one file alone
            task.fail(f"A fault in Kiln, which is worth reporting:\n{traceback.format_exc()}")
            task.crashed = True
    return _Outcome(task, err=err.getvalue())


def _work(task: Task, settings: dict[str, Any], folder: str, stamped: bool) -> _Outcome:
    """The worker's side, which has a process to itself."""
    os.dup2(nowhere := os.open(os.devnull, os.O_WRONLY), 1)  # Blender's chatter
    os.close(nowhere)
    with suppress(OSError):
        os.chdir(folder)
    if _digests([task.source]) != task.digests:
        raise KilnError(
            "The worker does not see this file as it is here; a cluster's machines must share "
            "the inputs and the results at the same paths"
        )
    # Ctrl+C then unwinds the work, which removes its drafts.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            perform(task, argparse.Namespace(**settings), stamped)
    except KeyboardInterrupt:
        raise KilnError("It was interrupted") from None
    finally:
        signal.signal(signal.SIGINT, before)
    return _Outcome(task, out.getvalue(), err.getvalue())
