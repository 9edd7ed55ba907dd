"""A wrecking ball on a chain swings through a brick wall."""

import colorsys
import math
import random

from mathutils import Vector
from workshop import STEEL, YELLOW, ball, box, gather, join, make, place, stage


def build() -> None:
    stage(120, 14, (-11.5, 12.5, 5.5), (-0.4, -0.4, 2.4))
    shades, bricks = random.Random(1), []
    whole, half = box("Brick", (0.5, 0.25, 0.2)), box("Half Brick", (0.25, 0.25, 0.2))
    for row in range(13):
        ends = [(half, -2.125), (half, 2.125)] if row % 2 else []
        inner = [(whole, 0.5 * i - (1.75 if ends else 2)) for i in range(8 if ends else 9)]
        for mesh, x in inner + ends:
            color = colorsys.hsv_to_rgb(shades.uniform(0.01, 0.04), 0.85, shades.uniform(0.4, 0.7))
            bricks.append(place(mesh, (x, 0, 0.1 + 0.2 * row), color))
    gather("Wall", bricks)
    make(bricks, "DYNAMIC", "BOX", "stone")

    pivot, swing = Vector((0, -0.4, 5.7)), -1.15
    beam = place(box("Beam", (7.3, 0.3, 0.3)), pivot + Vector((0, 0, 0.22)), YELLOW)
    leg = box("Leg", (0.3, 0.3, 5.77))
    legs = [place(leg, (x, pivot.y, 2.885), YELLOW) for x in (-3.5, 3.5)]
    make([beam, *legs], "FIXED", "BOX", "steel")
    down, link, held = (
        Vector((0, math.sin(swing), -math.cos(swing))),
        ball("Link", 0.06, 0.46),
        beam,
    )
    for index in range(7):
        ob = place(link, pivot + down * 0.58 * (index + 0.5), STEEL, (swing, 0, 0))
        make([ob], "DYNAMIC", "CAPSULE", "steel")
        join("BALL", held, ob, pivot + down * 0.58 * index, 0.2)
        held = ob
    weight = place(ball("Wrecking Ball", 0.65), pivot + down * (0.58 * 7 + 0.65), STEEL)
    make([weight], "DYNAMIC", "SPHERE", "steel")
    weight.kiln.body.use_mass, weight.kiln.body.mass = True, 4000
    join("BALL", held, weight, pivot + down * 0.58 * 7, 0.2)
