"""Checking the scene, and acting on what was found."""

from typing import ClassVar

import bpy
from bpy.props import IntProperty
from bpy.types import Context

from ...physics_core.errors import KilnError
from .. import api
from .base import KilnOperator, counted, make_active, object_mode
from .colliders import FitOperator

found: dict[
    int, list["api.findings.Finding"]
] = {}  # by the scene's session_uid, as of the last check


def _check(scene: bpy.types.Scene) -> str:
    findings = found[scene.session_uid] = api.check(scene=scene)
    return f"Found {counted(len(findings), 'problem')}" if findings else "Found no problems"


def _finding(context: Context, index: int) -> "api.findings.Finding":
    findings = found.get(context.scene.session_uid, [])
    if not 0 <= index < len(findings):
        raise KilnError("That finding is not listed any more; check again")
    return findings[index]


class KILN_OT_check(KilnOperator):
    """List what would stop a bake, or misbehave in a game"""

    bl_idname = "kiln.check"
    bl_label = "Check Scene"
    bl_options: ClassVar = set()
    needs = (object_mode,)

    def run(self, context: Context) -> str:
        return _check(context.scene)


class KILN_OT_show_finding(KilnOperator):
    """Select the object, and bring it into view"""

    bl_idname = "kiln.show_finding"
    bl_label = "Show"
    bl_options: ClassVar = {"UNDO", "INTERNAL"}
    needs = (object_mode,)

    index: IntProperty(options={"HIDDEN"})

    def run(self, context: Context) -> None:
        name = _finding(context, self.index).object
        if (ob := context.view_layer.objects.get(name)) is None:
            raise KilnError(f'Object "{name}" is gone, or in an excluded collection')
        ob.hide_set(False)
        make_active(context, ob)
        if context.area and context.area.type == "VIEW_3D":
            region = next(region for region in context.area.regions if region.type == "WINDOW")
            with context.temp_override(region=region):
                bpy.ops.view3d.view_selected()


class KILN_OT_fix_finding(FitOperator):
    """Fix this, and check again"""

    bl_idname = "kiln.fix_finding"
    bl_label = "Fix"
    bl_options: ClassVar = {"UNDO", "INTERNAL"}
    needs = (object_mode,)

    index: IntProperty(options={"HIDDEN"})

    def start(self, context: Context) -> "api.fitting.Fitting":
        fitting = api.collider_checks.plan_fix(_finding(context, self.index), context.scene)
        return (fitting or api.fitting.Fitting(context.scene)).start()

    def finish(self, work: "api.fitting.Fitting") -> str:
        super().finish(work)
        return _check(bpy.context.scene)


CLASSES = (KILN_OT_check, KILN_OT_show_finding, KILN_OT_fix_finding)
