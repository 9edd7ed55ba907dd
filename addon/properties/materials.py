"""Physics materials. They live on Blender's materials, so they rename, append and link alike."""

import bpy

from .fields import choice, flag, number, pointer, text

_COMBINE_RULES = [
    ("AVERAGE", "Average", "The mean of the two materials' values", 0),
    ("MINIMUM", "Minimum", "The smaller of the two values", 1),
    ("MULTIPLY", "Multiply", "The product of the two values", 2),
    ("MAXIMUM", "Maximum", "The larger of the two values", 3),
]
_WHICH_WINS = "Where two materials disagree, the rule further down the list wins"


def material_pointer(name: str, description: str) -> object:
    return pointer(bpy.types.Material, name, description, poll=lambda _, m: m.kiln.enabled)


class KilnMaterial(bpy.types.PropertyGroup):
    enabled: flag("Physics Material", "Bodies, and faces of triangle meshes, can be made of this")
    made_of: material_pointer(
        "Made Of", "The physics material of a triangle mesh's faces that show this material"
    )
    density: number("Density (kg/m³)", "Water is 1000", 1000.0, min=0.0, soft_max=20000, step=1000)
    friction: number("Friction", "Friction while sliding", 0.5, min=0.0, soft_max=2.0)
    use_static_friction: flag("Set Static Friction", "Grip harder at rest than while sliding")
    static_friction: number("Static Friction", "Friction at rest", 0.5, min=0.0, soft_max=2.0)
    rolling_friction: number(
        "Rolling Friction", "Slows round bodies", min=0.0, soft_max=0.2, precision=3, step=0.1
    )
    restitution: number(
        "Bounciness", "The share of speed kept in a bounce", min=0.0, max=1.0, subtype="FACTOR"
    )
    friction_combine: choice("Combine Friction", _WHICH_WINS, _COMBINE_RULES, "AVERAGE")
    restitution_combine: choice("Combine Bounciness", _WHICH_WINS, _COMBINE_RULES, "AVERAGE")
    use_stiffness: flag("Soft", "Let bodies sink in, and push them back like a spring")
    stiffness: number(
        "Stiffness (N/m)",
        "The force for each meter of sinking",
        10000.0,
        min=0.0,
        keyable=True,
        soft_max=1e7,
    )
    damping: number(
        "Damping (N·s/m)",
        "Takes the place of Bounciness",
        100.0,
        min=0.0,
        keyable=True,
        soft_max=1e5,
    )
    surface: text("Surface", "An id by which a game picks sounds and effects")
