"""From the sums over a hull to the load on its body. Arrays have a row for each wet body."""

from typing import NamedTuple

import numpy as np

BOBBING = 0.1  # its damping ratio, at a drag of 1
MOST_SPARED = 0.7  # the share of that which ripples may stand in for
SKIN_FRICTION = 0.02  # a coefficient like the drag's; it alone slows a ball's spin
STIFF = (0.5, 2.0)  # (radians of bobbing in a tick)²: where damping starts to stand in, and has
NUDGE = 1e-3  # radians by which a body that cannot stay upright is taken to lean


class Push(NamedTuple):
    """The arguments of `Loads.push`."""

    force: np.ndarray
    torque: np.ndarray
    drag: np.ndarray
    spin_drag: np.ndarray


class Fluid(NamedTuple):
    density: float
    drag: float
    gravity: float


def push_of(
    sums: np.ndarray,
    lightness: np.ndarray,
    inverses: np.ndarray,
    radiated: np.ndarray,
    fluid: Fluid,
    tick: float,
) -> Push:
    """`lightness` and `inverses` are the bodies' inverse masses and inertias.

    `radiated` is the damping ratio that their ripples give their bobbing already.
    """
    share = sums["inside"] / sums["area"]
    weight, pressure = fluid.density * fluid.gravity * share, fluid.density * fluid.drag / 2 * share

    # Where more trails than leads, as on the way out, the rest sucks: or a beach ball would soar.
    leading, trailing = sums["exposure"].T
    sides = np.c_[pressure, pressure * (trailing - leading).clip(0) / (trailing + 1e-300)]
    exposure, force, drag_torque, levers = (
        np.einsum("ns,ns...->n...", sides, sums[name])
        for name in ("exposure", "drag", "drag_torque", "levers")
    )
    force += sums["lift"] * weight[:, None]
    torque = sums["lift_torque"] + _nudge(sums)
    torque = torque * weight[:, None] + drag_torque

    # How fast each part of the load would take away a speed, and a spin.
    # Drag counts at the speed that the tick will bring, since a light body reaches that at once.
    quadratic = pressure * sums["area"] / 4
    gain = abs(force[:, 2] * lightness - fluid.gravity) * tick
    drag = 2 * exposure + quadratic * gain / np.sqrt(1 + quadratic * gain * lightness * tick)
    resistance = np.einsum("nii->n", levers)[:, None, None] * np.eye(3) - levers
    spin_rate = 2 * np.einsum("nij,nij->n", inverses, resistance)
    turning = np.einsum("nii->n", inverses)

    reach = np.minimum(3 * abs(sums["lift"][:, 2]) / sums["area"], np.sqrt(sums["area"]))
    friction = pressure * SKIN_FRICTION * sums["area"] * reach**3
    friction *= np.linalg.norm(sums["spin"], axis=1)
    torque -= sums["spin"] * friction[:, None]
    spin_rate += friction * turning

    # The waterplane is a bed of springs, each with a damper.
    area, x, y, xx, yy, xy = sums["waterplane"].T * weight
    area, (roll, pitch, _) = area.clip(0), sums["spin"].T
    heave = area * lightness
    rocking = inverses[:, 0, 0] * yy + inverses[:, 1, 1] * xx - 2 * inverses[:, 0, 1] * xy
    rocking, quickest = rocking.clip(0), np.maximum(heave, rocking)
    laden = area / (fluid.density * abs(sums["lift"][:, 2]) + 1e-300)  # as its draft tells
    lag = (
        2
        * BOBBING
        * fluid.drag
        / np.sqrt(np.minimum(laden, np.maximum(heave, quickest / 8)) + 1e-6)
    )
    spared = lag * (radiated / (BOBBING * fluid.drag + 1e-300)).clip(0, MOST_SPARED)
    lag += 3 * tick * np.interp(quickest * tick**2, STIFF, (0, 1))
    rise = sums["velocity"][:, 2] - sums["flow"][:, 2] / sums["area"]
    heaving = area * rise + y * roll - x * pitch
    relief = spared * heaving / np.maximum(area, 1e-6 * weight * sums["area"] + 1e-300)
    force[:, 2] -= lag * heaving - relief * area
    torque[:, 0] -= lag * (y * rise + yy * roll - xy * pitch) - relief * y
    torque[:, 1] += lag * (x * rise + xy * roll - xx * pitch) - relief * x
    spin_rate += lag * rocking
    return Push(force, torque, drag + lag * area, 2 * spin_rate / (turning + 1e-300))


def _nudge(sums: np.ndarray) -> np.ndarray:
    """A pole that is set exactly upright would otherwise balance there."""
    area, x, y, xx, yy, xy = sums["waterplane"].T
    area = np.maximum(area, 1e-9 * sums["area"])
    xx, yy, xy = xx - x * x / area, yy - y * y / area, xy - x * y / area
    volume = sums["lift"][:, 2]
    righting = (xx + yy) / 2 - np.hypot((xx - yy) / 2, xy)
    righting -= sums["sunk"] + volume * sums["center"][:, 2]
    toppling = (-righting - 0.005 * abs(volume) ** (4 / 3)).clip(0)
    return np.outer(NUDGE * toppling, (0.8, 0.6, 0))
