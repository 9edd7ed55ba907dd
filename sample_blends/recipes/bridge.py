"""Planks hang between two ropes, and a boulder rolls down onto them."""

import bpy
from kiln.addon import api
from workshop import YELLOW, ball, box, gather, make, place, stage

HALF_SPAN, DECK, SAG = 3.0, 2.0, 0.45
HEMP, WOOD = (0.62, 0.48, 0.26), (0.42, 0.24, 0.1)


def height(x: float) -> float:
    return DECK - SAG * (1 - (x / HALF_SPAN) ** 2)


def rope(name: str, y: float, lift: float) -> bpy.types.Object:
    curve = bpy.data.curves.new(name, "CURVE")
    curve.dimensions, curve.bevel_depth = "3D", 0.02
    curve.materials.append(bpy.data.materials["Paint"])
    points = curve.splines.new("POLY").points
    points.add(24)
    for i, point in enumerate(points):
        x = HALF_SPAN * (i / 12 - 1)
        point.co = x, y, height(x) + lift, 1
    ob = place(curve, (0, 0, 0), HEMP)
    api.add_softs([ob], "ROPE")
    ob.kiln.soft.segments = 60
    api.add_tie(ob, "START")
    api.add_tie(ob, "END")
    return ob


def build() -> None:
    stage(120, 16, (3.5, -11.5, 5.2), (0, 0, 1.7))
    bank, post = box("Bank", (2, 2.4, DECK)), box("Post", (0.12, 0.12, 1))
    fixed = [place(bank, (x, 0, DECK / 2), (0.36, 0.36, 0.33)) for x in (-4.03, 4.03)]
    fixed += [place(post, (x, y, DECK + 0.5), WOOD) for x in (-3.09, 3.09) for y in (-0.55, 0.55)]
    make(fixed, "FIXED", "BOX", "stone")

    board, places = box("Plank", (0.24, 1.2, 0.04)), [0.3 * i - 2.7 for i in range(19)]
    planks = [
        place(board, (x + 0.05, 0, height(x + 0.05) + 0.02), WOOD, (0, -2 * SAG * x / 9, 0))
        for x in places
    ]
    gather("Planks", planks)
    make(planks, "DYNAMIC", "BOX", "wood")
    for y in -0.55, 0.55:
        rope("Handrail", y, 0.85)
        bearer = rope("Bearer", y, 0)
        for plank in planks:
            api.add_tie(bearer, "TOUCHING", plank)

    boulder = place(ball("Boulder", 0.3), (-3.6, 0.1, DECK + 0.3), YELLOW)
    make([boulder], "DYNAMIC", "SPHERE", "wood")
    boulder.kiln.body.velocity = 2.5, 0, 0
