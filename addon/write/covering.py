"""Puts a take over one object's set-up, and takes it off again with nothing lost."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ..properties.objects import take_on
from ..read.animation import DELTAS, ROTATIONS, channelbag, curves_digest, setting_curves, slot_with
from .channels import Owner, get_pose, path_to, set_pose
from .curves import own_channelbag, replace_curves

HIDING = ("hide_viewport", "hide_render")


def owners_in(ob: bpy.types.Object) -> list[Owner]:
    """The object and those of its bones that Kiln stores anything on."""
    return [
        ob,
        *(bone for bone in (ob.pose.bones if ob.pose else ()) if bone.is_property_set("kiln")),
    ]


def leave_tweak_mode(ob: bpy.types.Object) -> None:
    """While a strip is tweaked, its action stands in for the active one, which cannot be set."""
    if ob.animation_data and ob.animation_data.use_tweak_mode:
        ob.animation_data.use_tweak_mode = False


def landmarks_of(ob: bpy.types.Object) -> tuple[float, ...]:
    """Its mesh's first and last vertex, or zeros."""
    vertices = ob.data.vertices if ob.type == "MESH" else ()
    return vertices[0].co[:] + vertices[-1].co[:] if vertices else (0.0,) * 6


def cover(ob: bpy.types.Object, uid: str, slot: bpy.types.ActionSlot) -> None:
    leave_tweak_mode(ob)
    for owner in owners_in(ob):
        if entry := owner.kiln.takes.get(uid):
            owner.kiln.setup.take = uid
            if entry.body:
                _cover_pose(owner, entry)
            if entry.keys_hiding:
                ob.kiln.setup.hidden = ob.hide_viewport, ob.hide_render
    ob.kiln.setup.landmarks = landmarks_of(ob)
    _cover_animation(ob, slot)


def uncover(ob: bpy.types.Object, keep_pose: bool = False) -> None:
    _uncover_animation(ob)
    for owner in owners_in(ob):
        if uid := take_on(owner):
            if not keep_pose:
                restore_pose(owner, uid)
            setup, entry = owner.kiln.setup, owner.kiln.takes.get(uid)
            for name, hidden in zip(HIDING, setup.hidden, strict=True):
                # Setting one has Blender go over every collection.
                if entry and entry.keys_hiding and getattr(ob, name) != hidden:
                    setattr(ob, name, hidden)
            for switch in setup.switches:
                _switch_back(owner, switch)
            setup.switches.clear()
            setup.take = ""


def restore_pose(owner: Owner, uid: str) -> None:
    setup, entry = owner.kiln.setup, owner.kiln.takes.get(uid)
    if entry and entry.body:
        set_pose(owner, setup.pose[:], setup.rotation_mode, entry.keys_scale)
        if entry.use_parent_inverse:
            owner.matrix_parent_inverse = _matrix(setup.parent_inverse)


def _matrix(values: Any) -> Matrix:
    return Matrix(np.reshape(values[:], (4, 4)).tolist())


def _cover_pose(owner: Owner, entry: Any) -> None:
    setup = owner.kiln.setup
    setup.pose, setup.rotation_mode, setup.moved = get_pose(owner), owner.rotation_mode, False
    if entry.use_parent_inverse:
        setup.parent_inverse = np.ravel(owner.matrix_parent_inverse)
        owner.matrix_parent_inverse = _matrix(entry.parent_inverse)
    for index, constraint in enumerate(owner.constraints):
        if constraint.enabled:
            _note(setup, "CONSTRAINT", constraint.name, index)
            constraint.enabled = False


