"""Unreal's static mesh colliders, which are meshes that it knows by their names."""

import re
from collections.abc import Iterable

from .. import model as m
from .targets import Target

PREFIXES = {m.Hull: "UCX", m.Box: "UBX", m.Sphere: "USP", m.Capsule: "UCP"}
SIDES = 16  # of a round collider's mesh, from which Unreal takes only the size

# An FBX file states its own axes and units, and Unreal converts them as it imports.
TARGET = Target(
    "unreal",
    "Unreal",
    (".fbx",),
    {m.Body: "type position rotation", m.Mesh: "", **dict.fromkeys(PREFIXES, "")},
    clips=True,
    max_hull_vertices=255,
    reserved=r"[^\w-]",
)

_SHAPES = {f"{prefix}_": kind.__name__.lower() for kind, prefix in PREFIXES.items()}
_COPY, _NUMBER = re.compile(r"\.\d{3,}$"), re.compile(r"_\d+$")


def collider_name(shape: m.Shape, mesh: str, number: int) -> str:
    return f"{PREFIXES[type(shape)]}_{mesh}_{number:02}"


def shape_named(name: str) -> str | None:
    """Such as "hull", if it is a collider's name."""
    return _SHAPES.get(name[:4].upper())


def owners_of(colliders: Iterable[str], meshes: list[str]) -> dict[str, str]:
    """The mesh of each collider that has one. Blender may have added ".001" to either name."""
    known = {_COPY.sub("", name).casefold(): name for name in meshes}
    known |= {name.casefold(): name for name in meshes}
    owners = {}
    for collider in colliders:
        whole = collider[4:].casefold()
        plain = _COPY.sub("", whole)
        options = _NUMBER.sub("", plain), whole, plain
        if match := next((known[option] for option in options if option in known), None):
            owners[collider] = match
        elif len(meshes) == 1:
            owners[collider] = meshes[0]
    return owners
