"""Scenes that are made in Blender, exported, and then loaded by the engines."""

import json
import re
from itertools import product

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core.model import Event, Events
from kiln.physics_core.model.mass import mass_properties
from mathutils import Matrix
from pytest import approx

ENDINGS = {"godot": ".tscn", "mjcf": ".xml", "usd": ".usda", "unity": ".fbx"}
ODD_NAMES = ['a"b\\', "../up", "<x>&'y'", "Crate.001", "Front_wheel", "木箱 é", "a\n}\nb", "@c@ %d"]
EVENTS = Events.of(
    [
        Event(0.5, "impact", body_a=ODD_NAMES[0], body_b=ODD_NAMES[6], place=(1, 2, 3), impulse=4),
        Event(0.5, "impact", body_a=ODD_NAMES[1], body_b=ODD_NAMES[5]),
    ]
)


def box_corners(ob, unit=1.0):
    return np.array([ob.matrix_world @ vertex.co for vertex in ob.data.vertices]) * unit


def same_points(a, b, within=1e-4):
    distances = np.linalg.norm(np.array(a)[:, None] - np.array(b), axis=-1)
    return max(distances.min(axis=0).max(), distances.min(axis=1).max()) < within


@pytest.fixture(params=[1.0, 0.01], ids=["meters", "centimeters"])
def yard(studio, request):
    """A scaled crate over a floor, with a child that is a body and one that is only seen."""
    studio.scene.unit_settings.scale_length = unit = request.param
    studio.box("Floor", np.array((20, 20, 1)) / unit, (0, 0, -0.5 / unit), type="FIXED")
    crate = studio.box("Crate", 1 / unit, at=np.array((1, 2, 2)) / unit, scale=(-2, 1, 0.5))
    crate.rotation_euler.z = 0.5
    crate.data.materials.append(bpy.data.materials.new("Oak"))
    studio.box("Label", 0.1 / unit, type=None, parent=crate, at=(0.2 / unit, 0, 0))
    studio.box("Lid", 0.4 / unit, parent=crate, at=(2 / unit, 0, -3 / unit))
    studio.box("Lamp", 1 / unit, type=None, at=(5 / unit, 0, 3 / unit))
    bpy.context.view_layer.update()
    return unit


@pytest.fixture
def dummy(studio):
    """A skinned column of three bones on a scaled armature, bent at the start, over a floor."""
    studio.box("Floor", (20, 20, 1), (0, 0, -0.5), type="FIXED")
    rig = studio.chain(3)
    for bone, name in zip(rig.data.bones, ("rig:hips", "spine.001", "head"), strict=True):
        bone.name = name
    rings = list(product(np.linspace(0, 3, 13), np.arange(8) * np.pi / 4))
    vertices = [(0.25 * np.cos(angle), 0.2 * np.sin(angle), z) for z, angle in rings]
    faces = [(i, j, j + 8, i + 8) for i in range(96) for j in [i - i % 8 + (i + 1) % 8]]
    skin = studio.mesh("Skin", vertices, [*faces, range(7, -1, -1), range(96, 104)], parent=rig)
    skin.modifiers.new("Armature", "ARMATURE").object = rig
    for index, bone in enumerate(rig.data.bones):
        own = [i for i, (z, _) in enumerate(rings) if min(int(z), 2) == index]
        skin.vertex_groups.new(name=bone.name).add(own, 1, "REPLACE")
    rig.location, rig.rotation_euler, rig.scale = (1, 0, 0.5), (0.4, 0, 0), (0.5,) * 3
    api.add_ragdoll(rig, mass=30)
    rig.pose.bones["spine.001"].rotation_quaternion = (0.995, 0.1, 0, 0)
    bpy.context.view_layer.update()
    return rig


def in_godot(godot, seconds, name="scene", take=""):
    api.export(godot.folder / f"{name}.tscn")
    godot.call("--import")
    return godot.play(f"{name}.tscn", seconds, take)


