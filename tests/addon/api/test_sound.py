"""A take's sound, as Blender's own sequencer plays it."""

import math
import subprocess
import sys

import aud
import bpy
import numpy as np
import pytest
from kiln.addon import api
from scipy.io import wavfile

LANDS = math.sqrt(2 * 2 / 9.81)
FLIGHT = 10 / 343


@pytest.fixture
def crate(studio, scene):
    """It falls 2 m, to a place 10 m from the camera."""
    ob = studio.box("Crate", 0.4, at=(0, 0, 2.2))
    api.set_material([ob], "wood")
    api.add_ground()
    scene.camera = studio.add("Camera", bpy.data.cameras.new("Camera"), (0, -8, 6))
    scene.camera.rotation_euler.x = 1
    return ob


@pytest.fixture
def mixdown(tmp_path):
    def play():
        """[sample, ear], from the scene's first frame."""
        path = tmp_path / "mixdown.wav"
        bpy.context.scene.render.ffmpeg.audio_mixrate = 48000
        bpy.ops.sound.mixdown(filepath=str(path), container="WAV", codec="PCM", format="S16")
        return wavfile.read(path)[1].astype(float)

    return play


def onset(sound):
    loudness = abs(sound).sum(axis=1)
    return np.argmax(loudness > loudness.max() / 10) / 48000


def strips():
    return list(bpy.context.scene.sequence_editor.strips_all)


