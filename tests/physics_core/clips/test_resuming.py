import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kiln.physics_core.clips import Memory, Timing, bake, recording
from kiln.physics_core.clips.changes import first_change
from kiln.physics_core.clips.keeping import keep
from kiln.physics_core.model import (
    BallJoint,
    Body,
    Box,
    Explosion,
    Material,
    Model,
    Plane,
    Pose,
    Release,
    Sphere,
    Track,
)

FRAME = 45  # on which the changes below begin


def late(before, after):
    return Track(np.array([FRAME - 1, FRAME + 4]) / 24, (before, after))


def heap():
    hand = Track((0, 3), ((-1, 0, 0.3), (-1, 0, 0.3)))
    boxes = [
        Body(f"box {i}", Box((0.4, 0.3, 0.2)), position=(0.1 * i, 0, 1 + 3 * i), spin=(i, 1, 2))
        for i in range(5)
    ]
    bodies = (
        Body("hand", Sphere(0.3), type="animated", position=hand),
        Body("bob", Sphere(0.1), position=(0, 3, 2), velocity=(1, 0, 0)),
        *boxes,
        Body("floor", Plane(), type="fixed"),
    )
    joint = BallJoint("rope", None, "bob", frame_a=Pose((0, 3, 3)), frame_b=Pose((0, 0, 1)))
    return Model(bodies, (joint,), frame_end=60)


def with_body(model, index, **changes):
    bodies = list(model.bodies)
    bodies[index] = replace(bodies[index], **changes)
    return replace(model, bodies=tuple(bodies))


CHANGES = {
    "pose": lambda m: with_body(m, 0, position=late((-1, 0, 0.3), (0.5, 0, 0.3))),
    "gravity": lambda m: replace(m, gravity=late((0, 0, -9.81), (5, 0, 5))),
    "damping": lambda m: with_body(m, 1, linear_damping=late(0.0, 5.0)),
    "joint": lambda m: replace(m, joints=(replace(m.joints[0], enabled=late(True, False)),)),
    "blast": lambda m: replace(m, forces=(Explosion("bang", time=FRAME / 24, blast=50.0),)),
    "type": lambda m: with_body(m, 1, type=late("dynamic", "fixed")),
}


def assert_same_bits(clip, fresh):
    for name in "positions", "rotations", "velocities", "spins", "simulated":
        assert getattr(clip, name).tobytes() == getattr(fresh, name).tobytes(), name
    assert list(clip.events) == list(fresh.events)
    assert (clip.worst_overlap, clip.warnings) == (fresh.worst_overlap, fresh.warnings)


def after(first, second, **options):
    """The second Model, baked with the first one's checkpoints. It must equal a fresh bake."""
    bake(first, threads=1, memory=(memory := Memory()))
    clip = bake(second, threads=1, memory=memory, **options)
    assert_same_bits(clip, bake(second, threads=1, **options))
    return clip


@pytest.mark.parametrize("change", CHANGES)
def test_a_late_change_resumes_to_the_same_bits(change):
    assert FRAME - 11 <= after(heap(), CHANGES[change](heap())).resumed <= FRAME + 4


def test_a_change_at_the_start_bakes_it_all():
    assert after(heap(), with_body(heap(), 3, mass=9.0)).resumed is None


def test_more_frames_and_a_trim_take_over_what_there_is():
    assert after(heap(), replace(heap(), frame_end=70)).resumed > 50
    assert after(heap(), heap(), timing=Timing(trim=(10, 40))).resumed > 30


def test_a_longer_bake_sleeps_less_readily_and_so_starts_again():
    model = Model((Body("ball", Sphere(1), start_asleep=True),), frame_end=200)
    assert after(model, replace(model, frame_end=220)).resumed is None


def test_a_cancelled_bake_leaves_its_checkpoints():
    def cancel(text, share):
        if share > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        bake(heap(), threads=1, memory=(memory := Memory()), progress=cancel)
    clip = bake(heap(), threads=1, memory=memory)
    assert clip.resumed > 25
    assert_same_bits(clip, bake(heap(), threads=1))


def test_checkpoints_thin_out_to_fit_their_memory(monkeypatch):
    monkeypatch.setattr(recording, "CHECKPOINT_BYTES", 1)
    assert after(heap(), heap()).resumed is None


