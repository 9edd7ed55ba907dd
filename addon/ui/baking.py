"""The Bake panel, and its takes."""

import math
from typing import Any

import bpy
from bpy.types import Context, UILayout

from ...physics_core.errors import KilnError
from .. import api
from ..hooks import Hooks
from ..operators import jobs, live, world
from ..operators.baking import KILN_OT_bake
from ..operators.base import counted
from ..operators.takes import FAULTS, current_take, fault_of
from . import hints, paths
from .layout import Folded, Panel, labeled, length, paragraph, progress_bar, section

_MOST_NOTES = 6  # the Info editor has them all


class KILN_PT_bake(Panel, bpy.types.Panel):
    bl_label = "Bake"

    def fill(self, layout: UILayout, context: Context) -> None:
        settings = context.scene.kiln
        _bake_button(layout, context)
        _offers(layout, hints.of(context.scene))
        layout.prop(settings, "quality")
        if settings.quality == "CUSTOM":
            layout.prop(settings, "tolerance")
        frames = labeled(layout, "Frames")
        frames.prop(context.scene, "frame_start", text="")
        frames.prop(context.scene, "frame_end", text="")


def _bake_button(layout: UILayout, context: Context) -> None:
    row = layout.row(align=True)
    row.scale_y = 1.5
    if progress := jobs.progress_of(KILN_OT_bake):
        stoppable_bar(row, *progress)
        return
    row.operator("kiln.bake", icon="PHYSICS")
    if context.scene.kiln.takes:
        row.operator("kiln.bake", text="", icon="ADD").new_take = True
    toggle = row.row(align=True)
    toggle.use_property_split, toggle.ui_units_x = False, 2.2
    toggle.prop(context.window_manager, "kiln_live", toggle=True)
    if progress := jobs.warm_up_progress():
        progress_bar(layout.row(align=True), *progress)
    elif live.state.bake:
        text, share = live.state.bake.progress
        layout.progress(text=text, factor=share, translate=False)
    elif live.state.problem:
        paragraph(layout, live.state.problem, "ERROR")


def stoppable_bar(row: UILayout, text: str, share: float) -> None:
    progress_bar(row, text, share)
    row.operator("kiln.stop", text="", icon="CHECKMARK")


def _offers(layout: UILayout, found: hints.Hints) -> None:
    if world.adoption_notes:
        box = layout.box()
        title = box.row()
        title.label(text="Adopted, except:")
        title.operator("kiln.dismiss_notes", text="", icon="X", emboss=False)
        _notes(box, world.adoption_notes)
    if found.can_adopt:
        box = layout.box()
        paragraph(box, "This scene has Blender's own rigid bodies.")
        box.operator("kiln.adopt", icon="RIGID_BODY")
    elif not found.has_bodies:
        paragraph(layout.box(), "Select objects, and press Dynamic above.")
    elif found.needs_ground:
        box = layout.box()
        paragraph(box, "Nothing is fixed, so there is nothing to land on.")
        box.operator("kiln.add_ground", icon="GRID")


def _notes(layout: UILayout, notes: list[str]) -> None:
    for note in notes[:_MOST_NOTES]:
        paragraph(layout, note, "DOT")
    if len(notes) > _MOST_NOTES:
        paragraph(layout, f"{len(notes) - _MOST_NOTES:,} more are in the Info editor.", "BLANK1")


class KILN_UL_takes(bpy.types.UIList):
    def draw_item(
        self,
        _: Context,
        layout: UILayout,
        settings: Any,
        take: Any,
        _icon: int,
        _owner: Any,
        _index: str,
    ) -> None:
        icon = "HIDE_OFF" if take.uid == settings.shown_take else "HIDE_ON"
        layout.prop(take, "name", text="", emboss=False, icon=icon)
        if take.stale:
            mark = layout.row()
            mark.alignment = "RIGHT"
            mark.label(text="Stale", icon="ERROR")


class KILN_PT_takes(Panel, bpy.types.Panel):
    bl_label = "Takes"
    bl_parent_id = "KILN_PT_bake"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return bool(context.scene.kiln.takes)

    def fill(self, layout: UILayout, context: Context) -> None:
        scene, take = context.scene, current_take(context.scene)
        row = layout.row()
        row.template_list("KILN_UL_takes", "", scene.kiln, "takes", scene, "kiln_take_row", rows=2)
        row.operator("kiln.remove_take", text="", icon="REMOVE")
        if not scene.kiln.shown_take:
            layout.operator("kiln.show_take", icon="HIDE_OFF")
            return
        layout.operator("kiln.edit_setup", icon="LOOP_BACK")
        if take.stale:
            paragraph(layout, "The set-up has changed since this take. Bake again.", "ERROR")
        title = counted(len(take.warnings), "warning")
        if take.warnings and (body := section(layout, "warnings", title, "ERROR")):
            _notes(body, [warning.text for warning in take.warnings])


class KILN_PT_take_details(Folded, bpy.types.Panel):
    bl_label = "Details"
    bl_parent_id = "KILN_PT_takes"

    def fill(self, layout: UILayout, context: Context) -> None:
        take, column = current_take(context.scene), layout.column()
        bodies = counted(take.body_count, "body", "bodies")
        labeled(column, "Simulated").label(text=f"{bodies} in {take.seconds:.2f} s")
        if take.resumed:
            labeled(column, "Resumed").label(text=f"on frame {take.resumed_frame}")
        if take.seed:
            score = "" if math.isnan(take.score) else f", scored {take.score:.3g}"
            labeled(column, "Seed").label(text=f"{take.seed}{score}")
        for kind, name, *_ in FAULTS:
            if (fault := fault_of(take, kind)).body:
                text = f"{length(fault.distance)}, frame {fault.frame}"
                labeled(column, name).operator("kiln.jump_to_fault", text=text).kind = kind
        row = layout.row(align=True)
        comparing = bool(paths.drawn(context.scene))
        row.operator("kiln.compare_takes", text="Paths", icon="IPO_BOUNCE", depress=comparing)
        row.operator("kiln.push_to_nla", text="To NLA", icon="NLA_PUSHDOWN")


def _row(scene: bpy.types.Scene) -> int:
    take = current_take(scene)
    return next((row for row, other in enumerate(scene.kiln.takes) if other == take), 0)


def _pick_row(scene: bpy.types.Scene, row: int) -> None:
    try:
        api.show_take(scene.kiln.takes[row], scene=scene)
    except KilnError as error:  # a property has no way to report
        message = str(error)
        bpy.context.window_manager.popup_menu(
            lambda menu, _: menu.layout.label(text=message), title="Kiln", icon="ERROR"
        )


CLASSES = (KILN_PT_bake, KILN_UL_takes, KILN_PT_takes, KILN_PT_take_details)


# A list needs an index. This one stores nothing, and is on the scene so that it has undo.
_ROW = bpy.props.IntProperty(
    name="Take", description="Click to show", get=_row, set=_pick_row, options={"HIDDEN"}
)
HOOKS = Hooks(properties=[(bpy.types.Scene, "kiln_take_row", _ROW)])