def recording(path, hertz=800, rate=44100):
    wave = 0.5 * np.sin(math.tau * hertz * np.arange(rate // 5) / rate)
    wavfile.write(path, rate, (wave * 32767).astype("<i2"))
    return path


@pytest.mark.parametrize(
    "settings, seconds",
    [
        ({}, LANDS),
        ({"pre_roll": 6}, LANDS - 6 / 24),
        ({"use_trim": True, "trim_start": 19, "trim_end": 60}, LANDS),
        ({"speed": 0.5}, 2 * LANDS),
        ({"speed": 0.5, "pre_roll": 6, "use_trim": True, "trim_start": 15}, 2 * (LANDS - 6 / 24)),
    ],
)
def test_the_strip_is_in_step_with_the_take(crate, scene, mixdown, settings, seconds):
    scene.frame_start, scene.frame_end = 11, 60
    for name, value in settings.items():
        setattr(scene.kiln.clip, name, value)
    api.bake()
    assert api.make_sound().warnings == ()
    assert onset(mixdown()) == pytest.approx(seconds + FLIGHT, abs=0.001)


def test_units_a_broken_frame_rate_and_time_stretching_keep_it_in_step(crate, scene, mixdown):
    scene.unit_settings.scale_length = 2.0
    scene.render.fps, scene.render.fps_base, scene.frame_end = 30, 1.001, 60
    api.bake()
    scene.render.frame_map_new = 150
    api.make_sound()
    late = 0.5 * 1.001 / 30  # the take's first frame now shows on frame 1.5
    expected = late + 1.5 * math.sqrt(2) * LANDS + 2 * FLIGHT
    assert onset(mixdown()) == pytest.approx(expected, abs=0.001)


def test_the_listener_is_the_chosen_object_or_the_camera_of_the_moment(crate, scene, studio):
    api.bake()
    far = studio.add("Far", bpy.data.cameras.new("Far"), (-30, 0, 40), hide_viewport=True)
    scene.timeline_markers.new("", frame=1).camera = scene.camera
    scene.timeline_markers.new("", frame=9).camera = far
    sound = api.make_sound().waveform
    assert onset(sound) == pytest.approx(LANDS + 50 / 343, abs=0.001)
    assert abs(sound[:, 1]).max() > 2 * abs(sound[:, 0]).max()
    scene.kiln.sound.listener = studio.add("Ear", at=(0, 12, 16))
    assert onset(api.make_sound().waveform) == pytest.approx(LANDS + 20 / 343, abs=0.001)
    assert scene.camera.name == "Camera" and not api.is_stale(api.shown_take())
    scene.collection.objects.unlink(scene.kiln.sound.listener)
    with pytest.raises(api.KilnError, match='"Ear" is not in the scene'):
        api.make_sound()


def test_it_is_shown_replaced_and_removed_with_its_take(crate, scene, tmp_path):
    music = str(recording(tmp_path / "music.wav"))
    scene.sequence_editor_create().strips.new_sound("Music", music, 1, 1)

    def playing():
        return sorted(strip.name for strip in strips() if not strip.mute)

    scene.kiln.sound.with_bake = True
    api.bake("A")
    api.bake("B")
    assert playing() == ["B", "Music"]
    api.show_take("A")
    assert playing() == ["A", "Music"]
    api.edit_setup()
    assert playing() == ["Music"]
    api.bake("A")
    assert playing() == ["A", "Music"] and len(strips()) == len(bpy.data.sounds) == 3
    scene.sequence_editor.strips["A"].mute = True
    api.show_take("B")
    api.show_take("A")
    assert playing() == ["Music"]
    api.remove_take("A")
    api.remove_sound("B")
    assert playing() == ["Music"] and len(strips()) == len(bpy.data.sounds) == 1
    assert getattr(bpy.data.workspaces[0], "sequencer_scene", scene) == scene


def test_it_lives_in_the_file_and_is_the_same_from_bake_to_bake(crate, tmp_path, mixdown):
    api.bake()
    track = api.make_sound(path=tmp_path / "first.WAV")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"), copy=True)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    assert abs(mixdown()[:40000] - track.waveform[:40000]).max() <= 2
    bpy.context.scene.kiln.sound.with_bake = True
    bpy.ops.kiln.bake()
    bpy.ops.kiln.save_sound(filepath=str(tmp_path / "second.wav"))
    assert (tmp_path / "first.WAV").read_bytes() == (tmp_path / "second.wav").read_bytes()
    bpy.ops.kiln.remove_sound()
    assert not strips() and not bpy.ops.kiln.save_sound.poll()


@pytest.mark.parametrize("name", ["Stoß 1.wav", "knock.ogg"])
def test_a_sample_plays_in_any_format_from_beside_the_file(crate, scene, tmp_path, name):
    source = aud.Sound(str(recording(tmp_path / "Stoß 1.wav")))
    ogg = aud.FORMAT_S16, aud.CONTAINER_OGG, aud.CODEC_VORBIS, 96000
    source.write(str(tmp_path / "knock.ogg"), 44100, 1, *ogg)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    api.add_sample(f"//{name}", "WOOD")
    api.bake()
    sound = api.make_sound().waveform
    assert abs(np.fft.rfft(sound[:, 0], 96000)).argmax() / 2 == pytest.approx(800, abs=3)
    assert onset(sound) == pytest.approx(LANDS + FLIGHT, abs=0.001)


def test_a_bad_sample_or_path_is_named_and_the_last_sound_is_kept(crate, scene, tmp_path):
    api.bake()
    api.make_sound()
    before, good = strips()[0].sound, recording(tmp_path / "good.wav")
    item = api.add_sample(good, "wood")
    (tmp_path / "text.wav").write_text("no sound" * 99)
    (tmp_path / "empty.mp3").touch()
    (tmp_path / "cut.wav").write_bytes(good.read_bytes()[:44])
    wavfile.write(tmp_path / "silent.wav", 8000, np.zeros(800, "<i2"))
    for name in "text.wav", "empty.mp3", "cut.wav", "silent.wav", "missing.wav":
        item.filepath = str(tmp_path / name)
        with pytest.raises(api.KilnError, match=name):
            api.make_sound(path=tmp_path / "out.wav")
    item.filepath = str(good)
    for path, message in (
        (good, "one of the samples"),
        ("a.mp3", "end in"),
        (good / "a.wav", "folder"),
    ):
        with pytest.raises(api.KilnError, match=message):
            api.make_sound(path=path)
    chosen = [{"name": "good.wav"}, {"name": "text.wav"}]
    with pytest.raises(RuntimeError, match="text.wav"):
        bpy.ops.kiln.add_samples(directory=str(tmp_path), files=chosen)
    assert list(bpy.data.sounds) == [before] and not (tmp_path / "out.wav").exists()
    bpy.ops.kiln.remove_sample()
    assert not scene.kiln.sound.samples


def test_a_stale_take_and_a_scene_without_a_camera_still_sound_and_say_so(crate, scene):
    api.bake()
    before = api.make_sound().waveform
    crate.name = "Renamed"
    track = api.make_sound()
    assert np.array_equal(track.waveform, before) and not track.warnings
    crate.kiln.body.linear_damping = 0.1
    assert "stale" in api.make_sound().warnings[0]
    bpy.data.objects.remove(scene.camera)
    track = api.make_sound()
    assert "no camera" in track.warnings[1] and -30 < track.peak < -1
    bpy.data.objects.remove(crate)
    assert "silent" in api.make_sound().warnings[-1]


def test_a_bake_without_sound_loads_none_of_the_synthesis():
    script = (
        "import sys, kiln.physics_core.sound\n"
        "from kiln.physics_core import clips, model\n"
        "clips.bake(model.Model([model.Body('It', model.Sphere(1))], frame_end=3))\n"
        "print(*(n.rpartition('.')[2] for n in sys.modules if '.sound.' in n or 'replay' in n))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert sorted(done.stdout.split()) == ["rendering", "settings"]
