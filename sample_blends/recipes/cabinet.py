"""A cabinet is tipped forward: its door swings open, and its drawer slides out."""

import colorsys
import math
from typing import Any

from mathutils import Matrix
from workshop import Triple, assemble, ball, box, join, make, place, stage


def build() -> None:
    stage(120, 4, (2.3, -3.6, 2.0), (0, -0.3, 0.5))
    oak, teal, brass = (0.55, 0.32, 0.14), (0.05, 0.42, 0.45), (0.9, 0.65, 0.2)

    def boards(color: Triple, *rows: tuple[str, Triple, Triple]) -> list[Any]:
        return [place(box(name, size), at, color) for name, size, at in rows]

    frame = boards(
        oak,
        ("Cabinet", (0.7, 0.5, 0.2), (0, 0, 0.1)),
        ("Left Side", (0.03, 0.5, 0.86), (-0.335, 0, 0.63)),
        ("Right Side", (0.03, 0.5, 0.86), (0.335, 0, 0.63)),
        ("Back", (0.64, 0.02, 0.86), (0, 0.24, 0.63)),
        ("Top", (0.76, 0.56, 0.04), (0, -0.02, 1.08)),
        ("Shelf", (0.64, 0.48, 0.02), (0, -0.01, 0.49)),
        ("Rail", (0.64, 0.48, 0.02), (0, -0.01, 0.8)),
    )
    # It tips about its origin, so that goes on the front edge.
    frame[0].data.transform(Matrix.Translation((0, 0.25, 0.1)))
    frame[0].location = (0, -0.25, 0)
    body = assemble("ANIMATED", frame)

    door = boards(teal, ("Door", (0.68, 0.025, 0.6), (0, -0.265, 0.5)))
    door += boards(brass, ("Door Handle", (0.02, 0.03, 0.16), (0.28, -0.29, 0.55)))
    hinge = join("HINGE", body, assemble("DYNAMIC", door), (-0.34, -0.275, 0.5), 0.25)
    hinge.use_angle_limits, hinge.angle_min, hinge.angle_max = True, math.radians(-110), 0
    door[0].kiln.body.angular_damping = 1.5

    drawer = boards(teal, ("Drawer", (0.68, 0.025, 0.24), (0, -0.265, 0.93)))
    drawer += boards(brass, ("Drawer Handle", (0.16, 0.03, 0.02), (0, -0.29, 0.93)))
    drawer += boards(
        (0.8, 0.62, 0.4),
        ("Drawer Bottom", (0.62, 0.46, 0.015), (0, -0.0225, 0.8275)),
        ("Drawer Left", (0.015, 0.46, 0.17), (-0.3025, -0.0225, 0.92)),
        ("Drawer Right", (0.015, 0.46, 0.17), (0.3025, -0.0225, 0.92)),
        ("Drawer Back", (0.59, 0.015, 0.17), (0, 0.2, 0.92)),
    )
    slide = join(
        "PRISMATIC", body, assemble("DYNAMIC", drawer), (0, -0.265, 0.93), 0.2, math.pi / 2
    )
    slide.use_slide_limits, slide.slide_min, slide.slide_max = True, 0, 0.34

    mesh, spots = ball("Ball", 0.05), [(x, z) for z in (0.55, 0.885) for x in (-0.16, 0.02, 0.2)]
    balls = [
        place(mesh, (x, 0.1, z), colorsys.hsv_to_rgb(index / 6, 0.9, 0.9))
        for index, (x, z) in enumerate(spots)
    ]
    make(balls, "DYNAMIC", "SPHERE", "rubber")
    for number, degrees in (1, 0), (8, 0), (30, 14), (60, 14), (85, 0):
        body.rotation_euler.x = math.radians(degrees)
        body.keyframe_insert("rotation_euler", index=0, frame=number)
