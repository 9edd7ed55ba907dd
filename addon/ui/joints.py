"""The panels of a joint."""

from typing import Any

import bpy
from bpy.types import Context, UILayout

from .. import read
from ..operators.base import some_selected
from ..properties.joints import TIED, TWO_ENDED
from .bodies import active_role
from .joint_settings import draw_settings
from .joint_swing import draw_slider
from .layout import Folded, Panel, paragraph


class KILN_PT_joint(Panel, bpy.types.Panel):
    bl_label = "Joint"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_role(context) == "JOINT"

    def draw_header(self, context: Context) -> None:
        self.layout.prop(context.object.kiln.joint, "enabled", text="")

    def draw_header_preset(self, _: Context) -> None:
        self.layout.operator("kiln.remove_physics", text="", icon="X", emboss=False)

    def fill(self, layout: UILayout, context: Context) -> None:
        joint = context.object.kiln.joint
        layout.active = read.joints.is_used(context.object)
        layout.prop(joint, "type")
        _ends(layout, joint)
        if joint.type not in ("FIXED", *TIED):
            layout.row().prop(joint, "axis", expand=True)
        if joint.body_a:
            layout.prop(joint, "collide")
        if joint.type not in TWO_ENDED and read.joints.is_switched(context.object):
            layout.prop(joint, "grab")
        draw_slider(layout, context)
        draw_settings(layout, joint)
        if len(some_selected(context)) > 1:
            layout.operator("kiln.copy_settings", icon="DUPLICATE")


def _ends(layout: UILayout, joint: Any) -> None:
    row = layout.row()
    row.alert = joint.body_b is None
    row.prop(joint, "body_b")
    layout.prop(joint, "body_a", placeholder="World" if joint.to_world else "")
    if joint.body_a is None and not joint.to_world:
        box = layout.box()
        paragraph(box, "The body that held it was deleted. Pick another, or the world.", "ERROR")
        box.prop(joint, "to_world")


class KILN_PT_joint_start(Folded, bpy.types.Panel):
    bl_label = "Start"
    bl_parent_id = "KILN_PT_joint"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_role(context) == "JOINT" and context.object.kiln.joint.type not in TWO_ENDED

    def fill(self, layout: UILayout, context: Context) -> None:
        layout.column().prop(context.object.kiln.joint, "start_offset", text="Offset")
        layout.column().prop(context.object.kiln.joint, "start_rotation", text="Rotation")


PANELS = (KILN_PT_joint, KILN_PT_joint_start)
