"""The objects that stand for forces and triggers, and a Model's records as their settings."""

from typing import Any

import bpy
import numpy as np

from ...physics_core.model import Falloff, Force
from ..properties.forces import FIELDS, FORCE_KINDS
from ..read.forces import falloff_unit, scale_of
from .joint_settings import Setter

_LOOKS = {"EXPLOSION": "SPHERE", "ATTRACTOR": "PLAIN_AXES", "FIELD": "PLAIN_AXES"}


def new_force_object(name: str, type: str, collection: bpy.types.Collection) -> bpy.types.Object:
    ob = bpy.data.objects.new(name, None)
    ob.empty_display_type, ob.show_in_front = _LOOKS.get(type, "SINGLE_ARROW"), True
    ob.kiln.role, ob.kiln.force.type = "FORCE", type
    collection.objects.link(ob)
    return ob


def type_of(force: Force) -> str | None:
    return next((name for name, kind in FORCE_KINDS.items() if kind.record is type(force)), None)


def write_force(settings: Any, force: Force, unit: float, set_value: Setter) -> None:
    """The settings of its own kind."""
    for name in FORCE_KINDS[settings.type].settings:
        value = getattr(force, FIELDS.get(name, name))
        if isinstance(value, Falloff):
            group, scale = getattr(settings, name), falloff_unit(settings, name, unit)
            write_value(group, "power", value.power, 1.0, set_value)
            for part in "start", "end", "scale":
                write_value(group, part, getattr(value, part), scale, set_value)
        elif isinstance(value, bool | str):
            setattr(settings, name, value.upper() if isinstance(value, str) else value)
        else:
            write_value(settings, name, value, scale_of(settings, name, unit), set_value)


def write_value(settings: Any, name: str, value: Any, scale: float, set_value: Setter) -> None:
    if hasattr(settings, f"use_{name}"):
        setattr(settings, f"use_{name}", value is not None)
    if value is not None:
        set_value(settings, name, value, lambda each: np.divide(each, scale).tolist())
