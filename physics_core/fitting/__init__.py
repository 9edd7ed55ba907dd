"""Colliders from meshes, as functions on arrays. See docs/colliders.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .recipes import Fit, Recipe, fit, measure

__all__ = ["Fit", "Recipe", "fit", "measure"]


def __getattr__(name: str) -> Any:
    """Loaded on first use, since enabling the add-on needs only `limits`."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(".recipes", __name__), name)
