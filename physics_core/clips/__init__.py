"""Clips, and the baking that makes them. Importing this does not load the compiler."""

from .baking import bake
from .clip import Clip, Fault

__all__ = ["Clip", "Fault", "bake"]
