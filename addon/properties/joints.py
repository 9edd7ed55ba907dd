"""A joint is an object of its own: its origin is the pivot, and one of its axes the joint's."""

import math
from typing import Any

import bpy

from .fields import AXES, choice, flag, number, pointer, vector

JOINT_TYPES = [
    ("BALL", "Ball", "Turns every way about a point", 0),
    ("FIXED", "Fixed", "Holds two bodies as one", 1),
    ("HINGE", "Hinge", "Turns about an axis, like a door", 2),
    ("PRISMATIC", "Prismatic", "Slides along an axis, like a drawer", 3),
]
_EIGHTH = math.pi / 4


def _is_body(_: Any, ob: bpy.types.Object) -> bool:
    return ob.kiln.role == "BODY"


def _note_world(joint: Any, _: Any) -> None:
    joint.to_world = joint.body_a is None


class KilnJoint(bpy.types.PropertyGroup):
    type: choice("Type", "The motion that the joint allows", JOINT_TYPES, "BALL")
    enabled: flag("Enabled", "Use this joint", True)
    body_a: pointer(
        bpy.types.Object,
        "Held By",
        "The body that holds the other; none for the world",
        poll=_is_body,
        update=_note_world,
    )
    body_b: pointer(bpy.types.Object, "Body", "The body whose motion is limited", poll=_is_body)
    # Deleting an object empties `body_a` without an update, so this tells the two cases apart.
    to_world: flag("To World", "With no other body, the world holds the joint", True)
    axis: choice("Axis", "The axis to turn about or slide along", AXES, "Z")
    collide: flag("Collide", "Let the two bodies collide with each other")

    use_angle_limits: flag("Limit Angle", "Limit turning about the axis")
    angle_min: number("Min Angle", "Counter-clockwise about the axis", -_EIGHTH, subtype="ANGLE")
    angle_max: number("Max Angle", "Counter-clockwise about the axis", _EIGHTH, subtype="ANGLE")
    use_swing_limit: flag("Limit Swing", "Keep a ball joint's axis inside a cone")
    swing_limit: number(
        "Swing", "From the cone's middle to its side", _EIGHTH, min=0, max=math.pi, subtype="ANGLE"
    )
    use_slide_limits: flag("Limit Slide", "Limit sliding along the axis")
    slide_min: number("Min Slide", "Along the axis", -1.0, subtype="DISTANCE")
    slide_max: number("Max Slide", "Along the axis", 1.0, subtype="DISTANCE")

    start_offset: vector(
        "Start Offset", "How far the body has slid already; Z is the axis", subtype="TRANSLATION"
    )
    start_rotation: vector(
        "Start Rotation", "How far the body has turned already; Z is the axis", subtype="EULER"
    )
