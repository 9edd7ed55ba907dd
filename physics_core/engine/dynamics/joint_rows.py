"""The impulse that each role of row wants, given how fast its measure is changing.

`rate` is substeps a second. Before the bodies move, rows aim for where they should be; in the sweep
after that, which is to `relax`, they only take back speed.
"""

import math

import numpy as np

from ..constants import BIAS, LEAK
from ..joint_layout import LOWER, MOTOR, REST, TILT, TURN, UPPER
from ..native.algebra import TINY, Record
from ..native.jit import function, inline

BRAKING = 0.25  # the share of its force on which a motor counts, to stop at its target


@inline
def violation(row: Record) -> float:
    """How far a limit is passed. Negative: the room that is left."""
    return max(row.marks[LOWER] - row.value, row.value - row.marks[UPPER])


@inline
def lever(joint: Record, row: Record) -> float:
    """What turns the row's value into a distance."""
    return 1.0 if row.measure < TILT else joint.lever


@inline
def _clamp(value: float, lower: float, upper: float) -> float:
    return min(max(value, lower), upper)


@inline
def limit(joint: Record, row: Record, speed: float, relax: bool, rate: float) -> float:
    """A row that touches a limit pushes one way; one with no room between its limits, both."""
    lower, upper = row.marks[LOWER], row.marks[UPPER]
    sign = 1.0 if row.value - lower < upper - row.value else -1.0
    speed = sign * (speed - row.mark_rates[LOWER if sign > 0.0 else UPPER])
    error, force = violation(row), row.force * sign
    fastest = joint.push_limit / lever(joint, row)
    if error < 0.0:
        force += error * rate * row.mass
    elif not relax:
        force += min(error * BIAS * rate * row.mass - force * LEAK, fastest * row.mass)
    force -= speed * row.mass
    # While it eases out, a limit also holds back, or the easing would leave a speed.
    easing = relax and joint.excused and error > 0.0 and speed < fastest
    return sign * (force if lower == upper or easing else max(force, 0.0))


@function
def _motor_speed(row: Record, rate: float) -> float:
    """It stops at its limits, so that it never fights them."""
    lower, upper, target = row.marks[LOWER], row.marks[UPPER], row.marks[REST]
    fastest, gain = abs(row.speed), BIAS * rate
    if math.isnan(target):
        wanted = _clamp(row.speed, (lower - row.value) * gain, (upper - row.value) * gain)
    else:
        way = _clamp(target, lower, upper) - row.value
        stoppable = math.sqrt(2.0 * BRAKING * row.max_force * abs(way / row.moved_mass) + TINY)
        wanted = math.copysign(min(abs(way) * gain, stoppable), way) if way else 0.0
        wanted += row.mark_rates[REST] if lower < target < upper else 0.0
    return _clamp(wanted, -fastest, fastest)


@inline
def drive(rows: np.ndarray, k: int, speed: float, relax: bool, rate: float) -> float:
    """For a spring or a motor."""
    row = rows[k]
    if row.role == MOTOR:
        if not relax:
            row.goal = _motor_speed(row, rate)
        row.demand = row.force + (row.goal - speed) * row.mass
    else:
        if not relax:
            row.goal = row.stiffness * (row.marks[REST] - row.value) + row.damping * row.speed
            row.goal /= rate
        # A spring that looks ahead is stable but loses energy, so only a stiff one does.
        stiffness = row.stiffness / (rate * rate)
        drag = stiffness * min(4.0 * stiffness / (row.mass + TINY), 1.0) + row.damping / rate
        share = row.mass / (row.mass + drag + TINY)
        row.demand = row.force + (row.goal - row.force - drag * speed) * share

    demand = abs(row.demand)
    if row.measure == TURN:  # a ball's three rows share one greatest force
        x, y, z = rows[k - row.axis], rows[k - row.axis + 1], rows[k - row.axis + 2]
        demand = math.sqrt(x.demand**2 + y.demand**2 + z.demand**2)
    most = row.max_force / rate
    return row.demand if demand <= most else row.demand * (most / demand)
