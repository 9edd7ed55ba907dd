"""What the Bake panel offers. Finding it out walks the scene, so a redraw never does that."""

from typing import Any, NamedTuple

import bpy

from .. import api
from ..operators import jobs
from ..operators.base import redraw
from ..properties.objects import role_of
from .events import RELOADS, Handlers, only_moved

_DELAY_SECONDS = 0.2


class Hints(NamedTuple):
    has_bodies: bool = True
    can_adopt: bool = False
    needs_ground: bool = False


_known: dict[int, Hints] = {}  # by scene
_current: set[int] = set()
_wanted: set[int] = set()


def of(scene: bpy.types.Scene) -> Hints:
    """The last that were found. If they are out of date, a redraw with new ones follows."""
    if scene.session_uid not in _current:
        _wanted.add(scene.session_uid)
        if not bpy.app.timers.is_registered(_refresh):
            bpy.app.timers.register(_refresh, first_interval=_DELAY_SECONDS)
    return _known.get(scene.session_uid, Hints())


def find(scene: bpy.types.Scene) -> Hints:
    has_bodies = any(role_of(ob) in ("BODY", "RAGDOLL") for ob in scene.objects)
    needs_ground = has_bodies and api.needs_ground(scene=scene)
    return Hints(has_bodies, api.can_adopt(scene=scene), needs_ground)


def _refresh() -> None:
    for scene in bpy.data.scenes:
        if scene.session_uid in _wanted:
            hints = _known[scene.session_uid] = find(scene)
            _current.add(scene.session_uid)
            if hints.has_bodies or hints.can_adopt:
                jobs.warm_up()  # the panel is open on something to bake
    _wanted.clear()
    redraw("UI")


def _outdate(*_: Any) -> None:
    _current.clear()


def _after_edit(_: Any, depsgraph: bpy.types.Depsgraph) -> None:
    if _current and not only_moved(depsgraph):
        _outdate()


_HANDLERS = Handlers(depsgraph_update_post=_after_edit, **dict.fromkeys(RELOADS, _outdate))
register = _HANDLERS.register


def unregister() -> None:
    _HANDLERS.unregister()
    if bpy.app.timers.is_registered(_refresh):
        bpy.app.timers.unregister(_refresh)
    _outdate()
