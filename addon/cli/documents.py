"""Makes any input Blender's open file, and saves that file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy

from ...physics_core import files
from ...physics_core.errors import KilnError
from ...physics_core.formats.gltf import document
from .. import api, register
from ..api.importing import ENDINGS
from ..export.scenery import blender_doing
from .command import Task, ending


def open_input(task: Task, allow_scripts: bool) -> None:
    if not hasattr(bpy.types.Scene, "kiln"):
        register()
    kind = ending(task.source)
    if kind.rstrip("0123456789") == ".blend":  # Blender's backups are .blend1 and so on
        _open_blend(task, allow_scripts)
    elif kind in (".json", *ENDINGS):
        _open_empty()
        imported = api.import_file(task.source)
        task.only_meshes = not imported.has_bodies
        for loss in imported.losses:
            task.warn(str(loss))
    else:
        known = ", ".join((".blend", *ENDINGS))
        raise KilnError(f'Cannot read "{task.source}": Kiln reads {known}')
    if api.adoption.can_adopt():
        for note in api.adopt().warnings:
            task.warn(note)


def linked_files(source: Path) -> list[Path] | None:
    """The other files that the open input is made of, or None if there is no telling."""
    paths = [Path(path) for path in bpy.utils.blend_paths(absolute=True)]
    if (kind := ending(source)) in (".usd", ".usda", ".usdc"):  # layers refer to other layers
        return None
    if any(path.is_dir() or "<" in path.name for path in paths):  # caches; tiles of a texture
        return None
    if kind == ".obj":
        paths += source.parent.glob("*.[mM][tT][lL]")
    if kind in (".gltf", ".glb"):
        root = document.load(source).root
        uris = (entry.get("uri") for name in ("buffers", "images") for entry in root.get(name, ()))
        paths += [document.linked(source, u) for u in uris if u and not u.startswith("data:")]
    return paths


def save_blend(path: Path) -> None:
    with files.replacing(path) as draft, blender_doing(f'Cannot write "{path}"'), _unevaluated():
        bpy.ops.wm.save_as_mainfile(filepath=str(draft), copy=True, relative_remap=True)


@contextmanager
def _unevaluated() -> Iterator[None]:
    """An operator first evaluates the context's view layer, which is slow with many new keys."""
    empty = bpy.data.scenes.new("Kiln")
    empty.is_runtime_data = True  # which keeps it out of the file
    try:
        with bpy.context.temp_override(scene=empty, view_layer=empty.view_layers[0]):
            yield
    finally:
        bpy.data.scenes.remove(empty)


def _open_empty() -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def _open_blend(task: Task, allow_scripts: bool) -> None:
    with blender_doing(f'Cannot read "{task.source}", which may be cut off or damaged'):
        bpy.ops.wm.open_mainfile(filepath=str(task.source.absolute()), use_scripts=allow_scripts)
    bpy.context.view_layer.update()
    if bpy.app.autoexec_fail:
        task.warn(
            f"{bpy.app.autoexec_fail_message} was not run; if you trust the file, add "
            "--allow-scripts"
        )
    for library in bpy.data.libraries:
        if library.is_missing:
            task.warn(f'The linked file "{library.filepath}" is missing, and so is what it holds')
