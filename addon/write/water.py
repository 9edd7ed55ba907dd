"""The objects that stand for water, and a Model's water as one."""

from functools import partial

import bpy
import numpy as np

from ...physics_core.geometry import quaternions
from ...physics_core.geometry.shadows import lines_of, loops_of
from ...physics_core.model import Track, Water
from ...physics_core.model.values import samples
from ..properties.water import WATER_SETTINGS
from ..read.forces import scale_of
from .fixtures import Tools
from .forces import write_value

_COLOR = (0.1, 0.42, 0.55, 0.6)
# A little murky, since clear water shows its waves only where it has something to mirror.
_LOOKS = {
    "Base Color": (0.08, 0.42, 0.55, 1),
    "Roughness": 0.06,
    "IOR": 1.333,
    "Transmission Weight": 0.6,
}


def new_water_object(
    name: str, shore: np.ndarray, depth: float, collection: bpy.types.Collection
) -> bpy.types.Object:
    """Its origin is on its surface, so that scaling it along Z moves only its bottom."""
    from manifold3d import triangulate

    points, edges = np.unique(shore.reshape(-1, 2), axis=0, return_inverse=True)
    loops, count = loops_of(edges := edges.reshape(-1, 2)), len(points)
    top = loops
    if len(loops) > 1:
        top = np.concatenate(loops)[triangulate([points[loop] for loop in loops])].tolist()
    vertices, faces = np.c_[points, np.zeros(count)], top
    if depth:
        vertices = np.vstack([vertices, vertices - (0, 0, depth)])
        faces = top + [[count + i for i in reversed(face)] for face in top]
        faces += [[a, a + count, b + count, b] for a, b in edges.tolist()]
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(vertices.tolist(), [], faces)
    mesh.materials.append(_material())
    ob = bpy.data.objects.new(name, mesh)
    ob.kiln.role, ob.color = "WATER", _COLOR
    collection.objects.link(ob)
    return ob


def rectangle(size: np.ndarray) -> np.ndarray:
    return lines_of([np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * size / 2])


def _material() -> bpy.types.Material:
    material = bpy.data.materials.new("Water")
    material.diffuse_color, material.roughness = _COLOR, 0.1
    if not material.node_tree:  # before Blender 5
        material.use_nodes = True
    inputs = next(n for n in material.node_tree.nodes if n.type == "BSDF_PRINCIPLED").inputs
    for socket in inputs:
        if value := _LOOKS.get(socket.identifier):
            socket.default_value = value
    material.use_raytrace_refraction = True
    return material


def import_water(water: Water, tools: Tools) -> None:
    unit, turn = tools.unit, samples(water.rotation)[0]
    shore = rectangle(np.array(water.size)) if water.shore is None else water.shore
    depth = samples(water.depth)[0] or 0.0
    ob = new_water_object(water.id, shore / unit, depth / unit, tools.collection)
    ob.rotation_mode, ob.rotation_quaternion = "QUATERNION", turn
    write_value(ob, "location", water.position, unit, tools.set_value)
    if isinstance(water.depth, Track):
        tools.set_value(ob, "scale", water.depth, lambda now: (1, 1, now / depth))
    settings, (x, y, _) = ob.kiln.water, quaternions.rotate(turn, (1, 0, 0))
    for name in WATER_SETTINGS:
        scale = scale_of(settings, name, unit)
        tools.set_value(settings, name, getattr(water, name), partial(_over, scale))
    tools.set_value(
        settings, "current", water.current, lambda v: (quaternions.rotate(turn, v) / unit).tolist()
    )
    settings.wave_heading = water.wave_heading + np.arctan2(y, x)
    if water.mask is not None:
        settings.mask = tools.bits(water.mask)
    if water.time is not None or water.trigger is not None:
        tools.warnings.append(f'The water "{water.id}" now acts from the start; key its Enabled')


def _over(scale: float, value: float) -> float:
    return value / scale if type(value) is float else value
