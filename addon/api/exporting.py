"""Exports, and those that a collection remembers."""

from collections.abc import Iterable

import bpy

from ...physics_core.errors import KilnError
from ...physics_core.files import PathLike, make_folder
from ...physics_core.formats.catalog import ENDINGS, TARGETS, file_at, target_for
from ..export.running import Export, run
from .arguments import Objects, Scene, absolute, distinct


def export(
    path: PathLike,
    target: str | None = None,
    *,
    objects: Objects | None = None,
    each: bool = False,
    takes: bool = True,
    protect: Iterable[PathLike] = (),
    scene: Scene | None = None,
) -> Export:
    """Writes the scene, or `objects` and all that belongs to them, whole or not at all.

    With `each`, every asset gets a file of its own name in the folder `path`. It is refused if
    it would write over one of the files in `protect`.
    """
    scene, place = scene or bpy.context.scene, absolute(path)
    if each:
        if not target or target.lower() not in TARGETS:
            raise KilnError(f"A folder does not tell the target; name one of {', '.join(TARGETS)}")
        place /= "assets" + TARGETS[target.lower()].endings[0]
    if (chosen := None if objects is None else distinct(objects)) == []:
        raise KilnError("There is nothing to export; select some objects")
    return run(scene, target_for(place, target), place, chosen, each, takes, protect)


def export_collection(collection: bpy.types.Collection, *, scene: Scene | None = None) -> Export:
    """Exports it as its `kiln` settings say."""
    scene, settings = scene or bpy.context.scene, collection.kiln
    if not settings.filepath:
        raise KilnError(f'Collection "{collection.name}" has nowhere to go; set its export path')
    objects = None if collection == scene.collection else list(collection.all_objects)
    if settings.scope == "SELECTION":
        objects = [ob for ob in collection.all_objects if ob.select_get()]
    target, path = TARGETS[settings.target.lower()], absolute(settings.filepath)
    if (each := settings.scope == "ASSETS") and path.name.lower().endswith(ENDINGS):
        path = path.parent
    if each or settings.filepath.endswith(("/", "\\")):
        make_folder(path)
    if not each:
        path = file_at(target, path, collection.name if objects is not None else scene.name)
    takes = settings.use_takes
    return export(path, target.name, objects=objects, each=each, takes=takes, scene=scene)
