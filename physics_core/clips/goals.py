"""What variations are ranked by. Each scores a Clip: more is better, and above zero it is met."""

import math
from dataclasses import dataclass

import numpy as np

from ..errors import KilnError
from ..geometry import quaternions
from ..model import Model, Plane, Shape
from ..model.shapes import children_of
from ..model.values import Vec3, samples
from .clip import Clip
from .timing import resampled, sampled
from .variations import Goal

_LEVEL = math.cos(math.radians(20))  # a side that is tilted more is not up
_BETWEEN = 8  # points of a path that are tried in each frame, since a fast body skips thin regions


def ends_inside(model: Model, body: str, region: str) -> Goal:
    """Scores the meters by which the body's center ends inside a trigger or another body."""
    depths = _Depths.of(model, body, region)
    return lambda clip: float(depths(clip, np.array([len(clip.positions) - 1.0]))[0])


def stays_out(model: Model, body: str, region: str) -> Goal:
    """Scores the meters by which the body's center always keeps clear of a trigger or body."""
    depths = _Depths.of(model, body, region)

    def score(clip: Clip) -> float:
        rows = np.arange((len(clip.positions) - 1) * _BETWEEN + 1) / _BETWEEN
        return -float(depths(clip, rows).max())

    return score


def lands_up(model: Model, body: str, side: Vec3 = (0, 0, 1)) -> Goal:
    """Met if `side`, in the body's axes, ends facing away from gravity. It had better be still."""
    _center(model, body)
    if not 0 < (length := math.hypot(*side)) < math.inf:
        raise KilnError("The side that is to land up has no direction; give one such as (0, 0, 1)")
    down = np.array(samples(model.gravity)[-1])
    up = -down / np.linalg.norm(down) if down.any() else np.array([0, 0, 1])

    def score(clip: Clip) -> float:
        i = clip.bodies.index(body)
        facing = quaternions.rotate(clip.rotations[-1, i], side) @ up / length
        # Less what it may yet tip by in a second, so that one in mid-roll does not count.
        tipping = np.linalg.norm(np.cross(clip.spins[-1, i], up))
        return round(float((facing - _LEVEL) / (1 - _LEVEL) - tipping), 4)

    return score


def _center(model: Model, name: str) -> np.ndarray:
    from ..model.mass import mass_properties  # loads SciPy

    for body in model.bodies:
        if body.id == name and body.ever_dynamic:
            return mass_properties(body).center
    raise KilnError(f'"{name}" is not a dynamic body, so it cannot have a goal')


@dataclass(frozen=True)
class _Depths:
    """How far a body's center is inside a region, each of whose parts counts as its hull."""

    model: Model
    body: str
    center: np.ndarray
    mounts: list  # the region, after the body that carries it
    planes: list[np.ndarray]

    @classmethod
    def of(cls, model: Model, body: str, region: str) -> "_Depths":
        bodies = {each.id: each for each in model.bodies}
        found = (bodies | {each.id: each for each in model.triggers}).get(region)
        if found is None or region == body:
            raise KilnError(f'The goal\'s region "{region}" must be a trigger, or another body')
        carrier = bodies.get(getattr(found, "body", None) or "")
        mounts = [carrier, found] if carrier else [found]
        return cls(model, body, _center(model, body), mounts, _planes(found.shape, region))

    def __call__(self, clip: Clip, rows: np.ndarray) -> np.ndarray:
        origins, rotations = self._poses(clip, self.body, rows)
        points = origins + quaternions.rotate(rotations, self.center)
        for mount in self.mounts:
            origins, rotations = self._poses(clip, mount, rows)
            points = quaternions.rotate(quaternions.conjugate(rotations), points - origins)
        return np.max([-(points @ p[:, :3].T + p[:, 3]).max(axis=1) for p in self.planes], axis=0)

    def _poses(self, clip: Clip, of: object, rows: np.ndarray) -> list[np.ndarray]:
        if (name := getattr(of, "id", of)) in clip.bodies:
            i = clip.bodies.index(name)
            return [
                resampled(values[:, [i]], rows)[:, 0] for values in (clip.positions, clip.rotations)
            ]
        times = (clip.frame_start - self.model.frame_start + rows) / clip.frame_rate
        return [sampled(getattr(of, field), times) for field in ("position", "rotation")]


def _planes(shape: Shape, name: str) -> list[np.ndarray]:
    from scipy.spatial import ConvexHull, QhullError

    from ..model.surfaces import placed, surface

    if isinstance(shape, Plane):
        return [np.array([[0.0, 0.0, 1.0, 0.0]])]
    parts = (placed(surface(part)[0], pose) for part, pose, _ in children_of(shape))
    try:
        return [ConvexHull(points).equations for points in parts]
    except QhullError:
        raise KilnError(f'The goal\'s region "{name}" is flat; give it a volume') from None
