"""A generated ragdoll as settings on bones."""

from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Quaternion

from ...physics_core.fitting.ragdolls.generating import Ragdoll
from ...physics_core.fitting.ragdolls.padding import core_of
from ...physics_core.fitting.ragdolls.ranges import Range
from ...physics_core.model import Child, Hull, Pose
from ..properties.ragdolls import BONE_SETTINGS
from ..properties.values import put_values, values_of
from ..read.limbs import Bone, holder_of

LIMB_GROUPS = ("body", "collider", "joint", "limb")


def write_limbs(armature: bpy.types.Object, ragdoll: Ragdoll, density: float) -> None:
    """`density` is in kilograms for a cubic unit of the armature's space."""
    bones = [armature.pose.bones[bone.name] for bone in armature.data.bones]
    clear_limbs(armature)
    for limb in ragdoll.limbs:
        bone = bones[limb.bone]
        bone.kiln.role, bone.kiln.body.use_mass = "BODY", True
        bone.kiln.body.mass = limb.volume * density
        bone.kiln.limb.part = limb.part
        write_pads(bone, limb.shapes)
        if limb.range:
            write_range(bone, limb.range)
    for bone, holder in zip(bones, ragdoll.holders.tolist(), strict=True):
        if holder >= 0 and holder_of(bone) != bones[holder]:
            bone.kiln.limb.holder = bones[holder].name


def clear_limbs(armature: bpy.types.Object) -> None:
    for bone in armature.pose.bones:
        if bone.is_property_set("kiln"):
            for group in "role", *LIMB_GROUPS:  # but not its takes
                bone.kiln.property_unset(group)
        for name in BONE_SETTINGS:
            bone.property_unset(name)


def settings_of(bone: Bone, with_links: bool = True) -> dict:
    """As plain values. Whether the limb is pinned belongs to a shot, so is left out."""
    groups = {name: values_of(getattr(bone.kiln, name), with_links) for name in LIMB_GROUPS}
    return groups | {"strength": bone.kiln_strength}


def put_settings(bone: Bone, values: dict) -> None:
    put_values(bone.kiln, {name: values[name] for name in LIMB_GROUPS})
    bone.kiln_strength = values["strength"]


def write_pads(bone: Bone, shapes: Iterable[Child]) -> None:
    bone.kiln.limb.shapes.clear()
    for child in shapes:
        pad = bone.kiln.limb.shapes.add()
        points, radius = core_of(Child(child.shape, Pose()))
        middle, size = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0)
        turn = Quaternion(child.pose.rotation)
        pad.shape, pad.size = type(child.shape).__name__.upper(), size + 2 * radius
        pad.location = child.pose.position + np.array(turn.to_matrix()) @ middle
        pad.rotation = turn.to_euler()
        if isinstance(child.shape, Hull):
            pad.points = packed((points - middle) / size)


def packed(points: np.ndarray) -> str:
    return " ".join(f"{value:.4f}" for value in points.ravel())


def write_range(bone: Bone, limits: Range) -> None:
    joint = bone.kiln.joint
    bone.kiln.limb.joint_axes, joint.start_rotation = euler(limits.axes), euler(limits.start)
    joint.type = "HINGE" if limits.swing is None else "BALL"
    joint.use_angle_limits, (joint.angle_min, joint.angle_max) = True, limits.turn
    if limits.swing is not None:
        joint.use_swing_limit, joint.swing_limit = True, limits.swing


def euler(rotation: np.ndarray) -> Any:
    return Matrix(rotation.tolist()).to_euler()
