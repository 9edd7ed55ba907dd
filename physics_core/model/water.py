"""A body of water."""

from dataclasses import dataclass

import numpy as np

from ..errors import KilnError
from .forces import Force
from .values import (
    ZERO,
    Track,
    Vec3,
    array,
    between,
    checked,
    flag,
    integer,
    keyable,
    number,
    optional,
    positive,
    tuple_of,
    vector,
)

FEWEST_CELLS, MOST_CELLS = 8, 1024
CELLS_IN_A_WAVE = 4  # the surface cannot show a shorter one


def _resolution(value: int) -> int:
    if not FEWEST_CELLS <= (value := integer(value)) <= MOST_CELLS:
        raise KilnError(f"is {value:,}; make it between {FEWEST_CELLS} and {MOST_CELLS:,}")
    return value


@dataclass(frozen=True, eq=False, kw_only=True)
class Water(Force):
    """Its surface at rest is its own XY plane, round its origin. Its sides are upright."""

    size: tuple[float, float] = checked(tuple_of(positive, 2), (10.0, 10.0))
    depth: float | Track | None = checked(optional(keyable(positive)), None)  # None: bottomless
    # Closed lines within `size`, as rows of x₀, y₀, x₁, y₁. None: it fills all of that.
    shore: np.ndarray | None = checked(optional(array(np.float64, 4)), None)

    density: float | Track = checked(keyable(between(0)), 1000.0)  # kg/m³
    drag: float | Track = checked(keyable(between(0)), 1.0)  # the coefficient
    current: Vec3 | Track = checked(keyable(vector), ZERO)

    wave_height: float | Track = checked(keyable(between(0)), 0.0)  # from trough to crest
    wave_length: float = checked(positive, 3.0)
    wave_heading: float = checked(number, 0.0)  # radians from its X toward its Y
    irregularity: float = checked(between(0, 1), 0.6)  # the share of energy in other waves
    seed: int = checked(integer, 0)

    ripples: float = checked(between(0, 1), 0.5)  # the share of what bodies displace
    calming: float = checked(between(0, 1), 0.015)  # the ripples' damping ratio
    reflects: bool = checked(flag, False)  # whether ripples come back from the shore
    resolution: int = checked(_resolution, 128)  # points along its longer side

    @property
    def cell(self) -> float:
        return max(self.size) / (self.resolution - 1)

    def _subject(self) -> str:
        return f'Water "{self.id}"'

    def _check_together(self) -> None:
        if self.body is not None:
            raise KilnError("it cannot ride on a body; key its position instead")
        if isinstance(self.rotation, Track):
            raise KilnError("it cannot turn; give it one rotation")
        if self.wave_height != 0 and self.wave_length < (least := CELLS_IN_A_WAVE * self.cell):
            raise KilnError(
                f"its waves are {self.wave_length:.3g} m long, but its surface shows none under "
                f"{least:.3g} m; lengthen them, or raise its resolution"
            )
        if self.shore is not None:
            starts, ends = (sorted(part.tolist()) for part in np.hsplit(self.shore, 2))
            if starts != ends:
                raise KilnError("its shore is not closed; start a line where each one ends")
