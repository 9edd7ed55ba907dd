"""Runs long jobs in another process, so that Blender never freezes.

job = worker.start("bake", model)
while not job.done:  # never blocks: poll it from a timer
    text, share = job.progress
clip = job.result()
"""

from .client import Cancelled, Job, shutdown, start
from .deferred import Deferred
from .pool import Pool

__all__ = ["Cancelled", "Deferred", "Job", "Pool", "shutdown", "start"]
