"""Physics materials, stored on Blender's."""

import bpy

from ...physics_core.model import Material
from ...physics_core.model.values import samples


def new_material(name: str, values: Material) -> bpy.types.Material:
    material = bpy.data.materials.new(name)
    store_material(material, values)
    return material


def store_material(material: bpy.types.Material, values: Material) -> None:
    settings = material.kiln
    settings.enabled = True
    for name in "density", "friction", "rolling_friction", "restitution", "surface":
        setattr(settings, name, getattr(values, name))
    settings.use_static_friction = values.static_friction is not None
    settings.static_friction = values.static_friction or values.friction
    settings.use_stiffness = values.stiffness is not None
    if values.stiffness:
        settings.stiffness, settings.damping = (
            samples(values.stiffness)[0],
            samples(values.damping)[0],
        )
    settings.friction_combine = values.friction_combine.upper()
    settings.restitution_combine = values.restitution_combine.upper()
