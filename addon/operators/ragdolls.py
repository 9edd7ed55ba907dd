"""Generates and edits ragdolls."""

from pathlib import Path
from typing import Any, ClassVar

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Event

from .. import api, read
from ..properties.objects import role_of
from ..properties.ragdolls import FIT_SHAPES, PROFILE_ENDING
from .base import KilnOperator, counted, make_active, object_or_pose_mode, some_targets, targets


def active_ragdoll(context: Context) -> Any:
    armature = read.rigs.armature_of(context.object)
    return armature if armature and role_of(armature) == "RAGDOLL" else None


def active_limb(context: Context) -> Any:
    bone = context.active_pose_bone if context.mode == "POSE" else None
    return bone if bone and role_of(bone) == "BODY" and role_of(bone.id_data) == "RAGDOLL" else None


def _selected_bones(context: Context) -> list[str]:
    bones = context.selected_pose_bones or ()
    return [bone.name for bone in bones if bone.id_data == context.object]


def _armatures(objects: list[Any], context: Context) -> list[Any]:
    return list(dict.fromkeys(filter(None, map(read.rigs.armature_of, [*objects, context.object]))))


def _any_rigged(context: Context) -> str | None:
    if wrong := object_or_pose_mode(context):
        return wrong
    found = _armatures(some_targets(context), context)
    return None if found else "Select an armature, or a mesh that it moves"


def _rigged(context: Context) -> str | None:
    found = read.rigs.armature_of(context.object)
    return _any_rigged(context) or (None if found else "The active object must be a character")


def _ragdoll(context: Context) -> str | None:
    return _rigged(context) or (None if active_ragdoll(context) else "Generate a ragdoll first")


def _bones(context: Context) -> str | None:
    return None if _selected_bones(context) else "Select bones in Pose Mode"


def _limb(context: Context) -> str | None:
    return None if active_limb(context) else "The active bone must be a limb"


class _Reporting(KilnOperator):
    def told(self, *reports: "api.ragdolls.RagdollReport") -> str:
        for warning in (warning for report in reports for warning in report.warnings):
            self.report({"WARNING"}, warning)
        limbs = counted(sum(len(report.limbs) for report in reports), "limb")
        return f"{limbs}, covering {min(report.covered for report in reports):.0%} of the skin"


class KILN_OT_add_ragdoll(_Reporting):
    """Fit limbs and joints to the selected characters, in place of any that they have"""

    bl_idname = "kiln.add_ragdoll"
    bl_label = "Generate Ragdoll"
    needs = (_any_rigged,)

    shape: EnumProperty(
        name="Shape", description="What to fit to each limb", items=FIT_SHAPES, default="AUTO"
    )

    def run(self, context: Context) -> str:
        armatures = _armatures(targets(context), context)
        reports = [api.add_ragdoll(ob, shape=self.shape) for ob in armatures]
        if not active_ragdoll(context):  # an import leaves the Empty above the rig active
            make_active(context, armatures[-1])
        return self.told(*reports)


class KILN_OT_swing_bones(_Reporting):
    """Simulate only the selected bones and their children, on a body that stays animated"""

    bl_idname = "kiln.swing_bones"
    bl_label = "Swing Selected Bones"
    needs = (_rigged, _bones)

    def run(self, context: Context) -> str:
        return self.told(api.swing_bones(context.object, _selected_bones(context)))


class KILN_OT_measure_ragdoll(_Reporting):
    """Measure again how near the limbs' shapes are to the skin"""

    bl_idname = "kiln.measure_ragdoll"
    bl_label = "Measure Ragdoll"
    needs = (_ragdoll,)

    def run(self, context: Context) -> str:
        return self.told(api.measure_ragdoll(context.object))


class KILN_OT_remove_ragdoll(KilnOperator):
    """Clear the ragdoll's settings, and give the character its own animation back"""

    bl_idname = "kiln.remove_ragdoll"
    bl_label = "Remove Ragdoll"
    needs = (_ragdoll,)

    def run(self, context: Context) -> None:
        api.remove_physics([active_ragdoll(context)])


class KILN_OT_add_limbs(_Reporting):
    """Give the selected bones shapes and joints of their own"""

    bl_idname = "kiln.add_limbs"
    bl_label = "Make Limb"
    needs = (_ragdoll, _bones)

    def run(self, context: Context) -> str:
        return self.told(api.set_limbs(context.object, add=_selected_bones(context)))


class KILN_OT_fold_limbs(_Reporting):
    """Make the selected limbs part of those that they hang on"""

    bl_idname = "kiln.fold_limbs"
    bl_label = "Fold into Parent"
    needs = (_ragdoll, _bones)

    def run(self, context: Context) -> str:
        return self.told(api.set_limbs(context.object, fold=_selected_bones(context)))


