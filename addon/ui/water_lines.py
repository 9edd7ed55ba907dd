"""What water looks like to the solver: its shore, its current, and its main wave at true size."""

from typing import Any

import numpy as np

from ..read.meshes import is_player
from ..read.stage import evaluate
from ..read.water import basin_of
from .force_lines import along
from .joint_lines import axis_arrow

_MOST_FACES = 5000  # a finer mesh would take too long to outline on each redraw
_UPRIGHTS = 16


def water_lines(ob: Any, scene: Any) -> tuple[np.ndarray, np.ndarray]:
    """Line segments, and their matrix. None over a take, whose surface shows all of this."""
    depsgraph, frame = evaluate(scene), np.eye(4)
    faces = getattr(ob.evaluated_get(depsgraph).data, "polygons", ())
    if any(map(is_player, ob.modifiers)) or len(faces) > _MOST_FACES:
        return np.zeros((0, 2, 3)), frame
    basin, water = basin_of(ob, depsgraph), ob.kiln.water
    size, middle = basin.high - basin.low, (basin.low + basin.high) / 2
    frame[:3, :3], frame[:3, 3] = basin.axes, basin.axes @ (*middle[:2], basin.high[2])

    top = np.pad(basin.shore.reshape(-1, 2, 2), ((0, 0), (0, 0), (0, 1)))
    bottom, reach = top - (0, 0, size[2]), size[:2].min() / 2
    uprights = np.stack([top[:, 0], bottom[:, 0]], axis=1)[:: 1 + len(top) // _UPRIGHTS]
    lines = [top, bottom, uprights]
    for side in -0.5, 0.5:
        arrow = axis_arrow(-reach / 3, reach / 3, reach / 3)
        lines.append(along(arrow + (side * reach, 0, 0), water.current[:] @ basin.axes))
    if water.wave_height and water.wave_length:
        heading, steps = water.wave_heading - basin.yaw, np.linspace(-0.8, 0.8, 200) * reach
        way = np.array([np.cos(heading), np.sin(heading), 0])
        curve = np.outer(steps, way)
        curve[:, 2] = water.wave_height / 2 * np.cos(2 * np.pi * steps / water.wave_length)
        lines.append(np.stack([curve[:-1], curve[1:]], axis=1))
        lines.append(along(axis_arrow(0.8 * reach, reach, reach / 3), way))
    return np.vstack(lines), frame
