"""Hands the bodies what the particles did to their proxies."""

import numpy as np

from ...geometry import quaternions
from ..forces.loads import Loads, inverse_inertias
from ..layout import AWAKE


def hand_over(before: np.ndarray, proxies: np.ndarray, loads: Loads) -> None:
    """A mean force gives a free body its proxy's velocity, but not its place.

    That gap would feed a taut rope's vibration. A kick at the start closes it, and the force takes
    the kick back.
    """
    bodies, tick = loads.bodies, loads.duration
    rows = np.flatnonzero(proxies["impulse"].any(axis=1) & (bodies["motion"] == AWAKE))
    if len(rows):
        start, end = before[rows], proxies[rows]
        turn = quaternions.multiply(end["rotation"], quaternions.conjugate(start["rotation"]))
        turn = quaternions.to_rotation_vector(turn) + end["turn"] - start["turn"]
        kick = 2 * ((end["position"] - start["position"]) / tick - end["drift"])
        kick = (kick - start["velocity"] - end["velocity"]) * (end["inverse_mass"] > 0)
        twirl = 2 * (turn / tick - end["drift_spin"]) - start["spin"] - end["spin"]
        twirl *= (free := bodies["free_axes"][rows])
        inverses = inverse_inertias(bodies, rows, bodies["rotation"][rows])
        inverses += np.eye(3) * (1 - free)[:, None]
        bodies["velocity"][rows] += kick
        bodies["spin"][rows] += twirl
        proxies["impulse"][rows] -= kick / end["inverse_mass"].clip(1e-300)
        proxies["angular_impulse"][rows] -= np.linalg.solve(inverses, twirl[..., None])[..., 0]
    loads.forces += proxies["impulse"] / tick
    loads.torques += proxies["angular_impulse"] / tick
