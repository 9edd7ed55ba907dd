"""From Blender to a Model. Nothing here changes a scene for longer than it takes to read it."""

from ..lazy import on_first_use

__getattr__ = on_first_use(__name__)
