"""Adding forces and triggers."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...physics_core.errors import KilnError
from ...physics_core.model.forces import BodyForce
from ..properties.forces import FORCE_KINDS, FORCE_TYPES
from ..properties.objects import role_of
from ..properties.triggers import TRIGGER_SHAPES
from ..read.cast import body_id, can_be
from ..read.materials import DEFAULT_MATERIAL, MaterialReader
from ..read.meshes import GEOMETRY_TYPES
from ..read.shapes import subject
from ..read.stage import staged
from ..read.transforms import unit_scale
from ..write.forces import new_force_object
from ..write.switching import setup_shown
from .arguments import Objects, Scene, chosen, editable
from .models import shape_of

_Z_ONTO_X = Matrix.Rotation(np.pi / 2, 3, "Y")
_Z_ONTO_Y = Matrix.Rotation(-np.pi / 2, 3, "X")


def add_force(
    type: str,
    body: bpy.types.Object | None = None,
    location: Sequence[float] | None = None,
    *,
    scene: Scene | None = None,
) -> bpy.types.Object:
    """Returns its Empty. With a `body`, it is that body's child and rides on it.

    A push, an impulse and a conveyor act on that body, so they need one. `location` is in the
    world, on the first frame; without it, it is the body's origin or the world's.
    """
    scene, type = scene or bpy.context.scene, chosen(type, FORCE_TYPES, "force type")
    kind, unit = FORCE_KINDS[type], unit_scale(scene)
    if body and role_of(body) != "BODY":
        raise KilnError(f"{subject(body)} is not a body; make it one first")
    if issubclass(kind.record, BodyForce) and not body:
        raise KilnError(f"{kind.label} acts on a body; select one")
    if type in ("PUSH", "IMPULSE") and body and not can_be(body, "DYNAMIC"):
        raise KilnError(f"{subject(body)} is not dynamic, so nothing can push it; make it so")
    place = None if location is None else _point(location)

    frame = scene.frame_current
    with setup_shown(scene), staged(scene, [body] if body else [], scene.frame_start):
        name = f"{kind.label} {body.name}" if body else kind.label
        ob = new_force_object(name, type, scene.collection)
        turn = _Z_ONTO_X if type in ("WIND", "SHOT") else Matrix.Identity(3)
        ob.empty_display_size = 1 / unit
        if body:
            ob.parent, ob.matrix_parent_inverse = body, body.matrix_world.inverted_safe()
            ob.empty_display_size = max(body.dimensions) / 2 or 1 / unit
            place = body.matrix_world.translation if place is None else place
            if type == "CONVEYOR":  # along its length
                along = _Z_ONTO_X if body.dimensions.x >= body.dimensions.y else _Z_ONTO_Y
                turn = body.matrix_world.to_quaternion().to_matrix() @ along
        ob.matrix_basis = Matrix.LocRotScale(place, turn, None)

    settings = ob.kiln.force
    settings.use_frame, settings.frame = kind.is_blow, frame
    settings.velocity = 0, 0, (10 if type == "WIND" else 1) / unit
    settings.radius = settings.reach = 10 / unit
    settings.core, settings.range = 0.1 / unit, 1000 / unit
    if body and type in ("PUSH", "IMPULSE"):
        _fit_to_mass(settings, body, scene)
    return ob


def _point(location: Sequence[float]) -> Vector:
    with suppress(TypeError, ValueError):
        if len(point := Vector(location)) == 3 and np.isfinite(point).all():
            return point
    raise KilnError(f"The location is {location!r:.40}; give three finite numbers")


def _fit_to_mass(settings: Any, body: bpy.types.Object, scene: Scene) -> None:
    """So that it shows at once: a push lifts the body, and a blow throws it about a meter."""
    from ...physics_core.model import Body
    from ...physics_core.model.mass import mass_properties  # loads SciPy

    with suppress(KilnError):
        own = body.kiln.body
        material = MaterialReader().read(body.kiln.collider.material) or DEFAULT_MATERIAL
        solid = Body(body_id(body), shape_of(body, scene=scene), material=material)
        mass = own.mass if own.use_mass else mass_properties(solid).mass
        settings.force[2], settings.impulse[2] = (float(f"{mass * x:.2g}") for x in (15, 5))


def add_trigger(
    objects: Objects = (),
    shape: str | None = None,
    location: Sequence[float] = (0, 0, 0),
    *,
    scene: Scene | None = None,
) -> list[bpy.types.Object]:
    """Makes triggers of meshes and Empties that have no physics. With none, it adds a box."""
    scene, objects = scene or bpy.context.scene, editable(objects)
    shape = shape and chosen(shape, TRIGGER_SHAPES, "trigger shape")
    for ob in objects:
        if (role := role_of(ob)) not in ("NONE", "TRIGGER"):
            raise KilnError(f"{subject(ob)} is a {role.lower()}; remove its physics first")
        if ob.type not in (*GEOMETRY_TYPES, "EMPTY"):
            raise KilnError(f"{subject(ob)} has no volume; select a mesh or an Empty")
    if not objects:
        place = _point(location)
        objects = [ob := bpy.data.objects.new("Trigger", None)]
        ob.location, ob.empty_display_size = place, 1 / unit_scale(scene)
        ob.empty_display_type = "SPHERE" if shape == "SPHERE" else "CUBE"
        scene.collection.objects.link(ob)
    for ob in objects:
        own = "SPHERE" if ob.empty_display_type == "SPHERE" else "BOX"
        ob.kiln.role = "TRIGGER"
        ob.kiln.trigger.shape = shape or (own if ob.type == "EMPTY" else "HULL")
    return objects
