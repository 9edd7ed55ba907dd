"""A pool in a breeze. A ball and a stone fall in, a post topples, and a skiff carries a crate."""

import bpy  # isort: skip (it provides the next one)
import bmesh
from kiln.addon import api
from workshop import STEEL, YELLOW, ball, box, finish, gather, make, place, stage

LENGTH, WIDTH, LEVEL, WALL = 9.0, 6.0, 1.3, 0.25
TILE, WOOD, RED = (0.75, 0.78, 0.76), (0.55, 0.33, 0.14), (0.8, 0.1, 0.06)


def basin() -> None:
    height, x, y = LEVEL + 0.25, (LENGTH + WALL) / 2, (WIDTH + WALL) / 2
    ends, sides = box("End", (WALL, WIDTH, height)), box("Side", (2 * x + WALL, WALL, height))
    walls = [place(ends, (side * x, 0, height / 2), TILE) for side in (-1, 1)]
    walls += [place(sides, (0, side * y, height / 2), TILE) for side in (-1, 1)]
    walls.append(place(box("Tiles", (LENGTH, WIDTH, 0.1)), (0, 0, 0.05), TILE))
    make(walls, "FIXED", "BOX", "concrete")
    gather("Pool", walls)


def skiff() -> bpy.types.Mesh:
    shape = bmesh.new()
    outline = (-1, -0.38), (0.3, -0.45), (1.15, 0), (0.3, 0.45), (-1, 0.38)
    lower, upper = [
        [shape.verts.new((x * scale, y * scale, z)) for x, y in outline]
        for scale, z in ((0.8, -0.18), (1, 0.2))
    ]
    for i in range(len(outline)):
        shape.faces.new((lower[i - 1], lower[i], upper[i], upper[i - 1]))
    shape.faces.new(lower[::-1])
    shape.faces.new(upper)
    return finish("Skiff", shape)


def weigh(ob: bpy.types.Object, mass: float) -> None:
    ob.kiln.body.use_mass, ob.kiln.body.mass = True, mass


def build() -> None:
    stage(frames=200, floor=60, eye=(7, -12.5, 9), target=(0, -0.3, 1))
    basin()
    sun = bpy.data.objects["Sun"]
    sun.rotation_euler, sun.data.angle = (
        (-0.7, 0, 0.55),
        0.5,
    )  # wide and ahead, so that ripples glint
    # A little into the walls and the floor, so that no two faces lie in one plane.
    (water,) = api.add_water(
        location=(0, 0, LEVEL), size=(LENGTH + 0.02, WIDTH + 0.02, LEVEL - 0.08)
    )
    water.visible_shadow = False
    settings = water.kiln.water
    settings.wave_height, settings.wave_length, settings.wave_heading = 0.02, 2.0, 0.5
    settings.resolution, settings.reflects, settings.ripples = 160, True, 0.9

    boat = place(skiff(), (-2.3, 0.9, LEVEL + 0.08), RED, (0, 0, -0.3))
    make([boat], "DYNAMIC", "HULL", "wood")
    weigh(boat, 90)
    boat.kiln.body.velocity = 0.8, -0.25, 0
    cargo = place(box("Cargo", (0.35,) * 3), (-2.5, 0.96, LEVEL + 0.46), WOOD, (0, 0, -0.3))
    crate = place(box("Crate", (0.9, 0.7, 0.35)), (-2.4, -1.6, LEVEL + 0.1), WOOD, (0, 0, 0.4))
    post = place(box("Post", (0.2, 0.2, 1.5)), (3, 1.4, LEVEL), WOOD)
    make([cargo, crate, post], "DYNAMIC", "BOX", "wood")
    cargo.kiln.body.velocity = boat.kiln.body.velocity

    buoy = place(ball("Ball", 0.35), (0.6, -0.9, LEVEL + 2.5), YELLOW)
    make([buoy], "DYNAMIC", "SPHERE", "rubber")
    weigh(buoy, 70)
    stone = place(ball("Stone", 0.22, 0.15), (2.8, -1.4, LEVEL + 12), STEEL, (1, 0.4, 0))
    make([stone], "DYNAMIC", "CAPSULE", "concrete")
