"""The Bake panel's Clip, Keep Part and Variations."""

import bpy
from bpy.types import Context, UILayout

from .. import write
from ..operators import jobs
from ..operators.base import counted
from ..operators.directing import KILN_OT_bake_variations
from .baking import stoppable_bar
from .layout import Folded, labeled, optional, paragraph


class _InBake(Folded):
    bl_parent_id = "KILN_PT_bake"


class KILN_PT_clip(_InBake, bpy.types.Panel):
    bl_label = "Clip"

    def fill(self, layout: UILayout, context: Context) -> None:
        clip = context.scene.kiln.clip
        layout.prop(clip, "pre_roll")
        layout.prop(clip, "speed")
        for switch, names in (
            ("use_trim", ("trim_start", "trim_end")),
            ("use_loop", ("loop_blend", "find_loop")),
            ("use_reduce", ("reduce_distance", "reduce_angle")),
        ):
            column = layout.column(align=True)
            column.prop(clip, switch)
            for name in names if getattr(clip, switch) else ():
                column.prop(clip, name)


class KILN_PT_keep(Folded, bpy.types.Panel):
    bl_label = "Keep Part"
    bl_parent_id = "KILN_PT_takes"

    def draw_header_preset(self, context: Context) -> None:
        if context.scene.kiln.clip.kept_take:
            self.layout.label(icon="PINNED")

    def fill(self, layout: UILayout, context: Context) -> None:
        clip = context.scene.kiln.clip
        if not (take := write.switching.take_with(context.scene, clip.kept_take)):
            row = layout.row(align=True)
            row.operator("kiln.keep_part", text="Selected").part = "SELECTED"
            row.operator(
                "kiln.keep_part", text=f"Up to {context.scene.frame_current}"
            ).part = "SO_FAR"
            return
        bodies = counted(clip.kept_count, "body", "bodies")
        paragraph(layout, f'Bakes keep {bodies} of "{take.name}".', "PINNED")
        optional(layout, clip, "use_kept_until", "kept_until", "Until")
        layout.operator("kiln.keep_part", text="Keep Nothing", icon="UNPINNED").part = "NOTHING"


_GOAL_FIELDS = {
    "LANDS_UP": ("body", "side"),
    "ENDS_INSIDE": ("body", "region"),
    "STAYS_OUT": ("body", "region"),
    "SCRIPT": ("script",),
}


class KILN_PT_variations(_InBake, bpy.types.Panel):
    bl_label = "Variations"

    def fill(self, layout: UILayout, context: Context) -> None:
        settings = context.scene.kiln.variations
        column = layout.column()
        for name in "goal", *_GOAL_FIELDS[settings.goal]:
            column.prop(settings, name)
            if name == "body" and settings.body and settings.body.pose:
                column.prop_search(settings, "bone", settings.body.pose, "bones")

        row, count = labeled(layout, "Vary"), len(settings.spread.objects)
        row.operator(
            "kiln.set_varied", text=counted(count, "body", "bodies") if count else "Selected"
        )
        if count:
            row.operator("kiln.set_varied", text="", icon="X").clear = True
        for owner, names in (
            (settings.spread, ("velocity", "spin", "position", "rotation")),
            (settings, ("seeds", "first_seed", "keep")),
        ):
            column = layout.column(align=True)
            for name in names:
                column.prop(owner, name)
        if progress := jobs.progress_of(KILN_OT_bake_variations):
            stoppable_bar(layout.row(align=True), *progress)
        else:
            layout.operator("kiln.bake_variations", icon="MOD_NOISE")


CLASSES = (KILN_PT_clip, KILN_PT_keep, KILN_PT_variations)
