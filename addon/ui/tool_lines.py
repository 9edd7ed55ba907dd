"""What the overlay shows of the tools: line segments, (n, 2, 3), in the world."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..properties.tools import uses
from ..read.meshes import gather
from ..read.tools import direction
from ..read.transforms import unit_scale, usable
from .force_lines import along
from .joint_lines import axis_arrow
from .take_events import shown_with_events, stops_of, summary_of

_STAR = np.stack([np.eye(3), -np.eye(3)], axis=1)


def tool_lines(scene: Any, ob: Any) -> Iterator[tuple[str, np.ndarray]]:
    """A body's arc, its forward arrow and the places where it was stopped, each with its style."""
    if not any(map(ob.kiln.is_property_set, ("throw", "vehicle", "character"))):
        return
    if not usable(matrix := np.array(ob.matrix_world)):
        return
    size, settings = max(ob.dimensions) / 2 or ob.empty_display_size, ob.kiln
    if (
        settings.is_property_set("throw")
        and settings.throw.velocity[:] == settings.body.velocity[:]
    ):
        arc = gather(settings.throw.arc, "location", np.float32, 3)
        if len(arc):
            yield (
                "FORCE",
                np.vstack([np.stack([arc[:-1], arc[1:]], axis=1), _STAR * size + arc[-1]]),
            )
    for tool in "vehicle", "character":
        if uses(ob, tool):
            ahead = direction(ob, getattr(settings, tool).forward)
            yield "JOINT", along(axis_arrow(0, 1.5 * size, size), ahead) + matrix[:3, 3]
    take = shown_with_events(scene) if uses(ob, "character") else None
    for _, event in stops_of(take and summary_of(take), ob):
        mark = np.vstack(
            [_STAR * size / 3, along(axis_arrow(-size, 0, size), np.negative(event.normal))]
        )
        yield "STOP", mark + np.divide(event.place, unit_scale(scene))
