"""Makes objects bodies and parts, and plain objects again."""

from typing import Any

from bpy.props import EnumProperty
from bpy.types import Context

from .. import api
from ..properties.bodies import BODY_TYPES
from ..properties.objects import BODILESS, role_of
from ..read.meshes import GEOMETRY_TYPES
from .base import (
    KilnOperator,
    active_body,
    counted,
    described,
    object_mode,
    other_selected,
    selection,
    targets,
)


def _active_physics(context: Context) -> str | None:
    found = context.object and role_of(context.object) != "NONE"
    return None if found else "The active object must be a body, a part or a joint"


class KILN_OT_add_bodies(KilnOperator):
    """Make the selected objects rigid bodies"""

    bl_idname = "kiln.add_bodies"
    bl_label = "Add Bodies"
    needs = (object_mode, selection)

    type: EnumProperty(name="Type", description="What moves them", items=BODY_TYPES)

    @classmethod
    def description(cls, _: Context, properties: Any) -> str:
        return f"{cls.__doc__}.\n{described(BODY_TYPES, properties.type)}"

    def run(self, context: Context) -> str:
        objects = api.add_bodies(targets(context), self.type)
        return counted(len(objects), f"{self.type.lower()} body", f"{self.type.lower()} bodies")


class KILN_OT_add_parts(KilnOperator):
    """Make the other selected objects child shapes of the active body"""

    bl_idname = "kiln.add_parts"
    bl_label = "Add Selected as Parts"
    needs = (object_mode, active_body, other_selected)

    def run(self, context: Context) -> str:
        # A box selection also catches lights, cameras and joints.
        solid = [ob for ob in context.selected_objects if ob.type in (*GEOMETRY_TYPES, "EMPTY")]
        parts = api.add_parts([ob for ob in solid if role_of(ob) not in BODILESS], context.object)
        return f"Added {counted(len(parts), 'part')}"


class KILN_OT_remove_physics(KilnOperator):
    """Make the selected bodies, parts and joints plain objects again"""

    bl_idname = "kiln.remove_physics"
    bl_label = "Remove Physics"
    needs = (object_mode, selection)

    def run(self, context: Context) -> None:
        api.remove_physics(targets(context))


class KILN_OT_copy_settings(KilnOperator):
    """Give the other selected objects the active one's physics settings"""

    bl_idname = "kiln.copy_settings"
    bl_label = "Copy to Selected"
    needs = (object_mode, _active_physics, other_selected)

    def run(self, context: Context) -> None:
        api.copy_settings(context.object, context.selected_objects)


CLASSES = (KILN_OT_add_bodies, KILN_OT_add_parts, KILN_OT_remove_physics, KILN_OT_copy_settings)
