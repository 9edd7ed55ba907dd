"""Joins bodies."""

from typing import Any

from bpy.props import EnumProperty
from bpy.types import Context

from .. import api
from ..properties.joints import JOINT_TYPES
from .base import KilnOperator, described, editable_scene, object_mode, targets


def _one_or_two(context: Context) -> str | None:
    if 1 <= len(targets(context)) <= 2:
        return None
    return "Select two objects to join, or one to join to the world"


class KILN_OT_add_joint(KilnOperator):
    """Join the two selected objects, or one to the world"""

    bl_idname = "kiln.add_joint"
    bl_label = "Add Joint"
    needs = (object_mode, editable_scene, _one_or_two)

    type: EnumProperty(name="Type", items=JOINT_TYPES, default="HINGE")

    @classmethod
    def description(cls, _: Context, properties: Any) -> str:
        return f"{cls.__doc__}.\n{described(JOINT_TYPES, properties.type)}"

    def run(self, context: Context) -> None:
        joint = api.add_joint(objects := targets(context), self.type)
        context.view_layer.update()
        if joint.visible_get():  # its limits are the next thing to set
            for ob in objects:
                ob.select_set(False)
            joint.select_set(True)
            context.view_layer.objects.active = joint


CLASSES = (KILN_OT_add_joint,)
