"""How the active object's fits stand. Finding it out reads meshes, so a redraw never does that."""

from contextlib import suppress
from typing import Any, NamedTuple

import bpy

from ...physics_core.errors import KilnError
from .. import read
from .later import Later, after_any_edit


class Status(NamedTuple):
    parts: int
    vertices: int  # of hulls and meshes; a primitive has none
    stale: str
    state: str


def find(ob: Any, scene: bpy.types.Scene) -> dict[str, Status]:
    reader, found = read.fits.FitReader(scene), {}
    for each in read.fits.fits_of(ob):
        parts = reader.parts(ob, each)
        meshes = [p.data for p in parts if p.kiln.collider.shape in ("HULL", "MESH") and p.data]
        with suppress(KilnError):  # the Body panel tells of a scale of zero
            found[each.name] = Status(
                len(parts),
                sum(len(mesh.vertices) for mesh in meshes),
                reader.why_stale(ob, each),
                reader.state(ob, each),
            )
    return found


_statuses = Later(
    lambda ob: find(ob, bpy.context.scene),
    lambda ob: bpy.context.mode == "OBJECT" and after_any_edit(ob),
)


def of(ob: Any) -> dict[str, Status]:
    return _statuses.of(ob) or {}
