"""What all commands share: inputs, outputs, the report and the exit status."""

import argparse
import os
import sys
import time
import traceback
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn

from ...physics_core import files
from ...physics_core.errors import KilnError
from . import batch
from .catalog import COMMANDS
from .command import COUNT, FOLDER, Task, save_report, stem


def main() -> NoReturn:
    started = time.perf_counter()
    options = _parser().parse_args()
    tasks = _tasks(options)
    _silence_blender()
    try:
        status = _run(tasks, options, started)
    except KilnError as error:
        print(f"kiln: {error}", file=sys.stderr)
        status = 1
    except KeyboardInterrupt:
        status = 130
    except Exception:  # noqa: BLE001 - a fault in Kiln, which must not then hang
        traceback.print_exc()
        status = 70
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)  # bpy 4.5 can hang when Python exits


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="kiln", description="Rigid-body physics for Blender.")
    parser.add_argument("--version", action="version", version=f"kiln {version('kiln')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        # An abbreviated flag would stop working when a later one began with the same letters.
        own = commands.add_parser(
            name, help=command.summary, description=command.summary, allow_abbrev=False
        )
        own.set_defaults(name=name, refuse=own.error)
        own.add_argument(
            "inputs", nargs="+", type=Path, metavar="IN", help="a .blend, physics or mesh file"
        )
        if command.endings:
            what = f"a {' or '.join(command.endings)} file; with several inputs, a folder"
            own.add_argument("-o", "--output", required=True, type=Path, metavar="OUT", help=what)
        command.add_arguments(own)
        own.add_argument("--report", type=Path, metavar="R.json", help="save times and warnings")
        own.add_argument(
            "--allow-scripts", action="store_true", help="run a .blend's scripts and Python drivers"
        )
        _add_batch_arguments(own)
    return parser


def _add_batch_arguments(parser: argparse.ArgumentParser) -> None:
    def address(text: str) -> str:
        if not text.strip():
            raise argparse.ArgumentTypeError("it is empty")
        return text

    group = parser.add_argument_group("many files")
    where = group.add_mutually_exclusive_group()
    where.add_argument("--jobs", help="files or seeds at a time (default: one a core)", **COUNT)
    where.add_argument("--cluster", type=address, metavar="ADDRESS", help="of a Dask scheduler")
    group.add_argument("--force", action="store_true", help="also redo what is up to date")


def _tasks(options: argparse.Namespace) -> list[Task]:
    """Pairs each input with its output, and refuses a call that would write over another file."""
    command = COMMANDS[options.name]
    command.check_call(options)
    sources = options.inputs
    endings = command.choose_endings(options) if command.choose_endings else command.endings
    options.to_folder = endings == FOLDER
    written = [options.report] if options.report else []
    if not endings:
        tasks = [Task(source) for source in sources]
    elif len(sources) > 1 or (os.path.isdir(options.output) and not options.to_folder):
        tasks = [Task(path, options.output / (stem(path) + endings[0])) for path in sources]
        written += [task.target for task in tasks]
    elif options.output.name.lower().endswith(endings):
        tasks = [Task(sources[0], options.output)]
        sources = [*sources, options.output]  # these two alone may be one file
    else:
        options.refuse(f'OUT must end in {" or ".join(endings)}, and "{options.output}" does not')
    taken = {_identity(path) for path in sources}
    for path in written:
        if _identity(path) in taken:
            options.refuse(f'"{path}" would be written over an input or another result')
        taken.add(_identity(path))
    return tasks


def _identity(path: Path) -> str:
    resolved = os.path.realpath(path)
    return resolved.lower() if sys.platform in ("win32", "darwin") else resolved


def _silence_blender() -> None:
    """Blender's own chatter goes to descriptor 1, so ours moves to a copy of it."""
    sys.stdout = os.fdopen(os.dup(1), "w", 1, sys.stdout.encoding, "backslashreplace")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _run(tasks: Sequence[Task], options: argparse.Namespace, started: float) -> int:
    if len(tasks) > 1 and tasks[0].target:
        files.make_folder(options.output)
    if options.report:
        files.check_writable(options.report)
    varied = getattr(options, "variations", None)  # it is then the seeds that go to a cluster
    options.alone = len(tasks) == 1 and bool(varied or not options.cluster)
    if options.alone:
        if not options.cluster:
            COMMANDS[options.name].head_start()
        batch.perform(tasks[0], options)
    else:
        tasks = batch.run_all(tasks, options)
    if options.report:
        save_report(tasks, time.perf_counter() - started, options.report)
    return 70 if any(task.crashed for task in tasks) else int(any(task.errors for task in tasks))
