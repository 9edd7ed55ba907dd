"""Makes the sample files, which are set up but not baked. Run it on the oldest Blender:

KILN_PYTHON=3.11 python tools/run.py python sample_blends/make_samples.py [FOLDER]
"""

import colorsys
import math
import os
import random
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bpy  # isort: skip (it provides the next two)
import bmesh
import kiln
from kiln.addon import api
from mathutils import Matrix, Vector

Triple = Sequence[float]

SLATE, STEEL, YELLOW = (0.16, 0.18, 0.22), (0.3, 0.32, 0.36), (0.95, 0.6, 0.05)


def finish(name: str, shape: bmesh.types.BMesh, smooth: bool = False) -> bpy.types.Mesh:
    mesh = bpy.data.meshes.new(name)
    shape.to_mesh(mesh)
    mesh.materials.append(bpy.data.materials["Paint"])
    if smooth:
        mesh.shade_smooth()
    else:
        mesh.shade_flat()
    return mesh


def box(name: str, size: Triple) -> bpy.types.Mesh:
    shape = bmesh.new()
    bmesh.ops.create_cube(shape, size=1, matrix=Matrix.Diagonal((*size, 1)))
    bevel = min(0.09 * min(size), 0.02)
    bmesh.ops.bevel(shape, geom=shape.edges, offset=bevel, segments=1, affect="EDGES")
    return finish(name, shape)


def ball(name: str, radius: float, stretch: float = 0.0) -> bpy.types.Mesh:
    """A sphere, or a capsule along Z."""
    shape = bmesh.new()
    bmesh.ops.create_uvsphere(shape, u_segments=32, v_segments=17 if stretch else 16, radius=radius)
    for vertex in shape.verts:
        vertex.co.z += math.copysign(stretch / 2, vertex.co.z)
    return finish(name, shape, smooth=True)


def place(data: Any, at: Triple, color: Triple = (1, 1, 1), turn: Triple = (0, 0, 0)) -> Any:
    ob = bpy.data.objects.new(data.name, data)
    ob.location, ob.rotation_euler, ob.color = at, turn, (*color, 1)
    bpy.context.scene.collection.objects.link(ob)
    return ob


def make(objects: list[Any], type: str, shape: str, preset: str) -> None:
    bpy.context.view_layer.update()
    api.add_bodies(objects, type, shape)
    api.set_material(objects, api.preset_material(preset))


def gather(name: str, objects: list[Any]) -> None:
    top = bpy.context.scene.collection
    top.children.link(collection := bpy.data.collections.new(name))
    for ob in objects:
        collection.objects.link(ob)
        top.objects.unlink(ob)


def assemble(type: str, boards: list[Any]) -> Any:
    """One wooden body, of which the first board is the parent and the others are parts."""
    make(boards[:1], type, "BOX", "wood")
    api.add_parts(boards[1:], boards[0])
    for board in boards[1:]:
        board.kiln.collider.shape = "BOX"
    return boards[0]


def join(type: str, holder: Any, body: Any, at: Triple, size: float, tilt: float = 0) -> Any:
    bpy.context.view_layer.update()
    ob = api.add_joint([body, holder], type)
    ob.matrix_world = Matrix.Translation(at) @ Matrix.Rotation(tilt, 4, "X")
    ob.empty_display_size = size
    ob.kiln.joint.body_a, ob.kiln.joint.body_b, ob.kiln.joint.axis = holder, body, "Z"
    return ob.kiln.joint


def stage(frames: int, floor: float, eye: Triple, target: Triple) -> None:
    """A new file with a floor, a sun, and a camera that the viewport starts out like."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    scene.frame_end = frames
    tree = bpy.data.materials.new("Paint")
    tree.use_nodes = True
    color = tree.node_tree.nodes.new("ShaderNodeObjectInfo").outputs["Color"]
    tree.node_tree.links.new(color, tree.node_tree.nodes["Principled BSDF"].inputs["Base Color"])
    scene.world = bpy.data.worlds.new("World")
    scene.world.color = (0.3, 0.33, 0.4)
    slab = place(box("Floor", (floor, floor, floor / 50)), (0, 0, -floor / 100), SLATE)
    make([slab], "FIXED", "BOX", "concrete")

    back = Vector(eye) - Vector(target)
    facing = back.to_track_quat("Z", "Y")
    scene.camera = place(bpy.data.cameras.new("Camera"), eye, turn=facing.to_euler())
    sun = place(
        bpy.data.lights.new("Sun", "SUN"), (0, 0, floor), turn=(0.7, 0.2, facing.to_euler().z - 1)
    )
    sun.data.energy = 3
    for ob in scene.camera, sun:
        ob.hide_set(True)
    for area in bpy.data.screens["Layout"].areas:
        if area.type == "VIEW_3D":
            space, view = area.spaces.active, area.spaces.active.region_3d
            view.view_location, view.view_rotation = target, facing
            view.view_distance, space.lens = back.length, 80
            space.show_region_ui = space.shading.show_cavity = space.shading.show_shadows = True
            space.shading.color_type, space.shading.cavity_type = "OBJECT", "BOTH"
            space.shading.shadow_intensity = 0.3
            space.overlay.show_relationship_lines = space.overlay.show_cursor = False
            space.overlay.show_floor = space.overlay.show_axis_x = space.overlay.show_axis_y = False


def dominoes() -> None:
    """A ball rolls down a ramp, into a spiral of dominoes."""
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


def wall() -> None:
    """A wrecking ball on a chain swings through a brick wall."""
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


def cabinet() -> None:
    """A cabinet is tipped forward: its door swings open, and its drawer slides out."""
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


SAMPLES = (dominoes, wall, cabinet)


def main(folder: Path) -> None:
    kiln.register()
    bpy.context.preferences.filepaths.save_version = 0
    for build in SAMPLES:
        build()
        for ob in bpy.context.selected_objects:
            ob.select_set(False)
        for area in (area for screen in bpy.data.screens for area in screen.areas):
            if area.type == "FILE_BROWSER" and area.spaces.active.params:
                area.spaces.active.params.directory = b"//"  # not the maker's home folder
        path = folder.resolve() / f"{build.__name__}.blend"
        bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=True, copy=True)
    kiln.unregister()


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
    os._exit(0)  # bpy 4.5 can hang when Python exits
