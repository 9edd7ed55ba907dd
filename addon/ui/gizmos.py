"""Handles that move a collider and each side of a primitive one."""

from itertools import product
from typing import ClassVar

import bpy
from bpy.types import Context
from mathutils import Matrix

from .. import api
from ..operators.colliders import side_of
from ..properties.objects import role_of
from ..read.colliders import PRIMITIVES

_SIDES = list(product(range(3), (1, -1)))


class KILN_GGT_collider(bpy.types.GizmoGroup):
    bl_label = "Kiln Collider"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options: ClassVar = {"3D", "PERSISTENT"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        ob = context.object
        if not (ob and context.mode == "OBJECT" and role_of(ob) == "PART"):
            return False
        return ob.select_get() and ob.is_editable

    def setup(self, context: Context) -> None:
        theme = context.preferences.themes[0].user_interface
        for axis, side in _SIDES:
            arrow = self.gizmos.new("GIZMO_GT_arrow_3d")
            arrow.draw_style, arrow.length = "BOX", 0.35
            arrow.color = (theme.axis_x, theme.axis_y, theme.axis_z)[axis]
            settings = arrow.target_set_operator("kiln.resize_part")
            settings.axis, settings.side = "XYZ"[axis], side
        ring = self.gizmos.new("GIZMO_GT_move_3d")
        ring.draw_options, ring.scale_basis, ring.color = (
            {"ALIGN_VIEW", "FILL_SELECT"},
            0.15,
            (1, 1, 1),
        )
        ring.target_set_operator("transform.translate").release_confirm = True
        for gizmo in self.gizmos:
            gizmo.alpha, gizmo.alpha_highlight, gizmo.color_highlight = 0.9, 1.0, (1, 1, 1)
            gizmo.line_width = 2

    def draw_prepare(self, context: Context) -> None:
        ob, (*arrows, ring) = context.object, self.gizmos
        for arrow, (axis, side) in zip(arrows, _SIDES, strict=True):
            arrow.hide = ob.kiln.collider.shape not in PRIMITIVES
            tip, outward = side_of(ob, axis, side)
            arrow.matrix_basis = Matrix.LocRotScale(tip, outward.to_track_quat("Z", "Y"), None)
        low, high = api.colliders.bounds_of(ob)
        ring.matrix_basis = Matrix.Translation(ob.matrix_world @ ((low + high) / 2))


CLASSES = (KILN_GGT_collider,)
