"""Shows contacts to a script between collision and solving, and carries out its changes."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..errors import KilnError, naming
from ..geometry.sampling import ranks
from ..model.limits import MAX_MAGNITUDE
from .layout import MAX_POINTS, Contacts

# What a callback may change, with its range.
_RANGES = {
    "friction": (0.0, MAX_MAGNITUDE),
    "static_friction": (0.0, MAX_MAGNITUDE),
    "restitution": (0.0, 1.0),
    "surface_velocity": (-MAX_MAGNITUDE, MAX_MAGNITUDE),
}


@dataclass(slots=True)
class ContactArrays:
    """One row for each place where two bodies touch, or may within the coming step."""

    time: float  # seconds from the first frame
    body_a: np.ndarray  # indices into the Model's bodies; A is the larger
    body_b: np.ndarray
    point: np.ndarray  # the nearest or deepest, on A
    normal: np.ndarray  # from A to B
    gap: np.ndarray  # negative in an overlap
    tolerance: np.ndarray  # the overlap that is allowed at rest
    velocity: np.ndarray  # of B's point less A's
    # A callback may change these.
    enabled: np.ndarray
    friction: np.ndarray
    static_friction: np.ndarray
    restitution: np.ndarray
    surface_velocity: np.ndarray  # of B's surface less A's, on top of the bodies' own


ContactCallback = Callable[[ContactArrays], None]


def gather(
    bodies: np.ndarray, contacts: Contacts, chosen: np.ndarray, time: float
) -> ContactArrays:
    """A copy of the patches of the chosen pairs."""
    owners, rows = _patches_of(contacts, chosen)
    pairs, patches = contacts.pairs[owners], contacts.patches[rows]
    points = contacts.points[rows[:, None] * MAX_POINTS + np.arange(MAX_POINTS)]
    gaps = np.where(np.arange(MAX_POINTS) < patches["points"][:, None], points["gap"], np.inf)
    points, a, b = points[np.arange(len(rows)), gaps.argmin(axis=1)], pairs["a"], pairs["b"]
    velocity = bodies["velocity"][b] + np.cross(bodies["spin"][b], points["arm_b"])
    velocity -= bodies["velocity"][a] + np.cross(bodies["spin"][a], points["arm_a"])
    return ContactArrays(
        time,
        a,
        b,
        bodies["position"][a] + points["arm_a"],
        patches["normal"],
        points["gap"],
        pairs["tolerance"],
        velocity,
        np.ones(len(rows), bool),
        **{name: patches[name].copy() for name in _RANGES},
    )


def review(
    callback: ContactCallback,
    bodies: np.ndarray,
    contacts: Contacts,
    chosen: np.ndarray,
    time: float,
) -> None:
    owners, rows = _patches_of(contacts, chosen)
    if not len(rows):
        return
    arrays, pairs, patches = (
        gather(bodies, contacts, chosen, time),
        contacts.pairs,
        contacts.patches,
    )
    gaps = arrays.gap.copy()
    try:
        callback(arrays)
    except Exception as error:
        raise KilnError(f"The contact callback raised {error!r} at {time:.4g} s") from error

    with naming("The contact callback"):
        vetoed = _values(arrays, "enabled", gaps.shape, 0, 1) == 0
        given = {n: _values(arrays, n, patches[n][rows].shape, *_RANGES[n]) for n in _RANGES}
    changed = {n: (given[n] != patches[n][rows]).reshape(len(rows), -1).any(1) for n in _RANGES}
    follows = changed["friction"] & ~changed["static_friction"]
    given["static_friction"] = np.maximum(given["static_friction"] * ~follows, given["friction"])
    for name, values in given.items():
        patches[name][rows] = values
    pairs["bouncy"][owners[given["restitution"] > 0]] = True

    # These must be collided afresh next time, so that no change outlasts its call.
    touched = owners[vetoed | np.any(list(changed.values()), axis=0)]
    pairs["time"][touched], pairs["position"][touched] = -1, MAX_MAGNITUDE
    if vetoed.any():
        _drop(contacts, owners, rows, vetoed, gaps)


def _patches_of(contacts: Contacts, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pair and the row of each patch."""
    counts = contacts.pairs["patches"][chosen]
    owners = chosen.repeat(counts)
    return owners, contacts.pairs["first_patch"][owners] + ranks(counts)


def _values(arrays: ContactArrays, name: str, shape: tuple, low: float, high: float) -> np.ndarray:
    try:
        values = np.broadcast_to(np.asarray(getattr(arrays, name), float), shape)
    except (TypeError, ValueError):
        raise KilnError(f"{name} must stay an array of numbers, of shape {shape}") from None
    if len(wrong := values[~((values >= low) & (values <= high))]):
        raise KilnError(f"it set {name} to {wrong[0]:g}; keep it between {low:g} and {high:g}")
    return values


def _drop(
    contacts: Contacts, owners: np.ndarray, rows: np.ndarray, vetoed: np.ndarray, gaps: np.ndarray
) -> None:
    pairs, kept, hit = contacts.pairs, ~vetoed, owners[vetoed]
    moved = pairs["first_patch"][owners[kept]] + np.arange(kept.sum())
    moved -= np.searchsorted(owners[kept], owners[kept])
    for table in contacts.patches, contacts.points[: len(contacts.patches) * MAX_POINTS]:
        table = table.reshape(len(contacts.patches), -1)
        table[moved] = table[rows[kept]]
    np.subtract.at(pairs["patches"], hit, 1)
    pairs["points"][hit] = contacts.patches["points"][pairs["first_patch"][hit]]
    pairs["points"][hit] *= pairs["patches"][hit] > 0

    # A vetoed overlap is no error, and if the veto ends, it eases out like one at the start.
    pairs["overlap"][hit], pairs["surprise"][hit], pairs["hitting"][hit] = -np.inf, 0, 0
    np.maximum.at(pairs["overlap"], owners[kept], -gaps[kept])
    pairs["excused"][owners[vetoed & (gaps < 0)]] = np.inf
