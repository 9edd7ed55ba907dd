"""The `kiln` command. It loads Blender only once the call has been understood."""

from .entry import main

__all__ = ["main"]
