"""The panels that concern the whole scene."""

import bpy
from bpy.types import Context, UILayout

from .layout import Folded, labeled, optional


class KILN_PT_world(Folded, bpy.types.Panel):
    bl_label = "World"

    def fill(self, layout: UILayout, context: Context) -> None:
        settings = context.scene.kiln
        layout.column().prop(settings, "gravity", text="Gravity (m/s²)")
        optional(layout, settings, "use_ground", "ground_height", "Ground")
        if settings.use_ground:
            layout.prop(settings, "ground_material")
        layout.prop(settings, "sleep")
        labeled(layout, "Overlay").prop(context.window_manager, "kiln_overlay", text="")


class KILN_PT_world_layers(Folded, bpy.types.Panel):
    bl_label = "Collision Layers"
    bl_parent_id = "KILN_PT_world"

    def fill(self, layout: UILayout, context: Context) -> None:
        column = layout.column(align=True)
        for layer in context.scene.kiln.layers:
            row = column.row(align=True)
            row.prop(layer, "name", text="")
            row.operator("kiln.remove_layer", text="", icon="X").name = layer.name
        layout.operator("kiln.add_layer", icon="ADD")


CLASSES = (KILN_PT_world, KILN_PT_world_layers)
