"""`kiln export`."""

import argparse

from ...physics_core.formats.catalog import ENDINGS, TARGETS
from .command import FOLDER, Command, Task


def _add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--target", type=str.lower, choices=TARGETS, help="default: from OUT's ending")
    add("--collection", metavar="NAME", help="export only this collection")
    add("--each", action="store_true", help="a file for each asset, in the folder OUT")
    add("--no-takes", dest="takes", action="store_false", help="leave the takes out")


def _endings(options: argparse.Namespace) -> tuple[str, ...]:
    if options.each and not options.target:
        options.refuse("--each needs --target")
    if options.each:
        return FOLDER
    return TARGETS[options.target].endings if options.target else ENDINGS


def _run(task: Task, options: argparse.Namespace) -> None:
    import bpy

    from ...physics_core import files
    from .. import api
    from .meshes import set_up_meshes

    if task.only_meshes and not api.read_model().bodies:
        set_up_meshes(task, bpy.context.scene)
    objects = None
    if options.collection is not None:
        if not (collection := bpy.data.collections.get(options.collection)):
            raise api.KilnError(f'There is no collection "{options.collection}"')
        objects = collection.all_objects
    assert task.target
    if options.each:
        files.make_folder(task.target)
    settings = {"objects": objects, "each": options.each, "takes": options.takes}
    in_place = task.target.exists() and task.target.samefile(task.source)
    kept = () if in_place else [path for path in options.inputs if path.exists()]
    result = api.export(task.target, options.target, **settings, protect=kept)
    for loss in result.losses:
        task.warn(str(loss))
    task.facts["written"] = [str(path) for path in result.files]
    task.facts["losses"] = [
        {"what": loss.what, "subjects": loss.subjects} for loss in result.losses
    ]
    print(*result.files, sep="\n")


COMMAND = Command(
    "Write the physics, with the model and its takes, for an engine.",
    _run,
    _add_arguments,
    ENDINGS,
    _endings,
)
