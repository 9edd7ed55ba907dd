"""`Scene.kiln`."""

import bpy

from ...physics_core.model.limits import MAX_LAYERS
from .clips import KilnClip, KilnVariations
from .fields import choice, collection, flag, integer, number, pointer, text, vector
from .fits import KilnRecipe
from .glue import KilnFracture
from .materials import material_pointer
from .sound import KilnSound
from .takes import KilnTake

QUALITIES = [
    ("DRAFT", "Draft", "Errors within about 2% of a body's size", 0),
    ("NORMAL", "Normal", "Errors within about 0.2% of a body's size", 1),
    ("EXACT", "Exact", "Errors within about 0.04% of a body's size", 2),
    ("CUSTOM", "Custom", "Errors within a tolerance that you type", 3),
]


class KilnLayer(bpy.types.PropertyGroup):
    name: text("Name", "The collision layer's name")
    bit: integer("Bit", "Its place in a body's layers and mask", min=0, max=MAX_LAYERS - 1)


class KilnScene(bpy.types.PropertyGroup):
    # Blender would scale these two by the scene's unit scale, so their labels hold the unit.
    gravity: vector(
        "Gravity (m/s²)",
        "Along the world's axes",
        (0, 0, -9.81),
        subtype="XYZ",
        keyable=True,
        soft_min=-100,
        soft_max=100,
    )
    tolerance: number(
        "Tolerance (m)",
        "The overlap and joint gap allowed",
        0.001,
        min=0.0,
        precision=5,
        step=0.01,
        soft_max=0.1,
    )
    quality: choice("Quality", "How exact a bake is", QUALITIES, "NORMAL")
    sleep: flag("Sleep", "Skip bodies that have come to rest, which bakes faster", True)

    use_ground: flag("Ground", "Add an endless level floor")
    ground_height: number("Height", "Of the ground, along the world's Z", subtype="DISTANCE")
    ground_material: material_pointer("Material", "What the ground is made of")

    recipe: pointer(KilnRecipe)  # for the next fit
    max_hull_vertices: integer(
        "Hull Vertices",
        "The most that your engine takes: 129 always suit Unity, and 256 Godot. Zero is no limit",
        129,
        min=0,
        soft_max=1000,
    )

    fracture: pointer(KilnFracture)  # for the next one
    clip: pointer(KilnClip)
    sound: pointer(KilnSound)
    variations: pointer(KilnVariations)

    layers: collection(KilnLayer, "Collision Layers")
    takes: collection(KilnTake, "Takes")
    shown_take: text("Shown Take", "The uid of the take that plays; empty while editing the set-up")
    last_take: text("Last Take", "The uid of the take that the next bake replaces")
    adopted: flag("Adopted", "Blender's own rigid bodies have been adopted")
