"""The panels of forces, triggers and waiting bodies, and the buttons that add the first two."""

from typing import Any

import bpy
from bpy.types import Context, UILayout

from ...physics_core.model.forces import BodyForce
from .. import api, read
from ..properties.forces import FORCE_KINDS
from .bodies import active_role, layer_toggles
from .layout import Folded, Panel, labeled, optional, paragraph

_GROUPS = {"FORCE": "force", "TRIGGER": "trigger"}  # the settings of each role


def _settings(context: Context) -> Any:
    group = _GROUPS.get(active_role(context))
    return group and getattr(context.object.kiln, group)


class KILN_PT_force(Panel, bpy.types.Panel):
    bl_label = "Force or Trigger"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_role(context) not in ("JOINT", "WATER")

    def draw_header(self, context: Context) -> None:
        if settings := _settings(context):
            self.layout.prop(settings, "enabled", text="")

    def draw_header_preset(self, context: Context) -> None:
        if _settings(context):
            self.layout.operator("kiln.remove_physics", text="", icon="X", emboss=False)

    def fill(self, layout: UILayout, context: Context) -> None:
        ob, role = context.object, active_role(context)
        if role == "FORCE":
            _force(layout, ob)
        elif role == "TRIGGER":
            layout.prop(ob.kiln.trigger, "shape")
            if ob.kiln.trigger.shape in ("CAPSULE", "CYLINDER"):
                layout.row().prop(ob.kiln.trigger, "axis", expand=True)
            _carrier(layout, ob, "Rides On")
        else:
            if ob and api.field_adoption.is_adoptable(ob):
                layout.operator("kiln.adopt_field", icon="FORCE_FORCE")
            grid = layout.grid_flow(row_major=True, columns=3, even_columns=True, align=True)
            for name, kind in FORCE_KINDS.items():
                grid.operator("kiln.add_force", text=kind.label).type = name
            grid.operator("kiln.add_trigger", text="Trigger", icon="CUBE")
            grid.operator("kiln.add_water", text="Water", icon="MOD_OCEAN")


def _carrier(layout: UILayout, ob: Any, label: str) -> None:
    if carrier := read.forces.carrier_of(ob):
        labeled(layout, label).label(text=carrier.name, translate=False)


def _force(layout: UILayout, ob: Any) -> None:
    force = ob.kiln.force
    kind = FORCE_KINDS[force.type]
    layout.prop(force, "type")
    on_body = issubclass(kind.record, BodyForce)
    _carrier(layout, ob, "Acts On" if on_body else "Rides On")
    if on_body and not read.forces.carrier_of(ob):
        paragraph(layout.box(), "Parent this to the body that it acts on.", "ERROR")
    for name in kind.settings:
        if name != "across" or force.spread != "SPHERE":
            _setting(layout, force, name)
    layout.separator()
    optional(layout, force, "use_frame", "frame", "On Frame" if kind.is_blow else "From Frame")
    _cue(layout, force)


def _setting(layout: UILayout, group: Any, name: str) -> None:
    if isinstance(value := getattr(group, name), bpy.types.PropertyGroup):
        labeled(layout, "").label(text=f"Falloff {name.title()}")
        for part in "power", "start", "end":
            _setting(layout, value, part)
    elif hasattr(group, f"use_{name}"):
        optional(layout, group, f"use_{name}", name, group.bl_rna.properties[name].name)
    else:
        layout.column().prop(group, name)


def _cue(layout: UILayout, settings: Any, text: str = "Trigger") -> None:
    layout.prop(settings, "trigger", text=text)
    if settings.trigger:
        layout.prop(settings, "delay")


class KILN_PT_force_layers(Folded, bpy.types.Panel):
    bl_label = "Layers"
    bl_parent_id = "KILN_PT_force"

    @classmethod
    def poll(cls, context: Context) -> bool:
        if active_role(context) == "FORCE":
            return not issubclass(FORCE_KINDS[context.object.kiln.force.type].record, BodyForce)
        return active_role(context) == "TRIGGER"

    def fill(self, layout: UILayout, context: Context) -> None:
        layer_toggles(layout, _settings(context))


class KILN_PT_body_waiting(Folded, bpy.types.Panel):
    bl_label = "Wait"
    bl_parent_id = "KILN_PT_body"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_role(context) == "BODY"

    def fill(self, layout: UILayout, context: Context) -> None:
        release = context.object.kiln.release
        layout.active = context.object.kiln.body.type == "DYNAMIC"
        layout.prop(release, "on_hit")
        if release.on_hit:
            column = layout.column(align=True)
            column.prop(release, "min_speed")
            column.prop(release, "min_impulse", text="Impulse (N·s)")
        _cue(layout, release, "Until Trigger")
        if release.on_hit or release.trigger:
            layout.prop(release, "group")


PANELS = (KILN_PT_body_waiting, KILN_PT_force, KILN_PT_force_layers)
