"""`Object.kiln` and `PoseBone.kiln`."""

import bpy

from .bodies import KilnBody, KilnCollider
from .fields import choice, collection, flag, pointer, text
from .fits import KilnFit
from .forces import KilnForce
from .glue import KilnGlue
from .joints import KilnJoint
from .ragdolls import KilnLimb, KilnRagdoll
from .softs import KilnSoft, KilnTie
from .takes import KilnAlias, KilnSetup, KilnTakeEntry
from .tools import KilnCamera, KilnCharacter, KilnThrow, KilnVehicle
from .triggers import KilnRelease, KilnTrigger
from .water import KilnWater

ROLES = [
    ("NONE", "None", "Takes no part in physics", 0),
    ("BODY", "Body", "A rigid body", 1),
    ("PART", "Part", "One shape of the nearest body among its parents", 2),
    ("JOINT", "Joint", "Joins two bodies, or one to the world", 3),
    ("FORCE", "Force", "Pushes bodies", 10),
    ("TRIGGER", "Trigger", "A volume that notices bodies", 11),
    ("WATER", "Water", "A volume in which bodies float", 12),
    ("SOFT", "Soft", "Cloth, a rope, a soft body or a network of springs", 30),
    ("RAGDOLL", "Ragdoll", "An armature, some of whose bones are bodies", 20),
]
GROUPS_OF = {  # the settings that each role uses
    "BODY": ("body", "collider", "release"),
    "PART": ("collider",),
    "JOINT": ("joint",),
    "FORCE": ("force",),
    "TRIGGER": ("trigger",),
    "WATER": ("water",),
    "SOFT": ("soft", "body", "collider"),
}
# These act on bodies, and are no part of one.
BODILESS = ("JOINT", "FORCE", "TRIGGER", "WATER", "SOFT")


class KilnObject(bpy.types.PropertyGroup):
    role: choice("Role", "What this is to Kiln", ROLES, "NONE")
    body: pointer(KilnBody)
    collider: pointer(KilnCollider)
    joint: pointer(KilnJoint)
    force: pointer(KilnForce)
    trigger: pointer(KilnTrigger)
    water: pointer(KilnWater)
    release: pointer(KilnRelease)
    ragdoll: pointer(KilnRagdoll)
    limb: pointer(KilnLimb)
    throw: pointer(KilnThrow)
    vehicle: pointer(KilnVehicle)
    character: pointer(KilnCharacter)
    camera: pointer(KilnCamera)
    glue: pointer(KilnGlue)
    soft: pointer(KilnSoft)
    ties: collection(KilnTie)
    takes: collection(KilnTakeEntry)
    aliases: collection(KilnAlias)
    bone_names: text("Bone Names")  # as JSON, to notice renaming
    setup: pointer(KilnSetup)
    fits: collection(KilnFit)
    made_by: text("Made By")  # on a generated collider: the uid of its parent's fit
    keep: flag("Keep", "A refit leaves this generated collider as it is")


# Merely reading `.kiln` stores an empty group on its owner, so these look before they read.


def role_of(ob: bpy.types.Object) -> str:
    return ob.kiln.role if ob.is_property_set("kiln") else "NONE"


def take_on(owner: bpy.types.Object | bpy.types.PoseBone) -> str:
    """The uid of the take that covers this one's set-up, if any."""
    return owner.kiln.setup.take if owner.is_property_set("kiln") else ""
