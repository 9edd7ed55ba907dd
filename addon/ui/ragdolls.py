"""The panels of a ragdoll and of its active bone."""

from typing import Any

import bpy
from bpy.types import Context, UILayout

from ...physics_core.errors import KilnError
from .. import read
from ..operators.base import counted
from ..operators.ragdolls import active_limb, active_ragdoll
from ..properties.ragdolls import limbs_of
from .bodies import draw_layers
from .joint_settings import draw_settings
from .layout import Folded, Panel, labeled, paragraph
from .materials import material_picker


class KILN_PT_ragdoll(Panel, bpy.types.Panel):
    bl_label = "Ragdoll"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_ragdoll(context) is not None or context.mode == "POSE"

    def draw_header_preset(self, context: Context) -> None:
        if active_ragdoll(context):
            self.layout.operator("kiln.remove_ragdoll", text="", icon="X", emboss=False)

    def fill(self, layout: UILayout, context: Context) -> None:
        if not (armature := active_ragdoll(context)):
            column = layout.column(align=True)
            column.operator("kiln.add_ragdoll", icon="ARMATURE_DATA")
            column.operator("kiln.swing_bones", icon="BONE_DATA")
            column.operator("kiln.add_bone_rope", icon="CURVE_PATH")
            return
        ragdoll = armature.kiln.ragdoll
        row = labeled(layout, "Humanoid" if ragdoll.humanoid else "Creature")
        row.label(text=counted(len(limbs_of(armature)), "limb"))
        row.menu("KILN_MT_ragdoll", text="", icon="DOWNARROW_HLT")
        layout.prop(ragdoll, "hand_over")
        if ragdoll.hand_over != "START":
            layout.prop(ragdoll, "frame" if ragdoll.hand_over == "FRAME" else "min_speed")
        column = layout.column(align=True)
        for name in "influence", "strength", "stiffness":
            column.prop(ragdoll, name)
        layout.prop(ragdoll, "root_motion")


class KILN_MT_ragdoll(bpy.types.Menu):
    bl_label = "Ragdoll"

    def draw(self, _: Context) -> None:
        self.layout.operator_context = "INVOKE_REGION_WIN"
        for group in (
            ("add_ragdoll", "learn_limits", "measure_ragdoll"),
            ("swing_bones", "add_limbs", "fold_limbs", "mirror_limbs", "add_pin"),
            ("save_profile", "load_profile"),
        ):
            for name in group:
                self.layout.operator(f"kiln.{name}")
            self.layout.separator()
        self.layout.operator("kiln.remove_ragdoll")


class _OfRagdoll(Folded):
    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_ragdoll(context) is not None


class KILN_PT_ragdoll_shapes(_OfRagdoll, bpy.types.Panel):
    bl_label = "Shapes and Mass"
    bl_parent_id = "KILN_PT_ragdoll"

    def fill(self, layout: UILayout, context: Context) -> None:
        from ...physics_core.fitting.ragdolls.generating import NEAR  # slow to import

        settings = active_ragdoll(context).kiln
        ragdoll = settings.ragdoll
        layout.prop(ragdoll, "mass")
        material_picker(layout, settings.collider)
        layout.prop(ragdoll, "self_collision")
        figure = f"Shapes cover {ragdoll.covered:.0%} of the skin to within {NEAR:.0%} of its size"
        paragraph(layout, f"{figure}, and 90% to within {ragdoll.error:.1%}", "MOD_SKIN")
        layout.operator("kiln.measure_ragdoll", icon="FILE_REFRESH")


class KILN_PT_ragdoll_layers(_OfRagdoll, bpy.types.Panel):
    bl_label = "Layers"
    bl_parent_id = "KILN_PT_ragdoll"

    def fill(self, layout: UILayout, context: Context) -> None:
        draw_layers(layout, active_ragdoll(context).kiln.body)


class KILN_PT_ragdoll_motion(_OfRagdoll, bpy.types.Panel):
    bl_label = "Motion"
    bl_parent_id = "KILN_PT_ragdoll"

    def fill(self, layout: UILayout, context: Context) -> None:
        body = active_ragdoll(context).kiln.body
        for name in "velocity", "spin", "linear_damping", "angular_damping", "gravity_scale":
            layout.prop(body, name)
        layout.prop(body, "start_asleep")


