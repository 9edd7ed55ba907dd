"""Gives bodies physics materials."""

from typing import Any

from bpy.props import EnumProperty
from bpy.types import Context

from ...physics_core.model import PRESETS
from .. import api
from ..properties.objects import role_of
from .base import KilnOperator, selection, targets

_PRESETS = [
    (key.upper(), preset.name, f"{preset.density:g} kg/m³, with a friction of {preset.friction:g}")
    for key, preset in PRESETS.items()
]


def _colliders(context: Context) -> list[Any]:
    return [ob for ob in targets(context) if role_of(ob) in ("BODY", "PART", "SOFT")]


def _selected_collider(context: Context) -> str | None:
    found = (
        context.object
        and role_of(context.object) in ("BODY", "PART", "SOFT")
        or _colliders(context)
    )
    return None if found else "Select a body or a part"


class KILN_OT_use_preset(KilnOperator):
    """Make the selected bodies of a common material"""

    bl_idname = "kiln.use_preset"
    bl_label = "Use Preset"
    needs = (selection, _selected_collider)

    preset: EnumProperty(name="Preset", description="A common material", items=_PRESETS)

    def run(self, context: Context) -> None:
        api.set_material(_colliders(context), api.preset_material(self.preset.lower()))


class KILN_OT_add_material(KilnOperator):
    """Make the selected bodies of a new physics material"""

    bl_idname = "kiln.add_material"
    bl_label = "New Material"
    needs = (selection, _selected_collider)

    def run(self, context: Context) -> None:
        api.set_material(_colliders(context), api.add_material())


CLASSES = (KILN_OT_use_preset, KILN_OT_add_material)
