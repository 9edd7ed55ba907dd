"""A ball drops on a jelly, which wobbles, and another on a block of clay, which keeps the dent."""

import math

import bpy  # isort: skip (it provides the next)
import bmesh
from kiln.addon import api
from workshop import STEEL, ball, finish, make, place, stage


def rounded_box(name: str, mold: bool) -> bpy.types.Mesh:
    shape = bmesh.new()
    bmesh.ops.create_cube(shape, size=2)
    bmesh.ops.subdivide_edges(shape, edges=shape.edges, cuts=19, use_grid_fill=True)
    for vertex in shape.verts:
        at = vertex.co
        at /= sum(abs(part) ** 14 for part in at) ** (1 / 14)
        if mold and at.xy.length:
            flutes = 1 + 0.06 * math.cos(8 * math.atan2(at.y, at.x))
            at.xy *= (at.x**14 + at.y**14) ** (1 / 14) / at.xy.length * flutes * (1 - 0.2 * at.z)
        vertex.co = at.x * 0.2, at.y * 0.2, at.z * 0.15
    return finish(name, shape, smooth=True)


def build() -> None:
    stage(72, 4, (0.5, -2.6, 1.15), (0, 0, 0.28))
    for name, x, height, color in (
        ("Jelly", -0.38, 0.3, (0.85, 0.04, 0.12)),
        ("Clay", 0.38, 0.153, (0.6, 0.36, 0.2)),
    ):
        ob = place(rounded_box(name, name == "Jelly"), (x, 0, height), color)
        api.add_softs([ob], "BODY")
        api.use_soft_preset([ob], name)
        weight = place(ball(f"{name} Ball", 0.08), (x + 0.02, -0.05, 1.3), STEEL)
        make([weight], "DYNAMIC", "SPHERE", "steel" if name == "Clay" else "stone")
