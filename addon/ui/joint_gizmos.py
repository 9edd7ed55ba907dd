"""A handle on each limit of the active joint."""

from typing import ClassVar

import bpy
from bpy.types import Context
from mathutils import Matrix

from .. import api
from ..operators.joint_handles import active_joint

_MOST_HANDLES = 12  # both ends of six ways


class KILN_GGT_joint(bpy.types.GizmoGroup):
    bl_label = "Kiln Joint"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options: ClassVar = {"3D", "PERSISTENT", "SHOW_MODAL_ALL"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_joint(context) is not None

    def setup(self, _: Context) -> None:
        for index in range(_MOST_HANDLES):
            dot = self.gizmos.new("GIZMO_GT_move_3d")
            dot.draw_options, dot.scale_basis = {"ALIGN_VIEW", "FILL"}, 0.09
            dot.alpha, dot.alpha_highlight, dot.color_highlight = 0.9, 1.0, (1, 1, 1)
            dot.target_set_operator("kiln.drag_limit").index = index

    def draw_prepare(self, context: Context) -> None:
        for dot in self.gizmos:
            dot.hide = True
        if not (joint := active_joint(context)):
            return
        theme = context.preferences.themes[0].user_interface
        for dot, handle in zip(self.gizmos, api.joint_ranges.handles_of(joint), strict=False):
            point = joint.matrix @ (*handle.point(getattr(joint.settings, handle.name)), 1)
            dot.matrix_basis, dot.hide = Matrix.Translation(point[:3]), False
            dot.color = (theme.axis_x, theme.axis_y, theme.axis_z)[handle.axis]


CLASSES = (KILN_GGT_joint,)
