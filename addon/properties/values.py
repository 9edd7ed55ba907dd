"""A group of settings as plain values, to put on another owner or in a file."""

from collections.abc import Iterator
from typing import Any

import bpy

from ...physics_core.formats.json_text import Item
from ...physics_core.model import values as checks


def _int32(value: Any) -> int:
    checks.between(-(2**31), 2**31 - 1)(value)
    return checks.integer(value)


_CHECKS = {"BOOLEAN": checks.flag, "INT": _int32, "FLOAT": checks.number}


def values_of(group: Any, with_links: bool = True) -> dict[str, Any]:
    """Those that have been set. Links are to objects and materials."""
    values: dict[str, Any] = {}
    for prop in _properties(group.bl_rna):
        if not group.is_property_set(name := prop.identifier):
            continue
        value = getattr(group, name)
        if prop.type == "COLLECTION":
            values[name] = [values_of(item, with_links) for item in value]
        elif isinstance(value, bpy.types.PropertyGroup):
            values[name] = values_of(value, with_links)
        elif prop.type != "POINTER" or with_links:
            values[name] = list(value) if getattr(prop, "is_array", False) else value
    return values


def put_values(group: Any, values: dict[str, Any]) -> None:
    """A group or a list that is among the values is replaced whole."""
    for name, value in values.items():
        if isinstance(value, dict):
            group.property_unset(name)
            put_values(getattr(group, name), value)
        elif group.bl_rna.properties[name].type == "COLLECTION":
            getattr(group, name).clear()
            for item in value:
                put_values(getattr(group, name).add(), item)
        else:
            setattr(group, name, value)


def read_values(rna: Any, item: Item) -> dict[str, Any]:
    """Values from a file, checked so that `put_values` cannot fail. Unknown ones are left out."""
    values: dict[str, Any] = {}
    for prop in _properties(rna):
        if not (given := item[name := prop.identifier]):
            continue
        if prop.type == "COLLECTION":
            values[name] = [read_values(prop.fixed_type, each) for each in given]
        elif prop.type == "POINTER":
            if prop.fixed_type.base.identifier == "PropertyGroup":
                values[name] = read_values(prop.fixed_type, given)
        elif prop.type == "ENUM":
            values[name] = given.read(checks.one_of(prop.enum_items.keys()))
        else:
            check, count = _CHECKS.get(prop.type, checks.text), getattr(prop, "array_length", 0)
            values[name] = given.read(checks.tuple_of(check, count) if count else check)
    return values


def _properties(rna: Any) -> Iterator[Any]:
    return (prop for prop in rna.properties if prop.identifier not in ("rna_type", "name"))
