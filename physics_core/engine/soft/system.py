"""All the soft things of a World. They move first in each tick, and the bodies then follow."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...errors import KilnError
from ...geometry import quaternions
from ...model import Model
from ...model.scene import QUALITIES
from ...model.softs import SIDE, Cloth
from ..animation import Animation
from ..forces.actor import Actor
from ..forces.loads import Loads
from ..native.records import aligned, copied
from ..setting import Setting
from ..state import State
from . import layout
from .charts import share_out
from .contacts import Contacts
from .faces import blow, pace, plan
from .handing import hand_over
from .hitches import Hitches
from .layout import Elements
from .packing import Thing, pack_elements, pack_particles, pack_surfaces, things_of
from .proxies import load_proxies
from .rates import Rates
from .stepping import run
from .tearing import tear
from .ties import Ties
from .weather import Weather

# Ticks a second, at Normal quality. A body that is also held by contacts or joints learns of the
# particles once a tick, so with dynamic bodies there are more, as far as their number allows.
FORCED_RATE, COUPLED_RATE, COUPLED_WORK = 95.0, 470.0, 100_000.0
SPANS_PER_STEP = 2.2  # that the fastest particle moves before contacts are found again
MAX_STEP_RATE = 500.0
EASE_RATE = 10.0  # a second: how fast an overlap that was there at the start is undone


def tick_rate(model: Model) -> float:
    effort = 1.0 if model.tolerance else (QUALITIES["normal"] / QUALITIES[model.quality]) ** 0.5
    dynamic = sum(body.ever_dynamic for body in model.bodies)
    coupled = min(COUPLED_RATE, COUPLED_WORK / dynamic) if dynamic else 0.0
    return max(FORCED_RATE * bool(model.forces), coupled, 1.0) * max(effort, 0.5)


@dataclass
class SoftState:
    particles: np.ndarray
    segments: np.ndarray
    elements: Elements
    proxies: np.ndarray
    faces: np.ndarray
    parents: tuple[list[int], ...]  # by thing: see `tear`
    excesses: np.ndarray  # by thing: see `Rates.judge`
    seats: np.ndarray  # by pin: the proxy that it was last on
    substeps: int = 0  # in a tick
    wanted_rate: float = 0.0

    def __copy__(self) -> "SoftState":
        arrays: Any = {n: copied(v) for n, v in vars(self).items() if isinstance(v, np.ndarray)}
        elements, parents = Elements(*map(copied, self.elements)), tuple(map(list, self.parents))
        return replace(self, elements=elements, parents=parents, **arrays)


@dataclass
class _Skin:
    id: str
    vertices: Callable[[State], np.ndarray]
    faces: np.ndarray | None = None
    uvs: np.ndarray | None = None


class Softs:
    def __init__(
        self, setting: Setting, animation: Animation, state: State, assemblies: list, threads: int
    ) -> None:
        model, self._setting, self._animation = setting.model, setting, animation
        things = self._things = things_of(model)
        self._ties, self._weather = Ties(things, setting, state.bodies), Weather(things, setting)
        self._rates = Rates(model, things, setting.tick)
        particles, segments = pack_particles(things)
        pins = self._ties.pins
        particles["give"][pins["particle"][pins["frequency"] == 0]] = 0
        self._surfaces = pack_surfaces(things, particles["rest"], setting)
        state.memory["soft"] = SoftState(
            particles,
            segments,
            pack_elements(things),
            aligned(self._ties.proxy_count, layout.PROXY),
            copied(self._surfaces.faces),
            tuple([] for _ in things),
            np.zeros(len(things)),
            pins["proxy"].copy(),
        )
        self._hitches = [Hitches(each, self._ties, state.bodies) for each in assemblies]
        self._contacts = Contacts(things, setting.shapes, threads)
        self._fans = np.zeros((len(particles), 6))
        self._active = np.zeros(self._ties.proxy_count, np.int32)
        self.skins: list[Any] = [skin for thing in things for skin in _skins(thing)]

    def advance(self, loads: Loads, acting: list[Actor]) -> None:
        """Takes the particles through a tick, and adds what they did to the bodies' loads."""
        state, tick = loads.state, loads.duration
        soft: SoftState = state.memory["soft"]
        particles, proxies = soft.particles, soft.proxies
        self._animation.steer(state.bodies, state.tick)
        if self._hitches:
            self._follow_glue(soft, state)
        load_proxies(proxies, state.bodies, tick)
        before = copied(proxies)
        self._ties.steer(proxies, state.tick)
        surfaces = self._surfaces._replace(faces=soft.faces)
        if state.tick == 0:
            self._excuse(soft, state.bodies)
        elif state.tick * tick < 2:
            particles["excused"] *= math.exp(-EASE_RATE * tick)
        if (count := self._rates.count(soft.wanted_rate, soft.substeps)) != soft.substeps:
            self._rates.stiffen(soft.elements, count)
            soft.substeps = count

        pulls, airs = self._weather.of_tick(particles, soft.faces, loads, acting)
        beats, done = self._rates.beats(count), 0
        beat = tick / beats
        least = math.ceil(1 / (beat * MAX_STEP_RATE * self._rates.effort))
        while done < beats:
            if not math.isfinite(spans := pace(particles) * (beats - done) * beat):
                self._refuse(particles)
            most = math.ceil((beats - done) / max(math.ceil(spans / SPANS_PER_STEP), 1))
            most = min(max(most, least), beats - done)
            time, step = done * beat, most * beat
            plan(particles, soft.faces, surfaces.branches, self._fans, step)
            blow(particles, soft.faces, pulls, airs, step)
            done += run(
                *(particles, soft.segments, soft.elements, self._ties.pins, self._ties.clamps),
                proxies,
                *self._contacts.find(particles, surfaces, state.bodies, proxies, time, step),
                *(self._setting.shapes, self._contacts.scratch, self._active),
                *(time, beat, count // beats, max(least, most // 2), most),
            )

        soft.wanted_rate = self._rates.judge(soft.elements, count, soft.wanted_rate, soft.excesses)
        self._tear(soft)
        hand_over(before, proxies[: len(state.bodies)], loads)

    def _follow_glue(self, soft: SoftState, state: State) -> None:
        """Moves the ties to the clusters that there are now."""
        for hitches, clusters in zip(self._hitches, state.memory["clusters"], strict=True):
            hitches.seat(clusters)
        pins, particles = self._ties.pins, soft.particles
        moved = np.flatnonzero(pins["proxy"] != soft.seats)
        for pin in moved[np.unique(soft.seats[moved], return_index=True)[1]]:
            own = particles["thing"] == particles["thing"][pins["particle"][pin]]
            own &= particles["ignored"] == soft.seats[pin]
            particles["ignored"][own] = pins["proxy"][pin]
        soft.seats = pins["proxy"].copy()
        # A row that has become another cluster must not glide there from the old one's center.
        proxies = soft.proxies[: len(state.bodies)]
        proxies["dynamic"][(proxies["center"] != state.bodies["center"]).any(axis=1)] = False

    def _excuse(self, soft: SoftState, bodies: np.ndarray) -> None:
        """What starts in a body eases out of it, or stays there if it is tied to that body."""
        particles = soft.particles
        plan(particles, soft.faces, self._surfaces.branches, self._fans, 0.0)
        bumps = self._contacts.find(particles, self._surfaces, bodies, soft.proxies, 0.0, 0.0)[1]
        proxies, ids = soft.proxies[bumps["body"]], bumps["particles"]
        own = (particles["position"][ids] * bumps["weights"][..., None]).sum(axis=1)
        back = quaternions.conjugate(proxies["rotation"])
        own = quaternions.rotate(back, own - proxies["position"]) + proxies["center"]
        depths = bumps["clearance"] - ((own - bumps["point"]) * bumps["normal"]).sum(axis=1)
        pins, things = self._ties.pins, particles["thing"].astype(np.int64) * len(soft.proxies)
        tied = np.isin(things[ids[:, 0]] + bumps["body"], things[pins["particle"]] + pins["proxy"])
        inside = tied & (depths > 0) & (bumps["size"] == 1)
        particles["ignored"][ids[inside, 0]] = bumps["body"][inside]
        counted = ~(particles["ignored"][ids] == bumps["body"][:, None]).any(axis=1)
        np.maximum.at(particles["excused"], ids[counted], depths[counted, None])

    def _tear(self, soft: SoftState) -> None:
        torn = [
            tear(t, t.soft.strength, soft.particles, soft.faces[t.faces], soft.elements, parents)
            for t, parents in zip(self._things, soft.parents, strict=True)
            if isinstance(t.soft, Cloth) and t.soft.strength
        ]
        if any(torn):
            share_out(soft.faces)

    def _refuse(self, particles: np.ndarray) -> None:
        thing = particles["thing"][np.isfinite(particles["velocity"]).all(axis=1).argmin()]
        raise KilnError(
            f'The motion of "{self._things[thing].soft.id}" is not finite; '
            "look for a force, a mass or a size that is out of all proportion"
        )

    def warnings(self, state: State) -> tuple[str, ...]:
        things, excesses = self._things, state.memory["soft"].excesses
        advice = "raise the quality, or make it coarser"
        return (
            *(f'To simulate "{t.soft.id}", Kiln {note}' for t in things for note in t.piece.notes),
            *(
                f'"{things[i].soft.id}" is too stiff for its size, and has {share:.2%} of its'
                f" stiffness; if it gives too much, {advice}"
                for i, share in self._rates.softened().items()
            ),
            *(
                f'"{thing.soft.id}" stretches by up to {excess:.1%} more than it should; {advice}'
                for thing, excess in zip(things, excesses, strict=True)
                if excess
            ),
        )

    def torn(self, state: State, name: str, positions: np.ndarray) -> dict[str, Any]:
        """The changes to the Deformation of a cloth that can tear.

        Its faces are the Model's, as they end. A vertex that a tear made lies, until then, on the
        one that it came from.
        """
        soft: SoftState = state.memory["soft"]
        for thing, parents in zip(self._things, soft.parents, strict=True):
            if thing.soft.id != name or not isinstance(thing.soft, Cloth) or not thing.piece.spares:
                continue
            count, first = len(thing.soft.points), thing.particles.stop - thing.piece.spares
            vertices = np.r_[np.zeros(first, int), count + np.arange(thing.piece.spares)]
            vertices[thing.piece.shown.indices + thing.particles.start] = np.arange(count)
            positions = positions[:, : count + len(parents)].copy()
            for new, parent in enumerate(parents, count):
                unborn = np.isnan(positions[:, new, 0])
                positions[unborn, new] = positions[unborn, vertices[parent]]
            faces, corners = thing.soft.triangles.copy(), soft.faces["corners"][thing.faces]
            rows = thing.piece.triangles
            faces[rows] = np.where(corners >= first, vertices[corners], faces[rows])
            return {"positions": positions, "faces": faces if parents else None}
        return {}


def _skins(thing: Thing) -> list[_Skin]:
    piece, rows = thing.piece, thing.particles

    def points(state: State) -> np.ndarray:
        own = state.memory["soft"].particles[rows]
        spares = own[len(own) - piece.spares :]
        unused = spares["inverse_mass"][:, None] == 0
        return np.vstack(
            [piece.shown @ own["position"], np.where(unused, np.nan, spares["position"])]
        )

    def sides(state: State) -> np.ndarray:
        turns = state.memory["soft"].segments["rotation"][thing.segments]
        sums, across = np.zeros((len(piece.points), 3)), quaternions.rotate(turns, (1, 0, 0))
        for ends in piece.faces.T:
            sums[ends] += across
        sums *= thing.soft.thickness / 2 / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-9)
        return points(state) + piece.shown @ sums

    skins = [_Skin(thing.soft.id, points), _Skin(thing.soft.id + SIDE, sides)]
    return skins if len(piece.turns) else skins[:1]
