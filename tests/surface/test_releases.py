"""What each release saved still opens, whole, and bakes. `tools/freeze.py` made those files."""

import dataclasses
import json
import re
from pathlib import Path

import bpy
import contents
import listing
import numpy as np
import pytest
from kiln.addon import api
from kiln.physics_core import model as records
from kiln.physics_core.clips import bake
from kiln.physics_core.formats import kiln_json
from kiln.physics_core.model.values import Checked

RELEASES = sorted(Path(__file__).with_name("releases").iterdir())
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
pytestmark = pytest.mark.usefixtures("enabled")


def lost(before, now, place="", margin=0.0):
    """The places in `before` that `now` lacks or has otherwise. It may have more fields."""
    if isinstance(before, dict) and isinstance(now, dict):
        pairs = ((value, now.get(key, ...), f"{place}/{key}") for key, value in before.items())
    elif isinstance(before, list) and isinstance(now, list | tuple) and len(before) == len(now):
        pairs = ((value, now[i], f"{place}/{i}") for i, value in enumerate(before))
    else:
        wanted = pytest.approx(before, margin, margin, True) if type(before) is float else before
        return [] if now == wanted else [f"{place}: {before!r:.60} is now {now!r:.60}"]
    return [line for pair in pairs for line in lost(*pair, margin)]


def read(path):
    return json.loads(path.read_bytes())


def opened(release):
    bpy.ops.wm.open_mainfile(filepath=str(release / "everything.blend"))
    return bpy.context.scene


@each_release
def test_the_settings_and_takes_of_a_blend_are_whole(release):
    scene, remembered = opened(release), read(release / "contents.json")
    assert bpy.data.version[:2] == (4, 5) and len(scene.kiln.takes) == 2
    # Another Blender takes the digest anew, and what counts is that the take stays fresh.
    settings = {k: v for k, v in remembered["settings"].items() if not k.endswith("inputs_digest")}
    assert lost(settings, contents.settings()) == []
    assert not api.is_stale(api.shown_take())
    assert lost(remembered["takes"], contents.takes(), margin=1e-4) == []


@each_release
def test_a_blend_means_what_it_did_and_bakes(release):
    scene, meant = opened(release), kiln_json.load(release / "everything.kiln.json")
    assert lost(plain(meant), plain(api.read_model()), margin=1e-4) == []
    count = api.shown_take().body_count
    assert api.bake().body_count == count and api.make_sound().peak < 0
    while scene.kiln.takes:
        api.remove_take(scene.kiln.takes[0])
    set_up = read(release / "contents.json")["takes"]["set-up"]
    assert lost(set_up, contents.takes()["set-up"], margin=1e-4) == []


@each_release
def test_a_kiln_json_is_whole_and_bakes(release, tmp_path):
    model = kiln_json.load(path := release / "everything.kiln.json")
    kiln_json.save(model, again := tmp_path / "again.kiln.json")
    assert lost(read(path), read(again), margin=1e-12) == []
    clip = bake(model)
    assert np.isfinite(clip.positions).all()
    assert {each.id for each in clip.deformations} >= {"Water", *(s.id for s in model.softs)}
    thrown = next(body for body in model.bodies if body.id == "Thrown")
    time = (model.frame_count - 1) / model.frame_rate
    flown = np.multiply(thrown.velocity, time) + np.multiply(model.gravity, time**2 / 2)
    assert clip.positions[-1, clip.bodies.index("Thrown")] == pytest.approx(
        thrown.position + flown, abs=1e-3
    )
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    api.import_file(path)
    assert len(api.read_model().bodies) == len(model.bodies)


def plain(value, kinds=None):
    """A Model as lists and dictionaries. `kinds` gains the classes of its records."""
    if isinstance(value, Checked):
        (set() if kinds is None else kinds).add(type(value))
        return {f.name: plain(getattr(value, f.name), kinds) for f in dataclasses.fields(value)}
    if isinstance(value, tuple | list):
        return [plain(item, kinds) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def test_the_files_have_every_kind_of_record():
    used = set()
    for release in RELEASES:
        plain(kiln_json.load(release / "everything.kiln.json"), used)
    kinds = {getattr(records, name) for name in records.__all__ if name != "PRESETS"}
    kinds = {kind for kind in kinds if issubclass(kind, Checked) and kind not in kiln_json.KINDS}
    kinds |= {kind for table in kiln_json.KINDS.values() for kind in table.values()}
    assert kinds == used, "Use each in tests/surface/everything.py, and run tools/freeze.py"


def test_the_files_have_every_group_of_settings():
    paths = (path for each in RELEASES for path in read(each / "contents.json")["settings"])
    used = {name for path in paths for name in re.findall(r"\.(\w+)(?=[.\[])", path)}
    groups = (line.split()[1] for line in listing.stored_lines() if line.endswith(" of group"))
    assert {group for group in groups if group.rpartition(".")[2] not in used} == set()
