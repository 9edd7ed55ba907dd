"""World poses as values for an object's or bone's own channels."""

from collections import defaultdict
from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Matrix

from ...physics_core.errors import KilnError
from ..read import transforms
from ..read.animation import DELTAS, animated_paths, rotation_path
from ..read.cast import body_id
from .channels import Owner, get_pose, is_bone, path_to
from .curves import Keys
from .rotations import channel_values
from .spaces import Spaces

_VISIBLE = 2e-4  # a share of a body's size below which shear or a change of scale is not kept


@dataclass(frozen=True, eq=False)
class Motion:
    owner: Owner
    curves: dict[str, Keys]  # by data path
    poses: np.ndarray  # [frame], as `get_pose` gives them
    unit: float  # meters in the world, at the most, for a unit of its location
    keys_scale: bool
    parent_inverse: np.ndarray | None  # to stand in for the object's own
    sheared: bool


def motions_of(owners: list[Owner], spaces: Spaces) -> list[Motion]:
    by_mode = defaultdict(list)
    for owner in owners:
        by_mode[owner.rotation_mode].append(owner)
    return [motion for mode, group in by_mode.items() for motion in _motions(group, mode, spaces)]


def _motions(owners: list[Owner], mode: str, spaces: Spaces) -> list[Motion]:
    local = spaces.simulated(owners)
    starts = np.array([get_pose(owner) for owner in owners])
    parent_inverses, units = {}, np.full(len(owners), spaces.unit)
    for i, owner in enumerate(owners):
        if is_bone(owner) or owner.parent:
            world = spaces.world(owner)
            if is_bone(owner):
                local[:, i] = _bone_basis(owner, world, spaces)
            else:
                local[:, i], parent_inverses[i] = _under_parent(owner, world, spaces)
            sizes = [np.linalg.norm(each[:, :3, :3], axis=1) for each in (world, local[:, i])]
            units[i] *= (sizes[0] / sizes[1]).max()
        if not is_bone(owner):
            _take_off_deltas(owner, local[:, i])

    signs = np.where(starts[:, 7:] < 0, -1.0, 1.0)
    signs[np.linalg.det(local[0, :, :3, :3]) * signs.prod(axis=1) < 0, 0] *= -1
    unmirrored = local[..., :3, :3] * signs[:, None, :]
    scales = np.linalg.norm(unmirrored, axis=-2)
    rotations = unmirrored / scales[..., None, :]
    sheared = transforms.shear(rotations).max(axis=0) > _VISIBLE
    if sheared.any():
        rotations[:, sheared] = transforms.split(unmirrored[:, sheared])[0]
    scales *= signs
    rescaled = (abs(scales - starts[:, 7:]) > _VISIBLE * abs(scales)).any(axis=(0, 2))
    # A clip's scale keys would go on stretching a limp bone.
    keyed = {rig: animated_paths(rig) for rig in {o.id_data for o in owners if is_bone(o)}}
    rescaled |= [is_bone(o) and path_to(o, "scale") in keyed[o.id_data] for o in owners]

    turns = channel_values(rotations, mode, starts[:, 3:7])
    width = turns.shape[-1]
    padding = np.zeros((*turns.shape[:2], 4 - width))
    poses = np.concatenate([local[..., :3, 3], turns, padding, scales], axis=-1).astype(np.float32)
    # Until a body moves, it keeps the very values that it had.
    unmoved = (poses == poses[0]) & np.isclose(poses[0], starts, rtol=1e-6, atol=1e-6)
    poses = np.where(unmoved, starts.astype(np.float32), poses)

    motions = []
    for i, owner in enumerate(owners):
        pose = poses[:, i]
        curves: dict[str, Keys] = {
            "location": pose[:, :3],
            rotation_path(mode): pose[:, 3 : 3 + width],
        }
        if rescaled[i]:
            curves["scale"] = pose[:, 7:]
        curves = {path_to(owner, name): values for name, values in curves.items()} | _held(owner)
        inverse = parent_inverses.get(i)
        motions.append(
            Motion(owner, curves, pose, units[i], bool(rescaled[i]), inverse, sheared[i])
        )
    return motions


def _inverse(matrices: np.ndarray, owner: Owner) -> np.ndarray:
    if not transforms.usable(matrices).all():
        raise KilnError(
            f'Body "{body_id(owner)}": its parent\'s scale is zero on some frame; give it a size'
        )
    return np.linalg.inv(matrices)


def _under_parent(
    ob: bpy.types.Object, world: np.ndarray, spaces: Spaces
) -> tuple[np.ndarray, np.ndarray | None]:
    mount = spaces.mount(ob)
    local = _inverse(mount, ob) @ world
    axes = local[:, :3, :3] / np.linalg.norm(local[:, :3, :3], axis=1, keepdims=True)
    if transforms.shear(axes).max() <= _VISIBLE:
        return local, None
    # An unevenly scaled parent would shear a child that turns, so its stretch is cancelled.
    stretch = transforms.compose(transforms.split(mount[0])[1], np.zeros(3))
    return stretch @ local, np.array(ob.matrix_parent_inverse) @ np.linalg.inv(stretch)


def _take_off_deltas(ob: bpy.types.Object, local: np.ndarray) -> None:
    local[:, :3, 3] -= ob.delta_location[:]
    if (scale := ob.delta_scale[:]) != (1, 1, 1):
        local[:, :3, :3] /= scale
    if ob.rotation_mode == "QUATERNION":
        turn = ob.delta_rotation_quaternion.normalized()
    elif ob.rotation_mode != "AXIS_ANGLE":
        turn = ob.delta_rotation_euler.to_quaternion()
    else:
        return
    if turn[1:] != (0, 0, 0):
        local[:, :3, :3] = np.array(turn.to_matrix()).T @ local[:, :3, :3]


def _bone_basis(bone: bpy.types.PoseBone, world: np.ndarray, spaces: Spaces) -> np.ndarray:
    into_armature = _inverse(spaces.world(bone.id_data), bone)
    rest, poses = bone.bone, into_armature @ world
    if rest.use_inherit_rotation and rest.inherit_scale == "FULL" and rest.use_local_location:
        mount = np.array(rest.matrix_local)
        if bone.parent:
            above = into_armature @ spaces.world(bone.parent)
            mount = above @ np.linalg.inv(rest.parent.matrix_local) @ mount
        return _inverse(mount, bone) @ poses
    if not bone.parent:
        parents: list[dict] = [{}] * len(poses)
    else:
        above = np.broadcast_to(into_armature @ spaces.world(bone.parent), poses.shape)
        parents = [
            {"parent_matrix": Matrix(pose), "parent_matrix_local": rest.parent.matrix_local}
            for pose in above.tolist()
        ]
    return np.array(
        [
            rest.convert_local_to_pose(Matrix(pose), rest.matrix_local, invert=True, **parent)
            for pose, parent in zip(poses.tolist(), parents, strict=True)
        ]
    )


def _held(owner: Owner) -> dict[str, np.ndarray]:
    """Channels of the user's whose animation would move the body off its baked path."""
    if not owner.id_data.animation_data or not (owner.constraints or not is_bone(owner)):
        return {}
    held = {} if is_bone(owner) else {name: getattr(owner, name)[:] for name in DELTAS}
    for constraint in owner.constraints:
        held[constraint.path_from_id("enabled")] = (0.0,)
        held[constraint.path_from_id("mute")] = (1.0,)
    animated = animated_paths(owner.id_data)
    return {path: np.array([held[path]], np.float32) for path in held if path in animated}
