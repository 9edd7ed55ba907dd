"""A crash dummy waves at the top of some stairs until a ball hits it. Another only flinches."""

from typing import Any

import bpy  # isort: skip (it provides the next two)
import bmesh
from kiln.addon import api
from mathutils import Matrix, Vector
from workshop import STEEL, YELLOW, Triple, ball, box, finish, gather, make, place, stage

STEPS, RISE, RUN = 9, 0.18, 0.3

# Each bone's parent, head and tail, and its flesh's half width and half depth at the two ends.
TRUNK = {
    "Hips": (None, (0, 0, 0.92), (0, 0, 1.05), (0.16, 0.105, 0.145, 0.095)),
    "Spine": ("Hips", (0, 0, 1.05), (0, 0, 1.22), (0.135, 0.09, 0.14, 0.095)),
    "Chest": ("Spine", (0, 0, 1.22), (0, 0, 1.46), (0.15, 0.105, 0.18, 0.1)),
    "Neck": ("Chest", (0, 0, 1.48), (0, 0, 1.58), (0.05, 0.05, 0.045, 0.045)),
    "Head": ("Neck", (0, 0, 1.58), (0, -0.01, 1.78), (0.07, 0.085, 0.085, 0.1)),
}
LEFT = {
    "Upper Arm": ("Chest", (0.2, 0, 1.42), (0.42, 0.01, 1.23), (0.056, 0.056, 0.043, 0.043)),
    "Forearm": ("Upper Arm", (0.42, 0.01, 1.23), (0.61, -0.02, 1.06), (0.045, 0.045, 0.03, 0.03)),
    "Hand": ("Forearm", (0.61, -0.02, 1.06), (0.68, -0.03, 1.0), (0.02, 0.035, 0.02, 0.045)),
    "Fingers": ("Hand", (0.68, -0.03, 1.0), (0.74, -0.04, 0.94), (0.018, 0.045, 0.012, 0.035)),
    "Thigh": ("Hips", (0.095, 0, 0.92), (0.11, -0.015, 0.5), (0.08, 0.085, 0.055, 0.058)),
    "Shin": ("Thigh", (0.11, -0.015, 0.5), (0.12, 0.02, 0.09), (0.057, 0.06, 0.036, 0.038)),
    "Foot": ("Shin", (0.12, 0.02, 0.09), (0.125, -0.16, 0.03), (0.04, 0.05, 0.048, 0.025)),
}


def bones() -> dict[str, tuple]:
    table = dict(TRUNK)
    for side, sign in (".L", 1), (".R", -1):
        for name, (parent, *ends, flesh) in LEFT.items():
            head, tail = ((sign * x, y, z) for x, y, z in ends)
            table[name + side] = (parent if parent in TRUNK else parent + side), head, tail, flesh
    return table


def dummy(name: str, at: Triple, color: Triple) -> Any:
    rig = place(bpy.data.armatures.new(name), at)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    edited, shape = rig.data.edit_bones, bmesh.new()
    weights = shape.verts.layers.deform.verify()
    edited.new("Root").tail = (0, 0.3, 0)
    for index, (bone, (parent, head, tail, flesh)) in enumerate(bones().items()):
        made = edited.new(bone)
        made.head, made.tail, made.parent = head, tail, edited[parent or "Root"]
        along = made.tail - made.head
        turn = Vector((0, 0, 1)).rotation_difference(along if along.z > 0 else -along).to_matrix()
        for vertex in bmesh.ops.create_uvsphere(shape, u_segments=12, v_segments=9, radius=1)[
            "verts"
        ]:
            far = (vertex.co.z > 0) == (along.z > 0)
            width, depth = flesh[2:] if far else flesh[:2]
            cap = min(width, depth)
            end = made.tail - along.normalized() * cap * 0.6 if far else made.head
            vertex.co = end + turn @ Matrix.Diagonal((width, depth, cap * 0.8)) @ vertex.co
            vertex[weights][index] = 1.0
    bpy.ops.object.mode_set(mode="OBJECT")
    skin = place(finish(f"{name} Skin", shape, smooth=True), (0, 0, 0), color)
    for bone in bones():
        skin.vertex_groups.new(name=bone)
    skin.parent = skin.modifiers.new("Armature", "ARMATURE").object = rig
    rig.data.display_type = "STICK"
    return rig


def wave(rig: Any, frames: int) -> None:
    """Its right arm waves, and its left hangs."""

    def turn(name: str, frame: int, degrees: float) -> None:
        bone = rig.pose.bones[name]
        axis = Vector((0, 1, 0)) @ bone.bone.matrix_local.to_3x3()
        bone.rotation_quaternion = Matrix.Rotation(degrees / 57.3, 3, axis).to_quaternion()
        bone.keyframe_insert("rotation_quaternion", frame=frame)

    turn("Upper Arm.L", 1, 35)
    for beat, frame in enumerate(range(1, frames + 10, 10)):
        turn("Upper Arm.R", frame, 70 + 35 * (beat % 2))


def throw(name: str, at: Triple, velocity: Triple, frame: int) -> None:
    make([shot := place(ball(name, 0.15), at, STEEL)], "ANIMATED", "SPHERE", "wood")
    body = shot.kiln.body
    body.use_mass, body.mass, body.velocity, body.angular_damping = True, 20, velocity, 3
    body.keyframe_insert("type", frame=1)
    body.type = "DYNAMIC"
    body.keyframe_insert("type", frame=frame)


def build() -> None:
    stage(150, 14, (9, -8.5, 4.2), (0.6, -1.2, 1.3))
    steps = []
    for step in range(STEPS):
        depth, height = 1.0 if step == 0 else RUN, (STEPS - step) * RISE
        at = 0, depth / 2 - step * RUN, height / 2
        steps.append(place(box("Step", (1.8, depth, height)), at, (0.55, 0.55, 0.58)))
    make(steps, "FIXED", "BOX", "concrete")
    gather("Stairs", steps)

    faller = dummy("Faller", (0, 0.2, STEPS * RISE + 0.005), YELLOW)
    flincher = dummy("Flincher", (2.2, -1.5, 0.005), (0.1, 0.45, 0.8))
    for rig in faller, flincher:
        wave(rig, 150)
        api.add_ragdoll(rig)
    faller.kiln.ragdoll.hand_over = "HIT"
    flincher.kiln.ragdoll.strength = 0.35
    throw("Ball", (0.06, 2.2, STEPS * RISE + 1.3), (0, -9, 1), 20)
    throw("Second Ball", (2.3, 0.3, 1.3), (0, -6, 1.5), 60)
    bpy.context.scene.frame_set(1)
    bpy.context.view_layer.objects.active = faller
    faller.select_set(True)
