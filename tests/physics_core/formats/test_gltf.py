"""Reading glTF physics. Right values come from the extensions' texts."""

import base64
import json
from functools import cache
from math import pi

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kiln.physics_core import model as m
from kiln.physics_core.errors import KilnError
from kiln.physics_core.formats.conversion import convert
from kiln.physics_core.formats.gltf.document import Document, load, save
from kiln.physics_core.formats.gltf.reading import read_physics
from kiln.physics_core.formats.gltf.target import BODIES, SHAPES, TARGET
from kiln.physics_core.formats.gltf.writing import add_physics
from kiln.physics_core.formats.linkage import Linkage
from kiln.physics_core.formats.losses import Losses
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model.surfaces import surface

BOX = {"type": "box", "box": {"size": [1, 2, 3]}}
PINNED = {"linearAxes": [0, 1, 2], "min": 0, "max": 0}


def node(motion=None, collider=True, joint=None, **own):
    physics = {"motion": motion, "collider": {"geometry": {"shape": 0}} if collider else None}
    physics = {name: v for name, v in (physics | {"joint": joint}).items() if v is not None}
    return own | {"extensions": {BODIES: physics}}


def read(*nodes, shape=BOX, **lists):
    root = {"nodes": list(nodes), "extensions": {SHAPES: {"shapes": [shape]}, BODIES: lists}}
    model = read_physics(Document(root), losses := Losses()).model
    return model, [loss.what for loss in losses]


def joint_of(limits, drives=(), to_world=False):
    """From the world to a body or, with `to_world`, the other way round."""
    link = {"connectedNode": 0 if to_world else 1, "joint": 0}
    nodes = (
        node(collider=False, joint=None if to_world else link),
        node({}, joint=link if to_world else None),
    )
    model, _ = read(*nodes, physicsJoints=[{"limits": limits, "drives": list(drives)}])
    return model.joints[0]


def written(model):
    document = Document()
    add_physics(document, convert(model, TARGET, losses := Losses()), losses)
    return document, [loss.what for loss in losses]


def sample():
    vertices, triangles = surface(m.Box((1, 1, 1)))
    parts = [m.Child(m.Hull(vertices)), m.Child(m.Capsule(1, 1), m.Pose((0, 3, 0)))]
    bodies = [
        m.Body("a", m.Compound(parts), spin=(1, 0, 0), layers=("A",), mask=("B",)),
        m.Body("b", m.Mesh(vertices, triangles), type="fixed", material=m.PRESETS["ice"]),
    ]
    joints = [m.HingeJoint("j", "b", "a", limits=(-1, 2), spring=m.Spring(stiffness=3))]
    triggers = [m.Trigger("t", m.Compound(parts), body="a", position=(1, 0, 0), mask=("A",))]
    return m.Model(bodies, joints, triggers=triggers)


def test_y_up_becomes_z_up_and_motion_is_in_the_nodes_axes():
    motion = {"mass": 2, "centerOfMass": [1, 0, 0], "linearVelocity": [1, 0, 0]}
    quarter = [0, 0.5**0.5, 0, 0.5**0.5]
    model, _ = read(node(motion, translation=[1, 2, 3], rotation=quarter, scale=[2, 2, 2]))
    (body,) = model.bodies
    assert (body.position, body.mass) == ((1, -3, 2), 2)
    assert body.shape.size == pytest.approx((2, 6, 4))
    assert body.velocity + body.center_of_mass == pytest.approx((0, 1, 0, 2, 0, 0))


def test_colliders_belong_to_the_nearest_motion_or_stand_alone():
    nodes = node({}, False, children=[1]), {"children": [2, 3]}, node(), node({}), node()
    model, _ = read(*nodes)
    assert sorted(body.type for body in model.bodies) == ["dynamic", "dynamic", "fixed"]


def test_an_unevenly_scaled_sphere_is_a_hull_and_one_of_no_scale_is_off():
    model, losses = read(node(scale=[1, -2, 3]), node(scale=[0, 0, 0]), shape={"type": "sphere"})
    (body,) = model.bodies
    assert np.ptp(surface(body.shape)[0], axis=0) == pytest.approx((1, 3, 2))
    assert len(losses) == 2


