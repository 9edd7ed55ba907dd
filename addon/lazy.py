"""Loads modules on first use, so that enabling Kiln is quick."""

from collections.abc import Callable
from importlib import import_module
from pkgutil import iter_modules
from typing import Any


def on_first_use(package: str, surface: str = "") -> Callable[[str], Any]:
    """A package's `__getattr__`, for its modules and for all that its module `surface` offers."""

    modules = {module.name for module in iter_modules(import_module(package).__path__)}

    def find(name: str) -> Any:
        if name in modules:
            return import_module(f"{package}.{name}")
        if surface and (name == "__all__" or not name.startswith("_")):
            return getattr(import_module(f"{package}.{surface}"), name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
