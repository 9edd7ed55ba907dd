import bpy  # isort: skip (it provides the next two)
import addon_utils
import bmesh
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.read.meshes import geometry_of
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import HingeJoint
from mathutils import Matrix, Vector

RIGIFY_FLESH = (
    *(("spine.004", 0.05), ("spine.005", 0.05), ("spine.006", 0.085), ("spine", 0.12)),
    *(("shoulder", 0.05), ("upper_arm", 0.05), ("forearm", 0.04), ("hand", 0.03), ("f_", 0.01)),
    *(("thigh", 0.075), ("shin", 0.055), ("foot", 0.04), ("toe", 0.025)),
)


class Stagehand:
    """Brings on characters, and measures them as Blender plays them."""

    def __init__(self, studio, root):
        self.studio, self._sample = studio, root / "sample_blends" / "ragdoll.blend"

    def dummy(self, name="Rig"):
        """The sample's character, 1.8 m tall, standing at the origin with no physics or keys."""
        with bpy.data.libraries.load(str(self._sample)) as (_, loaded):
            loaded.objects = ["Faller", "Faller Skin"]
        rig, skin = loaded.objects
        for ob in rig, skin:
            self.studio.scene.collection.objects.link(ob)
        rig.name, rig.location = name, (0, 0, 0)
        bpy.data.actions.remove(rig.animation_data.action)
        rig.animation_data_clear()
        for bone in rig.pose.bones:
            bone.matrix_basis = Matrix()
        api.remove_physics([rig])
        bpy.context.view_layer.update()
        return rig

    def rigify(self):
        """A generated human, skinned with a ball of flesh every few centimeters along its bones."""
        addon_utils.enable("rigify", default_set=True)
        try:
            bpy.ops.object.armature_human_metarig_add()
            bpy.ops.pose.rigify_generate()
        finally:
            addon_utils.disable("rigify", default_set=True)
        rig, shape = bpy.data.objects["rig"], bmesh.new()
        weights = shape.verts.layers.deform.verify()
        skin = self.studio.add("Skin", bpy.data.meshes.new("Skin"), parent=rig)
        skin.modifiers.new("Armature", "ARMATURE").object = rig
        for bone in rig.data.bones:
            if radius := next((r for n, r in RIGIFY_FLESH if bone.name.startswith(f"DEF-{n}")), 0):
                group = skin.vertex_groups.new(name=bone.name).index
                for share in 0.1, 0.35, 0.6, 0.85:
                    at = Matrix.Translation(bone.head_local.lerp(bone.tail_local, share))
                    ball = bmesh.ops.create_icosphere(
                        shape, subdivisions=2, radius=radius, matrix=at
                    )
                    for vertex in ball["verts"]:
                        vertex[weights][group] = 1.0
        shape.to_mesh(skin.data)
        return rig

    def edit(self, rig, change):
        bpy.context.view_layer.objects.active = rig
        bpy.ops.object.mode_set(mode="EDIT")
        change(rig.data.edit_bones)
        bpy.ops.object.mode_set(mode="OBJECT")

    def turn(self, bone, axis, degrees, frame=None):
        """About an axis of the armature."""
        own = Vector(axis) @ bone.bone.matrix_local.to_3x3()
        bone.rotation_quaternion = Matrix.Rotation(np.radians(degrees), 3, own).to_quaternion()
        if frame is not None:
            bone.keyframe_insert("rotation_quaternion", frame=frame)

    def bake(self, frames=None):
        self.studio.scene.frame_end = frames or self.studio.scene.frame_end
        take = api.bake(threads=1)
        assert [warning.text for warning in take.warnings] == []
        return take

    def play(self, rig, names=None, frames=None):
        """[frame, bone, 4, 4] in the world."""
        scene, rows = bpy.context.scene, []
        bones = [rig.pose.bones[name] for name in names] if names else rig.pose.bones
        for frame in frames or range(scene.frame_start, scene.frame_end + 1):
            scene.frame_set(frame)
            rows.append([np.array(rig.matrix_world @ bone.matrix) for bone in bones])
        return np.array(rows)

    def heads(self, rig, names=None, frames=None):
        return self.play(rig, names, frames)[..., :3, 3]

    def skin(self, frame):
        """The vertices of all skinned meshes, in the world."""
        bpy.context.scene.frame_set(frame)
        graph, clouds = bpy.context.evaluated_depsgraph_get(), []
        for ob in bpy.context.scene.objects:
            if any(modifier.type == "ARMATURE" for modifier in ob.modifiers):
                matrix = np.array(ob.matrix_world)
                clouds.append(geometry_of(ob.evaluated_get(graph)).vertices @ matrix[:3, :3].T)
                clouds[-1] += matrix[:3, 3]
        return np.vstack(clouds)

    def joint_errors(self, model, clip):
        """By frame: the widest gap in meters, and the degrees by which a limit is passed."""
        gaps, excesses = [], []
        for joint in model.joints:
            places, turns = [], []
            for body, frame in (joint.body_a, joint.frame_a), (joint.body_b, joint.frame_b):
                turn = clip.rotations[:, (i := clip.bodies.index(body))]
                places.append(clip.positions[:, i] + quaternions.rotate(turn, frame.position))
                turns.append(quaternions.multiply(turn, frame.rotation))
            gaps.append(np.linalg.norm(places[0] - places[1], axis=1))
            w, x, y, z = quaternions.multiply(quaternions.conjugate(turns[0]), turns[1]).T
            twist, swing = 2 * np.arctan(z / w), 2 * np.arcsin(np.hypot(x, y).clip(0, 1))
            is_hinge = isinstance(joint, HingeJoint)
            low, high = joint.limits if is_hinge else joint.twist_limits
            excesses += [low - twist, twist - high, swing - (0 if is_hinge else joint.swing_limit)]
        return np.max(gaps, axis=0), np.degrees(np.max(excesses, axis=0))


@pytest.fixture
def hand(studio, root):
    return Stagehand(studio, root)


@pytest.fixture
def rig(hand):
    return hand.dummy()


@pytest.fixture
def doll(rig):
    api.add_ragdoll(rig)
    return rig
