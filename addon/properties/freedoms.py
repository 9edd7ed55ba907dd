"""The ways in which a joint can move, and the friction, spring and motor that each one has."""

import math
from typing import Any, NamedTuple

import bpy

from .fields import choice, flag, number, pointer

SPRING_MODES = [
    ("FREQUENCY", "Frequency", "Bounces at the same rate whatever mass it moves", 0),
    ("STIFFNESS", "Stiffness", "A real spring, under which a heavier body bounces more slowly", 1),
    ("PER_MASS", "Stiffness per Mass", "Both constants are multiplied by the mass it moves", 2),
]
MOTOR_MODES = [
    ("SPEED", "Speed", "Keeps up a speed", 0),
    ("TARGET", "Target", "Goes to a place, and stays there", 1),
]


def _settings(turns: bool) -> dict[str, Any]:
    """Blender would scale forces by the scene's unit scale, so labels hold their units."""
    force, unit, step = ("Torque", "N·m", "rad") if turns else ("Force", "N", "m")
    place: dict = {"subtype": "ANGLE" if turns else "DISTANCE", "keyable": True}
    rate: dict = {"subtype": "ANGLE" if turns else "NONE", "keyable": True}
    rate["unit"] = "ROTATION" if turns else "VELOCITY"
    amount: dict = {"min": 0.0, "soft_max": 1e6, "keyable": True}
    few = amount | {"soft_max": 30.0}
    return {
        "friction": number(f"Friction ({unit})", "What it takes to move the joint", **amount),
        "use_spring": flag("Spring", "Pull the joint back to its rest"),
        "spring_mode": choice("Set By", "How the spring is given", SPRING_MODES, "FREQUENCY"),
        "frequency": number("Frequency (Hz)", "Bounces in a second, undamped", 2.0, **few),
        "damping_ratio": number(
            "Damping Ratio", "At 0 it bounces for ever, and at 1 not at all", 0.3, **few
        ),
        "stiffness": number("Stiffness", f"In {unit} for each {step} from rest", 1000.0, **amount),
        "damping": number("Damping", f"In {unit} for each {step}/s", 10.0, **amount),
        "rest": number("Rest", "Where the spring does not push", **place),
        "spring_speed": number("Rest Speed", "Per second; damping pulls toward it", **rate),
        "use_spring_max_force": flag(f"Limit Spring {force}", "Let a greater load win"),
        "spring_max_force": number(f"Max {force}", f"Of the spring, in {unit}", 1000.0, **amount),
        "use_motor": flag("Motor", "Drive the joint"),
        "motor_mode": choice("Drive To", "What the motor aims at", MOTOR_MODES, "SPEED"),
        "speed": number(
            "Speed",
            "Per second. Toward a target, it is the top speed",
            math.pi / 2 if turns else 1.0,
            **rate,
        ),
        "target": number("Target", "Where the motor takes the joint", **place),
        "use_max_force": flag(f"Limit Motor {force}", "Let a greater load stall the motor"),
        "max_force": number(f"Max {force}", f"Of the motor, in {unit}", 1000.0, **amount),
    }


class KilnSlide(bpy.types.PropertyGroup):
    __annotations__ = _settings(turns=False)


class KilnTurn(bpy.types.PropertyGroup):
    __annotations__ = _settings(turns=True)


class Way(NamedTuple):
    """One slide or turn. The joint holds its limits, and a group called `name` the rest."""

    name: str
    label: str
    turns: bool
    axis: int  # of the joint's frame, whose Z is the joint's axis
    reach: float  # its limits start at plus and minus this
    limited: bool = False  # at first

    @property
    def limits(self) -> tuple[str, str, str]:
        """The names of the switch, the least value and the greatest."""
        stem = self.name.replace("turn", "angle")
        return f"use_{stem}_limits", f"{stem}_min", f"{stem}_max"

    def range_in(self, joint: Any) -> tuple[float, float] | None:
        on, low, high = (getattr(joint, name) for name in self.limits)
        return (low, high) if on else None

    def properties(self) -> dict[str, Any]:
        switch, low, high = self.limits
        along = "Counter-clockwise about its axis" if self.turns else "Along its axis"
        place: dict = {"subtype": "ANGLE" if self.turns else "DISTANCE", "keyable": True}
        return {
            self.name: pointer(KilnTurn if self.turns else KilnSlide),
            switch: flag(f"Limit {self.label}", "Equal limits lock it", self.limited),
            low: number(f"Min {self.label}", along, -self.reach, **place),
            high: number(f"Max {self.label}", along, self.reach, **place),
        }


TURN = Way("turn", "Angle", True, 2, math.pi / 4)
TURN_X = Way("turn_x", "Angle X", True, 0, math.pi / 4)
TURN_Y = Way("turn_y", "Angle Y", True, 1, math.pi / 4)
SLIDE = Way("slide", "Slide", False, 2, 1.0)
SLIDE_X = Way("slide_x", "Slide X", False, 0, 1.0)
SLIDE_Y = Way("slide_y", "Slide Y", False, 1, 1.0)
SUSPENSION = Way("suspension", "Suspension", False, 1, 0.0, limited=True)
STEERING = Way("steering", "Steering", True, 1, 0.0, limited=True)
WAYS = (TURN, TURN_X, TURN_Y, SLIDE, SLIDE_X, SLIDE_Y, SUSPENSION, STEERING)
