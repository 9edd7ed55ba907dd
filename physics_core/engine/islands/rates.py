"""Chooses each island's steps and substeps, from its motion and from the errors that it makes.

A step finds contacts; a substep solves them. Sag and joint gaps fall with the square of the
substep, and overlap that comes as a surprise falls with the step. All of it is counted in steps,
never in seconds of work, so a bake gives the same bits on any machine that rounds alike.
"""

import math

import numpy as np

from ..constants import IMPACT, REFERENCE_GRAVITY
from ..native.algebra import Record
from ..native.jit import function, inline, kernel

AIM = 0.7  # of the limit: rates are set for this much error, so that few ticks are done again
HALF_LIFE = 0.1  # seconds, of the memory of an error
HYSTERESIS = 0.55  # a rate is kept until this share of it would do
CALM_SPEED = 0.3  # an island that is slower than this gets no allowance for impact

# The rest are for a tolerance of 0.2% of a body's size, and scale with the root of that.
NORMAL_SHARE = 0.002
TURN_PER_STEP = 0.1  # radians, of a body that is near another, if the island can spare the work
MAX_TURN_PER_STEP = 1.0  # and if it cannot
TURN_PER_SUBSTEP = 0.05
MAX_STEP_RATE = 4000.0
MAX_RATE = 200_000.0

# Work is substeps a second times constraints.
SPARE_WORK = 0.1e6  # an island is given this much unasked, up to GENEROSITY times its need
GENEROSITY = 10.0
LUXURY = 3.0  # and up to this many times the rate that its errors call for
PATH_WORK = 3e6  # while it moves, no more than this is spent on sums along stacks and chains
SMALL = 64  # but an island of no more constraints can afford the finest rate
MAX_WORK = 1e8
ROW_WORK = 4  # toward that, a joint's row counts as this many contacts, since it is solved alone

BOUNCE_NEED = 4.0  # a bounce is as hard to get right as a stack this deep
CALM_SPARE = 3.0  # errors show most in what stands still, and it soon sleeps, so it is given more
SWAY_NEED = 1.25  # with less than this times its need, a tall stack sways too long to sleep
MAX_RISE, MAX_STEP_RISE = 8.0, 4.0  # the most by which one error can multiply each rate
SURPRISE_AIM = 0.8  # as AIM, for overlap that the solver did not see coming
FAR_OFF = 2.0  # a tick within its limit is still done again if it wants this many times the rate


@inline
def _effort(island: Record) -> float:
    return math.sqrt(NORMAL_SHARE / min(max(island.share, 1e-5), 0.1))


@inline
def _affordable(island: Record, work: float) -> float:
    """The rate that this much work buys. A coarse tolerance asks for speed, and gets less still."""
    effort = _effort(island)
    return work * effort * min(effort, 1.0) / max(island.constraints, 1)


@inline
def _spare_rate(island: Record) -> float:
    if island.speed >= CALM_SPEED:
        return _affordable(island, SPARE_WORK)
    quickness = math.sqrt(island.share / island.tolerance)  # small things topple sooner
    return _affordable(island, SPARE_WORK * CALM_SPARE * max(quickness, 1.0))


@inline
def _rung(count: float) -> int:
    """Rounds up to 1, 2, 3, 4, 6, 8, 12…, so that many islands can share a batch."""
    rung = 1
    while rung < count * (1 - 1e-9) and rung < 1 << 20:
        rung += rung // 3 if rung % 3 == 0 else max(rung // 2, 1)
    return rung


@inline
def _constrained_rate(island: Record) -> float:
    """What contacts and joints need before any error has been seen.

    They are springs. At `single` a body sags into another by a fifth of a tolerance, at `need` a
    stack of like bodies does, and below `upright` a column of them buckles under its own weight.
    """
    single, spare = math.sqrt(REFERENCE_GRAVITY / island.tolerance), _spare_rate(island)
    need = single * max(island.depth, 1)
    upright = need * math.sqrt(island.share * island.depth)
    bounce = BOUNCE_NEED * single if island.bouncy and island.struck else 0.0
    generous, calm = GENEROSITY * max(need, bounce), island.speed < CALM_SPEED
    if calm and island.rate == 0.0:  # its loads are not known yet
        generous *= GENEROSITY
    rate = max(upright, min(generous, spare), SWAY_NEED * need if calm else 0.0)
    if island.jointed:  # a swing loses energy in proportion to the substep
        rate = max(rate, min(GENEROSITY * single, _affordable(island, PATH_WORK)))
    return rate


@function
def _counts(island: Record, tick: float) -> tuple[int, int]:
    """The steps in a tick, and the substeps in a step."""
    effort = _effort(island)
    step_rate = min(island.contact_spin * effort / TURN_PER_STEP, _spare_rate(island))
    step_rate = max(
        step_rate,
        island.contact_spin * effort / MAX_TURN_PER_STEP,
        island.wanted_step_rate,
    )
    steps = _rung(min(step_rate, MAX_STEP_RATE * effort) * tick)

    rate = max(island.spin * effort / TURN_PER_SUBSTEP, island.wanted_rate)
    if island.constraints or island.contact_spin:
        rate = max(rate, _constrained_rate(island))
    if HYSTERESIS * island.rate < rate <= island.rate:
        rate = island.rate
    work = max(island.constraints + ROW_WORK * island.joint_rows, 1)
    rate = min(rate, MAX_RATE * effort, MAX_WORK * effort / work)
    return steps, _rung(rate * tick / steps)


@kernel
def choose(islands: np.ndarray, tick: float) -> None:
    for island in islands:
        island.steps, island.substeps = _counts(island, tick)
        island.pending = True


@kernel
def judge(islands: np.ndarray, tick: float, may_redo: bool) -> bool:
    """Learns from the errors of the pending islands. Returns whether any must do the tick again."""
    again = False
    for island in islands:
        if not island.pending:
            continue
        rate, calm = island.steps * island.substeps / tick, island.speed < CALM_SPEED
        aim = AIM * (1.0 if calm else IMPACT)
        for_points = rate * math.sqrt(min(island.soft_error / aim, MAX_RISE**2))
        for_paths = rate * math.sqrt(min(island.path_error / aim, MAX_RISE**2))
        if not calm and island.constraints > SMALL:
            for_paths = min(for_paths, _affordable(island, PATH_WORK))
        for_luxury = min(for_paths * LUXURY, _spare_rate(island))
        rise = min(island.surprise / (SURPRISE_AIM * IMPACT), MAX_STEP_RISE)
        for_surprise = island.steps / tick * rise
        island.wanted_rate = max(island.wanted_rate, for_points, for_paths, for_luxury)
        island.wanted_step_rate = max(island.wanted_step_rate, for_surprise)

        steps, substeps = _counts(island, tick)
        finer = steps > island.steps or steps * substeps > island.steps * island.substeps
        far_off = max(for_paths, for_luxury if calm else 0.0) > FAR_OFF * rate
        island.pending = may_redo and finer and (island.error > IMPACT or far_off)
        if island.pending:
            island.steps, island.substeps, again = steps, substeps, True
        else:
            fading = 0.5 ** (tick / HALF_LIFE)
            island.rate = rate
            island.wanted_rate *= fading
            island.wanted_step_rate *= fading
    return again
