"""Chooses each island's steps and substeps, from its motion and from the errors that it makes.

A step finds contacts; a substep solves them. Sag and joint gaps fall with the square of the
substep, and overlap that comes as a surprise falls with the step. All of it is counted in steps,
never in seconds of work, so a bake gives the same bits on any machine that rounds alike.
"""

import numpy as np

from .constants import IMPACT, REFERENCE_GRAVITY

# Counts are rounded up to these, so that many islands can share a batch.
LADDER = np.unique(np.ceil(2 ** np.arange(0, 17, 0.5) * (1 - 1e-9)).astype(np.int64))

AIM = 0.6  # of the limit: rates are set for this much error, so that few ticks are done again
HALF_LIFE = 0.15  # seconds, of the memory of an error
HYSTERESIS = 0.55  # a rate is kept until this share of it would do
MAX_TRIES = 5
CALM_SPEED = 60.0  # tolerances a second: an island with nothing faster gets no allowance for impact

# The rest are for a tolerance of 0.2% of a body's size, and scale with the root of that.
NORMAL_SHARE = 0.002
TURN_PER_STEP = 0.1  # radians, of a body that is near another
TURN_PER_SUBSTEP = 0.03
MAX_STEP_RATE = 4000.0
MAX_RATE = 200_000.0

# Work is substeps a second times constraints.
SPARE_WORK = 0.5e6  # an island is given this much unasked, up to GENEROSITY times its need
GENEROSITY = 10.0
PATH_WORK = 5e6  # while it moves, no more than this is spent on sums along stacks and chains
MAX_WORK = 1e8


def _effort(islands: np.ndarray) -> np.ndarray:
    return np.sqrt(NORMAL_SHARE / islands["share"].clip(1e-5, 0.1))


def _calm(islands: np.ndarray) -> np.ndarray:
    return islands["speed"] < CALM_SPEED


def _work_limit(islands: np.ndarray, work: float) -> np.ndarray:
    return work * _effort(islands) / np.maximum(islands["constraints"], 1)


def _rung(count: np.ndarray) -> np.ndarray:
    return LADDER.take(np.searchsorted(LADDER, count * (1 - 1e-9)), mode="clip")


def choose(islands: np.ndarray, tick: float) -> tuple[np.ndarray, np.ndarray]:
    """The steps in a tick and the substeps in a step, for each island."""
    effort = _effort(islands)
    step_rate = np.maximum(
        islands["contact_spin"] * effort / TURN_PER_STEP, islands["wanted_step_rate"]
    )
    steps = _rung(np.minimum(step_rate, MAX_STEP_RATE * effort) * tick)

    # A stack of like bodies sags by about one tolerance at this rate.
    need = np.sqrt(REFERENCE_GRAVITY / islands["tolerance"]) * np.maximum(islands["depth"], 1)
    generous = need * np.where(islands["bouncy"], 4 * GENEROSITY, GENEROSITY)
    rate = np.minimum(generous, _work_limit(islands, SPARE_WORK))
    rate = np.maximum(rate, need * _calm(islands))
    rate *= (islands["constraints"] > 0) | (islands["contact_spin"] > 0)
    rate = np.maximum(rate, islands["spin"] * effort / TURN_PER_SUBSTEP)
    rate = np.maximum(rate, islands["wanted_rate"])
    last = islands["rate"]
    rate = np.where((rate <= last) & (rate > HYSTERESIS * last), last, rate)
    rate = np.minimum(rate, np.minimum(MAX_RATE * effort, _work_limit(islands, MAX_WORK)))
    return steps, _rung(rate * tick / steps)


def judge(islands: np.ndarray, steps: np.ndarray, substeps: np.ndarray, tick: float) -> np.ndarray:
    """Sets the rates that the islands' errors call for, and returns which ones missed the limit."""
    calm, rate = _calm(islands), steps * substeps / tick
    limit = np.where(calm, 1.0, IMPACT)
    for_points = rate * np.sqrt(np.minimum(islands["soft_error"] / (AIM * limit), 64))
    for_paths = rate * np.sqrt(np.minimum(islands["path_error"] / (AIM * limit), 64))
    for_paths = np.where(calm, for_paths, np.minimum(for_paths, _work_limit(islands, PATH_WORK)))
    for_surprise = steps / tick * np.minimum(islands["surprise"] / (AIM * IMPACT), 4)

    islands["wanted_rate"] = np.maximum(islands["wanted_rate"], np.maximum(for_points, for_paths))
    islands["wanted_step_rate"] = np.maximum(islands["wanted_step_rate"], for_surprise)
    return (islands["error"] > IMPACT) | (for_paths > 2 * rate)


def remember(islands: np.ndarray, steps: np.ndarray, substeps: np.ndarray, tick: float) -> None:
    islands["rate"] = steps * substeps / tick
    for name in "wanted_rate", "wanted_step_rate":
        islands[name] *= 0.5 ** (tick / HALF_LIFE)
