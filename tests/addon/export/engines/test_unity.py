"""Unity cannot run here. Its script is parsed and checked, and so are the files that it reads."""

import os
import re
import tomllib
from dataclasses import fields
from math import radians
from pathlib import Path

import bpy
import numpy as np
import pytest
import tree_sitter
import tree_sitter_c_sharp
from kiln.addon import api
from kiln.physics_core.formats import kiln_json, unity
from kiln.physics_core.formats.conversion import convert
from kiln.physics_core.formats.linkage import Linkage
from kiln.physics_core.formats.losses import Losses
from kiln.physics_core.formats.targets import Axes
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import (
    BallJoint,
    Body,
    Event,
    HingeJoint,
    Hull,
    Model,
    Pose,
    PrismaticJoint,
    Shape,
    Sphere,
    Spring,
)
from kiln.physics_core.model.surfaces import polytope
from pytest import approx

C_SHARP = tree_sitter.Language(tree_sitter_c_sharp.language())
API = tomllib.loads((Path(__file__).parent / "unity_api.toml").read_text("utf-8"))
BEFORE_UNITY_6 = {"drag", "angularDrag"}
DOT_NET = """
Add Aggregate Any Append Attribute ChangeExtension Concat Contains ContainsKey  Count
CreateJsonReader Element ElementAtOrDefault Elements Encoding Exists First FirstOrDefault GetBytes
GetFileName IsLetterOrDigit Join LastIndexOf Length Load MaxValue OrderBy Range ReadAllText
Rendering IndexFormat Reverse Select SelectMany Split Substring Sum Text ToArray ToLookup UTF8
Value Where Zip
"""


def captured(source, pattern):
    tree = tree_sitter.Parser(C_SHARP).parse(source)
    found = tree_sitter.QueryCursor(tree_sitter.Query(C_SHARP, pattern)).captures(tree.root_node)
    return {node.text.decode().partition("<")[0] for node in found.get("it", ())}


def test_the_script_parses():
    parser = tree_sitter.Parser(C_SHARP)
    assert not parser.parse(unity.script()).root_node.has_error
    assert parser.parse(
        unity.script().replace(b"return joint;", b"return joint")
    ).root_node.has_error


def test_the_script_uses_only_the_listed_members():
    pattern = """(member_access_expression name: (_) @it) (member_binding_expression name: (_) @it)
    (initializer_expression (assignment_expression left: (identifier) @it))"""
    used = captured(unity.script(), pattern)
    assert "connectedAnchor" in used and "targetVelocity" in used
    assert used - {*" ".join(API.values()).split(), *DOT_NET.split(), *BEFORE_UNITY_6} == set()


def test_unity_declares_the_listed_members():
    if not (folder := os.environ.get("KILN_UNITY_SOURCE")):
        pytest.skip("KILN_UNITY_SOURCE names no checkout of Unity 6's UnityCsReference")
    sources = [path.read_text("utf-8", "ignore") for path in Path(folder).rglob("*.cs")]
    for kind, members in API.items():
        declares = re.compile(rf"public [\w ]*(class|struct|enum) {kind}\b")
        text = "\n".join(filter(declares.search, sources))
        for member in members.split():
            assert re.search(rf"public [^\n(]*\b{member}\b|[{{,\s]{member} *[=,\n]", text), member


def test_the_script_reads_only_fields_that_the_files_have():
    words = captured(unity.script(), "(argument (string_literal (string_literal_content) @it))")
    keys = {word for word in words if re.fullmatch("[a-z_]+", word)}
    kinds = [*unity.TARGET.holds, Pose, kiln_json.KINDS[Shape]["compound"]]
    known = {field.name for kind in kinds for field in fields(kind)} | set(Event._fields)
    of_files = {"version", "shapes", "pose", "clips", "events", "null", "dynamic"}
    assert len(keys) > 40 and keys - known - of_files == set()


def prepare(*joints, **of_b):
    model, losses = Model((Body("A", Sphere(1)), Body("B", Sphere(1), **of_b)), joints), Losses()
    return unity.prepared(convert(model, unity.TARGET, losses), losses), [x.what for x in losses]


