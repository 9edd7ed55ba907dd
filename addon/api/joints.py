"""Adding joints."""

from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from ...physics_core.errors import KilnError, naming
from ..properties.joints import JOINT_TYPES, TWO_ENDED, markers_of
from ..properties.objects import role_of
from ..read import transforms
from ..read.cast import Cast, can_be
from ..read.shapes import subject
from ..read.stage import staged
from ..write.colliders import homes_of
from ..write.joints import new_joint_object, new_marker
from ..write.switching import setup_shown
from .arguments import Objects, Scene, chosen, distinct, editable
from .bodies import add_bodies
from .joint_starts import Frames, start_settings
from .models import shapes_of
from .pivots import Solid, guess_frames

# The joints that hold up the two bodies of a type which does not.
_BEARINGS = {"GEAR": ("HINGE", "HINGE"), "RACK": ("HINGE", "PRISMATIC")}


def add_joint(
    objects: Objects, type: str = "HINGE", *, scene: Scene | None = None
) -> bpy.types.Object:
    """Joins two objects, or one to the world, and returns the joint's Empty.

    The dynamic one is held by the other. Of two that are alike, the shorter is, or else the first.
    Those that are not bodies yet become a dynamic body and a fixed one. If neither could move,
    a fixed one becomes dynamic. Gears, racks and pulleys need both to move, and a gear or a rack
    that nothing holds up is also joined to the world.
    """
    scene, type = scene or bpy.context.scene, chosen(type, JOINT_TYPES, "joint type")
    objects = distinct(objects)
    if len(objects) not in (1, 2):
        raise KilnError("Select two objects to join, or one to join to the world")
    if type in _BEARINGS and len(objects) == 1:
        raise KilnError(f"A {type.lower()} joint needs two objects; select both")
    with setup_shown(scene), staged(scene, objects, scene.frame_start):
        new, solids = as_bodies(scene, objects)
        held, *others = _held_first(objects, new, solids)
        holder = others[0] if others else None
        if holder and _other_way_round(type, held, holder, solids):
            held, holder = holder, held
        for ob in objects if type in (*_BEARINGS, "PULLEY") else [held]:
            if ob in new or not (can_be(ob, "DYNAMIC") or can_be(ob, "ANIMATED")):
                ob.kiln.body.type = "DYNAMIC"
        frames = guess_frames(type, solids[held], solids.get(holder))
        for ob, bearing, end in zip(
            (holder, held), _BEARINGS.get(type, ()), ("joint", "anchor"), strict=False
        ):
            if can_be(ob, "DYNAMIC") and not _is_held(ob, scene):
                join(home_of(ob, scene), bearing, None, ob, solids, {"joint": frames[end]})
        return join(home_of(held, scene), type, holder, held, solids, frames)


def join(
    home: Any, type: str, holder: Any, held: Any, solids: dict, frames: Frames
) -> bpy.types.Object:
    """A joint with its markers and first settings. The scene must be staged on its first frame."""
    joint = place_joint(home, type, holder, held, frames["joint"], solids[held].size.max() / 4)
    for name in markers_of(joint.kiln.joint):
        _mount(new_marker(joint, name, home), frames[name], held if name == "anchor" else None)
    start_settings(joint.kiln.joint, solids[held], solids.get(holder), frames)
    return joint


def as_bodies(scene: Scene, objects: list) -> tuple[list, dict[Any, Solid]]:
    """Makes fixed bodies of those that are none yet. Returns those, and everyone's surface."""
    new = editable(ob for ob in objects if role_of(ob) != "BODY")
    for ob in new:
        if role_of(ob) != "NONE":
            raise KilnError(f"{subject(ob)} is a {role_of(ob).lower()}; select a body instead")
    try:
        for ob in new:
            with naming(subject(ob)):
                add_bodies([ob], "FIXED", scene=scene)
        return new, _solids(scene, objects)
    except KilnError:
        for ob in new:
            ob.property_unset("kiln")
        raise


def place_joint(
    home: Any, type: str, holder: Any, held: Any, frame: np.ndarray, size: float
) -> bpy.types.Object:
    name = f"{type.replace('_', '-').title()} {held.name}"
    joint = new_joint_object(name, home)
    joint.empty_display_size = size
    _mount(joint, frame, holder)  # so that it goes along when the cabinet is moved
    settings = joint.kiln.joint
    settings.type, settings.body_a, settings.body_b = type, holder, held
    return joint


def _mount(ob: bpy.types.Object, frame: np.ndarray, parent: Any) -> None:
    # The world matrix too, which a script may read before Blender next updates the scene.
    ob.matrix_world = Matrix(frame.tolist())
    ob.parent = parent
    if parent:
        ob.matrix_parent_inverse = parent.matrix_world.inverted()


def _other_way_round(type: str, held: Any, holder: Any, solids: dict) -> bool:
    """A rack is longer than its pinion, and of two that can fall the lower hangs from the upper."""
    if type == "RACK":
        return solids[held].size.max() < solids[holder].size.max()
    higher = solids[held].center[2] > solids[holder].points[:, 2].max()
    return type == "DISTANCE" and higher and can_be(holder, "DYNAMIC")


def _is_held(ob: bpy.types.Object, scene: Scene) -> bool:
    joints = (joint.kiln.joint for joint in Cast(scene).joints)
    return any(j.type not in TWO_ENDED and ob in (j.body_a, j.body_b) for j in joints)


def _solids(scene: Scene, objects: list) -> dict[bpy.types.Object | None, Solid]:
    parts = Cast(scene).parts
    needed = objects + [part for ob in objects for part in parts.get(ob, ())]
    with staged(scene, needed, scene.frame_start):
        shapes = shapes_of(objects, scene=scene)
        unit = transforms.unit_scale(scene)
        solids = {}
        for ob, shape in shapes.items():
            if isinstance(shape, KilnError):
                raise shape
            solids[ob] = Solid.of(shape, transforms.rigid(np.array(ob.matrix_world)), unit)
        return solids


def _held_first(objects: list, new: list, solids: dict) -> list:
    def firmness(ob: bpy.types.Object) -> int:
        if ob in new:
            return 1
        return 0 if can_be(ob, "DYNAMIC") else 3 if can_be(ob, "ANIMATED") else 2

    first, last = objects[0], objects[-1]
    if firmness(first) != firmness(last):
        return sorted(objects, key=firmness)
    return objects[::-1] if solids[last].size.max() < 0.99 * solids[first].size.max() else objects


def home_of(held: bpy.types.Object, scene: Scene) -> bpy.types.Collection:
    """The collection for a body's joints."""
    within = scene.collection.children_recursive
    return next((home for home in homes_of(held, scene) if home in within), scene.collection)
