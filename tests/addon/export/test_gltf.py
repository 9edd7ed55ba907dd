"""glTF out and in again. The judges are the file's own numbers, the schemas and the validator."""

import json
import shutil
import subprocess
from math import pi

import bpy
import numpy as np
import pytest
from jsonschema import Draft202012Validator
from kiln.addon import api
from kiln.physics_core.formats import kiln_json
from kiln.physics_core.formats.filters import group_of
from kiln.physics_core.formats.gltf.document import load
from kiln.physics_core.formats.gltf.nodes import Tree
from kiln.physics_core.formats.linkage import Linkage
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model.mass import mass_properties
from kiln.physics_core.model.poses import pose_of
from kiln.physics_core.model.shapes import children_of
from kiln.physics_core.model.surfaces import placed, surface
from referencing import Registry, Resource

BODIES, SHAPES = "KHR_physics_rigid_bodies", "KHR_implicit_shapes"
VALIDATE = """
const fs = require('fs'), file = process.argv[1];
const beside = uri => Promise.resolve(new Uint8Array(fs.readFileSync(
    require('path').join(file, '..', decodeURIComponent(uri)))));
require('gltf-validator')
    .validateBytes(new Uint8Array(fs.readFileSync(file)), {externalResourceFunction: beside})
    .then(report => console.log(JSON.stringify(report.issues)));
"""


def new_file():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def colliders(path):
    """Each collider's implicit shape, and its node's matrix in the world."""
    document = load(path)
    shapes, world = document.root["extensions"][SHAPES]["shapes"], Tree(document).world_matrices()
    found = [node["extensions"][BODIES]["collider"].value for node in document["nodes"]]
    return [(shapes[c["geometry"]["shape"]], world[i]) for i, c in enumerate(found) if c]


def assert_alike(got, wanted):
    """The same bodies, shapes, masses, filters and joints, as they stand in the world."""

    def ordered(model):
        return sorted(model.bodies, key=lambda body: body.id)

    near = dict(abs=2e-4, rel=1e-4)
    assert len(got.bodies) == len(wanted.bodies)
    for a, b in zip(ordered(got), ordered(wanted), strict=True):
        assert a.type == b.type and a.id.startswith(b.id)
        for one, other in zip(children_of(a.shape), children_of(b.shape), strict=True):
            assert type(one[0]) is type(other[0])
            assert reach(a, *one[:2]) == pytest.approx(reach(b, *other[:2]), abs=2e-3, rel=6e-3)
        assert a.material.friction == pytest.approx(b.material.friction)
        if a.ever_dynamic:
            assert weight(a) == pytest.approx(weight(b), **near)
            assert a.velocity + a.spin == pytest.approx(b.velocity + b.spin, **near)
    meets = [
        [group_of(a).meets(group_of(b)) for a in ordered(model) for b in ordered(model)]
        for model in (got, wanted)
    ]
    assert meets[0] == meets[1]
    assert len(got.triggers) == len(wanted.triggers)
    for a, b in zip(*(sorted(x.joints, key=lambda j: j.id) for x in (got, wanted)), strict=True):
        assert type(a) is type(b) and a.collide == b.collide
        assert getattr(a, "limits", None) == pytest.approx(getattr(b, "limits", None))
        for one, other in zip(Linkage(got).frames(a), Linkage(wanted).frames(b), strict=True):
            tip = np.array([(0, 0, 0), (0, 0, 1)])
            assert placed(tip, one) == pytest.approx(placed(tip, other), **near)


def reach(body, shape, pose):
    directions = np.random.default_rng(0).normal(size=(3, 12))
    return (placed(placed(surface(shape)[0], pose), pose_of(body)) @ directions).max(axis=0)


def weight(body):
    own, axes = mass_properties(body), quaternions.to_matrix(body.rotation)
    inertia = axes @ own.inertia @ axes.T / own.inertia.max()
    return [own.mass, *placed(own.center, pose_of(body)), own.inertia.trace(), *inertia.ravel()]


