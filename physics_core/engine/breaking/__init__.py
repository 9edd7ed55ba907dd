"""Glued pieces: clusters that move as one body, and the stress that parts them. It is all NumPy."""

from .assembly import Assembly
from .breaker import Breaker
from .forces import GluedForces

__all__ = ["Assembly", "Breaker", "GluedForces"]
