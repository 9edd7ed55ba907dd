"""Water. Its mesh says where it is, and its directions are the world's."""

import bpy

from ...physics_core.model.water import FEWEST_CELLS, MOST_CELLS
from .fields import flag, integer, number, vector
from .triggers import mask_field

_SHARE = {"min": 0.0, "max": 1.0, "subtype": "FACTOR"}
_LENGTH = {"min": 0.0, "subtype": "DISTANCE"}

# Each is the Model's field of that name.
WATER_SETTINGS = (
    *("density", "drag", "wave_height", "wave_length", "irregularity", "seed"),
    *("ripples", "calming", "reflects", "resolution", "enabled"),
)


class KilnWater(bpy.types.PropertyGroup):
    enabled: flag("Enabled", "Whether it acts on bodies", True, keyable=True)
    mask: mask_field("Acts On", "The layers of the bodies that it acts on")
    density: number(
        "Density (kg/m³)",
        "Fresh water is 1,000, and the sea 1,025",
        1000.0,
        min=0.0,
        keyable=True,
        soft_max=2e4,
    )
    drag: number(
        "Drag",
        "Slows what moves through it, and settles what bobs",
        1.0,
        min=0.0,
        keyable=True,
        soft_max=10,
    )
    current: vector("Current", "Along the world's axes", subtype="VELOCITY", keyable=True)

    wave_height: number("Height", "From trough to crest", keyable=True, **_LENGTH)
    wave_length: number("Length", "From crest to crest; long waves are faster", 3.0, **_LENGTH)
    wave_heading: number("Heading", "Where they go, from the world's X toward Y", subtype="ANGLE")
    irregularity: number("Irregularity", "From even swell to a choppy sea", 0.6, **_SHARE)
    seed: integer("Seed", "Gives other waves of the same kind", min=0)

    ripples: number("Strength", "The share of what bodies displace that spreads", 0.5, **_SHARE)
    calming: number("Calming", "How soon ripples die down", 0.015, soft_max=0.2, **_SHARE)
    reflects: flag("Reflect at Shore", "As in a pool. With a current, they never do")
    resolution: integer(
        "Resolution",
        "The surface's vertices along its longer side",
        128,
        min=FEWEST_CELLS,
        max=MOST_CELLS,
        soft_max=256,
    )
