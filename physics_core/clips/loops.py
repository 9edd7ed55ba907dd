"""Bends the end of a Clip so that it runs into its start, in place and in speed.

A jointed body is bent about its joint, against the body that it hangs from, so joints stay shut.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from ..errors import KilnError
from ..geometry import quaternions
from ..model import Model, Pose, Track
from .clip import Clip, Deformation
from .reduction import reach_of
from .timing import PAST_THE_SEAM, Timing, comes_round, sampled

_SHORTEST = 3  # frames
_SPEED_BLEND = 8  # frames; matching the speed over more would swing far out on the way
_NOTICEABLE = 0.25  # of a body's reach


class _Path(NamedTuple):
    """Poses whose first axis, if they have more than one, is the frame."""

    positions: np.ndarray
    rotations: np.ndarray

    def then(self, inner: "_Path") -> "_Path":
        positions = self.positions + quaternions.rotate(self.rotations, inner.positions)
        return _Path(positions, quaternions.multiply(self.rotations, inner.rotations))

    def inverse(self) -> "_Path":
        back = quaternions.conjugate(self.rotations)
        return _Path(-quaternions.rotate(back, self.positions), back)


def looped(clip: Clip, scene: Model, timing: Timing) -> Clip:
    """`clip` runs PAST_THE_SEAM. The last frame of the result repeats its first."""
    length = len(clip.positions) - PAST_THE_SEAM
    if length < _SHORTEST:
        raise KilnError(f"A loop needs at least {_SHORTEST} frames; lengthen the range or the trim")
    measure, shapes = cache(reach_of), {body.id: body.shape for body in scene.bodies}
    reaches = np.array([measure(shapes[name]) for name in clip.bodies])
    if timing.find_loop:
        lengths = range(max(length // 2, _SHORTEST), length + 1)
        length = min(reversed(lengths), key=lambda length: _mismatch(clip, reaches, length))
    blend, rows = min(max(timing.loop_blend, 1), length - 1), slice(length + PAST_THE_SEAM)

    raw = _Path(clip.positions[rows], clip.rotations[rows])
    shut, columns = _closed(raw, blend), {name: i for i, name in enumerate(clip.bodies)}
    for holder, mount, body, anchor in _hanging(scene, columns):
        if holder in columns:
            before, after = (_column(path, columns[holder]) for path in (raw, shut))
        else:
            before = after = _keyed(scene, holder, clip.frame_start + np.arange(rows.stop))
        i = columns[body]
        within = before.then(mount).inverse().then(_column(raw, i).then(anchor))
        within = _closed(_Path(*(part[:, None] for part in within)), blend)
        path = after.then(mount).then(_column(within, 0)).then(anchor.inverse())
        shut.positions[-blend - 1 :, i] = path.positions[-blend - 1 :]
        shut.rotations[-blend - 1 :, i] = path.rotations[-blend - 1 :]

    moves = shut.positions - raw.positions
    turns = _turns(raw.rotations, shut.rotations)
    bends = np.linalg.norm(moves, axis=-1) + np.linalg.norm(turns, axis=-1) * reaches
    rows = slice(length + 1)
    return replace(
        clip,
        positions=shut.positions[rows],
        rotations=shut.rotations[rows],
        velocities=(clip.velocities[: len(moves)] + np.gradient(moves, axis=0) * clip.frame_rate)[
            rows
        ],
        spins=(clip.spins[: len(turns)] + np.gradient(turns, axis=0) * clip.frame_rate)[rows],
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


def _column(path: _Path, i: int) -> _Path:
    return _Path(path.positions[:, i], path.rotations[:, i])


def _turns(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    return quaternions.to_rotation_vector(
        quaternions.multiply(after, quaternions.conjugate(before))
    )


def _gaps(path: _Path, length: int) -> np.ndarray:
    """From the two frames after a loop to its first two: [2, body, move and turn]."""
    late = slice(length, length + 2)
    moves = path.positions[:2] - path.positions[late]
    return np.concatenate([moves, _turns(path.rotations[late], path.rotations[:2])], axis=-1)


def _mismatch(clip: Clip, reaches: np.ndarray, length: int) -> float:
    gaps = _gaps(_Path(clip.positions, clip.rotations), length)
    gaps[..., 3:] *= reaches[:, None]
    return float((gaps[0] ** 2 + (_SPEED_BLEND * (gaps[1] - gaps[0])) ** 2).sum())


def _closed(path: _Path, blend: int) -> _Path:
    length = len(path.positions) - PAST_THE_SEAM
    gap, next_gap = _gaps(path, length)
    # Near half a turn, the two may have been measured different ways round.
    turns = (quaternions.from_rotation_vector(each[:, 3:]) for each in (gap, next_gap))
    slip = np.hstack([(next_gap - gap)[:, :3], _turns(*turns)])
    ahead = (np.arange(len(path.positions)) - length)[:, None, None]
    for bend in _eased(ahead, blend) * gap, _eased(ahead, min(blend, _SPEED_BLEND)) * ahead * slip:
        turn = quaternions.from_rotation_vector(bend[..., 3:])
        path = _Path(path.positions + bend[..., :3], quaternions.multiply(turn, path.rotations))
    return path


def _eased(ahead: np.ndarray, frames: int) -> np.ndarray:
    """From nothing to all at the seam, with no jump in speed or acceleration."""
    share = (1 + ahead / frames).clip(0, 1)
    return share**3 * (10 - 15 * share + 6 * share**2)


def _hanging(
    scene: Model, columns: dict[str, int]
) -> Iterator[tuple[str | None, _Path, str, _Path]]:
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


def _still(pose: Pose) -> _Path:
    return _Path(np.array(pose.position), np.array(pose.rotation))


def _keyed(scene: Model, name: str | None, frames: np.ndarray) -> _Path:
    """Where the world, or a body that is not simulated, is on the frames of a repeating scene."""
    pose = next((body for body in scene.bodies if body.id == name), Pose())
    times = (frames - scene.frame_start) % scene.frame_count / scene.frame_rate
    return _Path(sampled(pose.position, times), sampled(pose.rotation, times))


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
