"""USD's text format."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...model import Body, Pose
from ..names import Names

# Newer versions of USD allow other scripts too, but every reader takes these.
RESERVED = r"[^A-Za-z0-9_]|^(?=\d)"
_INDENT = "    "
_as_json = json.JSONEncoder(ensure_ascii=False).encode


def literal(value: Any) -> str:
    """A list or an array is in brackets, and a tuple or an array's row in parentheses."""
    if isinstance(value, float):
        return f"{value + 0.0:.9g}"
    if isinstance(value, str):
        printable = value if value.isprintable() else (c if c.isprintable() else " " for c in value)
        return _as_json("".join(printable))
    if isinstance(value, tuple):  # it holds numbers, or rows of them
        if isinstance(value[0], tuple):
            return f"({', '.join(map(literal, value))})"
        return f"({', '.join([f'{number + 0.0:.9g}' for number in value])})"
    if isinstance(value, np.ndarray):
        value = list(map(tuple, value.tolist())) if value.ndim > 1 else value.tolist()
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, Prim):
        return f"<{value.path}>"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    return str(value).lower()  # a whole number, true or false


@dataclass(eq=False)
class Prim:
    """`values` are by their declarations, such as "float physics:mass". None is left out."""

    kind: str = ""
    path: str = ""
    values: dict[str, Any] = field(default_factory=dict)
    schemas: list[str] = field(default_factory=list)
    label: str | None = None  # the name that it was meant to have
    specifier: str = "def"
    children: list["Prim | str"] = field(default_factory=list)  # a string is written as it is
    _names: Names = field(default_factory=lambda: Names(RESERVED))

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    def reserve(self, wanted: str) -> str:
        """The path of a new child."""
        return f"{self.path}/{self._names.unique(wanted)}"

    def add(self, kind: str, wanted: str, values: dict | None = None, *schemas: str) -> "Prim":
        child = Prim(kind, self.reserve(wanted), values or {}, list(schemas))
        child.label = None if child.name == wanted else wanted
        self.children.append(child)
        return child

    def apply(self, schema: str, values: dict[str, Any]) -> None:
        self.schemas.append(schema)
        self.values |= values

    def lines(self) -> Iterator[str]:
        margin = _INDENT * (self.path.count("/") - 1)
        heading = " ".join(filter(None, (self.specifier, self.kind, literal(self.name))))
        metadata = {"prepend apiSchemas": self.schemas or None, "displayName": self.label}
        if listed := assignments(metadata, margin):
            yield from (f"{margin}{heading} (", *listed, f"{margin})")
        else:
            yield margin + heading
        yield margin + "{"
        yield from assignments(self.values, margin)
        for child in self.children:
            yield from [child] if isinstance(child, str) else child.lines()
        yield margin + "}"


def assignments(values: dict[str, Any], margin: str = "") -> list[str]:
    given = ((key, value) for key, value in values.items() if value is not None)
    return [f"{margin}{_INDENT}{key} = {literal(value)}" for key, value in given]


def layer(metadata: list[str], root: Prim) -> str:
    return "\n".join(("#usda 1.0", "(", *metadata, ")", "", *root.lines(), ""))


def placing(pose: Pose | Body, scale: tuple | None = None) -> dict[str, Any]:
    steps = {
        "double3 xformOp:translate": pose.position,
        "quatf xformOp:orient": pose.rotation,
        "float3 xformOp:scale": scale,
    }
    order = [key.split()[1] for key, value in steps.items() if value]
    return steps | {"uniform token[] xformOpOrder": order}
