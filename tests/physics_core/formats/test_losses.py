"""Nothing is dropped in silence: what a target does not write, it lists."""

import json
from dataclasses import dataclass, fields, replace
from typing import get_args, get_origin, get_type_hints

import pytest
from kiln.physics_core import model as m
from kiln.physics_core.formats import godot, mjcf, usd
from kiln.physics_core.formats.catalog import TARGETS
from kiln.physics_core.formats.conversion import convert
from kiln.physics_core.formats.gltf.document import Document
from kiln.physics_core.formats.gltf.writing import add_physics
from kiln.physics_core.formats.losses import Losses
from kiln.physics_core.model.values import Checked, checked, instance, number, tuple_of

ENGINES = [name for name, target in TARGETS.items() if target.holds is not None]
BALL = m.Body("ball", m.Sphere(1))


def lost(model, engine):
    convert(model, TARGETS[engine], losses := Losses())
    return {loss.what: loss.subjects for loss in losses}


def kinds_in_lists():
    hints = get_type_hints(m.Model)
    lists = {name: get_args(hint)[0] for name, hint in hints.items() if get_origin(hint) is tuple}
    return {name: kind for name, kind in lists.items() if issubclass(kind, Checked)}


@pytest.mark.parametrize("engine", ENGINES)
def test_each_list_of_the_model_is_held_or_listed_by_its_ids(engine):
    """It goes by the Model's fields, and so takes in each list that is added."""
    kinds, held = kinds_in_lists(), TARGETS[engine].held_fields(m.Model)
    unknown = kinds.keys() - held - {"joints"}
    assert {"forces", "cameras", "glues"} <= unknown
    for name in unknown:
        model, item = m.Model([BALL]), object.__new__(kinds[name])
        vars(item)["id"], vars(model)[name] = "mine", (item,)
        assert ("mine",) in lost(model, engine).values(), name


@pytest.mark.parametrize("engine", ENGINES)
def test_kinds_and_fields_that_no_target_has_heard_of_are_listed(engine):
    @dataclass(frozen=True)
    class Cloud(Checked):
        size: float = checked(number)

    @dataclass(frozen=True, eq=False)
    class Rivet(m.FixedJoint):
        pass

    @dataclass(frozen=True, eq=False)
    class Sky(m.Model):
        clouds: tuple[Cloud, ...] = checked(tuple_of(instance(Cloud)), ())
        humidity: float = checked(number, 0.0)

    model = Sky([BALL], [Rivet("rivet", None, "ball")], (Cloud(1),), 0.5)
    assert lost(model, engine) == {
        "Left out a sky's clouds": (),
        "Left out a sky's humidity": (),
        "Left out a rivet": ("rivet",),
    }


def gltf_text(model, losses):
    add_physics(document := Document(), model, losses)
    return json.dumps(document.root)


WRITERS = {
    "gltf": gltf_text,
    "godot": lambda model, losses: godot.scene_text(model, "Test", losses),
    "usd": lambda model, losses: usd.Stage(model, losses, None).text(),
    "mjcf": lambda model, losses: mjcf.document(model, "Test", losses),
}
TURN = (0.8, 0.6, 0, 0)
BODY_CHANGES = dict(
    type="animated",
    position=(1, 2, 3),
    rotation=TURN,
    mass=3,
    center_of_mass=(0.1, 0, 0),
    inertia=((2, 0, 0), (0, 3, 0), (0, 0, 4)),
    velocity=(1, 0, 0),
    spin=(1, 0, 0),
    linear_damping=1,
    angular_damping=1,
    gravity_scale=0.5,
    lock_position=(True, False, False),
    lock_rotation=(True, False, False),
    start_asleep=True,
    layers=(),
    mask=(),
    ignores=("door",),
)
MATERIAL_CHANGES = dict(
    density=5,
    friction=0.1,
    static_friction=0.9,
    rolling_friction=0.1,
    restitution=0.5,
    friction_combine="multiply",
    restitution_combine="maximum",
    surface="tin",
    stiffness=100,
)
JOINT_CHANGES = dict(
    frame_a=m.Pose((1, 0, 0)),
    frame_b=m.Pose((1, 0, 0)),
    collide=True,
    enabled=False,
    grab=False,
    break_force=5,
    break_torque=5,
    limits=(-1, 2),
    friction=2,
    spring=m.Spring(stiffness=3),
    motor=m.Motor(speed=1, max_force=2),
)


@pytest.mark.parametrize("engine", WRITERS)
def test_each_setting_changes_the_file_or_the_list(engine):
    """A target could claim a field that its writer never reads."""

    def exported(ball=BALL, joint=m.HingeJoint("hinge", "post", "door")):  # noqa: B008
        others = replace(BALL, id="post", type="fixed"), replace(BALL, id="door")
        model = convert(m.Model([ball, *others], [joint]), TARGETS[engine], losses := Losses())
        return WRITERS[engine](model, losses), list(losses)

    results = {name: exported(replace(BALL, **{name: v})) for name, v in BODY_CHANGES.items()}
    for name, value in MATERIAL_CHANGES.items():
        results[f"material {name}"] = exported(replace(BALL, material=m.Material(**{name: value})))
    for name, value in JOINT_CHANGES.items():
        results[f"joint {name}"] = exported(
            joint=m.HingeJoint("hinge", "post", "door", **{name: value})
        )
    plain = exported()
    assert [name for name, result in results.items() if result == plain] == []
    claimed = TARGETS[engine].held_fields(m.Body) & {field.name for field in fields(m.Body)}
    assert claimed - set(BODY_CHANGES) == {"material", "group"}
