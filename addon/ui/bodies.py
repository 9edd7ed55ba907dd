"""The panels of a body, or of one of its parts."""

from typing import Any

import bpy
from bpy.types import Context, UILayout

from ...physics_core.errors import KilnError
from .. import api
from ..operators.base import some_selected
from ..properties.objects import role_of, take_on
from ..read.cast import body_of, can_be
from . import shapes
from .later import Later, after_any_edit
from .layout import Folded, Panel, labeled, mass, optional, paragraph
from .materials import material_picker, material_settings


def _weigh(ob: Any) -> tuple[str, str]:
    """Its mass by its density, or else why it has none."""
    try:
        return mass(shapes.mass_of(ob)), ""
    except KilnError as error:
        return "", str(error)


_problem = Later(lambda ob: shapes.of(ob).problem, after_any_edit)
_weight = Later(_weigh, after_any_edit)


def active_role(context: Context) -> str:
    return role_of(context.object) if context.object else "NONE"


class KILN_PT_body(Panel, bpy.types.Panel):
    bl_label = "Body"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_role(context) in ("BODY", "PART")

    def draw_header_preset(self, _: Context) -> None:
        self.layout.operator("kiln.remove_physics", text="", icon="X", emboss=False)

    def fill(self, layout: UILayout, context: Context) -> None:
        ob, role = context.object, active_role(context)
        if take_on(ob) and not context.scene.kiln.shown_take:
            paragraph(box := layout.box(), "It plays a take from another file or scene.")
            box.operator("kiln.edit_setup", icon="LOOP_BACK")
        if role == "BODY":
            layout.prop(ob.kiln.body, "type")
        else:
            body = body_of(ob)
            labeled(layout, "Part Of").label(text=body.name if body else "No body", translate=False)
        _collider(layout, ob)
        if role == "BODY":
            if problem := _problem.of(ob):
                paragraph(layout.box(), problem, "ERROR")
            if len(some_selected(context)) > 1:
                column = layout.column(align=True)
                column.operator("kiln.copy_settings", icon="DUPLICATE")
                column.operator("kiln.add_parts", icon="LINKED")


def _collider(layout: UILayout, ob: Any) -> None:
    collider = ob.kiln.collider
    layout.prop(collider, "shape")
    if collider.shape in ("CAPSULE", "CYLINDER"):
        layout.row().prop(collider, "axis", expand=True)
    if collider.shape == "MESH" or collider.shape == "AUTO" and ob.kiln.body.type != "DYNAMIC":
        layout.prop(collider, "thickness")
        layout.prop(collider, "two_sided")
    material_picker(layout, collider)


class _OfBody(Folded):
    """For a body that is dynamic, or keyed to become so."""

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_role(context) == "BODY" and can_be(context.object, "DYNAMIC")


class KILN_PT_body_material(Folded, bpy.types.Panel):
    bl_label = "Material"
    bl_parent_id = "KILN_PT_body"

    @classmethod
    def poll(cls, context: Context) -> bool:
        collides = active_role(context) in ("BODY", "PART")
        return collides and context.object.kiln.collider.material is not None

    def fill(self, layout: UILayout, context: Context) -> None:
        material_settings(layout, context.object.kiln.collider.material)


class KILN_PT_body_mass(_OfBody, bpy.types.Panel):
    bl_label = "Mass"
    bl_parent_id = "KILN_PT_body"

    def fill(self, layout: UILayout, context: Context) -> None:
        body = context.object.kiln.body
        optional(layout, body, "use_mass", "mass", "Mass (kg)")
        if not body.use_mass and body.type == "DYNAMIC":
            weight, problem = _weight.of(context.object) or ("", "")
            if problem:
                paragraph(layout, problem, "ERROR")
            else:
                labeled(layout, "By Density").label(text=weight)
        layout.prop(body, "watertight")
        column = layout.column(heading="Set")
        column.prop(body, "use_center_of_mass", text="Center of Mass")
        if body.use_center_of_mass:
            column.prop(body, "center_of_mass", text="Center")
        column.prop(body, "use_inertia", text="Inertia")
        if body.use_inertia:
            column.prop(body, "inertia", text="kg·m²")
            column.prop(body, "inertia_rotation", text="Axes")


class KILN_PT_body_start(_OfBody, bpy.types.Panel):
    bl_label = "Start"
    bl_parent_id = "KILN_PT_body"

    def fill(self, layout: UILayout, context: Context) -> None:
        body = context.object.kiln.body
        layout.column().prop(body, "velocity")
        layout.column().prop(body, "spin", text="Spin (/s)")
        layout.prop(body, "start_asleep", text="Asleep")


class KILN_PT_body_dynamics(_OfBody, bpy.types.Panel):
    bl_label = "Dynamics"
    bl_parent_id = "KILN_PT_body"

    def fill(self, layout: UILayout, context: Context) -> None:
        body = context.object.kiln.body
        column = layout.column(align=True)
        column.prop(body, "linear_damping", text="Damping")
        column.prop(body, "angular_damping", text="Angular")
        layout.prop(body, "gravity_scale")
        for name, text in ("lock_position", "Lock Position"), ("lock_rotation", "Rotation"):
            row = labeled(layout, text)
            for index, axis in enumerate("XYZ"):
                row.prop(body, name, index=index, text=axis, toggle=True)


class KILN_PT_body_layers(Folded, bpy.types.Panel):
    bl_label = "Layers"
    bl_parent_id = "KILN_PT_body"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_role(context) == "BODY"

    def fill(self, layout: UILayout, context: Context) -> None:
        draw_layers(layout, context.object.kiln.body)


def layer_toggles(layout: UILayout, settings: Any, name: str = "mask", title: str = "") -> None:
    column = layout.column(align=True)
    column.use_property_split = False
    column.label(text=title or settings.bl_rna.properties[name].name)
    for bit, layer in api.layers().items():
        column.prop(settings, name, index=bit, text=layer, toggle=True, translate=False)


def draw_layers(layout: UILayout, body: Any) -> None:
    layout.use_property_split = False
    row = layout.row()
    for name, title in ("layers", "Is On"), ("mask", "Collides With"):
        layer_toggles(row, body, name, title)
    layout.operator("kiln.add_layer", icon="ADD")


PANELS = (
    KILN_PT_body,
    KILN_PT_body_material,
    KILN_PT_body_mass,
    KILN_PT_body_start,
    KILN_PT_body_dynamics,
    KILN_PT_body_layers,
)
