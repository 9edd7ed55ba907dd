"""The samples of soft things do what their names promise."""

import bpy
import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core.clips import bake


@pytest.fixture
def baked(root, addon):
    def run(name, frames):
        bpy.ops.wm.open_mainfile(filepath=str(root / "sample_blends" / f"{name}.blend"))
        assert api.check() == []
        bpy.context.scene.frame_end = frames
        clip = bake(api.read_model())
        assert clip.warnings == ()
        return clip, {mesh.id: mesh.positions for mesh in clip.deformations}

    return run


def test_the_bridge_carries_the_boulder_and_dips_under_it(baked):
    clip, ropes = baked("bridge", 40)
    x, _, z = clip.positions[-1, clip.bodies.index("Boulder")]
    under = ropes["Bearer"][:, abs(ropes["Bearer"][0, :, 0] - x).argmin(), 2]
    assert abs(x) < 1.5 and under[-1] < under[0] - 0.01
    assert z == pytest.approx(under[-1] + 0.34, abs=0.06)


def test_the_flag_flies_and_flutters(baked):
    flag = baked("flag", 36)[1]["Flag"][12:]
    assert flag[..., 0].max(axis=1).mean() > 1.2
    assert np.ptp(flag[..., 1], axis=0).max() > 0.2


def test_the_jelly_springs_back_and_the_clay_keeps_its_dent(baked):
    shapes = baked("jelly", 36)[1]
    heights = {}
    for name, frames in shapes.items():
        offsets = frames[0] - frames[0].mean(axis=0)
        ends = [np.linalg.norm(offsets - (0, -0.05, z), axis=1).argmin() for z in (-0.15, 0.15)]
        heights[name] = np.diff(frames[:, ends, 2])[:, 0] / 0.3
    assert heights["Jelly"].min() < 0.8
    assert heights["Jelly"][-6:].mean() > 0.85
    assert heights["Clay"][-6:].max() < 0.9
