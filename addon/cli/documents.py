"""Makes any input Blender's open file, and saves that file."""

from pathlib import Path

import bpy

from ...physics_core import files
from ...physics_core.errors import KilnError
from ...physics_core.formats import kiln_json
from .. import api, register
from ..export.scenery import blender_doing
from .command import KILN_ENDING, Task, ending

IMPORTERS = {
    ".glb": bpy.ops.import_scene.gltf,
    ".gltf": bpy.ops.import_scene.gltf,
    ".fbx": bpy.ops.import_scene.fbx,
    ".obj": bpy.ops.wm.obj_import,
    ".ply": bpy.ops.wm.ply_import,
    ".stl": bpy.ops.wm.stl_import,
    ".abc": bpy.ops.wm.alembic_import,
    **dict.fromkeys((".usd", ".usda", ".usdc", ".usdz"), bpy.ops.wm.usd_import),
}


def open_input(task: Task, allow_scripts: bool) -> None:
    if not hasattr(bpy.types.Scene, "kiln"):
        register()
    kind = ending(task.source)
    if kind.rstrip("0123456789") == ".blend":  # Blender's backups are .blend1 and so on
        _open_blend(task, allow_scripts)
    elif kind in (KILN_ENDING, ".json"):
        model = kiln_json.load(task.source)
        _open_empty()
        for warning in api.import_model(model):
            task.warn(warning)
    elif kind in IMPORTERS:
        _open_empty()
        with blender_doing(f'Cannot read "{task.source}", which may be cut off or damaged'):
            IMPORTERS[kind](filepath=str(task.source.absolute()))
        if not bpy.context.scene.objects:
            raise KilnError(f'There is nothing in "{task.source}": it may be cut off or damaged')
    else:
        known = ", ".join((".blend", KILN_ENDING, *IMPORTERS))
        raise KilnError(f'Cannot read "{task.source}": Kiln reads {known}')
    if api.can_adopt():
        for note in api.adopt().notes:
            task.warn(note)


def save_blend(path: Path) -> None:
    with files.replacing(path) as draft, blender_doing(f'Cannot write "{path}"'):
        bpy.ops.wm.save_as_mainfile(filepath=str(draft), copy=True, relative_remap=True)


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
