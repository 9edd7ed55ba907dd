"""An evaluated mesh with all that its pieces must keep of how it looks."""

from dataclasses import dataclass

import bpy
import numpy as np

from .meshes import Geometry, gather


@dataclass(frozen=True, eq=False)
class Looks:
    """Values are [triangle, corner, part]."""

    geometry: Geometry
    uvs: dict[str, np.ndarray]
    colors: dict[str, np.ndarray]
    normals: np.ndarray | None  # None if it is shaded flat


def looks_of(evaluated: bpy.types.Object, geometry: Geometry) -> Looks:
    mesh = evaluated.to_mesh()
    try:
        loops = gather(mesh.loop_triangles, "loops", np.int32, 3)
        places = {"CORNER": loops, "POINT": geometry.triangles}
        flat = mesh.normals_domain == "FACE"
        return Looks(
            geometry,
            {uv.name: gather(uv.uv, "vector", np.float32, 2)[loops] for uv in mesh.uv_layers},
            {
                layer.name: gather(layer.data, "color", np.float32, 4)[places[layer.domain]]
                for layer in mesh.color_attributes
            },
            None if flat else gather(mesh.corner_normals, "vector", np.float32, 3)[loops],
        )
    finally:
        evaluated.to_mesh_clear()
