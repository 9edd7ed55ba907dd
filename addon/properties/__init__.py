"""What a .blend stores: `kiln` on scenes, objects, pose bones, collections and materials."""

import bpy

from ..hooks import Hooks, schedule
from . import clips, migrations, overrides, softs, sound, tools
from .bodies import KilnBody, KilnCollider
from .exports import KilnCollection, recover_from_blender_4
from .fields import flag, integer, pointer, text
from .fits import KilnFit, KilnRecipe, KilnSource
from .forces import KilnFalloff, KilnForce
from .freedoms import KilnSlide, KilnTurn
from .glue import KilnFracture, KilnGlue
from .joints import KilnJoint
from .materials import KilnMaterial
from .objects import KilnObject
from .ragdolls import BONE_SETTINGS, KilnLimb, KilnPad, KilnRagdoll
from .scenes import KilnLayer, KilnScene
from .takes import KilnAlias, KilnFault, KilnSetup, KilnSwitch, KilnTake, KilnTakeEntry, KilnWarning
from .triggers import KilnRelease, KilnTrigger
from .water import KilnWater

_CLASSES = (
    KilnMaterial,
    KilnCollider,
    KilnBody,
    KilnSlide,
    KilnTurn,
    KilnJoint,
    KilnFalloff,
    KilnForce,
    KilnTrigger,
    KilnWater,
    KilnRelease,
    *clips.CLASSES,
    *sound.CLASSES,
    KilnFault,
    KilnWarning,
    KilnTake,
    KilnTakeEntry,
    KilnAlias,
    KilnSwitch,
    KilnSetup,
    KilnRecipe,
    KilnSource,
    KilnFit,
    KilnPad,
    KilnLimb,
    KilnRagdoll,
    *tools.CLASSES,
    KilnFracture,
    KilnGlue,
    *softs.CLASSES,
    KilnObject,
    KilnLayer,
    KilnScene,
    KilnCollection,
)
_VERSION = integer("Kiln Version", "The version of the stored settings")
_ATTACHED = (
    (bpy.types.Scene, "kiln", pointer(KilnScene)),
    (bpy.types.Object, "kiln", pointer(KilnObject)),
    (bpy.types.PoseBone, "kiln", pointer(KilnObject)),
    *((bpy.types.PoseBone, name, setting) for name, setting in BONE_SETTINGS.items()),
    (bpy.types.Collection, "kiln", pointer(KilnCollection)),
    (bpy.types.Material, "kiln", pointer(KilnMaterial)),
    (bpy.types.Scene, "kiln_version", _VERSION),
    (bpy.types.Object, "kiln_version", _VERSION),
    (bpy.types.Material, "kiln_version", _VERSION),
    (bpy.types.Action, "kiln_take", text("Kiln Take", "The uid of the take that it belongs to")),
    (bpy.types.Sound, "kiln_take", text("Kiln Take", "The uid of the take that it belongs to")),
    (bpy.types.Action, "kiln_digest", text("Kiln Digest", "Of its keys as they were baked")),
    (bpy.types.NodeTree, "kiln_take", text("Kiln Take", "The uid of the take that it plays")),
    (bpy.types.NodeTree, "kiln_replaces", flag("Kiln Replaces", "It has faces of its own")),
)
HOOKS = [
    Hooks(
        classes=_CLASSES,
        properties=_ATTACHED,
        handlers={
            "load_post": migrations.migrate,
            "blend_import_post": migrations.migrate,
            "save_pre": migrations.stamp,
        },
        timers=[migrations.migrate],
        # The open file cannot be read while an add-on is being enabled.
        start=lambda: schedule(migrations.migrate),
    ),
    Hooks(handlers={"save_pre": overrides.match_originals}),
    Hooks(handlers={"load_post": recover_from_blender_4}),
]
