from importlib import import_module
from itertools import product

import bpy
import kiln
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.read.cast import owners_by_id
from kiln.addon.read.inputs import inputs_digest
from kiln.addon.ui.drawing import add_all
from kiln.addon.ui.strokes import Drawing
from kiln.addon.write.takes import write_take
from kiln.physics_core.clips import Clip
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model.values import samples

BOX_FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]


@pytest.fixture(scope="session")
def addon():
    """Kiln, enabled."""
    kiln.register()
    yield
    kiln.unregister()


@pytest.fixture
def scene(addon):
    """An empty scene in a new file: 24 fps, frames 1 to 250."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy.context.scene


class Studio:
    """Builds small scenes, and looks at them as Blender plays them."""

    @property
    def scene(self):
        return bpy.context.scene

    def add(self, name, data=None, at=(0, 0, 0), type=None, shape=None, **values):
        ob = bpy.data.objects.new(name, data)
        self.scene.collection.objects.link(ob)
        ob.location = at
        for key, value in values.items():
            setattr(ob, key, value)
        if type:
            api.add_bodies([ob], type, shape)
        return ob

    def mesh(self, name, vertices, faces, **options):
        data = bpy.data.meshes.new(name)
        data.from_pydata(np.asarray(vertices, float).tolist(), [], faces)
        return self.add(name, data, **options)

    def box(self, name="Box", size=1.0, center=(0, 0, 0), type="DYNAMIC", **options):
        corners = np.array(list(product((-0.5, 0.5), repeat=3))) * size + center
        return self.mesh(name, corners, BOX_FACES, type=type, **options)

    def sheet(self, name="Sheet", half=5.0, **options):
        corners = [(-half, -half, 0), (half, -half, 0), (half, half, 0), (-half, half, 0)]
        return self.mesh(name, corners, [(0, 1, 2, 3)], **options)

    def chain(self, count, name="Rig"):
        """An armature of connected bones, each one unit long, going up Z."""
        rig = self.add(name, bpy.data.armatures.new(name))
        bpy.context.view_layer.objects.active = rig
        bpy.ops.object.mode_set(mode="EDIT")
        parent = None
        for i in range(count):
            bone = rig.data.edit_bones.new(f"bone{i}")
            bone.head, bone.tail, bone.parent, parent = (0, 0, i), (0, 0, i + 1), parent, bone
        bpy.ops.object.mode_set(mode="OBJECT")
        return rig

    def key(self, owner, name, values, interpolation="LINEAR"):
        """`values` are by frame."""
        for frame, value in values.items():
            setattr(owner, name, value)
            owner.keyframe_insert(name, frame=frame)
        for curve in self.curves(owner.id_data):
            if curve.data_path == owner.path_from_id(name) and name != "type":
                for point in curve.keyframe_points:
                    point.interpolation = interpolation

    def curves(self, block):
        data = block.animation_data
        return data.action.layers[0].strips[0].channelbag(data.action_slot).fcurves

    def keys(self, block):
        """Every key and handle of its active action."""
        return {
            (curve.data_path, curve.array_index): [
                (*k.co, *k.handle_left, *k.handle_right, k.interpolation, k.handle_left_type)
                for k in curve.keyframe_points
            ]
            for curve in self.curves(block)
        }

    def world(self, owner, frame):
        self.scene.frame_set(int(frame), subframe=frame % 1)
        matrix = owner.id_data.matrix_world
        return np.array(matrix if owner == owner.id_data else matrix @ owner.matrix)

    def place(self, owner, frame):
        return self.world(owner, frame)[:3, 3]

    def drawing(self, bodies=(), joints=()):
        """What the overlay makes of them."""
        drawing = Drawing()
        list(add_all(drawing, self.scene, bodies, joints))
        return drawing

    def body(self, name):
        return next(body for body in api.read_model().bodies if body.id == name)

    def clip(self, starts, velocity=(0, 0, 0), spin=(0, 0, 0), **fields):
        """Steady flight from `starts`, a (position, rotation) by id. Body n is n + 1 as fast."""
        scene = self.scene
        frames = scene.frame_end - scene.frame_start + 1
        progress = np.outer(np.arange(frames) / 24, np.arange(len(starts)) + 1)[..., None]
        positions, rotations = (np.array(column) for column in zip(*starts.values(), strict=True))
        still = np.zeros((frames, len(starts), 3))
        defaults = {"worst_overlap": None, "worst_joint_gap": None, "warnings": (), "seconds": 0}
        return Clip(
            tuple(starts),
            scene.frame_start,
            24,
            positions + progress * velocity,
            quaternions.multiply(quaternions.from_rotation_vector(progress * spin), rotations),
            still + velocity,
            still + spin,
            np.ones((frames, len(starts)), bool),
            **defaults | fields,
        )

    def write(self, clip, name="Take 1"):
        return write_take(
            self.scene, clip, owners_by_id(self.scene), name, inputs_digest(self.scene)
        )

    def fly(self, velocity=(1, 0, 0), spin=(0, 0, 0), name="Take 1", **fields):
        """A take in which every dynamic body flies steadily: a bake whose result is known."""
        starts = {
            body.id: (samples(body.position)[0], samples(body.rotation)[0])
            for body in api.read_model().bodies
            if body.ever_dynamic
        }
        return self.write(self.clip(starts, velocity, spin, **fields), name)


@pytest.fixture
def studio(scene):
    """Works on an empty scene with frames 1 to 25."""
    scene.frame_end = 25
    return Studio()


@pytest.fixture
def played(root, addon):
    def play(name):
        """Bakes a sample, and gives every object's world matrix on every frame."""
        bpy.ops.wm.open_mainfile(filepath=str(root / "sample_blends" / f"{name}.blend"))
        assert bpy.data.version[:2] == (4, 5)
        assert api.check() == []
        assert [warning.text for warning in api.bake().warnings] == []
        scene, frames = bpy.context.scene, []
        for frame in range(scene.frame_start, scene.frame_end + 1):
            scene.frame_set(frame)
            frames.append({ob.name: ob.matrix_world.copy() for ob in scene.objects})
        return frames

    return play


@pytest.fixture
def jobs(root, addon, monkeypatch):
    """The module of the manual's five jobs."""
    monkeypatch.syspath_prepend(root / "sample_blends")
    return import_module("jobs")


@pytest.fixture
def do_job(jobs, tmp_path):
    def do(name, folder=tmp_path):
        jobs.JOBS[name].start()
        jobs.JOBS[name].do(folder)

    return do
