"""A flag and a streamer fly from a pole, in a loop."""

import bpy  # isort: skip (it provides the next)
import bmesh
from kiln.addon import api
from mathutils import Matrix
from workshop import STEEL, YELLOW, ball, finish, make, place, stage


def sheet(name: str, width: float, height: float, spacing: float) -> bpy.types.Mesh:
    """Upright, with its hoist on the Z axis."""
    shape = bmesh.new()
    upright = Matrix(((width, 0, 0, width / 2), (0, 0, -1, 0), (0, height, 0, 0), (0, 0, 0, 1)))
    counts = {"x_segments": round(width / spacing), "y_segments": round(height / spacing)}
    shape.loops.layers.uv.new()
    bmesh.ops.create_grid(shape, size=0.5, matrix=upright, calc_uvs=True, **counts)
    return finish(name, shape, smooth=True)


def build() -> None:
    stage(96, 8, (1.9, -6.6, 3.1), (0.8, 0, 2.2))
    make([place(ball("Pole", 0.03, 3.4), (0, 0, 1.7), STEEL)], "FIXED", "CAPSULE", "steel")
    for name, size, height, color, preset in (
        ("Flag", (1.5, 1.0), 2.5, (0.75, 0.06, 0.05), "Cotton"),
        ("Streamer", (2.0, 0.15), 3.25, YELLOW, "Silk"),
    ):
        ob = place(sheet(name, *size, 0.05), (0.04, 0, height), color)
        hoist = [vertex.index for vertex in ob.data.vertices if vertex.co.x < 0.001]
        ob.vertex_groups.new(name="Pin").add(hoist, 1.0, "REPLACE")
        ob.modifiers.new("Smooth", "SUBSURF").render_levels = 1
        api.add_softs([ob], "CLOTH")
        api.use_soft_preset([ob], preset)

    api.add_force("WIND", location=(-1.5, 0, 2.5))
    clip = bpy.context.scene.kiln.clip
    clip.pre_roll, clip.use_loop = 48, True
