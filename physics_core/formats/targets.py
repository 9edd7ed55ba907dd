"""What a format or an engine can hold, as data. `conversion.convert` fits a Model to it."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..geometry import matrices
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
    """Where a file's X, Y and Z point in Kiln's axes.

    Bodies' own axes change as the world's do, so with "x z -y" what lay along Z lies along Y.
    """

    directions: str = "x y z"

    @cached_property
    def matrix(self) -> np.ndarray:
        """4 × 4, from Kiln's axes to the file's."""
        words = self.directions.split()
        signs = [[-1.0 if word[0] == "-" else 1.0] for word in words]
        rows = np.eye(3)[["xyz".index(word[-1]) for word in words]] * signs
        return matrices.compose(rows, np.zeros(3))

    def point(self, vectors: ArrayLike) -> np.ndarray:
        return np.asarray(vectors, float) @ self.matrix[:3, :3].T + 0.0  # which turns -0 into 0

    def size(self, extents: ArrayLike) -> np.ndarray:
        return abs(self.point(extents))

    def frame(self, frames: np.ndarray) -> np.ndarray:
        return self.matrix @ frames @ self.matrix.T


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
