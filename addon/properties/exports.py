"""`Collection.kiln`: how a collection is exported."""

import zlib
from functools import cache

import bpy

from .fields import choice, flag, text

SCOPES = [
    ("ALL", "All", "The whole collection, in one file", 0),
    ("SELECTION", "Selected", "Its selected objects with their children, in one file", 1),
    ("ASSETS", "Each Asset", "A file for each group that parents and joints hold together", 2),
]


def _number(target: str) -> int:
    """Files store it, so it comes from the name and not from the place in the table."""
    return zlib.crc32(target.encode()) >> 16


@cache  # Blender needs the strings to outlive the call
def _targets() -> list[tuple]:
    from ...physics_core.formats.catalog import TARGETS  # loads every exporter

    return [(n.upper(), t.label, " or ".join(t.endings), _number(n)) for n, t in TARGETS.items()]


class KilnCollection(bpy.types.PropertyGroup):
    target: choice("Target", "The engine or format", lambda _, __: _targets(), _number("gltf"))
    scope: choice("Scope", "What goes into a file", SCOPES, "ALL")
    use_takes: flag("Takes", "Export the takes as clips, with their events", True)
    filepath: text(
        "Path", "A file or a folder", subtype="FILE_PATH", options={"PATH_SUPPORTS_BLEND_RELATIVE"}
    )
    # Only the scene's own collection uses this one.
    in_gltf_dialog: flag("Kiln Physics", "Add Kiln's bodies, shapes and joints to the file", True)


def recover_from_blender_4(*_: object) -> None:
    """Blender 5 stores add-ons' settings elsewhere, and moves all but a scene collection's."""
    if bpy.app.version < (5, 0):
        return
    for whole in (scene.collection for scene in bpy.data.scenes):
        if hasattr(left := whole.get("kiln"), "to_dict"):
            if not whole.is_property_set("kiln", ghost=False):
                whole.bl_system_properties_get(do_create=True)["kiln"] = left.to_dict()
            del whole["kiln"]
