"""Joints for bones whose anatomy is not known."""

import numpy as np

from .ranges import Range, angle_between, cone, hinge
from .rig import lineage
from .skeleton import Skeleton

# The degrees of bend at rest that show a knee. Flesh is a less certain sign than the next joint.
_KNEE, _LAST_KNEE = 2, 15
_KEPT_BEND = 0.5  # of the bend at rest: a leg that is built crooked never lies straight


def creature_joints(skeleton: Skeleton, bones: list[int]) -> dict[int, Range]:
    """Paired limbs swing at the trunk, with hinges where they are bent. All else bends evenly."""
    heads, paired = skeleton.rig.heads, [top for pair in skeleton.pairs() for top in pair]
    above = {
        bone: next((b for b in lineage(skeleton.parents, bone)[1:] if b in bones), skeleton.root)
        for bone in bones
    }

    def is_paired(bone: int) -> bool:
        return any(skeleton.is_under(bone, top) for top in paired)

    joints = {}
    for bone in bones:
        onward = [
            b for b in skeleton.chain(bone)[1:] if b in bones and is_paired(b) == is_paired(bone)
        ]
        lower = (heads[onward[0]] if onward else skeleton.tip(bone)) - heads[bone]
        upper = heads[bone] - heads[above[bone]]
        bend = np.degrees(angle_between(upper, lower))
        if not is_paired(bone):
            carries_limbs = any(skeleton.is_under(top, bone) for top in paired)
            joints[bone] = cone(lower, 20, 15) if carries_limbs else cone(lower, 35, 20)
        elif not is_paired(above[bone]):
            joints[bone] = cone(lower, 60, 30)
        elif bend > (_KNEE if onward or skeleton.reach(bone) > 0.1 else _LAST_KNEE):
            axis = np.cross(upper, lower)
            joints[bone] = hinge(upper, lower, axis, min(bend + 90, 150), _KEPT_BEND * bend)
        else:
            joints[bone] = cone(lower, 30, 15)
    return joints
