"""A curve object's splines as points."""

import bpy
import numpy as np

from ...physics_core.errors import KilnError
from .meshes import gather
from .shapes import subject, usable_matrix

_RESOLUTION = 64  # points from one control point to the next


def paths_of(curve: bpy.types.Object) -> list[tuple[np.ndarray, bool]]:
    """Each spline's middle line in the world, and whether it is closed and so ends where it began.

    Bevels and modifiers are left out.
    """
    matrix = usable_matrix(curve)
    points, edges = _bare_lines(curve.data)
    points = points @ matrix[:3, :3].T + matrix[:3, 3]
    joined = set(map(frozenset, edges.tolist()))
    starts = [i for i in range(1, len(points)) if frozenset((i - 1, i)) not in joined]
    paths = []
    for run in np.split(np.arange(len(points)), starts):
        if len(run) > 1 and np.ptp(points[run], axis=0).any():
            closed = len(run) > 2 and frozenset(run[[0, -1]].tolist()) in joined
            paths.append((points[np.append(run, run[0]) if closed else run], closed))
    if not paths:
        raise KilnError(f"{subject(curve)} has no length; draw a spline in it")
    return paths


def _bare_lines(data: bpy.types.Curve) -> tuple[np.ndarray, np.ndarray]:
    bare = data.copy()
    ob = bpy.data.objects.new(bare.name, bare)
    try:
        bare.dimensions, bare.bevel_object = "3D", None
        bare.bevel_depth = bare.extrude = bare.offset = 0
        bare.resolution_u = _RESOLUTION
        mesh = ob.to_mesh()
        if mesh is None:
            return np.empty((0, 3)), np.empty((0, 2), int)
        return gather(mesh.vertices, "co", np.float32, 3), gather(
            mesh.edges, "vertices", np.int32, 2
        )
    finally:
        bpy.data.batch_remove([ob, bare])
