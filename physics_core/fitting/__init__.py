"""Colliders from meshes, as functions on arrays. See docs/colliders.md."""

from .recipes import Fit, Recipe, fit, measure

__all__ = ["Fit", "Recipe", "fit", "measure"]
