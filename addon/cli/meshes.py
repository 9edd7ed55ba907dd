"""Bodies for a file that does not say what moves."""

from typing import Any

import bpy
from bpy.types import Object, Scene
from mathutils import Vector

from .. import api
from ..api.bodies import parent_in_place
from ..properties.objects import role_of
from ..read.cast import Cast
from ..read.colliders import count_dimensions
from ..read.fits import fits_of
from ..read.meshes import geometry_of
from ..read.stage import evaluate
from .command import Task


def set_up_meshes(task: Task, scene: Scene) -> None:
    meshes = [ob for ob in scene.objects if ob.type == "MESH" and ob.visible_get()]
    _make_bodies([ob for ob in meshes if role_of(ob) != "PART"], scene)  # those had Unreal's names
    task.warn("The file holds no physics, so its meshes were made dynamic bodies")


def set_fitted_loose(task: Task, scene: Scene) -> None:
    """Where nothing is dynamic, the bodies that are fixed only because a fit makes them so."""
    cast = Cast(scene)
    if cast.baked or cast.softs:
        return
    fitted = [ob for ob in cast.bodies if fits_of(ob) and fits_of(ob)[0].former_role == "NONE"]
    if not (fitted := [ob for ob in fitted if ob.is_editable and ob.kiln.body.type == "FIXED"]):
        if task.source.suffix.lower() == ".json":
            raise api.KilnError(
                'There is nothing to bake; give a body the "type" "dynamic" or, if `kiln fit` made '
                "this file, fit to a .blend and bake that"
            )
        return
    among = set(fitted)
    for ob in fitted:  # what was fitted as one with it must go along
        top = _top(ob, among)
        merged = (_top(source.object, among) for source in fits_of(ob)[0].sources if source.object)
        if others := [other for other in dict.fromkeys(merged) if other != top]:
            parent_in_place(others, top, scene)
    _make_bodies(fitted, scene)
    task.warn("No body is dynamic, so the meshes with fitted colliders were made dynamic bodies")


def _make_bodies(meshes: list[Object], scene: Scene) -> None:
    """Each hierarchy of meshes is one dynamic body.

    A flat one has no mass. It is a part of the nearest body if that is larger, as a decal is, and
    otherwise fixed, as a floor is.
    """
    among = set(meshes)
    homes = {ob: _top(ob, among) for ob in meshes}
    tops = dict.fromkeys(homes.values())
    api.add_bodies(list(tops))
    if parts := [ob for ob in meshes if ob not in tops]:
        api.add_parts(parts)
    shapes, depsgraph = api.models.shapes_of(list(tops)), evaluate(scene)
    wholes = {homes[part] for part in parts}
    flats = {
        ob: None
        for ob, shape in shapes.items()
        if isinstance(shape, api.KilnError) or (ob not in wholes and _is_slab(ob, depsgraph))
    }
    solid = [ob for ob in tops if ob not in flats]
    for flat in flats if solid else ():
        nearest = min(solid, key=lambda ob: (_center(ob) - _center(flat)).length)
        if flat.dimensions.length <= nearest.dimensions.length:
            api.add_parts([flat], nearest)
        else:
            api.add_bodies([flat], "FIXED")


def _is_slab(ob: Object, depsgraph: bpy.types.Depsgraph) -> bool:
    """Whether it is flat, though the colliders that were fitted to it alone have a volume."""
    alone = fits_of(ob) and len(fits_of(ob)[0].sources) == 1
    geometry = geometry_of(ob.evaluated_get(depsgraph)) if alone else None
    return geometry is not None and count_dimensions(geometry.vertices) < 3


def _top(ob: Any, meshes: set[Object]) -> Any:
    """A body that is not among the meshes stays as it is."""
    while (parent := ob.parent) and parent.type in ("MESH", "EMPTY"):
        if role_of(parent) == "BODY" and parent not in meshes:
            break
        ob = parent
    return ob


def _center(ob: Any) -> Vector:
    return ob.matrix_world @ ((Vector(ob.bound_box[0]) + Vector(ob.bound_box[6])) / 2)
