"""A Godot 4 scene, which adds the physics to a glTF file of the visible model."""

from .scene import scene_text
from .target import TARGET
from .visible import Visible

__all__ = ["TARGET", "Visible", "scene_text"]
