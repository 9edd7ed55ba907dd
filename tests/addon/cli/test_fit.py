"""`kiln fit`, run as a user runs it."""

import json
import os

import bpy
import numpy as np
from kiln.addon import api
from kiln.physics_core.formats import obj
from kiln.physics_core.geometry.solids import from_manifold, volume
from kiln.physics_core.geometry.topology import neighbors
from manifold3d import Manifold
from pytest import approx

# Y up, as an .obj is: 4 wide, 3 high and 0.2 thick, with a 1 × 2 doorway.
WALL = from_manifold(
    (Manifold.cube((4, 3, 0.2)) - Manifold.cube((1, 2, 0.2)).translate((1.5, 0, 0))).translate(
        (1, 2, 3)
    )
)


def test_case_16_to_an_obj_in_the_inputs_axes(kiln, tmp_path):
    (tmp_path / "wall.obj").write_bytes(obj.encode([("Wand #1\nä", *WALL)]))
    kiln("fit", "wall.obj", "-o", "out.obj", "--tolerance", "0.02", "--report", "r.json")
    rows = [line.split() for line in (tmp_path / "out.obj").read_text("utf-8").splitlines()]
    vertices = np.array([row[1:] for row in rows if row[0] == "v"], float)
    triangles = np.array([row[1:] for row in rows if row[0] == "f"], int) - 1
    assert [row for row in rows if row[0] == "o"] == [["o", f"Wand__1_ä_0{i}"] for i in range(3)]
    assert (neighbors(triangles) >= 0).all()
    assert volume(vertices, triangles) == approx(2, 0.02)
    assert [*vertices.min(axis=0), *vertices.max(axis=0)] == approx([1, 2, 3, 5, 5, 3.2], abs=1e-4)
    report = json.loads((tmp_path / "r.json").read_text())
    assert 0 < report["seconds"]["fit"] < report["seconds"]["total"]
    (facts,) = report["files"][0]["fits"]
    assert (facts["parts"], facts["uncovered"], facts["filled"]) == (3, 0, 0)


def test_a_batch_goes_on_past_a_bad_file_and_tells_of_a_missed_tolerance(kiln, scene, tmp_path):
    (tmp_path / "wall.obj").write_bytes(obj.encode([("Wall", *WALL)]))
    (tmp_path / "wire.obj").write_text("o Wire\nv 0 0 0\nv 1 0 0\nl 1 2\n")
    done = kiln("fit", "wire.obj", "wall.obj", "-o", "out", "--max-parts", "1", status=1)
    assert '"Wire": all its vertices lie on one line' in done.stderr
    assert "not within the tolerance" in done.stderr
    assert os.listdir(tmp_path / "out") == ["wall.blend"]
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out" / "wall.blend"))
    wall = bpy.data.objects["Wall"]
    assert (len(wall.children), api.stale_fits(wall)) == (1, [])
    kiln("fit", "wall.obj", "-o", "x.obj", "--max-vertices", "3", status=2)


def test_a_path_is_passed_over_and_a_pipe_is_fitted(kiln, scene, tmp_path):
    for name, bevel in ("Path", 0), ("Pipe", 0.1):
        bpy.ops.curve.primitive_nurbs_path_add()
        bpy.context.object.name, bpy.context.object.data.bevel_depth = name, bevel
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"), copy=True)
    kiln("fit", "in.blend", "-o", "out.blend", "--shape", "box", "--report", "r.json")
    (facts,) = json.loads((tmp_path / "r.json").read_text())["files"][0]["fits"]
    assert facts["object"] == "Pipe"