def test_a_change_that_was_missed_is_caught_by_the_proof(monkeypatch):
    monkeypatch.setattr(recording, "first_change", lambda old, new: math.inf)
    early = replace(heap(), gravity=Track((0.5, 1), ((0, 0, -9.81), (1, 0, -9))))
    assert after(heap(), early).resumed is None


keys = st.dictionaries(st.integers(0, 8), st.sampled_from([0.0, 1.0, 2.0]), min_size=1)


@given(keys, keys)
def test_two_tracks_agree_up_to_their_first_change(a, b):
    tracks = [Track(sorted(k), tuple(k[t] for t in sorted(k))) for k in (a, b)]
    models = [Model((Body("b", Sphere(1), gravity_scale=track),)) for track in tracks]
    times = np.arange(0, min(first_change(*models), 10), 0.25)
    assert np.array_equal(*(np.interp(times, track.times, track.values) for track in tracks))
    assert first_change(models[0], replace(models[0], frame_end=9)) == math.inf


def test_kept_bodies_move_as_before_and_the_rest_is_redone():
    first = bake(heap(), threads=1)
    changed = replace(heap(), gravity=(0, 0, -5))
    model = keep(changed, ["box 0"], first.positions[:, [1]], first.rotations[:, [1]])
    second = bake(model, threads=1)
    assert second.bodies == first.bodies and not second.simulated[:, 1].any()
    assert second.positions[:, 1] == pytest.approx(first.positions[:, 1], abs=1e-9)
    assert second.positions[10, 5, 2] == pytest.approx(13 - 2.5 * (10 / 24) ** 2)


@pytest.mark.parametrize("speed", [1, 0.5])
def test_a_body_that_is_kept_for_a_while_flies_on_as_it_would_have(speed):
    ball = Body("ball", Sphere(0.1), velocity=(2, 0, 3), spin=(0, 4, 0))
    model, timing = Model((ball,), frame_end=30), Timing(speed=speed)
    first = bake(model, threads=1, timing=timing)
    kept = keep(model, ["ball"], first.positions, first.rotations, 12, timing)
    second = bake(kept, threads=1, timing=timing)
    assert second.simulated[:, 0].tolist() == [False] * 11 + [True] * 19
    assert second.positions == pytest.approx(first.positions, abs=1e-6)
    assert second.rotations == pytest.approx(first.rotations, abs=1e-6)


def test_what_broke_or_was_released_in_the_kept_part_stays_so():
    model = Model(
        (Body("ball", Sphere(0.1)), Body("waiting", Sphere(0.1), position=(0, 0, -0.5))),
        (BallJoint("thread", None, "ball", break_force=0.1),),
        releases=(Release("hit", ("waiting",)),),
        frame_end=30,
    )
    first = bake(model, threads=1)
    poses = first.positions, first.rotations
    second = bake(keep(model, ["ball", "waiting"], *poses, 20, past=first.events), threads=1)
    assert first.positions[-1, :, 2].max() < -3
    assert second.positions == pytest.approx(first.positions, abs=5e-3)


@pytest.mark.parametrize("until", [9, 10, 11, 12])
@pytest.mark.parametrize("event", ["launch", "bounce"])
def test_a_body_that_is_freed_beside_a_sudden_change_keeps_its_speed(event, until):
    bouncy = Material(restitution=1.0, friction=0.0)
    ball = Body("ball", Sphere(0.1), position=(0, 0, 0.1 + 9.4 / 6), material=bouncy)
    ball = replace(ball, velocity=(0, 0, -4))
    if event == "launch":
        ball = replace(ball, type=Track(np.array([0, 9 / 24]), ("animated", "dynamic")))
    floor = Body("floor", Plane(), type="fixed", material=bouncy)
    model = Model((ball, floor), gravity=(0, 0, 0), frame_end=16)
    whole = bake(model, threads=1)
    redone = bake(keep(model, ["ball"], whole.positions, whole.rotations, until), threads=1)
    height = 0.1 + (9.4 / 6 - 1 if event == "launch" else 5.6 / 6)
    assert redone.positions[-1, 0, 2] == pytest.approx(height, abs=0.02)
