"""UsdPhysics, as text, so that writing it needs no USD library."""

from .stage import TARGET, Stage
from .visible import Visible

__all__ = ["TARGET", "Stage", "Visible"]
