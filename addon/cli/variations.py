"""`kiln bake --variations`."""

import argparse
import time
from collections.abc import Callable
from typing import Any

from ...physics_core.errors import KilnError
from .command import COUNT, Task, executor_for

_FLAGS = ("first_seed", "keep", "goal", "body", "side", "region")
_SIDES = {
    sign + axis: word + axis for axis in "XYZ" for sign, word in (("+", ""), ("-", "NEGATIVE_"))
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(
        "variations", "what is not given is as the file says"
    ).add_argument
    add("--variations", help="try so many seeds, and keep the best", **COUNT)
    add("--first-seed", help="seeds count up from this one", **COUNT)
    add("--keep", help="how many become takes", **COUNT)
    add("--goal", type=str.lower, choices=("lands-up", "ends-inside", "stays-out"))
    add("--body", metavar="NAME", help="the object that the goal is about")
    add("--side", type=str.upper, choices=list(_SIDES), help="that lands up; write --side=-Z")
    add("--region", metavar="NAME", help="the trigger or body to end in or stay out of")


def check_call(options: argparse.Namespace) -> None:
    for name in _FLAGS:
        if getattr(options, name) and not options.variations:
            options.refuse(f"--{name.replace('_', '-')} needs --variations")


def run(task: Task, options: argparse.Namespace, progress: Callable[[str, float], None]) -> Any:
    """Returns the best take."""
    import bpy

    from .. import api

    scene = bpy.context.scene
    settings = scene.kiln.variations
    for name in _FLAGS:
        if not (value := getattr(options, name)):
            continue
        if name in ("body", "region") and not (value := scene.objects.get(value)):
            raise KilnError(f'There is no object "{getattr(options, name)}" for --{name}')
        if name == "goal":
            value = value.upper().replace("-", "_")
        elif name == "side":
            value = _SIDES[value]
        setattr(settings, name, value)
    if settings.goal == "SCRIPT" and not options.allow_scripts:
        raise KilnError("The goal is a script; if you trust the file, add --allow-scripts")
    with executor_for(options.cluster, options.jobs) as executor:
        work = api.start_variations(seeds=options.variations, executor=executor)
        while not work.done:
            progress(*work.progress)
            time.sleep(0.02)
        takes = work.finish()
    if takes[0].score <= 0:
        task.warn(f'No seed met the goal; "{takes[0].name}" came nearest, so try more seeds')
    task.facts["variations"] = [{"take": t.name, "seed": t.seed, "score": t.score} for t in takes]
    return takes[0]
