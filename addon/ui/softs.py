"""The panels of ropes, cloth, spring networks and soft bodies."""

from typing import Any

import bpy
from bpy.types import Context, UILayout

from ..properties.softs import KINDS, PRESETS, SWITCHED, is_chain
from .bodies import active_role, draw_layers
from .layout import Folded, Panel, labeled, length, optional, paragraph
from .materials import material_picker

_HEADINGS = {"strength": "Tears at (N/m)", "yield_stress": "Dents at (kPa)"}
_MAX_TIES_SHOWN = 40


class KILN_PT_soft(Panel, bpy.types.Panel):
    bl_label = "Soft"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_role(context) == "SOFT"

    def draw_header_preset(self, _: Context) -> None:
        self.layout.operator("kiln.remove_physics", text="", icon="X", emboss=False)

    def fill(self, layout: UILayout, context: Context) -> None:
        ob = context.object
        soft = ob.kiln.soft
        if ob.type == "MESH":
            layout.prop(soft, "type")
        elif is_chain(ob):
            layout.prop(soft, "armature")
            if soft.armature:
                layout.prop_search(soft, "bone", soft.armature.data, "bones")
        elif ob.type == "CURVE":
            layout.prop(soft, "segments")
        row = layout.row(align=True)
        for name in (name for name, (kind, _) in PRESETS.items() if kind == soft.type):
            row.operator("kiln.use_soft_preset", text=name).preset = name.upper()
        for name in KINDS[soft.type][1]:
            if name in SWITCHED:
                optional(layout, soft, f"use_{name}", name, _HEADINGS[name])
            else:
                layout.prop(soft, name)
        layout.prop(soft, "damping")
        layout.prop(soft, "thickness")
        layout.prop(soft, "self_collision")
        material_picker(layout, ob.kiln.collider)


class _OfSoft:
    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_role(context) == "SOFT"


class KILN_PT_soft_ties(_OfSoft, Panel, bpy.types.Panel):
    bl_label = "Ties"
    bl_parent_id = "KILN_PT_soft"

    def fill(self, layout: UILayout, context: Context) -> None:
        ob = context.object
        layout.operator("kiln.add_tie", icon="PINNED")
        for index, tie in enumerate(ob.kiln.ties[:_MAX_TIES_SHOWN]):
            _tie(layout.box().column(align=True), ob, tie, index)
        if (more := len(ob.kiln.ties) - _MAX_TIES_SHOWN) > 0:
            paragraph(layout, f"It has {more:,} more ties")


def _tie(layout: UILayout, ob: Any, tie: Any, index: int) -> None:
    row = layout.row(align=True)
    row.prop(tie, "part")
    row.operator("kiln.remove_tie", text="", icon="X", emboss=False).index = index
    if tie.part == "GROUP":
        layout.prop_search(tie, "group", ob, "vertex_groups")
    elif tie.part == "INDICES":
        layout.prop(tie, "indices")
    layout.prop(tie, "target")
    if tie.target and tie.target.type == "ARMATURE":
        layout.prop_search(tie, "bone", tie.target.data, "bones")
    if ob.kiln.soft.type == "ROPE":
        layout.prop(tie, "clamped")


class KILN_PT_soft_dynamics(_OfSoft, Folded, bpy.types.Panel):
    bl_label = "Air and Motion"
    bl_parent_id = "KILN_PT_soft"

    def fill(self, layout: UILayout, context: Context) -> None:
        soft, body = context.object.kiln.soft, context.object.kiln.body
        layout.prop(soft, "air_drag")
        layout.prop(soft, "turbulence")
        layout.prop(body, "linear_damping")
        layout.prop(body, "gravity_scale")
        layout.column().prop(body, "velocity")


class KILN_PT_soft_layers(_OfSoft, Folded, bpy.types.Panel):
    bl_label = "Layers"
    bl_parent_id = "KILN_PT_soft"

    def fill(self, layout: UILayout, context: Context) -> None:
        draw_layers(layout, context.object.kiln.body)


class KILN_PT_soft_game(Folded, bpy.types.Panel):
    bl_label = "For a Game"
    bl_parent_id = "KILN_PT_soft"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_role(context) == "SOFT" and not is_chain(context.object)

    def fill(self, layout: UILayout, context: Context) -> None:
        soft = context.object.kiln.soft
        layout.prop(soft, "bone_budget")
        if soft.bone_error >= 0:
            labeled(layout, "Last Error").label(text=length(soft.bone_error))
        row = layout.row(align=True)
        row.operator("kiln.to_skeleton").only_selected = True
        row.operator("kiln.to_texture").only_selected = True


PANELS = (
    KILN_PT_soft,
    KILN_PT_soft_ties,
    KILN_PT_soft_dynamics,
    KILN_PT_soft_layers,
    KILN_PT_soft_game,
)
