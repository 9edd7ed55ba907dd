import numpy as np
import pytest
from kiln.physics_core.clips import bake
from kiln.physics_core.clips.cameras import eased
from kiln.physics_core.clips.timing import Timing
from kiln.physics_core.errors import KilnError
from kiln.physics_core.formats import kiln_json
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import Body, Box, Camera, Model, Plane, Sphere, Track

PILLAR = Body("pillar", Box((1, 1, 10)), type="fixed", position=(0, -3, 0), layers=["Level"])
PASSING = {"position": Track([0, 4], [(-8, -6, 1), (8, -6, 1)])}
PASSING["target"] = Track([0, 4], [(-8, 0, 1), (8, 0, 1)])


def filmed(bodies, timing=None, **fields):
    model = Model(bodies, cameras=[Camera("camera", **fields)], frame_end=97)
    clip = bake(model, threads=1, timing=timing)
    column = clip.bodies.index("camera")
    return clip.positions[:, column], clip.rotations[:, column]


def test_it_is_in_front_of_a_pillar_before_that_hides_the_target():
    x, y, z = filmed([PILLAR], **PASSING, radius=0.25, ease=1)[0].T
    assert x == pytest.approx(np.linspace(-8, 8, 97)) and z == pytest.approx(1)
    assert y[abs(x) < 0.5] == pytest.approx(-2.25)
    assert y[abs(x) > 0.7 + 4] == pytest.approx(-6)
    assert abs(np.diff(y)).max() < 2.1 * 3.75 / 25  # the peak of a cosine's slope is twice its mean


def test_a_trimmed_take_sees_the_same():
    whole, trimmed = (
        filmed([PILLAR], t, **PASSING, ease=0)[0] for t in (None, Timing(trim=(30, 60)))
    )
    assert trimmed == pytest.approx(whole[29:60])


@pytest.mark.parametrize("fields", [{"mask": ["Default"]}, {"ignores": ["pillar"]}])
def test_what_is_filtered_out_hides_nothing(fields):
    assert filmed([PILLAR], **PASSING, **fields)[0][:, 1] == pytest.approx(-6)


def test_a_wall_that_moves_and_a_target_that_is_on_the_floor():
    closing = Track([0, 4], [(0, -9, 0), (0, -1, 0)])
    bodies = [Body("floor", Plane(), type="fixed")]
    bodies += [Body("wall", Box((9, 1, 9)), type="animated", position=closing)]
    places = filmed(bodies, position=(0, -6, 6), target=(0, 0, 0), radius=0.1, ease=0)[0]
    wall = np.linspace(-9, -1, 97) + 0.5 + 0.1
    assert places[wall > -4.4, 1] == pytest.approx(wall[wall > -4.4])
    assert places[0] == pytest.approx((0, -6, 6))


def test_it_rides_on_a_body_or_aims_at_one():
    ball = Body("ball", Sphere(0.5), position=(-8, 0, 1), velocity=(4, 0, 0), gravity_scale=0)
    on_ball = {"target": (0, 0, 0), "target_body": "ball"}
    chase = filmed([ball, PILLAR], position=(0, -6, 0), body="ball", **on_ball)[0]
    assert chase == pytest.approx(filmed([PILLAR], **PASSING)[0], abs=1e-6)

    places, turns = filmed([ball], position=(0, -6, 3), aim=True, **on_ball)
    sight = np.linspace((-8, 0, 1), (8, 0, 1), 97) - places
    sight /= np.linalg.norm(sight, axis=1, keepdims=True)
    assert quaternions.rotate(turns, (0, 0, -1)) == pytest.approx(sight)
    assert quaternions.rotate(turns, (1, 0, 0))[:, 2] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("reach", [0, 1, 7, 200])
def test_easing_never_passes_a_limit(reach):
    limits = np.random.default_rng(reach).uniform(0, 3, 60).clip(0, 1)
    assert (eased(limits, reach) <= limits + 1e-12).all()


def test_it_is_saved_and_its_names_are_checked(tmp_path):
    model = Model([PILLAR], cameras=[Camera("camera", **PASSING, radius=0.3)])
    kiln_json.save(model, tmp_path / "a.kiln.json")
    assert kiln_json.load(tmp_path / "a.kiln.json").cameras[0].radius == 0.3
    with pytest.raises(KilnError, match='camera "camera" names "car", which is not a body'):
        Model([PILLAR], cameras=[Camera("camera", **PASSING, target_body="car")])
    with pytest.raises(KilnError, match='are called "pillar"'):
        Model([PILLAR], cameras=[Camera("pillar", **PASSING)])
