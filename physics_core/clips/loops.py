"""Bends the end of a Clip so that it runs into its start, in place and in speed.

A jointed body is bent about its joint, against the body that it hangs from, so joints stay shut.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from ..errors import KilnError
from ..geometry import quaternions
from ..geometry.placements import compose, seen_from
from ..model import Model, Pose, Track
from .clip import Clip, Deformation
from .reduction import reach_of
from .timing import PAST_THE_SEAM, Timing, comes_round, sampled

_SHORTEST = 3  # frames
_SPEED_BLEND = 8  # frames; matching the speed over more would swing far out on the way
_NOTICEABLE = 0.25  # of a body's reach


def looped(clip: Clip, scene: Model, timing: Timing) -> Clip:
    """`clip` runs PAST_THE_SEAM. The last frame of the result repeats its first."""
    length = len(clip.positions) - PAST_THE_SEAM
    if length < _SHORTEST:
        raise KilnError(f"A loop needs at least {_SHORTEST} frames; lengthen the range or the trim")
    measure, shapes = cache(reach_of), {body.id: body.shape for body in scene.bodies}
    reaches = np.array([measure(shapes[name]) for name in clip.bodies])
    poses = np.concatenate([clip.positions, clip.rotations], axis=-1)  # as in `placements`
    if timing.find_loop:
        lengths = range(max(length // 2, _SHORTEST), length + 1)
        length = min(reversed(lengths), key=lambda length: _mismatch(poses, reaches, length))
    blend, rows = min(max(timing.loop_blend, 1), length - 1), slice(length + PAST_THE_SEAM)

    raw = poses[rows]
    shut, columns = _closed(raw, blend), {name: i for i, name in enumerate(clip.bodies)}
    for holder, mount, body, anchor in _hanging(scene, columns):
        if holder in columns:
            before, after = raw[:, columns[holder]], shut[:, columns[holder]]
        else:
            before = after = _keyed(scene, holder, clip.frame_start + np.arange(rows.stop))
        i = columns[body]
        within = seen_from(compose(before, mount), compose(raw[:, i], anchor))
        bent = compose(compose(after, mount), _closed(within[:, None], blend)[:, 0])
        shut[-blend - 1 :, i] = compose(bent, seen_from(anchor, _still(Pose())))[-blend - 1 :]

    moves, turns = np.split(_changes(raw, shut), 2, axis=-1)
    bends = np.linalg.norm(moves, axis=-1) + np.linalg.norm(turns, axis=-1) * reaches
    faster, spun = (np.gradient(each, axis=0) * clip.frame_rate for each in (moves, turns))
    rows = slice(length + 1)
    return replace(
        clip,
        positions=shut[rows, :, :3].copy(),
        rotations=shut[rows, :, 3:].copy(),
        velocities=clip.velocities[rows] + faster[rows],
        spins=clip.spins[rows] + spun[rows],
        simulated=clip.simulated[rows],
        events=clip.events[clip.events.records["time"] < length / clip.frame_rate],
        warnings=(*clip.warnings, *_warnings(scene, clip, bends.max(axis=0), reaches)),
        loops=True,
        deformations=tuple(_closed_mesh(mesh, length, blend) for mesh in clip.deformations),
    )


def _closed_mesh(mesh: Deformation, length: int, blend: int) -> Deformation:
    gap, next_gap = mesh.positions[:2] - mesh.positions[length : length + 2]
    ahead = np.arange(-blend, 1)[:, None, None]
    positions = mesh.positions[: length + 1].copy()
    positions[-blend - 1 :] += _eased(ahead, blend) * gap
    positions[-blend - 1 :] += _eased(ahead, min(blend, _SPEED_BLEND)) * ahead * (next_gap - gap)
    return replace(mesh, positions=positions)


def _changes(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The move and the turn from each pose to the other."""
    turns = quaternions.turn_between(before[..., 3:], after[..., 3:])
    return np.concatenate([after[..., :3] - before[..., :3], turns], axis=-1)


