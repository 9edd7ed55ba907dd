"""Damaged files, taken all the way into Blender."""

import base64
import json
import random
from collections import defaultdict
from copy import deepcopy
from functools import reduce
from operator import getitem

import bpy
import pytest
from kiln.addon import api
from kiln.physics_core import model as m

WRONG = [None, True, -1, 0, 2, 0.5, 10**12, "", "é", "a\0b", "\ud800", [], [0], [[]], {}, {"a": 1}]


@pytest.fixture
def written(studio, tmp_path):
    """Gives a small scene's file as JSON, and its path."""
    post, gate = studio.box("Post", type="FIXED"), studio.box("Gate", at=(2, 0, 0), shape="BOX")
    gate.data.materials.append(bpy.data.materials.new("Paint"))
    api.add_joint([post, gate])
    api.add_trigger()
    studio.fly()

    def write(name):
        api.export(path := tmp_path / name)
        root = json.loads(path.read_bytes())
        for buffer in root.get("buffers", ()):
            data = base64.b64encode((tmp_path / buffer["uri"]).read_bytes())
            buffer["uri"] = f"data:application/octet-stream;base64,{data.decode()}"
        return root, path

    return write


def places(value, place=()):
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield (*place, key)
        yield from places(value[key], (*place, key))


def damage(root, path, place, value):
    reduce(getitem, place[:-1], copy := deepcopy(root))[place[-1]] = value
    path.write_text(json.dumps(copy))


@pytest.mark.parametrize("name", ["a.kiln.json", "a.gltf"])
def test_a_wrong_value_in_any_field_is_imported_or_refused_whole(written, name):
    (root, path), by_field, choose = written(name), defaultdict(list), random.Random(0).choice
    for place in places(root):
        by_field[tuple(key for key in place if isinstance(key, str))].append(place)
    outcomes = set()
    for alike in by_field.values():
        damage(root, path, place := choose(alike), value := choose(WRONG))
        before = set(bpy.data.user_map())
        try:
            bpy.data.batch_remove(api.import_file(path).objects)
            outcomes.add("imported")
        except api.KilnError as error:
            assert name in str(error) and set(bpy.data.user_map()) == before, (place, value)
            outcomes.add("refused")
    assert len(outcomes) == 2


@pytest.mark.parametrize(
    "place, told",
    [
        (("nodes", 0, "mesh"), r"nodes\[0\].mesh: is 99"),
        (("meshes", 0, "primitives", 0, "attributes", "NORMAL"), r"attributes.NORMAL: is 99"),
        (("meshes", 0, "primitives", 0, "indices"), r"primitives\[0\].indices: is 99"),
        (("meshes", 0, "primitives", 0, "material"), r"primitives\[0\].material: is 99"),
    ],
)
def test_an_index_out_of_range_in_what_is_seen_is_told_by_its_place(written, place, told):
    root, path = written("a.gltf")
    damage(root, path, place, 99)
    with pytest.raises(api.KilnError, match=told):
        api.import_file(path)


@pytest.mark.parametrize("field, value", [("id", "a\ud800"), ("layers", ["a", "\udfff"])])
def test_half_a_character_is_refused(written, field, value):
    root, path = written("a.kiln.json")
    damage(root, path, ("bodies", 0, field), value)
    with pytest.raises(api.KilnError, match=f"'{field}' is .* not Unicode"):
        api.import_file(path)


def test_pairs_that_ignored_each_other_are_listed(scene):
    bodies = m.Body("a", m.Sphere(1), ignores=["b"]), m.Body("b", m.Sphere(1))
    (warning,) = api.import_model(m.Model(bodies))
    assert warning.endswith('now collide: "a"')
