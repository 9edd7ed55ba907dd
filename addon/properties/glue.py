"""How a mesh is fractured, and the glue that holds its pieces."""

import bpy

from ...physics_core.fitting.limits import MAX_SHARDS
from .fields import choice, flag, integer, number, pointer

STRENGTH = 1e6  # Pa, by default
PATTERNS = [
    ("EVEN", "Even", "Cells of about one size, as in stone or concrete", 0),
    ("IMPACT", "Impact", "Cells that get smaller toward the 3D cursor", 1),
    ("SPLINTERS", "Splinters", "Long cells along the mesh's longest axis, as in wood", 2),
    ("RADIAL", "Radial", "Rays and rings round the 3D cursor, as in a pane of glass", 3),
]


class KilnFracture(bpy.types.PropertyGroup):
    pattern: choice("Pattern", "Where the cracks go", PATTERNS, "EVEN")
    pieces: integer("Pieces", "About how many", 50, min=2, max=MAX_SHARDS, soft_max=2000)
    seed: integer("Seed", "Another number gives other cracks", min=0)
    fill_holes: flag("Fill Holes", "Put lids on an open mesh, and break it as a solid")
    inside: pointer(bpy.types.Material, "Inside", "The material of the cut faces")


class KilnGlue(bpy.types.PropertyGroup):
    """The pieces are children of the object whose glue holds them."""

    is_piece: flag("Glued", "Its parent's glue holds it to the other pieces")
    generated: flag("Generated")  # by Fracture, which may therefore replace it
    strength: number(
        "Strength (Pa)",
        "The tension that breaks a bond. Mortar takes about 500,000, concrete 3 million and "
        "glass 40 million",
        STRENGTH,
        min=1.0,
        precision=0,
        step=100,
        soft_max=1e8,
    )
    anchored: flag("Anchored", "Glue it to the ground and the fixed bodies that it touches too")
