"""The bones that are no limbs, but need keys to keep to the limbs that carry them."""

from collections.abc import Collection, Iterator

import bpy

from ..properties.objects import role_of
from .animation import animated_paths
from .limbs import Bone, holder_of, named_holder


def followers_of(
    armature: bpy.types.Object, limbs: Collection[Bone], root: Bone | None
) -> dict[Bone, Bone]:
    """Each with its limb. `limbs` are those that get keys, and `root` one more bone that does."""
    bones = [b for b in armature.pose.bones if role_of(b) != "BODY" and b != root]
    holders = {bone: holder for bone in bones if (holder := holder_of(bone)) in limbs}
    keyed = {path.rpartition(".")[0] for path in animated_paths(armature)}
    followers: dict[Bone, Bone] = {}
    for bone, holder in holders.items():
        above = holders.get(bone.parent, bone.parent)
        is_plain = above == holder and bone.bone.use_inherit_rotation and not bone.constraints
        counts = bone.bone.use_deform or named_holder(bone) or not bone.constraints
        moves = not is_plain or bone.path_from_id() in keyed
        # An IK constraint moves the bone's parents too, so it must be switched off.
        if counts and moves or any(c.type in ("IK", "SPLINE_IK") for c in bone.constraints):
            followers[bone] = holder
    carried = {limb: limb for limb in limbs} | holders
    for handle, bone in _handles(armature):
        if bone in carried and role_of(handle) != "BODY" and handle != root:
            followers.setdefault(handle, carried[bone])

    # Keys are relative to a bone's parent, so no parent may be steered by a bone that has keys.
    while True:
        keys = {limb: limb for limb in limbs} | followers
        steered = _steered(armature, {*keys, root})
        parents = {bone.parent: limb for bone, limb in keys.items() if bone.parent in steered}
        if not parents:
            return followers
        followers |= parents


def _handles(armature: bpy.types.Object) -> Iterator[tuple[Bone, Bone]]:
    """What bends each B-Bone. One that ends a bone and starts the next keeps to the next."""
    bones = armature.pose.bones
    bendy = [bone for bone in bones if bone.bone.use_deform and bone.bone.bbone_segments > 1]
    for end in "start", "end":
        for bone in bendy:
            handle = getattr(bone.bone, f"bbone_custom_handle_{end}")
            if handle and getattr(bone.bone, f"bbone_handle_type_{end}") != "AUTO":
                yield bones[handle.name], bone


def _steered(armature: bpy.types.Object, keyed: set) -> set[Bone]:
    """Bones without keys that constraints, their own or a parent's, tie to bones with keys."""
    targets = {bone: set(_targets(bone)) for bone in armature.pose.bones if bone not in keyed}
    steered: set[Bone] = set()
    moved, count = keyed - {None}, -1
    while count != (count := len(moved) + len(steered)):
        for bone, own in targets.items():
            if bone.parent in steered or not own.isdisjoint(moved):
                steered.add(bone)
            if bone in steered or bone.parent in moved:
                moved.add(bone)
    return steered


def _targets(bone: Bone) -> Iterator[Bone | None]:
    armature = bone.id_data
    for constraint in bone.constraints:
        for link in getattr(constraint, "targets", [constraint]):
            for prefix in "", "pole_":
                if getattr(link, f"{prefix}target", None) == armature:
                    yield armature.pose.bones.get(getattr(link, f"{prefix}subtarget", ""))
