"""Fits few Bézier keys to sampled channels. It is compiled, so import it only when it is needed.

Each key lies on a sample and has two free handles, so a curve can turn sharply at an impact. From
each key, the next is the farthest that a least-squares cubic reaches within the slack.
"""

import math

import numpy as np

from ..engine.native.jit import function, inline, kernel

KEY, LEFT, RIGHT = range(3)  # the rows of `keys`


@inline
def _cubic(t: float, first: float, rise: float, p: float, q: float) -> float:
    """Its value at `t`. It leaves its chord at slope `p`, and meets it again at slope -`q`."""
    return first + rise * t + t * (1.0 - t) * (p + t * (q - p))


@inline
def _outside(value: float, one: float, other: float) -> float:
    return max(value - max(one, other), min(one, other) - value)


@function
def _least_squares(values: np.ndarray, a: int, b: int) -> tuple[float, float]:
    rise, step = values[b] - values[a], 1.0 / (b - a)
    uu = uv = ud = vd = 0.0
    for i in range(1, b - a):
        t = i * step
        u, v = t * (1.0 - t) * (1.0 - t), t * t * (1.0 - t)
        off = values[a + i] - values[a] - rise * t
        uu, uv, ud, vd = uu + u * u, uv + u * v, ud + u * off, vd + v * off
    if b - a < 3:
        return 32.0 * ud, 32.0 * ud  # a line, or the parabola through three samples
    determinant = uu * uu - uv * uv
    return (uu * ud - uv * vd) / determinant, (uu * vd - uv * ud) / determinant


@function
def _fits(
    values: np.ndarray, slack: np.ndarray, a: int, b: int, p: float, q: float, errors: np.ndarray
) -> bool:
    """Whether the cubic keeps within the slack, on the frames and between. If so, by `errors`."""
    rise, step = values[b] - values[a], 1.0 / (b - a)
    errors[a] = errors[b] = 0.0
    for i in range(a + 1, b):
        t = (i - a) * step
        errors[i] = abs(_cubic(t, values[a], rise, p, q) - values[i])
        if errors[i] > slack[i]:
            return False
    # Only where it turns can it leave the range of the samples on either side, or its own there.
    half, lead, constant = q - 2.0 * p, 3.0 * (p - q), rise + p
    root = -half - math.copysign(math.sqrt(half * half - lead * constant), half)
    for t in root / lead, constant / root:
        if 0.0 < t < 1.0:  # which NaN is not
            i, peak = min(a + int(t * (b - a)), b - 1), _cubic(t, values[a], rise, p, q)
            before = _cubic((i - a) * step, values[a], rise, p, q)
            after = _cubic((i + 1 - a) * step, values[a], rise, p, q)
            over = max(_outside(peak, values[i], values[i + 1]), _outside(peak, before, after))
            if over > min(slack[i], slack[i + 1]):
                return False
            errors[i], errors[i + 1] = max(errors[i], over), max(errors[i + 1], over)
    return True


@function
def _next_key(values: np.ndarray, slack: np.ndarray, a: int, guess: int, errors: np.ndarray) -> int:
    good, bad = a + 1, len(values)
    b = min(a + guess, bad - 1)
    while bad - good > 1:
        p, q = _least_squares(values, a, b)
        if _fits(values, slack, a, b, p, q, errors):
            good = b
        else:
            bad = b
        b = min((good + bad) // 2, good + (good - a + 1) // 2)
        if bad == len(values):
            b = min(2 * good - a, bad - 1)
    return good


@function
def _varies(values: np.ndarray) -> bool:
    i = 1
    while i < len(values) and values[i] == values[0]:
        i += 1
    return i < len(values)


@kernel
def fit(
    channels: np.ndarray,
    left: np.ndarray,
    first_frame: int,
    keys: np.ndarray,
    count: int,
    spans: np.ndarray,
    scratch: np.ndarray,
) -> int:
    """Fits `channels` [body, channel, frame], and returns the new `count` of `keys` [3, n, 2].

    `left` [body, frame] bounds the sum of a body's squared errors, and is lessened by it: what one
    channel does not use goes to the next. `spans` [body, channel] gets each one's range of keys.
    """
    slack, errors, frames = scratch[0], scratch[1], channels.shape[2]
    for body in range(len(channels)):
        for channel in range(channels.shape[1]):
            values, sharers = channels[body, channel], 1
            for later in range(channel + 1, channels.shape[1]):
                sharers += _varies(channels[body, later])
            for i in range(frames):
                slack[i] = math.sqrt(max(left[body, i], 0.0) / sharers)
            spans[body, channel, 0], a, guess, carried = count, 0, 4, 0.0
            keys[LEFT, count, 0], keys[LEFT, count, 1] = first_frame - 1 / 3, values[0]
            while True:
                keys[KEY, count, 0], keys[KEY, count, 1] = first_frame + a, values[a]
                if a == frames - 1:
                    break
                b = _next_key(values, slack, a, guess, errors)
                p, q = _least_squares(values, a, b)
                _fits(values, slack, a, b, p, q, errors)
                errors[a], carried = max(errors[a], carried), errors[b]
                third, rise = (b - a) / 3, values[b] - values[a]
                keys[RIGHT, count, 0] = first_frame + a + third
                keys[RIGHT, count, 1] = values[a] + (rise + p) / 3
                count += 1
                keys[LEFT, count, 0] = first_frame + b - third
                keys[LEFT, count, 1] = values[b] - (rise - q) / 3
                for i in range(a, b):
                    left[body, i] -= errors[i] * errors[i]
                a, guess = b, max(b - a, 4)
            keys[RIGHT, count, 0], keys[RIGHT, count, 1] = first_frame + a + 1 / 3, values[a]
            left[body, a] -= carried * carried
            count += 1
            spans[body, channel, 1] = count
    return count
