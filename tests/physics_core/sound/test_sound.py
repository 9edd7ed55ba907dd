"""What is heard, against acoustics."""

import math
from dataclasses import replace

import numpy as np
import pytest
from kiln.physics_core.clips import Timing, bake
from kiln.physics_core.errors import KilnError
from kiln.physics_core.geometry import quaternions
from kiln.physics_core.model import (
    PRESETS,
    Body,
    Box,
    Capsule,
    Cylinder,
    Event,
    Events,
    Hull,
    Mesh,
    Model,
    Plane,
    Sphere,
    Track,
)
from kiln.physics_core.model.forces import Conveyor
from kiln.physics_core.model.glue import Glue
from kiln.physics_core.model.mass import mass_properties
from kiln.physics_core.sound import RATE, Listener, Motion, Sample, render
from scipy.io import wavfile
from scipy.signal import correlate

WOOD, STEEL = PRESETS["wood"], PRESETS["steel"]
GROUND = Body("Ground", Plane(), type="fixed", material=PRESETS["concrete"])
AHEAD = Listener((0, -5, 0.5))
TIMES = np.arange(48) / 24


def motion(positions, rotations=(1, 0, 0, 0), events=(), bodies=("It",), loops=False):
    shape = len(TIMES), len(bodies)
    poses = (np.broadcast_to(p, (*shape, n)) for p, n in ((positions, 3), (rotations, 4)))
    return Motion(bodies, 1, 24, *(pose.astype(float) for pose in poses), Events.of(events), loops)


def struck(size=(0.3, 0.1, 0.04), material=WOOD, listener=AHEAD, others=(), samples=(), **fields):
    """A body that stops from 2 m/s against the ground, and lies there."""
    times, loops = fields.pop("times", [0.2503]), fields.pop("loops", False)
    body = Body("It", Box(size), position=(0, 0, size[2] / 2), material=material)
    speed = fields.setdefault("speed", 2.0)
    blow = Event(0, "impact", "", "Ground", "It", "concrete", material.surface, normal=(0, 0, 1))
    blow = blow._replace(impulse=speed * mass_properties(body).mass, **fields)
    events = [blow._replace(time=time) for time in times]
    moving = motion(body.position, events=events, loops=loops)
    return render(Model([GROUND, body, *others]), moving, listener, samples)


def mono(track):
    return track.waveform.sum(axis=1, dtype=float)


def level(sound):
    return 10 * math.log10(np.square(sound, dtype=float).sum())


def onset(track, share=0.1):
    sound = abs(mono(track))
    return np.argmax(sound > share * sound.max()) / RATE


def spectrum(sound):
    return np.fft.rfftfreq(len(sound), 1 / RATE), abs(np.fft.rfft(sound))


def pitch(sound):
    pitches, heights = spectrum(sound)
    return pitches[heights.argmax()]


def octaves_between(low, high):
    """The shift that lays one spectrum best on the other."""
    pitches = 2 ** np.arange(5, 14.3, 1 / 2000)
    low, high = (np.interp(pitches, *spectrum(sound)) ** 2 for sound in (low, high))
    return (correlate(high, low).argmax() + 1 - len(pitches)) / 2000


def brightness(sound):
    pitches, heights = spectrum(sound)
    return np.average(pitches, weights=heights**2)


def tone(hertz, rate=RATE, seconds=0.1):
    return 0.5 * np.sin(math.tau * hertz * np.arange(int(rate * seconds)) / rate)


@pytest.mark.parametrize("name", ["wood", "steel", "rubber"])
@pytest.mark.parametrize("size, distance", [(0.02, 0.7), (0.2, 12), (1.5, 150)])
def test_a_dropped_box_is_heard_when_it_lands_plus_the_time_of_flight(name, size, distance):
    box = Body("It", Box((size,) * 3), position=(0, 0, 1 + size / 2), material=PRESETS[name])
    model = Model([GROUND, box], frame_end=14)
    track = render(model, bake(model), Listener((0, -0.8 * distance, 0.6 * distance)))
    assert onset(track) == pytest.approx(math.sqrt(2 / 9.81) + distance / 343, abs=0.001)


@pytest.mark.parametrize("distance", [1.5, 20])
def test_twice_as_far_is_six_decibels_quieter(distance):
    near, far = (
        struck(listener=Listener((0, -0.8 * d, 0.6 * d))) for d in (distance, 2 * distance)
    )
    assert near.peak - far.peak == pytest.approx(20 * math.log10(2), abs=0.1)
    assert level(near.waveform) - level(far.waveform) == pytest.approx(6.02, abs=0.1)


