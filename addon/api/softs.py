"""Ropes, hair, cloth, spring networks and soft bodies."""

from typing import Any

import bpy

from ...physics_core.errors import KilnError
from ..properties.objects import role_of
from ..properties.softs import KINDS, PRESETS, SOFT_TYPES, TIE_PARTS
from ..read.shapes import subject
from ..read.soft_shapes import diameter_of_curve
from ..read.stage import evaluate
from ..read.transforms import unit_scale
from ..write.colliders import link_beside
from .arguments import Objects, Scene, chosen, editable

_OBJECT_TYPES = {"ROPE": ("CURVE", "CURVES")}
_THICKNESSES = {"CURVE": 0.02, "CURVES": 0.002, "EMPTY": 0.04, "MESH": 0.005}  # meters
_PIN_GROUPS = ("pin", "pins", "pinned")


def add_softs(
    objects: Objects, type: str | None = None, *, scene: Scene | None = None
) -> list[bpy.types.Object]:
    """Without a type, curves become ropes and meshes cloth. Returns those that it could use.

    Hair is tied at its roots, and a mesh by a vertex group called Pin, if it has one.
    """
    type = type and chosen(type, SOFT_TYPES, "soft type")
    made = []
    for ob in editable(objects):
        kind = type or ("CLOTH" if ob.type == "MESH" else "ROPE")
        if ob.type in _OBJECT_TYPES.get(kind, ("MESH",)) and role_of(ob) in (
            "NONE",
            "BODY",
            "SOFT",
        ):
            made.append((ob, kind))
    if not made:
        wanted = "a curve or hair curves" if type == "ROPE" else "a mesh"
        raise KilnError(f"None of these objects is {wanted} that is free for it; select one")
    evaluate(scene := scene or bpy.context.scene)  # a script may have just scaled them
    for ob, kind in made:
        is_new = role_of(ob) != "SOFT"
        ob.kiln.role, ob.kiln.soft.type = "SOFT", kind
        ob.kiln.soft.self_collision = kind in ("CLOTH", "ROPE") and ob.type != "CURVES"
        if is_new:
            _set_up(ob, unit_scale(scene))
    return [ob for ob, _ in made]


def _set_up(ob: bpy.types.Object, unit: float) -> None:
    settings = ob.kiln.soft
    settings.thickness = _THICKNESSES[ob.type] / unit
    if ob.type == "CURVE":
        settings.keeps_shape = False
        settings.thickness = diameter_of_curve(ob) or settings.thickness
    elif ob.type == "CURVES":
        use_soft_preset([ob], "Hair")
        add_tie(ob, "START", clamped=True)
    for group in ob.vertex_groups:
        if group.name.lower() in _PIN_GROUPS:
            add_tie(ob, "GROUP", group=group.name)


def add_bone_rope(
    armature: bpy.types.Object, bone: str, *, scene: Scene | None = None
) -> bpy.types.Object:
    """Adds an Empty that holds the settings of a rope from `bone` to the end of its chain."""
    scene = scene or bpy.context.scene
    if armature.type != "ARMATURE" or bone not in armature.data.bones:
        raise KilnError(f'{subject(armature)} has no bone "{bone}"; name one that it has')
    ob = bpy.data.objects.new(f"{bone} Rope", None)
    link_beside(ob, armature, scene)
    ob.parent, ob.location = armature, armature.data.bones[bone].head_local
    ob.empty_display_size = armature.data.bones[bone].length / 2
    ob.kiln.role, ob.kiln.soft.type = "SOFT", "ROPE"
    ob.kiln.soft.armature, ob.kiln.soft.bone = armature, bone
    _set_up(ob, unit_scale(scene))
    add_tie(ob, "START", clamped=True)
    return ob


def add_tie(
    soft: bpy.types.Object,
    part: str = "TOUCHING",
    target: bpy.types.Object | None = None,
    bone: str = "",
    *,
    group: str = "",
    clamped: bool = False,
) -> Any:
    """Holds part of a soft thing to a body, an object or a bone, or to its own animation.

    It takes over a tie of the same points that has no target, since the two would fight.
    """
    part = chosen(part, TIE_PARTS, "part to tie")
    if target is not None and not isinstance(target, bpy.types.Object):
        raise KilnError(f"The tie's target is {target!r:.40}; give an object")
    ties = _softs(soft)[0].kiln.ties
    same = (t for t in ties if (t.part, t.group, t.target) == (part, group, None))
    tie = next(same, None) if target and part in ("GROUP", "START", "END") else None
    tie = tie or ties.add()
    tie.part, tie.target, tie.bone, tie.group = part, target, bone, group
    tie.clamped |= clamped
    return tie


def use_soft_preset(objects: Objects, preset: str) -> None:
    """It goes to those that are of the preset's type."""
    if str(preset).title() not in PRESETS:
        raise KilnError(f'There is no preset "{preset}"; choose from {", ".join(PRESETS)}')
    kind, values = PRESETS[preset.title()]
    if not (matching := [ob for ob in _softs(objects) if ob.kiln.soft.type == kind]):
        noun = next(item[1] for item in SOFT_TYPES if item[0] == kind).lower()
        raise KilnError(f'"{preset}" is for {noun}; select some')
    for settings in (ob.kiln.soft for ob in matching):
        if "yield_stress" in KINDS[kind][1]:
            for name in "use_yield_stress", "damping", "poissons_ratio":
                settings.property_unset(name)
        for name, value in values.items():
            setattr(settings, name, value)


def _softs(objects: Objects) -> list[bpy.types.Object]:
    for ob in (objects := editable(objects)):
        if role_of(ob) != "SOFT":
            raise KilnError(
                f"{subject(ob)} is not soft; make it cloth, a rope or a soft body first"
            )
    return objects
