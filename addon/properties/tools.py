"""The settings of throws, vehicles, characters and colliding cameras."""

import math
from typing import Any

import bpy

from ...physics_core.model.limits import MAX_LAYERS
from .fields import choice, collection, flag, flags, integer, number, pointer, vector

TOOLS = {"vehicle": "curve", "character": "target", "camera": "target"}  # and what each follows
DIRECTIONS = {
    "X": (1, 0, 0),
    "NEGATIVE_X": (-1, 0, 0),
    "Y": (0, 1, 0),
    "NEGATIVE_Y": (0, -1, 0),
    "Z": (0, 0, 1),
    "NEGATIVE_Z": (0, 0, -1),
}


def axes(description: str) -> list[tuple[str, str, str, int]]:
    """The DIRECTIONS as an enum's items."""
    return [(n, n.replace("NEGATIVE_", "-"), description, i) for i, n in enumerate(DIRECTIONS)]


FORWARDS = axes("The object's own axis that points ahead")
_SHARE: dict = {"max": 1.0, "subtype": "FACTOR", "keyable": True}
_SPEED: dict = {"min": 0.0, "keyable": True}


def uses(ob: bpy.types.Object, tool: str) -> bool:
    """Whether one of TOOLS is switched on, and on an object that can have it."""
    if not (ob.is_property_set("kiln") and ob.kiln.is_property_set(tool)):
        return False
    suits = ob.type == "CAMERA" if tool == "camera" else ob.kiln.role == "BODY"
    return suits and getattr(ob.kiln, tool).enabled


def tools_of(ob: bpy.types.Object) -> list[str]:
    return [tool for tool in TOOLS if uses(ob, tool)]


def markers_of_tools(ob: bpy.types.Object) -> list[bpy.types.Object | None]:
    """The objects whose places its tools read, itself among them."""
    return [ob, *(getattr(getattr(ob.kiln, tool), TOOLS[tool]) for tool in tools_of(ob))]


def _is_another(settings: Any, ob: bpy.types.Object) -> bool:
    return ob != settings.id_data


def _target(description: str) -> Any:
    return pointer(bpy.types.Object, "Target", description, poll=_is_another)


class KilnPlace(bpy.types.PropertyGroup):
    location: vector("Location")


class KilnThrow(bpy.types.PropertyGroup):
    target: _target("It lands where this object is, or hits it if it is a body")
    frame: integer("Frame", "The frame on which it gets there", 30)
    arc: collection(KilnPlace)  # as last solved, with this velocity
    velocity: vector("Velocity")


class KilnWheel(bpy.types.PropertyGroup):
    object: pointer(bpy.types.Object, "Wheel", "A dynamic body", poll=_is_another)
    steers: flag("Steers", "The steering turns this wheel")
    drives: flag("Drives", "The engine turns this wheel", True)


# Speeds and accelerations are in meters whatever the scene's unit, as their labels say, so that
# their defaults suit a real car or person.


class KilnVehicle(bpy.types.PropertyGroup):
    enabled: flag("Vehicle", "Carry this body on its wheels")
    wheels: collection(KilnWheel, "Wheels")
    forward: choice("Forward", "Where the chassis's nose points", FORWARDS, "NEGATIVE_Y")

    frequency: number(
        "Frequency (Hz)", "Of its bounce: 1 is a limousine, 3 a racer", 1.5, min=0.01, soft_max=5
    )
    damping_ratio: number(
        "Damping Ratio", "At 1, it settles without a bounce", 0.5, min=0.0, soft_max=1
    )
    travel: number(
        "Travel", "Up and down, as a share of a wheel's radius", 0.5, min=0.0, soft_max=2
    )
    ride_height: number("Ride Height", "How far above its start it rests", subtype="DISTANCE")

    max_steering: number(
        "Max Steering",
        "The tightest lock",
        math.radians(35),
        min=math.radians(1),
        max=math.radians(80),
        subtype="ANGLE",
    )
    acceleration: number(
        "Engine (m/s²)", "At full throttle, if the tires grip", 7.0, min=0.0, soft_max=20
    )
    braking: number("Brakes (m/s²)", "At full brake, if the tires grip", 6.0, min=0.01, soft_max=20)
    max_speed: number(
        "Max Speed (m/s)", "The engine holds it to this", 30.0, min=0.01, soft_max=100
    )

    steering: number("Steering", "To the left; negative is right", subtype="ANGLE", keyable=True)
    throttle: number("Throttle", "Negative is reverse, and zero coasts", min=-1.0, **_SHARE)
    brake: number("Brake", "On all wheels", min=0.0, **_SHARE)

    curve: pointer(
        bpy.types.Object,
        "Follow Curve",
        "Drive along this curve, as seen from above, in place of steering by keys",
        poll=lambda _, ob: ob.type == "CURVE",
    )
    speed: number("Speed (m/s)", "Along the curve, where bends allow", 8.0, soft_max=100, **_SPEED)
    cornering: number(
        "Bends (m/s²)", "It slows for bends and crests to keep to this", 4.0, min=0.01, soft_max=20
    )


class KilnCharacter(bpy.types.PropertyGroup):
    enabled: flag("Character", "Walk this body toward its target, as a game moves a player")
    target: _target("It walks toward this object, whose height does not matter")
    max_speed: number("Max Speed (m/s)", "The fastest that it walks", 5.0, soft_max=100, **_SPEED)
    step_height: number("Step (m)", "The highest step that it climbs", 0.35, min=0.0, soft_max=2)
    slope_limit: number(
        "Slope Limit",
        "The steepest slope that it climbs",
        math.radians(45),
        min=0.0,
        max=math.radians(89),
        subtype="ANGLE",
    )
    push_force: number(
        "Push (N)", "The hardest that it pushes a prop", 500.0, soft_max=1e4, **_SPEED
    )
    turns: flag("Turn", "Face the way that it walks", True)
    forward: choice("Forward", "Where the character looks", FORWARDS, "NEGATIVE_Y")


class KilnCamera(bpy.types.PropertyGroup):
    enabled: flag("Camera Collision", "Draw the camera in wherever the level would hide its target")
    target: _target("What must stay in sight")
    height: number("Height", "Of the point to see, above the target's origin", subtype="DISTANCE")
    aim: flag("Aim", "Look at that point, upright, in place of the camera's own rotation")
    radius: number("Clearance (m)", "The room kept round the camera", 0.2, min=0.001, soft_max=2)
    ease: number("Ease (s)", "How long it takes to go in or out", 0.5, min=0.0, max=60.0)
    mask: flags("Hidden By", "The layers that it keeps out of its view", (True,) * MAX_LAYERS)


CLASSES = (KilnPlace, KilnThrow, KilnWheel, KilnVehicle, KilnCharacter, KilnCamera)
