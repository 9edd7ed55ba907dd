"""`kiln bake --sound`."""

import json
import math
import os

import bpy
import numpy as np
import pytest
from kiln.addon import api
from scipy.io import wavfile


@pytest.fixture
def source(studio, scene, tmp_path):
    studio.box("Crate", 0.4, at=(0, 0, 2.2))
    api.add_ground()
    scene.camera = studio.add("Camera", bpy.data.cameras.new("Camera"), (0, -8, 6))

    def save(name):
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / name), copy=True)
        return name

    return save


def test_it_writes_the_wav_and_packs_the_same_in_the_result(kiln, source, tmp_path):
    kiln("bake", source("in.blend"), "-o", "out.blend", "--sound", "ça.wav", "--report", "r.json")
    rate, sound = wavfile.read(tmp_path / "ça.wav")
    heard = np.flatnonzero(sound[:, 0])[0] / rate
    assert heard == pytest.approx(math.sqrt(4 / 9.81) + 10 / 343, abs=0.001)
    peak = json.loads((tmp_path / "r.json").read_text())["files"][0]["sound"]["peak"]
    assert peak == pytest.approx(20 * math.log10(abs(sound).max() / 32767))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out.blend"))
    (strip,) = bpy.context.scene.sequence_editor.strips
    assert not strip.mute and strip.sound.packed_file.data == (tmp_path / "ça.wav").read_bytes()


def test_in_a_batch_each_has_its_wav_and_a_bad_sample_fails_alone(kiln, source, scene):
    good = source("good.blend")
    scene.kiln.sound.samples.add().filepath = "//gone.ogg"
    inputs = good, source("bad.blend")
    kiln("bake", *inputs, "-o", "out", "--sound", "one.wav", status=2)
    done = kiln("bake", *inputs, "-o", "out", "--sound", "sounds", "--jobs", "1", status=1)
    assert "gone.ogg" in done.stderr and "Traceback" not in done.stderr
    assert os.listdir("sounds") == ["good.wav"] and not os.path.exists("out/bad.blend")
