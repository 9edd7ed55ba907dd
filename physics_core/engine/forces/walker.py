"""How a capsule gets about: it slides along walls, steps up and down, and falls."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...geometry.sampling import unit
from ...model import Capsule, Character

if TYPE_CHECKING:
    from ..queries import Hit, Queries

UP = np.array([0.0, 0.0, 1.0])
LEVEL = np.array([1.0, 1.0, 0.0])

# In radii.
SKIN = 0.004  # the gap that it keeps, so that no cast starts in touch
STRIDE = 0.25  # the longest single move, which must not span two steps
FEELERS = np.array([0.002, 0.008, 0.03, 0.12, 0.25, 0.5])  # past a contact, for the top of a step

MAX_SLIDES, MAX_PUSHES = 4, 48
ON_FACE = 0.9999  # the cosine within which a contact has its surface's normal


class Footing(NamedTuple):
    """What it stands on, as a plane. On an edge, that is level with the top of the step."""

    body: str
    point: np.ndarray
    normal: np.ndarray

    def height_at(self, place: np.ndarray) -> float:
        rise = -np.dot((place - self.point)[:2], self.normal[:2]) / self.normal[2]
        return self.point[2] + max(rise, 0.0)


Stride = tuple[np.ndarray, Footing | None, list["Hit"]]  # its end, and the walls on the way


class Walker:
    """Places are those of the capsule's middle."""

    def __init__(
        self,
        queries: "Queries",
        capsule: Capsule,
        character: Character,
        ignored: list[str],
        light: set[str],
    ) -> None:
        """It does not step up onto the `light` bodies."""
        self._queries, self._capsule, self._character = queries, capsule, character
        self._ignored, self._light = ignored, light
        self._skin, self._least_up = SKIN * capsule.radius, math.cos(character.slope_limit) - 1e-6

    def free(self, place: np.ndarray) -> tuple[np.ndarray, "Hit | None"]:
        """Moves out of all that has come too near. If there is no room, says what is in the way."""
        for _ in range(MAX_PUSHES):
            near = self._queries.closest(
                self._capsule, place, within=self._skin / 2, ignore=self._ignored
            )
            if not near:
                return place, None
            place = place + near.normals[0] * (self._skin - near.distances[0])
        return place, near[0] if near.distances[0] < 0 else None

    def walk(self, place: np.ndarray, footing: Footing | None, move: np.ndarray) -> Stride:
        """Makes as much of a level move as it can."""
        strides = math.ceil(np.linalg.norm(move) / (STRIDE * self._capsule.radius))
        walls: list[Hit] = []
        for _ in range(strides):
            before = place
            place, footing, met = self._stride(place, footing, move / strides)
            walls += met
            if np.dot(place - before, move) <= 0:
                break
        return place, footing, walls

    def fall(self, place: np.ndarray, drop: float) -> tuple[np.ndarray, Footing | None]:
        """Falls until it lands. It slides off what is too steep to stand on."""
        end, met = self._slide(place, -UP * drop, 1.0, until_footing=True)
        return end, self._landing(end, met[-1]) if met else None

    def stand(self, place: np.ndarray, footing: Footing) -> tuple[np.ndarray, Footing | None]:
        """Finds its footing again, after the world has moved."""
        below, hit = self._cast(place, -UP * (4 * self._skin))
        found = self._footing(below, hit, footing) if hit else None
        return below if found else place, found

    def _stride(self, place: np.ndarray, footing: Footing | None, move: np.ndarray) -> Stride:
        if footing is None:
            end, met = self._slide(place, move, LEVEL)
            return end, None, met
        slope = math.hypot(*move) * math.tan(self._character.slope_limit)
        step = self._character.step_height + slope + self._skin
        best = self._step(place, footing, move, 0.0, step)
        if not best[2]:
            return best
        # The least lift that clears it comes first, since there may be a low ceiling.
        normal = best[2][0].normal
        enough = self._skin - np.dot(move, normal) / max(normal[2], 1e-9)
        for lift in (enough, step) if enough < step else (step,):
            end, found, met = self._step(place, footing, move, lift, step)
            is_firm = found and (found.body not in self._light or found.body == footing.body)
            if is_firm and np.dot(end - best[0], move) > 1e-3 * np.dot(move, move):
                best = end, found, met
            if not best[2]:
                break
        return best

    def _step(
        self, place: np.ndarray, footing: Footing, move: np.ndarray, lift: float, drop: float
    ) -> Stride:
        """Up, along and down again, to at most `drop` below where it was."""
        raised = self._cast(place, UP * lift)[0]
        ahead, met = self._slide(raised, move, LEVEL)
        end, ground = self._cast(ahead, -UP * (raised[2] - place[2] + drop))
        found = self._footing(end, ground, footing) if ground else None
        return end if found else ahead, found, met

    def _slide(
        self,
        place: np.ndarray,
        move: np.ndarray,
        axes: np.ndarray | float,
        until_footing: bool = False,
    ) -> tuple[np.ndarray, list["Hit"]]:
        """Moves along what it meets, but only along `axes`."""
        met: list[Hit] = []
        last = None
        for _ in range(MAX_SLIDES):
            goal = place + move
            place, hit = self._cast(place, move)
            if hit is None:
                break
            met.append(hit)
            if until_footing and self._landing(place, hit):
                break
            normal = unit(np.multiply(hit.normal, axes))
            move = goal - place - normal * np.dot(goal - place, normal)
            if last is not None and np.dot(move, last) < 0:
                crease = unit(np.cross(last, normal))
                move = crease * np.dot(move, crease)
            last = normal
        return place, met

    def _cast(self, place: np.ndarray, move: np.ndarray) -> tuple[np.ndarray, "Hit | None"]:
        if (length := np.linalg.norm(move)) < 1e-3 * self._skin:
            return place, None
        heading = move / length
        hits = self._queries.cast_shape(
            self._capsule, place, place + move + heading * self._skin, ignore=self._ignored
        )
        if not hits:
            return place + move, None
        closing = max(-np.dot(heading, hits.normals[0]), 1e-9)
        return place + heading * max(hits.distances[0] - self._skin / closing, 0.0), hits[0]

    def _landing(self, place: np.ndarray, hit: "Hit") -> Footing | None:
        sole = place - UP * (self._capsule.height / 2 + self._capsule.radius)
        return self._footing(place, hit, Footing("", sole, UP))

    def _footing(self, place: np.ndarray, hit: "Hit", last: Footing) -> Footing | None:
        """Whether it can stand on what it has come down on.

        A round foot would roll up any edge, so an edge counts by the height of the step behind it.
        """
        point, normal = np.array(hit.point), np.array(hit.normal)
        if normal[2] > ON_FACE:
            return Footing(hit.body, point, normal)
        if normal[2] <= 0:
            return None
        highest = last.height_at(point) + self._character.step_height + self._skin / 4
        feet = point - np.outer(FEELERS * self._capsule.radius, unit(normal * LEVEL))
        heads = feet * LEVEL + UP * place[2]
        tops = self._queries.cast_ray(heads, feet - UP * self._skin, ignore=self._ignored)
        if normal[2] >= self._least_up:
            if tops and tops.queries[0] == 0 and np.dot(tops.normals[0], normal) > ON_FACE:
                return Footing(hit.body, point, normal)
            return Footing(hit.body, point, UP) if point[2] <= highest else None
        for feeler in range(len(FEELERS)):
            beyond = feeler >= len(tops) or tops.queries[feeler] != feeler  # past a thin ridge
            point[2] = point[2] if beyond else max(point[2], tops.points[feeler, 2])
            if point[2] > highest:
                break
            if beyond or tops.normals[feeler, 2] >= self._least_up:
                return Footing(hit.body, point, UP)
        return None
