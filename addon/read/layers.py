"""Collision layers: bits on a body, named by the scene."""

import bpy

from ...physics_core.model.bodies import DEFAULT_LAYER


def layer_names(scene: bpy.types.Scene) -> dict[int, str]:
    """Two layers with one name stay two, since bodies tell them apart by their bits."""
    names = {0: DEFAULT_LAYER}
    for layer in scene.kiln.layers:
        name = layer.name or unnamed_layer(layer.bit)
        while name in names.values():
            name = f"{name} ({layer.bit + 1})"
        names[layer.bit] = name
    return names


def unnamed_layer(bit: int) -> str:
    """A body that comes from another file can be on a layer that this scene does not name."""
    return f"Layer {bit + 1}"


def named(bits: tuple[bool, ...], names: dict[int, str]) -> tuple[str, ...]:
    return tuple(names.get(bit) or unnamed_layer(bit) for bit, on in enumerate(bits) if on)