class KILN_OT_mirror_limbs(KilnOperator):
    """Copy the selected limbs' shapes, joints and settings to the other side"""

    bl_idname = "kiln.mirror_limbs"
    bl_label = "Mirror Limbs"
    needs = (_ragdoll, _bones)

    def run(self, context: Context) -> str:
        changed = api.mirror_limbs(context.object, _selected_bones(context))
        api.measure_ragdoll(context.object)
        return f"Mirrored {counted(len(changed), 'limb')}"


class KILN_OT_learn_limits(KilnOperator):
    """Set the joints' limits to what the character's own clips do"""

    bl_idname = "kiln.learn_limits"
    bl_label = "Learn Limits from Clips"
    needs = (_ragdoll,)

    only_selected: BoolProperty(
        name="Only Selected Bones", description="Leave the other limbs' limits as they are"
    )

    def run(self, context: Context) -> str:
        bones = _selected_bones(context) if self.only_selected else None
        changed = api.learn_limits(context.object, bones=bones)
        return f"Learned the limits of {counted(len(changed), 'joint')}"


class KILN_OT_add_limb_shape(KilnOperator):
    """Add a shape to this limb"""

    bl_idname = "kiln.add_limb_shape"
    bl_label = "Add Limb Shape"
    needs = (_limb,)

    def run(self, context: Context) -> None:
        bone = active_limb(context)
        limb, length = bone.kiln.limb, bone.bone.length
        pad, limb.active_shape = limb.shapes.add(), len(limb.shapes) - 1
        pad.location, pad.rotation = (0, length / 2, 0), (np.pi / 2, 0, 0)
        pad.size = length / 3, length / 3, length


class KILN_OT_remove_limb_shape(KilnOperator):
    """Remove this shape from the limb"""

    bl_idname = "kiln.remove_limb_shape"
    bl_label = "Remove Limb Shape"
    needs = (
        _limb,
        lambda c: None if len(active_limb(c).kiln.limb.shapes) > 1 else "A limb needs one shape",
    )

    def run(self, context: Context) -> None:
        limb = active_limb(context).kiln.limb
        limb.shapes.remove(min(limb.active_shape, len(limb.shapes) - 1))
        limb.active_shape = min(limb.active_shape, len(limb.shapes) - 1)


class KILN_OT_add_pin(KilnOperator):
    """Pin this limb to a new Empty, which drags it when it is animated"""

    bl_idname = "kiln.add_pin"
    bl_label = "Pin to New Empty"
    needs = (_limb,)

    def run(self, context: Context) -> str:
        return f'Animate "{api.add_pin(context.object, active_limb(context).name).name}" to drag it'


class _Browsing(_Reporting):
    def invoke(self, context: Context, _: Event) -> set[str]:
        name = bpy.path.clean_name(context.object.name)
        self.filepath: str = self.filepath or name + PROFILE_ENDING
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    @property
    def path(self) -> Path:
        return Path(bpy.path.abspath(self.filepath))


def _with_ending(path: str) -> str:
    """Blender's own helper knows only endings with one dot."""
    for ending in PROFILE_ENDING, ".json", PROFILE_ENDING.removesuffix(".json"), ".blend":
        if path.lower().endswith(ending):
            return path if ending == PROFILE_ENDING else path[: -len(ending)] + PROFILE_ENDING
    return path + PROFILE_ENDING


class KILN_OT_save_profile(_Browsing):
    """Save the ragdoll's settings, to put on another character"""

    bl_idname = "kiln.save_profile"
    bl_label = "Save Profile"
    bl_options: ClassVar = set()
    needs = (_ragdoll,)

    filepath: StringProperty(name="File Path", subtype="FILE_PATH")
    filter_glob: StringProperty(default=f"*{PROFILE_ENDING}", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})

    def check(self, _: Context) -> bool:
        typed = self.filepath
        if not self.path.is_dir():
            self.filepath = _with_ending(typed)
        return self.filepath != typed

    def run(self, context: Context) -> str:
        api.save_profile(context.object, self.path)
        return f'Saved "{self.path.name}"'


class KILN_OT_load_profile(_Browsing):
    """Generate this character's ragdoll with the settings of a saved one"""

    bl_idname = "kiln.load_profile"
    bl_label = "Load Profile"
    needs = (_rigged,)

    filepath: StringProperty(name="File Path", subtype="FILE_PATH")
    filter_glob: StringProperty(default=f"*{PROFILE_ENDING}", options={"HIDDEN"})
    shapes: BoolProperty(name="Shapes and Mass", description="For a copy of the same character")

    def run(self, context: Context) -> str:
        return self.told(api.load_profile(context.object, self.path, self.shapes))


CLASSES = (
    KILN_OT_add_ragdoll,
    KILN_OT_swing_bones,
    KILN_OT_measure_ragdoll,
    KILN_OT_remove_ragdoll,
    KILN_OT_add_limbs,
    KILN_OT_fold_limbs,
    KILN_OT_mirror_limbs,
    KILN_OT_learn_limits,
    KILN_OT_add_limb_shape,
    KILN_OT_remove_limb_shape,
    KILN_OT_add_pin,
    KILN_OT_save_profile,
    KILN_OT_load_profile,
)
