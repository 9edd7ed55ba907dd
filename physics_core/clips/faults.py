"""Keeps count of a bake's errors, and words the ones that missed the tolerance."""

import copy
from collections.abc import Callable

import numpy as np

from ..model import Model
from .clip import Fault

MAX_NAMED = 5


class FaultLog:
    """Its frames are the simulation's own, from zero."""

    def __init__(self, model: Model) -> None:
        self._bodies = model.bodies
        self.worst_overlap: Fault | None = None
        self.worst_joint_gap: Fault | None = None
        self._excesses = np.zeros(len(model.bodies))
        self._first, self._last = np.zeros((2, len(model.bodies)), int)

    def record(
        self, frame: int, overlaps: np.ndarray, gaps: np.ndarray, excesses: np.ndarray
    ) -> None:
        self.worst_overlap = self._worse(self.worst_overlap, overlaps, frame)
        self.worst_joint_gap = self._worse(self.worst_joint_gap, gaps, frame)
        self._first[(excesses > 0) & (self._excesses == 0)] = frame
        self._last[excesses > 0] = frame
        np.maximum(self._excesses, excesses, out=self._excesses)

    def copy(self) -> "FaultLog":
        return copy.deepcopy(self, {id(self._bodies): self._bodies})

    def _worse(self, fault: Fault | None, errors: np.ndarray, frame: int) -> Fault | None:
        worst = int(errors.argmax())
        if errors[worst] > (fault.distance if fault else 0):
            return Fault(float(errors[worst]), self._bodies[worst].id, frame)
        return fault

    def warnings(self, frame_of: Callable[[int], int]) -> tuple[str, ...]:
        missed = np.argsort(-self._excesses, kind="stable")[: np.count_nonzero(self._excesses)]
        lines = [self._warning(i, frame_of) for i in missed[:MAX_NAMED]]
        if len(missed) > MAX_NAMED:
            lines.append(f"{len(missed) - MAX_NAMED:,} more bodies miss the tolerance, by less")
        return tuple(lines)

    def _warning(self, i: int, frame_of: Callable[[int], int]) -> str:
        first, last = frame_of(self._first[i]), frame_of(self._last[i])
        when = f"on frame {first}" if first == last else f"between frames {first} and {last}"
        error = self._excesses[i]
        length = f"{error * 1000:.3g} mm" if error < 0.9995 else f"{error:,.2f} m"
        return (
            f'"{self._bodies[i].id}" misses the tolerance {when}, with an overlap or joint gap of'
            f" up to {length}. Look for something that crushes it, joints"
            " that contradict each other, or a far heavier neighbor"
        )
