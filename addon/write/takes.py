"""Stores a Clip as a take, whole or not at all, and removes takes."""

import uuid
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np

from ...physics_core.clips import Clip
from ...physics_core.errors import KilnError
from ..properties.objects import take_on
from ..read.animation import slot_curves
from ..read.cast import body_id
from ..read.stage import staged
from . import actions, deforming, sounds
from .channels import Owner
from .covering import leave_tweak_mode, owners_in, uncover
from .events import store_events
from .motions import Motion, motions_of
from .reducing import Reduction, reduced
from .spaces import Spaces
from .swapping import key_swaps
from .switching import setup_shown, show_setup, show_take, take_with


def check_keyable(ob: bpy.types.Object) -> None:
    if not ob.is_editable or (ob.override_library and ob.override_library.is_system_override):
        raise KilnError(
            f'Object "{ob.name_full}" is linked, so it cannot be keyed; '
            "make an editable library override of it, or make it local"
        )


def write_take(
    scene: bpy.types.Scene,
    clip: Clip,
    owners: dict[str, Owner],
    name: str,
    inputs: str = "",
    warnings: Iterable[str] = (),
    reduction: Reduction | None = None,
) -> Any:
    """Shows the new take, which replaces any of the same name. `owners` are by body id."""
    notes = [*warnings, *clip.warnings]
    columns = {owners[body]: i for i, body in enumerate(clip.bodies) if body in owners}
    meshes = [mesh.id for mesh in clip.deformations]
    if lost := [body for body in (*clip.bodies, *meshes) if body not in owners]:
        notes.append(f"Deleted during the bake, and so not keyed: {listed(lost)}")
    finite = np.isfinite(clip.positions).all(axis=(0, 2)) & np.isfinite(clip.rotations).all((0, 2))
    if not finite.all():
        bodies = listed([clip.bodies[i] for i in np.flatnonzero(~finite)])
        raise KilnError(f"The motion of {bodies} is not finite, so nothing was keyed")

    uid = uuid.uuid4().hex
    with setup_shown(scene):
        kept = scene.kiln.clip.kept_take
        namesakes = [t.uid for t in scene.kiln.takes if t.name == name and t.uid != kept]
        replaced = [scene.kiln.last_take] if scene.kiln.last_take in namesakes else namesakes[:1]
        try:
            notes += _write_keys(scene, clip, columns, name, uid, reduction) if columns else []
            _write_meshes(scene, clip, owners, name, uid)
            key_swaps(scene, clip, name, uid)
            _record(scene, clip, name, uid, inputs)
            show_take(scene, uid)
        except BaseException:
            remove_take(scene, uid)
            raise
    for old in replaced:
        notes += _retire(scene, old, uid)
    _drop_strays(scene)
    take = take_with(scene, uid)
    for note in notes:
        take.warnings.add().text = note
    return take


def remove_take(scene: bpy.types.Scene, uid: str) -> None:
    settings = scene.kiln
    if settings.shown_take in (uid, ""):
        show_setup(scene)
    # A linked copy of a scene shares its objects, and lists the same takes.
    others = [s for s in bpy.data.scenes if s != scene and s.is_property_set("kiln")]
    shared = {ob for other in others if take_with(other, uid) for ob in other.objects}
    for ob in (*scene.objects, *_deleted_objects()):
        if ob.is_property_set("kiln") and ob not in shared:
            _take_off(ob, uid)
    _remove_unused(uid)
    sounds.remove(scene, uid)
    if (index := _index_of(scene, uid)) is not None:
        settings.takes.remove(index)
    if settings.last_take == uid:
        settings.last_take = ""
    if settings.clip.kept_take == uid:
        forget_kept(scene)


def _deleted_objects() -> set[bpy.types.Object]:
    """One lives on in a joint or a tool that points to it, and holds on to its actions."""
    local = {ob for ob in bpy.data.objects if ob.is_editable}
    return local.difference(*(scene.objects for scene in bpy.data.scenes))


