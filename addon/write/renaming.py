"""Follows the renaming of objects and bones, where Kiln holds their names."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import bpy

from ..properties.objects import role_of, take_on
from ..read.animation import slot_curves, slot_with
from ..read.cast import body_id
from .covering import owners_in


def note_names(take: Any, ids: Iterable[str]) -> None:
    """Has the objects behind these ids remember what the take calls them."""
    named = {stem for id in ids for stem, _ in _splits(id)}
    for ob in take.id_data.objects:
        if ob.name_full in named and ob.is_editable and ob.is_property_set("kiln"):
            entry = ob.kiln.takes.get(take.uid)
            if not (entry and entry.body):
                alias = ob.kiln.aliases.add()
                alias.name, alias.id = take.uid, ob.name_full


def new_ids(take: Any) -> dict[str, str]:
    """Of the objects and bones that have been renamed since the take, by the ids that they had."""
    uid, found = take.uid, {}
    for ob in take.id_data.objects:
        for owner in owners_in(ob) if ob.is_property_set("kiln") else ():
            entry, alias = owner.kiln.takes.get(uid), owner.kiln.aliases.get(uid)
            old, new = alias.id if alias else entry and entry.body, body_id(owner)
            if old and (old not in found or old == new):  # a duplicate remembers the same id
                found[old] = new
    return {old: new for old, new in found.items() if old != new}


def renamed(id: str, new: dict[str, str]) -> str:
    return next((new[stem] + rest for stem, rest in _splits(id) if stem in new), id)


def _splits(id: str) -> Iterator[tuple[str, str]]:
    """The id of a bone, an instance or a wheel's joint starts with its object's, and a slash."""
    end = len(id)
    while end > 0:
        yield id[:end], id[end:]
        end = id.rfind("/", 0, end)


def follow_bones(rig: bpy.types.Object, scene: bpy.types.Scene) -> None:
    """Blender mends only the action that plays. This mends the others, and Kiln's settings."""
    if not (rig.pose and rig.is_editable and rig.is_property_set("kiln")):
        return
    before, now = json.loads(rig.kiln.bone_names or "[]"), rig.pose.bones.keys()
    if before == now:
        return
    rig.kiln.bone_names = json.dumps(now)
    if len(before) != len(now):
        return
    old, new = set(before), set(now)
    names = {a: b for a, b in zip(before, now, strict=True) if a not in new and b not in old}
    for settings, field in _bone_settings(rig, scene):
        if name := names.get(getattr(settings, field)):
            setattr(settings, field, name)
    paths = {_path(a): _path(b) for a, b in names.items()}
    for holder in (*rig.kiln.takes, *([rig.kiln.setup] if take_on(rig) else ())):
        if holder.action and holder.action.is_editable:
            _move_curves(holder.action, holder.slot_handle, paths)


def _path(bone: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(bone)}"]'


def _bone_settings(rig: bpy.types.Object, scene: bpy.types.Scene) -> Iterator[tuple[Any, str]]:
    yield from ((bone.kiln.limb, "holder") for bone in owners_in(rig)[1:])
    if scene.kiln.variations.body == rig:
        yield scene.kiln.variations, "bone"
    for ob in scene.objects:
        if role_of(ob) == "SOFT" and ob.is_editable:
            yield from ((tie, "bone") for tie in ob.kiln.ties if tie.target == rig)
            if ob.kiln.soft.armature == rig:
                yield ob.kiln.soft, "bone"


def _move_curves(action: bpy.types.Action, handle: int, paths: dict[str, str]) -> None:
    for curve in slot_curves(action, slot_with(action, handle)):
        for old, new in paths.items():
            if curve.data_path.startswith(old):
                curve.data_path = new + curve.data_path.removeprefix(old)
                break
