"""Turns the shown take into a skeleton, a texture or NLA strips."""

from pathlib import Path
from typing import Any, ClassVar

from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Event

from .. import api, write
from .base import KilnOperator, counted, editable_scene, object_mode
from .saving import SavingOperator
from .takes import any_take, current_take


def _only_selected() -> Any:
    return BoolProperty(name="Only Selected", description="Leave out the other bodies")


class _Saving(SavingOperator):
    bl_options: ClassVar = {"UNDO"}
    needs = (object_mode, editable_scene, any_take)
    ending = ".glb"


class KILN_OT_to_skeleton(_Saving):
    """Make the take's bodies one skinned mesh, with a bone for each and one clip"""

    bl_idname = "kiln.to_skeleton"
    bl_label = "To Skeleton"

    save: BoolProperty(name="Save", options={"HIDDEN", "SKIP_SAVE"})
    only_selected: _only_selected()
    filepath: StringProperty(name="File Path", subtype="FILE_PATH", options={"SKIP_SAVE"})
    filter_glob: StringProperty(default="*.glb", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    @classmethod
    def description(cls, _: Context, properties: Any) -> str | None:
        return f"{cls.__doc__}, in a glTF file" if properties.save else cls.__doc__

    def invoke(self, context: Context, event: Event) -> set[str]:
        return super().invoke(context, event) if self.save else self.execute(context)

    def run(self, context: Context) -> str:
        objects = context.selected_objects if self.only_selected else None
        selected, active = context.selected_objects, context.object
        rig = api.to_skeleton(current_take(context.scene), self.filepath or None, objects)
        fit = f", within {rig['error'] * 1000:.1f} mm of the take" if "error" in rig else ""
        about = f"with {counted(len(rig.data.bones), 'bone')}{fit}"
        if not self.save:
            return f'Made "{rig.name}", {about}'
        # In the scene it would flicker against the bodies, and go into the next export too.
        write.skeletons.remove_skeleton(rig)
        for ob in selected:
            ob.select_set(True)
        context.view_layer.objects.active = active
        return f'Saved "{Path(self.filepath).name}", {about}'


class KILN_OT_to_texture(_Saving):
    """Save the take as one mesh with a vertex animation texture, and a Godot scene that plays it"""

    bl_idname = "kiln.to_texture"
    bl_label = "To Texture"
    bl_options: ClassVar = set()

    only_selected: _only_selected()
    filepath: StringProperty(name="File Path", subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.glb", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def run(self, context: Context) -> str:
        objects = context.selected_objects if self.only_selected else None
        written = api.to_texture(self.filepath, current_take(context.scene), objects)
        return f'Saved {counted(len(written), "file")} to "{written[0].parent}"'


class KILN_OT_push_to_nla(KilnOperator):
    """Put a copy of the take on a new NLA track of each body, to be mixed with other animation"""

    bl_idname = "kiln.push_to_nla"
    bl_label = "Push to NLA"
    bl_options: ClassVar = {"UNDO"}
    needs = (object_mode, editable_scene, any_take)

    def run(self, context: Context) -> str:
        take = current_take(context.scene)
        for warning in api.push_to_nla(take):
            self.report({"WARNING"}, warning)
        return f'"{take.name}" now plays from the NLA'


CLASSES = (KILN_OT_to_skeleton, KILN_OT_to_texture, KILN_OT_push_to_nla)
