"""Blender's property types, editable on library overrides and keyable only where stated."""

import math
from typing import Any

from bpy import props

_OVERRIDABLE = {"LIBRARY_OVERRIDABLE"}
_LARGEST_STEP = 1000  # that Blender takes, in hundredths


def _changed(_: Any, __: Any) -> None:
    """Blender tells its handlers of a change from Python only if the property has a callback."""


def _field(kind: Any, name: str, description: str, keyable: bool = False, **more: Any) -> Any:
    options = more.pop("options", set()) | ({"ANIMATABLE"} if keyable else set())
    more.setdefault("override", _OVERRIDABLE)
    if description:  # a setting, and not Kiln's bookkeeping
        more.setdefault("update", _changed)
    return kind(name=name, description=description, options=options, **more)


def flag(name: str, description: str = "", default: bool = False, **more: Any) -> Any:
    return _field(props.BoolProperty, name, description, default=default, **more)


def flags(name: str, description: str, default: tuple[bool, ...], **more: Any) -> Any:
    kind = props.BoolVectorProperty
    return _field(kind, name, description, default=default, size=len(default), **more)


def integer(name: str, description: str = "", default: int = 0, **more: Any) -> Any:
    return _field(props.IntProperty, name, description, default=default, **more)


def number(name: str, description: str = "", default: float = 0.0, **more: Any) -> Any:
    if default >= 10 and "subtype" not in more:  # or a drag would change it by hundredths
        more.setdefault("step", min(10 ** (math.floor(math.log10(default)) + 1), _LARGEST_STEP))
    return _field(props.FloatProperty, name, description, default=default, **more)


def vector(name: str, description: str = "", default: tuple = (0, 0, 0), **more: Any) -> Any:
    kind = props.FloatVectorProperty
    return _field(kind, name, description, default=default, size=len(default), **more)


def text(name: str, description: str = "", **more: Any) -> Any:
    return _field(props.StringProperty, name, description, **more)


def choice(name: str, description: str, items: Any, default: str | int, **more: Any) -> Any:
    """Items are (identifier, label, description, number). Files store the number: keep it.

    They may also come from a function, and the default is then a number.
    """
    return _field(props.EnumProperty, name, description, items=items, default=default, **more)


def pointer(kind: type, name: str = "", description: str = "", **more: Any) -> Any:
    return _field(props.PointerProperty, name, description, type=kind, **more)


def collection(kind: type, name: str = "") -> Any:
    override = _OVERRIDABLE | {"USE_INSERTION"}
    return _field(props.CollectionProperty, name, "", type=kind, override=override)


AXES = [(axis, axis, f"The object's own {axis} axis", i) for i, axis in enumerate("XYZ")]
