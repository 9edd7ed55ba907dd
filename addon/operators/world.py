"""What concerns the whole scene: the ground, collision layers, and Blender's own rigid bodies."""

from typing import ClassVar

from bpy.props import FloatProperty, StringProperty
from bpy.types import Context

from .. import api
from .base import KilnOperator, counted, editable_scene, object_mode

# What the last Adopt could not take, which the panel lists until it is dismissed.
adoption_notes: list[str] = []


class KILN_OT_add_ground(KilnOperator):
    """Add an endless level floor for bodies to land on"""

    bl_idname = "kiln.add_ground"
    bl_label = "Add Ground"
    needs = (editable_scene,)

    height: FloatProperty(name="Height", description="Along the world's Z", unit="LENGTH")

    def run(self, _: Context) -> None:
        api.add_ground(self.height)


class KILN_OT_add_layer(KilnOperator):
    """Add a collision layer"""

    bl_idname = "kiln.add_layer"
    bl_label = "Add Layer"
    needs = (editable_scene,)

    name: StringProperty(name="Name", default="Layer", options={"SKIP_SAVE"})

    def run(self, _: Context) -> None:
        api.add_layer(self.name)


class KILN_OT_remove_layer(KilnOperator):
    """Remove this collision layer, and take every body off it"""

    bl_idname = "kiln.remove_layer"
    bl_label = "Remove Layer"
    bl_options: ClassVar = {"UNDO", "INTERNAL"}
    needs = (editable_scene,)

    name: StringProperty(name="Name")

    def run(self, _: Context) -> None:
        api.remove_layer(self.name)


class KILN_OT_adopt(KilnOperator):
    """Turn Blender's rigid bodies and constraints into Kiln's. Blender's are kept, switched off"""

    bl_idname = "kiln.adopt"
    bl_label = "Adopt Rigid Bodies"
    needs = (object_mode, editable_scene)

    def run(self, _: Context) -> str:
        adoption = api.adopt()
        adoption_notes[:] = adoption.warnings
        for note in adoption.warnings:
            self.report({"WARNING"}, note)
        bodies = counted(adoption.bodies, "body", "bodies")
        if adoption.forces:
            bodies += f", {counted(adoption.forces, 'field')}"
        return f"Adopted {bodies} and {counted(adoption.joints, 'joint')}"


class KILN_OT_dismiss_notes(KilnOperator):
    """Hide this list. It stays in the Info editor"""

    bl_idname = "kiln.dismiss_notes"
    bl_label = "Dismiss"
    bl_options: ClassVar = {"INTERNAL"}

    def run(self, _: Context) -> None:
        adoption_notes.clear()


CLASSES = (
    KILN_OT_add_ground,
    KILN_OT_add_layer,
    KILN_OT_remove_layer,
    KILN_OT_adopt,
    KILN_OT_dismiss_notes,
)
