"""The manual's five jobs: a scene with no Kiln in it, and the buttons that an artist then presses.

The tests check what comes of them, and tools/job_pictures.py photographs it.
"""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import bpy  # isort: skip (it provides the next two)
import bmesh
from mathutils import Matrix, Vector
from recipes.ragdoll import dummy
from workshop import STEEL, YELLOW, Triple, ball, box, finish, place, stage

OAK, TEAL, STONE = (0.55, 0.32, 0.14), (0.05, 0.42, 0.45), (0.55, 0.55, 0.58)
STEPS, RISE, RUN = 9, 0.18, 0.3
TRIP_FRAME, WALKING_SPEED = 24, 1.8


class Job(NamedTuple):
    start: Callable[[], None]
    do: Callable[[Path], None]  # takes the folder to export into


def boxes(name: str, color: Triple, *rows: tuple[Triple, Triple], at: Triple = (0, 0, 0)) -> Any:
    """One mesh of boxes, each with its size and its middle."""
    shape = bmesh.new()
    for size, middle in rows:
        bmesh.ops.create_cube(shape, size=1, matrix=Matrix.LocRotScale(middle, None, size))
    return place(finish(name, shape), at, color)


def bare_stage(frames: int, floor: float, eye: Triple, target: Triple) -> None:
    stage(frames, floor, eye, target)
    bpy.data.objects["Floor"].property_unset("kiln")


def select(*names: str) -> Any:
    """The last becomes active."""
    layer = bpy.context.view_layer
    layer.update()
    for ob in layer.objects:
        ob.select_set(ob.name in names)
    layer.objects.active = bpy.data.objects[names[-1]]
    return layer.objects.active


def export(target: str, path: Path) -> None:
    bpy.context.scene.collection.kiln.target = target
    bpy.ops.kiln.export(filepath=str(path))


def start_level() -> None:
    bare_stage(100, 12, (9, -13, 7), (-0.1, -0.6, 0.6))
    jambs = [((3, 0.3, 3), (x, 0, 1.5)) for x in (-2.1, 2.1)]
    boxes("Wall", STONE, *jambs, ((1.2, 0.3, 0.8), (0, 0, 2.6)))
    legs = [((0.1, 0.1, 0.7), (x, y, 0.35)) for x in (-0.7, 0.7) for y in (-0.4, 0.4)]
    boxes("Table", OAK, ((1.6, 1, 0.08), (0, 0, 0.74)), *legs, at=(-2, -2, 0))
    boxes("Crate", OAK, ((0.9, 0.9, 0.9), (0, 0, 0.45)), at=(2, -2, 0)).rotation_euler.z = 0.5
    place(ball("Ball", 0.35), (3.2, -1.4, 0.35), TEAL)


def do_level(folder: Path) -> None:
    select("Floor", "Wall")
    bpy.ops.kiln.add_bodies(type="FIXED")
    select("Crate", "Ball", "Table")
    bpy.ops.kiln.fit()
    export("GODOT", folder / "level.tscn")


def start_cabinet() -> None:
    bare_stage(100, 4, (2.3, -3.6, 2.0), (0.2, -0.1, 0.5))
    sides = [((0.03, 0.5, 1), (x, 0, 0.5)) for x in (-0.335, 0.335)]
    shelves = [((0.64, 0.5, 0.03), (0, 0, z)) for z in (0.015, 0.7, 0.985)]
    boxes("Cabinet", OAK, *sides, *shelves, ((0.64, 0.02, 0.94), (0, 0.24, 0.5)))
    leaf, handle = ((0.68, 0.02, 0.66), (0.34, 0, 0)), ((0.02, 0.02, 0.16), (0.62, -0.02, 0.05))
    boxes("Door", TEAL, leaf, handle, at=(-0.34, -0.262, 0.36))
    walls = [((0.015, 0.45, 0.2), (x, -0.025, 0)) for x in (-0.3, 0.3)]
    ends = ((0.68, 0.02, 0.26), (0, -0.262, 0)), ((0.585, 0.015, 0.2), (0, 0.19, 0))
    bottom = (0.585, 0.45, 0.015), (0, -0.025, -0.0925)
    boxes("Drawer", TEAL, *walls, *ends, bottom, at=(0, 0, 0.84))


def do_cabinet(folder: Path) -> None:
    select("Cabinet", "Door")
    bpy.ops.kiln.add_joint(type="HINGE")
    bpy.context.object.kiln.joint.use_angle_limits = True
    select("Cabinet", "Drawer")
    bpy.ops.kiln.add_joint(type="PRISMATIC")
    bpy.context.object.kiln.joint.use_slide_limits = True
    export("GLTF", folder / "cabinet.glb")


