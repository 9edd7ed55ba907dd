"""Files as editable objects."""

from dataclasses import dataclass
from pathlib import Path

import bpy

from ...physics_core import files
from ...physics_core.errors import KilnError, naming
from ...physics_core.formats import kiln_json
from ...physics_core.formats.losses import Loss, Losses
from ..export.scenery import blender_doing
from ..read.scene import settings_of
from ..read.stage import view_layer_of
from ..write.switching import setup_shown
from .arguments import Scene, absolute

MESH_IMPORTERS = {
    ".glb": bpy.ops.import_scene.gltf,
    ".gltf": bpy.ops.import_scene.gltf,
    ".fbx": bpy.ops.import_scene.fbx,
    ".obj": bpy.ops.wm.obj_import,
    ".ply": bpy.ops.wm.ply_import,
    ".stl": bpy.ops.wm.stl_import,
    ".abc": bpy.ops.wm.alembic_import,
    **dict.fromkeys((".usd", ".usda", ".usdc", ".usdz"), bpy.ops.wm.usd_import),
}
ENDINGS = (kiln_json.ENDING, *MESH_IMPORTERS)


@dataclass(frozen=True)
class Import:
    objects: tuple[bpy.types.Object, ...]
    losses: tuple[Loss, ...]
    has_bodies: bool  # whether the file says what moves and what does not, as no mesh file does


def import_file(path: files.PathLike, *, scene: Scene | None = None) -> Import:
    """Adds all of the file to the scene, or nothing."""
    from ..write.importing import all_or_nothing  # loads SciPy

    scene, given, losses = scene or bpy.context.scene, path, Losses()
    path = absolute(path) if str(path).startswith("//") else Path(path)
    if not path.name.lower().endswith((".json", *ENDINGS)):
        raise KilnError(f'Cannot read "{given}": Kiln imports {", ".join(ENDINGS)}')
    files.check_readable(path)
    before = set(bpy.data.objects)
    with (
        bpy.context.temp_override(scene=scene, view_layer=view_layer_of(scene)),
        setup_shown(scene),
        all_or_nothing(scene),
    ):
        if not (has_bodies := _add_physics(scene, path, losses)):
            _add_meshes(scene, path, losses)
    added = sorted(set(bpy.data.objects) - before, key=lambda ob: ob.name)
    return Import(tuple(added), tuple(losses), has_bodies)


def _add_physics(scene: Scene, path: Path, losses: Losses) -> bool:
    from ...physics_core.formats.gltf.document import load
    from ...physics_core.formats.gltf.reading import read_physics
    from ..importers.gltf import add_gltf
    from ..write.importing import add_model

    if path.suffix.lower() == ".json":
        warnings = list(add_model(scene, kiln_json.load(path)))
    elif path.suffix.lower() in (".glb", ".gltf"):
        with naming(f'"{path}"'):
            document = load(path)
            physics = read_physics(document, losses, settings_of(scene))
            if not physics.model.bodies and not physics.model.triggers:
                return False
            warnings = add_gltf(scene, path, document, physics)
    else:
        return False
    for warning in warnings:
        losses.add(warning)
    return True


def _add_meshes(scene: Scene, path: Path, losses: Losses) -> None:
    from ..importers.unreal import adopt_colliders

    before = set(bpy.data.objects)
    with blender_doing(f'Cannot read "{path}", which may be cut off or damaged'):
        MESH_IMPORTERS[path.suffix.lower()](filepath=str(path.absolute()))
    if not (added := set(bpy.data.objects) - before):
        raise KilnError(f'There is nothing in "{path}": it may be cut off or damaged')
    adopt_colliders(scene, list(added), losses)
