"""What a format or an engine can hold, as data. `conversion.convert` fits a Model to it."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..model import Body, Child, Compound, Joint, Model, Pose

# How to bake is no part of an asset, so no target is expected to hold it.
BAKE_SETTINGS = ("frame_rate", "frame_start", "frame_end", "quality", "tolerance", "sleep")

_ALWAYS_HELD = {
    Model: "bodies " + " ".join(BAKE_SETTINGS),
    Body: "group",  # which only a bake heeds
    Compound: "",
    Child: "pose",
    Pose: "position rotation",
}


@dataclass(frozen=True)
class Axes:
    """Where a target's X, Y and Z point in Kiln's axes, and its unit of length in meters.

    Bodies' own axes change as the world's do, so with "x z -y" what lay along Z lies along Y.
    All methods work on the last axis of an array.
    """

    directions: str = "x y z"
    unit: float = 1.0

    @cached_property
    def matrix(self) -> np.ndarray:
        """From Kiln's axes to the target's."""
        words = self.directions.split()
        signs = [[-1.0 if word[0] == "-" else 1.0] for word in words]
        return np.eye(3)[["xyz".index(word[-1]) for word in words]] * signs

    @cached_property
    def handedness(self) -> int:
        return round(np.linalg.det(self.matrix))

    @cached_property
    def back(self) -> "Axes":
        """From the target to Kiln."""
        words = ("-" * int(row.sum() < 0) + "xyz"[abs(row).argmax()] for row in self.matrix.T)
        return Axes(" ".join(words), 1 / self.unit)

    def direction(self, vector: ArrayLike) -> np.ndarray:
        return np.asarray(vector, float) @ self.matrix.T + 0.0  # adding zero turns -0 into 0

    def point(self, position: ArrayLike) -> np.ndarray:
        return self.direction(position) / self.unit

    def size(self, extents: ArrayLike) -> np.ndarray:
        return abs(self.point(extents))

    def spin(self, turn: ArrayLike) -> np.ndarray:
        return self.direction(np.multiply(turn, self.handedness))

    def rotation(self, quaternion: ArrayLike) -> np.ndarray:
        """It stays w, x, y, z."""
        q = np.asarray(quaternion, float)
        return np.concatenate([q[..., :1], self.spin(q[..., 1:])], axis=-1)


Y_UP = Axes("x z -y")


@dataclass(frozen=True, eq=False)
class Target:
    """`holds` names each class of the Model that the target can hold, with its optional fields,
    as words. Those of `Joint` count for every kind of joint. What it does not name is converted or
    listed as lost, so a field that the Model gains is reported until a target takes it up. With
    None, the target holds everything.
    """

    name: str
    label: str
    endings: tuple[str, ...]  # the first is the usual one
    holds: Mapping[type, str] | None
    _: KW_ONLY
    keys: Mapping[type, str] = field(default_factory=dict)  # the fields that may stay Tracks
    axes: Axes = Axes()
    clips: bool = False  # whether takes go along
    moving_meshes: bool = False  # whether a dynamic body may have a triangle mesh
    max_hull_vertices: int | None = None
    reserved: str = ""  # a regular expression for the characters that its names cannot have

    def holds_kind(self, kind: type) -> bool:
        return self.holds is None or kind in self.holds or kind in _ALWAYS_HELD

    def held_fields(self, kind: type) -> set[str]:
        if self.holds is None:
            return {entry.name for entry in fields(kind)}
        return _words(self.holds, kind) | _words(_ALWAYS_HELD, kind)

    def keyed_fields(self, kind: type) -> set[str]:
        return _words(self.keys, kind)


def _words(table: Mapping[type, str], kind: type) -> set[str]:
    kinds = (kind, Joint) if issubclass(kind, Joint) else (kind,)
    return {word for each in kinds for word in table.get(each, "").split()}
