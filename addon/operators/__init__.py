"""Buttons. Each one calls the API, and turns its result or error into a message."""

import os
from contextlib import suppress

import bpy

from . import (
    baking,
    bodies,
    checks,
    clips,
    colliders,
    destruction,
    directing,
    exporting,
    forces,
    jobs,
    joints,
    live,
    materials,
    ragdolls,
    softs,
    sound,
    takes,
    tools,
    water,
    world,
)

_MODULES = (
    softs,
    sound,
    tools,
    clips,
    directing,
    bodies,
    materials,
    joints,
    forces,
    water,
    ragdolls,
    world,
    jobs,
    baking,
    takes,
    exporting,
    colliders,
    destruction,
    checks,
)

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    [operator for module in _MODULES for operator in module.CLASSES]
)


def register() -> None:
    # An extension's own folder is removed with it. A plain install has none.
    with suppress(ValueError):
        extension = __name__.removesuffix(".addon.operators")
        os.environ.setdefault("KILN_CACHE_DIR", bpy.utils.extension_path_user(extension))
    _register_classes()
    live.register()
    bpy.app.handlers.load_pre.append(world.forget_adoption)


def unregister() -> None:
    bpy.app.handlers.load_pre.remove(world.forget_adoption)
    live.unregister()
    jobs.stop()
    _unregister_classes()
