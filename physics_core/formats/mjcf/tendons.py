"""Tendons: for ropes, and for a ball's limits, since its own range mixes swing and twist."""

import math
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from ...geometry import quaternions
from ...model import Pose
from ...model.surfaces import placed
from ..linkage import X, Y, Z
from ..losses import Note
from ..names import Names
from .elements import add

# A cord from far along a direction of A's to near along one of B's is as long as the first
# distance, less the second times the cosine between the two. These are in meters.
_FAR, _NEAR = 1.0, 0.02
# A limit any quicker makes a dropped ragdoll gain energy. The viewer hides group 4 at first.
_LIMIT = {"solreflimit": (0.02, 1), "group": 4}

_UNITS = np.eye(3)
# Pairs of A's and B's directions whose cosines add up to the sine of each turn, times something
# that is never negative.
_SINES = {
    X: [(-_UNITS[Y], _UNITS[Z])],
    Y: [(_UNITS[X], _UNITS[Z])],
    Z: [(_UNITS[Y], _UNITS[X]), (-_UNITS[X], _UNITS[Y])],
}

End = tuple[str | None, Any]  # a body, and a place on it


class Tendons:
    def __init__(self, section: Element, bodies: dict[str | None, Element], names: Names) -> None:
        self._section, self._bodies, self._names = section, bodies, names

    def add(self, name: str, branches: list[tuple[End, End]], ratio: float, **given: Any) -> None:
        """Its length is the first branch's, plus the others' times `ratio`."""
        tendon = add(self._section, "spatial", name=name, **given)
        for number, ends in enumerate(branches):
            if number:
                add(tendon, "pulley", divisor=1 / ratio)
            for body, position in ends:
                site = self._names.unique(f"{name} site")
                add(self._bodies[body], "site", name=site, pos=position, group=given.get("group"))
                add(tendon, "site", site=site)

    def limit_cone(self, joint: Any, angle: float) -> None:
        if angle < math.pi:
            chord = 2 * _NEAR * math.sin(max(angle, 1e-3) / 2)
            self._limit(joint, "cone", [(_NEAR * _UNITS[Z], _NEAR * _UNITS[Z])], (-1, chord))

    def limit_turn(self, joint: Any, axis: int, limits: Any, note: Note) -> None:
        """Each end is kept on its side by the sine of the angle to it."""
        if limits[1] - limits[0] > math.pi:
            note("Left out limits over half a turn apart, of a joint that turns three ways")
            return
        for word, end, side in ("min", limits[0], -1), ("max", limits[1], 1):
            turn = quaternions.from_rotation_vector(_UNITS[axis] * end)
            cords = [
                (side * _FAR * quaternions.rotate(turn, a), _NEAR * b) for a, b in _SINES[axis]
            ]
            square = len(cords) * math.hypot(_FAR, _NEAR)
            self._limit(joint, f"{word} {'xyz'[axis]}", cords, (square, 2 * square))

    def _limit(self, joint: Any, word: str, cords: list[tuple], lengths: tuple) -> None:
        def on(body: str | None, frame: Pose, point: np.ndarray) -> End:
            return body, placed(point, frame)

        branches = [
            (on(joint.body_a, joint.frame_a, a), on(joint.body_b, joint.frame_b, b))
            for a, b in cords
        ]
        self.add(self._names.unique(f"{joint.id} {word}"), branches, 1, range=lengths, **_LIMIT)
