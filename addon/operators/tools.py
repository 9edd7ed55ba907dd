"""Settle, Throw, and the buttons that make vehicles, characters and colliding cameras."""

import bpy
from bpy.props import BoolProperty, IntProperty
from bpy.types import Context

from .. import api, read
from ..properties.tools import uses
from .base import (
    KilnOperator,
    active_body,
    counted,
    editable_scene,
    object_mode,
    selection,
    some_targets,
    targets,
)
from .jobs import JobOperator


def _active(context: Context) -> str | None:
    return None if context.object else "Select an object"


def _wheels_too(context: Context) -> str | None:
    return None if len(some_targets(context)) > 1 else "Select the wheels, and then the chassis"


def _active_camera(context: Context) -> str | None:
    found = context.object and context.object.type == "CAMERA"
    return None if found else "The active object must be a camera"


def _other(context: Context) -> bpy.types.Object | None:
    return next((ob for ob in context.selected_objects if ob != context.object), None)


class KILN_OT_settle(JobOperator):
    """Drop the selected objects into place, and leave them there with no keys"""

    bl_idname = "kiln.settle"
    bl_label = "Settle"
    needs = (object_mode, editable_scene, selection)

    use_visible: BoolProperty(
        name="On Visible Meshes",
        description="Land on every visible mesh, and not only on bodies",
        default=True,
        options={"SKIP_SAVE"},
    )

    def start(self, context: Context) -> "api.placing.Pending":
        return api.start_settle(targets(context), self.use_visible)

    def finish(self, work: "api.placing.Pending") -> str:
        settlement = work.finish()
        for warning in settlement.warnings:
            self.report({"WARNING"}, warning)
        return f"Settled {counted(len(settlement.objects), 'object')}"


class KILN_OT_throw(JobOperator):
    """Set the starting velocity that takes this body to its target on that frame"""

    bl_idname = "kiln.throw"
    bl_label = "Solve Throw"
    needs = (object_mode, editable_scene, active_body)

    def start(self, context: Context) -> "api.placing.Pending":
        settings = context.object.kiln.throw
        return api.start_throw(context.object, settings.target, settings.frame)

    def finish(self, work: "api.placing.Pending") -> str:
        return f"It lands within {max(work.finish() * 1000, 0.1):.1f} mm"


class KILN_OT_add_vehicle(KilnOperator):
    """Put the active object on the other selected ones, its wheels. It follows a selected curve"""

    bl_idname = "kiln.add_vehicle"
    bl_label = "Make Vehicle"
    needs = (object_mode, editable_scene, _active, _wheels_too)

    def run(self, context: Context) -> str:
        others = [ob for ob in targets(context) if ob != context.object]
        curve = next((ob for ob in others if ob.type == "CURVE"), None)
        api.add_vehicle(context.object, [ob for ob in others if ob != curve], curve)
        return f"Made a vehicle with {counted(len(context.object.kiln.vehicle.wheels), 'wheel')}"


class KILN_OT_remove_wheel(KilnOperator):
    """Take this wheel off the vehicle. It stays a body"""

    bl_idname = "kiln.remove_wheel"
    bl_label = "Remove Wheel"
    needs = (active_body,)

    index: IntProperty(min=0, options={"HIDDEN"})

    def run(self, context: Context) -> None:
        if self.index < len(wheels := context.object.kiln.vehicle.wheels):
            wheels.remove(self.index)


class KILN_OT_add_character(KilnOperator):
    """Make the active object a capsule that walks toward the other selected one, or a new Empty"""

    bl_idname = "kiln.add_character"
    bl_label = "Make Character"
    needs = (object_mode, editable_scene, _active)

    def run(self, context: Context) -> str:
        rig = context.object.find_armature() or context.object
        family = {*read.tools.lineage(context.object), rig, *rig.children_recursive}
        other = next(
            (ob for ob in context.selected_objects if family.isdisjoint((ob, ob.find_armature()))),
            None,
        )
        target = api.add_character(context.object, other)
        walker = next(ob for ob in read.tools.lineage(context.object) if uses(ob, "character"))
        walker.select_set(True)  # a rig's settings are on its new parent
        context.view_layer.objects.active = walker
        return f'Animate "{target.name}", and bake'


class KILN_OT_add_camera_collision(KilnOperator):
    """Keep the other selected object in sight, or else what the camera tracks, or its parent"""

    bl_idname = "kiln.add_camera_collision"
    bl_label = "Add Camera Collision"
    needs = (object_mode, editable_scene, _active_camera)

    def run(self, context: Context) -> None:
        api.add_camera_collision(context.object, _other(context))


CLASSES = (
    KILN_OT_settle,
    KILN_OT_throw,
    KILN_OT_add_vehicle,
    KILN_OT_remove_wheel,
    KILN_OT_add_character,
    KILN_OT_add_camera_collision,
)
