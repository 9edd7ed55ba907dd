"""Switches between takes and the set-up, and looks into a take."""

from typing import Any, ClassVar

from bpy.props import EnumProperty, StringProperty
from bpy.types import Context

from ...physics_core.errors import KilnError
from .. import api
from ..properties.objects import take_on
from .base import KilnOperator, editable_scene, object_mode, object_or_pose_mode

FAULTS = [
    ("OVERLAP", "Overlap", "The deepest that one body went into another", 0),
    ("JOINT_GAP", "Joint Gap", "The furthest that a joint came apart", 1),
]


def fault_of(take: Any, kind: str) -> Any:
    return getattr(take, f"worst_{kind.lower()}")


def current_take(scene: Any) -> Any:
    """The take that is shown, or else the one that was shown last."""
    takes, uid = scene.kiln.takes, scene.kiln.shown_take or scene.kiln.last_take
    return next((take for take in takes if take.uid == uid), takes[-1] if takes else None)


def any_take(context: Context) -> str | None:
    return None if context.scene.kiln.takes else "There are no takes yet; bake one"


def _covered(context: Context) -> str | None:
    """An appended object may play a take of its own file's."""
    return None if context.object and take_on(context.object) else _shown_take(context)


def _shown_take(context: Context) -> str | None:
    return None if context.scene.kiln.shown_take else "No take is shown"


def _take_name() -> Any:
    about = "The take's name. If empty, the one that was shown last"
    return StringProperty(name="Take", description=about, options={"SKIP_SAVE"})


class KILN_OT_show_take(KilnOperator):
    """Play the take in place of the set-up's own animation"""

    bl_idname = "kiln.show_take"
    bl_label = "Show Take"
    bl_options: ClassVar = {"UNDO"}
    needs = (object_or_pose_mode, editable_scene, any_take)

    take: _take_name()

    def run(self, context: Context) -> None:
        api.show_take(self.take or current_take(context.scene))


class KILN_OT_edit_setup(KilnOperator):
    """Put the bodies back at their start, with their own animation. The takes are kept"""

    bl_idname = "kiln.edit_setup"
    bl_label = "Edit Set-up"
    bl_options: ClassVar = {"UNDO"}
    needs = (object_or_pose_mode, editable_scene, _covered)

    def run(self, _: Context) -> None:
        api.edit_setup()


class KILN_OT_remove_take(KilnOperator):
    """Delete the take's keys, and give back what it covered"""

    bl_idname = "kiln.remove_take"
    bl_label = "Remove Take"
    bl_options: ClassVar = {"UNDO"}
    needs = (object_or_pose_mode, editable_scene, any_take)

    take: _take_name()

    def run(self, context: Context) -> None:
        api.remove_take(self.take or current_take(context.scene))


class KILN_OT_jump_to_fault(KilnOperator):
    """Go to the frame on which it was worst, and select the body"""

    bl_idname = "kiln.jump_to_fault"
    bl_label = "Jump to Worst"
    bl_options: ClassVar = {"UNDO"}
    needs = (object_mode, _shown_take)

    kind: EnumProperty(name="Kind", description="The fault to go to", items=FAULTS)

    @classmethod
    def description(cls, context: Context, properties: Any) -> str | None:
        fault = fault_of(current_take(context.scene), properties.kind)
        return f'Go to frame {fault.frame}, and select "{fault.body}"'

    def run(self, _: Context) -> None:
        if not (fault := fault_of(api.shown_take(), self.kind)).body:
            raise KilnError(f"The take has no {self.kind.lower().replace('_', ' ')}")
        api.takes.jump_to(fault)


CLASSES = (KILN_OT_show_take, KILN_OT_edit_setup, KILN_OT_remove_take, KILN_OT_jump_to_fault)
