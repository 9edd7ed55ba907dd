"""Keeps the settings on library overrides.

Blender 5 drops, on opening a file, all that an override stores in a group which its linked
original does not have. So before saving, the original gets those groups: empty, and only in memory.
"""

from typing import Any

import bpy


def match_originals(*_: Any) -> None:
    for ob in bpy.data.objects:
        if original := ob.override_library and ob.override_library.reference:
            _match(ob, original, "kiln")
            for bone in ob.pose.bones if ob.pose and original.pose else ():
                if twin := original.pose.bones.get(bone.name):
                    _match(bone, twin, "kiln")


def _match(own: Any, original: Any, name: str) -> None:
    if own.is_property_set(name) and isinstance(
        group := getattr(own, name), bpy.types.PropertyGroup
    ):
        twin = getattr(original, name)  # reading it makes it
        for prop in group.bl_rna.properties:
            if prop.type == "POINTER" and prop.identifier != "rna_type":
                _match(group, twin, prop.identifier)