def _drop_strays(scene: bpy.types.Scene) -> None:
    """An appended object brings its share in takes that no scene here lists."""
    scenes = (each for each in bpy.data.scenes if each.is_property_set("kiln"))
    known, strays = {take.uid for each in scenes for take in each.kiln.takes}, set()
    for ob in scene.objects:
        if ob.is_property_set("kiln") and ob.is_editable and not ob.override_library:
            for uid in {*ob.kiln.takes.keys(), *ob.kiln.aliases.keys()} - known:
                _take_off(ob, uid)
                strays.add(uid)
    for uid in strays:
        _remove_unused(uid)


def _remove_unused(uid: str) -> None:
    # An action that still has a user has been put in the NLA, or is shown in another scene.
    bpy.data.batch_remove([action for action in _actions_of(uid) if not action.users])
    deforming.remove_unused(uid)


def _take_off(ob: bpy.types.Object, uid: str) -> None:
    if take_on(ob) == uid:
        uncover(ob)
    if (index := ob.kiln.aliases.find(uid)) >= 0:
        ob.kiln.aliases.remove(index)
    for owner in owners_in(ob):
        if (index := owner.kiln.takes.find(uid)) >= 0:
            owner.kiln.takes[index].action = owner.kiln.takes[index].player = None
            owner.kiln.takes.remove(index)


def forget_kept(scene: bpy.types.Scene) -> None:
    clip = scene.kiln.clip
    for ob in scene.objects if clip.kept_take else ():
        for owner in owners_in(ob) if ob.is_property_set("kiln") else ():
            if entry := owner.kiln.takes.get(clip.kept_take):
                entry.kept = False
    for name in "kept_take", "kept_bodies", "kept_count", "use_kept_until", "kept_until":
        clip.property_unset(name)


def unused_name(scene: bpy.types.Scene, stem: str = "Take") -> str:
    taken = {take.name for take in scene.kiln.takes}
    names = (f"{stem} {number}" for number in range(1, len(taken) + 2))
    return next(name for name in names if name not in taken)


