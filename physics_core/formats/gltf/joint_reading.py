"""glTF's limits and drives as the simplest of Kiln's joints that does the same."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...geometry import quaternions
from ...model import (
    BallJoint,
    DistanceJoint,
    FixedJoint,
    Freedom,
    HingeJoint,
    PrismaticJoint,
    SixAxisJoint,
    Spring,
)
from ...model.freedoms import FREE, LOCKED
from ...model.values import between, integer, number, one_of
from ..json_text import Item
from ..linkage import span
from ..losses import Note

_FAR = {"linear": 1e6, "angular": math.pi}  # stands for a bound that is not given
_FIRST = {"linear": 0, "angular": 3}


@dataclass(frozen=True)
class Recipe:
    """A joint but for its bodies. `axis` is the one of its nodes' that is Kiln's Z."""

    kind: type
    axis: int
    fields: dict[str, Any]

    @property
    def turn(self) -> np.ndarray:
        """From the joint's axes to its nodes'."""
        return np.eye(4)[:, [(self.axis + 1) % 3, (self.axis + 2) % 3, self.axis, 3]]


def read_recipes(description: Item, swapped: bool, soft: bool, note: Note) -> list[Recipe]:
    """Two if it also bounds a distance. With `swapped`, the connected node is the joint's side A.

    Without `soft` a limit's stiffness is not believed: Godot writes a pin's bias of 0.3 there.
    """
    reader = _Reader(-1.0 if swapped else 1.0, soft, note)
    for limit in description["limits"]:
        reader.add_limit(limit)
    for drive in description["drives"]:
        reader.add_drive(drive)
    return reader.recipes()


class _Reader:
    def __init__(self, sign: float, soft: bool, note: Note) -> None:
        self._sign, self._soft, self._note = sign, soft, note
        self._six = [FREE] * 6
        self._distance = FREE
        self._cone: tuple[int, float] | None = None  # its axis and angle

    def add_limit(self, limit: Item) -> None:
        for kind, first in _FIRST.items():
            if not (axes := sorted({_axis(item) for item in limit[f"{kind}Axes"]})):
                continue
            if not limit["min"] and not limit["max"]:
                continue
            low, high = limit["min"].read(number, None), limit["max"].read(number, None)
            low = min(-_FAR[kind], high) if low is None else low
            high = max(_FAR[kind], low) if high is None else high
            if low > high:
                raise limit.fault(f"it runs from {low:g} down to {high:g}; swap them")
            if len(axes) > 1:  # it bounds a distance or an angle, which has no sign
                low, high = max(low, 0.0), max(high, 0.0)
            spring = self._spring(
                limit, low, high, len(axes) == 1 or not high or (kind, len(axes)) == ("linear", 3)
            )
            if len(axes) == 1 or not high:
                for axis in axes:
                    self._bound(first + axis, low * self._sign, high * self._sign, spring)
            elif kind == "linear" and len(axes) == 3:
                self._distance = _with(self._distance, (low, high), spring)
            else:
                self._bound_together(kind, axes, low, high)

    def _spring(self, limit: Item, low: float, high: float, can_be: bool) -> Spring | None:
        if (stiffness := limit["stiffness"].read(number, -1.0)) < 0:
            return None
        if self._soft and low == high and can_be:
            return Spring(
                stiffness=stiffness, damping=limit["damping"].read(between(0), 0.0), rest=low
            )
        self._note("Made a joint's soft limit hard")
        return None

    def _bound(self, index: int, one: float, other: float, spring: Spring | None = None) -> None:
        spring = spring and replace(spring, rest=one + 0.0)
        limits = min(one, other) + 0.0, max(one, other) + 0.0
        self._six[index] = _with(self._six[index], limits, spring)

    def _bound_together(self, kind: str, axes: list[int], low: float, high: float) -> None:
        if low:
            self._note("Left out the least angle or distance about two of a joint's axes")
        if kind == "angular" and len(axes) == 2:
            self._cone = 3 - sum(axes), min(high, math.pi)
            return
        self._note("Replaced a joint's round limit with one for each axis")
        for axis in axes:
            self._bound(_FIRST[kind] + axis, -high, high)

    def add_drive(self, drive: Item) -> None:
        index = _FIRST[drive["type"].read(one_of(_FIRST))] + _axis(drive["axis"])
        if self._six[index].spring:
            self._note("Left out all but the last drive on a joint's axis")
        spring = Spring(
            stiffness=drive["stiffness"].read(between(0), 0.0),
            damping=drive["damping"].read(between(0), 0.0),
            rest=drive["positionTarget"].read(number, 0.0) * self._sign + 0.0,
            speed=drive["velocityTarget"].read(number, 0.0) * self._sign + 0.0,
            max_force=drive["maxForce"].read(lambda force: between(0)(_finite(force)), None),
            per_mass=drive["mode"].read(one_of(("force", "acceleration")), "force") != "force",
        )
        self._six[index] = replace(self._six[index], spring=spring)

    def recipes(self) -> list[Recipe]:
        found = []
        if self._distance == FREE or self._cone or self._six != [FREE] * 6:
            found.append(self._main())
        if self._distance != FREE:
            found.append(Recipe(DistanceJoint, 2, vars(self._distance)))
        return found

    def _main(self) -> Recipe:
        slides, turns = self._six[:3], self._six[3:]
        sliding, turning = ([i for i in range(3) if f[i].limits != LOCKED] for f in (slides, turns))
        if not sliding and not turning:
            return Recipe(FixedJoint, 2, {})
        if not sliding and len(turning) == 1:
            return Recipe(HingeJoint, turning[0], vars(turns[turning[0]]))
        if not turning and len(sliding) == 1:
            return Recipe(PrismaticJoint, sliding[0], vars(slides[sliding[0]]))
        # A twist can go all the way round, and a swing cannot.
        axis, cone = self._cone or (max((2, 0, 1), key=lambda i: span(turns[i])), None)
        if not sliding and not self._cone and sum(not f.limits for f in turns) == 2:
            axis = next(i for i in range(3) if turns[i].limits)
        slides, turns = ([f[(axis + i) % 3] for i in (1, 2, 3)] for f in (slides, turns))
        if not sliding and (fields := _ball(turns)) is not None:
            return Recipe(BallJoint, axis, fields | {"swing_limit": cone})
        if cone is not None:
            self._note("Replaced a joint's round limit with one for each axis")
            turns[:2] = (_with(turn, (-cone, cone), None) for turn in turns[:2])
        if self._sign < 0 and sliding and turning:
            self._note("Measured a joint's slides along the world's axes, and not its body's")
        return Recipe(SixAxisJoint, axis, {"slides": slides, "turns": turns})


def _ball(turns: list[Freedom]) -> dict[str, Any] | None:
    """A ball's fields, if its swing has no limits of its own and all three springs are alike."""
    springs = {turn.spring and replace(turn.spring, rest=0.0) for turn in turns}
    if turns[0].limits or turns[1].limits or len(springs) > 1:
        return None
    if (spring := springs.pop()) and spring.speed:
        return None
    rests: Any = [turn.spring.rest if turn.spring else 0.0 for turn in turns]
    target = quaternions.from_rotation_vector(rests)
    return {"twist_limits": turns[2].limits, "spring": spring, "target": target}


def _with(freedom: Freedom, limits: tuple[float, float], spring: Spring | None) -> Freedom:
    """With a spring in place of the limits, or else with both its own limits and these."""
    if spring:
        return replace(freedom, spring=spring)
    if isinstance(own := freedom.limits, tuple):
        low = max(own[0], limits[0])
        limits = low, max(low, min(own[1], limits[1]))
    return replace(freedom, limits=limits)


def _axis(item: Item) -> int:
    if (axis := item.read(integer)) not in range(3):
        raise item.fault(f"is {axis}; an axis is 0, 1 or 2")
    return axis


def _finite(force: Any) -> Any:
    """The largest 32-bit number often stands for no bound."""
    return min(force, 1e30) if isinstance(force, float) else force
