"""Compares Models, and moves them in time, by their fields alone: a new kind needs nothing here.

A Model's clock is in its Tracks, and in any field called `time`: a record that has one does
nothing before then.
"""

import math
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np

from ..model import Model, Track
from ..model.values import Checked, samples


def same(a: Any, b: Any) -> bool:
    """To the bit, through records, tuples, dictionaries and arrays."""
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, np.ndarray):
        return (a.shape, a.dtype) == (b.shape, b.dtype) and a.tobytes() == b.tobytes()
    if is_dataclass(a):
        return all(same(getattr(a, f.name), getattr(b, f.name)) for f in fields(a))
    if isinstance(a, dict):
        return same(tuple(a.items()), tuple(b.items()))
    if isinstance(a, tuple | list):
        return len(a) == len(b) and all(map(same, a, b))
    return a == b and (type(a) is not float or math.copysign(1, a) == math.copysign(1, b))


def first_change(old: Model, new: Model) -> float:
    """The seconds up to which two Models say the same, wherever each ends. It may be infinite."""
    seen: dict[tuple[int, int], float] = {}  # many bodies share a shape or a material

    def of_fields(a: Any, b: Any, *but: str) -> float:
        names = (entry.name for entry in fields(a) if entry.name not in but)
        return min((of(getattr(a, name), getattr(b, name)) for name in names), default=math.inf)

    def of(a: Any, b: Any) -> float:
        if a is b:
            return math.inf
        if isinstance(a, Track) or isinstance(b, Track):
            return _parting(a, b)
        if isinstance(a, Checked) and type(a) is type(b):
            if (pair := (id(a), id(b))) not in seen:
                seen[pair] = max(of_fields(a, b), min(_start(a), _start(b)))
            return seen[pair]
        if type(a) is type(b) is tuple and any(isinstance(item, Checked) for item in a[:1] + b[:1]):
            return of_records(a, b)
        return math.inf if same(a, b) else 0.0

    def of_records(a: tuple, b: tuple) -> float:
        """Those that only one list has matter from their start. The others must be in order."""
        ids = [{getattr(item, "id", None) for item in items} for items in (a, b)]
        odd = ids[0] ^ ids[1]
        starts = [_start(item) for item in a + b if getattr(item, "id", None) in odd] if odd else []
        a, b = (tuple(i for i in items if getattr(i, "id", None) not in odd) for items in (a, b))
        return min([*starts, *map(of, a, b)], default=math.inf) if len(a) == len(b) else 0.0

    return of_fields(old, new, "frame_end")


def _start(record: Any) -> float:
    return getattr(record, "time", None) or 0.0


def _parting(a: Any, b: Any) -> float:
    """The last time at which two keyable values are sure to agree."""
    if not same(samples(a)[0], samples(b)[0]):
        return 0.0
    shared = 0
    if isinstance(a, Track) and isinstance(b, Track):
        for ours, theirs in zip(
            *(zip(t.times, t.values, strict=True) for t in (a, b)), strict=False
        ):
            if not same(ours, theirs):
                break
            shared += 1
    return max(min(_held_until(value, max(shared - 1, 0)) for value in (a, b)), 0.0)


def _held_until(value: Any, first: int) -> float:
    values = samples(value)
    for i in range(first + 1, len(values)):
        if not same(values[i], values[first]):
            return float(value.times[i if isinstance(values[i], str | bool) else i - 1])
    return math.inf


def retimed(
    model: Model, track: Callable[[Track], Track], moment: Callable[[float], float]
) -> Model:
    """With each Track put through `track`, and each `time` through `moment`."""
    done: dict[int, Any] = {}  # what was shared stays so

    def moved(value: Any) -> Any:
        if isinstance(value, Track):
            return track(value)
        if isinstance(value, tuple) and value and isinstance(value[0], Checked):
            items = tuple(map(moved, value))
            return value if all(a is b for a, b in zip(items, value, strict=True)) else items
        if not isinstance(value, Checked):
            return value
        if id(value) not in done:
            old = {entry.name: getattr(value, entry.name) for entry in fields(value)}
            new = {name: now for name, was in old.items() if (now := moved(was)) is not was}
            if old.get("time") is not None:
                new["time"] = moment(old["time"])
            done[id(value)] = replace(value, **new) if new else value
        return done[id(value)]

    return moved(model)
