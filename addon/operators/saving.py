"""Operators that save something of the current take."""

from pathlib import Path
from typing import ClassVar

import bpy
from bpy.types import Context, Event

from .base import KilnOperator
from .takes import current_take


class SavingOperator(KilnOperator):
    """Asks for a file. Blender does not register this one, so each subclass has the properties."""

    ending: ClassVar[str]
    filepath: str

    def invoke(self, context: Context, _: Event) -> set[str]:
        name = bpy.path.clean_name(current_take(context.scene).name)
        self.filepath = str(Path(bpy.data.filepath).parent / (name + self.ending))
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def check(self, _: Context) -> bool:
        typed, self.filepath = self.filepath, bpy.path.ensure_ext(self.filepath, self.ending)
        return self.filepath != typed