def _mismatch(poses: np.ndarray, reaches: np.ndarray, length: int) -> float:
    gaps = _changes(poses[length : length + 2], poses[:2])
    gaps[..., 3:] *= reaches[:, None]
    return float((gaps[0] ** 2 + (_SPEED_BLEND * (gaps[1] - gaps[0])) ** 2).sum())


def _closed(path: np.ndarray, blend: int) -> np.ndarray:
    length = len(path) - PAST_THE_SEAM
    gap, next_gap = _changes(path[length : length + 2], path[:2])
    # Near half a turn, the two may have been measured different ways round.
    turns = (quaternions.from_rotation_vector(each[:, 3:]) for each in (gap, next_gap))
    slip = np.hstack([(next_gap - gap)[:, :3], quaternions.turn_between(*turns)])
    ahead = (np.arange(len(path)) - length)[:, None, None]
    for bend in _eased(ahead, blend) * gap, _eased(ahead, min(blend, _SPEED_BLEND)) * ahead * slip:
        turned = quaternions.multiply(
            quaternions.from_rotation_vector(bend[..., 3:]), path[..., 3:]
        )
        path = np.concatenate([path[..., :3] + bend[..., :3], turned], axis=-1)
    return path


def _eased(ahead: np.ndarray, frames: int) -> np.ndarray:
    """From nothing to all at the seam, with no jump in speed or acceleration."""
    share = (1 + ahead / frames).clip(0, 1)
    return share**3 * (10 - 15 * share + 6 * share**2)


def _hanging(
    scene: Model, columns: dict[str, int]
) -> Iterator[tuple[str | None, np.ndarray, str, np.ndarray]]:
    """A tree of joints, holders first: each one's holder and its frame, then its body's."""
    links: dict[str | None, list] = defaultdict(list)
    for joint in scene.joints:
        ends = [(joint.body_a, _still(joint.frame_a)), (joint.body_b, _still(joint.frame_b))]
        for near, far in (ends, ends[::-1]) if joint.enabled is True else ():
            links[near[0]].append((*near, *far))
    seen = {name: None for name in links if name not in columns}
    waiting = deque(seen)
    for root in None, *columns:
        if root not in seen and root in columns:
            seen[root] = None
            waiting.append(root)
        while waiting:
            for holder, mount, body, anchor in links[waiting.popleft()]:
                if body not in seen:
                    seen[body] = None
                    waiting.append(body)
                    yield holder, mount, body, anchor


def _still(pose: Pose) -> np.ndarray:
    return np.array(pose.position + pose.rotation)


def _keyed(scene: Model, name: str | None, frames: np.ndarray) -> np.ndarray:
    """Where the world, or a body that is not simulated, is on the frames of a repeating scene."""
    pose = next((body for body in scene.bodies if body.id == name), Pose())
    times = (frames - scene.frame_start) % scene.frame_count / scene.frame_rate
    return np.hstack([sampled(pose.position, times), sampled(pose.rotation, times)])


def _warnings(scene: Model, clip: Clip, bends: np.ndarray, reaches: np.ndarray) -> Iterator[str]:
    for body in scene.bodies:
        tracks = [value for value in (body.position, body.rotation) if isinstance(value, Track)]
        comes_back = all(comes_round(t, scene.frame_count, scene.frame_rate) for t in tracks)
        if body.type == "animated" and not comes_back:
            yield f'"{body.id}" does not come back to its start, so the loop will jump with it'
            break
    if (
        len(bends)
        and bends[worst := int((bends / reaches).argmax())] > _NOTICEABLE * reaches[worst]
    ):
        yield (
            f'"{clip.bodies[worst]}" is moved by up to {bends[worst]:.2g} m to close the loop, '
            "without colliding; add pre-roll and damping, or switch on Find End"
        )
