"""Adding joints."""

import bpy
import numpy as np
from mathutils import Matrix

from ...physics_core.errors import KilnError, naming
from ..properties.joints import JOINT_TYPES
from ..properties.objects import role_of
from ..read import transforms
from ..read.cast import Cast, can_be
from ..read.shapes import subject
from ..read.stage import staged
from ..write.joints import new_joint_object
from ..write.switching import setup_shown
from .arguments import Objects, Scene, chosen, editable
from .bodies import add_bodies, parent_in_place
from .models import shapes_of
from .pivots import Solid, guess_frame


def add_joint(
    objects: Objects, type: str = "HINGE", *, scene: Scene | None = None
) -> bpy.types.Object:
    """Joins two objects, or one to the world, and returns the joint's Empty.

    The dynamic one is held by the other. Of two that are alike, the shorter is, or else the first.
    Those that are not bodies yet become a dynamic body and a fixed one. If neither could move,
    a fixed one becomes dynamic.
    """
    scene, type = scene or bpy.context.scene, chosen(type, JOINT_TYPES, "joint type")
    objects = list(dict.fromkeys(objects))
    if len(objects) not in (1, 2):
        raise KilnError("Select two objects to join, or one to join to the world")
    new = editable(ob for ob in objects if role_of(ob) != "BODY")
    for ob in new:
        if role_of(ob) != "NONE":
            raise KilnError(f"{subject(ob)} is a {role_of(ob).lower()}; select a body instead")
    with setup_shown(scene):
        try:
            for ob in new:
                with naming(subject(ob)):
                    add_bodies([ob], "FIXED", scene=scene)
            solids = _solids(scene, objects)
        except KilnError:
            for ob in new:
                ob.property_unset("kiln")
            raise
        held, *others = _held_first(objects, new, solids)
        holder = others[0] if others else None
        if held in new or not (can_be(held, "DYNAMIC") or can_be(held, "ANIMATED")):
            held.kiln.body.type = "DYNAMIC"
        frame = guess_frame(type, solids[held], solids.get(holder))
        homes = [home for home in held.users_collection if _is_open(home, scene)]
        joint = new_joint_object(f"{type.title()} {held.name}", (*homes, scene.collection)[0])
        joint.matrix_basis = Matrix(frame.tolist())
        joint.empty_display_size = solids[held].size.max() / 4
        if holder:  # so that it goes along when the cabinet is moved
            parent_in_place([joint], holder, scene)
        settings = joint.kiln.joint
        settings.type, settings.body_a, settings.body_b = type, holder, held
    return joint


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


def _is_open(collection: bpy.types.Collection, scene: Scene) -> bool:
    """Whether a new object can go there without also becoming one of Blender's rigid bodies."""
    world = scene.rigidbody_world
    if world and collection in (world.collection, world.constraints):
        return False
    in_scene = collection in scene.collection.children_recursive
    return in_scene and collection.is_editable and not collection.override_library
