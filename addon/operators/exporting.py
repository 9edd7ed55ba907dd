"""Export and Import."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Collection, Context, Event

from ...physics_core.errors import KilnError
from .. import api
from .base import KilnOperator, counted, editable_scene, object_mode

last_losses: list[str] = []  # of the last export or import, for the panel


def with_paths(scene: bpy.types.Scene) -> list[Collection]:
    """The collections that remember an export, the scene's own first."""
    every = dict.fromkeys([scene.collection, *scene.collection.children_recursive])
    return [each for each in every if each.is_property_set("kiln") and each.kiln.filepath]


def _tell(operator: KilnOperator, done: str, losses: Iterable[object]) -> str | None:
    last_losses[:] = map(str, losses)
    if not last_losses:
        return done
    for loss in last_losses:
        operator.report({"WARNING"}, loss)
    operator.report({"WARNING"}, f"{done}; see {counted(len(last_losses), 'note')} under Export")
    return None


def _tell_exports(operator: KilnOperator, results: list["api.exporting.Export"]) -> str | None:
    paths = [path for result in results for path in result.files]
    written = f'"{paths[0].name}"' if len(paths) == 1 else counted(len(paths), "file")
    return _tell(operator, f"Exported {written}", (loss for r in results for loss in r.losses))


class KILN_OT_export(KilnOperator):
    """Write the physics, the model and its takes for an engine, and remember how"""

    bl_idname = "kiln.export"
    bl_label = "Export"
    bl_options: ClassVar = set()
    needs = (object_mode,)

    collection: StringProperty(
        name="Collection", description="None is the whole scene", options={"HIDDEN", "SKIP_SAVE"}
    )
    filepath: StringProperty(name="File Path", subtype="FILE_PATH", options={"SKIP_SAVE"})
    browse: BoolProperty(description="Ask for a path in any case", options={"HIDDEN", "SKIP_SAVE"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def _collection(self, context: Context) -> Collection:
        if self.collection and self.collection not in bpy.data.collections:
            raise KilnError(f'There is no collection "{self.collection}"')
        return bpy.data.collections.get(self.collection) or context.scene.collection

    def invoke(self, context: Context, _: Event) -> set[str]:
        path = self._collection(context).kiln.filepath
        if path and not self.browse:
            return self.execute(context)
        beside = Path(bpy.data.filepath or "Untitled")
        name = bpy.path.clean_name(self.collection) or beside.stem
        self.filepath = bpy.path.abspath(path) or str(beside.with_name(name))
        self.check(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:
        """Mends the ending as the name is typed, so that the browser can warn of overwriting."""
        from ...physics_core.formats.catalog import TARGETS, file_at  # loads every exporter

        typed, target = self.filepath, TARGETS[self._collection(context).kiln.target.lower()]
        if not (path := Path(bpy.path.abspath(typed))).is_dir():
            self.filepath = str(file_at(target, path, ""))
        return self.filepath != typed

    def draw(self, context: Context) -> None:
        self.layout.use_property_split = True
        for name in "target", "scope", "use_takes":
            self.layout.prop(self._collection(context).kiln, name)

    def run(self, context: Context) -> str | None:
        from ...physics_core.formats.catalog import ENDINGS, target_for

        collection = self._collection(context)
        if self.filepath.lower().endswith(ENDINGS) and not collection.kiln.is_property_set(
            "target"
        ):
            collection.kiln.target = target_for(Path(self.filepath)).name.upper()
        if self.filepath:
            collection.kiln.filepath = _from_blend(self.filepath)
        return _tell_exports(self, [api.export_collection(collection)])


def _from_blend(path: str) -> str:
    """So that the project can be moved."""
    try:
        return bpy.path.relpath(path) if bpy.data.filepath else path
    except ValueError:  # on another drive
        return path


class KILN_OT_export_all(KilnOperator):
    """Export every collection that has a path"""

    bl_idname = "kiln.export_all"
    bl_label = "Export All"
    bl_options: ClassVar = set()
    needs = (object_mode, lambda c: None if with_paths(c.scene) else "No collection has a path")

    def run(self, context: Context) -> str | None:
        return _tell_exports(self, list(map(api.export_collection, with_paths(context.scene))))


class KILN_OT_import_file(KilnOperator):
    """Add a .kiln.json, a glTF file with physics, or meshes with Unreal's collider names"""

    bl_idname = "kiln.import_file"
    bl_label = "Import Physics"
    bl_options: ClassVar = {"UNDO"}
    needs = (object_mode, editable_scene)

    filepath: StringProperty(name="File Path", subtype="FILE_PATH")
    filter_glob: StringProperty(options={"HIDDEN"})

    def invoke(self, context: Context, _: Event) -> set[str]:
        self.filter_glob = ";".join(f"*{ending}" for ending in api.importing.ENDINGS)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def run(self, _: Context) -> str | None:
        result = api.import_file(self.filepath)
        return _tell(self, f"Imported {counted(len(result.objects), 'object')}", result.losses)


class GltfExtension:
    """Blender's glTF exporter makes one for each export, and calls its hooks by their names."""

    def post_export_hook(self, settings: dict[str, Any]) -> None:
        from ..export.gltf_dialog import add_to_file

        if losses := add_to_file(settings):
            last_losses[:] = losses
            print(*(f"Kiln: {loss}" for loss in losses), sep="\n")
            if not bpy.app.background:  # the exporter has made its own reports by now
                bpy.context.window_manager.popup_menu(_list_losses, title="Kiln", icon="INFO")


def _list_losses(menu: Any, _: Context) -> None:
    for loss in last_losses:
        menu.layout.label(text=loss, translate=False)


CLASSES = (KILN_OT_export, KILN_OT_export_all, KILN_OT_import_file)
