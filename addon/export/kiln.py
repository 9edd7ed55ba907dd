"""`.kiln.json`."""

from ...physics_core.formats import kiln_json
from .job import Job


def write(job: Job) -> None:
    kiln_json.save(job.model, job.path)
