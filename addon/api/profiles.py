"""A ragdoll's settings as a file, to put on another character.

Limits are stored as they are, beside those that Kiln would generate. The other character gets
the difference, so a shoulder keeps its meaning from a T-pose to an A-pose.
"""

import json
import re
from dataclasses import replace
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Euler

from ...physics_core import files
from ...physics_core.errors import KilnError, naming
from ...physics_core.fitting.ragdolls import generating
from ...physics_core.fitting.ragdolls.ranges import Range
from ...physics_core.formats.json_text import Item, parse
from ...physics_core.model import values as checks
from ..properties.objects import KilnObject
from ..properties.ragdolls import limbs_of
from ..properties.values import put_values, read_values, values_of
from ..read.limbs import Bone, joint_axes, range_of
from ..read.rigs import read_rig
from ..read.shapes import subject
from ..write.limbs import LIMB_GROUPS, euler, put_settings, settings_of, write_range
from .arguments import Scene, absolute
from .ragdolls import RagdollReport, add_ragdoll, armature_in, measure_ragdoll, ragdoll_of

_FORMAT, _VERSION = "kiln ragdoll", 1
_MAX_BYTES = 2**24
_MEASURED = ("mass", "humanoid", "covered", "error")
_PLACING = ("velocity", "spin", "layers", "mask")  # these belong to a scene, not to a character


class _Limb(NamedTuple):
    bone: str
    part: str
    values: dict[str, Any]
    usual: tuple[float, ...] | None  # the generated joint: least turn, most, and swing or zero
    lean: tuple[float, ...]  # the joint's axes, in the generated ones


def save_profile(ob: bpy.types.Object, path: files.PathLike, *, scene: Scene | None = None) -> None:
    """Links to materials and pin targets are left out."""
    armature = ragdoll_of(ob)
    usual, limbs = _usual_ranges(scene or bpy.context.scene, armature), []
    for bone in limbs_of(armature):
        entry = {"bone": bone.name, **settings_of(bone, with_links=False)}
        if limits := usual.get(bone.name):
            entry["usual"] = [*limits.turn, limits.swing or 0.0]
            entry["lean"] = euler(limits.axes.T @ joint_axes(bone)[:3, :3])[:]
        limbs.append(entry)
    whole = {name: values_of(getattr(armature.kiln, name), False) for name in ("ragdoll", "body")}
    folded = sorted(set(armature.pose.bones.keys()) - {entry["bone"] for entry in limbs})
    document = {"format": _FORMAT, "version": _VERSION, **whole, "limbs": limbs, "folded": folded}
    files.write_bytes(absolute(path), json.dumps(document, indent=1).encode("ascii") + b"\n")


def load_profile(
    ob: bpy.types.Object, path: files.PathLike, shapes: bool = False, *, scene: Scene | None = None
) -> RagdollReport:
    """Generates its ragdoll anew, with the profile's settings on the limbs that match.

    Shapes and the total mass suit its own skin, unless `shapes` takes the profile's for a copy of
    the same character.
    """
    armature, scene = armature_in(ob), scene or bpy.context.scene
    content = files.read_bytes(absolute(path), _MAX_BYTES)
    with naming(f'"{path}"'):
        whole, limbs, folded = _read(Item(parse(content)))
    names = {_plain(bone.name): bone.name for bone in armature.pose.bones}
    is_alike = all(_plain(limb.bone) in names for limb in limbs)
    keep = [names[_plain(limb.bone)] for limb in limbs if is_alike]
    fold = [names[name] for name in map(_plain, folded) if is_alike and name in names]
    if not is_alike and (shapes or not whole["humanoid"]):
        stranger = next(limb.bone for limb in limbs if _plain(limb.bone) not in names)
        fix = "load it without its shapes" if whole["humanoid"] else "use one of the same rig"
        raise KilnError(f'{subject(armature)} has no bone "{stranger}", as the profile does; {fix}')
    if not is_alike and not generating.generate(read_rig(scene, armature)[0]).humanoid:
        raise KilnError(f"{subject(armature)} is no humanoid; use a profile of the same rig")

    warnings = list(add_ragdoll(armature, add=keep, fold=fold, scene=scene).warnings)
    usual = _usual_ranges(scene, armature)
    by_key = {_plain(limb.bone) if is_alike else limb.part: limb for limb in limbs}
    by_key.pop("", None)
    matches = {
        bone: limb
        for bone in limbs_of(armature)
        if (limb := by_key.pop(_plain(bone.name) if is_alike else bone.kiln.limb.part, None))
    }
    given = sum(limb.values["body"]["mass"] for limb in matches.values())
    scale = 1.0 if shapes else sum(bone.kiln.body.mass for bone in matches) / given
    for bone, limb in matches.items():
        _apply(bone, limb, usual.get(bone.name), shapes)
        bone.kiln.body.mass *= scale
    for name, left_out in ("ragdoll", _MEASURED), ("body", _PLACING):
        own = {key: value for key, value in whole[name].items() if key not in left_out}
        put_values(getattr(armature.kiln, name), own)
    if unused := [limb.bone for limb in limbs if limb not in matches.values()]:
        warnings.append(f"{subject(armature)} has no limb like {', '.join(unused)} in the profile")
    return replace(measure_ragdoll(armature, scene=scene), warnings=tuple(warnings))


