"""MuJoCo's MJCF: bodies, inertia, shapes and joints."""

from .document import TARGET, document

__all__ = ["TARGET", "document"]
