"""What makes a ragdoll follow its animation, and what brings a limp one to rest."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate, combinations
from typing import Any

import numpy as np

from ...geometry import quaternions
from ...model import (
    BallJoint,
    Body,
    Freedom,
    HingeJoint,
    Joint,
    Pose,
    SixAxisJoint,
    Sphere,
    Spring,
)
from ...model.shapes import Compound
from .padding import core_of, overlap
from .ranges import twists_about

# How fast a limb swings back to its pose, in rad/s, is this polynomial of its strength: gentle
# where flinches are tuned, and at full strength firm enough to keep up with a run.
_RATE = np.polynomial.Polynomial([0, 40, 0, 80])
_NARROWING = 6.0  # a second: how fast a limit that the animation widened comes back
_GRAVITY = 9.81
_FRAMES_TRIED = 16  # for a pair of shapes: those on which their bounds overlap most

ToTrack = Callable[[np.ndarray], Any]  # from a row for each frame to a Track, or a constant


@dataclass(frozen=True)
class Load:
    """A limb with all that hangs on it, held out straight from its joint."""

    mass: float
    moment: float
    inertia: float


def middle_of(shape: Compound) -> np.ndarray:
    points = core_of(shape.children[0])[0]
    return (points.min(axis=0) + points.max(axis=0)) / 2


def loads_of(bodies: list[Body], holders: list[int], heads: np.ndarray) -> list[Load]:
    """Holders come before their limbs. `heads` are where the joints are, in any one pose."""
    sums = np.zeros((len(bodies), 3))
    for i in reversed(range(len(bodies))):
        shape, mass = bodies[i].shape, bodies[i].mass
        assert isinstance(shape, Compound) and mass
        points, radius = core_of(shape.children[0])
        spread = float(np.linalg.norm(np.ptp(points, axis=0) + 2 * radius)) / 4
        arm = max(float(np.linalg.norm(middle_of(shape))), spread)
        sums[i] += mass * np.array([1, arm, arm**2 + spread**2])
        if holders[i] >= 0:
            (mass, moment, inertia), step = sums[i], np.linalg.norm(heads[i] - heads[holders[i]])
            farther = moment + mass * step
            sums[holders[i]] += mass, farther, inertia + (moment + farther) * step
    return [Load(*row) for row in sums.tolist()]


def crossings(
    shapes: list[Compound], poses: np.ndarray, active: np.ndarray
) -> set[tuple[int, int]]:
    """The pairs of limbs that `poses` put inside each other, on a frame when both are `active`.

    Both are by frame and limb. Powered limbs would snag on each other there.
    """
    pads = [(limb, *core_of(pad)) for limb, shape in enumerate(shapes) for pad in shape.children]
    cores = [
        quaternions.rotate(poses[:, limb, None, 3:], points) + poses[:, limb, None, :3]
        for limb, points, _ in pads
    ]
    bounds = [(c.min(1) - pad[2], c.max(1) + pad[2]) for c, pad in zip(cores, pads, strict=True)]
    found: set[tuple[int, int]] = set()
    for (i, (a, _, ours)), (j, (b, _, theirs)) in combinations(enumerate(pads), 2):
        if a == b or (a, b) in found:
            continue
        depths = np.minimum(bounds[i][1] - bounds[j][0], bounds[j][1] - bounds[i][0]).min(axis=1)
        depths *= active[:, a] & active[:, b]
        frames = [frame for frame in np.argsort(-depths)[:_FRAMES_TRIED] if depths[frame] > 0]
        if any(overlap((cores[i][frame], ours), (cores[j][frame], theirs)) for frame in frames):
            found.add((a, b))
    return found


class Muscles:
    """Adds to a ragdoll's joints. Arrays have a row for each frame, or just one."""

    def __init__(self, frame_rate: float, track: ToTrack) -> None:
        self._frame_rate, self._track = frame_rate, track

    def stiffened(self, joint: Joint, load: Load, share: np.ndarray) -> Joint:
        """A joint with friction of its own keeps that."""
        if not isinstance(joint, BallJoint | HingeJoint) or joint.friction:
            return joint
        return replace(joint, friction=self._track(share * load.moment * _GRAVITY))

    def powered(
        self, joint: Joint, load: Load, strength: np.ndarray, a: np.ndarray, b: np.ndarray
    ) -> Joint:
        """`a` and `b` are the rotations that the animation gives to the joint's two bodies."""
        if not strength.any() or not isinstance(joint, BallJoint | HingeJoint) or joint.spring:
            return joint
        a = quaternions.multiply(a, joint.frame_a.rotation)
        b = quaternions.multiply(b, joint.frame_b.rotation)
        turns = quaternions.multiply(quaternions.conjugate(a), b)
        spring = self._spring(load.inertia, strength)
        angles = twists_about(turns, np.eye(3)[2])
        if isinstance(joint, BallJoint):
            swings = 2 * np.arcsin(np.hypot(turns[:, 1], turns[:, 2]).clip(0, 1))
            swing = joint.swing_limit
            if isinstance(swing, float):
                swing = self._track(self._widened(swing, swings, strength))
            twist = self._widened_both_ways(joint.twist_limits, angles, strength)
            target = self._track(turns)
            return replace(
                joint, spring=spring, target=target, swing_limit=swing, twist_limits=twist
            )
        # A ball's damping goes by its target's speed untold. Without this, a hinge would lag.
        speeds = np.gradient(angles) * self._frame_rate if len(angles) > 1 else np.zeros(1)
        spring = replace(spring, rest=self._track(angles), speed=self._track(speeds))
        limits = self._widened_both_ways(joint.limits, angles, strength)
        return replace(joint, spring=spring, limits=limits)

    def upright(self, root: Body, guide: Body, load: Load, strength: np.ndarray) -> Joint:
        """Draws the root to a guide that follows its animation, since nothing else balances it."""
        slide = Freedom(spring=self._spring(load.mass, strength))
        turn = Freedom(spring=self._spring(load.inertia, strength))
        return SixAxisJoint(
            guide.id,
            guide.id,
            root.id,
            enabled=self._track(strength > 0),
            grab=False,
            slides=(slide,) * 3,
            turns=(turn,) * 3,
        )

    def pin(self, limb: Body, guide: Body, at: np.ndarray, on: np.ndarray) -> Joint:
        """Holds the point `at` on a limb to a guide's origin."""
        frame = Pose(tuple(at))
        return BallJoint(
            guide.id, guide.id, limb.id, frame_b=frame, enabled=self._track(on), grab=False
        )

    def guide(self, id: str, positions: np.ndarray, rotations: np.ndarray) -> Body:
        """An animated body that collides with nothing."""
        pose = {"position": self._track(positions), "rotation": self._track(rotations)}
        return Body(id, Sphere(0.01), type="animated", layers=(), mask=(), **pose)

    def _widened(self, limit: float, angles: np.ndarray, strength: np.ndarray) -> np.ndarray:
        """An upper limit that gives way to the animation, which a powered joint is to follow."""
        kept = np.exp(-_NARROWING / self._frame_rate)
        needs = (angles - limit).clip(0) * (strength > 0)
        return limit + np.array([*accumulate(needs, lambda last, need: max(need, kept * last))])

    def _widened_both_ways(self, limits: Any, angles: np.ndarray, strength: np.ndarray) -> Any:
        if not isinstance(limits, tuple):  # there are none, or they are keyed
            return limits
        low = -self._widened(-limits[0], -angles, strength)
        return self._track(np.c_[low, self._widened(limits[1], angles, strength)])

    def _spring(self, inertia: float, strength: np.ndarray) -> Spring:
        """Critically damped."""
        rate = _RATE(strength)
        return Spring(
            stiffness=self._track(inertia * rate**2), damping=self._track(2 * inertia * rate)
        )
