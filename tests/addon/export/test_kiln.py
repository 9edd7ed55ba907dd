"""A sample, exported whole."""

import subprocess
import sys

import bpy
import numpy as np
from kiln.addon import api
from kiln.physics_core.clips import bake

BAKE = """
import sys
import numpy as np
sys.modules["bpy"] = sys.modules["mathutils"] = None
from kiln.physics_core.clips import bake
from kiln.physics_core.formats import kiln_json
clip = bake(kiln_json.load(sys.argv[1]), threads=1)
np.save(sys.argv[2], np.concatenate([clip.positions, clip.rotations], axis=-1))
"""


def test_an_exported_model_bakes_to_the_same_bits_with_no_blender(root, addon, tmp_path):
    bpy.ops.wm.open_mainfile(filepath=str(root / "sample_blends" / "crane.blend"))
    bpy.context.scene.frame_end = 12
    (path,) = api.export(tmp_path / "a.kiln.json").files
    subprocess.run([sys.executable, "-c", BAKE, path, tmp_path / "poses.npy"], check=True)
    clip = bake(api.read_model(), threads=1)
    poses = np.concatenate([clip.positions, clip.rotations], axis=-1)
    assert np.load(tmp_path / "poses.npy").tobytes() == poses.tobytes()
    assert (poses[0] != poses[-1]).any()
