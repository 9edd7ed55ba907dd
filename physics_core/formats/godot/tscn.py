"""Godot's text format for scenes."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...geometry import matrices, quaternions
from ...model import Pose
from ..names import Names
from .target import TARGET

_as_json = json.JSONEncoder(ensure_ascii=False).encode


@dataclass(frozen=True)
class Call:
    """A value that is written as a constructor, such as Vector3(0, 1, 0)."""

    kind: str
    arguments: Any

    def __str__(self) -> str:
        given = self.arguments
        items = [given] if isinstance(given, str) else np.ravel(given).tolist()
        return f"{self.kind}({', '.join(map(literal, items))})"


def literal(value: Any) -> str:
    if isinstance(value, float):
        return repr(float(f"{value + 0.0:.9g}"))
    if type(value) in (Call, int):
        return str(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(literal, value)) + "]"
    return _as_json(value)


def vector(value: Any) -> Call:
    return Call("Vector3", np.asarray(value, float))


def transform(matrix: np.ndarray) -> Call:
    return Call("Transform3D", np.append(matrix[:3, :3], matrix[:3, 3]).round(12))


def matrix_of(pose: Pose) -> np.ndarray:
    """In Godot's axes."""
    return matrices_of(pose.position, pose.rotation)


def matrices_of(positions: ArrayLike, rotations: ArrayLike) -> np.ndarray:
    axes = TARGET.axes
    return matrices.compose(quaternions.to_matrix(axes.rotation(rotations)), axes.point(positions))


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
        return Call("SubResource", self._resources.setdefault(key, str(len(self._resources) + 1)))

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
        name, scene = self._names["."].unique(name), Call("ExtResource", number)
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
    return Call("NodePath", "../" * (start.count("/") + 1) + end)


def _heading(tag: str, **fields: Any) -> str:
    return f"[{tag} " + " ".join(f"{key}={literal(value)}" for key, value in fields.items()) + "]\n"


def _lines(properties: dict[str, Any]) -> str:
    given = ((key, value) for key, value in properties.items() if value is not None)
    return "".join(f"{key} = {literal(value)}\n" for key, value in given)
