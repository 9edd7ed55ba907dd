"""The wall as a skeleton and as a vertex animation texture, played by Godot."""

import json
import shutil
import subprocess
from pathlib import Path

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.addon.write.playback import entries_of, frames_of, world_matrices

TO_GODOT = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
SCRIPT = "--script", "res://watch_clips.gd"


@pytest.fixture(scope="module")
def wall(make_godot, addon, root):
    """The project, and each body's corners on each frame of the take."""
    godot = make_godot()
    bpy.ops.wm.open_mainfile(filepath=str(root / "sample_blends" / "wall.blend"))
    take = api.bake(threads=1)
    bodies = list(entries_of(take))
    world = world_matrices(take.id_data, bodies, frames_of(take))
    corners = np.array([ob.bound_box for ob in bodies]) @ world[..., :3, :3].swapaxes(-1, -2)
    corners = (corners + world[..., None, :3, 3]) @ TO_GODOT.T
    api.to_texture(godot.folder / "wall ü.glb")
    api.to_skeleton(path=godot.folder / "wall.glb")
    shutil.copy(Path(__file__).with_name("watch_clips.gd"), godot.folder)
    godot.call("--import")
    return godot, {ob.name: corners[:, i] for i, ob in enumerate(bodies)}


def test_the_skeleton_plays_within_a_millimeter(wall):
    godot, corners = wall
    godot.call(*SCRIPT)
    moves, errors = json.loads((godot.folder / "moves.json").read_text()), []
    for name, expected in corners.items():
        columns = np.array(moves[name])
        played = expected[0] @ columns[:, :3] + columns[:, None, 3]
        errors.append(np.linalg.norm(played - expected, axis=-1).max())
    assert max(errors) < 1e-3


def test_the_shader_draws_what_the_skeleton_does(wall):
    godot, _ = wall
    options = "--rendering-driver", "opengl3", "--audio-driver", "Dummy", "--resolution", "480x320"
    command = [*godot.command, "--path", str(godot.folder), *options, *SCRIPT]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, cwd=godot.folder)
    if "Unable to create DisplayServer" in done.stderr:
        pytest.skip("Godot has no screen to draw on")
    assert "ERROR" not in done.stderr, done.stderr

    def picture(way, frame):
        return np.array(bpy.data.images.load(str(godot.folder / f"{way} {frame}.png")).pixels)

    for frame in 0, 40, 110:
        assert (abs(picture("texture", frame) - picture("skeleton", frame)) > 0.03).mean() < 1e-3
    assert (abs(picture("texture", 0) - picture("texture", 40)) > 0.03).mean() > 0.03
