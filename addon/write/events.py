"""A take's events, as text that a .blend can hold."""

import base64
import json
import zlib
from typing import Any

import numpy as np

from ...physics_core.model import Events
from ...physics_core.model.events import RECORD


def store_events(take: Any, events: Events) -> None:
    take.event_count, take.event_names = len(events), json.dumps(events.names)
    take.event_records = base64.b64encode(zlib.compress(events.records.tobytes(), 1)).decode()


def stored_events(take: Any) -> Events:
    if not take.event_count:
        return Events()
    records = np.frombuffer(zlib.decompress(base64.b64decode(take.event_records)), RECORD)
    return Events(records, tuple(json.loads(take.event_names)))
