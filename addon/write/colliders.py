"""Colliders as child objects, which are their parent's parts."""

from dataclasses import fields
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...physics_core.fitting import Recipe
from ...physics_core.geometry import quaternions
from ...physics_core.model import Child, Hull, Mesh, Shape
from ..read import transforms
from .meshes import new_mesh

_RAYS = ("camera", "diffuse", "glossy", "transmission", "volume_scatter", "shadow")


def store_recipe(settings: Any, recipe: Recipe) -> None:
    values = {field.name: getattr(recipe, field.name) for field in fields(Recipe)}
    values["shape"], values["planes"] = recipe.shape.upper(), str(recipe.planes)
    values["directions"] = "; ".join(" ".join(f"{x:.9g}" for x in d) for d in recipe.directions)
    for name, value in values.items():
        setattr(settings, name, 0 if value is None else value)


def collider_mesh(
    name: str, shape: Shape, unit: float, labels: np.ndarray | None = None, materials: Any = ()
) -> bpy.types.Mesh:
    """`labels` gives each triangle's place in `materials`."""
    mesh = new_mesh(name, shape, unit, lambda _: None)
    if labels is not None and any(materials):
        used, slots = np.unique(labels, return_inverse=True)
        for label in used:
            mesh.materials.append(materials[label])
        mesh.polygons.foreach_set("material_index", slots.astype(np.int32))
    return mesh


def new_collider(name: str, mesh: bpy.types.Mesh, owner: Object, scene: bpy.types.Scene) -> Object:
    part = bpy.data.objects.new(name, mesh)
    link_beside(part, owner, scene)
    part.parent, part.kiln.role = owner, "PART"
    out_of_sight(part)
    return part


def out_of_sight(part: Object) -> None:
    part.hide_render, part.display_type = True, "WIRE"
    for ray in _RAYS:  # or a rendered viewport would show it
        setattr(part, f"visible_{ray}", False)


def link_beside(ob: Object, other: Object, scene: bpy.types.Scene) -> None:
    for collection in homes_of(other, scene):
        collection.objects.link(ob)


def homes_of(ob: Object, scene: bpy.types.Scene) -> list[bpy.types.Collection]:
    """Its collections that can take a new object, and would not add that to Blender's solver."""
    homes = [c for c in ob.users_collection if c.is_editable and not c.override_library]
    rigid = (world.collection, world.constraints) if (world := scene.rigidbody_world) else ()
    return [home for home in homes if home not in rigid] or [scene.collection]


def place(part: Object, child: Child, stretch: np.ndarray, unit: float) -> None:
    """`stretch` is the parent's scale and mirror, which the part is shielded from."""
    rotation = quaternions.to_matrix(child.pose.rotation)
    part.matrix_parent_inverse = _matrix(np.linalg.inv(stretch), np.zeros(3))
    part.rotation_mode = "QUATERNION"
    part.matrix_basis = _matrix(rotation, np.divide(child.pose.position, unit))
    part.rotation_quaternion, part.scale = child.pose.rotation, (1, 1, 1)
    collider, shape = part.kiln.collider, child.shape
    collider.shape = type(shape).__name__.upper()
    if isinstance(shape, Mesh):
        collider.two_sided, collider.thickness = shape.two_sided, shape.thickness / unit
    if isinstance(shape, Hull | Mesh):
        part.display_type = "WIRE"
    else:
        part.display_type, part.display_bounds_type = "BOUNDS", collider.shape


def delete(parts: list[Object]) -> None:
    """With their meshes. What the user has hung on them stays where it is."""
    doomed = set(parts)
    for ob in bpy.data.objects if doomed else ():
        if ob.parent in doomed and ob not in doomed:
            old = ob.parent
            mount = old.matrix_parent_inverse @ old.matrix_basis @ ob.matrix_parent_inverse
            ob.parent = old.parent
            ob.matrix_parent_inverse = mount
    meshes = {part.data for part in parts if part.data}
    bpy.data.batch_remove(parts)
    bpy.data.batch_remove([mesh for mesh in meshes if not mesh.users])


def _matrix(linear: np.ndarray, position: np.ndarray) -> Matrix:
    return Matrix(transforms.compose(linear, position).tolist())
