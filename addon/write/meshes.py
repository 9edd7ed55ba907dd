"""Shapes as Blender meshes, and lines as curves."""

from collections.abc import Callable

import bpy
import numpy as np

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


def new_curve(name: str, lines: list[np.ndarray], cyclic: bool = False) -> bpy.types.Curve:
    curve = bpy.data.curves.new(name, "CURVE")
    curve.dimensions = "3D"
    for line in lines:
        spline = curve.splines.new("POLY")
        spline.points.add(len(line) - 1)
        spline.points.foreach_set("co", np.c_[line, np.ones(len(line))].ravel())
        spline.use_cyclic_u = cyclic
    return curve
