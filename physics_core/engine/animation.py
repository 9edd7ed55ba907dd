"""Carries out all that a Model keys: body types, poses and deforming meshes."""

import numpy as np

from ..geometry import quaternions
from ..model import Model, Track
from ..model.bodies import BODY_TYPES
from ..model.values import samples
from . import layout
from .collision import tree
from .layout import ASLEEP, AWAKE, Shapes
from .packing.shapes import Deformation, PackedShape, posed
from .tracks import Column, held, linear, locate, turning

DYNAMIC, ANIMATED, FIXED = map(BODY_TYPES.index, ("dynamic", "animated", "fixed"))


def _type_codes(value: str | Track) -> int | Track:
    codes = tuple(map(BODY_TYPES.index, samples(value)))
    return Track(value.times, codes) if isinstance(value, Track) else codes[0]


class Animation:
    """Holds nothing that a step changes: it all follows from the tick and `waits_until`."""

    def __init__(
        self, model: Model, packed: list[PackedShape], shapes: Shapes, tick: float
    ) -> None:
        bodies, self._tick, self._shapes = model.bodies, tick, shapes
        self._types = Column([_type_codes(body.type) for body in bodies], held, tick)
        self._positions = Column([body.position for body in bodies], linear, tick)
        self._rotations = Column([body.rotation for body in bodies], turning, tick)
        self.waits_until = np.zeros(len(bodies))  # before this tick, a dynamic body is animated
        self._launches = np.array([(body.velocity, body.spin) for body in bodies])
        self._asleep = np.array([body.start_asleep for body in bodies])
        self._deforming = {shape.node: shape for shape in packed if shape.deformations}
        self._posed = np.union1d(self._positions.keyed, self._rotations.keyed)
        self._steerable = np.union1d(
            self._posed, np.flatnonzero([bool(s.deformations) for s in packed])
        )

    def is_animated(self, tick: int) -> np.ndarray:
        return self._types_at(tick) == ANIMATED

    def start(self, bodies: np.ndarray) -> None:
        everyone = np.arange(len(self._launches))
        self._place(bodies, everyone, 0)
        self._release(bodies, everyone[self._types_at(0) == DYNAMIC])
        bodies["jumped"][everyone] = True

    def steer(self, bodies: np.ndarray, tick: int) -> None:
        """Gives each animated body the velocity that takes it to its next pose."""
        if not len(self._steerable):
            return
        steered = self._steerable[self.is_animated(tick)[self._steerable]]
        position, rotation = self._pose(bodies, steered, tick + 1)
        turn = quaternions.multiply(rotation, quaternions.conjugate(bodies["rotation"][steered]))
        moves = (position != bodies["position"][steered]).any(axis=1)
        moves |= (rotation != bodies["rotation"][steered]).any(axis=1)
        bodies["velocity"][steered] = (position - bodies["position"][steered]) / self._tick
        bodies["spin"][steered] = quaternions.to_rotation_vector(turn) * (
            moves[:, None] / self._tick
        )
        for node, shape in self._deforming.items():
            owners = bodies["node"][steered] == node
            if owners.any() and self._deform(shape, tick):
                moves |= owners
        bodies["motion"][steered] = np.where(moves, layout.ANIMATED, layout.FIXED)

    def show_meshes(self, bodies: np.ndarray, tick: int) -> None:
        """Moves the meshes that deform on to `tick`, as `steer` will, and leaves the bodies be."""
        for node, shape in self._deforming.items():
            if (self.is_animated(tick) & (bodies["node"][:-1] == node)).any():
                self._deform(shape, tick)

    def arrive(self, bodies: np.ndarray, tick: int) -> None:
        """Puts animated bodies where they are keyed at the start of `tick`, and switches types."""
        if not len(self._steerable) and not len(self._types.keyed):
            return
        before, now = self._types_at(tick - 1), self._types_at(tick)
        self._place(bodies, self._posed[before[self._posed] == ANIMATED], tick)
        switched = np.flatnonzero(before != now)
        if len(switched):
            bodies["jumped"][switched] = True
            stopped = switched[now[switched] != DYNAMIC]
            bodies["motion"][stopped] = layout.FIXED
            bodies["velocity"][stopped] = bodies["spin"][stopped] = 0
            self._place(bodies, switched[now[switched] == ANIMATED], tick)
            self._release(bodies, switched[now[switched] == DYNAMIC])

    def free(self, bodies: np.ndarray, was_animated: np.ndarray, tick: int) -> None:
        """Lets go of the bodies whose wait has just ended."""
        freed = np.flatnonzero(was_animated & (self._types_at(tick) == DYNAMIC))
        self._release(bodies, freed)
        bodies["motion"][freed], bodies["jumped"][freed] = AWAKE, True

    def _types_at(self, tick: int) -> np.ndarray:
        types = self._types.at(tick)
        return np.where((tick < self.waits_until) & (types == DYNAMIC), ANIMATED, types)

    def _pose(
        self, bodies: np.ndarray, chosen: np.ndarray, tick: int
    ) -> tuple[np.ndarray, np.ndarray]:
        rotation = self._rotations.at(tick)[chosen]
        rotation *= np.copysign(1, (rotation * bodies["rotation"][chosen]).sum(axis=1))[:, None]
        arm = quaternions.rotate(rotation, bodies["center"][chosen])
        return self._positions.at(tick)[chosen] + arm, rotation

    def _place(self, bodies: np.ndarray, chosen: np.ndarray, tick: int) -> None:
        bodies["position"][chosen], bodies["rotation"][chosen] = self._pose(bodies, chosen, tick)

    def _release(self, bodies: np.ndarray, chosen: np.ndarray) -> None:
        first = ~bodies["released"][chosen, None]
        for name, launch, free in (
            ("velocity", self._launches[chosen, 0], bodies["inverse_mass"][chosen] > 0),
            ("spin", self._launches[chosen, 1], bodies["free_axes"][chosen]),
        ):
            bodies[name][chosen] = (bodies[name][chosen] + launch * first) * free
        still = ~(bodies["velocity"][chosen].any(axis=1) | bodies["spin"][chosen].any(axis=1))
        bodies["motion"][chosen] = np.where(self._asleep[chosen] & still, ASLEEP, AWAKE)
        drag = bodies["velocity"][chosen] * bodies["damping"][chosen, :1].clip(0, 1 / self._tick)
        bodies["acceleration"][chosen] = bodies["gravity"][chosen] - drag
        bodies["rest_rotation"][chosen] = bodies["rotation"][chosen]
        bodies["released"][chosen], bodies["rest_time"][chosen] = True, 0

    def _deform(self, shape: PackedShape, tick: int) -> bool:
        """Moves a shape's vertices and bounds on to this tick, and says whether they are moving."""
        vertices, moving = self._shapes.vertices, False
        for deformation in shape.deformations:
            start, end = self._vertices(deformation, tick)
            own = vertices[deformation.first_vertex :][: len(start)]
            own["position"], own["velocity"] = start, (end - start) / self._tick
            moving |= bool((start != end).any())

        nodes = self._shapes.nodes[shape.node : self._shapes.nodes["end"][shape.node]]
        parts = self._shapes.parts[nodes["item"].clip(0)]
        leaves = np.flatnonzero((nodes["item"] >= 0) & (parts["kind"] == layout.TRIANGLE))
        corners = self._shapes.facets["corners"][nodes["triangle"][leaves]]
        start = vertices["position"][corners]
        swept = np.hstack([start, start + vertices["velocity"][corners] * self._tick])
        radius = parts["radius"][leaves, None]
        nodes["lower"][leaves] = swept.min(axis=1) - radius
        nodes["upper"][leaves] = swept.max(axis=1) + radius
        tree.refit(nodes)
        return moving

    def _vertices(self, deformation: Deformation, tick: int) -> list[np.ndarray]:
        track = deformation.track
        return [
            posed(track.values[i] + (track.values[j] - track.values[i]) * share, deformation.pose)
            for i, j, share in zip(
                *locate(track, np.array([tick, tick + 1]) * self._tick), strict=True
            )
        ]