def test_a_door_that_starts_ajar_counts_from_there():
    ajar = tuple(quaternions.from_rotation_vector((0, 0, radians(30))))
    spring = Spring(stiffness=5, rest=radians(10))
    door = HingeJoint("Door", "A", "B", limits=(radians(-20), radians(70)), spring=spring)
    model, losses = prepare(door, rotation=ajar)
    (door,) = model.joints
    assert np.degrees([*door.limits, door.spring.rest]) == approx((-50, 40, -20))
    assert Linkage(model).offset(door).rotation == approx((1, 0, 0, 0)) and not losses


def test_a_drawer_counts_from_the_middle_of_its_travel():
    model, losses = prepare(PrismaticJoint("Drawer", "A", "B", limits=(-0.1, 0.5)))
    (drawer,) = model.joints
    assert drawer.slides[2].limits == approx((-0.3, 0.3))
    assert drawer.frame_a.position == approx((0, 0, 0.2)) and not losses


def test_a_cone_that_starts_off_center_is_widened_and_listed():
    swung = tuple(quaternions.from_rotation_vector((0.3, 0, 0)))
    model, losses = prepare(BallJoint("Hip", "A", "B", swing_limit=0.5), rotation=swung)
    x, y, _ = model.joints[0].turns
    assert (*x.limits, *y.limits) == approx((-0.8, 0.8, -0.5, 0.5))
    assert any("Widened" in loss for loss in losses)


def test_a_pair_that_never_collides_gets_a_joint_that_holds_nothing():
    (joint,) = prepare(ignores=("A",))[0].joints
    assert not joint.collide and all(way.limits is None for way in joint.slides + joint.turns)


def test_a_hull_has_no_more_triangles_than_unity_takes():
    points = np.random.default_rng(1).normal(size=(400, 3))
    model = Model((Body("Rock", Hull(points / np.linalg.norm(points, axis=1)[:, None])),))
    (rock,) = convert(model, unity.TARGET, Losses()).bodies
    assert 200 < len(polytope(rock.shape).triangles) <= 255


def test_the_model_and_the_physics_agree_on_names_and_places(studio, tmp_path):
    studio.scene.unit_settings.scale_length = 0.5
    studio.box('Crate "1"', at=(2, 4, 6))
    studio.fly(name="Fall")
    written = api.export(tmp_path / "crate.fbx", "unity").files
    names = ["Editor/KilnPhysicsImporter.cs", "crate.fbx", "crate.kiln.json", "crate@Fall.fbx"]
    assert [path.relative_to(tmp_path).as_posix() for path in written] == names
    (body,) = kiln_json.load(tmp_path / "crate.kiln.json").bodies
    assert body.mass == approx(125)
    bpy.ops.wm.read_homefile(use_empty=True)
    # In the file's own axes, whose X Unity then mirrors.
    unturned = {"use_manual_orientation": True, "axis_forward": "Y", "axis_up": "Z"}
    bpy.ops.import_scene.fbx(filepath=str(tmp_path / "crate.fbx"), **unturned)
    in_unity = np.multiply(bpy.data.objects[body.id].matrix_world.translation, (-1, 1, 1))
    assert in_unity == approx(Axes("-x z -y").point(body.position), abs=1e-5)


def test_a_project_gets_one_script_and_keeps_an_edited_one(studio, tmp_path):
    studio.box()
    for folder in "ProjectSettings", "Assets/Props", "Assets/Levels":
        (tmp_path / folder).mkdir(parents=True)
    for folder in "Props", "Levels", "Props":
        assert not api.export(tmp_path / "Assets" / folder / "a.fbx", "unity").losses
    (script,) = tmp_path.rglob("*.cs")
    script.write_text("// mine")
    (loss,) = api.export(tmp_path / "Assets/Props/a.fbx", "unity").losses
    assert script.read_text() == "// mine" and loss.subjects == (str(script),)
