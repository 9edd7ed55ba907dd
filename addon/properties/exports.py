"""`Collection.kiln`: how a collection is exported."""

import zlib

import bpy

from ...physics_core.formats.catalog import TARGETS
from .fields import choice, flag, text

# Files store the number, so it comes from the name and not from the place in the table.
TARGET_ITEMS = [
    (name.upper(), target.label, " or ".join(target.endings), zlib.crc32(name.encode()) >> 16)
    for name, target in TARGETS.items()
]
SCOPES = [
    ("ALL", "All", "The whole collection, in one file", 0),
    ("SELECTION", "Selected", "Its selected objects with their children, in one file", 1),
    ("ASSETS", "Each Asset", "A file for each group that parents and joints hold together", 2),
]


class KilnCollection(bpy.types.PropertyGroup):
    target: choice("Target", "The engine or format", TARGET_ITEMS, "GLTF")
    scope: choice("Scope", "What goes into a file", SCOPES, "ALL")
    use_takes: flag("Takes", "Export the takes as clips, with their events", True)
    filepath: text(
        "Path", "A file or a folder", subtype="FILE_PATH", options={"PATH_SUPPORTS_BLEND_RELATIVE"}
    )
    # Only the scene's own collection uses this one.
    in_gltf_dialog: flag("Kiln Physics", "Add Kiln's bodies, shapes and joints to the file", True)