def start_stairs() -> None:
    bare_stage(84, 14, (10, -5, 3.6), (0, 0, 1.3))
    top = STEPS * RISE
    steps = [
        ((2.4, RUN, top - step * RISE), (0, (0.5 - step) * RUN, (top - step * RISE) / 2))
        for step in range(1, STEPS)
    ]
    boxes("Stairs", STONE, ((2.4, 2.4, top), (0, 1.2, top / 2)), *steps)
    rig = dummy("Walker", (0, 0, top + 0.01), YELLOW)
    for frame in range(1, 50):
        rig.location.y = WALKING_SPEED * (TRIP_FRAME - frame) / 24 - 0.1
        rig.keyframe_insert("location", frame=frame)
        for name, phase in ("Thigh.L", 0), ("Thigh.R", 1), ("Upper Arm.L", 1), ("Upper Arm.R", 0):
            bone, angle = rig.pose.bones[name], 0.4 * math.sin(math.pi * (frame / 10 + phase))
            axis = Vector((1, 0, 0)) @ bone.bone.matrix_local.to_3x3()
            bone.rotation_quaternion = Matrix.Rotation(angle, 3, axis).to_quaternion()
            bone.keyframe_insert("rotation_quaternion", frame=frame)
    bpy.context.scene.frame_set(1)


def do_stairs(folder: Path) -> None:
    select("Floor", "Stairs")
    bpy.ops.kiln.add_bodies(type="FIXED")
    select("Walker Skin")
    bpy.ops.kiln.add_ragdoll()
    ragdoll = bpy.data.objects["Walker"].kiln.ragdoll
    ragdoll.hand_over, ragdoll.frame = "FRAME", TRIP_FRAME
    bpy.ops.kiln.bake()
    export("GLTF", folder / "trip.glb")


def start_wall() -> None:
    bare_stage(48, 16, (8, 8.5, 3.6), (-0.8, 0.8, 0.8))
    boxes("Wall", (0.6, 0.25, 0.18), ((3, 0.25, 2), (0, 0, 1)))
    place(ball("Ball", 0.3), (0, -2, 1.2), STEEL)


def do_wall(folder: Path) -> None:
    select("Floor")
    bpy.ops.kiln.add_bodies(type="FIXED")
    select("Wall")
    bpy.ops.kiln.fracture()
    bpy.ops.kiln.use_preset(preset="CONCRETE")
    shot = select("Ball")
    bpy.ops.kiln.add_bodies(type="DYNAMIC")
    bpy.ops.kiln.use_preset(preset="STEEL")
    shot.kiln.body.velocity.y = 12
    bpy.ops.kiln.bake()
    bpy.ops.kiln.make_sound()
    bpy.ops.kiln.save_sound(filepath=str(folder / "wall.wav"))
    bpy.ops.kiln.to_skeleton(save=True, filepath=str(folder / "wall.glb"))


def start_adopt() -> None:
    bare_stage(72, 10, (6, -8, 4), (0.6, 0, 1))
    select("Floor")
    bpy.ops.rigidbody.object_add(type="PASSIVE")
    for level in range(4):
        for column in range(4 - level):
            at = (column + level / 2 - 1.5) * 0.55, 0, 0.25 + level * 0.5
            select(place(box("Crate", (0.5, 0.5, 0.5)), at, OAK).name)
            bpy.ops.rigidbody.object_add()
    weight = select(place(ball("Weight", 0.3), (0, -2.5, 3.2), STEEL).name)
    bpy.ops.rigidbody.object_add()
    weight.rigid_body.mass, weight.rigid_body.collision_shape = 20, "SPHERE"
    bpy.ops.object.empty_add(location=(0, 0, 3.2), radius=0.2)
    bpy.ops.rigidbody.constraint_add(type="POINT")
    pivot = bpy.context.object.rigid_body_constraint
    pivot.object1, pivot.object2 = bpy.data.objects["Floor"], weight
    pivot.disable_collisions = False
    select("Weight")


def do_adopt(_: Path) -> None:
    bpy.ops.kiln.adopt()
    bpy.ops.kiln.bake()


JOBS = {
    "level": Job(start_level, do_level),
    "cabinet": Job(start_cabinet, do_cabinet),
    "stairs": Job(start_stairs, do_stairs),
    "wall": Job(start_wall, do_wall),
    "adopt": Job(start_adopt, do_adopt),
}
