"""Everything that touches Blender. Enabling it loads neither the compiler nor SciPy."""

from importlib import import_module

# Imported on demand, so that the `kiln` command can answer `--help` without loading bpy.
_PACKAGES = ("properties", "write", "operators", "ui")


def register() -> None:
    for name in _PACKAGES:
        import_module(f".{name}", __name__).register()


def unregister() -> None:
    for name in reversed(_PACKAGES):
        import_module(f".{name}", __name__).unregister()
