"""Lines that are fixed to objects and bones, so that playing or dragging only poses them."""

from collections import defaultdict
from typing import Any

import bpy
import numpy as np

from ..read.meshes import gather

# Within these, lines are posed in NumPy. Past them, the GPU poses them.
_FEW_STROKES, _FEW_LINES = 100, 4000


class Drawing:
    """A style is a body's type or a role. Lines are (n, 2, 3), and each has an owner's row."""

    def __init__(self) -> None:
        self.line_count = 0
        self.is_rigid = True  # posing alone keeps it true on other frames
        self.is_whole = True
        self._strokes: list[tuple[str, int, np.ndarray]] = []
        self._objects: list[Any] = []  # of row 1 and onward; row 0 is the world
        self._uids: list[int] = []
        self._bones: defaultdict[Any, dict[int, int]] = defaultdict(dict)  # a rig's, by row
        self._places = np.zeros(0, int), np.zeros(0, int)  # a view layer's uids, and ours in them

    @property
    def is_small(self) -> bool:
        return len(self._strokes) <= _FEW_STROKES and self.line_count <= _FEW_LINES

    def add_own(self, style: str, lines: np.ndarray, ob: Any, bone: int | None = None) -> None:
        """In the own space of an object, or of its bone with that index."""
        self._objects.append(ob)
        self._uids.append(ob.session_uid)
        if bone is not None:
            self._bones[ob][len(self._objects)] = bone
        self._add(style, len(self._objects), lines)

    def add(self, style: str, lines: np.ndarray, ob: Any = None) -> None:
        """In the world. From now on they move with `ob`."""
        if ob is None:
            self._add(style, 0, lines)
        else:
            self.add_own(style, moved(lines, np.array(ob.matrix_world.inverted_safe())), ob)

    def _add(self, style: str, row: int, lines: np.ndarray) -> None:
        self._strokes.append((style, row, lines))
        self.line_count += len(lines)

    @property
    def lines(self) -> dict[str, list[np.ndarray]]:
        """In the world, as things stand now."""
        matrices, found = self.poses().swapaxes(1, 2), defaultdict(list)
        for style, row, lines in self._strokes:
            found[style].append(moved(lines, matrices[row]))
        return dict(found)

    def packed(self) -> dict[str, np.ndarray]:
        """Each end's three coordinates, and its row."""
        packed = {}
        for style in dict.fromkeys(style for style, *_ in self._strokes):
            rows, lines = zip(*(s[1:] for s in self._strokes if s[0] == style), strict=True)
            ends = packed[style] = np.empty((sum(map(len, lines)), 2, 4), np.float32)
            np.concatenate(lines, out=ends[..., :3])
            ends[..., 3] = np.repeat(rows, list(map(len, lines)))[:, None]
        return packed

    def poses(self) -> np.ndarray:
        """Each row's world matrix, column by column. Raises ReferenceError after a deletion."""
        poses = np.empty((1 + len(self._objects), 4, 4), np.float32)
        poses[0] = np.eye(4)
        if len(self._objects) > _FEW_STROKES:
            self._gather(poses[1:])
        elif self._objects:
            poses[1:] = np.array([ob.matrix_world for ob in self._objects]).swapaxes(1, 2)
        for rig, bones in self._bones.items():
            own, rows = gather(rig.pose.bones, "matrix", np.float32, 4, 4), list(bones)
            poses[rows] = own.take(list(bones.values()), axis=0, mode="clip") @ poses[rows[0]]
        return poses

    def _gather(self, poses: np.ndarray) -> None:
        """One call for a whole view layer is far quicker than one for each object."""
        objects = bpy.context.view_layer.objects
        uids = gather(objects, "session_uid", np.int32)
        if len(self._places[1]) != len(poses) or not np.array_equal(uids, self._places[0]):
            places = np.full(max(uids.max(initial=0), max(self._uids)) + 1, len(uids))
            places[uids] = np.arange(len(uids))
            self._places = uids, places[self._uids]
        matrices = np.empty((len(uids) + 1, 4, 4), np.float32)
        matrices[-1] = 0  # so what is not there any more shrinks to nothing
        objects.foreach_get("matrix_world", matrices[:-1].ravel())
        matrices.take(self._places[1], axis=0, out=poses, mode="clip")


def moved(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return points @ matrix[:3, :3].T + matrix[:3, 3]
