"""The compiled solver. Importing it loads Numba, which takes a second or two."""

from .world import World

__all__ = ["World"]
