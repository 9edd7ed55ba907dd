"""The mesh that a take shows in place of a rope's curve, or of a cloth that tore."""

import bpy
import numpy as np

from ..read.meshes import gather
from ..read.soft_shapes import data_of, unfinished


def dress(scene: bpy.types.Scene, ob: bpy.types.Object, blank: bpy.types.Mesh, flip: bool) -> None:
    """Gives it the object's looks. A torn cloth's faces are its triangles, in their order."""
    for slot in ob.material_slots:
        blank.materials.append(slot.material)
    if ob.type != "MESH":
        return
    if sharp := blank.attributes.get("sharp_edge"):
        blank.attributes.remove(sharp)
    with unfinished([ob]):
        mesh = data_of(scene, ob)
        if len(triangles := mesh.loop_triangles) != len(blank.polygons):
            return  # it was edited during the bake
        loops = gather(triangles, "loops", np.int32, 3)[:, :: -1 if flip else 1]
        for name, dtype in ("material_index", np.int32), ("use_smooth", bool):
            blank.polygons.foreach_set(name, gather(triangles, name, dtype))
        for layer in mesh.uv_layers:
            uvs = gather(layer.uv, "vector", np.float32, 2)[loops]
            blank.uv_layers.new(name=layer.name).uv.foreach_set("vector", uvs.ravel())
