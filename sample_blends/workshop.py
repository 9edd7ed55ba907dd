"""What the samples are built with."""

import math
from collections.abc import Sequence
from typing import Any

import bpy  # isort: skip (it provides the next two)
import bmesh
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
