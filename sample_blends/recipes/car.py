"""A buggy laps a curve over rough ground, through some crates, with a camera that chases it."""

import math

import bpy  # isort: skip (it provides the next one)
import bmesh
import numpy as np
from kiln.addon import api
from mathutils import Matrix
from workshop import SLATE, STEEL, YELLOW, box, finish, gather, make, place, stage

HALF, CELLS = 24.0, 48
TIRE = 0.45  # its radius


def height(x: float, y: float) -> float:
    hills = 0.7 * math.sin(0.23 * x + 1) * math.cos(0.27 * y)
    bumps = 0.09 * math.sin(1.7 * x + 0.6 * y) + 0.07 * math.cos(2.1 * y - 0.8 * x)
    return (hills + bumps) * min(max(math.hypot(x, y + 12) - 3, 0) / 4, 1)  # level at the start


def on_track(angle: float) -> tuple[float, float]:
    return 16 * math.sin(angle), -12 * math.cos(angle) + 2.5 * math.sin(angle) * math.sin(2 * angle)


def build() -> None:
    stage(frames=400, floor=2 * HALF, eye=(26, -44, 27), target=(0, -2, -2))
    scene, ground = bpy.context.scene, bpy.data.objects["Floor"]
    shape, slab = bmesh.new(), ground.data
    bmesh.ops.create_grid(shape, x_segments=CELLS, y_segments=CELLS, size=HALF)
    for vertex in shape.verts:
        vertex.co.z = height(*vertex.co.xy)
    bmesh.ops.triangulate(shape, faces=shape.faces)
    ground.data, ground.location, ground.color = (
        finish("Ground", shape),
        (0, 0, 0),
        (0.3, 0.22, 0.13, 1),
    )
    bpy.data.meshes.remove(slab)
    ground.name, ground.kiln.collider.shape = "Ground", "MESH"

    road = bpy.data.curves.new("Track", "CURVE")
    spline = road.splines.new("BEZIER")
    spline.bezier_points.add(9)
    spline.use_cyclic_u, road.dimensions = True, "3D"
    for point, angle in zip(spline.bezier_points, np.arange(10) * math.tau / 10, strict=True):
        point.co = *on_track(angle), 0
        point.handle_left_type = point.handle_right_type = "AUTO"
    track = place(road, (0, 0, 1))

    car = place(box("Car", (3.4, 1.4, 0.5)), (0, -12, 0.8), YELLOW)
    cab = place(box("Cab", (1.4, 1.2, 0.5)), (-0.3, -12, 1.3), STEEL)
    make([car], "DYNAMIC", "BOX", "wood")
    api.add_parts([cab], car)
    car.kiln.body.use_mass, car.kiln.body.mass = True, 900
    shape = bmesh.new()
    sizes = {"radius1": TIRE, "radius2": TIRE, "depth": 0.3}
    lying = Matrix.Rotation(math.pi / 2, 4, "X")
    bmesh.ops.create_cone(shape, cap_ends=True, segments=16, matrix=lying, **sizes)
    tire, wheels = finish("Wheel", shape), []
    for end, x in ("Front", 1.2), ("Rear", -1.2):
        for side, y in ("Left", 0.9), ("Right", -0.9):
            wheels.append(wheel := place(tire, (x, y - 12, TIRE), SLATE))
            wheel.name, wheel.kiln.body.use_mass, wheel.kiln.body.mass = (
                f"Wheel {end} {side}",
                True,
                30,
            )
    api.add_vehicle(car, wheels, track)

    crate, (x, y) = box("Crate", (0.6, 0.6, 0.6)), on_track(2.2)
    spots = [
        (x + 0.7 * (i - row / 2), y, 1.2 + 0.7 * (2 - row))
        for row in range(3)
        for i in range(row + 1)
    ]
    crates = [place(crate, spot, (0.6, 0.35, 0.15)) for spot in spots]
    make(crates, "DYNAMIC", "BOX", "wood")
    for ob in crates:
        ob.kiln.body.use_mass, ob.kiln.body.mass = True, 8
    api.settle(crates, use_visible=False)

    rock = box("Rock", (2, 2, 6))
    rocks = [
        place(rock, (*spot, 2), STEEL, (0.1, 0.1, spot[0])) for spot in ((19.5, -5), (-19.5, 4))
    ]
    make(rocks, "FIXED", "BOX", "concrete")
    chase = place(bpy.data.cameras.new("Chase Camera"), (-9, -3, 2.5))
    chase.parent, scene.camera = car, chase
    api.add_camera_collision(chase)
    chase.kiln.camera.aim = True
    gather("Buggy", [car, cab, *wheels, chase])
    gather("Props", crates + rocks)
