"""The Bake button."""

from typing import Any

import bpy
from bpy.props import BoolProperty
from bpy.types import Context

from .. import api
from . import live
from .base import counted, editable_scene, object_or_pose_mode
from .jobs import JobOperator


class KILN_OT_bake(JobOperator):
    """Simulate the scene's frames and key the result, in place of the last take"""

    bl_idname = "kiln.bake"
    bl_label = "Bake"
    needs = (object_or_pose_mode, editable_scene)

    new_take: BoolProperty(
        name="New Take", description="Keep the last take, and add another", options={"SKIP_SAVE"}
    )

    @classmethod
    def description(cls, _: Context, properties: Any) -> str | None:
        return "Bake to a new take, and keep the others" if properties.new_take else cls.__doc__

    def start(self, _: Context) -> "api.baking.Bake":
        live.cancel()
        return api.start_bake(api.takes.unused_take_name() if self.new_take else None)

    def finish(self, work: "api.baking.Bake") -> str:
        take = work.finish()
        for warning in take.warnings:
            self.report({"WARNING"}, warning.text)
        message = f'Baked {counted(take.body_count, "body", "bodies")} to "{take.name}"'
        if take.warnings:
            message += f", with {counted(len(take.warnings), 'warning')}"
        if take.id_data.kiln.sound.with_bake and bpy.ops.kiln.make_sound.poll():
            try:
                bpy.ops.kiln.make_sound(
                    "INVOKE_DEFAULT" if self.options.is_invoke else "EXEC_DEFAULT"
                )
            except RuntimeError as error:  # which is how Blender passes on an operator's message
                self.report({"WARNING"}, str(error).strip().removeprefix("Error: "))
        return message


CLASSES = (KILN_OT_bake,)