@pytest.mark.parametrize("size, height", [({"radius": 0.5}, 1), ({"radiusTop": 0.5}, 2)])
def test_godots_capsules_are_measured_from_tip_to_tip(size, height):
    shapes = [{"type": "capsule", "capsule": {"height": 2, **size}}]
    root = {
        "nodes": [{"extensions": {"OMI_physics_body": {"collider": {"shape": 0}}}}],
        "extensions": {"OMI_physics_shape": {"shapes": shapes}},
    }
    assert read_physics(Document(root), Losses()).model.bodies[0].shape == m.Capsule(0.5, height)


@pytest.mark.parametrize("axis, direction", [(0, (1, 0, 0)), (1, (0, 0, 1)), (2, (0, -1, 0))])
@pytest.mark.parametrize("to_world, limits", [(False, (-0.2, 1)), (True, (-1, 0.2))])
def test_a_hinge_about_any_axis_keeps_its_sense(axis, direction, to_world, limits):
    held = {"angularAxes": [i for i in range(3) if i != axis], "min": 0, "max": 0}
    joint = joint_of([PINNED, held, {"angularAxes": [axis], "min": -0.2, "max": 1}], (), to_world)
    assert (type(joint), joint.body_a, joint.limits) == (m.HingeJoint, None, limits)
    assert quaternions.rotate(joint.frame_a.rotation, (0, 0, 1)) == pytest.approx(direction)


def test_a_cone_a_rope_and_a_drive():
    ball = joint_of([PINNED, {"angularAxes": [1, 2], "max": 0.5}])
    assert (type(ball), ball.swing_limit) == (m.BallJoint, 0.5)
    rope = joint_of([{"linearAxes": [0, 1, 2], "max": 3}])
    assert (type(rope), rope.limits) == (m.DistanceJoint, (0, 3))
    drive = {
        "type": "angular",
        "mode": "acceleration",
        "axis": 0,
        "velocityTarget": 2,
        "damping": 5,
    }
    hinge = joint_of([PINNED, {"angularAxes": [1, 2], "min": 0, "max": 0}], [drive])
    assert hinge.spring == m.Spring(damping=5, speed=2, per_mass=True)


def test_a_written_hinge_turns_the_connected_node_counter_clockwise():
    model = m.Model([m.Body("a", m.Sphere(1))], [m.HingeJoint("j", None, "a", limits=(-0.2, 1))])
    root = written(model)[0].root
    first = next(n for n in root["nodes"] if n["name"] == "j")
    x, y, z, w = first["rotation"]
    assert quaternions.rotate((w, x, y, z), (0, 0, 1)) == pytest.approx((0, 1, 0))  # up
    assert first["extensions"][BODIES]["joint"]["connectedNode"] in root["nodes"][0]["children"]
    assert root["extensions"][BODIES]["physicsJoints"][0]["limits"] == [
        PINNED,
        {"angularAxes": [0, 1], "min": 0, "max": 0},
        {"angularAxes": [2], "min": -0.2, "max": 1},
    ]


@pytest.mark.parametrize(
    "joint",
    [
        m.FixedJoint("j", "a", "b", collide=True),
        m.PrismaticJoint("j", "a", "b", limits=(-1, 2), spring=m.Spring(stiffness=2, rest=0.5)),
        m.BallJoint("j", "a", "b", swing_limit=0.4, twist_limits=(-0.1, 0.3)),
        m.BallJoint("j", "a", "b", twist_limits=(-0.1, 0.3), spring=m.Spring(damping=1)),
        m.DistanceJoint("j", "a", "b", limits=(1, 2), spring=m.Spring(stiffness=2, rest=1.5)),
        m.SixAxisJoint("j", None, "b", slides=[m.Freedom(limits=(0, i)) for i in range(3)]),
    ],
)
def test_a_joint_comes_back(joint):
    model = m.Model(
        [m.Body("a", m.Sphere(1)), m.Body("b", m.Sphere(1), position=(0, 2, 0))], [joint]
    )
    document, losses = written(model)
    after = read_physics(document, Losses()).model
    (back,) = after.joints
    assert losses == [] and type(back) is type(joint)
    for name, value in vars(joint).items():
        assert name.startswith("frame") or getattr(back, name) == value
    offset = Linkage(after).offset(back)
    assert offset.position + offset.rotation == pytest.approx((0, 2, 0, 1, 0, 0, 0))


