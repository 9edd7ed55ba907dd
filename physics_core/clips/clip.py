"""The result of a bake."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..model import Events


@dataclass(frozen=True)
class Fault:
    """The worst error of one kind in a bake: how large it was, where and when."""

    distance: float  # meters
    body: str
    frame: int


@dataclass(frozen=True, eq=False)
class Deformation:
    """A mesh animation. Without `faces`, it moves the vertices that the object has."""

    id: str
    positions: np.ndarray  # [frame, vertex, 3], in the world
    faces: np.ndarray | None = None  # [face, corner]
    uvs: np.ndarray | None = None  # [vertex, 2], for those faces


@dataclass(frozen=True, eq=False)
class Clip:
    """The motion of every body that is ever dynamic, in the world. Arrays are [frame, body]."""

    bodies: tuple[str, ...]
    frame_start: int
    frame_rate: float
    positions: np.ndarray  # of the bodies' origins
    rotations: np.ndarray  # w, x, y, z; the sign is continuous, so whole turns can be counted
    velocities: np.ndarray  # of the centres of mass
    spins: np.ndarray  # rad/s
    simulated: np.ndarray  # False where the pose is the Model's own: an animated body's
    worst_overlap: Fault | None
    worst_joint_gap: Fault | None
    warnings: tuple[str, ...]
    seconds: float  # spent building the world and stepping it, compilation aside
    events: Events = field(default_factory=Events)
    loops: bool = False  # its last frame repeats its first
    stopped: bool = False  # short of its end
    resumed: int | None = None  # the frame up to which an earlier bake was taken over
    deformations: tuple[Deformation, ...] = ()

    @property
    def frame_end(self) -> int:
        return self.frame_start + len(self.positions) - 1


def with_columns(
    clip: Clip, ids: Sequence[str], positions: np.ndarray, rotations: np.ndarray
) -> Clip:
    """With more things to key, which count as simulated but have no velocities."""
    still = np.zeros_like(positions)
    added = {"positions": positions, "rotations": rotations, "velocities": still, "spins": still}
    added["simulated"] = np.ones(positions.shape[:2], bool)
    joined: dict = {name: np.hstack([getattr(clip, name), new]) for name, new in added.items()}
    return replace(clip, bodies=(*clip.bodies, *ids), **joined)
