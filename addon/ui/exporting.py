"""The Export panels, and Kiln's line in Blender's glTF dialog."""

from contextlib import suppress

import bpy
from bpy.types import Collection, Context, UILayout

from ..hooks import Hooks
from ..operators.exporting import last_losses, with_paths
from .layout import Folded, paragraph


def _settings(layout: UILayout, collection: Collection, name: str) -> None:
    layout.use_property_decorate = False
    for setting in "target", "scope", "use_takes", "filepath":
        layout.prop(collection.kiln, setting)
    text = "Export" if collection.kiln.filepath else "Export..."
    row = layout.row()
    row.scale_y = 1.3
    row.operator("kiln.export", text=text, icon="EXPORT").collection = name


def _losses(layout: UILayout) -> None:
    box = layout.box() if last_losses else layout
    for loss in last_losses:
        paragraph(box, loss)


class KILN_PT_export(Folded, bpy.types.Panel):
    bl_label = "Export"

    def fill(self, layout: UILayout, context: Context) -> None:
        whole = context.scene.collection
        _settings(layout, whole, "")
        if others := [each for each in with_paths(context.scene) if each != whole]:
            column = layout.column(align=True)
            for each in others:
                button = column.operator(
                    "kiln.export", text=each.name, icon="OUTLINER_COLLECTION", translate=False
                )
                button.collection = each.name
            column.operator("kiln.export_all")
        _losses(layout)
        column = layout.column(align=True)
        row = column.row(align=True)
        row.operator("kiln.to_skeleton", text="To Skeleton...", icon="ARMATURE_DATA").save = True
        row.operator("kiln.to_skeleton", text="", icon="ADD")
        column.operator("kiln.to_texture", text="To Texture...", icon="TEXTURE")
        layout.operator("kiln.import_file", text="Import...", icon="IMPORT")


class KILN_PT_collection_export(Folded, bpy.types.Panel):
    bl_label = "Kiln Export"
    bl_space_type, bl_region_type = "PROPERTIES", "WINDOW"
    bl_context, bl_category = "collection", ""

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.collection != context.scene.collection

    def fill(self, layout: UILayout, context: Context) -> None:
        _settings(layout, context.collection, context.collection.name)
        _losses(layout)


def _in_gltf_dialog(context: Context, layout: UILayout) -> None:
    layout.prop(context.scene.collection.kiln, "in_gltf_dialog")


def _join_gltf_dialog() -> None:
    with suppress(ImportError):  # a build of Blender may leave glTF out
        from io_scene_gltf2 import exporter_extension_layout_draw

        exporter_extension_layout_draw["Kiln"] = _in_gltf_dialog


def _leave_gltf_dialog() -> None:
    with suppress(ImportError):
        from io_scene_gltf2 import exporter_extension_layout_draw

        exporter_extension_layout_draw.pop("Kiln", None)


CLASSES = (KILN_PT_export, KILN_PT_collection_export)
HOOKS = Hooks(start=_join_gltf_dialog, forget=_leave_gltf_dialog)
