import json

import pytest
from jsonschema import Draft202012Validator
from kiln.physics_core import model as m
from kiln.physics_core.formats import kiln_json
from kiln.physics_core.formats.kiln_schema import schema_text
from kiln.physics_core.model.surfaces import surface

from .test_kiln_json import everything

VALIDATOR = Draft202012Validator(json.loads(schema_text()))


def saved(model, tmp_path):
    kiln_json.save(model, tmp_path / "a.kiln.json")
    return json.loads((tmp_path / "a.kiln.json").read_bytes())


def test_the_published_schema_is_the_models(root):
    path, text = root / "docs" / "kiln.schema.json", schema_text()
    if not path.exists() or path.read_text() != text:
        path.write_text(text, newline="\n")
        pytest.fail(f"{path.name} was out of date and has been written again; commit it")


def test_it_is_a_schema_that_accepts_what_kiln_writes(tmp_path):
    VALIDATOR.check_schema(VALIDATOR.schema)
    VALIDATOR.validate(saved(everything(), tmp_path))
    VALIDATOR.validate(saved(m.Model(()), tmp_path))


@pytest.mark.parametrize(
    "change", [{"mas": 1}, {"mass": "1"}, {"position": [0, 0]}, {"shape": -1}, {"type": {}}]
)
def test_it_refuses_a_wrong_body(tmp_path, change):
    document = saved(everything(), tmp_path)
    document["bodies"][0] |= change
    assert not VALIDATOR.is_valid(document)


def test_a_hull_has_its_planes_and_a_mesh_its_neighbors(tmp_path):
    corners = surface(m.Box((2, 4, 6)))[0]
    shapes = m.Hull(corners), m.Mesh(corners[:4], [[0, 1, 2], [2, 1, 3]])
    bodies = [m.Body(str(i), shape, type="fixed") for i, shape in enumerate(shapes)]
    hull, mesh = saved(m.Model(bodies), tmp_path)["shapes"]
    planes = [[s * (i == 0), s * (i == 1), s * (i == 2), i + 1] for i in range(3) for s in (1, -1)]
    assert sorted([round(x, 9) for x in plane] for plane in hull["planes"]) == sorted(planes)
    assert mesh["neighbors"] == [[-1, 1, -1], [0, -1, -1]]