@pytest.mark.parametrize("name", ["steel", "wood", "glass"])
@pytest.mark.parametrize("size", [(0.3, 0.1, 0.04), (0.4, 0.4, 0.4), (0.5, 0.5, 0.02)])
def test_twice_the_size_rings_an_octave_lower(name, size):
    small, large = (mono(struck(np.array(size) * n, PRESETS[name])) for n in (1, 2))
    assert octaves_between(large, small) == pytest.approx(1, abs=0.01)


def test_a_steel_bar_rings_at_the_pitch_of_beam_theory_and_far_longer_than_wood():
    steel, wood = (mono(struck((0.6, 0.03, 0.02), material)) for material in (STEEL, WOOD))
    expected = 4.730**2 / math.tau / 0.6**2 * 0.02 * math.sqrt(200e9 / 7850 / 12)
    assert pitch(steel[RATE:]) == pytest.approx(expected, rel=0.01)
    lengths = [np.ptp(np.flatnonzero(abs(s) > abs(s).max() / 100)) for s in (steel, wood)]
    assert lengths[0] > 5 * lengths[1]


def test_the_level_follows_the_blow_and_volume_and_nothing_else():
    usual = struck()
    assert np.array_equal(usual.waveform, struck().waveform)
    assert 6 <= level(struck(speed=4.0).waveform) - level(usual.waveform) < 8  # and is brighter
    assert struck(listener=replace(AHEAD, volume=10)).peak == pytest.approx(
        usual.peak + 10, abs=0.05
    )
    start = slice(RATE // 2)
    assert np.array_equal(struck(times=[0.2503, 1, 1, 1]).waveform[start], usual.waveform[start])


def test_it_never_clips_and_leaves_the_quiet_parts_alone(tmp_path):
    alone = struck(times=[0.1])
    loud = struck(times=[0.1, *np.full(300, 1.0)])
    assert -1.1 < loud.peak <= -0.999 and "held down" in loud.warnings[0]
    assert np.count_nonzero(abs(loud.waveform[:, 0]) == abs(loud.waveform).max()) < 3
    assert np.array_equal(loud.waveform[: RATE // 2], alone.waveform[: RATE // 2])
    loud.save(tmp_path / "loud.wav")
    rate, saved = wavfile.read(tmp_path / "loud.wav")
    assert rate == 48000 and np.array_equal(saved, loud.waveform)
    assert struck((50, 40, 30), STEEL, Listener((0, 0, 0), volume=120), speed=300).peak <= -0.999


def test_a_sound_on_the_right_is_in_the_right_ear_and_no_louder_in_all():
    turned = Listener((-5, 0, 0.5), (0, 0, 0, 1))
    ahead, right, left = (
        struck(listener=e).waveform for e in (AHEAD, Listener((-5, 0, 0.5)), turned)
    )
    assert np.array_equal(*ahead.T)
    assert level(right[:, 1]) - level(right[:, 0]) > 12
    assert level(left[:, 0]) - level(left[:, 1]) > 12
    assert level(right) == pytest.approx(level(ahead), abs=0.05)


def test_a_listener_that_flees_is_caught_up_with():
    fleeing = Listener(Track([0, 2], [(0, -20, 1), (0, -120, 1)]))
    assert onset(struck(listener=fleeing)) == pytest.approx((343 * 0.2503 + 20) / 293, abs=0.001)
    assert onset(struck(listener=replace(fleeing, delay=False))) == pytest.approx(0.2503, abs=0.001)


def test_a_wall_muffles_where_it_is_at_the_time_but_a_post_does_not():
    def behind(size, position=(0, -2, 1), listener=AHEAD, type="fixed"):
        wall = Body("Wall", Box(size), type=type, position=position)
        return mono(struck(others=[wall], listener=listener))

    clear, muffled = mono(struck()), behind((6, 0.2, 3))
    assert level(muffled) < level(clear) - 10 and brightness(muffled) < 0.8 * brightness(clear)
    assert level(behind((0.1, 0.1, 3))) > level(clear) - 4
    assert np.array_equal(behind((6, 0.2, 3), (0, 2, 1)), clear)
    assert np.array_equal(behind((2, 2, 2), (0, -5, 1)), clear)  # the listener's own body
    assert np.array_equal(behind((6, 0.2, 3), listener=replace(AHEAD, muffling=False)), clear)
    door = Track([0, 0.1, 0.4, 0.5], [(9, -2, 1), (0, -2, 1), (0, -2, 1), (9, -2, 1)])
    assert np.array_equal(behind((6, 0.2, 3), door, type="animated"), muffled)


def test_a_loop_carries_its_last_ring_round_to_its_start():
    plain, looped = (struck(material=STEEL, times=[1.9], loops=loops) for loops in (False, True))
    length = 47 * RATE // 24
    assert len(looped.waveform) == length < len(plain.waveform)
    assert abs(looped.waveform[:4800] - plain.waveform[length:][:4800]).max() <= 3
    assert abs(looped.waveform[:4800]).max() > 100


def going(shape, height, speed, spin=0.0, listener=AHEAD, samples=(), forces=(), **fields):
    places = np.outer(TIMES - 1, (speed, 0, 0)) + (0, 0, height)
    turns = quaternions.from_rotation_vector(np.outer(TIMES, (0, spin, 0)))
    model = Model([GROUND, Body("It", shape, material=WOOD, **fields)], forces=forces)
    return mono(render(model, motion(places[:, None], turns[:, None]), listener, samples))


def test_sliding_grows_with_the_work_of_friction_and_brightens_with_speed():
    crate, far = Box((0.4, 0.3, 0.2)), Listener((0, -30, 5), volume=30)
    slow, fast = (going(crate, 0.1, speed, listener=far, mass=10) for speed in (0.5, 2))
    heavy = going(crate, 0.1, 2, listener=far, mass=40)
    assert level(heavy) - level(fast) == pytest.approx(6.02, abs=0.1)
    assert level(fast) - level(slow) == pytest.approx(6.02, abs=1.5)
    assert brightness(fast) > 1.5 * brightness(slow)


def test_what_rests_hovers_passes_through_or_rides_a_belt_is_silent():
    crate = Box((0.4, 0.3, 0.2))
    assert not going(crate, 0.1, 0).any()
    assert not going(crate, 0.12, 1).any()
    assert not going(crate, 0.1, 1, ignores=["Ground"]).any()
    assert not going(crate, 0.1, 1, mask=[]).any()
    assert not going(crate, 0.1, 1, forces=[Conveyor(id="Belt", body="Ground")]).any()


@pytest.mark.parametrize("radius", [0.2, 0.008])  # the marble turns 5 radians in a frame
def test_rolling_is_told_from_skidding(radius):
    samples = [Sample("wood", tone(500), kind="roll"), Sample("wood", tone(3000), kind="slide")]
    rolling, skidding = (
        going(Sphere(radius), radius, 1, s, samples=samples) for s in (1 / radius, 0)
    )
    assert brightness(rolling) == pytest.approx(500, rel=0.15)
    assert brightness(skidding) == pytest.approx(3000, rel=0.15)


def test_a_slide_that_passes_by_has_a_doppler_shift():
    samples, listener = [Sample("", tone(1000, seconds=3), kind="slide")], Listener((0, -1, 1))
    sound = going(Box((1, 1, 1)), 0.5, 30, listener=listener, samples=samples)
    assert pitch(sound[RATE // 5 : RATE * 4 // 5]) == pytest.approx(1000 * 343 / 313, abs=3)
    assert pitch(sound[RATE * 6 // 5 : RATE * 9 // 5]) == pytest.approx(1000 * 343 / 373, abs=3)


@pytest.mark.parametrize("speed", [1, 0.5])
def test_a_baked_slide_is_heard_until_friction_stops_it(speed):
    material = replace(WOOD, friction=0.5)
    box = Body(
        "It", Box((0.4, 0.4, 0.2)), position=(0, 0, 0.1), velocity=(3, 0, 0), material=material
    )
    model, timing = (
        Model([replace(GROUND, material=material), box], frame_end=40),
        Timing(speed=speed),
    )
    sound = mono(render(model, bake(model, timing=timing), AHEAD, timing=timing))
    end = np.flatnonzero(abs(sound) > abs(sound).max() / 100)[-1] / RATE
    assert end == pytest.approx(3 / (0.5 * 9.81) / speed + 5 / 343, abs=0.08)


def test_samples_play_by_surface_in_turn_in_step_and_at_their_own_pitch():
    late = np.r_[np.zeros(5000), tone(700, 44100)]
    samples = [Sample("Wood ", np.c_[late, late], 44100), Sample("wood", tone(1900, 8000), 8000)]
    listener = Listener((0, -1.6, 1.2))
    track = struck(
        listener=listener, samples=[*samples, Sample("felt", tone(90))], times=[0.2, 1.2], speed=4.0
    )
    assert onset(track) == pytest.approx(0.2 + 2 / 343, abs=0.001)
    assert [pitch(part) for part in mono(track).reshape(2, -1)] == pytest.approx([700, 1900], abs=2)
    assert track.peak == pytest.approx(20 * math.log10(0.5 / 2), abs=0.7)
    assert track.warnings == ('No material has the surface "felt", so its samples were not played',)


@pytest.mark.parametrize("kind", ["break", "splash", "explosion"])
def test_other_events_are_heard_on_time_or_play_their_samples(kind):
    assert onset(struck(kind=kind)) == pytest.approx(0.2503 + math.hypot(5, 0.5) / 343, abs=0.001)
    recorded = struck(kind=kind, samples=[Sample("", tone(1234), kind=kind)])
    assert pitch(mono(recorded)) == pytest.approx(1234, abs=2)
    assert "silent" in struck(kind="enter").warnings[0]


def test_glued_pieces_ring_as_one_until_they_break():
    sizes = {"Bar": 0.6, "Left": 0.3, "Right": 0.3}
    bodies = [Body(name, Box((x, 0.03, 0.02)), material=STEEL) for name, x in sizes.items()]
    model = Model([GROUND, *bodies], glues=[Glue("Glue", ["Left", "Right"], intact="Bar")])
    blow = Event(0.1, "impact", "", "Ground", "Left", normal=(0, 0, 1), impulse=1.0, speed=1.0)

    def lowest(events):
        sound = mono(render(model, motion((0, 0, 0.01), events=events, bodies=tuple(sizes)), AHEAD))
        pitches, heights = spectrum(sound[RATE // 3 :])
        return pitches[np.argmax(heights > heights.max() / 5)]

    assert lowest([blow, Event(0, "break", "Glue")]) == pytest.approx(4 * lowest([blow]), rel=0.03)
    shattered = motion(
        (0, 0, 0.01), events=[blow, Event(0.11, "break", "Glue")], bodies=tuple(sizes)
    )
    assert not render(model, shattered, AHEAD).waveform[RATE // 3 :].any()


SQUARE = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]), [(0, 1, 2), (0, 2, 3)]


def test_a_face_of_a_mesh_sounds_like_its_own_material():
    floor = Mesh(SQUARE[0] * 9, SQUARE[1], materials=[STEEL], triangle_materials=[0, -1])
    samples = [Sample("steel", tone(2000), kind="slide"), Sample("stone", tone(300), kind="slide")]
    ground = Body("Ground", floor, type="fixed", material=PRESETS["stone"])
    model = Model([ground, Body("It", Box((0.2, 0.2, 0.2)))])
    places = np.outer(TIMES - 1, (3, 0, 0)) + (0, 0, 0.1)
    sound = mono(render(model, motion(places[:, None]), AHEAD, samples))
    assert [pitch(sound[:RATE]), pitch(sound[RATE:])] == pytest.approx([300, 2000], rel=0.02)


@pytest.mark.parametrize("scale", [0.003, 1, 300])
@pytest.mark.parametrize("frames", [1, 2, 12])
def test_any_shape_of_any_size_has_a_sound(scale, frames):
    flat, points = Mesh(SQUARE[0] * scale, SQUARE[1]), SQUARE[0] * scale
    shapes = [Hull(points), Capsule(0.001 * scale, scale), Cylinder(scale, scale / 900)]
    shapes.append(replace(flat, thickness=scale / 50))
    bodies = [Body(str(i), shape) for i, shape in enumerate(shapes)]
    model = Model([Body("Ground", flat, type="fixed"), *bodies])
    for body in bodies:
        blow = Event(0, "impact", "", "Ground", body.id, normal=(0, 0, 1), impulse=1e9, speed=3)
        places = np.outer(TIMES[:frames], (scale, 0, 0))[:, None]
        turns = np.tile((1.0, 0, 0, 0), (frames, 1, 1))
        moving = Motion((body.id,), 1, 24, places, turns, Events.of([blow]))
        with np.errstate(all="raise", under="ignore"):
            track = render(model, moving, Listener((0, -3 * scale, 3 * scale), volume=40))
        assert -80 < track.peak < -0.999


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: Sample("wood", [0.0, math.nan]), "finite"),
        (lambda: Sample("wood", np.zeros(9)), "silent"),
        (lambda: Sample("wood", np.ones(61_000), 1000), "longer than 60 s"),
        (lambda: Listener((0, 0, math.inf)), "position"),
        (
            lambda: render(Model([GROUND]), motion((0, 0, 0))._replace(frame_rate=0.02), AHEAD),
            "trim",
        ),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(KilnError, match=message):
        make()
