"""What one click makes of a rig, however it was built."""

import math

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import HingeJoint
from kiln.physics_core.model.mass import mass_properties
from mathutils import Euler, Matrix, Vector
from pytest import approx

SIDED = "Upper Arm", "Forearm", "Hand", "Thigh", "Shin", "Foot"
LIMBS = {"Hips", "Spine", "Chest", "Neck", "Head", *(f"{n}.{s}" for n in SIDED for s in "LR")}


def bends(model):
    """By hinged bone: the way in which its flesh moves as it bends, in the world."""
    bodies, ways = {body.id: body for body in model.bodies}, {}
    for joint in model.joints:
        if isinstance(joint, HingeJoint):
            body = bodies[joint.body_b]
            axis = quaternions.rotate(joint.frame_b.rotation, (0, 0, np.sign(sum(joint.limits))))
            way = quaternions.rotate(body.rotation, np.cross(axis, mass_properties(body).center))
            ways[joint.id.partition("/")[2]] = way / np.linalg.norm(way)
    return ways


def transform(rig, matrix):
    rig.data.transform(matrix)
    rig.children[0].data.transform(matrix)


def test_a_human_gets_its_limbs_and_nothing_else_changes(rig, scene):
    def rig_data():
        bones = [(b.name, b.parent, np.ravel(b.matrix_local).tolist()) for b in rig.data.bones]
        weights = [[(g.group, g.weight) for g in v.groups] for v in rig.children[0].data.vertices]
        return bones, weights, set(bpy.data.objects), set(bpy.data.actions), rig.data.pose_position

    before, report = rig_data(), api.add_ragdoll(rig.children[0], mass=70)
    assert set(report.limbs) == LIMBS and report.humanoid and report.warnings == ()
    assert report.covered > 0.9 and report.error < 0.02
    assert rig_data() == before
    masses = {body.id: body.mass for body in api.read_model().bodies}
    assert sum(masses.values()) == approx(70)
    assert masses["Rig/Thigh.L"] == approx(0.1 * 70, rel=0.35)  # Dempster's share of a thigh
    assert masses["Rig/Thigh.L"] == approx(masses["Rig/Thigh.R"], rel=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_knees_bend_back_and_elbows_forward_with_any_names_axes_and_heading(rig, hand, seed):
    random = np.random.default_rng(seed)
    turn = Euler(random.uniform(-3, 3, 3)).to_matrix()
    transform(rig, turn.to_4x4())

    def scramble(bones):
        for bone in bones:
            bone.tail = bone.head + Vector(random.normal(size=3) * 0.1)

    hand.edit(rig, scramble)
    names = {f"b{number}": bone.name for number, bone in enumerate(rig.data.bones)}
    for new, old in names.items():
        rig.data.bones[old].name = new
    assert {names[name] for name in api.add_ragdoll(rig).limbs} == LIMBS
    backward = {names[name]: (way @ turn)[1] for name, way in bends(api.read_model()).items()}
    assert backward == approx(
        {"Shin.L": 1, "Shin.R": 1, "Forearm.L": -1, "Forearm.R": -1}, abs=0.05
    )
    for name, old in names.items():
        if old.endswith(".L") and old in LIMBS:
            assert rig.pose.bones[name].kiln.limb.part == f"Left {old[:-2]}"


def test_an_imported_scale_changes_nothing(hand, scene):
    plain, imported = hand.dummy("Plain"), hand.dummy("Imported")
    placing = Matrix.Rotation(math.pi / 2, 4, "X") @ Matrix.Scale(0.01, 4)
    transform(imported, placing.inverted())
    imported.matrix_world = Matrix.Translation((3, 0, 0)) @ placing
    hand.turn(imported.pose.bones["Thigh.L"], (1, 0, 0), -30)
    for rig in plain, imported:
        api.add_ragdoll(rig)
    bodies = {body.id: body for body in api.read_model().bodies}
    thigh = math.dist(bodies["Imported/Thigh.L"].position, bodies["Imported/Shin.L"].position)
    assert thigh == approx(math.dist((0.095, 0, 0.92), (0.11, -0.015, 0.5)), abs=1e-5)
    for name in LIMBS:
        assert bodies[f"Imported/{name}"].mass == approx(bodies[f"Plain/{name}"].mass, rel=1e-3)
    start = hand.play(imported, frames=[1])
    api.add_ground()
    hand.bake(12)
    assert hand.play(imported, frames=[1]) == approx(start, abs=1e-5)
    scene.frame_set(12)
    assert np.array([bone.scale for bone in imported.pose.bones]) == approx(1)


@pytest.mark.parametrize("scale, unit", [((-1, 1, 1), 1), ((100, 100, 100), 0.01)])
def test_mirrored_or_in_centimeters_it_is_the_same_body(hand, scene, scale, unit):
    rig = hand.dummy()
    api.add_ragdoll(rig)
    mass = rig.kiln.ragdoll.mass
    rig.scale, scene.unit_settings.scale_length = scale, unit
    api.add_ragdoll(rig)
    assert rig.kiln.ragdoll.mass == approx(mass, rel=1e-4)
    ways = bends(api.read_model())
    assert ways["Shin.L"][1] > 0.95 and ways["Forearm.R"][1] < -0.95
    api.add_ground()
    hand.bake(60)
    heights = hand.skin(60)[:, 2] * unit
    assert -0.02 < heights.min() < 0.01 and heights.max() < 1.0


@pytest.mark.parametrize("shape", ["capsule", "box", "hull"])
def test_a_chosen_shape_is_used_throughout(rig, shape):
    api.add_ragdoll(rig, shape=shape)
    kinds = {type(c.shape).__name__ for b in api.read_model().bodies for c in b.shape.children}
    assert kinds == {shape.title()}


def test_the_figure_falls_when_shapes_leave_the_skin(doll):
    for name in "Thigh.L", "Thigh.R", "Chest":
        doll.pose.bones[name].kiln.limb.shapes[0].location.x += 5
    report = api.measure_ragdoll(doll)
    assert 0.55 < report.covered < 0.85 and report.error > 0.02


def test_with_no_skin_its_bones_are_fitted(rig, hand):
    bpy.data.objects.remove(rig.children[0])
    report = api.add_ragdoll(rig)
    assert report.humanoid and "no skin" in report.warnings[0]
    assert {"Hips", "Shin.L", "Forearm.R"} <= set(report.limbs) <= LIMBS


def test_unweighted_vertices_are_counted_and_left_out(rig):
    skin = rig.children[0]
    group = skin.vertex_groups["Hand.L"]
    bare = [v.index for v in skin.data.vertices if v.groups[0].group == group.index]
    group.remove(bare)
    report = api.add_ragdoll(rig)
    assert f'"{skin.name}" has {len(bare)} vertices with no weight' in report.warnings[0]
    assert report.humanoid


def test_several_roots_and_a_speck_of_a_bone_make_one_body(rig, hand):
    def spoil(bones):
        bones["Foot.L"].parent = bones["Upper Arm.R"].parent = None
        bones["Foot.R"].parent = bones["Root"]
        bones["Chest"].length = 1e-5

    hand.edit(rig, spoil)
    assert set(api.add_ragdoll(rig).limbs) == LIMBS
    holders = {joint.body_b: joint.body_a for joint in api.read_model().joints}
    found = [holders[f"Rig/{name}"] for name in ("Foot.L", "Foot.R", "Upper Arm.R")]
    assert found == ["Rig/Shin.L", "Rig/Shin.R", "Rig/Chest"]


@pytest.mark.parametrize("count", [1, 2, 6])
def test_a_bare_chain_is_a_creature(studio, count):
    report = api.add_ragdoll(studio.chain(count))
    assert len(report.limbs) == count and not report.humanoid


def test_uneven_scale_is_warned_of_and_still_falls(rig, scene):
    rig.scale = 1, 1, 1.4
    assert '"Hips"' in api.add_ragdoll(rig).warnings[0]
    scene.frame_end = 10
    assert api.bake(threads=1).body_count == len(LIMBS)


def test_faults_name_their_cause(doll, studio):
    bones = doll.pose.bones
    with pytest.raises(api.KilnError, match='"Box" has no armature'):
        api.add_ragdoll(studio.box(type=None))
    with pytest.raises(api.KilnError, match='no bone "Tail"'):
        api.add_ragdoll(doll, add=["Tail"])
    with pytest.raises(api.KilnError, match="mass is -1"):
        api.add_ragdoll(doll, mass=-1)
    for owner, name, value, message in (
        (bones["Head"].kiln.limb, "holder", "Gone", 'Rig/Head" is held by "Gone"'),
        (bones["Neck"].kiln.limb, "holder", "Head", "is held by a limb that it holds"),
        (bones["Head"].kiln.limb.shapes[0], "size", (0, 1, 1), 'Rig/Head": one of its shapes'),
        (bones["Head"].kiln.body, "mass", 0, 'Rig/Head": mass is 0'),
        (bones["Head"], "scale", (0, 0, 0), 'Rig/Head", on frame 1: its scale'),
    ):
        before = np.array(getattr(owner, name)).tolist()
        setattr(owner, name, value)
        with pytest.raises(api.KilnError, match=message):
            api.read_model()
        setattr(owner, name, before)
