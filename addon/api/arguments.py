"""Checks on what the verbs are given, made before anything is changed."""

import os
from collections.abc import Iterable
from pathlib import Path

import bpy

from ...physics_core.errors import KilnError
from ...physics_core.files import PathLike, check_writable

Objects = Iterable[bpy.types.Object]
Scene = bpy.types.Scene


def distinct(objects: Objects) -> list[bpy.types.Object]:
    """A single object may stand for a list of one."""
    return list(dict.fromkeys([objects] if isinstance(objects, bpy.types.Object) else objects))


def editable(objects: Objects) -> list[bpy.types.Object]:
    unique = distinct(objects)
    for ob in unique:
        if not ob.is_editable:
            raise KilnError(
                f'Object "{ob.name_full}" is linked, so its settings cannot change; '
                "make a library override of it, or make it local"
            )
    return unique


def chosen(value: str, items: list[tuple], noun: str) -> str:
    """The identifier among an enum's items, in any letter case."""
    identifiers = [item[0] for item in items]
    if str(value).upper() not in identifiers:
        raise KilnError(f'There is no {noun} "{value}"; choose from {", ".join(identifiers)}')
    return value.upper()


def absolute(path: PathLike) -> Path:
    if os.fspath(path).startswith("//") and not bpy.data.filepath:
        raise KilnError(f'"{path}" starts from the .blend, which is not saved; save it first')
    return Path(os.path.abspath(bpy.path.abspath(os.fspath(path))))


def output(path: PathLike, ending: str) -> Path:
    """A file that can be written."""
    if (target := absolute(path)).suffix.lower() != ending:
        raise KilnError(f'"{path}" must end in {ending}')
    check_writable(target)
    return target
