"""The values that a Model is made of, and the checks that every field goes through.

A field declares its check with `checked`. The check returns the value in its one stored form
(floats, tuples, read-only arrays), and gives that same form back unchanged, so a Model that is
saved and loaded has the same bits.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import MISSING, dataclass, field, fields
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from ..errors import KilnError
from .limits import MAX_MAGNITUDE

Vec3 = tuple[float, float, float]
Quat = tuple[float, float, float, float]  # w, x, y, z
Check = Callable[[Any], Any]

ZERO: Vec3 = (0.0, 0.0, 0.0)
UNTURNED: Quat = (1.0, 0.0, 0.0, 0.0)


def checked(check: Check, default: Any = MISSING) -> Any:
    return field(default=default, metadata={"check": check})


def is_default(value: Any, default: Any) -> bool:
    if value is default:
        return True
    # The reprs tell -0.0 from 0.0.
    return type(value) is type(default) and value == default and repr(value) == repr(default)


@dataclass(frozen=True, eq=False)
class Checked:
    """A frozen record whose fields are checked one by one, and then together."""

    def __post_init__(self) -> None:
        try:
            for entry in fields(self):
                try:
                    value = entry.metadata["check"](getattr(self, entry.name))
                except KilnError as error:
                    raise KilnError(f"{entry.name.replace('_', ' ')} {error}") from None
                object.__setattr__(self, entry.name, value)
            self._check_together()
        except KilnError as error:
            raise KilnError(f"{self._subject()}: {error}") from None

    def _subject(self) -> str:
        return type(self).__name__

    def _check_together(self) -> None:
        """Raises if fields that are each valid contradict one another."""


def number(value: Any) -> float:
    if type(value) not in (float, int) and not isinstance(value, np.floating | np.integer):
        raise KilnError(f"must be a number, not {value!r:.40}")
    if not -MAX_MAGNITUDE <= value <= MAX_MAGNITUDE:
        raise KilnError(f"is {value!s:.40}; give it a finite value")
    return float(value)


def integer(value: Any) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise KilnError(f"must be a whole number, not {value!r:.40}")
    return int(value)


def positive(value: Any) -> float:
    if (value := number(value)) < 1 / MAX_MAGNITUDE:
        raise KilnError(f"is {value:g}; make it greater than zero")
    return value


def between(low: float, high: float = math.inf) -> Check:
    def check(value: Any) -> float:
        if not low <= (value := number(value)) <= high:
            wanted = f"{low:g} or more" if high == math.inf else f"between {low:g} and {high:g}"
            raise KilnError(f"is {value:g}; make it {wanted}")
        return value

    return check


def flag(value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise KilnError(f"must be true or false, not {value!r:.40}")
    return bool(value)


def instance(kind: type) -> Check:
    def check(value: Any) -> Any:
        if not isinstance(value, kind):
            name = "text" if kind is str else f"a {kind.__name__}"
            raise KilnError(f"must be {name}, not {value!r:.40}")
        return value

    return check


text = instance(str)


def one_of(choices: Iterable[str]) -> Check:
    def check(value: Any) -> str:
        if not isinstance(value, str) or value not in choices:
            raise KilnError(f"is {value!r:.40}; choose from {', '.join(choices)}")
        return str(value)

    return check


def optional(check: Check) -> Check:
    return lambda value: None if value is None else check(value)


def tuple_of(check: Check, length: int | None = None) -> Check:
    def check_all(values: Any) -> tuple:
        if isinstance(values, str | dict) or not np.iterable(values):
            raise KilnError(f"must be a list, not {values!r:.40}")
        items = tuple(map(check, values))
        if length not in (None, len(items)):
            raise KilnError(f"must have {length} values, not {len(items)}")
        return items

    return check_all


vector = tuple_of(number, 3)
_four_numbers = tuple_of(number, 4)


def quaternion(value: Any) -> Quat:
    q = _four_numbers(value)
    if (length := math.hypot(*q)) < 1e-9:
        raise KilnError("is a quaternion of all zeros; use (1, 0, 0, 0) for no rotation")
    return q if abs(length - 1) < 1e-14 else tuple(part / length for part in q)


def interval(value: Any) -> tuple[float, float]:
    low, high = tuple_of(number, 2)(value)
    if low > high:
        raise KilnError(f"run from {low:g} down to {high:g}; swap them")
    return low, high


def array(dtype: type, *row: int) -> Check:
    """Checks for any number of rows, each of the shape `row`."""

    def check(value: Any) -> np.ndarray:
        wanted = "whole numbers" if dtype is np.int32 else "numbers"
        wrong = KilnError(f"must be a list of {wanted}" + "".join(f", {n} to a row" for n in row))
        try:
            given = np.asarray(value)
        except ValueError:
            raise wrong from None
        if given.size == 0:
            raise KilnError("are missing: it is empty")
        if given.shape[1:] != row or given.ndim == 0:
            raise wrong
        if given.dtype.kind not in ("iu" if dtype is np.int32 else "iuf"):
            raise wrong
        if not float(abs(given).max()) <= (2**31 - 1 if dtype is np.int32 else MAX_MAGNITUDE):
            raise KilnError("hold NaN or a value out of range; remove or mend it")
        stored: np.ndarray = np.array(given, dtype, order="C")
        stored.flags.writeable = False
        return stored

    return check


points = array(np.float64, 3)


@dataclass(frozen=True, eq=False)
class Track(Checked):
    """A value over time, in seconds from the Model's first frame.

    Between samples, numbers move linearly, rotations turn the short way and words hold. Before
    the first sample and after the last, the value holds.
    """

    times: np.ndarray = checked(array(np.float64))
    values: tuple = checked(tuple_of(lambda value: value))  # the field that holds it checks them

    def _check_together(self) -> None:
        if len(self.times) != len(self.values):
            raise KilnError(f"it has {len(self.times)} times but {len(self.values)} values")
        if (np.diff(self.times) <= 0).any():
            raise KilnError("its times must increase")


def keyable(check: Check) -> Check:
    """Allows a Track of such values too."""

    return partial(mapped, check)


def samples(value: Any) -> tuple:
    """Every value that a keyable field is given."""
    return value.values if isinstance(value, Track) else (value,)


def mapped(function: Callable[[Any], Any], value: Any) -> Any:
    """A keyable value with each of its samples put through a function."""
    if isinstance(value, Track):
        return Track(value.times, tuple(map(function, value.values)))
    return function(value)


@dataclass(frozen=True)
class Pose(Checked):
    """A frame inside another one."""

    position: Vec3 = checked(vector, ZERO)
    rotation: Quat = checked(quaternion, UNTURNED)
