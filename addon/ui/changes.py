"""Counts the changes to the scene, so that what is derived from it knows when it is out of date.

Nothing here, or anywhere in Kiln, listens to changes of frame, so playback pays nothing for it.
"""

from dataclasses import dataclass
from typing import Any

import bpy

from ..hooks import RELOADS, Hooks


@dataclass
class _Counts:
    edits: int = 0  # of any kind
    beyond_moves: int = 0  # not the steps of a drag, which must not have the scene walked again
    of_objects: int = 0  # nor selecting, nor a scene's own settings


counts = _Counts()
_sizes: dict[int, int] = {}  # how many objects each scene had, since deleting one updates none


def _is_move(update: Any) -> bool:
    moved = update.is_updated_transform and not update.is_updated_geometry
    return moved and isinstance(update.id, bpy.types.Object)


def _after_edit(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    counts.edits += 1
    if others := [update.id for update in depsgraph.updates if not _is_move(update)]:
        counts.beyond_moves += 1
        size = len(scene.objects)
        if _sizes.get(scene.session_uid) != size or any(b.id_type != "SCENE" for b in others):
            counts.of_objects += 1
        _sizes[scene.session_uid] = size


def _after_reload(*_: Any) -> None:
    counts.edits += 1
    counts.beyond_moves += 1
    counts.of_objects += 1


HOOKS = Hooks(
    handlers={"depsgraph_update_post": _after_edit, **dict.fromkeys(RELOADS, _after_reload)},
    forget=_after_reload,
)
