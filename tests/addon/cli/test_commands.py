"""The `kiln` command, run as a user runs it."""

import json
import os
import re
import signal
import sys
from statistics import fmean

import bpy
import pytest
from kiln.addon import api
from kiln.physics_core.clips import bake
from kiln.physics_core.formats import kiln_json
from kiln.physics_core.geometry.hull import SLAB

CUBE = "".join(f"v {x} {y} {z}\n" for x in (0, 1) for y in (2, 3) for z in (0, 1)) + "".join(
    f"f {face}\n" for face in ("1 2 4 3", "5 7 8 6", "1 5 6 2", "3 4 8 7", "1 3 7 5", "2 6 8 4")
)


@pytest.fixture
def crate(scene):
    """A 1 m cube, 3 m up, that is not yet a body."""
    bpy.ops.mesh.primitive_cube_add(size=1, location=(0, 0, 3))
    bpy.context.object.name = "Crate"
    scene.frame_end = 48
    return bpy.context.object


@pytest.fixture
def example(root, tmp_path):
    """The manual's example: a 0.5 m crate above a floor."""
    page = (root / "docs/file-format.md").read_text("utf-8")
    text = re.search(r"```json.*?\n(.*?)```", page, re.DOTALL)
    (path := tmp_path / "crate.kiln.json").write_text(text[1])
    return path


def save(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
    return path


def height_in(path, frame, name="Crate"):
    bpy.ops.wm.open_mainfile(filepath=str(path))
    bpy.context.scene.frame_set(frame)
    ob = bpy.data.objects[name]
    return fmean((ob.matrix_world @ vertex.co).z for vertex in ob.data.vertices)


def test_it_adopts_bakes_and_reports_and_leaves_the_input_alone(kiln, crate, tmp_path):
    bpy.ops.rigidbody.object_add()
    source = save(tmp_path / "Caisse à outils.blend")
    before = source.read_bytes()
    flags = "--ground -1.5 --frames 5-60 --quality Exact --threads 1 --report r.json"
    done = kiln("bake", source, "-o", "out.blend", *flags.split())
    assert re.fullmatch(r"out.blend: 1 body, frames 5 to 60, simulated in \S+ s\n", done.stdout)
    assert source.read_bytes() == before
    assert sorted(os.listdir()) == [source.name, "out.blend", "r.json"]
    assert height_in(tmp_path / "out.blend", 5) == pytest.approx(3)
    assert height_in(tmp_path / "out.blend", 60) == pytest.approx(-1, abs=0.005)
    assert bpy.context.scene.kiln.quality == "EXACT"
    report = json.loads((tmp_path / "r.json").read_text())
    assert 0 < report["seconds"]["simulate"] < report["seconds"]["total"]
    assert report["errors"] == [] and isinstance(report["warnings"], list)


def test_a_baked_file_bakes_again_in_place_from_its_start(kiln, crate, tmp_path):
    api.add_bodies([crate])
    api.add_ground(0)
    api.bake()
    bpy.context.scene.frame_set(40)
    path = save(tmp_path / "in.blend")
    kiln("bake", path, "-o", path, "--ground", "1", "--tolerance", "0.001")
    assert height_in(path, 1) == pytest.approx(3)
    assert height_in(path, 48) == pytest.approx(1.5, abs=0.005)
    assert len(bpy.context.scene.kiln.takes) == 1


def test_several_inputs_go_to_a_folder_and_a_bad_one_fails_alone(kiln, addon, example, tmp_path):
    (tmp_path / "Cube.OBJ").write_text(CUBE)
    inputs = example, "gone.blend", "Cube.OBJ"
    kiln("bake", *inputs, "-o", "out", "--ground", "0", "--report", "r.json", status=1)
    assert sorted(os.listdir("out")) == ["Cube.blend", "crate.blend"]
    assert height_in(tmp_path / "out/crate.blend", 48) == pytest.approx(0.25, abs=0.005)
    assert height_in(tmp_path / "out/Cube.blend", 48, "Cube") == pytest.approx(0.5, abs=0.005)
    report = json.loads((tmp_path / "r.json").read_text())
    assert [len(entry["errors"]) for entry in report["files"]] == [0, 1, 0]


@pytest.mark.parametrize("fitted", [False, True])
def test_in_a_mesh_file_a_decal_rides_on_its_crate_and_a_floor_stays(kiln, crate, tmp_path, fitted):
    for name, size, z in ("Decal", 0.5, 3.5), ("Floor", 10, 1):
        bpy.ops.mesh.primitive_plane_add(size=size, location=(0, 0, z))
        bpy.context.object.name = name
    bpy.ops.wm.obj_export(filepath=str(tmp_path / "in.obj"))
    if fitted:
        kiln("fit", "in.obj", "-o", "fitted.blend", "--shape", "box")
    kiln("bake", "fitted.blend" if fitted else "in.obj", "-o", "out.blend", "--frames", "1-48")
    heights = [height_in(tmp_path / "out.blend", 48, name) for name in ("Floor", "Crate", "Decal")]
    lift = fitted * SLAB * 200**0.5 / 2  # the floor's fitted box has some thickness
    assert heights == pytest.approx([1, 1.5 + lift, 2 + lift], abs=0.005)


@pytest.mark.parametrize("merge", [False, True])
def test_what_was_fitted_falls_whole_onto_the_users_own_fixed_body(kiln, studio, tmp_path, merge):
    table = studio.box("Table", (4, 4, 1), type="FIXED")
    crate = studio.box("Crate", at=(0, 0, 3), type=None)
    lid = studio.box("Lid", (1, 1, 0.2), (0, 0, 3.6), type=None)
    if not merge:
        lid.parent, lid.location = crate, (0, 0, -3)
    api.fit([lid, crate], "box", merge=merge)
    api.fit([table], "box")
    done = kiln("bake", save(tmp_path / "in.blend"), "-o", "out.blend", "--frames", "1-48")
    assert "made dynamic" in done.stderr
    heights = [height_in(tmp_path / "out.blend", 48, name) for name in ("Table", "Crate", "Lid")]
    assert heights == pytest.approx([0, 1, 1.6], abs=0.005)


def test_a_fitted_model_is_refused_with_the_way_to_bake_it(kiln, tmp_path):
    (tmp_path / "cube.obj").write_text(CUBE)
    kiln("fit", "cube.obj", "-o", "cube.kiln.json", "--shape", "box")
    assert "fit to a .blend" in kiln("bake", "cube.kiln.json", "-o", "out.blend", status=1).stderr


def test_the_manuals_example_bakes_without_blender(example):
    clip = bake(kiln_json.load(example))
    assert clip.positions[-1, clip.bodies.index("Crate")] == pytest.approx((0, 0, 0.25), abs=0.005)


def test_check_passes_a_sound_file_and_names_the_fault_in_another(kiln, crate, tmp_path):
    api.add_bodies([crate])
    api.add_ground(0)
    assert kiln("check", save(tmp_path / "good.blend")).stdout.endswith("no errors\n")
    crate.scale.z = 0
    done = kiln("check", save(tmp_path / "flat.blend"), "--report", "r.json", status=1)
    assert "Crate" in done.stderr and "scale" in done.stderr
    findings = json.loads((tmp_path / "r.json").read_text())["files"][0]["findings"]
    assert ("error", "Crate") in [(found["severity"], found["object"]) for found in findings]


def test_embedded_scripts_run_only_when_allowed(kiln, crate, tmp_path):
    api.add_bodies([crate])
    script = bpy.data.texts.new("rig_ui.py")
    script.write("open('ran', 'w').close()")
    script.use_module = True
    path = save(tmp_path / "in.blend")
    assert "--allow-scripts" in kiln("check", path).stderr
    assert not os.path.exists("ran")
    kiln("check", path, "--allow-scripts")
    assert os.path.exists("ran")


def test_each_unreadable_input_gets_one_plain_line(kiln, crate, example, tmp_path):
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "crate.glb"))
    bpy.ops.export_scene.fbx(filepath=str(tmp_path / "crate.fbx"))
    save(tmp_path / "crate.blend")
    causes = {"gone.blend": "no such file", "notes.txt": "Kiln reads", "empty.obj": "nothing in"}
    for name in "notes.txt", "empty.obj":
        (tmp_path / name).write_text("# to do\n")
    for path in tmp_path.glob("crate.*"):
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        causes[path.name] = "cut off"
    done = kiln("check", *causes, status=1)
    assert done.stdout == ""
    for line, (name, cause) in zip(done.stderr.splitlines(), causes.items(), strict=True):
        assert name in line and cause in line


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_disk_that_fills_leaves_the_earlier_result(kiln, example, tmp_path):
    import resource

    def leave_little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    bake(kiln_json.load(example))  # the compiler's cache must not be what fills the disk
    (tmp_path / "out.blend").write_bytes(b"earlier")
    done = kiln("bake", example, "-o", "out.blend", status=1, preexec_fn=leave_little_room)
    assert re.fullmatch(r'kiln: .*Cannot write "out.blend".*\n', done.stderr)
    assert (tmp_path / "out.blend").read_bytes() == b"earlier"
    assert sorted(os.listdir()) == [example.name, "out.blend"]


