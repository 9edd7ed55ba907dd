"""`kiln bake`."""

import argparse
import re

from ...physics_core import worker
from . import sound, variations
from .command import COUNT, LENGTH, Command, Task, number_type, progress_line

LAST_FRAME = 1_048_574  # Blender's


def _frames(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"(\d{1,9})-(\d{1,9})", text):
        first, last = map(int, match.groups())
        if first <= last <= LAST_FRAME:
            return first, last
    raise argparse.ArgumentTypeError(f'"{text}" is not a range such as 1-250, up to {LAST_FRAME}')


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    exactness = parser.add_mutually_exclusive_group()
    exactness.add_argument(
        "--quality",
        type=str.lower,
        choices=("draft", "normal", "exact"),
        help="how exact the bake is (default: as the file says, or normal)",
    )
    exactness.add_argument("--tolerance", help="the overlap and joint gap allowed", **LENGTH)
    parser.add_argument("--frames", type=_frames, metavar="A-B", help="default: the scene's range")
    parser.add_argument(
        "--ground",
        type=number_type(float, "a height"),
        metavar="Z",
        help="add an endless floor at this height",
    )
    parser.add_argument("--threads", help="default: one for each core", **COUNT)
    parser.add_argument("--reduce", help="keep only the keys that this tolerance needs", **LENGTH)
    sound.add_arguments(parser)
    variations.add_arguments(parser)


def _check_call(options: argparse.Namespace) -> None:
    sound.check_call(options)
    variations.check_call(options)


def _run(task: Task, options: argparse.Namespace) -> None:
    import bpy

    from .. import api
    from ..api.baking import bake_to_save
    from .documents import save_blend
    from .meshes import set_fitted_loose, set_up_meshes

    scene = bpy.context.scene
    if task.only_meshes:
        set_up_meshes(task, scene)
    else:
        set_fitted_loose(task, scene)
    if options.quality:
        scene.kiln.quality = options.quality.upper()
    if options.tolerance:
        scene.kiln.quality, scene.kiln.tolerance = "CUSTOM", options.tolerance
    if options.frames:
        scene.frame_start, scene.frame_end = options.frames
    if options.ground is not None:
        api.add_ground(options.ground)
    clip = scene.kiln.clip
    if options.reduce:
        clip.reduce_distance = options.reduce * 1000
    elif clip.use_reduce:
        task.warn("The file's Reduce Keys is switched off, since there is no --reduce")
    clip.use_reduce = bool(options.reduce)
    wav = sound.prepare(task, options, scene)
    with progress_line() as progress:
        if options.variations:
            take = variations.run(task, options, progress)
        else:
            take = bake_to_save(scene, options.threads, progress, in_worker=options.alone)
    for warning in take.warnings:
        task.warn(warning.text)
    task.seconds["simulate"] = take.seconds
    task.facts["bodies"] = take.body_count
    if options.report or not options.alone:  # a later run may report what this one made
        task.facts["events"] = api.events(take).plain()
    task.facts["frames"] = [take.frame_start, take.frame_end]
    for name in "worst_overlap", "worst_joint_gap":
        fault = getattr(take, name)
        facts = {"distance": fault.distance, "body": fault.body, "frame": fault.frame}
        task.facts[name] = facts if fault.body else None
    assert task.target
    with sound.made(task, take, wav):
        save_blend(task.target)
    bodies = "1 body" if take.body_count == 1 else f"{take.body_count:,} bodies"
    print(
        f"{task.target}: {bodies}, frames {take.frame_start} to {take.frame_end}, "
        f"simulated in {take.seconds:.2f} s"
    )


COMMAND = Command(
    "Simulate, and save the motion as keys.",
    _run,
    _add_arguments,
    (".blend",),
    head_start=lambda: worker.start("prepare"),
    check_call=_check_call,
)
