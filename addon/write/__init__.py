"""From Kiln to Blender: takes, and Models as editable objects."""

from ..lazy import on_first_use

__getattr__ = on_first_use(__name__)
