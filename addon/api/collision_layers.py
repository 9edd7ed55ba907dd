"""Collision layers. Two bodies collide if each is on a layer that is in the other's mask."""

from collections.abc import Iterable
from itertools import count

import bpy

from ...physics_core.errors import KilnError
from ..properties.objects import role_of
from ..read.layers import layer_names
from ..write.layers import ensure_layer, layer_bits
from .arguments import Objects, Scene, editable


def layers(*, scene: Scene | None = None) -> dict[int, str]:
    """Each layer's name, by its index in a body's `layers` and `mask`."""
    return layer_names(scene or bpy.context.scene)


def add_layer(name: str = "Layer", *, scene: Scene | None = None) -> int:
    scene = scene or bpy.context.scene
    taken, name = layer_names(scene).values(), name or "Layer"
    names = (f"{name} {number}" if number > 1 else name for number in count(1))
    return ensure_layer(scene, next(name for name in names if name not in taken))


def remove_layer(name: str, *, scene: Scene | None = None) -> None:
    """A body that was on no other layer goes to the default one."""
    scene = scene or bpy.context.scene
    if (bit := _bit(scene, name)) == 0:
        raise KilnError(f'The layer "{name}" cannot be removed')
    for ob in scene.objects:
        if not (ob.is_property_set("kiln") and ob.is_editable):
            continue
        for group in filter(ob.kiln.is_property_set, ("force", "trigger", "water", "camera")):
            getattr(ob.kiln, group).mask[bit] = True  # for the next layer that gets this bit
        if role_of(ob) in ("BODY", "SOFT", "RAGDOLL"):
            body = ob.kiln.body
            body.mask[bit] = True
            if body.layers[bit]:
                body.layers[bit] = False
                body.layers[0] |= not any(body.layers)
    scene.kiln.layers.remove([layer.bit for layer in scene.kiln.layers].index(bit))


def set_layers(
    objects: Objects,
    layers: Iterable[str] | None = None,
    mask: Iterable[str] | None = None,
    *,
    scene: Scene | None = None,
) -> None:
    """Sets the layers that the bodies are on, those that they collide with, or both."""
    scene, objects = scene or bpy.context.scene, editable(objects)
    bits = {}
    for setting, given in ("layers", layers), ("mask", mask):
        if given is not None:
            names = [given] if isinstance(given, str) else list(given)
            for name in names:
                _bit(scene, name)
            bits[setting] = layer_bits(scene, names)
    for ob in objects:
        for setting, values in bits.items():
            setattr(ob.kiln.body, setting, values)


def _bit(scene: Scene, name: str) -> int:
    bits = {known: bit for bit, known in layer_names(scene).items()}
    if name not in bits:
        raise KilnError(f'There is no layer "{name}"; add it, or choose from {", ".join(bits)}')
    return bits[name]
