"""A joint is an object of its own: its origin is the pivot, and one of its axes the joint's."""

import math
from typing import Any

import bpy

from .fields import AXES, choice, flag, number, pointer, vector
from .freedoms import SLIDE, SLIDE_X, SLIDE_Y, STEERING, SUSPENSION, TURN, TURN_X, TURN_Y, WAYS, Way

JOINT_TYPES = [
    ("BALL", "Ball", "Turns every way about a point", 0),
    ("FIXED", "Fixed", "Holds two bodies as one", 1),
    ("HINGE", "Hinge", "Turns about an axis, like a door", 2),
    ("PRISMATIC", "Prismatic", "Slides along an axis, like a drawer", 3),
    ("DISTANCE", "Distance", "A rod, a rope or a spring between two points", 4),
    ("PLANAR", "Planar", "Slides and turns in a plane, like a puck", 5),
    ("WHEEL", "Wheel", "Spins on an axle that has suspension and steering", 6),
    ("PULLEY", "Pulley", "A rope over two wheels: as one body sinks, the other rises", 7),
    ("GEAR", "Gear", "One body turns as the other does, by a ratio", 8),
    ("RACK", "Rack", "Rack and pinion: one body slides as the other turns", 9),
    ("SIX_AXIS", "Six-Axis", "Each slide and turn is locked, limited or free", 10),
]
# The ways in which each type moves, in the order in which they carry one another.
WAYS_OF: dict[str, tuple[Way, ...]] = {
    "BALL": (TURN,),
    "FIXED": (),
    "HINGE": (TURN,),
    "PRISMATIC": (SLIDE,),
    "DISTANCE": (SLIDE,),
    "PLANAR": (SLIDE_X, SLIDE_Y, TURN),
    "WHEEL": (SUSPENSION, STEERING, TURN),
    "PULLEY": (SLIDE,),
    "GEAR": (),
    "RACK": (),
    "SIX_AXIS": (SLIDE_X, SLIDE_Y, SLIDE, TURN_X, TURN_Y, TURN),
}
TIED = ("DISTANCE", "PULLEY")  # these act on a length
TWO_ENDED = (*TIED, "GEAR", "RACK")  # these have a place of their own on each body
ACTS_AS = [
    ("ROD", "Rod", "Keeps its length", 0),
    ("ROPE", "Rope", "Can go slack, but not stretch", 1),
    ("SPRING", "Spring", "Springs back to its length", 2),
    ("CUSTOM", "Custom", "Has limits, friction, a spring and a motor, like a ram or a winch", 3),
]
CHAIN_TYPES = [row for row in JOINT_TYPES if row[0] in ("BALL", "FIXED", "HINGE")]
ORDERS = [
    ("NEAREST", "Nearest", "Each to its neighbor, from the fixed or the higher end", 0),
    ("NAME", "Name", "In the order of their names", 1),
    ("GIVEN", "Given", "In the order of the list", 2),
]
MOST_LINKS = 5000
MARKERS = ("anchor", "pulley_a", "pulley_b")  # the objects that mark a joint's other places


def _is_body(_: Any, ob: bpy.types.Object) -> bool:
    return ob.kiln.role == "BODY"


def _note_world(joint: Any, _: Any) -> None:
    joint.to_world = joint.body_a is None


class _Ways:
    __annotations__ = {name: prop for way in WAYS for name, prop in way.properties().items()}


class KilnJoint(_Ways, bpy.types.PropertyGroup):
    type: choice("Type", "The motion that the joint allows", JOINT_TYPES, "BALL")
    enabled: flag("Enabled", "Use this joint. Key it to pick up and let go", True, keyable=True)
    grab: flag(
        "Grab in Place", "When switched on, hold the body where it is, and do not draw it in", True
    )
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

    use_break_force: flag("Break by Force", "Break for good under too great a force")
    break_force: number(
        "Breaking Force", "In N, as a mean over 1/60 s", 1000.0, min=0.0, keyable=True, soft_max=1e6
    )
    use_break_torque: flag("Break by Torque", "Break for good under too great a torque")
    break_torque: number(
        "Breaking Torque",
        "In N·m, as a mean over 1/60 s",
        1000.0,
        min=0.0,
        keyable=True,
        soft_max=1e6,
    )

    use_swing_limit: flag("Limit Swing", "Keep a ball joint's axis inside a cone")
    swing_limit: number(
        "Swing",
        "From the cone's middle to its side",
        math.pi / 4,
        min=0,
        max=math.pi,
        subtype="ANGLE",
        keyable=True,
    )
    target_rotation: vector(
        "Target",
        "Where a ball's spring and motor turn it; Z is the axis",
        subtype="EULER",
        keyable=True,
    )

    anchor: pointer(bpy.types.Object, "Other End", "Its place on the Body; none for the origin")
    acts_as: choice("Acts As", "What lies between the two ends", ACTS_AS, "ROD")
    use_length: flag("Set Length", "Give the length, in place of the one that it starts with")
    length: number("Length", "From end to end", 1.0, min=0.0, subtype="DISTANCE", keyable=True)
    pulley_a: pointer(bpy.types.Object, "First Wheel", "Where the rope from this end turns")
    pulley_b: pointer(bpy.types.Object, "Second Wheel", "Where the rope to the Body turns")
    pulley_ratio: number(
        "Ratio", "How many times the rope runs to the Body", 1.0, min=0.0, keyable=True, soft_max=10
    )
    ratio: number(
        "Ratio",
        "The Body's turns for each of the other's; meshing gears' is negative",
        -1.0,
        keyable=True,
        soft_min=-100,
        soft_max=100,
    )
    radius: number(
        "Radius",
        "Of the pinion: the rack's slide for each radian. Its sign is the direction",
        0.1,
        subtype="DISTANCE",
        keyable=True,
    )

    start_offset: vector(
        "Start Offset", "How far the body has slid already; Z is the axis", subtype="TRANSLATION"
    )
    start_rotation: vector(
        "Start Rotation", "How far the body has turned already; Z is the axis", subtype="EULER"
    )


def markers_of(joint: Any) -> dict[str, Any]:
    """The marker objects that its type uses, by their settings' names. Any may be None."""
    used = MARKERS if joint.type == "PULLEY" else MARKERS[:1] if joint.type in TWO_ENDED else ()
    return {name: getattr(joint, name) for name in used}
