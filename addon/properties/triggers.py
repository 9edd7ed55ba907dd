"""Triggers, and what a body waits for."""

from typing import Any

import bpy

from ...physics_core.model.limits import MAX_LAYERS
from .bodies import SHAPES
from .fields import AXES, choice, flag, flags, number, pointer, text

TRIGGER_SHAPES = [row for row in SHAPES if row[0] not in ("AUTO", "MESH", "COMPOUND")]


def _is_trigger(_: Any, ob: bpy.types.Object) -> bool:
    return ob.is_property_set("kiln") and ob.kiln.role == "TRIGGER"


def trigger_pointer(description: str) -> Any:
    return pointer(bpy.types.Object, "Trigger", description, poll=_is_trigger)


def delay_field() -> Any:
    return number("Delay", "After the trigger fires", min=0.0, subtype="TIME_ABSOLUTE")


def mask_field(name: str, description: str) -> Any:
    return flags(name, description, (True,) * MAX_LAYERS)


class KilnTrigger(bpy.types.PropertyGroup):
    enabled: flag("Enabled", "Whether it notices bodies", True, keyable=True)
    shape: choice("Shape", "The volume that it watches", TRIGGER_SHAPES, "BOX")
    axis: choice("Axis", "The axis along which a capsule or cylinder lies", AXES, "Z")
    mask: mask_field("Notices", "The layers of the bodies that it notices")


class KilnRelease(bpy.types.PropertyGroup):
    on_hit: flag("Until Hit", "Keep still, or follow its animation, until something hits it")
    min_speed: number(
        "Min Speed", "A slower hit does not count", min=0.0, unit="VELOCITY", keyable=True
    )
    min_impulse: number(
        "Min Impulse (N·s)", "A weaker hit does not count", min=0.0, keyable=True, soft_max=1000
    )
    trigger: trigger_pointer("Keep still, or follow its animation, until a body enters this")
    delay: delay_field()
    group: text("Group", "Waiting bodies with the same group are all freed with the first")


def waits(ob: bpy.types.Object) -> bool:
    settings = ob.kiln
    return settings.is_property_set("release") and bool(
        settings.release.on_hit or settings.release.trigger
    )
