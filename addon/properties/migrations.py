"""Brings settings that an earlier Kiln stored up to date.

Each data-block carries its own version, since objects and materials are appended without their
scene. To change the meaning, name or default of a stored property, add a step to MIGRATIONS.
"""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import bpy

# Step n turns a scene, object or material of version n + 1 into one of version n + 2.
MIGRATIONS: list[Callable[[bpy.types.ID], None]] = []


def current_version() -> int:
    return len(MIGRATIONS) + 1


def blocks_with_settings() -> Iterator[bpy.types.ID]:
    for block in chain(bpy.data.scenes, bpy.data.objects, bpy.data.materials):
        if block.is_property_set("kiln", ghost=False):
            yield block


def migrate(*_: Any) -> None:
    for block in blocks_with_settings():
        # Settings with no version have never been saved, so this Kiln made them.
        if 0 < block.kiln_version < current_version():
            for step in MIGRATIONS[block.kiln_version - 1 :]:
                step(block)
            block.kiln_version = current_version()


def stamp(*_: Any) -> None:
    for block in blocks_with_settings():
        if block.is_editable and not block.kiln_version:
            block.kiln_version = current_version()
