"""Chooses the substep. Elements that it is too long for are softened: that is the error."""

import math
from dataclasses import dataclass

import numpy as np

from ...model import Model
from ...model.scene import QUALITIES
from .layout import Elements
from .packing import Thing, in_lanes

# All are for Normal quality. Work is substeps a second, times particles and elements.
LEAST_RATE, MAX_RATE = 1200.0, 100_000.0
SPARE_WORK, MAX_WORK = 1e7, 1.8e8
SPARE_RATE = 10_000.0
COSTS = {"links": 4, "elbows": 2, "cells": 10, "bonds": 2}
HALF_LIFE = 0.5  # seconds, of the memory of a load
HYSTERESIS = 0.7
HEADROOM = 1.15
NOTICEABLE = 0.01  # strain
SLIVERS = 0.05  # the share of a batch that may be too stiff for the rate that suits the rest


@dataclass(eq=False)
class _Group:
    """One Batch, in lanes."""

    thing: int
    kind: str
    rows: slice
    stiffness: np.ndarray
    limit: np.ndarray
    compression: np.ndarray | None
    lasting: float  # turns an elastic strain into the strain that it would settle at
    allowed: float  # strain; zero if it must be as stiff as its material
    enough: float  # the rate at which it is


class Rates:
    def __init__(self, model: Model, things: list[Thing], tick: float) -> None:
        shares = [
            model.tolerance / thing.size if model.tolerance else QUALITIES[model.quality]
            for thing in things
        ]
        self._tick, self._groups = tick, []
        self.effort = math.sqrt(QUALITIES["normal"] / min(max(min(shares), 1e-5), 0.1))
        cost = things[-1].particles.stop
        for index, thing in enumerate(things):
            for batch in thing.piece.batches:
                cost += COSTS.get(batch.kind, 1) * len(batch.corners)
                ratios = np.sort(batch.stiffness / batch.limit)
                compression = batch.fields.get("compression")
                self._groups.append(
                    _Group(
                        index,
                        batch.kind,
                        thing.bundles[batch.kind],
                        in_lanes(batch.stiffness, 0.0),
                        in_lanes(batch.limit),
                        None if compression is None else in_lanes(compression),
                        1 / (thing.size if batch.kind == "bonds" else 1 - thing.soft.damping),
                        batch.allowance * shares[index],
                        math.sqrt(ratios[int(len(ratios) * (1 - SLIVERS))]),
                    )
                )
        least = LEAST_RATE * min(self.effort, 1.0)
        self._most = max(min(MAX_RATE, MAX_WORK / cost) * self.effort, least)
        spare = min(SPARE_RATE, SPARE_WORK / cost) * self.effort
        exact = max((group.enough for group in self._groups if not group.allowed), default=0.0)
        self.least = min(max(least, spare, exact), self._most)
        # Contacts that bear a body's weight, or a soft body's, need every substep.
        hinges = max((g.enough for g in self._groups if g.kind == "hinges"), default=0.0)
        laden = any(body.ever_dynamic for body in model.bodies)
        laden |= any(group.kind == "bonds" for group in self._groups)
        self._beat_rate = math.inf if laden else max(LEAST_RATE * self.effort, hinges, spare / 2)

    def softened(self) -> dict[int, float]:
        """The things that cannot be as stiff as they should, with the share that they keep."""
        short = (g for g in self._groups if not g.allowed and g.enough > 1.05 * self._most)
        return {group.thing: (self._most / group.enough) ** 2 for group in short}

    def count(self, wanted: float, now: int) -> int:
        """Of the substeps in a tick."""
        count = min(max(wanted, self.least), self._most) * self._tick
        if HYSTERESIS * now < count <= now:
            return now
        count = math.ceil(min(count * HEADROOM, self._most * self._tick) if now else count)
        beats = self.beats(count)
        return beats * math.ceil(count / beats)

    def beats(self, count: int) -> int:
        """In a tick of so many substeps: see `stepping.run`."""
        fewest = self._beat_rate * self._tick
        return math.ceil(fewest) if count > 1.5 * fewest else count

    def stiffen(self, elements: Elements, count: int) -> None:
        """Keeps each stress as it is, or a stiffer element would fling its load away."""
        for group in self._groups:
            bundles = getattr(elements, group.kind)[group.rows]
            rate = (self.beats(count) if group.kind == "hinges" else count) / self._tick
            stiffness = np.minimum(group.stiffness, group.limit * rate**2)
            if group.kind not in ("hinges", "bonds"):
                kept = (bundles["stiffness"] / stiffness.clip(1e-300))[:, None]
                if group.compression is not None:
                    kept = np.where(_strains(bundles, group.kind)[:, None] > 0, kept, 1.0)
                bundles["faded"] += bundles["elastic"] * (1 - kept)
                bundles["elastic"] *= kept
            bundles["stiffness"] = stiffness
            if group.compression is not None:
                bundles["compression"] = np.minimum(group.compression, stiffness)

    def judge(self, elements: Elements, count: int, wanted: float, excesses: np.ndarray) -> float:
        """The rate that is wanted now. Notes each thing's worst strain that no rate would cure."""
        wanted *= 0.5 ** (self._tick / HALF_LIFE)
        rate = count / self._tick
        for group in self._groups:
            if not group.allowed or rate >= group.enough:
                continue
            bundles = getattr(elements, group.kind)[group.rows]
            strains, stiffness = _strains(bundles, group.kind), bundles["stiffness"]
            loads = (strains * stiffness).ravel()  # each element counts by what it bears
            added = (strains * (1 - stiffness / group.stiffness.clip(1e-300))).ravel()
            error = group.lasting * (loads * added).sum() / (loads.sum() + 1e-300)
            wanted = max(wanted, min(rate * math.sqrt(error / group.allowed), group.enough))
            if rate >= self._most and error > max(2.5 * group.allowed, NOTICEABLE):
                excesses[group.thing] = max(excesses[group.thing], error)
        return min(wanted, self._most)


def _strains(bundles: np.ndarray, kind: str) -> np.ndarray:
    x, y, z = bundles["elastic"].swapaxes(0, 1)
    if kind == "membranes":
        return ((x + y) / 2 + np.sqrt((x - y) ** 2 / 4 + z * z)).clip(0)
    return np.sqrt(x * x + y * y + z * z)
