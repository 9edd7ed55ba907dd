"""The panels of Settle, Throw, vehicles, characters and colliding cameras."""

from typing import Any, ClassVar

import bpy
from bpy.types import Context, UILayout

from .. import api
from ..operators.jobs import JobOperator, progress_of
from ..operators.tools import KILN_OT_settle, KILN_OT_throw
from .bodies import active_role, layer_toggles
from .layout import Folded, labeled, paragraph, progress_bar
from .take_events import shown_summary, stops_of

_MOST_LISTED = 5


def _button(layout: UILayout, operator: type[JobOperator], icon: str) -> UILayout:
    row = layout.row(align=True)
    if progress := progress_of(operator):
        progress_bar(row, *progress)
    else:
        row.operator(operator.bl_idname, icon=icon)
    return row


def _props(layout: UILayout, settings: Any, *names: str) -> None:
    column = layout.column(align=True)
    for name in names:
        column.prop(settings, name)


def _target(layout: UILayout, settings: Any) -> None:
    row = layout.row()
    row.alert = settings.target is None
    row.prop(settings, "target")


class KILN_PT_tools(Folded, bpy.types.Panel):
    bl_label = "Tools"

    def fill(self, layout: UILayout, context: Context) -> None:
        row = _button(layout, KILN_OT_settle, "SORT_ASC")
        if not progress_of(KILN_OT_settle):
            row.operator("kiln.settle", text="On Bodies Only").use_visible = False
        layout.operator("kiln.add_force", text="Add Shot", icon="TRACKER").type = "SHOT"


class KILN_PT_throw(Folded, bpy.types.Panel):
    bl_label = "Throw"
    bl_parent_id = "KILN_PT_tools"

    def fill(self, layout: UILayout, context: Context) -> None:
        if active_role(context) != "BODY":
            paragraph(layout, "Select the dynamic body to throw.")
            return
        _target(layout, context.object.kiln.throw)
        layout.prop(context.object.kiln.throw, "frame")
        _button(layout, KILN_OT_throw, "SPHERECURVE")


class _Tool(Folded):
    """Shows the button that sets a tool up, and from then on its settings."""

    bl_parent_id = "KILN_PT_tools"
    tool: ClassVar[str]
    setup: ClassVar[str]

    def settings(self, context: Context) -> Any:
        ob = context.object
        if ob and ob.is_property_set("kiln") and ob.kiln.is_property_set(self.tool):
            settings = getattr(ob.kiln, self.tool)
            return settings if settings.is_property_set("enabled") else None
        return None

    def draw_header(self, context: Context) -> None:
        if settings := self.settings(context):
            self.layout.prop(settings, "enabled", text="")

    def fill(self, layout: UILayout, context: Context) -> None:
        if settings := self.settings(context):
            layout.active = settings.enabled
            self.show(layout, settings)
        else:
            layout.operator(self.setup)

    def show(self, layout: UILayout, settings: Any) -> None:
        raise NotImplementedError


class KILN_PT_vehicle(_Tool, bpy.types.Panel):
    bl_label = "Vehicle"
    tool, setup = "vehicle", "kiln.add_vehicle"

    def show(self, layout: UILayout, vehicle: Any) -> None:
        column = layout.column(align=True)
        column.use_property_split = False
        for index, wheel in enumerate(vehicle.wheels):
            row = column.row(align=True)
            row.prop(wheel, "object", text="")
            row.prop(wheel, "steers", text="", icon="ORIENTATION_GIMBAL")
            row.prop(wheel, "drives", text="", icon="AUTO")
            row.operator("kiln.remove_wheel", text="", icon="REMOVE").index = index
        column.operator(self.setup, text="Use Selected Wheels")
        layout.prop(vehicle, "forward")
        layout.prop(vehicle, "curve")
        controls = ("speed", "cornering") if vehicle.curve else ("steering", "throttle", "brake")
        _props(layout, vehicle, *controls)
        _props(layout, vehicle, "acceleration", "braking", "max_speed", "max_steering")
        labeled(layout, "").label(text="Suspension")
        _props(layout, vehicle, "frequency", "damping_ratio", "travel", "ride_height")


class KILN_PT_character(_Tool, bpy.types.Panel):
    bl_label = "Character"
    tool, setup = "character", "kiln.add_character"

    def show(self, layout: UILayout, character: Any) -> None:
        _target(layout, character)
        _props(layout, character, "max_speed", "step_height", "slope_limit", "push_force")
        layout.prop(character, "turns")
        if character.turns:
            layout.prop(character, "forward")
        stops = stops_of(shown_summary(bpy.context.scene), character.id_data)
        for frame, event in stops[:_MOST_LISTED]:
            paragraph(layout, f"Frame {frame}: {event.kind} by {event.body_a}", "ERROR")
        if len(stops) > _MOST_LISTED:
            paragraph(layout, f"and {len(stops) - _MOST_LISTED:,} more", "BLANK1")


class KILN_PT_camera(_Tool, bpy.types.Panel):
    bl_label = "Camera Collision"
    tool, setup = "camera", "kiln.add_camera_collision"

    def show(self, layout: UILayout, camera: Any) -> None:
        _target(layout, camera)
        layout.prop(camera, "aim")
        _props(layout, camera, "height", "radius", "ease")
        if len(api.layers()) > 1:
            layer_toggles(layout, camera)


CLASSES = (KILN_PT_tools, KILN_PT_throw, KILN_PT_vehicle, KILN_PT_character, KILN_PT_camera)
