"""Physics materials."""

import bpy

from ...physics_core.errors import KilnError
from ...physics_core.model import PRESETS, Material
from ..write.materials import new_material, store_material
from .arguments import Objects, editable


def add_material(name: str = "Physics", preset: str | None = None) -> bpy.types.Material:
    return new_material(name, _preset(preset) if preset else Material())


def preset_material(preset: str) -> bpy.types.Material:
    """The file's physics material of that preset's name, made if there is none."""
    name = _preset(preset).name
    for material in bpy.data.materials:
        # "Wood.001", if the file had a "Wood" to render with.
        if material.name.partition(".")[0] == name and material.kiln.enabled:
            return material
    return add_material(name, preset)


def apply_preset(material: bpy.types.Material, preset: str) -> None:
    store_material(material, _preset(preset))


def set_material(objects: Objects, material: bpy.types.Material | str | None) -> None:
    """`material` may be a preset's name. None is the default material."""
    objects = editable(objects)
    block = preset_material(material) if isinstance(material, str) else material
    if block:
        block.kiln.enabled = True
    for ob in objects:
        ob.kiln.collider.material = block


def _preset(name: str) -> Material:
    if name.lower() not in PRESETS:
        raise KilnError(f'There is no preset "{name}"; choose from {", ".join(PRESETS)}')
    return PRESETS[name.lower()]
