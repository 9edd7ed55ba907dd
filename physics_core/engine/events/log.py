"""Gathers events in a State's memory: impacts as arrays, and the few others one by one."""

import numpy as np

from ...geometry import quaternions
from ...model import Event, Events
from ...model.events import RECORD, TEXTS
from ..setting import Setting
from ..state import State

SAME_IMPACT = 0.4  # of a tick: a pair's blows that are closer were cut in two by the tick's end

# The fields of a record, and those of a pair that they come from.
_FROM_PAIRS = {
    "time": "blow_time",
    "body_a": "a",
    "body_b": "b",
    "place": "blow_place",
    "normal": "blow_normal",
    "impulse": "blow",
    "speed": "blow_speed",
}


def note(state: State, event: Event) -> None:
    state.memory.setdefault("events", []).append(event)


def note_breaks(state: State, setting: Setting) -> None:
    joints, noted = state.joints.joints, state.memory.setdefault("broken", set())
    for row in sorted(set(np.flatnonzero(joints["broken"]).tolist()) - noted):
        joint, body = setting.model.joints[row], state.bodies[joints["b"][row]]
        place = body["position"] + quaternions.rotate(body["rotation"], joints["anchor_b"][row])
        time, ends = float(joints["lifetime"][row]), (joint.body_a or "", joint.body_b)
        note(state, Event(time, "break", joint.id, *ends, place=tuple(place.tolist())))
        noted.add(row)


def take_impacts(state: State, tick: float) -> np.ndarray:
    """Those of the tick just made. Their bodies are rows, and their surfaces materials."""
    pairs = state.contacts.pairs[: len(state.contacts.keys)]
    (hit,) = pairs["blow"].nonzero()
    impacts: np.ndarray = np.zeros(len(hit), RECORD)
    if len(hit):
        for name, source in _FROM_PAIRS.items():
            impacts[name] = pairs[source][hit]
        impacts["surface_a"], impacts["surface_b"] = pairs["blow_materials"][hit].T
        impacts["time"] += (state.tick - 1) * tick
        pairs["blow"][hit] = 0
        state.memory.setdefault("impacts", []).append(impacts)
    return impacts


def gathered(state: State, setting: Setting) -> Events:
    """All that has happened so far."""
    others = Events.of(state.memory.get("events", ()))
    names = {name: code for code, name in enumerate(others.names)}
    chunks = [chunk.view(np.uint8) for chunk in state.memory.get("impacts", ())]
    impacts = _merged(np.concatenate([np.zeros(0, np.uint8), *chunks]).view(RECORD), setting.tick)
    texts = {
        "kind": ["impact"],
        "source": [""],
        "body": [body.id for body in setting.model.bodies],
        "surface": [material.surface for material in setting.materials],
    }
    for field in TEXTS:
        used, places = np.unique(impacts[field], return_inverse=True)
        listed = texts[field.partition("_")[0]]
        impacts[field] = np.array([names.setdefault(listed[i], len(names)) for i in used])[places]
    records = np.concatenate([others.records, impacts])
    return Events(records[records["time"].argsort(kind="stable")], tuple(names))


def _merged(impacts: np.ndarray, tick: float) -> np.ndarray:
    if not len(impacts):
        return impacts
    pairs = impacts["body_a"].astype(np.int64) << 32 | impacts["body_b"]
    order = pairs.argsort(kind="stable")
    soon = np.diff(impacts["time"][order]) < SAME_IMPACT * tick
    firsts = np.flatnonzero(np.append(True, (np.diff(pairs[order]) != 0) | ~soon))
    merged = impacts[order[firsts]]
    merged["impulse"] = np.add.reduceat(impacts["impulse"][order], firsts)
    return merged
