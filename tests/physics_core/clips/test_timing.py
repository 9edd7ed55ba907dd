import math

import numpy as np
import pytest
from kiln.physics_core.clips import Timing, bake
from kiln.physics_core.clips.timing import Schedule
from kiln.physics_core.errors import KilnError
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import (
    BallJoint,
    Body,
    Box,
    Event,
    Events,
    Explosion,
    Model,
    Plane,
    Pose,
    Sphere,
    Track,
)

G = 9.81


def falling(*others, **options):
    return Model((Body("ball", Sphere(0.1)), *others), frame_end=25, **options)


def baked(model, **timing):
    return bake(model, threads=1, timing=Timing(**timing))


def test_pre_roll_has_fallen_before_the_first_frame():
    clip = baked(falling(), pre_roll=12)
    assert (clip.frame_start, clip.frame_end) == (1, 25)
    assert clip.positions[:, 0, 2] == pytest.approx(-G / 2 * ((np.arange(25) + 12) / 24) ** 2)


def test_keys_keep_their_frames_after_a_pre_roll():
    gravity = Track(np.array([10, 10.001]) / 24, ((0, 0, 0), (0, 0, -G)))
    heights = baked(falling(gravity=gravity, sleep=False), pre_roll=7).positions[:, 0, 2]
    assert not heights[:11].any() and heights[11] < 0


def test_trimming_keeps_the_same_motion():
    whole, part = baked(falling()), baked(falling(), trim=(5, 9))
    assert (part.frame_start, part.frame_end) == (5, 9)
    assert np.array_equal(part.positions, whole.positions[4:9])
    with pytest.raises(KilnError, match="leaves none"):
        baked(falling(), trim=(30, 40))


@pytest.mark.parametrize("slowest", [0.5, 0.25, 0.1, 0, 3])
def test_slow_motion_follows_its_own_clock(slowest):
    speeds = np.interp(np.arange(25), (8, 16), (1, slowest))
    clip = baked(falling(), speed=Track(np.arange(25) / 24, tuple(speeds)))
    clock = np.r_[0, speeds[:-1].cumsum()] / 24
    assert clip.positions[:, 0, 2] == pytest.approx(-G / 2 * clock**2, abs=2e-4)
    assert clip.velocities[:, 0, 2] == pytest.approx(-G * clock * speeds, abs=1e-3)


def test_in_slow_motion_an_animated_body_still_pushes_on_its_own_frames():
    path = Track((0, 1), ((-0.5, 0, 0.25), (0.5, 0, 0.25)))
    bodies = (
        Body("box", Box((0.5, 0.5, 0.5)), position=(0, 0, 0.25)),
        Body("hand", Box((0.5, 0.4, 0.4)), type="animated", position=path),
        Body("floor", Plane(), type="fixed"),
    )
    clip = baked(Model(bodies, frame_end=25), speed=0.5)
    assert clip.positions[:, 0, 0] == pytest.approx(np.arange(25) / 24, abs=0.01)


def test_events_and_blows_move_with_the_clock():
    model = falling(forces=(Explosion("bang", time=0.5),))
    schedule = Schedule(model, Timing(pre_roll=24, speed=0.5, trim=(7, 19)))
    assert schedule.model.forces[0].time == pytest.approx(1.25)
    events = [Event(time, "impact") for time in (0.3, 1.25, 1.49)]
    events += [Event(0.1, "enter", "zone", body_b=name) for name in ("stays", "goes")]
    events += [Event(0.2, "leave", "zone", body_b="goes")]
    kept = schedule.events(Events.of(events), 13)
    assert [(e.kind, e.body_b, e.time) for e in kept] == [
        ("enter", "stays", 0),
        ("impact", "", pytest.approx(0.25)),
    ]


def chain(frames, holder=None, damping=0.0, push=0.0):
    links = [
        Body(
            f"{i}",
            Sphere(0.05),
            position=(0, 0, -0.4 * i),
            linear_damping=damping,
            velocity=(push * i, 0, 0),
        )
        for i in (1, 2, 3)
    ]
    holders = holder and holder.id, "1", "2"
    joints = [
        BallJoint(link.id, above, link.id, frame_b=Pose((0, 0, 0.4)))
        for above, link in zip(holders, links, strict=True)
    ]
    return Model((*links, *[holder] * bool(holder)), tuple(joints), frame_end=frames)


def assert_seamless(clip):
    assert clip.loops and clip.positions[-1] == pytest.approx(clip.positions[0], abs=1e-12)
    tips = clip.positions + quaternions.rotate(clip.rotations, (0.1, 0.1, 0.1))
    for points in clip.positions[:-1], tips[:-1]:
        round_the_seam = np.concatenate([points[-6:], points[:6]])
        for order in 1, 2:
            sizes = np.linalg.norm(np.diff(round_the_seam, order, axis=0), axis=-1)
            seam = slice(6 - order, 6)
            # Where the seam is at the peak of a swing, it is that little faster by nature.
            assert (sizes[seam] <= 1.05 * np.delete(sizes, seam, axis=0).max(axis=0)).all()


def test_a_chain_on_a_cycle_loops_with_hardly_a_bend():
    times = np.arange(30) / 24
    path = Track(times, tuple((0.1 * math.sin(math.tau * i / 30), 0, 0) for i in range(30)))
    model = chain(30, Body("hand", Sphere(0.05), type="animated", position=path), damping=3)
    clip = baked(model, loop=True, pre_roll=120)
    assert len(clip.positions) == 31 and not clip.warnings
    assert np.ptp(clip.positions[:, 2, 0]) > 0.1
    assert_seamless(clip)


def test_a_loop_that_does_not_fit_is_bent_with_its_joints_shut():
    clip = baked(chain(40, push=0.3), loop=True, pre_roll=5)
    assert_seamless(clip)
    anchors = clip.positions + quaternions.rotate(clip.rotations, (0, 0, 0.4))
    assert abs(anchors[:, 1:] - clip.positions[:, :-1]).max() < 1e-3
    assert abs(anchors[:, 0]).max() < 1e-3
    assert "to close the loop" in clip.warnings[0]


def test_the_end_that_is_found_is_a_pendulums_period():
    bob = Body("bob", Sphere(0.01), position=(0, 0, -1), velocity=(0.2, 0, 0), spin=(0, -0.2, 0))
    model = Model((bob,), (BallJoint("j", None, "bob", frame_b=Pose((0, 0, 1))),), frame_end=70)
    clip = baked(model, loop=True, find_loop=True)
    assert len(clip.positions) - 1 == round(24 * math.tau / math.sqrt(G))
    assert_seamless(clip)


def test_a_loop_tells_of_what_does_not_come_back():
    cart = Body(
        "cart", Sphere(0.05), type="animated", position=Track((0, 1), ((0, 0, 0), (1, 0, 0)))
    )
    assert '"cart" does not come back' in baked(chain(25, cart), loop=True).warnings[0]
    with pytest.raises(KilnError, match="at least 3 frames"):
        baked(chain(2), loop=True)


def test_a_watcher_can_end_the_bake_and_keep_what_there_is():
    clip = bake(falling(), threads=1, watch=lambda glimpse: glimpse.frame == 9)
    assert clip.stopped and np.array_equal(clip.positions, baked(falling()).positions[:9])
    with pytest.raises(KilnError, match="stopped before frame 1"):
        bake(falling(), threads=1, timing=Timing(pre_roll=9), watch=lambda _: True)