@pytest.fixture
def workshop(studio):
    """Scaled, mirrored, parented and sheared bodies of every shape, with joints and layers."""
    frame = studio.box("Frame", (1, 2, 3), (0.5, 0, 0), "FIXED", at=(4, 0, 2))
    door = studio.box('Tür "1" </..>', (0.1, 1, 2), (0, 0.5, 0), at=(6, 0, 2), scale=(1, -2, 1))
    door.rotation_euler, door.kiln.body.velocity, door.kiln.body.spin = (
        (0, 0, 1),
        (1, 2, 3),
        (3, 0, 1),
    )
    for i, shape in enumerate(["SPHERE", "CAPSULE", "CYLINDER", "HULL", "MESH"]):
        ob = studio.box(shape.title(), (1, 1, 2), (0, 1, 0), shape=shape, at=(-3 * i, 5, 3))
        ob.rotation_euler, ob.scale = (i, 0.3, 0), (1 + i / 2,) * 3
    api.add_parts([studio.box("Knob", 0.2, type=None, at=(0, 1, 0), parent=door)])
    bpy.data.objects["Knob"].rotation_euler = (0.4, 0.5, 0)
    studio.box("Rider", 0.3, type="FIXED", at=(0, 0, 4), parent=bpy.data.objects["Sphere"])
    hinge = api.add_joint([frame, door]).kiln.joint
    hinge.use_angle_limits, hinge.angle_min, hinge.angle_max = True, -0.2, 1.0
    slide = api.add_joint([bpy.data.objects["Capsule"]], "PRISMATIC").kiln.joint
    slide.use_slide_limits, slide.slide_min, slide.slide_max, slide.axis = True, -1, 3, "X"
    ball = api.add_joint([bpy.data.objects["Hull"], bpy.data.objects["Mesh"]], "BALL").kiln.joint
    ball.use_swing_limit, ball.swing_limit, ball.turn.use_spring = True, 0.5, True
    api.add_layer("Debris")
    api.set_layers([bpy.data.objects["Hull"]], ["Debris"], ["Default"])
    api.set_layers([bpy.data.objects["Mesh"]], ["Default"], ["Debris"])
    api.set_material([door], api.add_material("Oak"))
    api.add_trigger(shape="SPHERE")
    api.add_ground(-1)
    studio.fly(name="Fall")
    return api.read_model()


@pytest.mark.parametrize("shape, height", [("CAPSULE", 3.0), ("CYLINDER", 4.0)])
def test_lengths_and_axes(studio, tmp_path, shape, height):
    studio.box(size=(0.5, 0.5, 2), shape=shape, scale=(2, 2, 2))
    ((entry, world),) = colliders(*api.export(tmp_path / "a.glb").files)
    assert entry["type"] == shape.lower()
    size = entry[shape.lower()]
    assert abs(world[:3, 1]) * size["height"] == pytest.approx((0, height, 0), abs=1e-4)
    for end, axis in ("radiusTop", 0), ("radiusBottom", 2):
        assert np.linalg.norm(world[:3, axis]) * size[end] == pytest.approx(0.5, abs=1e-4)


def test_centimeters_become_meters(studio, tmp_path):
    studio.scene.unit_settings.scale_length = 0.01
    studio.box(size=(100, 200, 300), at=(0, 50, 400))
    ((entry, world),) = colliders(*api.export(tmp_path / "a.glb").files)
    assert entry["box"]["size"] == pytest.approx([1, 3, 2])
    assert world[:3] == pytest.approx(np.c_[np.eye(3), (0, 4, -0.5)])


@pytest.mark.parametrize("name", ["a.glb", "ä b.gltf"])
def test_it_comes_back_as_it_was(workshop, tmp_path, name):
    assert api.export(tmp_path / name).losses == ()
    new_file()
    assert api.import_file(tmp_path / name).losses == ()
    assert_alike(api.read_model(), workshop)
    assert bpy.data.objects["Frame"].type == "MESH"
    assert bpy.data.objects["Frame"].kiln.role == "BODY"


def test_the_same_bytes_and_the_same_scene(workshop, tmp_path):
    def blocks():
        return {block.name_full for block in bpy.data.user_map()}

    before, take = blocks(), api.shown_take()
    first = api.export(tmp_path / "a.glb").files[0].read_bytes()
    assert api.export(tmp_path / "a.glb").files[0].read_bytes() == first
    assert (blocks(), api.shown_take(), api.is_stale(take)) == (before, take, False)
    assert kiln_json.fingerprint(api.read_model()) == kiln_json.fingerprint(workshop)


def test_the_extensions_schemas_accept_it(workshop, tmp_path, assets):
    paths = (assets / "physics" / "schemas").glob("*/*.json")
    schemas = {path.name: json.loads(path.read_bytes()) for path in paths}
    registry = Registry().with_resources((n, Resource.from_contents(s)) for n, s in schemas.items())
    root = load(*api.export(tmp_path / "a.glb").files).root
    parts = [(f"glTF.{name}", root["extensions"][name]) for name in (BODIES, SHAPES)]
    parts += [
        (f"node.{BODIES}", n["extensions"][BODIES]) for n in root["nodes"] if "extensions" in n
    ]
    for name, part in parts:
        Draft202012Validator(schemas[f"{name}.schema.json"], registry=registry).validate(part)
    assert "extensionsRequired" not in root and len(parts) > 12


