"""Buttons. Each one calls the API, and turns its result or error into a message."""

import os
from contextlib import suppress

import bpy

from ..hooks import Hooks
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


def _choose_cache() -> None:
    """An extension's own folder is removed with it. A plain install has none."""
    with suppress(ValueError):
        extension = __name__.removesuffix(".addon.operators")
        os.environ.setdefault("KILN_CACHE_DIR", bpy.utils.extension_path_user(extension))


def _forget_reports(*_: object) -> None:
    """They are about the file that was open."""
    for report in world.adoption_notes, exporting.last_losses, checks.found:
        report.clear()


HOOKS = [
    Hooks(
        classes=[operator for module in _MODULES for operator in module.CLASSES],
        handlers={"load_pre": _forget_reports},
        start=_choose_cache,
        forget=jobs.stop,
    ),
    live.HOOKS,
]