def test_in_godot_what_is_seen_moves_with_its_body(yard, make_godot):
    starts = {ob.name: np.array(ob.matrix_world) for ob in bpy.data.objects}
    seen = in_godot(make_godot(), 2)
    for name, drop in ("Crate", 1.75), ("Label", 1.75), ("Lid", 0.4), ("Lamp", 0), ("Floor", 0):
        look, start = seen[f"Model/{name}"], starts[name]
        assert look.positions[-1] == approx(start[:3, 3] * yard - (0, 0, drop), abs=0.03), name
        assert look.axes[-1] == approx(start[:3, :3], abs=0.03), name


@pytest.mark.parametrize("physics", ["Jolt Physics", "GodotPhysics3D"])
def test_in_godot_physical_bones_fall_in_one_piece_and_move_the_skin(dummy, make_godot, physics):
    model = api.read_model()
    seen = in_godot(godot := make_godot(physics), 3)
    assert (godot.folder / "scene.tscn").read_text("utf-8").count('type="PhysicalBone3D"') == 3
    bones = {b.id: seen[re.sub("[:.]", "_", b.id[4:])] for b in model.bodies if b.id != "Floor"}
    assert sum(bone.mass for bone in bones.values()) == approx(30)
    for body in model.bodies:
        if bone := bones.get(body.id):
            assert bone.positions[0] == approx(body.position, abs=1e-4)
            assert bone.center == approx(mass_properties(body).center, abs=1e-4)
            assert 0 < bone.positions[-1, 2] < 0.3
            shown = seen["Model/" + body.id[4:].replace(":", "_")]
            assert shown.positions[-1] == approx(bone.positions[-1], abs=0.02)
            assert np.linalg.norm(shown.axes[-1], axis=0) == approx([0.5] * 3, abs=1e-3)
    assert_joined(model, bones)


def assert_joined(model, seen):
    assert model.joints
    for joint in model.joints:
        a = seen[joint.body_a].place(joint.frame_a.position)
        b = seen[joint.body_b].place(joint.frame_b.position)
        assert np.linalg.norm(a - b, axis=1)[[0, -1]].max() < 0.01


def test_in_mujoco_a_ragdoll_falls_in_one_piece(dummy, mujoco_engine, tmp_path):
    import mujoco

    api.export(tmp_path / "doll.xml")
    seen = mujoco_engine.play(mujoco.MjModel.from_xml_path(str(tmp_path / "doll.xml")), 3)
    assert sum(motion.mass for name, motion in seen.items() if "Rig/" in name) == approx(30)
    assert 0 < seen["Rig/head"].positions[-1, 2] < 0.3
    assert_joined(api.read_model(), seen)


@pytest.mark.parametrize("name", ["mannequiny", "kaykit_knight"])
def test_in_mujoco_a_dropped_character_gains_no_energy(scene, assets, tmp_path, name):
    import mujoco

    bpy.ops.import_scene.gltf(filepath=str(assets / "characters" / f"{name}.glb"))
    rig = next(ob for ob in scene.objects if ob.type == "ARMATURE")
    api.add_ragdoll(rig)
    api.add_ground()
    rig.matrix_world = Matrix.Translation((0, 0, 3)) @ Matrix.Rotation(1, 4, "X") @ rig.matrix_world
    api.export(tmp_path / "drop.xml")
    loaded = mujoco.MjModel.from_xml_path(str(tmp_path / "drop.xml"))
    loaded.opt.enableflags |= int(mujoco.mjtEnableBit.mjENBL_ENERGY)
    data, energies = mujoco.MjData(loaded), []
    while data.time < 2 and not data.warning.number.any():
        mujoco.mj_step(loaded, data)
        energies.append(data.energy.sum())
    assert max(energies - np.minimum.accumulate(energies)) < 0.1 * energies[0]
    assert energies[-1] < 0.3 * energies[0]


