"""When each trigger first fired."""

import math

from ..state import State


def fire(state: State, trigger: str, time: float) -> None:
    state.memory.setdefault("fired", {}).setdefault(trigger, (time, state.tick))


def due_tick(state: State, trigger: str, delay: float, tick: float) -> float:
    """The tick that starts nearest to `delay` after a trigger fired, of those that were to come."""
    if (fired := state.memory.get("fired", {}).get(trigger)) is None:
        return math.inf
    time, next_tick = fired
    return max(round((time + delay) / tick), next_tick)
