"""Runs a Model through the engine, frame by frame."""

from collections.abc import Callable

from ..model import Model
from .clip import Clip

Progress = Callable[[str, float], None]  # what is going on, and the share of it that is done


def prepare(progress: Progress | None = None) -> None:
    """Loads the compiled solver, compiling it first if it is not in the cache."""
    raise NotImplementedError


def bake(model: Model, *, threads: int | None = None, progress: Progress | None = None) -> Clip:
    """Simulates the Model over its frames. An exception raised by `progress` cancels it."""
    raise NotImplementedError