def test_a_trigger_comes_back():
    (trigger,) = read_physics(written(sample())[0], Losses()).model.triggers
    assert (trigger.id, trigger.body, trigger.position, trigger.mask) == (
        "t",
        "a",
        (1, 0, 0),
        ("A",),
    )
    assert [type(child.shape) for child in trigger.shape.children] == [m.Hull, m.Capsule]


def test_faces_of_other_materials_are_colliders_of_their_own():
    mesh = m.Mesh(*surface(m.Box((1, 1, 1))), [m.PRESETS["ice"]], [0] * 2 + [-1] * 10)
    document, _ = written(m.Model([m.Body("a", mesh, type="fixed")]))
    (body,) = read_physics(document, Losses()).model.bodies
    found = {
        (c.material or body.material).friction: len(c.shape.triangles) for c in body.shape.children
    }
    assert found == {0.5: 10, 0.03: 2}


def test_a_limit_past_half_a_turn_is_noted():
    model = m.Model(
        [m.Body("a", m.Sphere(1))], [m.HingeJoint("j", None, "a", limits=(0, 1.5 * pi))]
    )
    assert len(written(model)[1]) == 1


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("gltf") / "a.gltf"


@cache
def embedded():
    document = written(sample())[0]
    data = base64.b64encode(document.buffers[0]).decode()
    document.root["buffers"] = [
        {"byteLength": len(document.buffers[0]), "uri": f"data:;base64,{data}"}
    ]
    return json.dumps(document.root)


def put(root, place, value):
    for key in place[:-1]:
        root = root[key]
    root[place[-1]] = value


@pytest.mark.parametrize(
    "place, value, message",
    [
        (("asset", "version"), "3.0", "glTF 3.0"),
        (("nodes", 1, "children"), [1], r"nodes\[1\]: its ancestors form a cycle"),
        (("nodes", 1, "children"), [4], r"nodes\[4\]: it has two parents"),
        (("nodes", 1, "children"), [99], r"nodes\[1\].children\[0\]: is 99"),
        (("nodes", 0, "translation"), [0, "1", 0], r"nodes\[0\].translation: must be a number"),
        (("nodes", 0, "extensions", BODIES, "motion", "mass"), -1, r"motion.mass: is -1"),
        (("accessors", 0, "count"), 10**12, r"accessors\[0\]: its 1,000,000,000,000 rows"),
        (("buffers", 0, "byteLength"), 10**6, r"buffers\[0\]: its data is cut off"),
        (("buffers", 0, "uri"), "gone.bin", 'no file "gone.bin"'),
        (("extensions", SHAPES, "shapes", 0, "type"), "torus", r'shapes\[0\].type.*"torus"'),
        (("nodes",), [{"children": [i + 1]} for i in range(300)] + [{}], "250 nodes deep"),
    ],
)
def test_a_fault_is_told_by_its_place(path, place, value, message):
    put(root := json.loads(embedded()), place, value)
    path.write_text(json.dumps(root))
    with pytest.raises(KilnError, match=message):
        read_physics(load(path), Losses())


def places(value, place=()):
    items = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else ()
    )
    return [each for key, item in items for each in ((*place, key), *places(item, (*place, key)))]


@settings(max_examples=300)
@given(
    st.sampled_from(places(json.loads(embedded()))),
    st.sampled_from([None, True, -1, 0, 2, 0.5, 1e39, 10**30, "", "é", "//[", [], [0], [[]], {}]),
)
def test_any_wrong_value_is_read_or_refused(path, place, value):
    put(root := json.loads(embedded()), place, value)
    path.write_text(json.dumps(root))
    try:
        assert isinstance(read_physics(load(path), Losses()).model, m.Model)
    except KilnError as error:
        assert len(str(error)) < 400


def test_a_binary_file_that_is_cut_off_anywhere_is_refused(tmp_path):
    save(written(sample())[0], path := tmp_path / "a.glb")
    whole = path.read_bytes()
    assert len(read_physics(load(path), Losses()).model.bodies) == 2
    for length in [*range(24), *range(24, len(whole), 97), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(KilnError, match="cut off"):
            load(path)
