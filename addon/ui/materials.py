"""Physics materials, on a body and in the Properties editor's Material tab."""

from typing import Any

import bpy
from bpy.types import Context, UILayout

from .layout import Folded, labeled, optional


def material_picker(layout: UILayout, collider: Any) -> None:
    row = labeled(layout, "Material")
    row.prop(collider, "material", text="")
    row.menu("KILN_MT_presets", text="", icon="PRESET")


def material_settings(layout: UILayout, material: bpy.types.Material) -> None:
    settings = material.kiln
    layout.prop(settings, "density")
    layout.prop(settings, "restitution")
    layout.prop(settings, "friction")
    optional(layout, settings, "use_static_friction", "static_friction", "Static")
    layout.prop(settings, "rolling_friction", text="Rolling")
    optional(layout, settings, "use_stiffness", "stiffness", "Soft (N/m)")
    if settings.use_stiffness:
        layout.prop(settings, "damping", text="Damping")
    layout.prop(settings, "surface")
    column = layout.column(align=True)
    labeled(column, "").label(text="Combine")
    column.prop(settings, "friction_combine", text="Friction")
    column.prop(settings, "restitution_combine", text="Bounciness")


class KILN_MT_presets(bpy.types.Menu):
    """Make the selected bodies of a common material, or of a new one"""

    bl_label = "Materials"

    def draw(self, _: Context) -> None:
        self.layout.operator_enum("kiln.use_preset", "preset")
        self.layout.separator()
        self.layout.operator("kiln.add_material", icon="ADD")


class KILN_PT_material(Folded, bpy.types.Panel):
    bl_label = "Kiln Physics"
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "material"
    bl_category = ""

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.material is not None

    def fill(self, layout: UILayout, context: Context) -> None:
        layout.prop(context.material.kiln, "enabled")
        if context.material.kiln.enabled:
            material_settings(layout, context.material)
        else:
            layout.prop(context.material.kiln, "made_of")


CLASSES = (KILN_MT_presets, KILN_PT_material)