@pytest.mark.parametrize("name", ["a.glb", "a b.gltf"])
def test_the_khronos_validator_accepts_it(workshop, tmp_path, name):
    probe = ["node", "-e", "require('gltf-validator')"]
    if not shutil.which("node") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("needs Node.js, with npm's gltf-validator on NODE_PATH")
    api.export(tmp_path / name)
    run = subprocess.run(["node", "-e", VALIDATE, tmp_path / name], capture_output=True, check=True)
    assert [issue for issue in json.loads(run.stdout)["messages"] if issue["severity"] < 2] == []


@pytest.fixture
def dialog(studio):
    """Blender's own exporter, which calls the add-ons that the preferences list."""
    addons = bpy.context.preferences.addons
    addons.new().module = "kiln"
    yield bpy.ops.export_scene.gltf
    if "kiln" in addons:
        addons.remove(addons["kiln"])


@pytest.mark.parametrize("form", ["GLB", "GLTF_SEPARATE"])
def test_blenders_own_dialog_adds_the_physics(workshop, dialog, tmp_path, form):
    path = tmp_path / ("a.glb" if form == "GLB" else "a.gltf")
    dialog(filepath=str(path), export_format=form)
    new_file()
    api.import_file(path)
    assert_alike(api.read_model(), workshop)


def test_the_dialog_follows_its_selection_units_axes_and_switch(studio, dialog, tmp_path):
    studio.scene.unit_settings.scale_length = 0.01
    studio.box("Other")
    studio.box(size=(50, 50, 200), shape="CAPSULE", at=(0, 0, 400)).select_set(True)
    dialog(filepath=str(path := tmp_path / "a.glb"), use_selection=True, export_yup=False)
    ((entry, world),) = colliders(path)
    assert world[:3, 1] * entry["capsule"]["height"] == pytest.approx((0, 0, 1.5), abs=1e-5)
    assert world[:3, 3] == pytest.approx((0, 0, 4))
    studio.scene.collection.kiln.in_gltf_dialog = False
    dialog(filepath=str(path))
    assert "extensions" not in load(path).root


def test_a_ragdolls_bones_are_its_bodies(studio, tmp_path):
    rig = studio.chain(3)
    rig.scale, rig.rotation_euler = (0.5,) * 3, (pi / 2, 0, 0)
    api.add_ragdoll(rig)
    before = api.read_model()
    document = load(*api.export(tmp_path / "a.glb").files)
    moving = [n["name"].value for n in document["nodes"] if n["extensions"][BODIES]["motion"]]
    assert sorted(moving) == [body.id.removeprefix("Rig/") for body in before.bodies]
    new_file()
    api.import_file(tmp_path / "a.glb")
    after = api.read_model()
    assert len(after.joints) == len(before.joints) > 0
    for a, b in zip(after.bodies, before.bodies, strict=True):
        assert weight(a) == pytest.approx(weight(b), abs=1e-4, rel=1e-4)


OMI_FILES = {  # bodies, joints and triggers
    "ball_pit": (6, 0, 0),
    "capsule_collider": (1, 0, 0),
    "compound_trigger": (0, 0, 2),
    "concave_trimesh": (1, 0, 0),
    "convex_hull": (1, 0, 0),
    "dynamic_box": (1, 0, 0),
    "hanging_rope": (4, 3, 0),
    "indirect_children": (3, 0, 3),
}


@pytest.mark.parametrize("name", OMI_FILES)
def test_an_omi_file_imports_bakes_and_exports(studio, assets, tmp_path, name):
    api.import_file(assets / "physics" / "omi" / f"{name}.gltf")
    model = api.read_model()
    assert (len(model.bodies), len(model.joints), len(model.triggers)) == OMI_FILES[name]
    if any(body.ever_dynamic for body in model.bodies):
        studio.scene.frame_end = 6
        assert api.bake(threads=1).worst_joint_gap.distance < 0.05
    api.export(tmp_path / "a.glb")
    new_file()
    api.import_file(tmp_path / "a.glb")
    assert_alike(api.read_model(), model)


def test_a_file_that_fails_late_leaves_nothing(studio, tmp_path):
    api.add_layer("Mine")
    studio.box("Good"), studio.box("Bad", at=(3, 0, 0))
    api.export(path := tmp_path / "a.gltf")
    root = json.loads(path.read_bytes())
    root["extensions"][BODIES]["collisionFilters"] = [
        {"collideWithSystems": list(map(str, range(40)))}
    ]
    root["nodes"][0]["extensions"][BODIES]["collider"]["collisionFilter"] = 0
    path.write_text(json.dumps(root))
    before = set(bpy.data.user_map()), api.layers()
    with pytest.raises(api.KilnError, match="a.gltf.*no room for the layer"):
        api.import_file(path)
    assert (set(bpy.data.user_map()), api.layers()) == before
