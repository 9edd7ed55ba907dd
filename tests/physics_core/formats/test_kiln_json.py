import dataclasses
import json
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kiln.physics_core import model as m
from kiln.physics_core.errors import KilnError
from kiln.physics_core.formats import kiln_json
from kiln.physics_core.formats.kiln_json import KINDS, fingerprint, load, save


def everything():
    """A Model with every kind of shape and joint, and awkward numbers and names."""
    random = np.random.default_rng(0)
    wood, points = m.PRESETS["wood"], random.normal(size=(4, 3))
    pose = m.Pose((0.1, -0.0, 1e-300), random.normal(size=4))
    hull = m.Hull(points)
    mesh = m.Mesh(
        m.Track([0, 1 / 3], [points, 2 * points]), [[0, 1, 2], [1, 2, 3]], [wood], [0, -1]
    )
    compound = m.Compound([m.Child(hull, pose, wood), m.Child(m.Capsule(0.1, 0))])
    bodies = [
        m.Body('Tür "1" \\ 箱', hull, material=wood, mass=1 / 3, inertia=np.diag([1, 2, 2.5])),
        m.Body("b", hull, velocity=(-0.0, 0, 0), layers=("A", "B"), mask=(), start_asleep=True),
        m.Body("c", compound, type=m.Track([0, 0.5], ["animated", "dynamic"])),
        m.Body("d", mesh, type="animated", position=m.Track([0, 1, 2, 3], points)),
        m.Body("e", m.Plane(), type="fixed", rotation=pose.rotation),
        m.Body("f", m.Sphere(0.1), gravity_scale=m.Track([0], [2]), lock_position=[True] * 3),
        m.Body("g", m.Cylinder(1, 2), center_of_mass=(0, 0, 0)),
        m.Body("h", m.Box((1, 2, 3))),
    ]
    joints = [
        m.BallJoint("ball", None, "b", swing_limit=0.3, twist_limits=(-1, 2), frame_a=pose),
        m.FixedJoint("fixed", "b", "c", collide=True),
        m.HingeJoint("hinge", "f", "g", limits=(-7, 7)),
        m.PrismaticJoint("prismatic", "g", "h", frame_b=pose),
        m.DistanceJoint("distance", "g", "h", spring=m.Spring(rest=m.Track([0, 1], [1, 2]))),
        m.PulleyJoint("pulley", "g", "h", limits=(0, 3), ratio=2, break_force=10),
        m.PlanarJoint("planar", "g", "h", enabled=m.Track([0, 1], [False, True])),
        m.WheelJoint("wheel", "g", "h", drive=m.Freedom(motor=m.Motor(speed=1, max_force=2))),
        m.GearJoint("gear", "g", "h", ratio=-3),
        m.RackJoint("rack", "g", "h"),
        m.SixAxisJoint("six", "g", "h", turns=[m.Freedom(friction=1)] * 3),
    ]
    gravity = m.Track([0, 1], [(0, 0, -9.81), (1, 0, 0)])
    return m.Model(bodies, joints, gravity=gravity, frame_rate=30 / 1.001, frame_start=-3)


def bits(value):
    if dataclasses.is_dataclass(value):
        return type(value), [bits(getattr(value, f.name)) for f in dataclasses.fields(value)]
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, tuple):
        return [bits(item) for item in value]
    return struct.pack("d", value) if isinstance(value, float) else (type(value), value)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("json") / "scene.kiln.json"


def saved(path):
    save(everything(), path)
    return json.loads(path.read_bytes())


@pytest.mark.parametrize("model", [everything(), m.Model([])], ids=["everything", "nothing"])
def test_a_model_comes_back_to_the_bit(model, path):
    save(model, path)
    assert bits(load(path)) == bits(model)
    assert fingerprint(load(path)) == fingerprint(model)


@given(st.lists(st.floats(-1e30, 1e30), min_size=3, max_size=3), st.text())
def test_any_number_and_name_come_back(path, numbers, name):
    model = m.Model([m.Body(name, m.Hull([numbers]), position=numbers)])
    save(model, path)
    assert bits(load(path)) == bits(model)


def kinds_of(base):
    return {each for kind in base.__subclasses__() for each in (kind, *kinds_of(kind))}


def test_every_kind_is_in_the_table_and_in_the_sample(path):
    document = saved(path)
    for base, key in (m.Shape, "shapes"), (m.Joint, "joints"):
        assert set(KINDS[base].values()) == kinds_of(base) - {m.joints.OneWayJoint}
        assert {record["kind"] for record in document[key]} == set(KINDS[base])


def test_equal_shapes_and_materials_are_written_once_and_shared(path):
    bodies = [m.Body(str(i), m.Hull(np.eye(3)), material=m.Material("Oak")) for i in range(5)]
    save(m.Model(bodies), path)
    document = json.loads(path.read_bytes())
    assert len(document["shapes"]) == len(document["materials"]) == 1
    assert len({id(body.shape) for body in load(path).bodies}) == 1


def test_the_fingerprint_sees_the_last_bit_of_an_array():
    def of(x):
        return fingerprint(m.Model([m.Body("a", m.Hull([[x, 0, 0]]))]))

    assert of(1.0) == of(1.0) != of(np.nextafter(1, 2))


