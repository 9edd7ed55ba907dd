"""From a ragdoll's simulated limbs to all the bones that need keys."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..geometry import quaternions
from ..geometry.placements import compose, seen_from
from .clip import Clip, with_columns
from .moves import continuous

_SETTLING = 6.0  # a second: how fast a folded bone goes to its place, as a joint eases to its own
_SLACK = 0.02  # of a bone's length: a joint that parts by less is shown closed


@dataclass(frozen=True, eq=False)
class Puppet:
    """A ragdoll's bones and their animation. Arrays by frame may have one row, which then holds."""

    bones: tuple[str, ...]  # the limbs, holders first; then the bones that are folded into them
    limbs: int
    holders: np.ndarray  # by bone: its limb or, for a limb, the one that it hangs on, or -1
    keyed: np.ndarray  # by bone
    links: np.ndarray  # by bone: it lies between two limbs, so a joint's place depends on it
    poses: np.ndarray  # [frame, bone]: a position and a quaternion, in the world
    reference: int  # the frame, from zero, on which the joints were placed
    influence: np.ndarray  # [frame]
    strengths: np.ndarray  # [frame, limb]
    root_motion: bool  # the last bone is a root, which follows the first limb over the ground


def with_puppets(clip: Clip, puppets: Iterable[Puppet], frame_start: int) -> Clip:
    """The Clip as it is to be keyed. The bones that it gains have no velocities.

    They count as simulated while their limb is. The puppets' rows begin on `frame_start`.
    """
    posed: dict[str, np.ndarray] = {}
    carriers: dict[str, str] = {}
    columns = {body: i for i, body in enumerate(clip.bodies)}
    rows = clip.frame_start - frame_start + np.arange(len(clip.positions))
    if clip.loops:
        rows[-1] = rows[0]
    for puppet in puppets:
        poses = _posed(puppet, clip, columns, rows)
        posed |= {puppet.bones[i]: poses[:, i] for i in np.flatnonzero(puppet.keyed)}
        for bone, holder in zip(puppet.bones, puppet.holders, strict=True):
            if holder >= 0 and bone not in columns:
                carriers[bone] = carriers.get(puppet.bones[holder], puppet.bones[holder])
    if not posed:
        return clip
    added = [bone for bone in posed if bone not in columns]
    columns |= {bone: len(clip.bodies) + i for i, bone in enumerate(added)}

    blank = np.zeros((len(rows), len(added), 7))
    clip = with_columns(clip, added, blank[..., :3], blank[..., 3:])
    clip.simulated[:, [columns[bone] for bone in added]] = False
    for bone, poses in posed.items():
        clip.positions[:, columns[bone]] = poses[:, :3]
        clip.rotations[:, columns[bone]] = continuous(poses[:, 3:])
        if (carrier := columns.get(carriers.get(bone, ""))) is not None:
            clip.simulated[:, columns[bone]] = clip.simulated[:, carrier]
    return clip


def _posed(puppet: Puppet, clip: Clip, columns: dict[str, int], rows: np.ndarray) -> np.ndarray:
    frames = np.arange(len(clip.positions))
    animated, influence, strengths = (
        values.take(rows, axis=0, mode="clip")
        for values in (puppet.poses, puppet.influence, puppet.strengths)
    )
    limbs, holders = puppet.limbs, puppet.holders
    raw, simulated = animated[:, :limbs].copy(), np.zeros((len(frames), limbs), bool)
    for i, limb in enumerate(puppet.bones[:limbs]):
        if (column := columns.get(limb)) is not None:
            raw[:, i] = np.hstack([clip.positions[:, column], clip.rotations[:, column]])
            simulated[:, i] = clip.simulated[:, column]

    own = seen_from(animated[:, holders], animated)
    start = puppet.poses[puppet.reference]
    placed = seen_from(start[holders], start)
    shown = animated.copy()
    for i, holder in enumerate(holders[:limbs]):
        if holder < 0:
            pose = _blend(animated[:, i], raw[:, i], influence)
        else:  # blended in the holder's axes, so that no bone changes length
            pose, anchor = seen_from(raw[:, holder], raw[:, i]), placed[i, :3]
            closed = np.linalg.norm(pose[:, :3] - anchor, axis=1) < _SLACK * np.linalg.norm(anchor)
            pose[closed, :3] = anchor
            pose = compose(shown[:, holder], _blend(own[:, i], pose, influence))
        shown[:, i] = np.where(simulated[:, i, None], pose, raw[:, i])

    # A limp limb's folded bones hold still, and a strong one's go on with their animation.
    folded = np.arange(limbs, len(holders) - puppet.root_motion)
    carriers, links, held = holders[folded], puppet.links[folded], own[:, folded]
    ease = 1 - np.exp(-_SETTLING / clip.frame_rate)
    for frame in frames[1:] if len(puppet.poses) > 1 else ():
        loose = (simulated[frame - 1] & simulated[frame])[carriers]
        share = np.where(links, ease, (2 * strengths[frame, carriers]).clip(0, 1))
        aim = np.where((loose & links)[:, None], placed[folded], held[frame])
        held[frame] = _blend(held[frame - 1], aim, np.where(loose, share, 1.0))
    shown[:, folded] = compose(shown[:, carriers], _blend(own[:, folded], held, influence[:, None]))
    if puppet.root_motion:
        shown[:, -1, :2] += shown[:, 0, :2] - animated[:, 0, :2]
    return shown


def _blend(a: np.ndarray, b: np.ndarray, share: np.ndarray) -> np.ndarray:
    if (share == 1).all():
        return b
    positions = a[..., :3] + (b[..., :3] - a[..., :3]) * share[..., None]
    return np.concatenate([positions, quaternions.slerp(a[..., 3:], b[..., 3:], share)], axis=-1)
