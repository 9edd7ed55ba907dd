"""Finds where bodies slide and roll on each other, from their poses alone."""

import math
from collections.abc import Callable

import numpy as np

from ..clips.timing import sampled
from ..geometry import quaternions
from ..model import Events
from ..model.forces import Conveyor
from .cast import Cast

MOST = 48  # bodies that are heard rubbing at once: the ones that could be loudest
CREEP = 0.02  # of a body's size in a second, and of its speed: a slower slip is rounding
HEAVIEST = 2 * 9.81  # m/s²: more than this is an impact, which has its own sound
LEAST_ROLLING_FRICTION = 0.005  # even what never slows down is heard rolling

# From one frame to the next. B is the body that A holds up.
RUB = np.dtype(
    [
        *((name, int) for name in ("frame", "a", "b", "material")),  # A's, in the Replay
        ("place", float, 3),
        *((name, float) for name in ("slide", "roll")),  # m/s
        *((name, float) for name in ("slide_power", "roll_power")),  # watts
    ]
)


def find_rubs(
    cast: Cast, events: Events, clock: np.ndarray, progress: Callable[[float], None]
) -> np.ndarray:
    """`clock` is the simulation's seconds from each frame to the next."""
    finder = _Finder(cast, events, clock)
    found = [np.zeros(0, RUB)]
    for frame in range(cast.frames - 1):
        progress(frame / cast.frames)
        if len(rows := finder.loudest(frame)):
            found.append(finder.rubs(frame, rows))
    return np.concatenate(found)


