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
from . import posing
from .line_painter import STYLES
from .viewport import Uploaded, batch_of, caption, over_surfaces

MOST_TRIANGLES = 150_000  # past this, the most intricate shapes are drawn as their bounds
_SIDES = 12  # of round shapes


class Solids:
    """The triangles of a Model's moving bodies, by their style, each with its body's row."""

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
        points, rows = np.vstack(corners), np.concatenate(bodies)
        normals = np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0])
        points = np.dstack([points, rows[:, None].repeat(3, axis=1)])
        dynamic = np.array([body.ever_dynamic for body in model.bodies], bool)[rows]
        self.triangles = {
            style: (points[chosen], normals[chosen].repeat(3, axis=0))
            for style, chosen in (("DYNAMIC", dynamic), ("ANIMATED", ~dynamic))
            if chosen.any()
        }


def poses_of(latest: Any, unit: float) -> np.ndarray:
    """From each body's meters to the world, column by column."""
    poses = np.zeros((len(latest.positions), 4, 4), np.float32)
    poses[:, :3, :3] = quaternions.to_matrix(latest.rotations).swapaxes(1, 2)
    poses[:, 3, :3] = latest.positions
    return poses / unit


def running_bake() -> "api.baking.Bake | None":
    bake = jobs.work_of(KILN_OT_bake) or live.state.bake
    return bake if bake and not bake.done else None


def _upload(model: Model) -> dict[str, Any]:
    return {
        style: batch_of(posing.shader(True), "TRIS", point=points, normal=normals)
        for style, (points, normals) in Solids(model).triangles.items()
    }


_solids = Uploaded(_upload)
_poses = Uploaded(lambda latest: posing.texture_of(poses_of(latest, unit_scale(bpy.context.scene))))


def _draw() -> None:
    if not (bake := running_bake()) or not (latest := bake.latest):
        _forget()
        return
    gpu.state.depth_mask_set(True)
    with over_surfaces():
        for style, batch in _solids.of(bake.model).items():
            shader = posing.bound(_poses.of(latest), lit=True)
            shader.uniform_float("color", (*STYLES[style].color, 1))
            batch.draw(shader)
    gpu.state.depth_mask_set(False)


def _draw_frame() -> None:
    if (bake := running_bake()) and (latest := bake.latest):
        caption(f"Baking frame {latest.frame}", STYLES["DYNAMIC"].color, 70, 14)


def _forget() -> None:
    _solids.forget()
    _poses.forget()


HOOKS = Hooks(
    drawings=[
        (bpy.types.SpaceView3D, "POST_VIEW", _draw),
        (bpy.types.SpaceView3D, "POST_PIXEL", _draw_frame),
    ],
    forget=_forget,
)
