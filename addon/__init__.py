"""Everything that touches Blender. Enabling it loads only settings, buttons and panels."""

import gc
from importlib import import_module
from typing import Any

# Imported on demand, so that the `kiln` command can answer `--help` without loading bpy.
_PARTS = ("properties", "write.watching", "operators", "ui")


def _hooks() -> list[Any]:
    return [hooks for name in _PARTS for hooks in import_module(f".{name}", __name__).HOOKS]


def register() -> None:
    collecting = gc.isenabled()
    gc.disable()  # importing makes no garbage, and looking for it would take a fifth of the time
    try:
        for hooks in _hooks():
            hooks.register()
    finally:
        if collecting:
            gc.enable()


def unregister() -> None:
    for hooks in reversed(_hooks()):
        hooks.unregister()
