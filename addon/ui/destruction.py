"""The panel that fractures and glues."""

from typing import NamedTuple

import bpy
from bpy.types import Context, UILayout

from .. import api, read
from ..operators.base import counted
from ..operators.destruction import KILN_OT_fracture
from ..operators.jobs import progress_of
from .later import Later, after_objects_change
from .layout import Folded, paragraph, progress_bar


class _Pieces(NamedTuple):
    number: int
    hidden: bool


def _count(holder: bpy.types.Object) -> _Pieces | None:
    pieces = api.pieces_of(holder)
    return _Pieces(len(pieces), pieces[0].hide_viewport) if pieces else None


_pieces = Later(_count, after_objects_change)


class KILN_PT_destruction(Folded, bpy.types.Panel):
    bl_label = "Destruction"

    def fill(self, layout: UILayout, context: Context) -> None:
        settings = context.scene.kiln.fracture
        for name in "pattern", "pieces", "seed", "inside", "fill_holes":
            layout.prop(settings, name)
        if settings.pattern in ("IMPACT", "RADIAL"):
            paragraph(layout, "Put the 3D cursor where it is hit.", "CURSOR")
        row = layout.row(align=True)
        row.scale_y = 1.3
        if progress := progress_of(KILN_OT_fracture):
            progress_bar(row, *progress)
        else:
            row.operator("kiln.fracture", icon="MOD_EXPLODE")
            row.operator("kiln.glue", icon="LINKED")

        ob = context.object
        holder = ob.parent if ob and read.glue.is_piece(ob) else ob
        if holder and (pieces := _pieces.of(holder)):
            box = layout.box()
            header = box.row()
            header.label(text=f"{holder.name}: {counted(pieces.number, 'piece')}", translate=False)
            hidden = pieces.hidden
            eye = "HIDE_ON" if hidden else "HIDE_OFF"
            header.operator("kiln.show_pieces", text="", icon=eye, emboss=False).shown = hidden
            header.operator("kiln.remove_pieces", text="", icon="X", emboss=False)
            box.prop(holder.kiln.glue, "strength")
            box.prop(holder.kiln.glue, "anchored")


CLASSES = (KILN_PT_destruction,)
