"""A take's events, as text that a .blend can hold."""

import base64
import json
import zlib
from typing import Any

import numpy as np

from ...physics_core.model import Events
from ...physics_core.model.events import RECORD
from .renaming import new_ids, note_names, renamed

_IDS = "source", "body_a", "body_b"


def store_events(take: Any, events: Events) -> None:
    take.event_count, take.event_names = len(events), json.dumps(events.names)
    take.event_records = base64.b64encode(zlib.compress(events.records.tobytes(), 1)).decode()
    note_names(take, events.names)


def stored_events(take: Any) -> Events:
    """With the names that their objects have now."""
    if not take.event_count:
        return Events()
    records = np.frombuffer(zlib.decompress(base64.b64decode(take.event_records)), RECORD)
    names = json.loads(take.event_names)
    if new := new_ids(take):  # a kind or a surface may be a namesake, so the old names stay
        codes = {name: code for code, name in enumerate(names)}
        moved = np.array([codes.setdefault(renamed(name, new), len(codes)) for name in names])
        records, names = records.copy(), list(codes)
        for column in _IDS:
            records[column] = moved[records[column]]
    return Events(records, tuple(names))
