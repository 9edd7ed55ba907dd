"""How an object moves, and the shape with which it collides."""

import bpy

from ...physics_core.model.limits import MAX_LAYERS
from .fields import AXES, choice, flag, flags, number, vector
from .materials import material_pointer

BODY_TYPES = [
    ("DYNAMIC", "Dynamic", "Falls, collides and is baked", 0),
    ("ANIMATED", "Animated", "Follows its own animation, and pushes dynamic bodies", 1),
    ("FIXED", "Fixed", "Stays where it is", 2),
]
SHAPES = [
    ("AUTO", "Automatic", "A convex hull on a dynamic body, a triangle mesh on others", 0),
    ("SPHERE", "Sphere", "A sphere as wide as the mesh", 1),
    ("CAPSULE", "Capsule", "A capsule as long and as wide as the mesh", 2),
    ("CYLINDER", "Cylinder", "A cylinder as long and as wide as the mesh", 3),
    ("BOX", "Box", "The mesh's bounds, in the object's axes", 4),
    ("HULL", "Convex Hull", "The mesh, with its dents and holes filled", 5),
    ("MESH", "Triangle Mesh", "The mesh as it is; best for fixed and animated bodies", 6),
    ("COMPOUND", "Compound", "Only the child objects that are its parts", 7),
]
_UNLOCKED = (False, False, False)


class KilnCollider(bpy.types.PropertyGroup):
    shape: choice("Shape", "What collides", SHAPES, "AUTO")
    axis: choice("Axis", "The axis along which a capsule or cylinder lies", AXES, "Z")
    material: material_pointer("Material", "What it is made of. A part without one has its body's")
    two_sided: flag("Two-Sided", "Stop bodies that come from behind a face too", True)
    thickness: number(
        "Thickness", "Of a triangle mesh, half on each side", min=0.0, subtype="DISTANCE"
    )


class KilnBody(bpy.types.PropertyGroup):
    type: choice("Type", "What moves the body", BODY_TYPES, "DYNAMIC", keyable=True)

    # Blender would scale a unit of mass by the cube of the scene's unit scale, so labels hold it.
    use_mass: flag("Set Mass", "Give the mass, in place of the shape's volume times its density")
    mass: number(
        "Mass (kg)",
        "The body's whole mass",
        1.0,
        min=0.0,
        soft_min=0.001,
        precision=3,
        soft_max=1e5,
    )
    use_center_of_mass: flag("Set Center of Mass", "Give it, in place of the shape's own")
    center_of_mass: vector("Center of Mass", "In the object's own space", subtype="TRANSLATION")
    use_inertia: flag("Set Inertia", "Give the inertia, in place of the shape's own")
    inertia: vector(
        "Inertia (kg·m²)",
        "About the three principal axes",
        (1, 1, 1),
        min=0.0,
        subtype="XYZ",
        soft_max=1e6,
    )
    inertia_rotation: vector(
        "Inertia Axes", "How the principal axes are turned from the object's", subtype="EULER"
    )

    velocity: vector("Velocity", "At the start, along the world's axes", subtype="VELOCITY")
    spin: vector("Spin", "Per second at the start, about the world's axes", subtype="EULER")
    linear_damping: number(
        "Linear Damping", "At 1, speed falls to 37% in a second", min=0.0, keyable=True, soft_max=10
    )
    angular_damping: number(
        "Angular Damping", "At 1, spin falls to 37% in a second", min=0.0, keyable=True, soft_max=10
    )
    gravity_scale: number(
        "Gravity Scale",
        "Multiplies gravity on this body",
        1.0,
        keyable=True,
        soft_min=-10,
        soft_max=10,
    )
    lock_position: flags("Lock Position", "Along the world's axes", _UNLOCKED, subtype="XYZ")
    lock_rotation: flags("Lock Rotation", "About the world's axes", _UNLOCKED, subtype="XYZ")
    start_asleep: flag("Start Asleep", "Stay still until something that moves touches it")
    watertight: flag("Watertight", "Keep water out of its whole convex hull, as a boat does")

    layers: flags("Layers", "The layers that it is on", (True,) + (False,) * (MAX_LAYERS - 1))
    mask: flags("Collides With", "The layers that it collides with", (True,) * MAX_LAYERS)