def _plain(name: str) -> str:
    """Without letter case, or a prefix such as "mixamorig:"."""
    return re.sub(r".*:", "", name).casefold()


def _usual_ranges(scene: Scene, armature: bpy.types.Object) -> dict[str, Range]:
    rig = read_rig(scene, armature)[0]
    limbs = {rig.names.index(bone.name) for bone in limbs_of(armature)}
    made = generating.generate(rig, "BOX", limbs, set(range(len(rig.names))) - limbs)
    return {rig.names[limb.bone]: limb.range for limb in made.limbs if limb.range}


def _read(document: Item) -> tuple[dict[str, Any], list[_Limb], tuple[str, ...]]:
    if document["format"].value != _FORMAT:
        raise KilnError("it is no ragdoll profile; pick one that Kiln saved")
    if document["version"].read(checks.integer) > _VERSION:
        raise KilnError("a newer Kiln saved it; update to read it")

    def group(item: Item, name: str) -> dict[str, Any]:
        return read_values(KilnObject.bl_rna.properties[name].fixed_type, item[name])

    limbs = []
    for item in document["limbs"]:
        values: dict[str, Any] = {name: group(item, name) for name in LIMB_GROUPS}
        values["strength"] = item["strength"].read(checks.between(0, 1), 1.0)
        item["body"]["mass"].read(checks.positive)
        limbs.append(
            _Limb(
                item["bone"].read(checks.text),
                values["limb"].get("part", ""),
                values,
                item["usual"].read(checks.vector, None),
                item["lean"].read(checks.vector, checks.ZERO),
            )
        )
    if not limbs:
        raise KilnError("it has no limbs; save it again")
    whole = {name: group(document, name) for name in ("ragdoll", "body")}
    humanoid = {"humanoid": whole["ragdoll"].get("humanoid", False)}
    return whole | humanoid, limbs, document["folded"].read(checks.tuple_of(checks.text), ())


def _apply(bone: Bone, limb: _Limb, usual: Range | None, shapes: bool) -> None:
    own = values_of(bone.kiln.limb)
    kept = {name: own.get(name, "") for name in ("holder", "part")}
    if not shapes:
        kept["shapes"] = own["shapes"]
    put_settings(bone, limb.values | {"limb": limb.values["limb"] | kept})
    if not (usual and limb.usual):
        return
    axes = usual.axes @ np.array(Euler(limb.lean).to_matrix())
    bone.kiln.limb.joint_axes, joint = euler(axes), bone.kiln.joint
    is_ball = usual.swing is not None
    if (given := range_of(bone)) and is_ball == bool(limb.usual[2]) == (joint.type == "BALL"):
        low, high = sorted(np.add(given.turn, usual.turn) - limb.usual[:2])
        swing = given.swing and np.clip(given.swing + (usual.swing or 0) - limb.usual[2], 0, np.pi)
        switches = {name: getattr(joint, name) for name in ("use_angle_limits", "use_swing_limit")}
        start = axes.T @ usual.axes @ usual.start if is_ball else given.start
        write_range(bone, Range(axes, (low, high), swing, start))
        put_values(joint, switches)
