"""Keeping part of a take, and variations."""

from typing import ClassVar

from bpy.props import BoolProperty, EnumProperty
from bpy.types import Context

from .. import api
from .base import KilnOperator, counted, editable_scene, object_or_pose_mode
from .jobs import JobOperator
from .takes import any_take, current_take

PARTS = [
    ("SELECTED", "Selected", "Keep the selected bodies' motion; baking redoes the others", 0),
    ("SO_FAR", "So Far", "Keep all motion up to this frame; baking redoes what follows", 1),
    ("NOTHING", "Nothing", "Simulate everything again", 2),
]


class KILN_OT_keep_part(KilnOperator):
    """Keep part of the take, as animated bodies, in the next bakes"""

    bl_idname = "kiln.keep_part"
    bl_label = "Keep"
    bl_options: ClassVar = {"UNDO"}
    needs = (object_or_pose_mode, editable_scene, any_take)

    part: EnumProperty(name="Part", description="What the next bakes keep", items=PARTS)

    def run(self, context: Context) -> str | None:
        if self.part == "NOTHING":
            api.keep_nothing()
            return None
        take = current_take(context.scene)
        if self.part == "SELECTED":
            count = api.keep_part(context.selected_objects, take=take)
        else:
            count = api.keep_part(until=context.scene.frame_current, take=take)
        return f'Bakes now keep {counted(count, "body", "bodies")} of "{take.name}"'


class KILN_OT_bake_variations(JobOperator):
    """Bake many seeds with small changes to the start, and keep the best as takes"""

    bl_idname = "kiln.bake_variations"
    bl_label = "Bake Variations"
    needs = (object_or_pose_mode, editable_scene)

    def start(self, _: Context) -> "api.variations.Variations":
        return api.start_variations()

    def finish(self, work: "api.variations.Variations") -> str | None:
        best = work.finish()[0]
        if best.score > 0:
            return f'"{best.name}" is the best, with a score of {best.score:.3g}'
        advice = "try more seeds, or a wider spread"
        self.report({"WARNING"}, f'No seed met the goal; "{best.name}" came nearest, so {advice}')
        return None


class KILN_OT_set_varied(KilnOperator):
    """Vary the starts of the selected bodies only"""

    bl_idname = "kiln.set_varied"
    bl_label = "Vary Selected"
    bl_options: ClassVar = {"UNDO"}
    needs = (editable_scene,)

    clear: BoolProperty(name="Clear", description="Vary no bodies", options={"SKIP_SAVE"})

    def run(self, context: Context) -> None:
        api.set_varied([] if self.clear else context.selected_objects)


CLASSES = (KILN_OT_keep_part, KILN_OT_bake_variations, KILN_OT_set_varied)
