"""Physics materials."""

from functools import cache

import bpy

from ...physics_core.model import Material
from .transforms import typed

DEFAULT_MATERIAL = Material()


def made_of(material: bpy.types.Material | None) -> bpy.types.Material | None:
    """The physics material of the faces that show `material`."""
    if not material or not material.is_property_set("kiln"):
        return None
    return material.kiln.made_of or (material if material.kiln.enabled else None)


class MaterialReader:
    """Reads each material once."""

    def __init__(self) -> None:
        self.read = cache(_read)

    def of_slots(self, evaluated: bpy.types.Object) -> tuple[Material | None, ...]:
        shown = (slot.material and slot.material.original for slot in evaluated.material_slots)
        return tuple(self.read(made_of(material)) for material in shown)


def _read(material: bpy.types.Material | None) -> Material | None:
    if material is None:
        return None
    settings = material.kiln
    return Material(
        material.name_full,
        density=typed(settings.density),
        friction=typed(settings.friction),
        static_friction=typed(settings.static_friction) if settings.use_static_friction else None,
        rolling_friction=typed(settings.rolling_friction),
        restitution=typed(settings.restitution),
        friction_combine=settings.friction_combine.lower(),
        restitution_combine=settings.restitution_combine.lower(),
        surface=settings.surface,
    )
