"""Copies of a take as NLA strips, which are then the user's own."""

from functools import cache
from typing import Any

import bpy

from ..read.animation import is_setting, slot_with
from .covering import leave_tweak_mode
from .curves import ensure_channelbag
from .playback import entries_of
from .switching import show_setup
from .takes import listed


def push(take: Any) -> list[str]:
    """Shows the set-up with the take on top of each body's NLA, and returns warnings."""
    scene, entries = take.id_data, entries_of(take)
    show_setup(scene)

    @cache
    def copy_of(action: bpy.types.Action) -> bpy.types.Action:
        copy = action.copy()
        copy.name, copy.kiln_take, copy.kiln_digest = f"{action.name} strip", "", ""
        return copy

    for ob in dict.fromkeys(owner.id_data for owner in entries):
        entry = ob.kiln.takes[take.uid]
        if not slot_with(entry.action, entry.slot_handle):  # the user has deleted it
            continue
        leave_tweak_mode(ob)
        animation, action = ob.animation_data_create(), copy_of(entry.action)
        if animation.action and animation.action_slot:  # or it would play over the strip
            own = _add_strip(animation, animation.action.name, animation.action_slot)
            own.blend_type = animation.action_blend_type
            own.extrapolation = animation.action_extrapolation
            if animation.action_influence < 1:
                own.use_animated_influence, own.influence = True, animation.action_influence
                own.keyframe_insert("influence", frame=own.frame_start)
            animation.action = None
        slot = slot_with(action, entry.slot_handle)
        curves = ensure_channelbag(action, slot).fcurves
        for curve in [curve for curve in curves if is_setting(curve.data_path)]:
            curves.remove(curve)  # the set-up's own go on counting
        _add_strip(animation, take.name, slot, (take.frame_start, take.frame_end))

    overridden = [
        entry.body
        for owner, entry in entries.items()
        if entry.use_parent_inverse or any(constraint.enabled for constraint in owner.constraints)
    ]
    note = (
        f"A strip cannot switch off constraints, or undo a parent's uneven scale, so "
        f"{listed(overridden)} will not play as in the take; disable those, or apply the scale"
    )
    notes = [note] if overridden else []
    held = (ob for ob in scene.objects if ob.is_property_set("kiln"))
    if shaped := [ob.name for ob in held if (e := ob.kiln.takes.get(take.uid)) and e.player]:
        notes.append(f"A strip cannot hold the mesh animation of {listed(shaped)}; show the take")
    return notes


def _add_strip(
    animation: bpy.types.AnimData,
    name: str,
    slot: bpy.types.ActionSlot,
    frames: tuple[float, float] | None = None,
) -> bpy.types.NlaStrip:
    first, last = frames or slot.id_data.frame_range
    track = animation.nla_tracks.new()
    track.name = name
    strip = track.strips.new(name, int(first), slot.id_data)
    strip.action_slot = slot
    strip.action_frame_start, strip.action_frame_end = first, last
    strip.action_frame_start = first  # which the old end may have held back
    strip.frame_start_ui = first
    return strip
