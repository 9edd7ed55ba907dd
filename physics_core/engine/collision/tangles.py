"""Limbs of one group that are released inside each other ignore each other until they part."""

from collections.abc import Callable

import numpy as np

from ...model import Model
from .broad_phase import BroadPhase, ends, key, without

NO_KEYS = np.zeros(0, np.int64)


def groups_of(model: Model) -> np.ndarray | None:
    """A number for each body, which is negative outside a group. None if there are no groups."""
    names = dict.fromkeys(body.group for body in model.bodies if body.group is not None)
    numbers = {name: number for number, name in enumerate([None, *names], -1)}
    return np.array([numbers[body.group] for body in model.bodies]) if names else None


def ignored_keys(model: Model) -> np.ndarray:
    """Of the pairs that never collide."""
    index = {body.id: i for i, body in enumerate(model.bodies)}
    pairs = [(i, index[other]) for i, body in enumerate(model.bodies) for other in body.ignores]
    return key(*np.array(pairs, np.int64).reshape(-1, 2).T)


def untangle(
    keys: np.ndarray,
    bodies: np.ndarray,
    groups: np.ndarray,
    broad: BroadPhase,
    collide: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    """Brings `broad.tangled` up to date, and returns the other keys. `collide` makes pairs."""
    if len(broad.tangled):
        parted = collide(broad.tangled)["overlap"] <= 0
        bodies["rebounded"][ends(broad.tangled[parted])[0]] = True  # so that they are paired again
        broad.tangled = broad.tangled[~parted]
    jumped = bodies["jumped"]
    if not jumped[: len(groups)][groups >= 0].any():
        return keys
    a, b = ends(keys := broad.update(bodies, keys))
    kin = keys[(groups[a] >= 0) & (groups[a] == groups[b]) & (jumped[a] | jumped[b])]
    pairs = collide(kin)
    broad.tangled = np.union1d(broad.tangled, kin[pairs["overlap"] > pairs["tolerance"]])
    return without(keys, broad.tangled)
