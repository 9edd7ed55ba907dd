"""Bodies for a mesh file, which says nothing of physics."""

from typing import Any

import bpy
from mathutils import Vector

from .. import api
from ..properties.objects import role_of


def set_up_meshes(scene: bpy.types.Scene) -> None:
    """Each hierarchy of meshes is one dynamic body.

    A flat one has no mass. It is a part of the nearest body if that is larger, as a decal is, and
    otherwise fixed, as a floor is.
    """
    meshes = [ob for ob in scene.objects if ob.type == "MESH" and ob.visible_get()]
    meshes = [ob for ob in meshes if role_of(ob) != "PART"]  # those had Unreal's names
    tops = dict.fromkeys(map(_top, meshes))
    api.add_bodies(list(tops))
    if parts := [ob for ob in meshes if ob not in tops]:
        api.add_parts(parts)
    shapes = api.shapes_of(list(tops))
    flats = {ob: None for ob, shape in shapes.items() if isinstance(shape, api.KilnError)}
    solid = [ob for ob in tops if ob not in flats]
    for flat in flats if solid else ():
        nearest = min(solid, key=lambda ob: (_center(ob) - _center(flat)).length)
        if flat.dimensions.length <= nearest.dimensions.length:
            api.add_parts([flat], nearest)
        else:
            api.add_bodies([flat], "FIXED")


def _top(ob: Any) -> Any:
    while ob.parent and ob.parent.type in ("MESH", "EMPTY"):
        ob = ob.parent
    return ob


def _center(ob: Any) -> Vector:
    return ob.matrix_world @ ((Vector(ob.bound_box[0]) + Vector(ob.bound_box[6])) / 2)
