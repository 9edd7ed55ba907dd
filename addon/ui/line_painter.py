"""Puts a Drawing on the screen, each line also faintly where it is hidden."""

from typing import Any, NamedTuple

import gpu
import numpy as np

from . import posing
from .strokes import Drawing
from .viewport import batch_of, line_shader, over_surfaces


class Style(NamedTuple):
    color: tuple[float, float, float]
    width: float = 1.5
    opacity: float = 0.9
    hidden_opacity: float = 0.12  # behind other things


STYLES = {
    "DYNAMIC": Style((0.25, 1.0, 0.45)),
    "ANIMATED": Style((0.85, 0.45, 1.0)),
    "FIXED": Style((0.25, 0.7, 1.0)),
    "GROUND": Style((0.25, 0.7, 1.0), 1.0, 0.35, 0.0),
    "FORCE": Style((1.0, 0.45, 0.3), 2.0, 0.9, 0.4),
    "TRIGGER": Style((0.3, 0.95, 0.9), 1.5, 0.9, 0.4),
    "WATER": Style((0.35, 0.8, 1.0), 2.0, 0.9, 0.4),
    "SOFT": Style((1.0, 0.55, 0.8), 2.0, 1.0, 0.6),
    "STOP": Style((1.0, 0.15, 0.15), 3.0, 1.0, 0.6),
    "JOINT": Style((1.0, 0.9, 0.2), 2.0, 1.0, 0.6),
}


class LinePainter:
    """A few lines are wide. Many are thin, and stay on the GPU while their owners move."""

    def __init__(self, drawing: Drawing) -> None:
        """Needs no GPU."""
        self._drawing, self._is_small = drawing, drawing.is_small
        self._packed = {} if self._is_small else drawing.packed()
        self._batches: dict[str, Any] = {}
        self._poses: Any = None

    def pose(self) -> None:
        if self._is_small:
            self._batches = {
                style: batch_of(line_shader(), "LINES", pos=np.vstack(lines))
                for style, lines in self._drawing.lines.items()
            }
            return
        while self._packed:
            style, ends = self._packed.popitem()
            self._batches[style] = batch_of(posing.shader(False), "LINES", point=ends)
        self._poses = posing.texture_of(self._drawing.poses())

    def paint(self) -> None:
        with over_surfaces():
            for name, batch in self._batches.items():
                style = STYLES[name]
                shader = line_shader(style.width) if self._is_small else posing.bound(self._poses)
                for test, opacity in (
                    ("GREATER", style.hidden_opacity),
                    ("LESS_EQUAL", style.opacity),
                ):
                    gpu.state.depth_test_set(test)
                    shader.uniform_float("color", (*style.color, opacity))
                    batch.draw(shader)
