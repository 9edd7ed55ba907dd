"""Shapes as Blender meshes."""

from collections.abc import Callable

import bpy

from ...physics_core.model import Box, Hull, Material, Mesh, Shape
from ...physics_core.model.surfaces import polytope, surface


def new_mesh(
    name: str, shape: Shape, unit: float, material_for: Callable[[Material], bpy.types.Material]
) -> bpy.types.Mesh:
    """A mesh that reads back as `shape`, in a scene with `unit` meters to the Blender unit."""
    if isinstance(shape, Hull | Box):
        vertices, faces = polytope(shape).vertices, [f.tolist() for f in polytope(shape).faces]
    else:
        vertices, triangles = surface(shape)
        faces = triangles.tolist()
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata((vertices / unit).tolist(), [], faces)
    if isinstance(shape, Mesh) and shape.triangle_materials is not None:
        mesh.materials.append(None)  # for faces of the body's own material
        for material in shape.materials:
            mesh.materials.append(material_for(material))
        mesh.polygons.foreach_set("material_index", shape.triangle_materials + 1)
    return mesh
