"""Takes' events, as they go along with their clips."""

import json

import numpy as np

from ...physics_core import files
from ...physics_core.model import Events, Model
from ..read.tracks import frame_rate
from .job import Job

ENDING = ".events.json"


def events_in(events: Events, model: Model, origin: np.ndarray) -> Events:
    """Those that the Model's bodies take part in, placed from the file's origin."""
    ids = {body.id for body in model.bodies}
    own = np.array([name in ids for name in events.names])
    kept = events[own[events.records["body_a"]] | own[events.records["body_b"]]]
    placed = kept.records["place"].any(axis=1)  # zero is none
    kept.records["place"][placed] -= origin
    return kept


def write_events(job: Job) -> None:
    if not any(job.events.values()):
        return
    rate = frame_rate(job.scene)
    clips = [
        {
            "name": take.name,
            "seconds": (take.frame_end - take.frame_start) / rate,
            "events": job.events[take.name].plain(),
        }
        for take in job.takes
    ]
    files.write_bytes(job.beside(ENDING), json.dumps({"clips": clips}).encode() + b"\n")
