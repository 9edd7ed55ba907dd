"""The panels of forces, triggers and waiting bodies."""

from typing import Any, ClassVar

import bpy
from bpy.types import Context, UILayout

from ...physics_core.model.forces import BodyForce
from .. import read
from ..properties.forces import FORCE_KINDS
from .bodies import active_role, layer_toggles
from .layout import Folded, Panel, labeled, optional, paragraph

_GROUPS = {"FORCE": "force", "TRIGGER": "trigger"}  # the settings of each role


def _settings(context: Context) -> Any:
    group = _GROUPS.get(active_role(context))
    return group and getattr(context.object.kiln, group)


class _OfRole(Panel):
    role: ClassVar[str]

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_role(context) == cls.role

    def draw_header(self, context: Context) -> None:
        self.layout.prop(_settings(context), "enabled", text="")

    def draw_header_preset(self, _: Context) -> None:
        self.layout.operator("kiln.remove_physics", text="", icon="X", emboss=False)


class KILN_PT_force(_OfRole, bpy.types.Panel):
    bl_label, role = "Force", "FORCE"

    def fill(self, layout: UILayout, context: Context) -> None:
        _force(layout, context.object)


class KILN_PT_trigger(_OfRole, bpy.types.Panel):
    bl_label, role = "Trigger", "TRIGGER"

    def fill(self, layout: UILayout, context: Context) -> None:
        trigger = context.object.kiln.trigger
        layout.prop(trigger, "shape")
        if trigger.shape in ("CAPSULE", "CYLINDER"):
            layout.row().prop(trigger, "axis", expand=True)
        _carrier(layout, context.object, "Rides On")
        layer_toggles(layout, trigger)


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
        is_force = active_role(context) == "FORCE"
        return is_force and not issubclass(FORCE_KINDS[_settings(context).type].record, BodyForce)

    def fill(self, layout: UILayout, context: Context) -> None:
        layer_toggles(layout, _settings(context))


class KILN_PT_body_waiting(Folded, bpy.types.Panel):
    bl_label = "Wait"
    bl_parent_id = "KILN_PT_body_start"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_role(context) == "BODY"

    def fill(self, layout: UILayout, context: Context) -> None:
        release = context.object.kiln.release
        layout.prop(release, "on_hit")
        if release.on_hit:
            column = layout.column(align=True)
            column.prop(release, "min_speed")
            column.prop(release, "min_impulse", text="Impulse (N·s)")
        _cue(layout, release, "Until Trigger")
        if release.on_hit or release.trigger:
            layout.prop(release, "group")


PANELS = (KILN_PT_body_waiting, KILN_PT_force, KILN_PT_force_layers, KILN_PT_trigger)
