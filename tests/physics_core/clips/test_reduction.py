import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kiln.physics_core.clips.reduction import Channels, Tolerance, reduce
from kiln.physics_core.errors import KilnError


def spline(values, distance):
    """The keys of a body that moves along X alone."""
    frames = len(values)
    locations, rotations = np.zeros((1, 3, frames), np.float32), np.zeros((1, 4, frames))
    locations[0, 0] = values
    one = np.ones(1)
    channels = Channels(
        0, locations, rotations, ["XYZ"], one, np.array([-1]), np.zeros((1, frames, 3)), one
    )
    keys, spans, _ = reduce(channels, Tolerance(distance))
    return keys[:, slice(*spans[0, 0])].astype(float)


def evaluated(keys, frames):
    (x, y), left, right = keys[0].T, keys[1, :, 1], keys[2, :, 1]
    if len(x) == 1:
        return np.full(len(frames), y[0])
    i = (np.searchsorted(x, frames, "right") - 1).clip(0, len(x) - 2)
    t = (frames - x[i]) / (x[i + 1] - x[i])
    s = 1 - t
    return s**3 * y[i] + 3 * s * s * t * right[i] + 3 * s * t * t * left[i + 1] + t**3 * y[i + 1]


steps = st.lists(st.sampled_from([0, 0, 0, 0.001, -0.02, 0.05, 0.3, -0.3]), min_size=1, max_size=40)


@given(steps, st.integers(0, 2), st.sampled_from([1e-3, 0.01, 0.2]))
def test_a_curve_keeps_to_the_frames_and_does_not_overshoot_between(values, smoothness, distance):
    for _ in range(smoothness):
        values = np.cumsum(values)
    values = np.float32(values)
    fine = np.arange((len(values) - 1) * 16 + 1) / 16
    curve = evaluated(spline(values, distance), fine)
    ends = values[np.floor(fine).astype(int)], values[np.ceil(fine).astype(int)]
    assert (curve <= np.maximum(*ends) + distance).all()
    assert (curve >= np.minimum(*ends) - distance).all()


def test_a_cubic_needs_two_keys():
    assert spline(np.linspace(0, 1, 200) ** 3, 1e-4).shape == (3, 2, 2)


@pytest.mark.parametrize("arguments", [(0,), (-1,), (float("nan"),), (0.001, 0), (0.001, 1)])
def test_a_tolerance_that_makes_no_sense_is_refused(arguments):
    with pytest.raises(KilnError, match="Key reduction"):
        Tolerance(*arguments)
