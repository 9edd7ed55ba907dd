"""Collision layers, from their names."""

from collections.abc import Iterable

import bpy

from ...physics_core.errors import KilnError
from ...physics_core.model.limits import MAX_LAYERS
from ..read.layers import layer_names


def ensure_layer(scene: bpy.types.Scene, name: str) -> int:
    """The bit of the layer of that name, which is added if the scene has none."""
    names = layer_names(scene)
    for bit, known in names.items():
        if known == name:
            return bit
    if len(names) >= MAX_LAYERS:
        raise KilnError(f'There is no room for the layer "{name}": {MAX_LAYERS} is the limit')
    layer = scene.kiln.layers.add()
    layer.name, layer.bit = name, min(set(range(MAX_LAYERS)) - names.keys())
    return layer.bit


def layer_bits(scene: bpy.types.Scene, names: Iterable[str]) -> list[bool]:
    on = {ensure_layer(scene, name) for name in names}
    return [bit in on for bit in range(MAX_LAYERS)]
