"""The sound of a Clip. Importing this loads neither SciPy nor the compiler."""

from .rendering import Motion, Soundtrack, render
from .settings import RATE, Listener, Sample

__all__ = ["RATE", "Listener", "Motion", "Sample", "Soundtrack", "render"]
