"""MuJoCo's MJCF."""

from ...physics_core import files
from ...physics_core.formats.mjcf import document
from .job import Job


def write(job: Job) -> None:
    files.write_bytes(job.path, document(job.model, job.stem, job.losses).encode())
