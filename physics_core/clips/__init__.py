"""Clips, and the baking that makes them. Importing this does not load the compiler."""

from .baking import Memory, bake
from .clip import Clip, Deformation, Fault
from .timing import Timing

__all__ = ["Clip", "Deformation", "Fault", "Memory", "Timing", "bake"]
