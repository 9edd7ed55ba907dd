import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.read.inputs import inputs_digest
from kiln.addon.read.meshes import geometry_of
from kiln.addon.read.stage import evaluate
from kiln.addon.write.takes import write_take
from kiln.physics_core.clips import Clip, Deformation
from kiln.physics_core.errors import KilnError

pytestmark = pytest.mark.usefixtures("scene")
FRAMES = np.random.default_rng(1).normal(size=(6, 8, 3)).astype(np.float32)


def cube():
    bpy.ops.mesh.primitive_cube_add(location=(1, 2, 3), rotation=(0.3, 0.2, 1))
    ob = bpy.context.object
    ob.scale, ob.kiln.role = (2, -1, 0.5), "BODY"
    evaluate(bpy.context.scene)
    return ob


def take_of(ob, positions=FRAMES, faces=None, name="Take", loops=False):
    rows = [np.zeros((len(positions), 0, size)) for size in (3, 4, 3, 3)]
    rest = np.zeros((len(positions), 0), bool), None, None, (), 0.0
    meshes = (Deformation(ob.name, positions, faces),)
    clip = Clip((), 3, 24.0, *rows, *rest, deformations=meshes, loops=loops)
    return write_take(bpy.context.scene, clip, {ob.name: ob}, name)


def shown(ob, frame):
    bpy.context.scene.frame_set(int(frame), subframe=frame % 1)
    ob = ob.evaluated_get(evaluate(bpy.context.scene))
    matrix = np.array(ob.matrix_world)
    return geometry_of(ob).vertices @ matrix[:3, :3].T + matrix[:3, 3]


def blocks():
    return [len(getattr(bpy.data, kind)) for kind in ("objects", "meshes", "node_groups")]


@pytest.mark.parametrize("keyed", [False, True])
def test_plays_in_the_world_between_frames_and_holds_its_ends(keyed):
    ob = cube()
    bpy.context.scene.unit_settings.scale_length = 0.5
    for frame in (1, 9) if keyed else ():
        ob.location.x = frame
        ob.keyframe_insert("location", frame=frame)
    take_of(ob)
    between = 0.75 * FRAMES[1] + 0.25 * FRAMES[2]
    for frame, expected in (1, FRAMES[0]), (5, FRAMES[2]), (4.25, between), (20, FRAMES[5]):
        assert shown(ob, frame) * 0.5 == pytest.approx(expected, abs=1e-5)


def test_a_loop_repeats():
    take_of(ob := cube(), loops=True)
    assert shown(ob, 10) == pytest.approx(FRAMES[2], abs=1e-5)


def test_belongs_to_its_take_and_leaves_nothing():
    ob, scene = cube(), bpy.context.scene
    before, own, digest = blocks(), shown(ob, 1), inputs_digest(scene)
    take_of(ob)
    take_of(ob)
    take_of(ob, FRAMES + 1, name="Other")
    assert inputs_digest(scene) == digest
    assert shown(ob, 3) == pytest.approx(FRAMES[0] + 1, abs=1e-5)
    api.show_take("Take")
    assert shown(ob, 3) == pytest.approx(FRAMES[0], abs=1e-5)
    api.edit_setup()
    assert not ob.modifiers
    api.show_take("Other")
    for name in "Take", "Other":
        api.remove_take(name)
    assert (shown(ob, 3) == own).all()
    assert blocks() == before


def test_goes_before_the_modifiers_that_finish_it():
    ob = cube()
    for kind in "DISPLACE", "SUBSURF", "SOLIDIFY":
        ob.modifiers.new(kind, kind)
    take_of(ob)
    assert [m.type for m in ob.modifiers] == ["DISPLACE", "NODES", "SUBSURF", "SOLIDIFY"]


def test_own_faces_take_the_objects_material_as_it_is_now():
    take_of(ob := cube(), FRAMES[:, :4], np.array([[0, 1, 2], [0, 2, 3]]))
    ob.data.materials.append(bpy.data.materials.new("Sea"))
    assert shown(ob, 4) == pytest.approx(FRAMES[1, :4], abs=1e-5)
    mesh = ob.evaluated_get(evaluate(bpy.context.scene)).data
    assert [mesh.materials[face.material_index].name for face in mesh.polygons] == ["Sea"] * 2


def test_a_mesh_that_has_gained_vertices_is_not_scrambled():
    ob = cube()
    own = shown(ob, 1)
    take_of(ob)
    ob.data.vertices.add(1)
    assert (shown(ob, 4)[:8] == own).all()


def test_survives_saving_while_hidden(tmp_path):
    name = (ob := cube()).name
    take_of(ob)
    api.edit_setup()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    api.show_take("Take")
    assert shown(bpy.data.objects[name], 6) == pytest.approx(FRAMES[3], abs=1e-5)


def test_a_shape_that_is_not_finite_leaves_nothing():
    ob = cube()
    before = blocks()
    with pytest.raises(KilnError, match='"Cube" is not finite'):
        take_of(ob, FRAMES * np.nan)
    assert blocks() == before
    assert not bpy.context.scene.kiln.takes
