"""Shows a bake in the viewport while it runs.

It draws what collides, and leaves the objects alone. So the artist can go on editing, saving and
undoing, and a cancelled bake has nothing to put back.
"""

from typing import Any

import bpy
import gpu
import numpy as np

from ...physics_core.geometry import quaternions
from ...physics_core.model import Box, Model, Shape
from .. import api
from ..hooks import Hooks
from ..operators import jobs, live
from ..operators.baking import KILN_OT_bake
from ..read.transforms import unit_scale
from .line_painter import STYLES
from .viewport import LIGHT, Uploaded, batch_of, caption, over_surfaces

MOST_TRIANGLES = 150_000  # past this, the most intricate shapes are drawn as their bounds
_SIDES = 12  # of round shapes


class Solids:
    """The triangles of a Model's moving bodies, which need no GPU to be posed."""

    def __init__(self, model: Model) -> None:
        from ...physics_core.model.surfaces import surface  # slow to import

        users: dict[Shape, list[int]] = {}
        intact = {glue.intact for glue in model.glues}
        for i, body in enumerate(model.bodies):
            if body.type != "fixed" and body.id not in intact:
                users.setdefault(body.shape, []).append(i)
        surfaces = {shape: surface(shape, _SIDES) for shape in users}
        left = MOST_TRIANGLES
        corners, bodies = [np.empty((0, 3, 3))], [np.empty(0, int)]  # there may be only cloth
        for shape in sorted(users, key=lambda shape: len(surfaces[shape][1])):
            vertices, triangles = surfaces[shape]
            if (left := left - len(triangles) * len(users[shape])) < 0:
                cube, triangles = surface(Box((1, 1, 1)))
                vertices = vertices.min(axis=0) + (cube + 0.5) * np.ptp(vertices, axis=0)
            corners.append(np.tile(vertices[triangles], (len(users[shape]), 1, 1)))
            bodies.append(np.repeat(users[shape], len(triangles)))
        self._corners, self._bodies = np.vstack(corners).astype(np.float32), np.concatenate(bodies)
        edges = np.diff(self._corners, axis=1)
        normals = np.cross(edges[:, 0], edges[:, 1])
        self._normals = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-30)
        styles = [STYLES["DYNAMIC" if body.ever_dynamic else "ANIMATED"] for body in model.bodies]
        self._colors = np.array([style.color for style in styles], np.float32)[self._bodies]

    def posed(self, positions: np.ndarray, rotations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each corner's place in meters, and its color."""
        turns = quaternions.to_matrix(rotations).astype(np.float32)
        places = self._corners @ turns.swapaxes(1, 2)[self._bodies]
        places += positions.astype(np.float32)[self._bodies, None]
        lit = (self._normals * (LIGHT @ turns)[self._bodies]).sum(axis=1, keepdims=True)
        colors = np.c_[self._colors * (0.55 + 0.4 * lit), np.ones_like(lit)]
        return places.reshape(-1, 3), colors.repeat(3, axis=0)


def running_bake() -> "api.Bake | None":
    bake = jobs.work_of(KILN_OT_bake) or live.state.bake
    return bake if bake and not bake.done else None


def _batch(solids: Solids, latest: Any) -> Any:
    places, colors = solids.posed(latest.positions, latest.rotations)
    shader, places = gpu.shader.from_builtin("FLAT_COLOR"), places / unit_scale(bpy.context.scene)
    return batch_of(shader, "TRIS", pos=places, color=colors) if len(places) else None


_solids, _uploaded = Uploaded(Solids), Uploaded(_batch)


def _draw() -> None:
    if not (bake := running_bake()) or not (latest := bake.latest):
        _forget()
    elif batch := _uploaded.of(_solids.of(bake.model), latest):
        gpu.state.depth_mask_set(True)
        with over_surfaces():
            batch.draw(gpu.shader.from_builtin("FLAT_COLOR"))
        gpu.state.depth_mask_set(False)


def _draw_frame() -> None:
    if (bake := running_bake()) and (latest := bake.latest):
        caption(f"Baking frame {latest.frame}", STYLES["DYNAMIC"].color, 70, 14)


def _forget() -> None:
    _solids.forget()
    _uploaded.forget()


HOOKS = Hooks(
    drawings=[
        (bpy.types.SpaceView3D, "POST_VIEW", _draw),
        (bpy.types.SpaceView3D, "POST_PIXEL", _draw_frame),
    ],
    forget=_forget,
)
