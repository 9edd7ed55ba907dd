"""A character as it is given: bones and skin in the rest pose, in any one unit of length."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Skin:
    vertices: np.ndarray
    triangles: np.ndarray
    weights: Any  # a sparse array, [vertex, bone]
    worn: np.ndarray  # by vertex: zero for skin, or the number of a mesh that is parented to a bone


@dataclass(frozen=True, eq=False)
class Rig:
    """Parents come before their children, and a root's parent is -1."""

    names: tuple[str, ...]
    parents: np.ndarray
    frames: np.ndarray  # [bone, 4, 4], rigid; a bone lies along its Y
    lengths: np.ndarray
    deforms: np.ndarray
    skin: Skin | None

    @property
    def heads(self) -> np.ndarray:
        return self.frames[:, :3, 3]

    @cached_property
    def tails(self) -> np.ndarray:
        return self.heads + self.frames[:, :3, 1] * self.lengths[:, None]

    def seen_from(self, bone: int, points: np.ndarray) -> np.ndarray:
        return (points - self.heads[bone]) @ self.frames[bone, :3, :3]


def lineage(parents: np.ndarray, bone: int) -> list[int]:
    """The bone, its parent, and so on up to its root."""
    line = []
    while bone >= 0:
        line.append(int(bone))
        bone = parents[bone]
    return line
