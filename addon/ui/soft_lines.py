"""Crosses where a soft thing is tied."""

from typing import Any

import numpy as np

from ..read.meshes import gather
from ..read.soft_shapes import group_weights

MOST = 300
_CROSS = np.stack([-np.eye(3), np.eye(3)], axis=1)


def soft_lines(ob: Any, scene: Any) -> tuple[np.ndarray, np.ndarray]:
    """In the world. A shown take has moved the points, and so has none."""
    matrix, places = np.array(ob.matrix_world), [np.zeros((0, 3))]
    for tie in () if scene.kiln.shown_take else ob.kiln.ties:
        if tie.part == "TOUCHING" and tie.target:
            places.append(np.array([tie.target.matrix_world.translation]))
        else:
            places.append(_own(ob, tie).reshape(-1, 3) @ matrix[:3, :3].T + matrix[:3, 3])
    points = np.vstack(places)
    crosses = points[:: len(points) // MOST + 1, None, None] + _CROSS * max(ob.dimensions) / 80
    return crosses.reshape(-1, 2, 3), np.eye(4)


def _own(ob: Any, tie: Any) -> np.ndarray:
    if ob.type == "MESH" and tie.part == "GROUP" and (group := ob.vertex_groups.get(tie.group)):
        held = group_weights(ob.data, group.index) > 0
        return gather(ob.data.vertices, "co", np.float32, 3)[held]
    if ob.type == "CURVE" and tie.part in ("START", "END"):
        strands = (spline.bezier_points or spline.points for spline in ob.data.splines[:MOST])
        return np.array([each[0 if tie.part == "START" else -1].co[:3] for each in strands])
    return np.zeros(0)
