"""Water. Only a scene that has some imports this."""

from .actor import WaterActor
from .hulls import longest_tick

__all__ = ["WaterActor", "longest_tick"]
