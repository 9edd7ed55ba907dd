"""What Kiln remembers about takes, and about the set-up that a shown take covers."""

import math
from typing import Any

import bpy

from .clips import KilnSpread
from .fields import collection, flag, flags, integer, number, pointer, text, vector

_POSE = (0.0,) * 10  # location (3), rotation in the owner's mode (4), scale (3)
_MATRIX = (0.0,) * 16


class KilnFault(bpy.types.PropertyGroup):
    """The worst error of one kind in a take. `body` is empty if there was none."""

    distance: number("Size (m)", precision=5)
    body: text("Body")
    frame: integer("Frame")


class KilnWarning(bpy.types.PropertyGroup):
    text: text("Warning")


def _rename_actions(take: Any, _: Any) -> None:
    """Blender's own exporters name clips after them."""
    for action in list(bpy.data.actions) if take.uid else ():
        if action.kiln_take == take.uid and action.is_editable:
            only = action.slots[0].name_display if len(action.slots) == 1 else None
            action.name = f"{take.name}: {only}" if only else take.name


class KilnTake(bpy.types.PropertyGroup):
    name: text("Name", "The take's name", update=_rename_actions)
    uid: text("Id")
    stale: flag("Stale", "The set-up has changed since this was baked")
    frame_start: integer("Start")
    frame_end: integer("End")
    body_count: integer("Bodies")
    seconds: number("Seconds", "Spent simulating")
    worst_overlap: pointer(KilnFault)
    worst_joint_gap: pointer(KilnFault)
    warnings: collection(KilnWarning)
    inputs_digest: text("Inputs")
    event_count: integer("Events")
    event_names: text("Event Names")  # these two are read and written by `write.events`
    event_records: text("Event Records")
    loops: flag("Loops")  # its last frame repeats its first
    resumed: flag("Resumed")
    resumed_frame: integer("Resumed Frame")  # up to which it came from a checkpoint
    seed: integer("Seed")  # zero unless it is a variation
    score: number("Score", default=math.nan)  # by the goal, until it is baked again
    spread: pointer(KilnSpread)


class KilnTakeEntry(bpy.types.PropertyGroup):
    """An object's or bone's share in the take whose uid is this entry's name."""

    action: pointer(bpy.types.Action)
    slot_handle: integer("Slot")
    player: pointer(bpy.types.NodeTree)  # of its mesh animation
    body: text("Body")  # its id in the Clip; empty on an armature that only holds baked bones
    first_pose: vector("First Pose", default=_POSE)
    keys_scale: flag("Keys Scale")
    keys_hiding: flag("Keys Hiding")  # to swap an intact form for its pieces
    kept: flag("Kept")  # later bakes have it follow this take
    use_parent_inverse: flag("Use Parent Inverse")
    parent_inverse: vector("Parent Inverse", default=_MATRIX)


class KilnAlias(bpy.types.PropertyGroup):
    """The id of an object in the events of the take whose uid is this one's name."""

    id: text("Id")


class KilnSwitch(bpy.types.PropertyGroup):
    """A constraint, driver or NLA track that is switched off while a take is shown."""

    kind: text("Kind")
    label: text("Label")
    index: integer("Index")


class KilnSetup(bpy.types.PropertyGroup):
    """The user's own state of an object or bone, while `take` names the take shown on it."""

    take: text("Take")
    pose: vector("Start Pose", default=_POSE)
    rotation_mode: text("Rotation Mode")
    parent_inverse: vector("Parent Inverse", default=_MATRIX)
    hidden: flags("Hidden", "In viewports, and in renders", (False, False))
    landmarks: vector("Landmarks", default=(0.0,) * 6)  # two vertices, which tell of a new origin
    moved: flag("Moved")  # off its first pose, and so out of the shown take
    switches: collection(KilnSwitch)

    had_animation: flag("Had Animation")
    action: pointer(bpy.types.Action)
    slot_handle: integer("Slot")
    last_slot: text("Last Slot")
    blend_type: text("Blending", default="REPLACE")
    extrapolation: text("Extrapolation", default="HOLD")
    influence: number("Influence", default=1.0)
    settings_digest: text("Keyed Settings")
