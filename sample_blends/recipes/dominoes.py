"""A ball rolls down a ramp, into a spiral of dominoes."""

import colorsys
import math

import bpy
from workshop import ball, box, gather, make, place, stage


def build() -> None:
    stage(260, 7, (4.8, -7.2, 5.4), (0.5, 0, -0.1))
    count, mesh, pieces = 72, box("Domino", (0.2, 0.06, 0.42)), []
    radius, angle, pitch = 2.1, 0.0, 0.62
    for index in range(count):
        at = (radius * math.cos(angle), radius * math.sin(angle), 0.21)
        color = colorsys.hsv_to_rgb(0.8 * index / count, 0.9, 0.9)
        pieces.append(place(mesh, at, color, (0, 0, angle + pitch / math.tau / radius)))
        step = 0.25 / radius
        angle, radius = angle + step, radius - pitch * step / math.tau
    gather("Dominoes", pieces)
    make(pieces, "DYNAMIC", "BOX", "plastic")
    ramp = place(box("Ramp", (0.4, 2, 0.05)), (2.1, -1.25, 0.42), (0.8, 0.8, 0.8), (-0.2, 0, 0))
    post = place(box("Post", (0.3, 0.1, 0.54)), (2.1, -2, 0.27), (0.8, 0.8, 0.8))
    make([ramp, post], "FIXED", "BOX", "wood")
    make([place(ball("Ball", 0.11), (2.1, -2, 0.71), (0.9, 0.9, 0.9))], "DYNAMIC", "SPHERE", "wood")
    scene = bpy.context.scene
    scene.kiln.sound.with_bake, scene.kiln.sound.volume, scene.sync_mode = True, 20, "AUDIO_SYNC"
