"""Ropes, cloth, spring networks and soft bodies. Their layers and material are a body's."""

from typing import Any

import bpy

from ...physics_core.model import Cloth, Network, Rope, Soft, SoftBody
from ...physics_core.model.softs import MAX_RESOLUTION
from .fields import choice, flag, integer, number, pointer, text

SOFT_TYPES = [
    ("CLOTH", "Cloth", "A mesh's faces, which stretch, bend and may tear", 0),
    ("ROPE", "Rope", "Curves, hair curves or a chain of bones, which bend and twist", 1),
    ("BODY", "Soft Body", "The solid inside a closed mesh, which squashes and may dent", 2),
    ("NETWORK", "Springs", "A mass at each of a mesh's vertices, and a spring along each edge", 3),
]
TIE_PARTS = [
    ("GROUP", "Vertex Group", "A weight of 1 holds fast, and a lower one pulls like a spring", 0),
    ("START", "Start", "The first point of each strand", 1),
    ("END", "End", "The last point of each strand", 2),
    ("TOUCHING", "Touching", "The points within the target's bounds, or else the nearest", 3),
    ("INDICES", "Indices", "The points with these numbers", 4),
]

# Each type's record, and the fields of it that are settings of the same name.
SHARED = ("thickness", "self_collision", "damping", "air_drag", "turbulence")
KINDS: dict[str, tuple[type[Soft], tuple[str, ...]]] = {
    "CLOTH": (
        Cloth,
        ("area_density", "stretch", "compression", "bend", "strength", "keeps_shape"),
    ),
    "ROPE": (Rope, ("stretch_modulus", "bend_modulus", "twist_modulus", "keeps_shape")),
    "BODY": (SoftBody, ("youngs_modulus", "poissons_ratio", "yield_stress", "resolution")),
    "NETWORK": (Network, ("mass", "stiffness")),
}
SWITCHED = ("strength", "yield_stress")  # these count only with their `use_` flag
# From a setting's unit to the Model's, which would need too many digits in a panel.
SCALES = dict.fromkeys(("stretch_modulus", "bend_modulus", "twist_modulus"), 1e6)
SCALES |= {"youngs_modulus": 1e3, "yield_stress": 1e3, "bend": 1e-3}

# Typical values, rounded. Each is its type, and its settings.
PRESETS: dict[str, tuple[str, dict[str, Any]]] = {
    "Silk": ("CLOTH", {"area_density": 0.06, "stretch": 2000, "compression": 4, "bend": 0.002}),
    "Cotton": ("CLOTH", {"area_density": 0.2, "stretch": 5000, "compression": 20, "bend": 0.02}),
    "Canvas": ("CLOTH", {"area_density": 0.45, "stretch": 2e4, "compression": 200, "bend": 0.5}),
    "Leather": ("CLOTH", {"area_density": 1.0, "stretch": 3e4, "compression": 2000, "bend": 8}),
    "Rope": ("ROPE", {"bend_modulus": 0.5, "twist_modulus": 2, "keeps_shape": False}),
    "Cable": ("ROPE", {"bend_modulus": 30, "twist_modulus": 20, "keeps_shape": False}),
    "Hair": ("ROPE", {"bend_modulus": 50, "twist_modulus": 30, "keeps_shape": True}),
    "Jelly": ("BODY", {"youngs_modulus": 20, "poissons_ratio": 0.45, "damping": 0.15}),
    "Flesh": ("BODY", {"youngs_modulus": 100, "poissons_ratio": 0.4, "damping": 0.4}),
    "Rubber": ("BODY", {"youngs_modulus": 1500, "poissons_ratio": 0.45, "damping": 0.1}),
    "Clay": ("BODY", {"youngs_modulus": 1000, "yield_stress": 20, "use_yield_stress": True}),
}


def _amount(name: str, description: str, default: float, **more: Any) -> Any:
    return number(name, description, default, min=0.0, precision=3, **more)


def _is_armature(_: Any, ob: bpy.types.Object) -> bool:
    return ob.type == "ARMATURE"


