"""What a panel shows but is too slow to find in a redraw, such as all that walks the scene."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, TypeVar

from ..hooks import RELOADS, Hooks, cancel, schedule
from ..operators.base import redraw
from .changes import counts

T = TypeVar("T")

_PAUSE_SECONDS = 0.15

_found: dict[tuple["Later", int], tuple[Any, Any]] = {}  # with its stamp, by a session_uid
_wanted: dict[tuple["Later", int], tuple[Any, Any]] = {}  # the block, and its stamp


class Later(Generic[T]):
    """Has a timer call `find` on a data-block, and again whenever its `stamp` has changed."""

    def __init__(
        self, find: Callable[[Any], T], stamp: Callable[[Any], Any], pause: float = _PAUSE_SECONDS
    ) -> None:
        self.find, self._stamp, self._pause = find, stamp, pause

    def of(self, block: Any) -> T | None:
        """The last that was found. If that is out of date, a redraw with the new one follows."""
        key, stamp = (self, block.session_uid), self._stamp(block)
        found = _found.get(key)
        if (not found or found[1] != stamp) and _wanted.get(key) != (block, stamp):
            _wanted[key] = block, stamp
            cancel(find_wanted)  # so a drag puts it off until it pauses
            schedule(find_wanted, self._pause if found else 0)
        return found[0] if found else None


def after_any_edit(_: Any) -> int:
    return counts.edits


def after_objects_change(_: Any) -> int:
    return counts.of_objects


def find_wanted() -> None:
    while _wanted:
        key, (block, stamp) = _wanted.popitem()
        with suppress(ReferenceError):  # it was deleted meanwhile
            _found[key] = key[0].find(block), stamp
    redraw()


def _forget(*_: Any) -> None:
    _found.clear()
    _wanted.clear()


HOOKS = Hooks(handlers=dict.fromkeys(RELOADS, _forget), timers=[find_wanted], forget=_forget)
