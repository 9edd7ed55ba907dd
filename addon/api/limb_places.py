"""Where a limb's shapes and joint are on the current frame."""

from typing import Any

import numpy as np
from mathutils import Matrix

from ...physics_core.fitting.ragdolls.muscles import middle_of
from ..read import transforms
from ..read.joints import joint_frames
from ..read.limbs import Bone, holder_of, holder_side, shape_of
from .joint_ranges import PlacedJoint


def bone_matrix(bone: Bone) -> Matrix:
    return bone.id_data.matrix_world @ bone.matrix


def pad_matrix(bone: Bone, pad: Any) -> Matrix:
    return bone_matrix(bone) @ Matrix.LocRotScale(pad.location, pad.rotation, None)


def limb_middle(bone: Bone) -> np.ndarray:
    """What a pin holds, in the world."""
    return (np.array(bone_matrix(bone)) @ (*middle_of(shape_of(bone)), 1))[:3]


def placed_limb_joint(bone: Bone) -> PlacedJoint | None:
    """None for a root."""
    if not (holder := holder_of(bone)):
        return None
    axes = np.array(bone_matrix(holder)) @ holder_side(bone, holder)
    transforms.check_usable(axes)
    frame = joint_frames(axes[None], ["Z"])[0]
    frame[:3, 3] = bone_matrix(bone).translation
    if transforms.mirrored(axes):
        frame[:3, 1] *= -1
    girth = max((max(pad.size) for pad in bone.kiln.limb.shapes), default=bone.bone.length)
    return PlacedJoint(bone.kiln.joint, frame, 0.6 * girth * abs(bone_matrix(bone).median_scale))
