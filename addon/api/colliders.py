"""Working on colliders once they are made."""

from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix, Vector

from ...physics_core import worker
from ...physics_core.errors import KilnError
from ...physics_core.model import Child, Hull, Mesh
from ...physics_core.model.surfaces import surface
from ..properties.fields import AXES
from ..properties.objects import role_of
from ..read import transforms
from ..read.colliders import PRIMITIVES
from ..read.fits import fits_of, subject_of
from ..read.shapes import subject
from ..write import colliders
from .arguments import Objects, Scene, chosen, editable
from .fitting import fitted, reading
from .pending import by_uid

_EDITABLE_SIDES = 16  # around a round shape: few enough to edit, and for any engine's limit


def measure_fits(objects: Objects, *, scene: Scene | None = None) -> list[Any]:
    """Measures generated colliders as they are now, and returns the fits with their figures."""
    return Measuring(objects, False, scene or bpy.context.scene).finish()


class Measuring(worker.Deferred):
    """As `Fitting`. With `heat`, `maps` ends up holding each fit's state and heat map."""

    def __init__(self, objects: Objects, heat: bool, scene: Scene) -> None:
        self._tasks, self._fits = list[tuple](), list[tuple]()
        super().__init__("measure", self._tasks, heat)
        self.maps: dict[tuple[int, str], tuple[str, np.ndarray, np.ndarray]] = {}
        with reading(scene, found := fitted(objects, scene)) as reader:
            for ob in found:
                for each in fits_of(ob):
                    mesh, _ = subject_of(reader.sources(ob, each), each.faces)
                    self._tasks.append((mesh, reader.colliders(ob, reader.parts(ob, each))))
                    self._fits.append((ob.session_uid, each.name, reader.state(ob, each)))

    def finish(self) -> list[Any]:
        outcomes = self._result()
        objects, fits = by_uid(bpy.data.objects), []
        for (owner, uid, state), outcome in zip(self._fits, outcomes, strict=True):
            if owner in objects and (each := objects[owner].kiln.fits.get(uid)):
                each.uncovered, each.filled = outcome.uncovered, outcome.filled
                each.measured = state
                fits.append(each)
                if outcome.heat:
                    self.maps[owner, uid] = state, outcome.heat[0], outcome.heat[1]
        return fits


def mirror_parts(objects: Objects, axis: str = "X", *, scene: Scene | None = None) -> list[Object]:
    """Copies each part to the other side of its parent's origin. A refit keeps the copies."""
    scene, parts = scene or bpy.context.scene, _parts(objects)
    flip = Matrix.Scale(-1, 4, np.eye(3)["XYZ".index(chosen(axis, AXES, "axis"))].tolist())
    copies = []
    for part in parts:
        copy, mount = part.copy(), part.matrix_parent_inverse
        colliders.link_beside(copy, part, scene)
        copy.matrix_basis = mount.inverted_safe() @ flip @ mount @ part.matrix_basis
        copy.kiln.keep = True
        copies.append(copy)
    return copies


def make_editable(objects: Objects, *, scene: Scene | None = None) -> list[Object]:
    """Gives each part a mesh of its own that collides as it is edited. A refit keeps it."""
    scene, parts = scene or bpy.context.scene, _parts(objects)
    for part in parts:
        if part.type != "MESH":
            raise KilnError(f"{subject(part)} is not a mesh; add a mesh as a part in its place")
    with reading(scene, [*parts, *{part.parent for part in parts}]) as reader:
        unit = reader.unit
        found = [
            (reader.colliders(p.parent, [p])[0], np.array(p.parent.matrix_world)) for p in parts
        ]
    for part, (child, parent) in zip(parts, found, strict=True):
        if not isinstance(child.shape, Hull | Mesh):
            hull, old = Hull(surface(child.shape, _EDITABLE_SIDES)[0]), part.data
            part.data = colliders.collider_mesh(part.name, hull, unit)
            colliders.place(part, Child(hull, child.pose), transforms.split(parent)[1], unit)
            if not old.users:
                bpy.data.meshes.remove(old)
        elif part.data.users > 1:
            part.data = part.data.copy()
        part.kiln.keep = True
    return parts


def resize_part(part: Object, axis: str, side: int, distance: float) -> None:
    """Moves a primitive's side (+1 or -1 along its own axis) outward, in Blender units.

    The opposite side stays. A round shape stays round, and grows about its axis.
    """
    (part,), index = _parts(part), "XYZ".index(chosen(axis, AXES, "axis"))
    collider = part.kiln.collider
    if collider.shape not in PRIMITIVES:
        raise KilnError(f"{subject(part)} is no primitive; scale it, or edit its mesh")
    low, high = bounds_of(part)
    length = (high - low)[index] * part.matrix_world.col[index].xyz.length
    if not (length > 0 and np.isfinite(distance)):
        raise KilnError(f"{subject(part)} cannot be resized from {length:g} by {distance:g}")
    along = "XYZ".index(collider.axis) if collider.shape != "SPHERE" else None
    anchor, grown = (low + high) / 2, [k for k in range(3) if k != along]
    if collider.shape == "BOX" or index == along:
        anchor[index], grown = (low if side > 0 else high)[index], [index]
    else:
        distance *= 2
    factor = max(1 + distance / length, 0.01)
    scale = Vector([factor if k in grown else 1 for k in range(3)])
    part.location += part.matrix_basis.to_3x3() @ (anchor - anchor * scale)
    part.scale *= scale


def bounds_of(part: Object) -> tuple[Vector, Vector]:
    """In its own space."""
    if part.type == "EMPTY":
        return Vector([-part.empty_display_size] * 3), Vector([part.empty_display_size] * 3)
    return Vector(part.bound_box[0]), Vector(part.bound_box[6])


def _parts(objects: Objects) -> list[Object]:
    parts = [ob for ob in editable(objects) if role_of(ob) == "PART" and ob.parent]
    if not parts:
        raise KilnError("None of these objects is a part of a body; select a collider")
    return parts
