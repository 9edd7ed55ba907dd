"""One mesh and its collider settings, as one simple shape. No Blender data is read here."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from ...physics_core.errors import KilnError
from ...physics_core.model import Box, Capsule, Child, Cylinder, Hull, Material, Mesh, Pose, Sphere
from ...physics_core.model.values import UNTURNED
from .meshes import Geometry

CUBE_CORNERS = np.array(list(product((-1.0, 1.0), repeat=3)))
PRIMITIVES = ("SPHERE", "CAPSULE", "CYLINDER", "BOX")

_NEGLIGIBLE = 2e-6  # of a mesh's size: what 32-bit coordinates cannot tell from zero
_HALF = 0.5**0.5
_Z_ONTO_AXIS = ((_HALF, 0.0, _HALF, 0.0), (_HALF, -_HALF, 0.0, 0.0), UNTURNED)


@dataclass(frozen=True)
class Recipe:
    """All that decides a shape, besides the mesh and its stretch."""

    kind: str = "AUTO"
    dynamic: bool = False
    alone: bool = True  # it is the body's only shape
    deforms: bool = False
    axis: int = 2
    two_sided: bool = True
    thickness: float = 0.0
    slot_materials: tuple[Material | None, ...] = ()


def cube_of(half: float) -> Geometry:
    """What an Empty stands for."""
    return Geometry(CUBE_CORNERS * half, np.empty((0, 3), np.int32), np.empty(0, np.int32))


def make_collider(geometry: Geometry, stretch: np.ndarray, recipe: Recipe) -> Child:
    """`stretch` takes the mesh to the body's axes, in meters."""
    if not np.isfinite(geometry.vertices).all():
        raise KilnError("a vertex of its mesh is NaN or infinite; delete or move that vertex")
    points = geometry.vertices @ stretch.T
    return _MAKERS[_kind_for(geometry, points, recipe)](geometry, stretch, points, recipe)


def _kind_for(geometry: Geometry, points: np.ndarray, recipe: Recipe) -> str:
    kind, has_faces = recipe.kind, len(geometry.triangles) > 0
    if kind == "AUTO":
        kind = "HULL" if recipe.dynamic or not has_faces else "MESH"
        varies = kind == "MESH" and (recipe.deforms or any(recipe.slot_materials))
        if not varies and recipe.two_sided and not recipe.thickness and _is_box(geometry):
            kind = "BOX"
    if kind == "MESH" and not has_faces:
        raise KilnError("its mesh has no faces; add some, or choose the shape Convex Hull")

    dimensions = count_dimensions(points)
    if dimensions == 3 or (dimensions and kind in ("SPHERE", "CAPSULE")):
        return kind
    if dimensions < 2:
        raise KilnError(f"its mesh is only a {('point', 'line')[dimensions]}; give it some faces")
    if recipe.dynamic and recipe.alone and not (kind == "MESH" and recipe.thickness):
        raise KilnError(
            "its mesh is flat, so it has no volume to be dynamic with; "
            "give it a Solidify modifier, or make it fixed"
        )
    return "MESH" if has_faces and (kind == "MESH" or not recipe.dynamic) else "HULL"


def count_dimensions(points: np.ndarray) -> int:
    centered = points - points.mean(axis=0)
    extents = np.ptp(centered @ np.linalg.eigh(centered.T @ centered)[1], axis=0)
    return int((extents > _NEGLIGIBLE * max(extents.max(), abs(points).max() / 8)).sum())


def _is_box(geometry: Geometry) -> bool:
    """Whether it is a closed box along its own axes. A solid box collides better than its faces."""
    if len(geometry.triangles) != 12:
        return False
    low, high = geometry.vertices.min(axis=0), geometry.vertices.max(axis=0)
    slack = _NEGLIGIBLE * (high - low).max()
    corners = geometry.vertices[geometry.triangles]
    sides = np.concatenate([corners <= low + slack, corners >= high - slack], axis=-1)
    return bool((sides.sum(axis=-1) == 3).all() and (sides.all(axis=1).sum(axis=0) == 2).all())


def _bounds(points: np.ndarray) -> tuple[tuple, np.ndarray]:
    low, high = points.min(axis=0), points.max(axis=0)
    center, size = (low + high) / 2, high - low
    return tuple(np.where(abs(center) < _NEGLIGIBLE * size.max(), 0.0, center).tolist()), size


def _box(geometry: Geometry, stretch: np.ndarray, points: np.ndarray, _: Recipe) -> Child:
    if np.count_nonzero(stretch) > 3:  # a sheared box is no box
        center, size = _bounds(geometry.vertices)
        return Child(Hull((CUBE_CORNERS * size / 2 + center) @ stretch.T))
    center, size = _bounds(points)
    return Child(Box(tuple(size.tolist())), Pose(center))


def _round(_: Geometry, __: np.ndarray, points: np.ndarray, recipe: Recipe) -> Child:
    center, size = _bounds(points)
    if recipe.kind == "SPHERE":
        return Child(Sphere(size.max() / 2), Pose(center))
    length, width = size[recipe.axis], np.delete(size, recipe.axis).max()
    pose = Pose(center, _Z_ONTO_AXIS[recipe.axis])
    if recipe.kind == "CAPSULE":
        return Child(Capsule(width / 2, max(length - width, 0.0)), pose)
    return Child(Cylinder(width / 2, length), pose)


def _mesh(geometry: Geometry, stretch: np.ndarray, points: np.ndarray, recipe: Recipe) -> Child:
    mirrored = np.linalg.det(stretch) < 0
    materials = tuple(dict.fromkeys(filter(None, recipe.slot_materials)))
    indices = None
    if materials:
        of_slot = np.array([materials.index(m) if m else -1 for m in recipe.slot_materials])
        indices = of_slot[geometry.slots.clip(0, len(of_slot) - 1)]
    triangles = geometry.triangles[:, ::-1] if mirrored else geometry.triangles
    return Child(Mesh(points, triangles, materials, indices, recipe.two_sided, recipe.thickness))


_MAKERS: dict[str, Callable[[Geometry, np.ndarray, np.ndarray, Recipe], Child]] = {
    "SPHERE": _round,
    "CAPSULE": _round,
    "CYLINDER": _round,
    "BOX": _box,
    "HULL": lambda _, __, points, ___: Child(Hull(points)),
    "MESH": _mesh,
}
