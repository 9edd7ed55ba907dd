"""The panel and menus that add anything. Every other panel is for what exists already."""

import bpy
from bpy.types import Context, UILayout

from .. import api
from ..properties.bodies import BODY_TYPES
from ..properties.joints import JOINT_TYPES
from ..properties.softs import SOFT_TYPES
from .layout import Panel

_COMMON_JOINTS = "HINGE", "PRISMATIC"


class KILN_PT_add(Panel, bpy.types.Panel):
    bl_label = "Add Physics"

    def fill(self, layout: UILayout, context: Context) -> None:
        grid = layout.grid_flow(row_major=True, columns=3, even_columns=True, align=True)
        for identifier, name, *_ in BODY_TYPES:
            grid.operator("kiln.add_bodies", text=name).type = identifier
        for identifier, name, *_ in JOINT_TYPES:
            if identifier in _COMMON_JOINTS:
                grid.operator("kiln.add_joint", text=name).type = identifier
        grid.menu("KILN_MT_add_joint")
        grid.operator("kiln.add_ragdoll", text="Ragdoll")
        grid.menu("KILN_MT_add_force")
        grid.menu("KILN_MT_add_more")
        if context.object and api.field_adoption.is_adoptable(context.object):
            layout.operator("kiln.adopt_field", icon="FORCE_FORCE")


class KILN_MT_add_joint(bpy.types.Menu):
    """Join two selected objects, or chain many"""

    bl_label = "Joint"

    def draw(self, _: Context) -> None:
        self.layout.operator_enum("kiln.add_joint", "type")
        self.layout.separator()
        self.layout.operator("kiln.add_chain", text="Chain", icon="LINKED")


class KILN_MT_add_force(bpy.types.Menu):
    """Add something that pushes bodies"""

    bl_label = "Force"

    def draw(self, _: Context) -> None:
        self.layout.operator_enum("kiln.add_force", "type")


class KILN_MT_add_more(bpy.types.Menu):
    """Add cloth, a rope, a soft body, a trigger or water"""

    bl_label = "More"

    def draw(self, _: Context) -> None:
        layout = self.layout
        for identifier, name, *_rest in SOFT_TYPES:
            layout.operator("kiln.add_softs", text=name).type = identifier
        layout.operator("kiln.add_bone_rope", icon="BONE_DATA")
        layout.separator()
        layout.operator("kiln.add_trigger", text="Trigger", icon="CUBE")
        layout.operator("kiln.add_water", text="Water", icon="MOD_OCEAN")
        layout.operator("kiln.add_ground", text="Ground", icon="GRID")
        layout.separator()
        layout.menu("KILN_MT_ragdoll", icon="ARMATURE_DATA")


MENUS = (KILN_MT_add_joint, KILN_MT_add_force, KILN_MT_add_more)
