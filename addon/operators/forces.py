"""Adds forces and triggers, and steps through a take's events."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty
from bpy.types import Context

from ...physics_core.model.forces import BodyForce
from .. import api
from ..properties.forces import FORCE_KINDS, FORCE_TYPES
from ..properties.objects import role_of
from .base import KilnOperator, described, editable_scene, make_active, object_mode, targets


class KILN_OT_add_force(KilnOperator):
    """Add a force on the selected body, or at the 3D cursor"""

    bl_idname = "kiln.add_force"
    bl_label = "Add Force"
    needs = (object_mode, editable_scene)

    type: EnumProperty(
        name="Type", description="What it does", items=FORCE_TYPES, default="EXPLOSION"
    )
    ride: BoolProperty(
        name="Ride on Body",
        description="Put an explosion, a wind or an attractor on the selected body",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def description(cls, _: Context, properties: Any) -> str:
        return described(FORCE_TYPES, properties.type)

    def run(self, context: Context) -> None:
        bodies = [ob for ob in targets(context) if role_of(ob) == "BODY"]
        if bodies and (self.ride or issubclass(FORCE_KINDS[self.type].record, BodyForce)):
            force = api.add_force(self.type, bodies[-1])
        else:
            force = api.add_force(self.type, location=context.scene.cursor.location)
        make_active(context, force)


class KILN_OT_add_trigger(KilnOperator):
    """Make triggers of the selected meshes and Empties that have no physics, or add one"""

    bl_idname = "kiln.add_trigger"
    bl_label = "Add Trigger"
    needs = (object_mode, editable_scene)

    def run(self, context: Context) -> None:
        kinds = ("MESH", "EMPTY")
        plain = [ob for ob in targets(context) if role_of(ob) == "NONE" and ob.type in kinds]
        triggers = api.add_trigger(plain, location=context.scene.cursor.location)
        if not plain:
            make_active(context, triggers[0])


def _active_field(context: Context) -> str | None:
    found = context.object and api.field_adoption.is_adoptable(context.object)
    return None if found else "The active object must be a Force or Wind field"


class KILN_OT_adopt_field(KilnOperator):
    """Make this field of Blender's act on Kiln's bodies, as it would on Blender's own"""

    bl_idname = "kiln.adopt_field"
    bl_label = "Adopt Field"
    needs = (object_mode, editable_scene, _active_field)

    def run(self, context: Context) -> None:
        for note in api.adopt_field(context.object):
            self.report({"WARNING"}, note)


def _shown_events(context: Context) -> str | None:
    take = api.shown_take(scene=context.scene)
    return None if take and take.event_count else "Show a take that has events"


class KILN_OT_jump_to_event(KilnOperator):
    """Go to the next or the last frame with an event"""

    bl_idname = "kiln.jump_to_event"
    bl_label = "Jump to Event"
    needs = (_shown_events,)

    forward: BoolProperty(
        name="Forward", description="To the next event, and not the last", default=True
    )
    impacts: BoolProperty(name="Impacts", description="Stop at impacts too", default=True)

    def run(self, context: Context) -> str | None:
        scene, take = context.scene, api.shown_take()
        events = api.events(take)
        frames = api.takes.event_frames(take, events)
        frames = frames if self.impacts else frames[events.texts("kind") != "impact"]
        now = scene.frame_current
        ahead = frames[frames > now] if self.forward else frames[frames < now][::-1]
        if not len(ahead):
            return "There are no more events that way"
        scene.frame_set(int(ahead[0]))
        return None


CLASSES = (KILN_OT_add_force, KILN_OT_add_trigger, KILN_OT_adopt_field, KILN_OT_jump_to_event)