class KILN_PT_limb(Panel, bpy.types.Panel):
    bl_label = "Limb"

    @classmethod
    def poll(cls, context: Context) -> bool:
        posing = context.mode == "POSE" and context.active_pose_bone
        return bool(posing and active_ragdoll(context))

    def fill(self, layout: UILayout, context: Context) -> None:
        try:
            holder = read.limbs.holder_of(bone := context.active_pose_bone)
        except KilnError as error:
            holder = None
            paragraph(layout.box(), str(error), "ERROR")
        if not active_limb(context):
            if holder:
                labeled(layout, "Folded Into").label(text=holder.name, translate=False)
            if bone.is_property_set("kiln") and bone.kiln.limb.holder:
                layout.prop_search(bone.kiln.limb, "holder", bone.id_data.pose, "bones")
            layout.operator("kiln.add_limbs", icon="ADD")
            return
        limb = bone.kiln.limb
        labeled(layout, limb.part or "Bone").label(text=bone.name, translate=False)
        layout.prop(bone.kiln.body, "type")
        layout.prop(bone.kiln.body, "mass")
        row = layout.row()
        row.active = bone.id_data.kiln.ragdoll.strength > 0
        row.prop(bone, "kiln_strength")
        layout.prop(bone.kiln.body, "angular_damping", text="Spin Damping")
        row = layout.row(heading="Pin", align=True)
        row.prop(bone, "kiln_pin", text="")
        row.prop(limb, "pin_target", text="", placeholder="In Place")
        row.operator("kiln.add_pin", text="", icon="ADD")
        row = layout.row(align=True)
        row.operator("kiln.mirror_limbs", text="Mirror", icon="MOD_MIRROR")
        row.operator("kiln.fold_limbs", text="Fold", icon="REMOVE")


class _OfLimb:
    @classmethod
    def poll(cls, context: Context) -> bool:
        return active_limb(context) is not None


class KILN_PT_limb_joint(_OfLimb, Panel, bpy.types.Panel):
    bl_label = "Joint"
    bl_parent_id = "KILN_PT_limb"

    def fill(self, layout: UILayout, context: Context) -> None:
        bone = active_limb(context)
        limb, joint = bone.kiln.limb, bone.kiln.joint
        layout.prop_search(limb, "holder", bone.id_data.pose, "bones")
        if limb.part == "Root" and not limb.holder:
            return
        row = labeled(layout, "Type")
        for kind in "BALL", "HINGE", "FIXED":
            row.prop_enum(joint, "type", kind)
        draw_settings(layout, joint)
        header, body = layout.panel("kiln_limb_axes", default_closed=True)
        header.label(text="Axes")
        if body:
            body.prop(limb, "joint_axes")
            body.prop(joint, "start_rotation", text="Turned at Rest")


class KILN_UL_pads(bpy.types.UIList):
    def draw_item(
        self, _: Context, layout: UILayout, limb: Any, pad: Any, preview: int, owner: Any, name: str
    ) -> None:
        icon = {"CAPSULE": "MESH_CAPSULE", "BOX": "MESH_CUBE", "HULL": "MESH_ICOSPHERE"}[pad.shape]
        layout.label(text=layout.enum_item_name(pad, "shape", pad.shape), icon=icon)


class KILN_PT_limb_shapes(_OfLimb, Folded, bpy.types.Panel):
    bl_label = "Shapes"
    bl_parent_id = "KILN_PT_limb"

    def fill(self, layout: UILayout, context: Context) -> None:
        bone = active_limb(context)
        limb, row = bone.kiln.limb, layout.row()
        row.template_list("KILN_UL_pads", "", limb, "shapes", limb, "active_shape", rows=2)
        column = row.column(align=True)
        column.operator("kiln.add_limb_shape", text="", icon="ADD")
        column.operator("kiln.remove_limb_shape", text="", icon="REMOVE")
        for pad in limb.shapes[limb.active_shape : limb.active_shape + 1]:
            for name in "shape", "location", "rotation", "size":
                layout.prop(pad, name)
        material_picker(layout, bone.kiln.collider)


PANELS = (
    KILN_PT_ragdoll,
    KILN_PT_ragdoll_shapes,
    KILN_PT_ragdoll_motion,
    KILN_PT_ragdoll_layers,
    KILN_PT_limb,
    KILN_PT_limb_joint,
    KILN_PT_limb_shapes,
)
CLASSES = (KILN_MT_ragdoll, KILN_UL_pads)
