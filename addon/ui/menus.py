"""Kiln's entries in Blender's own menus, through which the search finds its operators."""

from typing import Any

import bpy
from bpy.types import Context

from ..hooks import Hooks


class KILN_MT_object(bpy.types.Menu):
    bl_label = "Kiln"

    def draw(self, _: Context) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_REGION_WIN"
        layout.operator_menu_enum("kiln.add_bodies", "type")
        layout.operator("kiln.add_parts")
        for menu in "joint", "force", "more":
            layout.menu(f"KILN_MT_add_{menu}")
        layout.separator()
        for tool in "settle", "throw", "add_vehicle", "add_character", "add_camera_collision":
            layout.operator(f"kiln.{tool}")
        layout.separator()
        layout.operator("kiln.fit")
        layout.operator("kiln.refit")
        layout.operator("kiln.fracture")
        layout.operator("kiln.glue")
        layout.operator("kiln.check")
        layout.separator()
        layout.menu("KILN_MT_presets")
        layout.operator("kiln.copy_settings")
        layout.operator("kiln.remove_physics")
        layout.separator()
        layout.operator("kiln.adopt")
        layout.operator("kiln.bake")
        layout.operator("kiln.edit_setup")
        layout.separator()
        for output in "make_sound", "to_skeleton", "to_texture", "export":
            layout.operator(f"kiln.{output}")


def _object_menu(menu: Any, _: Context) -> None:
    menu.layout.separator()
    menu.layout.menu("KILN_MT_object")


def _pose_menu(menu: Any, _: Context) -> None:
    menu.layout.separator()
    menu.layout.menu("KILN_MT_ragdoll", text="Kiln Ragdoll")
    menu.layout.operator("kiln.add_bone_rope", text="Kiln Rope of Bones")


def _export_menu(menu: Any, _: Context) -> None:
    menu.layout.operator("kiln.export", text="Kiln Physics").browse = True


def _import_menu(menu: Any, _: Context) -> None:
    menu.layout.operator("kiln.import_file", text="Kiln Physics (.kiln.json/.glb/.fbx)")


def _overlay_popover(panel: Any, context: Context) -> None:
    panel.layout.prop(context.window_manager, "kiln_overlay")


_ENTRIES = {
    "VIEW3D_MT_object": _object_menu,
    "VIEW3D_MT_pose": _pose_menu,
    "TOPBAR_MT_file_import": _import_menu,
    "TOPBAR_MT_file_export": _export_menu,
    "VIEW3D_PT_overlay_object": _overlay_popover,
}


def _add_entries() -> None:
    for name, entry in _ENTRIES.items():
        getattr(bpy.types, name).append(entry)


def _remove_entries() -> None:
    for name, entry in _ENTRIES.items():
        getattr(bpy.types, name).remove(entry)


HOOKS = Hooks(classes=[KILN_MT_object], start=_add_entries, forget=_remove_entries)