def _cover_animation(ob: bpy.types.Object, slot: bpy.types.ActionSlot) -> None:
    setup, action = ob.kiln.setup, slot.id_data
    setup.had_animation = ob.animation_data is not None
    animation = ob.animation_data_create()
    if setup.had_animation:
        setup.action, setup.slot_handle = animation.action, animation.action_slot_handle
        setup.last_slot = animation.last_slot_identifier
        setup.influence = animation.action_influence
        setup.blend_type = animation.action_blend_type
        setup.extrapolation = animation.action_extrapolation
        animation.action_blend_type, animation.action_extrapolation = "REPLACE", "HOLD"
        animation.action_influence = 1.0
        baked = _baked_paths(ob, setup.take) if animation.drivers else set()
        for driver in animation.drivers:
            if driver.data_path in baked and not driver.mute:
                _note(setup, "DRIVER", driver.data_path, driver.array_index)
                driver.mute = True
        _replace_solo(animation.nla_tracks, setup)
    own = setting_curves(animation.action, animation.action_slot)
    if (shown := setting_curves(action, slot)) or own:
        replace_curves(channelbag(action, slot), shown, own)
    setup.settings_digest = curves_digest(own)
    animation.action = action
    animation.action_slot = slot


def _replace_solo(tracks: Any, setup: Any) -> None:
    """A solo track would silence the take too, so the other tracks are muted instead."""
    for index, track in enumerate(tracks if any(track.is_solo for track in tracks) else ()):
        if track.is_solo:
            _note(setup, "SOLO", track.name, index)
            track.is_solo = False
        elif not track.mute:
            _note(setup, "TRACK", track.name, index)
            track.mute = True


def _baked_paths(ob: bpy.types.Object, uid: str) -> set[str]:
    paths = set(HIDING if ob.kiln.takes[uid].keys_hiding else ())
    for owner in owners_in(ob):
        if (entry := owner.kiln.takes.get(uid)) and entry.body:
            names = ["location", *ROTATIONS, *DELTAS] + ["scale"] * entry.keys_scale
            paths |= {path_to(owner, name) for name in names}
            paths |= {
                c.path_from_id(name) for c in owner.constraints for name in ("enabled", "mute")
            }
    return paths


def _uncover_animation(ob: bpy.types.Object) -> None:
    leave_tweak_mode(ob)
    setup, animation = ob.kiln.setup, ob.animation_data_create()
    shown = animation.action
    if not shown or shown.kiln_take:  # if not, the user has chosen another action meanwhile
        keyed = setting_curves(shown, animation.action_slot)
        animation.action = setup.action
        if setup.action:
            animation.action_slot = slot_with(setup.action, setup.slot_handle)
        if setup.had_animation and not animation.action_slot:
            animation.last_slot_identifier = setup.last_slot
        # Settings that were keyed while the take was shown belong to the set-up.
        if shown and curves_digest(keyed) != setup.settings_digest:
            bag = own_channelbag(ob)
            replace_curves(bag, setting_curves(animation.action, animation.action_slot), keyed)
    if setup.had_animation:
        animation.action_blend_type = setup.blend_type
        animation.action_extrapolation = setup.extrapolation
        animation.action_influence = setup.influence
        setup.action = None
    elif not (animation.action or animation.drivers or animation.nla_tracks):
        ob.animation_data_clear()


def _note(setup: Any, kind: str, label: str, index: int) -> None:
    switch = setup.switches.add()
    switch.kind, switch.label, switch.index = kind, label, index


def _switch_back(owner: Owner, switch: Any) -> None:
    if switch.kind == "CONSTRAINT":
        if constraint := _named_or_renamed(owner.constraints, switch):
            constraint.enabled = True
    elif animation := owner.animation_data:
        if switch.kind == "DRIVER":
            if driver := animation.drivers.find(switch.label, index=switch.index):
                driver.mute = False
        elif track := _named_or_renamed(animation.nla_tracks, switch):
            if switch.kind == "SOLO":
                track.is_solo = True
            else:
                track.mute = False


def _named_or_renamed(items: Any, switch: Any) -> Any:
    return items.get(switch.label) or (items[switch.index] if switch.index < len(items) else None)
