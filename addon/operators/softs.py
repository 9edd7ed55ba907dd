"""Makes things soft, and ties them."""

from typing import Any

from bpy.props import EnumProperty, IntProperty
from bpy.types import Context

from .. import api
from ..properties.objects import role_of
from ..properties.softs import PRESETS, SOFT_TYPES
from .base import KilnOperator, counted, described, editable_scene, selection, targets


def _active_soft(context: Context) -> str | None:
    if not context.object or role_of(context.object) != "SOFT":
        return "The active object must be cloth, a rope or a soft body"
    return None if context.object.is_editable else "The object is linked; make it local"


def _active_bone(context: Context) -> str | None:
    return None if context.active_pose_bone else "Select the chain's first bone, in Pose Mode"


class KILN_OT_add_softs(KilnOperator):
    """Make the selected objects cloth, ropes, soft bodies or springs"""

    bl_idname = "kiln.add_softs"
    bl_label = "Make Soft"
    needs = (selection,)

    type: EnumProperty(name="Type", description="How they deform", items=SOFT_TYPES)

    @classmethod
    def description(cls, _: Context, properties: Any) -> str:
        return described(SOFT_TYPES, properties.type)

    def run(self, context: Context) -> None:
        api.add_softs(targets(context), self.type)


class KILN_OT_add_bone_rope(KilnOperator):
    """Have the bones from each selected one to the end of its chain swing and bend as a rope"""

    bl_idname = "kiln.add_bone_rope"
    bl_label = "Rope of Bones"
    needs = (_active_bone, editable_scene)

    def run(self, context: Context) -> str:
        bones = context.selected_pose_bones or [context.active_pose_bone]
        made = [api.add_bone_rope(b.id_data, b.name) for b in bones if b.parent not in bones]
        return f'Added {counted(len(made), "rope")}; select "{made[0].name}" for its settings'


class KILN_OT_add_tie(KilnOperator):
    """Hold part of it in place, or where it touches each of the other selected objects"""

    bl_idname = "kiln.add_tie"
    bl_label = "Add Tie"
    needs = (_active_soft,)

    def run(self, context: Context) -> None:
        ob = context.object
        others = [o for o in context.selected_objects if role_of(o) != "SOFT"]
        for other in others:
            bone = other.data.bones.active if other.type == "ARMATURE" else None
            api.add_tie(ob, "TOUCHING", other, bone.name if bone else "")
        if not others and ob.type == "MESH":
            if not (group := ob.vertex_groups.active):
                raise api.KilnError(
                    f'"{ob.name}" has no vertex group to hold; add one, or also select what to '
                    "tie it to"
                )
            api.add_tie(ob, "GROUP", group=group.name)
        elif not others:
            api.add_tie(ob, "END" if any(t.part == "START" for t in ob.kiln.ties) else "START")


class KILN_OT_remove_tie(KilnOperator):
    """Remove this tie"""

    bl_idname = "kiln.remove_tie"
    bl_label = "Remove Tie"
    needs = (_active_soft,)

    index: IntProperty(name="Index", options={"HIDDEN"})

    def run(self, context: Context) -> None:
        context.object.kiln.ties.remove(self.index)
        context.object.update_tag()


class KILN_OT_use_soft_preset(KilnOperator):
    """Give the selected soft things the settings of a common material"""

    bl_idname = "kiln.use_soft_preset"
    bl_label = "Use Preset"
    needs = (_active_soft,)

    preset: EnumProperty(
        name="Preset",
        description="A common material",
        items=[(name.upper(), name, f"Typical settings for {name.lower()}") for name in PRESETS],
    )

    def run(self, context: Context) -> None:
        softs = [ob for ob in (*targets(context), context.object) if role_of(ob) == "SOFT"]
        api.use_soft_preset(softs, self.preset)


CLASSES = (
    KILN_OT_add_softs,
    KILN_OT_add_bone_rope,
    KILN_OT_add_tie,
    KILN_OT_remove_tie,
    KILN_OT_use_soft_preset,
)
