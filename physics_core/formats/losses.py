"""The list of what did not get through an export or an import whole."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from ..model import Model

Note = Callable[[str], None]  # lists a loss for a subject that the caller knows
_NAMED = 5  # subjects in a message


@dataclass(frozen=True)
class Loss:
    what: str  # such as "Left out a body's linear damping"
    subjects: tuple[str, ...]  # the ids of all the bodies, joints or others that it befell

    def __str__(self) -> str:
        names = ", ".join(f'"{name}"' for name in self.subjects[:_NAMED])
        more = f" and {rest:,} more" if (rest := len(self.subjects) - _NAMED) > 0 else ""
        return f"{self.what}: {names}{more}" if names else self.what


class Losses:
    """Gathers the subjects of each loss, so that 5,000 bodies make one line."""

    def __init__(self) -> None:
        self._subjects: dict[str, dict[str, None]] = {}

    def add(self, what: str, *subjects: str) -> None:
        self._subjects.setdefault(what, {}).update(dict.fromkeys(subjects))

    def about(self, subject: str) -> Note:
        return lambda what: self.add(what, subject)

    def __iter__(self) -> Iterator[Loss]:
        return (Loss(what, tuple(subjects)) for what, subjects in self._subjects.items())


def noun(kind: type) -> str:
    """Such as "a hinge joint"."""
    words = "scene" if kind is Model else re.sub(r"\B([A-Z])", r" \1", kind.__name__).lower()
    return f"{'an' if words[0] in 'aeiou' else 'a'} {words}"
