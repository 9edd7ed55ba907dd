"""What the Bake panel offers. Finding it out walks the scene, so a redraw never does that."""

from typing import Any, NamedTuple

import bpy

from .. import api
from ..operators import baking
from ..operators.base import redraw
from ..properties.objects import role_of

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
    has_bodies = any(role_of(ob) == "BODY" for ob in scene.objects)
    needs_ground = has_bodies and api.needs_ground(scene=scene)
    return Hints(has_bodies, api.can_adopt(scene=scene), needs_ground)


def _refresh() -> None:
    for scene in bpy.data.scenes:
        if scene.session_uid in _wanted:
            hints = _known[scene.session_uid] = find(scene)
            _current.add(scene.session_uid)
            if hints.has_bodies or hints.can_adopt:
                baking.warm_up()  # the panel is open on something to bake
    _wanted.clear()
    redraw("UI")


@bpy.app.handlers.persistent
def _outdate(*_: Any) -> None:
    _current.clear()


_EVENTS = ("depsgraph_update_post", "undo_post", "redo_post", "load_post")


def register() -> None:
    for event in _EVENTS:
        getattr(bpy.app.handlers, event).append(_outdate)


def unregister() -> None:
    for event in _EVENTS:
        getattr(bpy.app.handlers, event).remove(_outdate)
    if bpy.app.timers.is_registered(_refresh):
        bpy.app.timers.unregister(_refresh)
    _outdate()
