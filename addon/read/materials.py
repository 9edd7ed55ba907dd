"""Physics materials."""

from functools import cache
from typing import Any

import bpy

from ...physics_core.model import Material
from .transforms import typed

DEFAULT_MATERIAL = Material()
SOFTNESS = ("stiffness", "damping")  # these can be keyed


def made_of(material: bpy.types.Material | None) -> bpy.types.Material | None:
    """The physics material of the faces that show `material`."""
    if not material or not material.is_property_set("kiln"):
        return None
    return material.kiln.made_of or (material if material.kiln.enabled else None)


def shown_by(evaluated: bpy.types.Object) -> list[bpy.types.Material | None]:
    """By slot."""
    return [slot.material and slot.material.original for slot in evaluated.material_slots]


class MaterialReader:
    """Reads each material once."""

    def __init__(self) -> None:
        self.keyed: dict[bpy.types.Material, dict[str, Any]] = {}  # fields that are Tracks
        self.read = cache(lambda material: _read(material, self.keyed.get(material)))

    def of_slots(self, evaluated: bpy.types.Object) -> tuple[Material | None, ...]:
        return tuple(self.read(made_of(material)) for material in shown_by(evaluated))


def _read(material: bpy.types.Material | None, keyed: dict[str, Any] | None) -> Material | None:
    if material is None:
        return None
    settings = material.kiln
    soft = keyed or {name: typed(getattr(settings, name)) for name in SOFTNESS}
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
        **(soft if settings.use_stiffness else {}),
    )
