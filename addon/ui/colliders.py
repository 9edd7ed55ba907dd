"""The panel that generates colliders, and says how well they fit."""

from typing import Any

import bpy
from bpy.types import Context, UILayout

from .. import api, read
from ..operators import jobs
from ..operators.base import counted, some_selected
from ..operators.colliders import (
    KILN_OT_fit,
    KILN_OT_measure_fits,
    KILN_OT_refit,
    heat_maps,
    shown_owner,
)
from ..properties.objects import role_of
from . import fit_status
from .layout import Folded, labeled, length, paragraph, progress_bar

_SETTINGS = {
    "AUTO": ("tolerance", "max_parts", "loose_parts"),
    "KDOP": ("planes", "directions", "best_axes", "loose_parts"),
    "HULL": ("max_vertices", "loose_parts"),
    "PARTS": ("tolerance", "max_parts", "loose_parts"),
    "MESH": ("tolerance", "weld_distance", "thickness", "two_sided", "drop_buried"),
}


class KILN_PT_colliders(Folded, bpy.types.Panel):
    bl_label = "Colliders"

    def fill(self, layout: UILayout, context: Context) -> None:
        _recipe(layout, context.scene.kiln.recipe)
        row = layout.row(align=True)
        row.scale_y = 1.3
        running = (
            jobs.progress_of(op) for op in (KILN_OT_fit, KILN_OT_refit, KILN_OT_measure_fits)
        )
        if progress := next(filter(None, running), None):
            progress_bar(row, *progress)
        elif context.mode == "EDIT_MESH":
            row.operator("kiln.fit", text="Fit Selected Faces", icon="FACESEL")
        else:
            row.operator("kiln.fit", icon="MESH_ICOSPHERE")
            if len(some_selected(context)) > 1:  # rare and slow, so it gets less room
                layout.operator("kiln.fit", text="Fit as One").merge = True

        owner = shown_owner(context)
        if owner and read.fits.fits_of(owner):
            statuses = fit_status.of(owner)
            for each in read.fits.fits_of(owner):
                _fit(layout.box(), each, statuses.get(each.name))
            row = layout.row(align=True)
            row.operator("kiln.refit", icon="FILE_REFRESH")
            if shown_heat_maps(owner):
                row.operator("kiln.hide_heat_map", text="Heat Map", icon="HIDE_OFF", depress=True)
                paragraph(layout, "Red is uncovered, blue is filled; in full at the worst error")
            else:
                row.operator("kiln.measure_fits", text="Heat Map", icon="HIDE_OFF").heat_map = True
        if context.object and role_of(context.object) == "PART":
            row = labeled(layout, "Mirror")
            for axis in "XYZ":
                row.operator("kiln.mirror_parts", text=axis).axis = axis
            layout.operator("kiln.make_editable", icon="EDITMODE_HLT")


def shown_heat_maps(owner: Any) -> list[tuple]:
    """Those that still tell the truth."""
    maps = [(uid, entry) for (ob, uid), entry in heat_maps.items() if ob == owner.session_uid]
    statuses = fit_status.of(owner) if maps else {}
    return [entry for uid, entry in maps if uid in statuses and statuses[uid].state == entry[0]]


def _recipe(layout: UILayout, recipe: Any) -> None:
    column = layout.column()
    column.prop(recipe, "shape")
    for name in _SETTINGS.get(recipe.shape, ("loose_parts",)):
        column.prop(recipe, name)


def _fit(box: UILayout, each: Any, status: fit_status.Status | None) -> None:
    header, body = box.panel(f"kiln_fit_{each.name}", default_closed=True)
    name = UILayout.enum_item_name(each.recipe, "shape", each.recipe.shape)
    header.label(text=f"{name}, of some faces" if each.faces else name)
    header.operator("kiln.remove_fits", text="", icon="X", emboss=False).uid = each.name
    if body:
        _recipe(body, each.recipe)
    if status is None:
        return
    column = box.column(align=True)
    labeled(column, "Parts").label(text=f"{status.parts:,}")
    if status.vertices:
        labeled(column, "Vertices").label(text=f"{status.vertices:,}")
    edited = status.state != each.measured
    errors = column.column(align=True)
    errors.active = not (edited or status.stale)
    labeled(errors, "Uncovered").label(text=length(each.uncovered))
    labeled(errors, "Filled").label(text=length(each.filled))
    if each.tolerance:
        labeled(errors, "Tolerance").label(text=length(each.tolerance))
    if status.stale:
        paragraph(box, f"Needs a refit: {status.stale}", "ERROR")
    elif edited:
        box.operator("kiln.measure_fits", text="Edited: Measure Again", icon="DRIVER_DISTANCE")
    elif api.fitting.missed_tolerance(each):
        budget = each.recipe.max_parts
        why = f" with at most {counted(budget, 'part')}" if budget else ""
        paragraph(box, f"Not within the tolerance{why}", "ERROR")


CLASSES = (KILN_PT_colliders,)
