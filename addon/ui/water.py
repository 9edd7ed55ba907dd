"""Water's panels."""

import bpy
from bpy.types import Context, UILayout

from ...physics_core.model.water import CELLS_IN_A_WAVE
from ..read.transforms import unit_scale
from .bodies import active_role, layer_toggles
from .layout import Folded, Panel, labeled, length, paragraph

_BREAKING = 1 / 7  # height ÷ length


class _OfWater:
    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_role(context) == "WATER"


def _cell(ob: bpy.types.Object) -> float:
    """In Blender units."""
    up = [abs(column.normalized().z) for column in ob.matrix_world.to_3x3().col]
    sides = [side for axis, side in enumerate(ob.dimensions) if axis != up.index(max(up))]
    return max(sides) / (ob.kiln.water.resolution - 1)


class KILN_PT_water(_OfWater, Panel, bpy.types.Panel):
    bl_label = "Water"

    def draw_header(self, context: Context) -> None:
        self.layout.prop(context.object.kiln.water, "enabled", text="")

    def draw_header_preset(self, _: Context) -> None:
        self.layout.operator("kiln.remove_physics", text="", icon="X", emboss=False)

    def fill(self, layout: UILayout, context: Context) -> None:
        water = context.object.kiln.water
        layout.prop(water, "density")
        layout.prop(water, "drag")
        layout.column().prop(water, "current")
        layout.prop(water, "resolution")
        cell = _cell(context.object) * unit_scale(context.scene)
        labeled(layout, "Detail").label(text=length(cell), translate=False)


class KILN_PT_water_waves(_OfWater, Panel, bpy.types.Panel):
    bl_label = "Waves"
    bl_parent_id = "KILN_PT_water"

    def fill(self, layout: UILayout, context: Context) -> None:
        water = context.object.kiln.water
        layout.prop(water, "wave_height")
        column = layout.column()
        column.active = water.wave_height > 0
        for name in "wave_length", "wave_heading", "irregularity", "seed":
            column.prop(water, name)
        if water.wave_height and water.wave_length < CELLS_IN_A_WAVE * _cell(context.object):
            paragraph(layout, "Too short to show. Lengthen them, or raise the resolution.", "ERROR")
        elif water.wave_height > _BREAKING * water.wave_length:
            paragraph(layout, "Real waves this steep would break, which these cannot.")


class KILN_PT_water_ripples(_OfWater, Panel, bpy.types.Panel):
    bl_label = "Ripples"
    bl_parent_id = "KILN_PT_water"

    def fill(self, layout: UILayout, context: Context) -> None:
        water = context.object.kiln.water
        layout.prop(water, "ripples")
        column = layout.column()
        column.active = water.ripples > 0
        column.prop(water, "calming")
        row = column.row()
        row.active = not any(water.current)
        row.prop(water, "reflects")


class KILN_PT_water_layers(_OfWater, Folded, bpy.types.Panel):
    bl_label = "Layers"
    bl_parent_id = "KILN_PT_water"

    def fill(self, layout: UILayout, context: Context) -> None:
        layer_toggles(layout, context.object.kiln.water)


PANELS = (KILN_PT_water, KILN_PT_water_waves, KILN_PT_water_ripples, KILN_PT_water_layers)
