import json

import pytest
from kiln.physics_core.errors import KilnError
from kiln.physics_core.formats import kiln_json
from kiln.physics_core.model import (
    Attractor,
    Body,
    Box,
    Conveyor,
    Event,
    Events,
    Explosion,
    Falloff,
    Field,
    Impulse,
    Mesh,
    Model,
    Push,
    Release,
    Track,
    Trigger,
    Wind,
)

HAPPENINGS = [
    Event(0.25, "enter", "Gate", body_b="Ball"),
    Event(0.5, "impact", "", "Floor", "Ball", "stone", "wood", (1, 2, 0.5), (0, 0, 1), 3.5, 2),
    Event(0.75, "enter", "Gate", body_b="Crâte"),
    Event(1.0, "leave", "Gate", body_b="Ball"),
]
CRATE = Body("Crate", Box((1, 1, 1)))


def test_events_are_kept_in_order_of_time_and_found_by_name():
    events = Events.of(HAPPENINGS[::-1])
    assert list(events) == HAPPENINGS and events[-1] == HAPPENINGS[-1]
    assert list(events.where("enter", body="Ball")) == HAPPENINGS[:1]
    assert len(events.where(source="Gate")) == 3 and not events.where("splash")
    staying = [events.inside("Gate", time) for time in (0, 0.8, 1)]
    assert staying == [[], ["Ball", "Crâte"], ["Crâte"]]


def test_events_go_through_json():
    plain = json.loads(json.dumps(Events.of(HAPPENINGS).plain()))
    assert plain[0] == {"time": 0.25, "kind": "enter", "source": "Gate", "body_b": "Ball"}
    assert list(Events.from_plain(plain)) == HAPPENINGS


def test_forces_and_triggers_go_through_a_file(tmp_path):
    forces = [kind(kind.__name__, body="Crate") for kind in (Push, Impulse, Conveyor, Attractor)]
    forces += [Explosion("Bang", trigger="Gate"), Wind("Air", drag=Track([0, 1], [1, 2]))]
    forces += [Field("Fan", along=Falloff(power=2))]
    triggers, releases = [Trigger("Gate", Box((1, 2, 3)))], [Release("Wait", ["Crate"])]
    model = Model([CRATE], forces=forces, triggers=triggers, releases=releases)
    kiln_json.save(model, path := tmp_path / "a.kiln.json")
    loaded = kiln_json.load(path)
    assert list(map(type, loaded.forces)) == list(map(type, forces))
    assert loaded.forces[-1].along.power == 2 and loaded.triggers[0].shape == Box((1, 2, 3))
    assert kiln_json.fingerprint(loaded) == kiln_json.fingerprint(model)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Push("Jet"), 'Force "Jet": it has no body'),
        (lambda: Explosion("Bang", radius=0), 'Force "Bang": radius is 0'),
        (lambda: Trigger("Gate", Mesh([(0, 0, 0)] * 3, [(0, 1, 2)])), 'Trigger "Gate": a mesh'),
        (lambda: Release("Wait", ["Crate"], on_hit=False), 'Release "Wait": nothing would'),
        (lambda: Model([CRATE], forces=[Wind("Air", trigger="Gate")]), '"Air" names "Gate"'),
        (lambda: Model([CRATE], releases=[Release("Wait", ["Box"])]), '"Wait" names "Box"'),
    ],
)
def test_bad_input_is_refused_by_name(make, message):
    with pytest.raises(KilnError, match=message):
        make()
