"""How the active object's fits stand. Finding it out reads meshes, so a redraw never does that."""

from contextlib import suppress
from typing import Any, NamedTuple

import bpy

from ...physics_core.errors import KilnError
from ..operators.base import redraw
from ..operators.colliders import heat_maps
from ..read.fits import FitReader, fits_of
from .events import RELOADS, Handlers

_DELAY_SECONDS = 0.15


class Status(NamedTuple):
    parts: int
    vertices: int  # of hulls and meshes; a primitive has none
    stale: str
    state: str


_known: dict[int, dict[str, Status]] = {}  # by the owner's session_uid, and the fit's uid
_current: set[int] = set()
_wanted: set[int] = set()


def of(ob: Any) -> dict[str, Status]:
    """The last that were found. If they are out of date, a redraw with new ones follows."""
    if ob.session_uid not in _current:
        _wanted.add(ob.session_uid)
        if not bpy.app.timers.is_registered(_refresh):
            bpy.app.timers.register(_refresh, first_interval=_DELAY_SECONDS)
    return _known.get(ob.session_uid, {})


def find(ob: Any, scene: bpy.types.Scene) -> dict[str, Status]:
    reader, found = FitReader(scene), {}
    for each in fits_of(ob):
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


def _refresh() -> None:
    scene = bpy.context.scene
    for ob in scene.objects:
        if ob.session_uid in _wanted and bpy.context.mode == "OBJECT":
            _known[ob.session_uid] = find(ob, scene)
    _current.update(_wanted)
    _wanted.clear()
    redraw()


def _outdate(*_: Any) -> None:
    _current.clear()
    if bpy.app.timers.is_registered(_refresh):  # a drag puts it off until it ends
        bpy.app.timers.unregister(_refresh)


def _forget(*_: Any) -> None:
    _outdate()
    _known.clear()
    heat_maps.clear()


_handlers = Handlers(depsgraph_update_post=_outdate, **dict.fromkeys(RELOADS, _forget))
register = _handlers.register


def unregister() -> None:
    _handlers.unregister()
    _forget()
