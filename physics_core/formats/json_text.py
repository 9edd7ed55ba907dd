"""JSON from a user's file, with each fault told by its place."""

import json
import re
from collections.abc import Iterator
from dataclasses import MISSING, dataclass, field
from typing import Any

from ..errors import KilnError
from ..model.values import Check

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")  # which JSON can spell, and Blender cannot hold


def parse(content: bytes) -> Any:
    try:
        return json.loads(content, object_pairs_hook=_record, parse_float=_number)
    except json.JSONDecodeError as error:
        raise KilnError(
            f"line {error.lineno}, column {error.colno}: it is cut off or is not JSON ({error.msg})"
        ) from None
    except UnicodeDecodeError as error:
        raise KilnError(f"byte {error.start:,} is not UTF-8; save the file as UTF-8") from None
    except ValueError:
        raise KilnError("a number in it has thousands of digits; shorten it") from None
    except RecursionError:
        raise KilnError("it is nested far more deeply than any such file") from None


def _number(text: str) -> float:
    """Some programs write every number with a point, so "3.0" must serve as an index."""
    whole = text.endswith(".0") and text != "-0.0" and len(text) < 16
    return int(text[:-2]) if whole else float(text)


def _record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for name, value in pairs:
        if name in record:
            owner = f' of "{record["id"]}"' if "id" in record else ""
            raise KilnError(f'the field "{name:.40}"{owner} is given twice; remove one')
        listed = type(value) is list and value and type(value[0]) is str
        for word in value if listed else (value,):
            if type(word) is str and not word.isascii() and _HALF_A_CHARACTER.search(word):
                raise KilnError(f"{name!a:.40} is {word!a:.40}, which is not Unicode; retype it")
        record[name] = value
    return record


@dataclass(frozen=True)
class Item:
    """A value and its place. One that is absent is false, and has no fields and no items."""

    value: Any = field(compare=False)
    place: str = ""

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, name: str) -> "Item":
        if self and not isinstance(self.value, dict):
            raise self.fault(f"must be a record in braces, not {self.value!r:.40}")
        return Item(self.value.get(name) if self else None, f"{self.place}.{name}".lstrip("."))

    def __iter__(self) -> Iterator["Item"]:
        return map(self.at, range(len(self)))

    def __len__(self) -> int:
        if self and not isinstance(self.value, list):
            raise self.fault(f"must be a list, not {self.value!r:.40}")
        return len(self.value or ())

    def at(self, index: int) -> "Item":
        return Item(self.value[index], f"{self.place}[{index}]")

    def read(self, check: Check, default: Any = MISSING) -> Any:
        if not self:
            if default is MISSING:
                raise self.fault("it is missing")
            return default
        try:
            return check(self.value)
        except KilnError as error:
            raise self.fault(str(error)) from None

    def index_in(self, listed: "Item") -> int:
        if type(self.value) is not int or not 0 <= self.value < len(listed):
            given = f"is {self.value!r:.40}" if self else "it is missing"
            raise self.fault(f"{given}; give an index, from 0, of the {len(listed)} {listed.place}")
        return self.value

    def named_in(self, listed: "Item") -> "Item":
        return listed.at(self.index_in(listed))

    def fault(self, message: str) -> KilnError:
        return KilnError(f"{self.place}: {message}" if self.place else message)