def listed(names: list[str], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(f'"{name}"' for name in names[:most]) + more


def _actions_of(uid: str) -> list[bpy.types.Action]:
    return [action for action in bpy.data.actions if action.kiln_take == uid]


def _index_of(scene: bpy.types.Scene, uid: str) -> int | None:
    return next((i for i, take in enumerate(scene.kiln.takes) if take.uid == uid), None)


def _write_keys(
    scene: bpy.types.Scene,
    clip: Clip,
    columns: dict[Owner, int],
    name: str,
    uid: str,
    reduction: Reduction | None,
) -> list[str]:
    held = defaultdict(list)
    for owner in columns:
        held[owner.id_data].append(owner)
    for ob in held:
        check_keyable(ob)
        leave_tweak_mode(ob)
    batches = list(actions.batches(list(held)))
    with staged(scene, list(held), clip.frame_start) as stage:
        spaces = Spaces(stage, clip, columns)
        groups = ([owner for ob in batch for owner in held[ob]] for batch in batches)
        found = [motion for owners in groups for motion in motions_of(owners, spaces)]
    motions: dict[bpy.types.Object, list[Motion]] = {ob: [] for ob in held}
    for motion in reduced(found, clip, columns, reduction) if reduction and found else found:
        motions[motion.owner.id_data].append(motion)

    # Off the stage, since each new curve has Blender rebuild its graph at the next evaluation.
    frames = clip.frame_start + np.arange(len(clip.positions))
    for batch in batches:
        action = actions.new_action(batch, name, uid)
        handles = actions.fill_action(action, {ob: motions[ob] for ob in batch}, frames)
        if clip.loops:
            action.use_frame_range = action.use_cyclic = True
            action.frame_range = clip.frame_start, clip.frame_end
        for ob, handle in handles.items():
            entry = _entry(ob, uid)
            entry.action, entry.slot_handle = action, handle
            for motion in motions[ob]:
                _store(motion, uid, clip.bodies[columns[motion.owner]])
    return _warnings(motions)


def _write_meshes(
    scene: bpy.types.Scene, clip: Clip, owners: dict[str, Owner], name: str, uid: str
) -> None:
    for mesh in clip.deformations:
        if ob := owners.get(mesh.id):
            check_keyable(ob)
            player = _entry(ob, uid).player = deforming.store(scene, ob, clip, mesh, name)
            player.kiln_take = uid


def _warnings(motions: dict[bpy.types.Object, list[Motion]]) -> list[str]:
    sheared = [body_id(m.owner) for group in motions.values() for m in group if m.sheared]
    blended = [ob.name_full for ob in motions if _blends_other_channels(ob, motions[ob])]
    notes = []
    if sheared:
        notes.append(
            f"Keys cannot hold shear, so {listed(sheared)} will play without it; "
            "apply the parent's scale, or the body's rotation"
        )
    if blended:
        notes.append(
            f"The take plays the other channels of {listed(blended)} at full strength, "
            "not blended with the NLA; push the action down to keep its blending"
        )
    return notes


def _entry(owner: Owner, uid: str) -> Any:
    if not (entry := owner.kiln.takes.get(uid)):
        entry = owner.kiln.takes.add()
        entry.name = uid
    return entry


def _store(motion: Motion, uid: str, body: str) -> None:
    entry = _entry(motion.owner, uid)
    entry.body, entry.first_pose = body, motion.poses[0].tolist()
    entry.keys_scale = motion.keys_scale
    if motion.parent_inverse is not None:
        entry.use_parent_inverse, entry.parent_inverse = True, motion.parent_inverse.ravel()


def _blends_other_channels(ob: bpy.types.Object, motions: list[Motion]) -> bool:
    data = ob.animation_data
    if not data or (data.action_blend_type, data.action_influence) == ("REPLACE", 1):
        return False
    baked = {path for motion in motions for path in motion.curves}
    return any(curve.data_path not in baked for curve in slot_curves(data.action, data.action_slot))


def _record(scene: bpy.types.Scene, clip: Clip, name: str, uid: str, inputs: str) -> None:
    take = scene.kiln.takes.add()
    take.name, take.uid, take.inputs_digest = name, uid, inputs
    take.frame_start, take.frame_end = clip.frame_start, clip.frame_end
    take.body_count, take.seconds = len(clip.bodies), clip.seconds
    take.loops, take.resumed = clip.loops, clip.resumed is not None
    take.resumed_frame = clip.resumed or 0
    store_events(take, clip.events)
    for kind in "worst_overlap", "worst_joint_gap":
        if fault := getattr(clip, kind):
            stored = getattr(take, kind)
            stored.distance, stored.body, stored.frame = (
                fault.distance,
                fault.body,
                int(fault.frame),
            )


def _retire(scene: bpy.types.Scene, old: str, new: str) -> list[str]:
    """Puts the new take in the old one's place. Keys that were edited by hand are never lost."""
    if any(actions.was_edited(action) for action in _actions_of(old)):
        take = take_with(scene, old)
        take.name = unused_name(scene, f"{take.name} edited")
        note = (
            f'Keys of the last take were edited by hand, so it is kept as "{take.name}"; '
            "to change your own animation, press Edit Set-up first"
        )
        return [note]
    names = [action.name for action in _actions_of(old)]
    scene.kiln.takes.move(_index_of(scene, new), _index_of(scene, old))
    remove_take(scene, old)
    # The new actions were numbered after the old ones, and exported clips go by these names.
    free = {name for name in names if name not in bpy.data.actions}
    for action in _actions_of(new):
        if (plain := action.name.rpartition(".")[0]) in free:
            free.remove(plain)
            action.name = plain
    return []