class KilnTie(bpy.types.PropertyGroup):
    part: choice("Holds", "The points that are held", TIE_PARTS, "GROUP")
    group: text("Group", "The vertex group that is held")
    indices: text("Indices", "From zero, with commas between them")
    target: pointer(
        bpy.types.Object,
        "To",
        "A body, which it then pulls on, or any object. With none, it follows its own animation",
    )
    bone: text("Bone", "The target's bone that it follows")
    clamped: flag("Clamped", "The rope cannot turn or twist in it")


class KilnSoft(bpy.types.PropertyGroup):
    type: choice("Type", "How it deforms", SOFT_TYPES, "CLOTH")
    thickness: _amount("Thickness", "With which it collides", 0.005, subtype="DISTANCE", step=0.1)
    self_collision: flag("Self-Collision", "Keep it from passing through itself", True)
    damping: _amount(
        "Damping", "The share of a sudden stress that soon fades", 0.4, max=0.9, subtype="FACTOR"
    )
    air_drag: _amount("Air Drag", "Its drag coefficient, in wind and in still air", 1.0, soft_max=3)
    turbulence: _amount("Turbulence", "Eddies, as a share of the wind's speed", 0.3, max=2.0)
    keeps_shape: flag("Keep Shape", "It rests as it is modeled, and not flat or straight", True)

    area_density: _amount("Weight (kg/m²)", "A shirt is 0.15, and denim 0.45", 0.2, soft_max=5)
    stretch: _amount(
        "Stretch (N/m)", "The pull on a meter's width that would double it", 5000, soft_max=1e5
    )
    compression: _amount(
        "Compression (N/m)", "The same for a push. More gives larger folds", 20, soft_max=1e4
    )
    bend: _amount(
        "Bend (mN·m)", "Its bending rigidity. Silk is 0.002, and leather 8", 0.02, soft_max=100
    )
    use_strength: flag("Tears", "Let it tear")
    strength: _amount(
        "Strength (N/m)", "The pull on a meter's width that tears it", 500, soft_max=1e5
    )

    stretch_modulus: _amount("Stretch (MPa)", "Young's modulus along it", 5000, soft_max=2e5)
    bend_modulus: _amount(
        "Bend (MPa)", "Young's modulus as it bends. Fibers make it low", 0.5, soft_max=1000
    )
    twist_modulus: _amount("Twist (MPa)", "Its shear modulus", 2, soft_max=1000)
    segments: integer(
        "Segments", "Of each curve. With 0, its own points are used", 48, min=0, soft_max=256
    )
    armature: pointer(bpy.types.Object, "Armature", "Whose bones it moves", poll=_is_armature)
    bone: text("First Bone", "The chain goes on from this to its end, or to where it forks")

    youngs_modulus: _amount(
        "Stiffness (kPa)", "Young's modulus. Jelly is 20, rubber 1,500", 100, soft_max=1e4
    )
    poissons_ratio: _amount("Poisson's Ratio", "Near 0.5, it keeps its volume", 0.4, max=0.49)
    use_yield_stress: flag("Dents", "Let it stay bent")
    yield_stress: _amount("Yield Stress (kPa)", "Past this, dents last", 20, soft_max=1e4)
    resolution: integer(
        "Resolution", "Cells along each side, were it a cube", 8, min=1, max=MAX_RESOLUTION
    )

    mass: _amount("Mass (kg)", "Of all its vertices", 1.0, soft_max=1000)
    stiffness: _amount("Stiffness (N/m)", "Of each spring", 1000, soft_max=1e5)

    bone_budget: integer("Bones", "The most that To Skeleton gives it", 24, min=1, max=256)
    bone_error: number("Error", default=-1.0)  # meters, of the last skeleton


UNBAKED = ("bone_budget", "bone_error")  # these change no take
CLASSES = (KilnTie, KilnSoft)


def markers_of_soft(ob: bpy.types.Object) -> list[bpy.types.Object | None]:
    return [ob.kiln.soft.armature, *(tie.target for tie in ob.kiln.ties)]


def is_chain(ob: bpy.types.Object) -> bool:
    """Whether this soft thing is an Empty that stands for a chain of bones."""
    return ob.type == "EMPTY"