def test_in_godot_names_stay_text_and_a_take_plays_with_its_events(studio, make_godot):
    for index, name in enumerate(ODD_NAMES):
        studio.box(name, at=(3 * index, 0, 0))
    studio.fly((0, 1, 0), name='Take "1", up', events=EVENTS)
    godot = make_godot()
    fallen = in_godot(godot, 1, "a b's é")
    looks = [motion.positions[-1] for name, motion in fallen.items() if name.startswith("Model/")]
    assert same_points(looks, [(3 * index, 0, -4.9) for index in range(8)], 0.3)
    played = godot.play("a b's é.tscn", 1.2, "Take _1__ up")
    looks = [motion.positions[-1] for name, motion in played.items() if name.startswith("Model/")]
    assert sorted(look[1] for look in looks) == approx(range(1, 9), abs=1e-3)
    (time, first), (_, second) = godot.signals
    assert time == approx(0.5, abs=0.04) and second["body_b"] == ODD_NAMES[5]
    assert (first["body_a"], first["body_b"]) == (ODD_NAMES[0], ODD_NAMES[6])
    assert (first["place"], first["impulse"]) == ("(1.0, 3.0, -2.0)", 4)


def test_in_godot_an_animated_body_goes_with_its_clip(studio, make_godot):
    studio.key(studio.box("Lift", type="ANIMATED"), "location", {1: (0, 0, 0), 25: (0, 0, 2)})
    rig = studio.chain(2)
    hat = studio.box("Hat", type="ANIMATED", parent=rig, parent_type="BONE", parent_bone="bone1")
    studio.key(rig.pose.bones["bone0"], "location", {1: (0, 0, 0), 25: (3, 0, 0)})
    studio.box("Crate", at=(9, 0, 0))
    studio.fly(name="Up")
    seen = in_godot(make_godot(), 1.2, take="Up")
    assert seen["Lift"].positions[-1] == approx((0, 0, 2), abs=1e-3)
    assert seen["Hat"].positions[-1] == approx(studio.place(hat, 25), abs=1e-3)


def test_in_usd_what_is_seen_is_inside_its_body(yard, read_usd, tmp_path):
    api.export(tmp_path / "yard.usda")
    meshes = read_usd(tmp_path / "yard.usda")["meshes"]
    homes = {"Crate": "Crate", "Label": "Crate", "Lid": "Lid", "Lamp": "Lamp", "Floor": "Floor"}
    assert len(meshes) == len(homes)
    for name, home in homes.items():
        (mesh,) = (m for path, m in meshes.items() if path.endswith(f"/{name}/{name}"))
        assert any(path.startswith(f"/World/{home}/") and m is mesh for path, m in meshes.items())
        assert same_points(mesh["points"], box_corners(bpy.data.objects[name], yard))
        assert mesh["material"] == ("Oak" if name == "Crate" else None)


def test_in_usd_names_stay_text_and_a_take_is_a_layer(studio, read_usd, tmp_path):
    boxes = [studio.box(name, at=(3 * i, 0, 0)) for i, name in enumerate(ODD_NAMES)]
    studio.fly((0, 1, 0), (0, 0, 1), name="../Up", events=EVENTS)
    written = api.export(main := tmp_path / "a @b.usda").files
    (take,) = (path for path in written if path.suffix == ".usda" and path != main)
    assert main.parent == take.parent == tmp_path
    for path, frame in (main, 1), (take, 25):
        studio.scene.frame_set(frame)
        found = read_usd(path)
        points = [point for mesh in found["meshes"].values() for point in mesh["points"]]
        assert same_points(points, np.vstack([box_corners(box) for box in boxes]))
    assert list(Events.from_plain(map(json.loads, found["events"]))) == list(EVENTS)


def test_in_usd_a_ragdoll_is_valid_and_its_skin_is_listed(dummy, read_usd, tmp_path):
    losses = api.export(tmp_path / "doll.usda").losses
    found = read_usd(tmp_path / "doll.usda")
    assert sum(mass for mass, *_ in found["masses"].values()) == approx(30)
    assert any("skin" in loss.what and loss.subjects == ("Rig",) for loss in losses)


@pytest.mark.parametrize("target", ENDINGS)
def test_the_same_scene_gives_the_same_bytes(dummy, studio, tmp_path, target):
    studio.box("Crate", at=(4, 0, 1))
    studio.fly()
    contents = []
    for folder in tmp_path / "a", tmp_path / "b":
        folder.mkdir()
        files = api.export(folder / f"scene{ENDINGS[target]}", target).files
        # An FBX file has a time stamp and its own path in it, and is tested with its writer.
        contents.append({f.name: f.read_bytes() for f in files if f.suffix != ".fbx"})
    assert contents[0] == contents[1] != {}