@pytest.mark.parametrize(
    "call, cause",
    [
        ("", "required"),
        ("bake a.blend", "-o"),
        ("bake a.blend -o b.fbx", "must end in .blend"),
        ("bake a.blend -o b.blend --frames 9-1", "not a range"),
        ("bake a.blend -o b.blend --tolerance 0", "above zero"),
        ("bake a.blend -o b.blend --ground nan", "not a height"),
        ("bake a.blend -o b.blend --quality draft --tolerance 1", "not allowed with"),
        ("bake a.blend a.glb -o out", "written over"),
        ("bake a.blend b.blend -o .", "written over"),
        ("check a.kiln.json --report a.kiln.json", "written over"),
    ],
)
def test_a_wrong_call_exits_with_2_and_writes_nothing(kiln, call, cause):
    assert cause in kiln(*call.split(), status=2).stderr
    assert os.listdir() == []


def test_the_report_holds_the_events(kiln, studio, tmp_path):
    studio.box("Crate", at=(0, 0, 0.5 + 9.81 / 8))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "drop.blend"))
    kiln("bake", "drop.blend", "-o", "out.blend", "--ground", "0", "--report", "report.json")
    (impact,) = json.loads((tmp_path / "report.json").read_text())["files"][0]["events"]
    assert (impact["body_a"], impact["body_b"]) == ("Ground", "Crate")
    assert impact["time"] == pytest.approx(0.5, abs=1e-3)
