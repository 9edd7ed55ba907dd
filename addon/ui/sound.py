"""The Bake panel's Sound."""

from typing import Any

import bpy
from bpy.types import Context, UILayout

from .. import write
from ..operators import jobs
from ..operators.sound import KILN_OT_make_sound
from ..operators.takes import current_take
from .layout import Folded, labeled, progress_bar


class KILN_PT_sound(Folded, bpy.types.Panel):
    bl_label = "Sound"
    bl_parent_id = "KILN_PT_bake"

    def draw_header_preset(self, context: Context) -> None:
        if progress := jobs.progress_of(KILN_OT_make_sound):
            self.layout.label(text=f"{progress[1]:.0%}", translate=False)
        elif (take := current_take(context.scene)) and write.sounds.strips_of(
            context.scene, take.uid
        ):
            self.layout.label(icon="SPEAKER")

    def fill(self, layout: UILayout, context: Context) -> None:
        settings, row = context.scene.kiln.sound, layout.row(align=True)
        if progress := jobs.progress_of(KILN_OT_make_sound):
            progress_bar(row, *progress)
        else:
            row.operator("kiln.make_sound", icon="SPEAKER")
            row.operator("kiln.save_sound", text="", icon="EXPORT")
            row.operator("kiln.remove_sound", text="", icon="X")
        column = layout.column()
        column.prop(settings, "with_bake")
        column.prop(settings, "listener", placeholder="Camera")
        for name in "volume", "use_delay", "use_muffling":
            column.prop(settings, name)
        labeled(column, "Playback").prop(context.scene, "sync_mode", text="")


class KILN_UL_samples(bpy.types.UIList):
    def draw_item(
        self, _: Context, layout: UILayout, _data: Any, item: Any, _icon: int, _owner: Any, _i: str
    ) -> None:
        kind = layout.enum_item_name(item, "kind", item.kind)
        layout.label(text=f"{item.surface or 'Any'}: {kind}", translate=False)
        layout.label(text=bpy.path.basename(item.filepath), translate=False)


class KILN_PT_sound_samples(Folded, bpy.types.Panel):
    bl_label = "Samples"
    bl_parent_id = "KILN_PT_sound"

    def fill(self, layout: UILayout, context: Context) -> None:
        settings, row = context.scene.kiln.sound, layout.row()
        row.template_list(
            "KILN_UL_samples", "", settings, "samples", settings, "active_sample", rows=2
        )
        buttons = row.column(align=True)
        buttons.operator("kiln.add_samples", text="", icon="ADD")
        buttons.operator("kiln.remove_sample", text="", icon="REMOVE")
        if settings.active_sample < len(settings.samples):
            column = layout.column()
            for name in "surface", "kind", "filepath", "volume":
                column.prop(settings.samples[settings.active_sample], name)


CLASSES = (KILN_PT_sound, KILN_UL_samples, KILN_PT_sound_samples)
