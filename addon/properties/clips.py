"""`Scene.kiln.clip` and `.variations`: what becomes of a bake, and how it is directed."""

import math

import bpy

from ...physics_core.model.limits import MAX_FRAMES
from .fields import choice, collection, flag, integer, number, pointer, text
from .tools import axes

MOST_SEEDS = 100_000

GOALS = [
    ("LANDS_UP", "Lands Side Up", "The body comes to rest with one side up", 0),
    ("ENDS_INSIDE", "Ends Inside", "The body's center ends inside the region", 1),
    ("STAYS_OUT", "Stays Out", "The body's center never enters the region", 2),
    ("SCRIPT", "Python", "A text's function score(clip) returns more for a better bake", 3),
]
SIDES = axes("The side that the body's own axis points out of")


class KilnClip(bpy.types.PropertyGroup):
    pre_roll: integer(
        "Pre-roll",
        "Frames to simulate before the first, so that things have settled or are under way",
        min=0,
        max=MAX_FRAMES,
        soft_max=250,
    )
    speed: number(
        "Speed",
        "Of the simulation's clock: 0.25 is slow motion. Your own keys keep their frames",
        1.0,
        min=0.0,
        max=100.0,
        soft_max=2.0,
        keyable=True,
    )
    use_trim: flag("Trim", "Key only some of the frames that are simulated")
    trim_start: integer("Start", "The first frame to key", 1)
    trim_end: integer("End", "The last frame to key", 250)

    use_loop: flag("Loop", "Bend the end of the take so that it runs into its start")
    loop_blend: integer("Blend", "Frames over which the end is bent", 24, min=1, max=MAX_FRAMES)
    find_loop: flag("Find End", "End the loop on the frame that is most like its first")

    use_reduce: flag("Reduce Keys", "Keep only the keys that the tolerance needs")
    # Blender would scale a length by the scene's unit scale, so the label holds the unit.
    reduce_distance: number(
        "Distance (mm)",
        "The farthest that a body's corner or a bone's end may stray, in the world",
        1.0,
        min=1e-6,
        soft_min=0.01,
        soft_max=100.0,
        precision=2,
        step=10,
    )
    reduce_angle: number(
        "Angle",
        "The most that a body or bone may be turned off its course, in the world",
        math.radians(0.5),
        min=2e-6,
        max=math.radians(20),
        subtype="ANGLE",
        precision=2,
        step=10,
    )

    kept_take: text("Kept Take")  # its uid; its entries say which bodies are kept
    kept_bodies: text("Kept Bodies")  # a digest of their ids, which tells takes that they are stale
    kept_count: integer("Kept")
    use_kept_until: flag("Until", "Simulate the kept bodies again after a frame")
    kept_until: integer("Until", "The last frame that is kept")


class KilnPick(bpy.types.PropertyGroup):
    object: pointer(bpy.types.Object)


class KilnSpread(bpy.types.PropertyGroup):
    """The most that a seed changes the start of `objects`."""

    position: number("Position", "The farthest that a start is moved", min=0.0, subtype="DISTANCE")
    rotation: number("Rotation", "The most that a start is turned", min=0.0, subtype="ANGLE")
    velocity: number(
        "Velocity (m/s)", "The most that is added to a start's", 0.2, min=0.0, soft_max=10
    )
    spin: number("Spin (rad/s)", "The most that is added to a start's", 2.0, min=0.0, soft_max=30)
    objects: collection(KilnPick)


class KilnVariations(bpy.types.PropertyGroup):
    goal: choice("Goal", "What makes one bake better than another", GOALS, "LANDS_UP")
    body: pointer(bpy.types.Object, "Body", "The dynamic body that the goal is about")
    bone: text("Bone", "The limb that the goal is about. If empty, the first")
    region: pointer(bpy.types.Object, "Region", "A trigger, or another body")
    side: choice("Side", "The side that is to end up on top", SIDES, "Z")
    script: pointer(bpy.types.Text, "Script", "A text that defines score(clip)")
    seeds: integer("Seeds", "How many bakes to try", 32, min=1, max=MOST_SEEDS, soft_max=500)
    first_seed: integer("First Seed", "Seeds count up from this one", 1, min=1, max=2**30)
    keep: integer("Keep", "How many of the best become takes", 1, min=1, soft_max=10)
    spread: pointer(KilnSpread)


CLASSES = (KilnClip, KilnPick, KilnSpread, KilnVariations)
