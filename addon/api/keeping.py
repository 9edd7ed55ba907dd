"""Keeps part of a take, so that the next bakes redo only the rest."""

import zlib
from typing import Any

import bpy

from ...physics_core.errors import KilnError
from ..write.playback import entries_of
from ..write.takes import forget_kept
from .arguments import Objects, Scene, distinct
from .takes import resolved


def keep_part(
    objects: Objects | None = None,
    until: int | None = None,
    take: Any = None,
    *,
    scene: Scene | None = None,
) -> int:
    """From now on, bakes have `objects`, or all bodies, follow `take` up to the frame `until`.

    Returns the number of bodies. An armature stands for its bones.
    """
    scene, take = resolved(take, scene, or_shown=True)
    entries = entries_of(take)
    if objects is not None:
        wanted = set(distinct(objects))
        entries = {o: entry for o, entry in entries.items() if o in wanted or o.id_data in wanted}
    if not entries:
        raise KilnError(f'"{take.name}" keys none of those objects; choose some of its bodies')
    if until is not None and not (isinstance(until, int) and take.frame_start <= until < 2**31):
        raise KilnError(f'"{take.name}" starts on frame {take.frame_start}; keep until a later one')
    forget_kept(scene)
    for entry in entries.values():
        entry.kept = True
    clip, names = scene.kiln.clip, sorted(entry.body for entry in entries.values())
    clip.kept_take, clip.kept_count = take.uid, len(names)
    clip.kept_bodies = f"{zlib.crc32(repr(names).encode()):x}"
    clip.use_kept_until = until is not None
    clip.kept_until = take.frame_end if until is None else until
    scene.update_tag()
    return len(names)


def keep_nothing(*, scene: Scene | None = None) -> None:
    """The next bake simulates everything again."""
    forget_kept(scene := scene or bpy.context.scene)
    scene.update_tag()
