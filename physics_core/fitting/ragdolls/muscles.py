"""What makes a ragdoll follow its animation, and what brings a limp one to rest."""

from collections.abc import Callable
from dataclasses import dataclass, replace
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
from .padding import core_of

FULL_RATE = 40.0  # rad/s: how fast a limb of full strength swings back to its pose
_MAX_LEAD = 0.1  # seconds
_GRAVITY = 9.81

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
        turns = self._ahead(quaternions.multiply(quaternions.conjugate(a), b), strength)
        spring = self._spring(load.inertia, strength)
        if isinstance(joint, BallJoint):
            return replace(joint, spring=spring, target=self._track(turns))
        angles = 2 * np.arctan2(turns[:, 3] * np.copysign(1, turns[:, 0]), abs(turns[:, 0]))
        return replace(joint, spring=replace(spring, rest=self._track(angles)))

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

    def _spring(self, inertia: float, strength: np.ndarray) -> Spring:
        """Critically damped."""
        rate = FULL_RATE * strength
        return Spring(
            stiffness=self._track(inertia * rate**2), damping=self._track(2 * inertia * rate)
        )

    def _ahead(self, turns: np.ndarray, strength: np.ndarray) -> np.ndarray:
        """A damped spring lags by 2 ÷ its rate, so it aims that far ahead."""
        lead = 2 / np.maximum(FULL_RATE * strength, 2 / _MAX_LEAD) * self._frame_rate
        places = (np.arange(len(turns)) + lead).clip(0, len(turns) - 1)
        before = places.astype(int)
        after = np.minimum(before + 1, len(turns) - 1)
        return quaternions.slerp(turns[before], turns[after], places - before)
