"""A Model's Ties, as pins and clamps on proxies."""

import numpy as np

from ...geometry import quaternions
from ...model import Track
from ...model.softs import Tie
from ...model.values import samples
from ..packing.bodies import origins
from ..setting import Keyed, Setting
from ..tracks import locate
from .layout import CLAMP, PIN
from .packing import Thing

HALF_WEIGHT_FREQUENCY = 20.0  # rad/s, of the spring of a pin whose weight is ½
FAST = 0.99  # a greater weight holds fast


class Ties:
    """A tie whose frame is keyed gets a proxy of its own, after those of the bodies."""

    def __init__(self, things: list[Thing], setting: Setting, bodies: np.ndarray) -> None:
        self._tick, self._bodies = setting.tick, len(bodies)
        self._frames: list[Keyed] = []
        self._keyed: list[tuple[slice, Track, np.ndarray, np.ndarray]] = []
        self._pins, self._clamps = [np.zeros(0, PIN)], [np.zeros(0, CLAMP)]
        self.clamp_pins = np.zeros(0, int)  # for each clamp, the pin beside it
        places = origins(bodies)
        for thing in things:
            for tie in thing.soft.ties:
                row = setting.rows[tie.body]
                pose = samples(tie.position)[0], samples(tie.rotation)[0]
                if tie.body is not None:
                    pose = places[row], bodies["rotation"][row]
                else:
                    row = len(bodies) + len(self._frames)
                    self._frames.append(frame := Keyed(tie, setting.tick))
                    pose = frame.at("position", 0), frame.at("rotation", 0)
                self._add(thing, tie, row, *pose)
        self.pins, self.clamps = np.concatenate(self._pins), np.concatenate(self._clamps)
        self.pins, self.clamps = self.pins.astype(PIN), self.clamps.astype(CLAMP)
        self.proxy_count = len(bodies) + len(self._frames)

    def _add(self, thing: Thing, tie: Tie, row: int, origin: np.ndarray, turn: np.ndarray) -> None:
        piece, back = thing.piece, quaternions.conjugate(turn)
        given = np.ones(len(tie.indices)) if tie.weights is None else tie.weights
        weights, entries = np.zeros(len(thing.soft.points)), np.zeros(len(thing.soft.points), int)
        weights[tie.indices], entries[tie.indices] = given, np.arange(len(given))
        weights = weights[piece.grips[:, 1:]].min(axis=1)
        order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        order = order[np.unique(piece.grips[order, 0], return_index=True)[1]]
        (held, points), weights = piece.grips[order, :2].T, weights[order]

        pins, first = np.zeros(len(held), PIN), sum(map(len, self._pins))
        pins["particle"], pins["proxy"] = held + thing.particles.start, row
        pins["place"] = quaternions.rotate(back, piece.points[held] - origin)
        pins["frequency"] = HALF_WEIGHT_FREQUENCY * weights / (1 - weights).clip(1 - FAST)
        pins["frequency"][weights > FAST] = 0
        if tie.places is not None:
            offsets = quaternions.rotate(back, piece.points[held] - thing.soft.points[points])
            pins["place"] = samples(tie.places)[0][entries[points]] + offsets
            if isinstance(tie.places, Track):
                rows = slice(first, first + len(pins))
                self._keyed.append((rows, tie.places, entries[points], offsets))
        self._pins.append(pins)

        if tie.clamped and len(piece.turns):
            beside = np.full(len(piece.points), -1)
            beside[held[weights > FAST]] = first + np.flatnonzero(weights > FAST)
            beside = beside[piece.faces].max(axis=1)
            own = np.flatnonzero(beside >= 0)
            self.clamp_pins = np.r_[self.clamp_pins, beside[own]]
            clamps = np.zeros(len(own), CLAMP)
            clamps["segment"], clamps["proxy"] = own + thing.segments.start, row
            clamps["rest"] = quaternions.multiply(back, piece.turns[own])
            clamps["stiffness"] = piece.clamps[own]
            self._clamps.append(clamps)

    def steer(self, proxies: np.ndarray, tick: int) -> None:
        """Sets the keyed frames and places on their way through a tick."""
        for proxy, frame in zip(proxies[self._bodies :], self._frames, strict=True):
            proxy["position"], proxy["rotation"] = (
                frame.at(n, tick) for n in ("position", "rotation")
            )
            proxy["velocity"] = (frame.at("position", tick + 1) - proxy["position"]) / self._tick
            if (later := frame.at("rotation", tick + 1)).tolist() == proxy["rotation"].tolist():
                proxy["spin"] = 0
                continue
            turn = quaternions.multiply(later, quaternions.conjugate(proxy["rotation"]))
            proxy["spin"] = quaternions.to_rotation_vector(turn) / self._tick
        for rows, track, entries, offsets in self._keyed:
            times = np.array([tick, tick + 1]) * self._tick
            start, end = (
                (track.values[i] + (track.values[j] - track.values[i]) * share)[entries] + offsets
                for i, j, share in zip(*locate(track, times), strict=True)
            )
            self.pins["place"][rows], self.pins["velocity"][rows] = (
                start,
                (end - start) / self._tick,
            )