class _Finder:
    def __init__(self, cast: Cast, events: Events, clock: np.ndarray) -> None:
        self._cast, self._clock, model = cast, clock, cast.model
        self._gravity = sampled(model.gravity, cast.scene_times)
        self._masses = np.where(cast.dynamic, cast.masses, 0)
        self._rolls = np.array(
            [b.ever_dynamic and cast.solid(i).rolls for i, b in enumerate(cast.bodies)]
        )
        self._friction = np.array([body.material.friction for body in cast.bodies])
        self._rolling = np.array([body.material.rolling_friction for body in cast.bodies])
        # A belt's speed is not in its pose, so what rides on it would seem to slide.
        belts = [cast.rows[f.body] for f in model.forces if isinstance(f, Conveyor) and f.body]
        self._is_belt = np.isin(np.arange(len(cast.bodies)), belts)
        # The time until which each pair of bodies passes through each other.
        broken = {event.source: event.time for event in events.where("break")}
        apart = [
            (j.body_a, j.body_b, broken.get(j.id, math.inf)) for j in model.joints if not j.collide
        ]
        apart += [(body.id, other, math.inf) for body in cast.bodies for other in body.ignores]
        self._apart = {frozenset((cast.rows[a], cast.rows[b])): t for a, b, t in apart if a}

    def _centers(self, frame: int) -> tuple[np.ndarray, np.ndarray]:
        positions, rotations = self._cast.poses(frame)
        return positions + quaternions.rotate(rotations, self._cast.replay.centers), rotations

    def loudest(self, frame: int) -> np.ndarray:
        """The bodies that are held up while they, or anything else, move."""
        cast = self._cast
        if all(map(np.array_equal, cast.poses(frame), cast.poses(frame + 1))):
            return np.zeros(0, int)
        self._ends = start, end = self._centers(frame), self._centers(frame + 1)
        self._velocities = (end[0] - start[0]) * cast.frame_rate
        self._turns = quaternions.multiply(end[1], quaternions.conjugate(start[1]))
        self._spins = quaternions.to_rotation_vector(self._turns) * cast.frame_rate
        self._loads = self._masses * np.min(
            [self._support(frame), self._support(frame + 1)], axis=0
        )
        sizes = cast.replay.sizes
        speeds = _lengths(self._velocities) + _lengths(self._spins) * sizes / 2
        # A body that lies still on an animated one that moves under it slides too.
        stirred = speeds[~cast.dynamic].max(initial=0) / 10
        scores = self._loads * np.where(speeds > CREEP * sizes, speeds, stirred)
        scores *= cast.present(frame)
        rows = np.argsort(-scores, kind="stable")[:MOST]
        return rows[scores[rows] > 0]

    def _support(self, frame: int) -> np.ndarray:
        """The acceleration that is not gravity's: none in flight."""
        if self._cast.frames < 3:
            return np.full(len(self._masses), _lengths(self._gravity[frame]))
        frame = min(max(frame, 1), self._cast.frames - 2)
        places = np.array([self._centers(frame + step)[0] for step in (-1, 0, 1)])
        seconds = self._clock[frame - 1 : frame + 1]
        before, after = np.diff(places, axis=0) / seconds[:, None, None]
        return _lengths((after - before) / seconds.mean() - self._gravity[frame]).clip(0, HEAVIEST)

    def rubs(self, frame: int, rows: np.ndarray) -> np.ndarray:
        cast = self._cast
        a, b = cast.show(frame).neighbors(rows)
        pairs = map(frozenset, zip(a.tolist(), b.tolist(), strict=True))
        kept = np.array(
            [self._apart.get(pair, 0) * cast.frame_rate <= frame for pair in pairs], bool
        )
        # Of two that are both listed, the lighter is B.
        lighter = (cast.masses[b] < cast.masses[a]) | (cast.masses[b] == cast.masses[a]) & (b > a)
        kept &= (lighter | ~np.isin(a, rows)) & ~self._is_belt[a] & ~self._is_belt[b]
        kept &= cast.shown[a]
        a, b = a[kept], b[kept]
        first = cast.replay.touches(a, b)
        a, b = a[first["query"]], b[first["query"]]
        last = cast.show(frame + 1).touches(a, b)
        a, b, first = a[last["query"]], b[last["query"]], first[last["query"]]

        rubs: np.ndarray = np.zeros(len(a), RUB)
        rubs["frame"], rubs["a"], rubs["b"], rubs["material"] = frame, a, b, first["material"]
        rubs["place"] = (first["point"] + last["point"]) / 2
        rubs["slide"], rubs["roll"] = self._speeds(a, b, rubs["place"], first["normal"])
        # Each body's load is shared among all that it touches.
        loads = self._loads[b] / np.bincount(b)[b]
        rolling = np.maximum(self._rolling[a], self._rolling[b]).clip(LEAST_ROLLING_FRICTION)
        rubs["slide_power"] = loads * rubs["slide"] * (self._friction[a] + self._friction[b]) / 2
        rubs["roll_power"] = loads * rubs["roll"] * rolling
        return rubs[rubs["slide"] + rubs["roll"] > 0]

    def _speeds(
        self, a: np.ndarray, b: np.ndarray, places: np.ndarray, normals: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        def along_surface(vectors: np.ndarray) -> np.ndarray:
            return vectors - normals * (vectors * normals).sum(axis=1, keepdims=True)

        rate, centers = self._cast.frame_rate, (self._ends[0][0] + self._ends[1][0]) / 2
        arms = places - centers[b]
        under = self._velocities[a] + np.cross(self._spins[a], places - centers[a])
        travel = along_surface(self._velocities[b] - under)
        slips = _lengths(travel + along_surface(np.cross(self._spins[b], arms)))

        # A small ball turns more in a frame than two poses can show. So it is compared with one
        # that rolls perfectly.
        radii = abs((arms * normals).sum(axis=1, keepdims=True)).clip(1e-9)
        perfect = np.cross(normals, travel) / radii / rate
        back = quaternions.from_rotation_vector(-perfect)
        off = quaternions.to_rotation_vector(quaternions.multiply(self._turns[b], back))
        turning = _lengths(self._spins[b]) > 1e-3 * rate
        blurred = self._rolls[b] & turning & (_lengths(perfect) > math.pi / 2)
        slips = np.where(blurred, _lengths(along_surface(off) * radii) * rate, slips)

        creep = CREEP * (self._cast.replay.sizes[b] + _lengths(travel))
        rolls = self._rolls[b] * (_lengths(travel) - slips)
        return np.where(slips > creep, slips, 0), np.where(rolls > creep, rolls, 0)


def _lengths(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1)