def test_what_a_file_leaves_out_keeps_its_meaning(path):
    """Files omit defaults, so changing one in the Model would change what users have stored."""
    path.write_text("""{"format": "kiln", "version": 1, "materials": [{}],
        "shapes": [{"kind": "mesh", "vertices": [[0, 0, 0]], "triangles": [[0, 0, 0]]}],
        "bodies": [{"id": "a", "shape": 0}, {"id": "b", "shape": 0, "material": 0}],
        "joints": [{"kind": "ball", "id": "j", "body_a": null, "body_b": "a"}]}""")
    zero, unturned, free = (0, 0, 0), (1, 0, 0, 0), (False,) * 3
    material = m.Material("Default", 1000, 0.5, None, 0, 0, "average", "average", "")
    mesh = m.Mesh([zero], [zero], (), None, True, 0)
    body = dict(
        type="dynamic", position=zero, rotation=unturned, material=material, mass=None,
        center_of_mass=None, inertia=None, velocity=zero, spin=zero, linear_damping=0,
        angular_damping=0, gravity_scale=1, lock_position=free, lock_rotation=free,
        start_asleep=False, layers=["Default"], mask=None,
    )  # fmt: skip
    pose = m.Pose(zero, unturned)
    joint = m.BallJoint(
        "j", None, "a", frame_a=pose, frame_b=pose, collide=False, swing_limit=None,
        twist_limits=None,
    )  # fmt: skip
    model = m.Model(
        [m.Body(name, mesh, **body) for name in "ab"], [joint], gravity=(0, 0, -9.81),
        frame_rate=24, frame_start=1, frame_end=250, quality="normal", tolerance=None, sleep=True,
    )  # fmt: skip
    assert bits(load(path)) == bits(model)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_again_by_a_windows_editor_reads_the_same(path, encoding):
    save(everything(), path)
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert bits(load(path)) == bits(everything())


def test_whole_numbers_may_have_a_point(path):
    save(everything(), path)
    path.write_text(json.dumps(json.loads(path.read_text(), parse_int=float), sort_keys=True))
    assert bits(load(path)) == bits(everything())


def changed(document, keys, value):
    for key in keys[:-1]:
        document = document[key]
    document[keys[-1]] = value


@pytest.mark.parametrize(
    "keys, value, message",
    [
        (["format"], "gltf", "not a Kiln file"),
        (["version"], 2, "version 2.*update Kiln"),
        (["bodies", 1, "mass"], 0, r'bodies\[1\]: Body "b": mass is 0'),
        (["bodies", 1, "Mas"], 1, r'bodies\[1\]: there is no field "Mas"; did you mean "mass"'),
        (["bodies", 2, "shape"], -1, r"bodies\[2\].shape: is -1"),
        (["bodies", 3, "position", "times"], [0], r"bodies\[3\].position: Track: it has 1 times"),
        (["bodies", 0], {"id": "a"}, r'bodies\[0\]: the field "shape" is missing'),
        (["shapes", 2, "children", 1, "shape"], 2, r"shapes\[2\].children\[1\].shape: is 2"),
        (["shapes", 0, "points", 0, 0], float("nan"), r"shapes\[0\]: Hull: points hold NaN"),
        (["joints", 0, "kind"], "rope", r"joints\[0\]: kind is 'rope'; choose from ball"),
        (["joints", 0, "body_b"], "gone", 'joint "ball" names "gone"'),
    ],
)
def test_a_fault_is_named_with_its_place(path, keys, value, message):
    changed(document := saved(path), keys, value)
    path.write_text(json.dumps(document))
    with pytest.raises(KilnError, match=f"scene.kiln.json.*{message}"):
        load(path)


@pytest.mark.parametrize(
    "content, message",
    [
        (b"", "line 1, column 1"),
        (b'{\n"format": "kiln",\n"bodies": [{"id"', "line 3, column 17: it is cut off"),
        (b'{"id": "T\xfcr"}', "save the file as UTF-8"),
        (b'{"id": "a", "mass": 1, "mass": 2}', '"mass" of "a" is given twice'),
        (b"[" * 1_000_000, "nested"),
        (b"1" * 10_000, "digits"),
    ],
    ids=["empty", "cut off", "not UTF-8", "repeated", "deep", "long number"],
)
def test_broken_text_is_refused(path, content, message):
    path.write_bytes(content)
    with pytest.raises(KilnError, match=message):
        load(path)


def test_no_file_is_written_that_could_not_be_read(path, monkeypatch):
    save(everything(), path)
    monkeypatch.setattr(kiln_json, "MAX_BYTES", 100)
    for attempt in lambda: load(path), lambda: save(everything(), path):
        with pytest.raises(KilnError, match="the limit is 100"):
            attempt()


def places(value, keys=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*keys, key)
            yield from places(value[key], (*keys, key))


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


@given(st.data(), JSON)
def test_any_value_anywhere_is_refused_or_read_as_a_valid_model(path, data, value):
    document = saved(path)
    changed(document, data.draw(st.sampled_from(list(places(document)))), value)
    path.write_text(json.dumps(document))
    try:
        model = load(path)
    except KilnError as error:
        assert path.name in str(error)
    else:
        save(model, path)
        assert bits(load(path)) == bits(model)
