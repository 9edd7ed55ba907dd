"""The JSON Schema of `.kiln.json`, made from the Model's own fields."""

import json
from dataclasses import MISSING, fields
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from ..model import Model, Track
from ..model.values import Checked
from .kiln_json import DERIVED, KINDS, SHARED, VERSION

_PLAIN = {float: "number", int: "integer", bool: "boolean", str: "string", NoneType: "null"}
_NUMBERS = {"type": "array", "items": {"type": "number"}}
_ARRAY = {"type": "array", "items": {"anyOf": [{"type": "number"}, _NUMBERS]}}


def schema_text() -> str:
    """One line for each field, so that versions compare well."""
    records: dict[str, dict] = {}
    lists = {
        name: {"type": "array", "items": _record(base, records)} for base, name in SHARED.items()
    }
    top = _fields(Model, records, {"format": {"const": "kiln"}, "version": {"const": VERSION}})
    top["properties"] |= lists | {"$schema": {"type": "string"}}
    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": ".kiln.json"}
    return _text(heading | top | {"$defs": dict(sorted(records.items()))}, "") + "\n"


def _text(value: Any, indent: str, spread: bool = True) -> str:
    if not isinstance(value, dict) or not value or not spread:
        return json.dumps(value)
    inner = indent + "  "
    lines = (
        f'{inner}"{name}": '
        + _text(item, inner, name in ("properties", "$defs") or _is_record(item))
        for name, item in value.items()
    )
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and "description" in value and "properties" in value


def _record(kind: type, records: dict[str, dict]) -> dict:
    if kinds := KINDS.get(kind):
        for name, each in kinds.items():
            if each.__name__ not in records:
                records[each.__name__] = {}  # so that a kind may hold its own base
                records[each.__name__] = _fields(each, records, {"kind": {"const": name}})
        return {"oneOf": [{"$ref": f"#/$defs/{each.__name__}"} for each in kinds.values()]}
    if kind.__name__ not in records:
        records[kind.__name__] = _fields(kind, records, {})
    return {"$ref": f"#/$defs/{kind.__name__}"}


def _fields(kind: type, records: dict[str, dict], marks: dict[str, dict]) -> dict[str, Any]:
    hints, properties, required = get_type_hints(kind), dict(marks), list(marks)
    for entry in fields(kind):
        described = properties[entry.name] = dict(_value(hints[entry.name], records))
        if entry.default is MISSING:
            required.append(entry.name)
        elif _is_plain(entry.default):
            described["default"] = entry.default
    for name, (meaning, _) in DERIVED.get(kind, {}).items():
        properties[name] = {"description": meaning, "readOnly": True, **_ARRAY}
    return {
        "description": kind.__name__,
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }


def _is_plain(value: Any) -> bool:
    return all(map(_is_plain, value)) if isinstance(value, tuple) else type(value) in _PLAIN


def _value(hint: Any, records: dict[str, dict]) -> dict:
    if isinstance(hint, UnionType):
        options = [_value(each, records) for each in get_args(hint) if each is not Track]
        if Track in get_args(hint):
            keys = {"times": _NUMBERS, "values": {"type": "array", "items": options[0]}}
            options.append({"type": "object", "properties": keys, "required": list(keys)})
        return {"anyOf": options}
    if get_origin(hint) is tuple:
        first, *others = get_args(hint)
        count = {} if ... in others else dict.fromkeys(("minItems", "maxItems"), 1 + len(others))
        return {"type": "array", "items": _value(first, records), **count}
    if hint in SHARED:
        return {"description": f"An index into {SHARED[hint]}", "type": "integer", "minimum": 0}
    if hint is np.ndarray:
        return _ARRAY
    return _record(hint, records) if issubclass(hint, Checked) else {"type": _PLAIN[hint]}
