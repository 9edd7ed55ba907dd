"""A tower crane lowers its magnet, lifts a load, swings round and drops it on a stack of crates."""

import colorsys
import math
from itertools import product
from typing import Any

import bpy  # isort: skip (it provides the next two)
import bmesh
from kiln.addon import api
from mathutils import Matrix, Vector
from workshop import STEEL, YELLOW, Triple, box, finish, gather, join, make, place, stage

HEIGHT = 7.0  # of the mast
PICK_UP, LET_GO = 40, 190  # frames


def truss(name: str, width: float, first: float, last: float, turn: Matrix) -> bpy.types.Mesh:
    """A square lattice from `first` to `last` along Z, and then turned."""
    shape, bays = bmesh.new(), round((last - first) / width)
    corners = [(x * width / 2, y * width / 2) for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))]

    def node(corner: int, bay: int) -> Vector:
        return Vector((*corners[corner % 4], first + (last - first) * bay / bays))

    bars = [(node(c, 0), node(c, bays), 0.09) for c in range(4)]
    for c, bay in product(range(4), range(bays)):
        bars.append((node(c + bay % 2, bay), node(c + 1 - bay % 2, bay + 1), 0.05))
    for start, end, thickness in bars:
        along = end - start
        size = thickness, thickness, along.length
        pose = Matrix.LocRotScale((start + end) / 2, along.to_track_quat("Z", "Y"), size)
        bmesh.ops.create_cube(shape, size=1, matrix=turn @ pose)
    return finish(name, shape)


def cylinder(name: str, radius: float, height: float, pose: Matrix) -> bpy.types.Mesh:
    shape = bmesh.new()
    bmesh.ops.create_cone(
        shape, cap_ends=True, segments=24, radius1=radius, radius2=radius, depth=height, matrix=pose
    )
    return finish(name, shape)


def body(mesh: Any, at: Triple, color: Triple, mass: float, shape: str = "BOX") -> Any:
    make([ob := place(mesh, at, color)], "DYNAMIC", shape, "steel")
    ob.kiln.body.use_mass, ob.kiln.body.mass = True, mass
    return ob


def key(settings: Any, name: str, values: dict[int, Any]) -> None:
    for frame, value in sorted(values.items(), reverse=True):
        setattr(settings, name, value)
        settings.keyframe_insert(name, frame=frame)


def drive(way: Any, targets: dict[int, float], max_speed: float) -> None:
    way.use_motor, way.motor_mode, way.speed = True, "TARGET", max_speed
    key(way, "target", targets)


def build() -> None:
    stage(260, 18, (19, -21, 11), (1.3, -1.3, 3.9))
    mast = place(truss("Mast", 0.7, 0, HEIGHT, Matrix()), (0, 0, 0), YELLOW)
    footing = place(box("Footing", (1.8, 1.8, 0.4)), (0, 0, 0.2), (0.6, 0.6, 0.6))
    make([mast, footing], "FIXED", "BOX", "steel")

    lattice = truss("Jib", 0.6, -2.4, 6.6, Matrix.Rotation(math.pi / 2, 4, "X"))
    jib = body(lattice, (0, 0, HEIGHT + 0.35), YELLOW, 2000)
    place(box("Counterweight", (0.9, 1.0, 1.0)), (0, 1.8, -0.1), (0.6, 0.6, 0.6)).parent = jib
    slew = join("HINGE", mast, jib, (0, 0, HEIGHT), 0.9)
    drive(slew.turn, {1: 0, 80: 0, 175: math.pi / 2}, 1)

    top = Vector((0, -4, HEIGHT - 0.15))
    trolley = body(box("Trolley", (0.7, 0.7, 0.25)), top, STEEL, 100)
    rail = join("PRISMATIC", jib, trolley, top, 0.4, math.pi / 2)
    rail.use_slide_limits, rail.slide_min, rail.slide_max = True, -2.8, 2.2
    drive(rail.slide, {1: 0, 80: 0, 175: 1.5}, 2)

    disc = cylinder("Magnet", 0.45, 0.25, Matrix())
    magnet = body(disc, (0, -4, 4), (0.8, 0.08, 0.05), 150, "CYLINDER")
    winch = api.add_joint([magnet, trolley], "DISTANCE")
    winch.name, winch.empty_display_size, rope = "Winch", 0.4, winch.kiln.joint
    rope.acts_as, rope.use_length = "ROPE", True
    key(rope, "length", {1: 2.6, PICK_UP - 4: 5.475, PICK_UP + 4: 5.475, 105: 1.2})
    lying = Matrix.Rotation(math.pi / 2, 4, "X") @ Matrix.Translation((0, 0, -0.5))
    cable = place(cylinder("Cable", 0.025, 1, lying), (0, 0, 0), (0.05, 0.05, 0.05))
    cable.parent, stretch = trolley, cable.constraints.new("STRETCH_TO")
    stretch.target, stretch.rest_length, stretch.volume = rope.anchor, 1, "NO_VOLUME"

    load = body(box("Load", (1.1, 1.1, 1.0)), (0, -4, 0.5), (0.05, 0.3, 0.7), 600)
    for name in "linear_damping", "angular_damping":  # against swinging, once it has come down
        key(magnet.kiln.body, name, {PICK_UP: 0, PICK_UP + 10: 6})
    grip = join("FIXED", magnet, load, (0, -4, 3.875), 0.5)
    key(grip, "enabled", {1: False, PICK_UP: True, LET_GO: False})

    crate, crates = box("Crate", (0.6, 0.6, 0.6)), []
    for row in range(4):
        for i in range(4 - row):
            at = (5.5, 0.64 * (i - (3 - row) / 2), 0.3 + 0.6 * row)
            crates.append(body(crate, at, colorsys.hsv_to_rgb(0.07, 0.75, 0.45 + 0.1 * i), 30))
    api.set_material(crates, "wood")
    gather("Crates", crates)
