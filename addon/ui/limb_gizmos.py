"""A handle on each side of the active limb's active shape."""

from itertools import product
from typing import Any, ClassVar

import bpy
from bpy.types import Context
from mathutils import Matrix, Vector

from .. import api
from ..operators.ragdolls import active_limb

_SIDES = list(product(range(3), (1, -1)))


def _active_pad(context: Context) -> Any:
    bone = active_limb(context)
    pads = bone.kiln.limb.shapes if bone and bone.id_data.is_editable else ()
    return (
        pads[bone.kiln.limb.active_shape]
        if pads and bone.kiln.limb.active_shape < len(pads)
        else None
    )


def _placed(context: Context, axis: int) -> tuple[Any, Matrix, int]:
    """The shape, its matrix, and the part of its size that it has along an axis."""
    pad = _active_pad(context)
    round_ = pad.shape == "CAPSULE" and axis == 1
    return pad, api.limb_places.pad_matrix(active_limb(context), pad), 0 if round_ else axis


def _extent(axis: int) -> float:
    """In the world."""
    pad, matrix, part = _placed(bpy.context, axis)
    return pad.size[part] * matrix.col[axis].length


def _stretch(axis: int, side: int, extent: float) -> None:
    """Moves one side, and leaves the other where it is."""
    pad, matrix, part = _placed(bpy.context, axis)
    size = max(extent / matrix.col[axis].length, 0.01 * max(pad.size))
    pad.location += pad.rotation.to_matrix().col[axis] * side * (size - pad.size[part]) / 2
    pad.size[part] = size


class KILN_GGT_limb(bpy.types.GizmoGroup):
    bl_label = "Kiln Limb"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options: ClassVar = {"3D", "PERSISTENT"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return context.window_manager.kiln_overlay != "NONE" and _active_pad(context) is not None

    def setup(self, context: Context) -> None:
        theme = context.preferences.themes[0].user_interface
        for axis, side in _SIDES:
            arrow = self.gizmos.new("GIZMO_GT_arrow_3d")
            arrow.draw_style, arrow.length, arrow.use_undo = "BOX", 0.15, True
            arrow.color, arrow.alpha = (theme.axis_x, theme.axis_y, theme.axis_z)[axis], 0.9
            arrow.color_highlight, arrow.alpha_highlight = (1, 1, 1), 1.0
            arrow.target_set_handler(
                "offset",
                get=lambda a=axis: _extent(a),
                set=lambda x, a=axis, s=side: _stretch(a, s, x),
            )

    def draw_prepare(self, context: Context) -> None:
        for arrow, (axis, side) in zip(self.gizmos, _SIDES, strict=True):
            matrix = _placed(context, axis)[1]
            outward: Vector = matrix.col[axis].xyz.normalized() * side
            far_side = matrix.translation - outward * _extent(axis) / 2
            arrow.matrix_basis = Matrix.LocRotScale(far_side, outward.to_track_quat("Z", "Y"), None)


CLASSES = (KILN_GGT_limb,)
