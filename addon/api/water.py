"""Adding water."""

from collections.abc import Sequence

import bpy
import numpy as np

from ...physics_core.errors import KilnError, naming
from ...physics_core.model.values import positive, tuple_of, vector
from ..properties.objects import role_of
from ..read.shapes import subject
from ..read.transforms import unit_scale
from ..write.water import new_water_object, rectangle
from .arguments import Objects, Scene, editable

_SIZE = (10.0, 10.0, 3.0)  # meters
_WAVES_ACROSS = 4  # a new water's waves fit into it so many times


def add_water(
    objects: Objects = (),
    location: Sequence[float] = (0, 0, 0),
    size: Sequence[float] | None = None,
    *,
    scene: Scene | None = None,
) -> list[bpy.types.Object]:
    """Makes water of meshes that have no physics.

    With none, it adds a box of that `size`, with the middle of its surface at `location`.
    """
    scene, objects = scene or bpy.context.scene, editable(objects)
    for ob in objects:
        if (role := role_of(ob)) not in ("NONE", "WATER"):
            raise KilnError(f"{subject(ob)} is a {role.lower()}; remove its physics first")
        if ob.type != "MESH":
            raise KilnError(f"{subject(ob)} is not a mesh; select a box or a plane, or convert it")
    fresh = [ob for ob in objects if role_of(ob) == "NONE"]
    if not objects:
        with naming("The water's location"):
            place = vector(location)
        with naming("The water's size"):
            edges = tuple_of(positive, 3)(
                np.divide(_SIZE, unit_scale(scene)) if size is None else size
            )
        ob = new_water_object("Water", rectangle(np.array(edges[:2])), edges[2], scene.collection)
        ob.location, objects, fresh = place, [ob], [ob]
    bpy.context.view_layer.update()
    for ob in fresh:
        ob.kiln.role = "WATER"
        ob.kiln.water.wave_length = float(f"{max(ob.dimensions) / _WAVES_ACROSS or 1:.2g}")
    return objects
