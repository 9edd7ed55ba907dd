"""What happened during a simulation, and exactly when."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from .values import ZERO, Vec3


class Event(NamedTuple):
    """Text that does not apply is empty, and numbers are zero.

    | `kind`           | `source`    | `body_a`, `body_b`                  |
    | impact           |             | the larger and the smaller body     |
    | break            | the joint   | its bodies                          |
    | enter, leave     | the trigger | B is the body that crosses          |
    | release          | the Release | B is the body that was hit, if any  |
    | explosion        | the force   | A is the body that carries it       |
    | splash           | the water   | B is the body that enters it        |
    """

    time: float  # seconds from the Model's first frame
    kind: str
    source: str = ""
    body_a: str = ""
    body_b: str = ""
    surface_a: str = ""
    surface_b: str = ""
    place: Vec3 = ZERO
    normal: Vec3 = ZERO  # from A to B
    impulse: float = 0.0  # N·s along the normal
    speed: float = 0.0  # m/s at which they met


TEXTS = ("kind", "source", "body_a", "body_b", "surface_a", "surface_b")

# An Event in 64 bytes. Each text is an index into a list of names.
RECORD = np.dtype(
    [
        ("time", "<f8"),
        *((name, "<i4") for name in TEXTS),
        *((name, "<f4", 3) for name in ("place", "normal")),
        *((name, "<f4") for name in ("impulse", "speed")),
    ]
)


@dataclass(frozen=True, eq=False)
class Events:
    """A sequence of Event, in order of time. `records` is the quick way to read many."""

    records: np.ndarray = field(default_factory=lambda: np.zeros(0, RECORD))
    names: tuple[str, ...] = ("",)

    @classmethod
    def of(cls, events: Iterable[Event]) -> "Events":
        names = {"": 0}
        rows = [
            tuple(names.setdefault(v, len(names)) if isinstance(v, str) else v for v in event)
            for event in sorted(events, key=lambda event: event.time)
        ]
        return cls(np.array(rows, RECORD), tuple(names))

    def __len__(self) -> int:
        return len(self.records)

    def __iter__(self) -> Iterator[Event]:
        columns = [
            self.texts(name).tolist() if name in TEXTS else self.records[name].tolist()
            for name in Event._fields
        ]
        for row in zip(*columns, strict=True):
            yield Event._make(tuple(value) if type(value) is list else value for value in row)

    def __getitem__(self, chosen: Any) -> Any:
        """An Event for a whole number; Events for a slice, a mask or indices."""
        if isinstance(chosen, int | np.integer):
            return next(iter(self[[chosen]]))
        return Events(self.records[chosen], self.names)

    def texts(self, name: str) -> np.ndarray:
        """One of TEXTS, for every event."""
        return np.array(self.names, object)[self.records[name]]

    def where(
        self, kind: str | None = None, *, source: str | None = None, body: str | None = None
    ) -> "Events":
        """Those of a kind, of a joint, trigger or force, and in which a body takes part."""
        kept = np.ones(len(self), bool)
        for name, columns in (kind, ["kind"]), (source, ["source"]), (body, ["body_a", "body_b"]):
            if name is not None:
                codes = [code for code, each in enumerate(self.names) if each == name]
                kept &= np.any([np.isin(self.records[c], codes) for c in columns], axis=0)
        return self[kept]

    def inside(self, trigger: str, time: float) -> list[str]:
        """The bodies that stay in a trigger at that time, in the order in which they came."""
        staying: dict[str, None] = {}
        for event in self[self.records["time"] <= time].where(source=trigger):
            if event.kind == "enter":
                staying[event.body_b] = None
            elif event.kind == "leave":
                staying.pop(event.body_b, None)
        return list(staying)

    def plain(self) -> list[dict[str, Any]]:
        """For JSON: each event's fields, less those that do not apply."""
        return [
            {
                name: _rounded(value) if name != "time" else value
                for name, value in event._asdict().items()
                if value != Event._field_defaults.get(name)
            }
            for event in self
        ]

    @classmethod
    def from_plain(cls, events: Iterable[dict[str, Any]]) -> "Events":
        return cls.of(Event(**fields) for fields in events)


def _rounded(value: Any) -> Any:
    """Without the digits that a 32-bit number never had."""
    if isinstance(value, tuple):
        return [_rounded(part) for part in value]
    return float(f"{value:.7g}") if isinstance(value, float) else value
