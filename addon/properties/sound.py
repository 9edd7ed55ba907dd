"""`Scene.kiln.sound`. None of it makes a take stale."""

import bpy

from .fields import choice, collection, flag, integer, number, pointer, text

KINDS = [
    ("IMPACT", "Impact", "Played when the surface hits, or is hit", 0),
    ("SLIDE", "Slide", "Looped while it slides, or is slid on", 1),
    ("ROLL", "Roll", "Looped while it rolls, or is rolled on", 2),
    ("BREAK", "Break", "Played when a piece of it comes off, or its joint breaks", 3),
    ("SPLASH", "Splash", "Played when it falls into water", 4),
    ("EXPLOSION", "Explosion", "Played for an explosion, which has no surface", 5),
]


def _volume(description: str) -> object:
    return number(
        "Volume (dB)",
        description,
        min=-120,
        max=120,
        soft_min=-40,
        soft_max=40,
        step=100,
        precision=1,
    )


def _surfaces(_sample: object, _context: object, _typed: str) -> list[str]:
    materials = (m for m in bpy.data.materials if m.is_property_set("kiln") and m.kiln.enabled)
    return sorted({material.kiln.surface for material in materials} - {""})


class KilnSample(bpy.types.PropertyGroup):
    surface: text("Surface", "A physics material's surface id. If empty, any", search=_surfaces)
    kind: choice("Kind", "When it plays", KINDS, "IMPACT")
    filepath: text(
        "File",
        "A sound file that Blender can play",
        subtype="FILE_PATH",
        options={"PATH_SUPPORTS_BLEND_RELATIVE"},
    )
    volume: _volume("Of this sample")


class KilnSound(bpy.types.PropertyGroup):
    with_bake: flag("With Each Bake", "Make the take's sound whenever it is baked")
    listener: pointer(
        bpy.types.Object, "Listener", "Its right ear is along its X axis. If empty, the camera"
    )
    volume: _volume("Of everything. Six more is twice the amplitude")
    use_delay: flag("Delay", "Sound takes time to arrive, at 343 m/s", True)
    use_muffling: flag("Muffling", "Sound is quieter and duller behind colliders", True)
    samples: collection(KilnSample, "Samples")
    active_sample: integer("Sample", min=0)


CLASSES = (KilnSample, KilnSound)
