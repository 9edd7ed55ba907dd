"""Remembers what each result of a batch was made from, so that it is not made again.

Stamps lie in Kiln's cache folder, so the folder of results holds nothing else.
"""

import hashlib
import json
import os
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ...physics_core import files
from ...physics_core.errors import KilnError
from .command import Task

# These flags say where and how fast the work is done, and change no result.
_NEUTRAL = ("inputs", "output", "report", "jobs", "threads", "cluster", "force", "alone")


def digest(path: files.PathLike) -> str | None:
    """None for a file that is not there, since its coming would be a change too."""
    with suppress(OSError), open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def recall(task: Task, settings: dict[str, Any]) -> bool:
    """Whether the task's result is up to date. If so, the task gets the report that it had."""
    with suppress(OSError, ValueError):
        stamp = json.loads(_place(task, settings).read_bytes())
        if stamp["program"] == _program() and all(
            digest(path) == known for path, known in stamp["files"].items()
        ):
            task.warnings, task.facts, task.skipped = stamp["warnings"], stamp["facts"], True
    return task.skipped


def record(task: Task, settings: dict[str, Any]) -> None:
    if task.errors or not task.digests:
        return
    stamp = {
        "program": _program(),
        "files": task.digests,
        "warnings": task.warnings,
        "facts": task.facts,
    }
    with suppress(KilnError):  # without its stamp, a result is only made again
        files.make_folder((place := _place(task, settings)).parent)
        files.write_bytes(place, json.dumps(stamp).encode())


def _place(task: Task, settings: dict[str, Any]) -> Path:
    from numba.misc.appdirs import user_cache_dir

    assert task.target
    flags = sorted(item for item in settings.items() if item[0] not in _NEUTRAL)
    call = ascii((task.source.resolve(), task.target.resolve(), flags))
    folder = os.environ.get("KILN_CACHE_DIR") or user_cache_dir("kiln", False)
    return Path(folder, "stamps", hashlib.sha256(call.encode()).hexdigest()[:32] + ".json")


@cache
def _program() -> str:
    """Of the source itself, since a checkout changes without a new version."""
    root = Path(__file__).parents[2]
    paths = [*root.glob("addon/**/*.py"), *root.glob("physics_core/**/*.[pgc][yds]")]
    return hashlib.sha256(repr([version("bpy"), *map(digest, sorted(paths))]).encode()).hexdigest()
