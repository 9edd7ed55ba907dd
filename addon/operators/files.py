"""Saves the scene's physics as `.kiln.json`."""

from pathlib import Path
from typing import ClassVar

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event

from ...physics_core.formats import kiln_json
from .. import api
from .base import KilnOperator, counted, object_mode


def with_ending(path: str, wanted: str = kiln_json.ENDING) -> str:
    """Blender's own helper knows only endings with one dot."""
    for ending in wanted, ".json", wanted.removesuffix(".json"), ".blend":
        if path.lower().endswith(ending):
            return path if ending == wanted else path[: -len(ending)] + wanted
    return path + wanted


class KILN_OT_save_model(KilnOperator):
    """Save the scene's bodies, shapes, materials and joints, which then bake without Blender"""

    bl_idname = "kiln.save_model"
    bl_label = "Save Physics"
    bl_options: ClassVar = set()
    needs = (object_mode,)

    filepath: StringProperty(name="File Path", subtype="FILE_PATH")
    filter_glob: StringProperty(default=f"*{kiln_json.ENDING}", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def invoke(self, context: Context, _: Event) -> set[str]:
        self.filepath = self.filepath or with_ending(bpy.data.filepath or "Untitled")
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, _: Context) -> bool:
        """Mends the name as it is typed, so that the browser can warn of overwriting."""
        typed = self.filepath
        if not Path(bpy.path.abspath(typed)).is_dir():
            self.filepath = with_ending(typed)
        return self.filepath != typed

    def run(self, _: Context) -> str:
        path, model = Path(bpy.path.abspath(self.filepath)), api.read_model()
        kiln_json.save(model, path)
        return f'Saved {counted(len(model.bodies), "body", "bodies")} to "{path.name}"'


CLASSES = (KILN_OT_save_model,)
