"""Which bones hang on which limbs, and the limbs' shapes."""

from functools import lru_cache
from itertools import combinations
from typing import Any, NamedTuple

import bpy
import numpy as np
from mathutils import Euler

from ...physics_core.errors import KilnError, naming
from ...physics_core.fitting.ragdolls import padding
from ...physics_core.fitting.ragdolls.ranges import Range
from ...physics_core.model import Box, Capsule, Child, Compound, Hull
from ...physics_core.model.surfaces import surface
from ..properties.objects import role_of
from ..properties.ragdolls import limbs_of
from . import transforms
from .cast import body_id
from .joints import start_matrix

Bone = Any  # a PoseBone
_EVEN = 0.02  # a capsule or box whose bone is scaled more unevenly than this becomes a hull


class Pad(NamedTuple):
    """A KilnPad's values, by which equal ones share a shape."""

    shape: str
    location: tuple[float, ...]
    rotation: tuple[float, ...]
    size: tuple[float, ...]
    points: str


def about(bone: Bone) -> str:
    return f'Bone "{body_id(bone)}"'


def named_holder(bone: Bone) -> str:
    return bone.kiln.limb.holder if bone.is_property_set("kiln") else ""


def holder_of(bone: Bone) -> Bone | None:
    """The limb that a bone is folded into or, if it is a limb itself, jointed to."""
    seen = {bone}
    while True:
        if (name := named_holder(bone)) and name not in bone.id_data.pose.bones:
            raise KilnError(f'{about(bone)} is held by "{name}", which is gone; pick another bone')
        bone = bone.id_data.pose.bones[name] if name else bone.parent
        if bone in seen:
            raise KilnError(f"{about(bone)} is held by itself; pick another bone")
        if bone is None or role_of(bone) == "BODY":
            return bone
        seen.add(bone)


def limb_tree(armature: bpy.types.Object) -> dict[Bone, Bone | None]:
    """Each limb and its holder, which comes before it."""
    holders = {bone: holder_of(bone) for bone in limbs_of(armature)}
    tree: dict[Bone, Bone | None] = {}
    while ready := {b: h for b, h in holders.items() if b not in tree and (not h or h in tree)}:
        tree |= ready
    for bone in holders.keys() - tree.keys():
        raise KilnError(f"{about(bone)} is held by a limb that it holds; pick another bone")
    return tree


def pads_of(bone: Bone) -> tuple[Pad, ...]:
    stored = bone.kiln.limb.shapes
    return tuple(Pad(p.shape, p.location[:], p.rotation[:], p.size[:], p.points) for p in stored)


def shape_of(bone: Bone, stretch: np.ndarray | None = None) -> Compound:
    """In the bone's own space, or after a 3 × 3 `stretch`."""
    with naming(about(bone)):
        if not (pads := pads_of(bone)):
            raise KilnError("it has no shape; add one, or generate the ragdoll again")
        return _shape(pads, tuple((np.eye(3) if stretch is None else stretch).ravel()))


def joint_axes(bone: Bone) -> np.ndarray:
    """The holder's side of a limb's joint, in the bone's space at rest."""
    turn = np.array(Euler(bone.kiln.limb.joint_axes).to_matrix())
    return transforms.compose(turn, np.zeros(3))


def holder_side(bone: Bone, holder: Bone) -> np.ndarray:
    """The same in the holder's space."""
    return np.array(holder.bone.matrix_local.inverted() @ bone.bone.matrix_local) @ joint_axes(bone)


def range_of(bone: Bone) -> Range | None:
    """None unless its joint is a ball or a hinge."""
    joint = bone.kiln.joint
    if joint.type not in ("BALL", "HINGE"):
        return None
    turn = (joint.angle_min, joint.angle_max) if joint.use_angle_limits else (-np.pi, np.pi)
    swing = None if joint.type == "HINGE" else joint.swing_limit if joint.use_swing_limit else np.pi
    return Range(joint_axes(bone)[:3, :3], turn, swing, start_matrix(joint)[:3, :3])


def turns_of(tree: dict[Bone, Bone]) -> np.ndarray:
    """How each limb is turned from its rest now, as seen from its holder: quaternions."""
    rests = np.array(
        [h.bone.matrix_local.inverted() @ b.bone.matrix_local for b, h in tree.items()]
    )
    above, own = (np.array([bone.matrix for bone in bones]) for bones in (tree.values(), tree))
    hidden = ~(transforms.usable(above) & transforms.usable(own))
    above[hidden], own[hidden] = np.eye(4), rests[hidden]
    turns = transforms.relative(transforms.rigid(above) @ rests, transforms.rigid(own))
    return transforms.to_quaternions(turns[:, :3, :3])


def jointed(armature: bpy.types.Object) -> dict[Bone, Bone]:
    """The limbs that have a ball or a hinge, with their holders."""
    return {b: holder for b, holder in limb_tree(armature).items() if holder and range_of(b)}


def rest_overlaps(limbs: list[Bone]) -> tuple[tuple[int, int], ...]:
    """The pairs of limbs whose shapes overlap in the rest pose."""
    rests = (tuple(np.ravel(bone.bone.matrix_local)) for bone in limbs)
    return _overlaps(tuple(zip(map(pads_of, limbs), rests, strict=True)))


@lru_cache(maxsize=64)
def _overlaps(limbs: tuple) -> tuple[tuple[int, int], ...]:
    cores = [
        [padding.core_of(_child(pad, np.reshape(rest, (4, 4)))) for pad in pads]
        for pads, rest in limbs
    ]
    pairs = combinations(range(len(limbs)), 2)
    return tuple(
        (a, b) for a, b in pairs if any(padding.overlap(p, q) for p in cores[a] for q in cores[b])
    )


@lru_cache(maxsize=4096)
def _shape(pads: tuple[Pad, ...], stretch: tuple[float, ...]) -> Compound:
    matrix = transforms.compose(np.reshape(stretch, (3, 3)), np.zeros(3))
    return Compound(tuple(_child(pad, matrix) for pad in pads))


def _child(pad: Pad, outer: np.ndarray) -> Child:
    if min(pad.size) <= 0:
        raise KilnError("one of its shapes has no size; make it greater than zero")
    own = transforms.compose(np.array(Euler(pad.rotation).to_matrix()), np.array(pad.location))
    matrix = outer @ own
    stretch = transforms.split(matrix)[1]
    scale = abs(np.linalg.det(stretch)) ** (1 / 3)
    pose = transforms.to_poses(transforms.rigid(matrix)[None], 1.0)[0]
    size = np.array(pad.size) * scale
    shape: Any = Box(tuple(size))
    if pad.shape == "CAPSULE":
        shape = Capsule(size[0] / 2, max(size[2] - size[0], 0.0))
    if pad.shape == "HULL" and pad.points:
        points = np.array(pad.points.split(), float).reshape(-1, 3) * pad.size
        shape = Hull(points @ stretch.T)
    elif abs(abs(stretch) / scale - np.eye(3)).max() > _EVEN:
        shape = Hull(surface(shape, 8)[0] @ stretch.T / scale)
    return Child(shape, pose)
