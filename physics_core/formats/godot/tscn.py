"""Godot's text format for scenes."""

import json
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..names import Names
from .target import TARGET

_as_json = json.JSONEncoder(ensure_ascii=False).encode
_BASIS_AND_ORIGIN = np.array([0, 1, 2, 4, 5, 6, 8, 9, 10, 3, 7, 11])


class Call(str):
    """A value that is written as a constructor, such as Vector3(0, 1, 0)."""


def numbers(kind: str, values: np.ndarray) -> Call:
    flat = (values + 0.0).ravel().tolist()
    return Call(f"{kind}({', '.join(['%.9g'] * len(flat)) % tuple(flat)})")


def node_path(path: str) -> Call:
    return Call(f"NodePath({_as_json(path)})")


def literal(value: Any) -> str:
    if type(value) in (Call, int):
        return str(value)
    if isinstance(value, float):
        return repr(float(f"{value + 0.0:.9g}"))
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(literal, value)) + "]"
    return _as_json(value)


def vector(value: ArrayLike) -> Call:
    return numbers("Vector3", np.asarray(value))


def transform(matrix: np.ndarray) -> Call:
    return numbers("Transform3D", matrix.take(_BASIS_AND_ORIGIN).round(12))


class SceneFile:
    """Properties that are None are left out."""

    def __init__(self) -> None:
        self._files: list[str] = []
        self._resources: dict[tuple[str, str], str] = {}
        self._nodes: list[str] = []
        self._editable: list[str] = []
        self._names: dict[str, Names] = defaultdict(lambda: Names(TARGET.reserved))

    def resource(self, kind: str, properties: dict[str, Any]) -> Call:
        """Equal ones are written once."""
        key = kind, _lines(properties)
        number = self._resources.setdefault(key, str(len(self._resources) + 1))
        return Call(f'SubResource("{number}")')

    def root(self, name: str, properties: dict[str, Any]) -> None:
        name = Names(TARGET.reserved).unique(name)
        self._nodes.insert(0, _heading("node", name=name, type="Node3D") + _lines(properties))

    def node(self, parent: str, name: str, kind: str, properties: dict[str, Any]) -> str:
        """Gives its path from the root, which is "."."""
        name = self._names[parent].unique(name)
        heading = _heading("node", name=name, type=kind, parent=parent)
        self._nodes.append(heading + _lines(properties))
        return f"{parent}/{name}".removeprefix("./")

    def instance(self, name: str, file: str) -> None:
        """Another scene, under the root, to whose nodes this one may add."""
        number = str(len(self._files) + 1)
        self._files.append(_heading("ext_resource", type="PackedScene", path=file, id=number))
        name, scene = self._names["."].unique(name), Call(f'ExtResource("{number}")')
        self._nodes.append(_heading("node", name=name, parent=".", instance=scene))
        self._editable.append(_heading("editable", path=name))

    def text(self) -> str:
        resources = [
            _heading("sub_resource", type=kind, id=number) + lines
            for (kind, lines), number in self._resources.items()
        ]
        parts = _heading("gd_scene", format=3), *self._files, *resources, *self._nodes
        return "\n".join((*parts, *self._editable))


def path_between(start: str, end: str) -> Call:
    """Both are given from the root."""
    return node_path("../" * (start.count("/") + 1) + end)


def _heading(tag: str, **fields: Any) -> str:
    return f"[{tag} " + " ".join(f"{key}={literal(value)}" for key, value in fields.items()) + "]\n"


def _lines(properties: dict[str, Any]) -> str:
    given = ((key, value) for key, value in properties.items() if value is not None)
    return "".join(f"{key} = {literal(value)}\n" for key, value in given)
