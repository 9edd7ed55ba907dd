"""A ragdoll's settings: some on its armature, and the rest on the bones that are its limbs."""

from typing import Any

import bpy

from .fields import choice, collection, flag, integer, number, pointer, text, vector

PAD_SHAPES = [
    ("CAPSULE", "Capsule", "As wide as its size along X, and as long as its size along Z", 0),
    ("BOX", "Box", "A box", 1),
    ("HULL", "Convex Hull", "A convex shape that follows the skin", 2),
]
FIT_SHAPES = [("AUTO", "Automatic", "The cheapest shape that follows the skin", 3), *PAD_SHAPES]
HAND_OVERS = [
    ("START", "From the Start", "It is simulated from the first frame", 0),
    ("FRAME", "At a Frame", "It follows its animation, and then goes on with its momentum", 1),
    ("HIT", "When Hit", "It follows its animation until something hits it", 2),
]
PROFILE_ENDING = ".ragdoll.json"
_SHARE: dict = {"min": 0.0, "max": 1.0, "subtype": "FACTOR"}

# On the pose bone itself, since Blender's buttons cannot key what lies in a group on a bone.
BONE_SETTINGS = {
    "kiln_strength": number(
        "Strength", "This limb's share of the ragdoll's strength", 1.0, keyable=True, **_SHARE
    ),
    "kiln_pin": flag("Pin", "Hold the limb's middle where its animation has it", keyable=True),
}


def limbs_of(armature: bpy.types.Object) -> list[bpy.types.PoseBone]:
    """The bones that are bodies."""
    bones = armature.pose.bones if armature.pose else ()
    return [bone for bone in bones if bone.is_property_set("kiln") and bone.kiln.role == "BODY"]


def _total_mass(ragdoll: Any) -> float:
    return sum(bone.kiln.body.mass for bone in limbs_of(ragdoll.id_data))


def _share_out(ragdoll: Any, mass: float) -> None:
    limbs, total = limbs_of(ragdoll.id_data), _total_mass(ragdoll)
    for bone in limbs:
        bone.kiln.body.mass = mass * (bone.kiln.body.mass / total if total else 1 / len(limbs))


class KilnPad(bpy.types.PropertyGroup):
    """One of a limb's shapes, in its bone's space."""

    shape: choice("Shape", "What collides", PAD_SHAPES, "CAPSULE")
    location: vector("Location", "Of its middle, in the bone's space", subtype="TRANSLATION")
    rotation: vector("Rotation", "In the bone's space", subtype="EULER")
    size: vector("Size", "Along its own axes", (0.1, 0.1, 0.1), min=0.0, subtype="XYZ_LENGTH")
    points: text("Points")  # of a hull of size one, as numbers with spaces between them


class KilnLimb(bpy.types.PropertyGroup):
    shapes: collection(KilnPad, "Shapes")
    part: text("Part")  # such as "Left Shin", by which a profile finds it on another humanoid
    active_shape: integer("Shape", min=0)
    holder: text("Held By", "The bone that this one hangs on, if it is not its parent")
    joint_axes: vector(
        "Joint Axes", "In the bone's space. Z is a hinge's axis or a cone's middle", subtype="EULER"
    )
    pin_target: pointer(bpy.types.Object, "Pin To", "Drag the limb to this object instead")


class KilnRagdoll(bpy.types.PropertyGroup):
    # It is the limbs' masses that are stored, and overridden.
    mass: number(
        "Mass (kg)",
        "Of all limbs together, which keep their shares",
        min=1e-6,
        get=_total_mass,
        set=_share_out,
        override=set(),
        soft_max=1e4,
    )
    hand_over: choice("Simulate", "When physics takes over from animation", HAND_OVERS, "START")
    frame: integer("Frame", "The last frame that the animation decides", 1)
    min_speed: number(
        "Min Speed", "A slower hit does not count", 0.5, min=0.0, unit="VELOCITY", keyable=True
    )
    influence: number(
        "Influence",
        "Key it down to blend back to the animation. At zero, nothing is simulated",
        1.0,
        keyable=True,
        **_SHARE,
    )
    strength: number(
        "Strength", "How hard it follows its animation. At zero it is limp", keyable=True, **_SHARE
    )
    stiffness: number(
        "Stiffness",
        "Friction in the joints, as a share of what would hold each limb out level",
        0.075,  # with less, a dangling foot can swing on for over 5 s after a fall
        keyable=True,
        **_SHARE,
    )
    self_collision: flag("Self-Collision", "Let its limbs collide with each other", True)
    root_motion: flag(
        "Root Motion", "Move the root bone, or else the armature, along the ground with the hips"
    )

    humanoid: flag("Humanoid")
    # As last measured: see `Coverage`.
    covered: number("Covered")
    error: number("Error")
