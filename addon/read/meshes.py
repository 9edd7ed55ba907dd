"""Evaluated meshes, as arrays."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import bpy
import numpy as np

GEOMETRY_TYPES = frozenset({"MESH", "CURVE", "SURFACE", "FONT", "META"})
_FINISHES = ("SUBSURF", "SOLIDIFY", "BEVEL", "WEIGHTED_NORMAL", "EDGE_SPLIT", "TRIANGULATE")


@dataclass(frozen=True, eq=False)
class Geometry:
    vertices: np.ndarray  # in the object's own space
    triangles: np.ndarray
    slots: np.ndarray  # each triangle's material slot

    @cached_property
    def key(self) -> bytes:
        """The same for equal meshes, which can then share a shape."""
        digest = hashlib.blake2b(str(len(self.vertices)).encode())
        for values in self.vertices, self.triangles, self.slots:
            digest.update(values.tobytes())
        return digest.digest()


def gather(items: Any, name: str, dtype: type, *row: int) -> np.ndarray:
    values: np.ndarray = np.empty((len(items), *row), dtype)
    items.foreach_get(name, values.ravel())
    return values


def geometry_of(evaluated: bpy.types.Object) -> Geometry | None:
    """None for an object without vertices."""
    if evaluated.type not in GEOMETRY_TYPES:
        return None
    mesh = evaluated.to_mesh()
    try:
        if not mesh or not mesh.vertices:
            return None
        return Geometry(
            gather(mesh.attributes["position"].data, "vector", np.float32, 3).astype(float),
            gather(mesh.loop_triangles, "vertices", np.int32, 3),
            gather(mesh.loop_triangles, "material_index", np.int32),
        )
    finally:
        evaluated.to_mesh_clear()


def is_unmodified(ob: bpy.types.Object) -> bool:
    """Whether it shows just its mesh, like every other object that shares that mesh."""
    plain = ob.type == "MESH" and ob.parent_type not in ("ARMATURE", "LATTICE")
    return plain and not ob.modifiers and not ob.data.shape_keys


def is_player(modifier: bpy.types.Modifier) -> bool:
    """Whether it is the shown take's, and so no part of the set-up."""
    return modifier.type == "NODES" and bool(modifier.node_group and modifier.node_group.kiln_take)


def _follows_surface(modifier: bpy.types.Modifier) -> bool:
    nodes = modifier.node_group.nodes if modifier.type == "NODES" and modifier.node_group else ()
    return any(node.bl_idname == "GeometryNodeDeformCurvesOnSurface" for node in nodes)


def place_in_stack(ob: bpy.types.Object) -> int:
    """How many modifiers make the mesh that a take moves. The rest only finish its looks."""
    place = len(ob.modifiers)
    if ob.type in ("CURVE", "CURVES"):  # guides move before hairs are grown from them
        return max((i + 1 for i, m in enumerate(ob.modifiers) if _follows_surface(m)), default=0)
    while place and ((last := ob.modifiers[place - 1]).type in _FINISHES or last.use_pin_to_last):
        place -= 1
    return place
