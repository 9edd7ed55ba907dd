"""Rays, shape casts, overlaps and closest points. Each kernel compiles when it is first used."""

from .hits import Hit, Hits
from .queries import Queries

__all__ = ["Hit", "Hits", "Queries"]
