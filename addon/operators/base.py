"""What every operator shares."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, ClassVar

import bpy
from bpy.types import Context

from ...physics_core.errors import KilnError
from ..properties.objects import role_of

Need = Callable[[Context], str | None]  # says what is missing, if anything
_MANY = 100
_were_many = False  # selected objects, at the last look


class KilnOperator(bpy.types.Operator):
    """A subclass lists its `needs`, which grey it out with a reason, and defines `run`."""

    bl_options: ClassVar = {"REGISTER", "UNDO"}
    needs: ClassVar[tuple[Need, ...]] = ()

    @classmethod
    def poll(cls, context: Context) -> bool:
        for need in cls.needs:
            if missing := need(context):
                cls.poll_message_set(missing)
                return False
        return True

    def run(self, context: Context) -> str | None:
        """Does the work, and may return a message."""
        raise NotImplementedError

    def execute(self, context: Context) -> set[str]:
        return self.attempt(lambda: self.run(context))

    def attempt(self, work: Callable[[], str | None]) -> set[str]:
        try:
            message = work()
        except KilnError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        finally:
            redraw()
        if message:
            self.report({"INFO"}, message)
        return {"FINISHED"}


def redraw(region_type: str | None = None) -> None:
    """Redraws the editors in which Kiln shows, or one kind of region in them."""
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type in ("VIEW_3D", "PROPERTIES", "DOPESHEET_EDITOR"):
                for region in area.regions:
                    if region_type in (None, region.type):
                        region.tag_redraw()


def described(items: Iterable[tuple], identifier: str) -> str:
    """The description of one of an enum's items."""
    return next(item[2] for item in items if item[0] == identifier)


def counted(count: int, one: str, many: str = "") -> str:
    return f"1 {one}" if count == 1 else f"{count:,} {many or one + 's'}"


def some_selected(context: Context) -> list[Any]:
    """All of a few selected objects, and only some of very many. A poll runs in each redraw."""
    global _were_many
    if (
        _were_many
        and len(some := list(islice(context.view_layer.objects.selected, _MANY))) == _MANY
    ):
        return some
    _were_many = len(selected := context.selected_objects) >= _MANY
    return selected


def some_targets(context: Context) -> list[Any]:
    """Likewise."""
    some = some_selected(context)
    return some if len(some) >= _MANY else _targets_among(some, context)


def make_active(context: Context, ob: Any) -> None:
    """Selects it alone, if it can be seen."""
    context.view_layer.update()
    if ob.visible_get():
        for other in context.selected_objects:
            other.select_set(False)
        ob.select_set(True)
        context.view_layer.objects.active = ob


def targets(context: Context) -> list[Any]:
    """The selected objects, with the active one last.

    In the Properties editor, a button also stands for the object that is shown there.
    """
    return _targets_among(context.selected_objects, context)


def _targets_among(selected: list[Any], context: Context) -> list[Any]:
    active = context.object
    others = [ob for ob in selected if ob != active]
    shown = context.area and context.area.type == "PROPERTIES"
    if active and shown and len(others) == len(selected):
        return [active]
    return others if len(others) == len(selected) else [*others, active]


def object_mode(context: Context) -> str | None:
    return None if context.mode == "OBJECT" else "Switch to Object Mode"


def object_or_pose_mode(context: Context) -> str | None:
    return None if context.mode in ("OBJECT", "POSE") else "Switch to Object Mode or Pose Mode"


def selection(context: Context) -> str | None:
    active = context.object
    return None if active and active.select_get() or some_targets(context) else "Select an object"


def active_body(context: Context) -> str | None:
    found = context.object and role_of(context.object) == "BODY"
    return None if found else "The active object must be a body"


def other_selected(context: Context) -> str | None:
    found = len(some_selected(context)) > 1
    return None if found else "Select the other objects first, and this one last"


def editable_scene(context: Context) -> str | None:
    return None if context.scene.is_editable else "The scene is linked; make it local"
